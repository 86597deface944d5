"""Every example in the README and the manual does what it shows."""

import re

import click
import pytest
from manual import ROOT, Example, Reader, examples

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOT_CONVERTED = {
    "architecture",
    "audit",
    "expansion",
    "explain",
    "figures",
    "hunt",
    "loops",
    "proofs",
    "reproducers",
}


def _param(page):
    pending = pytest.mark.xfail(page.stem in NOT_CONVERTED, reason="not converted", run=False)
    return pytest.param(page, id=page.stem, marks=pending)


@pytest.mark.parametrize("page", [_param(page) for page in PAGES if examples(page.read_text())])
def test_examples(page, tmp_path, llvm_tool):
    reader = Reader(tmp_path, llvm_tool)
    for example in examples(page.read_text()):
        reader.follow(example)


@pytest.mark.parametrize(
    "example",
    [
        Example("console", "$ scevsmt check --filter stride-127\nstride-127: proved...\n", None, True),
        Example("sh", "scevsmt check missing.scev\n", None, True),
        Example("sh", "scevsmt check --no-such-option\n", None, False),
        Example("scev", "rule false\n  forall %a : i8\n  claim %a == 0\n", None, True),
        Example("python", "assert False\n", None, True),
        Example("", "scevsmt check\n", None, True),
    ],
    ids=lambda example: example.language,
)
def test_a_wrong_example_fails(example, tmp_path, llvm_tool):
    with pytest.raises((AssertionError, click.UsageError)):
        Reader(tmp_path, llvm_tool).follow(example)


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall("^.*pytest.*$", (ROOT / "README.md").read_text(), re.M)
    assert command in (ROOT / ".ci/run").read_text().splitlines()
