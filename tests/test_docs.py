"""Every example in the README and the manual does what it shows."""

import re
import shutil

import click
import pytest
import yaml
from manual import ROOT, Example, Reader, examples

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page.read_text())], ids=lambda page: page.stem
)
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


def test_lit_fails_a_false_rule(tmp_path, llvm_tool):
    reader = Reader(tmp_path, llvm_tool)
    for example in examples((ROOT / "docs/ci.md").read_text().replace("%x lshr 1", "%x ashr 1")):
        if example.file:
            reader.follow(example)
    reader.follow(
        Example(
            "console", "$ lit suite\n...FAIL: rules :: halves.scev...Passed: 1...Failed: 1...", None, True
        )
    )


def test_the_workflows_commands_run(tmp_path, llvm_tool, monkeypatch):
    reader = Reader(tmp_path, llvm_tool)
    workflow = yaml.safe_load(examples((ROOT / "docs/ci.md").read_text())[-1].text)
    shutil.copytree(ROOT / "examples", tmp_path / "llvm/test/Analysis/ScalarEvolution")
    (tmp_path / "base/bin").mkdir(parents=True)
    (tmp_path / "base/bin/opt").symlink_to(llvm_tool("opt", 12))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    for step in workflow["jobs"]["audit"]["steps"]:
        if step.get("run", "").startswith("scevsmt"):
            reader.follow(Example("sh", step["run"], None, True))
    assert re.match(r"## \d+ proved\n", (tmp_path / "summary.md").read_text())
    assert 'failures="0" errors="0"' in (tmp_path / "audit.xml").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*?\]\((docs/.*?\.md)\)", (ROOT / "README.md").read_text(), re.M))
    assert listed == {page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md")}
