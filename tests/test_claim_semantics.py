"""Each kind of claim on either side of its boundary, as docs/semantics.md draws it."""

import pytest

import scevsmt

UP_TO_N = "forall %n : i3\nloop %L\nexit %done when {0,+,1}<%L> == %n"
TWO_EXITS = (
    "forall %n, %m : i3\nloop %L\nexit %first when {0,+,1}<%L> == %n\nexit %second when {0,+,1}<%L> == %m"
)
WITH_POISON = "forall %p : i3 or poison\n" + UP_TO_N
CALL_THEN_SPIN = "forall %n : i3\nloop %L\ncall\nexit %done when %n == 0"
BY_TWO = "forall %n : i3\nloop %L\nexit %done unless {0,+,2}<%L> <u %n"
POISONS = "forall %a, %b : i3 or poison"
TESTED_FIRST = """define void @f(i3 noundef %n, i3 %p) {
entry:
  br label %L
L:
  %i = phi i3 [ 0, %entry ], [ %next, %body ]
  %stay = icmp ne i3 %i, %n
  br i1 %stay, label %body, label %done
body:
  %next = add i3 %i, 1
  %late = add nuw i3 %i, 7
  %quotient = udiv i3 %n, %next
  br label %L
done:
  %after = add i3 %i, %p
  ret void
}"""
INVOKES = """define void @f() personality ptr null {
entry:
  %a = invoke i3 @g() to label %only unwind label %pad
only:
  %b = invoke i3 @g() to label %shared unwind label %pad
pad:
  %caught = landingpad i8 cleanup
  br label %shared
shared:
  ret void
}"""
SOMETIMES = """define void @f(i3 noundef %n, i1 noundef %c) {
entry:
  br label %L
L:
  br i1 %c, label %then, label %latch
then:
  %copy = add i3 %n, 0
  br label %latch
latch:
  br i1 true, label %done, label %L
done:
  ret void
}"""
CASES = {
    SOMETIMES: {"proved": ["exit(%copy) == select(%c == true, %n, 0)"], "refuted": ["exit(%copy) == 0"]},
    INVOKES: {
        "proved": ["%a expandable at %only"],
        "refuted": ["%a expandable at %pad", "%b expandable at %shared", "%b expandable at %only"],
    },
    UP_TO_N + "\nforall %a : i3\nforall %p : i3 or poison": {
        "proved": [
            "%n <u 4 implies {i3 0,+,1}<%L> in [0,4)",
            "{i3 0,+,1}<%L> <u 3 implies ({i3 0,+,1}<%L> + 5)<nuw>",
            "%p * 0 == 1 implies count(%L) == i3 0",
            "on entry %L: {%a,+,0,+,0}<nuw><%L> == %a",
            "{%a,+,1}<%L> >=u %a given {%a,+,1}<nusw><%L>",
            "{%a,+,1}<%L> >=u %a given %n != 0 and {%a,+,1}<nusw><%L>",
            "{%a,+,1}<%L> >=u %a given {%a,+,1}<nusw><%L> through i3 0",
            "{%a,+,0}<%L> <u 5 given {%a,+,1}<nusw><%L> through i3 3",
            "{%a,+,0}<%L> != 7 given (%a + 1)<nuw>",
        ],
        "poison-only": ["(0 /u %a) == 1 implies count(%L) == i3 0", "count(%L) >=u %p * 0 given %n == 2"],
        "refuted": [
            "{i3 0,+,1}<%L> <u 4 implies ({i3 0,+,1}<%L> + 5)<nuw>",
            "{%a,+,1}<%L> >=s %a given {%a,+,1}<nusw><%L>",
            "{%a,+,0}<%L> <u 4 given {%a,+,1}<nusw><%L> through i3 3",
            "count(%L) >=u %a",
            "count(%L) != %a",
        ],
    },
    UP_TO_N: {
        "proved": [
            "count(%L) == %n",
            "count(%L) <=u %n",
            "count(%L) >=u %n",
            "count(%L) == %n or zero",
            "count(%L) <=u i3 7",
            "%n != 7 implies count(%L) <u %n + 1",
            "count(%L) != %n + 1",
            "%n == 3 implies 4 divides trips(%L)",
            "count(%L) == i3 5 or zero given %n == 0",
            "4 divides trips(%L) given %n == 3 or %n == 7",
            "on entry %L: {%n,+,1}<%L> == %n",
            "on backedge %L: {0,+,1}<%L> <u %n",
            "on exit %L: {0,+,1}<%L> == %n",
            "{i3 0,+,1}<nuw><%L>",
            "{i3 0,+,1}<nsw><%L> iff %n <u 4",
            "%n <u 4 implies {i3 0,+,1}<nsw><%L> >=s 0",
            "%n >=u 4 or {i3 0,+,1}<nsw><%L> >=s 0",
            "count(%L) == %n and {i3 0,+,1}<nw><%L> and %n == %n",
            "on exit %L: %n + 0 == {0,+,1}<nuw><%L>",
        ],
        "refuted": [
            "count(%L) <u %n",
            "{i3 0,+,1}<%L> == 0 implies {i3 1,+,1}<nuw><%L>",
            "count(%L) <u i3 0 given %n == 0",
            "%n == 2 implies 4 divides trips(%L)",
            "count(%L) >u %n",
            "count(%L) <=u i3 6",
            "count(%L) == i3 7",
            "count(%L) == i3 7 or zero",
            "count(%L) == i3 0 given %n == 1",
            "2 divides trips(%L)",
            "4 divides trips(%L) given %n == 1",
            "on entry %L: {0,+,1}<%L> == %n",
            "on backedge %L: {1,+,1}<%L> <u %n",
            "on exit %L: {0,+,1}<%L> != 7",
            "{i3 1,+,1}<nuw><%L>",
            "{i3 0,+,1}<nsw><%L> iff %n <u 3",
            "{i3 0,+,1}<nsw><%L> iff %n <u 5",
            "{i3 0,+,1}<nsw><%L> <=u %n",
            "%n >=u 4 implies {i3 0,+,1}<nsw><%L> <=u %n",
            "count(%L) == %n and %n != 3",
            "%n != 3 and count(%L) == %n",
            "%n == %n and count(%L) <=u i3 6",
            "on entry %L: {%n,+,1}<nuw><%L> == %n",
            "on exit %L: (%n + 1)<nuw> == {1,+,1}<%L>",
        ],
    },
    TWO_EXITS: {
        "proved": ["count(%L, %first) == %n", "count(%L, %second) == %m", "count(%L) == %n umin %m"],
        "refuted": ["count(%L) == %n", "count(%L, %first) == %m", "count(%L, %second) == %m umax %n"],
    },
    WITH_POISON: {
        "proved": ["count(%L) <=u %p | 7 given %n == 0", "count(%L) == %n given %p == %p"],
        "poison-only": [
            "count(%L) <=u %p | 7 given %n == 1",
            "count(%L) == %p & 0 given %n == 0",
            "%n == 0 implies count(%L) == %p & 0",
            "%n == 1 implies count(%L) <=u %p | 7",
            "%n == 2 implies count(%L) >=u %p & 0",
        ],
        "refuted": ["count(%L) == %p"],
    },
    CALL_THEN_SPIN: {
        "proved": ["count(%L) == i3 0 given %n == 0", "count(%L) <=u i3 0 given %n == 0"],
        "refuted": ["count(%L) == i3 0", "count(%L) <=u i3 7"],
    },
    BY_TWO: {
        "proved": [
            "count(%L) == %n /u 2 + (%n & 1) given {i3 0,+,2}<nusw><%L>",
            "on exit %L: {i3 0,+,2}<nuw><%L> >=u %n",
            "count(%L) <=u i3 3 given {i3 0,+,2}<nusw><%L> through %n /u 2 + (%n & 1)",
        ],
        "refuted": ["count(%L) <=u i3 3 given {i3 0,+,2}<nusw><%L>", "count(%L) == %n /u 2 + (%n & 1)"],
    },
    POISONS: {
        "proved": [
            "%a <=u %a umax %b",
            "%a + %b - %b == %a",
            "%a == 0 implies %b * %a == 0",
            "%a & 3 in [0,4)",
            "%a <u 4 implies (%a + 4)<nuw>",
            "(%a * 0 + %b * 0)<nuw><nsw>",
            "(4 /u %a) in [0,5)",
        ],
        "poison-only": [
            "%a == %a + %b - %b",
            "(%a /u %b) <=u %a",
            "%a - %a == 0 /u %b",
            "(%a shl 3) == 0",
            "(%a umin_seq %b) * 0 == %b * 0",
        ],
        "refuted": ["%a & 3 in [0,3)", "%a <=u 4 implies (%a + 4)<nuw>", "(%a + 1 + -1)<nsw>"],
    },
    POISONS + "\nassume %a <u 3\nassume (%b + 1)<nuw>": {
        "proved": ["not poison(%a)", "%b != 7", "(%a + 1 + -1)<nsw>"],
        "poison-only": ["not poison(%b)"],
    },
    TESTED_FIRST: {
        "proved": [
            "%next == {1,+,1}<%L>",
            "%late == 7",
            "exit(%i) == %n",
            "exit(%i, {0,+,1}<%L> + 1) == %n",
            "exit(%next, {1,+,1}<%L>) == %n + 1",
            "exit(%next) == 5",
            "at %done: %i == %n",
            "at %next: %i != %n",
            "%after == %p + %n",
            "1 /u %next expandable at %body",
            "%quotient == %n /u {1,+,1}<%L>",
            "%n umin_seq (1 /u %n) expandable at %entry",
            "{0,+,1}<%L> + %n expandable at %done",
        ],
        "poison-only": ["%i == {0,+,1}<%L> + %p * 0", "exit(%i) == %n + %p * 0"],
        "refuted": [
            "%next == {0,+,1}<%L>",
            "exit(%i) == %n + 1",
            "exit(%i, {0,+,1}<%L>) == %n + 1",
            "exit(%next, {1,+,1}<%L>) == %n",
            "at %L: %i != %n",
            "1 /u %i expandable at %body",
            "%next expandable at %done",
            "%late expandable at %next",
            "{0,+,1}<%L> + %n expandable at %entry",
            "(%n + 1) umin_seq (1 /u %n) expandable at %entry",
            "{%n,+,%after}<%L> expandable at %done",
        ],
    },
}


def check(body, claim):
    return scevsmt.check_text(f"rule r\n{body}\nclaim {claim}", options=scevsmt.Options(jobs=1))


@pytest.mark.parametrize(
    ("body", "claim", "verdict"),
    [
        pytest.param(body, claim, verdict, id=f"{i} {claim}")
        for i, (body, groups) in enumerate(CASES.items())
        for verdict, claims in groups.items()
        for claim in claims
    ],
)
def test_claim_has_its_verdict(body, claim, verdict):
    report = check(body, claim)
    assert (report.errors, [result.verdict for result in report.results]) == ([], [verdict])


@pytest.mark.parametrize(
    "claim",
    [
        "count(%L) <=u i3 0 given pow2({i3 2,+,1}<%L>)",
        "count(%L) <=u i3 0 given {i3 0,+,1}<%L> == 2",
        "count(%L) <=u i3 0 given ({i3 6,+,1}<%L> + 1)<nsw>",
        "count(%L) <=u i3 0 given {i3 0,+,1}<nusw><%L> through {i3 0,+,1}<%L>",
        "count(%L) == {i3 0,+,1}<%L>",
        "count(%L) <=u i3 0 given %i == 2",
        "count(%L, %entry) == %n",
        "at %done: %next == 0",
        "exit(%after) == 0",
        "exit(%i, {0,+,1}<%L>) == %after",
        "%n expandable at %i",
        "%n expandable at %n",
        "%n expandable at %nowhere",
    ],
)
def test_claim_about_what_is_not_yet_fixed_is_an_error(claim):
    report = check(TESTED_FIRST, claim)
    assert (len(report.errors), report.results) == (1, [])


def test_predicate_that_only_holds_later_still_counts():
    """With a count that is poison, a wrap predicate covers the iterations so far."""
    body = f"{WITH_POISON}\nassume poison(%p)"
    (result,) = check(body, "count(%L) <=u %p given not {i3 0,+,2}<nusw><%L>").results
    assert result.verdict == "poison-only"


def test_nothing_is_expanded_before_a_landing_pad():
    assert len(check(INVOKES, "i3 0 expandable at %caught").errors) == 1


@pytest.mark.parametrize(
    ("claim", "why"),
    [
        ("%late expandable at %next", "%late is defined later in %body"),
        ("%next expandable at %done", "%next is defined in %body, and does not dominate %done"),
        ("{0,+,1}<%L> + %n expandable at %entry", "%entry is the preheader of its own loop"),
        ("1 /u (%n + 1 /u %i) expandable at %L", "divides by zero"),
        ("1 /u %i expandable at %body", "divides by zero: the divisor %i may be zero here"),
    ],
)
def test_unsafe_expansion_says_why(claim, why):
    (result,) = check(TESTED_FIRST, claim).results
    assert why in result.counterexample.actual
