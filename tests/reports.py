"""Reports that the tests of each format share."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import scevsmt
from scevsmt.documents import report_from_json, report_to_json
from scevsmt.results import Trace

ROOT = Path(__file__).resolve().parent.parent
CASE = ROOT / "tests/cases/bugs/count-lt-rounding-overflow"
ONE_JOB = scevsmt.Options(jobs=1)
NAMES = [
    "<script>alert(1)</script>",
    "a|b_c%d&e\\f",
    "../../up",
    "\x1b[31mred\x07\x7f",
    "$x^2$~{#}`*[y](z)\"'",
    "]]><!--&lt@someone",
    "na\u00efve-\u03bb-\u4e2d\U0001f600\uffff",
    "w" * 300,
]


def false_rule(name, about="Plain."):
    return f"rule {name}\n  about {about}\n  forall %a, %b : i4\n  claim (%a + %b) >=u %a\n"


@cache
def awkward():
    """A false rule for each of `NAMES`, which is also its `about`."""
    report = scevsmt.check_text("".join(false_rule(name, name) for name in NAMES), options=ONE_JOB)
    assert [result.unit for result in report.results] == NAMES
    return report


@cache
def catalogued(*names):
    return scevsmt.check(options=scevsmt.Options(only=names, jobs=1))


@cache
def audited():
    return scevsmt.audit(CASE / "input.ll", claims=CASE / "wrong.txt", options=ONE_JOB)


def large(count):
    """The audit's results again and again, under other function names."""
    results = audited().results
    many = [replace(results[i % len(results)], unit=f"function{i // len(results)}") for i in range(count)]
    return replace(audited(), results=many)


def refinement():
    """What `audit --pass` gives, without needing an `opt`."""
    result = next(each for each in audited().results if each.counterexample)
    found = replace(
        result.counterexample,
        claimed="returns 2",
        actual="returns 1",
        trace=Trace(["block", "values"], [["%old", "%v = 11"]]),
        trace_after=Trace(["block", "values"], [["%new", "%v = 22"], ["", "returns 2"]]),
        diff="--- before\n+++ after\n-  ret i8 1\n+  ret i8 2\n",
        source=(CASE / "input.ll").read_text(),
    )
    changed = replace(result, kind="refinement", subject="@f", cause=None, counterexample=found)
    return replace(audited(), results=[changed])


def reloaded(report):
    return report_from_json(json.loads(json.dumps(report_to_json(report))))
