"""An answer depends on nothing but its function or rule, unless its reason says that the time ran out."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import scevsmt
from scevsmt.solve.session import OutOfTime, Session

ROOT = Path(__file__).parent.parent
BUGS = ROOT / "tests" / "cases" / "bugs"
HERE = scevsmt.Options(jobs=1)
# Between them they need sampling, models, skipped iterations and proofs that a failure needs poison.
NAMES = [
    "count-unused-twin-phi",
    "count-lt-moving-bound",
    "count-lt-zero-stride",
    "flag-scope-gep-inbounds",
    "value-phi-shift-division",
]
PRINT_ANSWERS = """
import json, sys, scevsmt
answers = {}
for folder in sys.argv[1:]:
    options = scevsmt.Options(jobs=1)
    results = scevsmt.audit(folder + "/input.ll", claims=folder + "/wrong.txt", options=options).results
    witnesses = [repr(each.counterexample and each.counterexample.witness) for each in results]
    answers[folder] = [(r.verdict, r.method, r.reason, seen) for r, seen in zip(results, witnesses)]
print(json.dumps(answers))
"""


def answers_in_a_new_process(names, seed):
    command = [sys.executable, "-c", PRINT_ANSWERS, *[str(BUGS / name) for name in names]]
    environment = os.environ | {"PYTHONHASHSEED": seed}
    return json.loads(
        subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, check=True).stdout
    )


def test_neither_the_hash_seed_nor_earlier_work_changes_an_answer():
    first = answers_in_a_new_process(NAMES, "1")
    assert {row[0] for rows in first.values() for row in rows} >= {"proved", "refuted", "poison-only"}
    assert answers_in_a_new_process(NAMES[::-1], "2") == first


def audit(name):
    report = scevsmt.audit(BUGS / name / "input.ll", claims=BUGS / name / "wrong.txt", options=HERE)
    return [replace(result, seconds=0) for result in report.results]


@pytest.mark.parametrize("name", ["count-lt-zero-stride", "count-unused-twin-phi"])
def test_each_answer_that_the_clock_changes_says_so(name, monkeypatch):
    looks, late_at = 0, None

    def check_time(session):
        nonlocal looks
        looks += 1
        if looks == late_at:
            raise OutOfTime

    monkeypatch.setattr(Session, "check_time", check_time)
    expected, total, changed = audit(name), looks, 0
    for late_at in range(1, total, total // 7):
        looks = 0
        for result, usual in zip(audit(name), expected, strict=True):
            if result.verdict != usual.verdict or result.counterexample != usual.counterexample:
                changed += 1
                assert "the time limit passed" in result.reason, (late_at, result)
    assert changed
