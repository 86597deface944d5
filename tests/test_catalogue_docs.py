"""The catalogue's own standards, and the pages about it. Nothing here decides the catalogue."""

import re
import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import scevsmt
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.rules.statements import read_draft
from scevsmt.scev.printing import show
from scevsmt.source import Line

ROOT = Path(__file__).parent.parent
EXAMPLES = re.findall(r"^```scev\n(.*?)^```", (ROOT / "docs/rules.md").read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT / "docs/make_coverage.py"))


def test_coverage_page_is_current(generator):
    assert generator["PAGE"].read_text() == generator["page"](), "run `python -m docs.make_coverage`"


def test_names_are_unique_and_nearly_every_proof_is_for_all_widths(generator):
    entries = generator["read_entries"]()
    assert [name for name, uses in Counter(entry.name for entry in entries).items() if uses > 1] == []
    proved = [entry for entry in entries if "proved" in entry.verdicts]
    assert sum(bool(entry.listed_widths) for entry in proved) <= 0.05 * len(proved)


def test_each_rule_is_described_and_expects_a_decision():
    for path in (ROOT / "proofs").glob("*.scev"):
        for text in outline(path.read_text(), path.name):
            draft = read_draft(text)
            assert draft.about and draft.source, text.name
            assert draft.expected in ("proved", "refuted", "poison-only"), text.name


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: re.search(r"rule (\S+)", text)[1])
def test_reference_example_has_its_expected_verdicts(example):
    report = scevsmt.check_text(example)
    assert report.results and not report.errors
    assert [result.unit for result in report.results if result.status()] == []


def test_each_claim_reads_back_as_it_is_printed():
    for path in (ROOT / "proofs").glob("*.scev"):
        for text in outline(path.read_text(), path.name):
            claims = [claim.statement for claim in read_rule(text).claims]
            lines = [line for line in text.lines if line.text.split()[0] != "claim"]
            lines += [Line(f"claim {show(claim, typed=True)}") for claim in claims]
            again = read_rule(replace(text, lines=lines)).claims
            assert [claim.statement for claim in again] == claims, text.name
