"""Audits of saved printer output, which need no LLVM."""

import json
from pathlib import Path

import pytest

import scevsmt

CASES = Path(__file__).parent / "cases"
BUGS = sorted(path.name for path in (CASES / "bugs").iterdir())
HERE = scevsmt.Options(jobs=1)


def audit(folder, log):
    report = scevsmt.audit(folder / "input.ll", claims=folder / log, options=HERE)
    assert not report.errors
    return report


@pytest.mark.parametrize("name", BUGS)
def test_a_known_bug_gets_its_verdict_and_its_counterexamples_replay(name, tmp_path):
    folder = CASES / "bugs" / name
    case = json.loads((folder / "case.json").read_text())
    report = audit(folder, "wrong.txt")
    failed = [result for result in report.results if result.counterexample]
    assert case["verdict"] in [
        result.verdict for result in failed if result.kind == case["kind"] and case["claim"] in result.printed
    ]
    saved = [path for path in scevsmt.save(report, tmp_path) if path.suffix == ".json"]
    replayed = scevsmt.replay(saved)
    assert not replayed.errors
    assert [each.verdict for each in replayed.results] == [each.verdict for each in failed]


@pytest.mark.parametrize("name", [name for name in BUGS if (CASES / "bugs" / name / "right.txt").exists()])
def test_the_repaired_release_is_proved(name):
    assert set(audit(CASES / "bugs" / name, "right.txt").summary()) == {"proved"}


@pytest.mark.parametrize("folder", sorted((CASES / "no-alarm").iterdir()), ids=lambda path: path.name)
def test_what_only_looks_wrong_is_not_refuted(folder):
    allowed = {"proved", "poison-only"} if folder.name == "poison-range" else {"proved"}
    assert set(audit(folder, "opt-22.txt").summary()) == allowed


def test_generated_claims_agree_with_brute_force():
    folder = CASES / "generated"
    truth = json.loads((folder / "truth.json").read_text())
    counts = [result for result in audit(folder, "claims.txt").results if result.kind != "flag"]
    assert {result.verdict for result in counts} <= {"proved", "refuted", "poison-only"}
    found = {result.unit: {"kind": result.kind, "holds": result.verdict != "refuted"} for result in counts}
    assert found == truth


def test_failures_with_one_cause_are_shown_once():
    text = scevsmt.render(audit(CASES / "bugs" / "count-lt-rounding-overflow", "wrong.txt"))
    assert text.count("f: refuted at i8") == 1
    assert "about   exact-count of %loop" in text
    assert "3 more claims with the same cause" in text
    assert "input.ll:4" in text


def test_a_flag_that_fails_away_from_its_instruction_says_so():
    report = audit(CASES / "bugs" / "flag-scope-gep-inbounds", "wrong.txt")
    notes = {
        result.subject: result.counterexample.notes for result in report.results if result.kind == "flag"
    }
    assert notes == {
        "%in": ["The run never reaches %in: this fails elsewhere in the expression's scope."],
        "%any": [],
    }
