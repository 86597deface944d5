"""What each verdict promises, on rules that are built to fool a weaker checker."""

from pathlib import Path

import pytest

import scevsmt
from scevsmt.jobs.check import read_outlines

RULES = Path(__file__).parent / "rules"
FILES = [RULES / f"{name}.scev" for name in ("first-examples", "traps", "everyday")]
COUNT_TO_N = "loop %L\n exit %done when {0,+,1}<%L> == %n"
# True, and too hard: no sum of two cubes is a cube.
HARD = """forall %a, %b, %c : iN
 assume (%a * %a * %a)<nuw> and (%b * %b * %b)<nuw> and (%c * %c * %c)<nuw>
 assume ((%a * %a * %a) + (%b * %b * %b))<nuw>
 claim (%a * %a * %a) + (%b * %b * %b) != %c * %c * %c or %a == 0 or %b == 0"""


def decide(body, timeout=60, **arguments):
    report = scevsmt.check_text(f"rule r\n{body}", options=scevsmt.Options(timeout=timeout), **arguments)
    assert not report.errors
    (result,) = report.results
    return result


@pytest.mark.parametrize(
    ("file", "name"),
    [(text.header.file, text.name) for text in read_outlines(FILES, scevsmt.Report())],
    ids=lambda value: Path(value).stem,
)
def test_rule_has_its_expected_verdict(file, name):
    report = scevsmt.check(file, options=scevsmt.Options(only=name))
    assert not report.errors
    assert [result.verdict for result in report.results] == [result.expected for result in report.results]


def test_stride_127_is_zero_where_the_loop_runs_twice():
    (result,) = scevsmt.check(FILES[0], options=scevsmt.Options(only="stride-127")).results
    found = result.counterexample
    assert (result.widths, found.claimed, found.actual, found.replay) == ([8], "0", "2", "stepped")
    assert 130 <= found.witness.inputs["%n"] <= 254


@pytest.mark.parametrize(
    ("claim", "narrowest", "holds_at"),
    [
        ("(%x + 1) != (%x - 1)", 1, [2, 3, 64]),
        (f"%x <=u {2**40 - 1}", 41, [1, 32, 40]),
        (f"%x <=u {2**64 - 1}", 65, [8, 64]),
        ("(%x lshr (N - 1)) == 0 or (%x /u UMAX) != 0 or N <=u 70 or N >u 71", 71, [8, 70, 72]),
    ],
)
def test_rule_that_is_false_at_few_widths_is_refuted_there(claim, narrowest, holds_at):
    body = f"forall %x : iN\n claim {claim}"
    result = decide(body)
    assert (result.verdict, result.widths) == ("refuted", [narrowest])
    result = decide(body, widths=holds_at)
    assert (result.verdict, result.widths) == ("proved", holds_at)


@pytest.mark.parametrize(("width", "limit"), [(32, 10**6), (64, 10**17)])
def test_count_that_is_wrong_only_after_many_iterations_is_refuted(width, limit, tmp_path):
    result = decide(f"forall %n : i{width}\n {COUNT_TO_N}\n claim count(%L) == (%n umin {limit})")
    found = result.counterexample
    assert (result.verdict, found.replay, found.claimed) == ("refuted", "accelerated", str(limit))
    assert int(found.actual) == found.witness.inputs["%n"] > limit
    (again,) = scevsmt.replay(scevsmt.save(scevsmt.Report([result]), tmp_path)).results
    assert (again.verdict, again.counterexample.actual) == ("refuted", found.actual)


def test_stride_127_is_refuted_at_i64_too():
    result = decide(
        """forall %n : i64
        loop %L
          exit %done unless {0,+,127}<nuw><%L> <u %n
        claim count(%L) == ((126 + %n) /u 127)"""
    )
    found = result.counterexample
    assert (result.verdict, found.claimed) == ("refuted", "0")
    assert int(found.actual) == -(-found.witness.inputs["%n"] // 127) > 10**17


def test_vacuous_names_the_smallest_contradiction():
    result = decide(
        """forall %a, %b, %c : iN
        assume %a <u %c
        assume %c <u %b
        assume %c != 0
        assume %b <=u %a
        assume %c == 0
        claim %a == %c"""
    )
    assert result.verdict == "vacuous"
    assert result.reason.split("`")[1::2] in (["%c != 0", "%c == 0"], ["%a <u %c", "%c == 0"])


def test_rule_that_is_vacuous_at_one_width_keeps_its_verdict():
    result = decide("forall %x : iN\n assume %x >s 0\n claim (0 - %x) <s 0")
    assert (result.verdict, result.widths, result.vacuous_widths) == ("proved", "all", [1])


def test_unknown_says_which_widths_were_covered():
    result = decide(HARD, timeout=1)
    assert result.verdict == "unknown"
    assert result.widths == list(range(1, len(result.widths) + 1)) != []
    assert "every trip count at i1" in result.reason


def test_poison_only_needs_its_poison():
    body = "forall %a, %b : iN{}\n claim (%a umin_seq %b) == (%a umin %b)"
    result = decide(body.format(" or poison"))
    assert (result.verdict, result.counterexample.witness.inputs) == ("poison-only", {"%a": 0, "%b": None})
    assert decide(body.format("")).verdict == "proved"
