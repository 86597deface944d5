"""Pairs of functions, as a pass might leave them. No `opt` is needed."""

import pytest

from scevsmt.jobs.saved_change import read_version
from scevsmt.jobs.workers import unit_of_work
from scevsmt.llvm.passes import with_stable_names
from scevsmt.llvm.promises import without_promises
from scevsmt.prove.setting import Setting
from scevsmt.refine.decide import Refinement
from scevsmt.scev.width_cases import WidthCase
from scevsmt.solve.ladder import Solver

FILL = """
define void @f(ptr %a, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  %place = getelementptr inbounds i32, ptr %a, i64 %index
  store i32 %i, ptr %place
  %next = add i32 %i, 1
  %stay = icmp slt i32 %next, %n
  br i1 %stay, label %loop, label %done
done:
  ret void
}
"""
WIDENED = """
define void @f(ptr %a, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %preheader, label %done
preheader:
  %count = zext i32 %n to i64
  br label %loop
loop:
  %wide = phi i64 [ 0, %preheader ], [ %wide.next, %loop ]
  %place = getelementptr inbounds i32, ptr %a, i64 %wide
  %narrow = trunc nuw nsw i64 %wide to i32
  store i32 %narrow, ptr %place
  %wide.next = add nuw nsw i64 %wide, 1
  %exitcond = icmp ne i64 %wide.next, %count
  br i1 %exitcond, label %loop, label %exit
exit:
  br label %done
done:
  ret void
}
"""
COUNT = """
declare void @use(i32)
define i32 @f(i32 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %stay = icmp ult i32 %i, %n
  br i1 %stay, label %loop, label %done
done:
  ret i32 %i
}
"""
COPY = """
define void @f(ptr %a, ptr %b) {
entry:
  %a1 = getelementptr i8, ptr %a, i64 1
  %b1 = getelementptr i8, ptr %b, i64 1
  %x = load i8, ptr %b
  store i8 %x, ptr %a
  %y = load i8, ptr %b1
  store i8 %y, ptr %a1
  ret void
}
"""
DROPPED = ("br i1 %stay", "br i1 false", "ret i32 %i", "ret i32 %n")
CALLING = ("  %next =", "  call void @use(i32 %i)\n  %next =")


def edited(text, *edits):
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


def decided(before, after):
    with unit_of_work():
        solver = Solver()
        versions = [read_version(text, "pair.ll") for text in (before, after)]
        return Refinement(*versions, solver, lambda problem: Setting(problem, solver, [WidthCase()])).decide()


RIGHT = {
    "a widened counter and a new exit test": (FILL, WIDENED),
    "flags that the exit test implies": (FILL, edited(FILL, "add i32", "add nuw nsw i32")),
    "a flag that fails only where nothing uses it": (COUNT, edited(COUNT, "add i32", "add nuw i32")),
    "a flag that is dropped": (edited(COUNT, "add i32", "add nsw i32"), COUNT),
    "a folded comparison": (
        edited(FILL, "store i32 %i", "%sign = icmp slt i32 %i, 0\n  store i1 %sign"),
        edited(FILL, "store i32 %i", "store i1 false"),
    ),
    "an exit value": (COUNT, edited(COUNT, "ret i32 %i", "ret i32 %n")),
    "dropped iterations": (COUNT, edited(COUNT, *DROPPED)),
    "dropped iterations of a loop that must end": (
        edited(COUNT, "ult", "ule", "%d) {", "%d) mustprogress {", "ret i32 %i", "ret i32 0"),
        edited(COUNT, "%d) {", "%d) mustprogress {", "br i1 %stay", "br i1 false", "ret i32 %i", "ret i32 0"),
    ),
    "poison that becomes a value": (edited(COUNT, "ret i32 %i", "ret i32 poison"), COUNT),
    "a changed operand beside undef": (
        edited(FILL, "store i32 %i", "%sum = add i32 undef, %i\n  store i32 %sum"),
        edited(WIDENED, "store i32 %narrow", "%sum = add i32 undef, %narrow\n  store i32 %sum"),
    ),
    "a division that cannot trap": (
        COUNT,
        edited(
            COUNT,
            "ret i32 %i",
            "%f = freeze i32 %d\n %one = or i32 %f, 1\n %q = udiv i32 7, %one\n ret i32 %i",
        ),
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_change_is_proved_for_every_trip_count(name):
    decision = decided(*RIGHT[name])
    assert (decision.verdict, decision.method != "exhaustive") == ("proved", True)


# The pair, what the original and the changed function do, and the instruction at fault.
WRONG = {
    "one iteration too many": (
        FILL,
        edited(FILL, "slt i32 %next", "sle i32 %next"),
        ("at address", "when it returns"),
        "%stay = icmp sle",
    ),
    "a flag that fails after 2^31 iterations": (
        COUNT,
        edited(COUNT, "add i32", "add nsw i32"),
        ("returns 2147483648", "has undefined behaviour"),
        "%next = add nsw",
    ),
    "an exit value that is wrong for one input": (
        COUNT,
        edited(
            COUNT, *DROPPED[:2], "ret i32 %i", "%r = call i32 @llvm.umin.i32(i32 %n, i32 -2)\n  ret i32 %r"
        ),
        ("returns 4294967295", "returns 4294967294"),
        "",
    ),
    "an endless loop that is dropped": (
        edited(COUNT, "ult", "ule", "ret i32 %i", "ret i32 0"),
        edited(COUNT, "br i1 %stay", "br i1 false", "ret i32 %i", "ret i32 0"),
        ("never returns", "returns 0"),
        "",
    ),
    "dropped iterations that had calls": (
        edited(COUNT, *CALLING),
        edited(COUNT, *CALLING, *DROPPED),
        ("calls @use(1)", "returns"),
        "br i1 false",
    ),
    "a division that can trap": (
        COUNT,
        edited(COUNT, "entry:", "entry:\n  %q = udiv i32 7, %d"),
        ("returns", "has undefined behaviour"),
        "%q = udiv",
    ),
    "a load moved above a store that may overlap it": (
        COPY,
        edited(
            COPY, "  %y = load i8, ptr %b1\n", "", "  store i8 %x", "  %y = load i8, ptr %b1\n  store i8 %x"
        ),
        ("at address", "at address"),
        "",
    ),
    "a new block that only one input reaches": (
        COUNT,
        edited(
            COUNT,
            "entry:\n  br label %loop",
            "entry:\n  %h = mul i32 %d, 77\n  %f = freeze i32 %h\n  %odd = icmp eq i32 %f, 123456789\n"
            "  br i1 %odd, label %out, label %loop\nout:\n  ret i32 -7",
        ),
        ("returns", "returns 4294967289"),
        "",
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_change_is_refuted_by_running_both(name):
    before, after, (original, changed), fault = WRONG[name]
    decision = decided(before, after)
    found = decision.counterexample
    assert decision.verdict == "refuted"
    assert original in found.actual and changed in found.claimed and found.actual != found.claimed
    assert fault in found.because
    assert [each.rows[-1][1] for each in (found.trace, found.trace_after)] == [found.actual, found.claimed]


def test_the_trace_shows_the_poison_that_a_branch_meets():
    found = decided(*WRONG["a flag that fails after 2^31 iterations"][:2]).counterexample
    assert found.trace_after.rows[-2] == ["%loop", "%i = poison, %stay = poison"]


def test_a_difference_that_needs_a_poison_input_is_poison_only():
    after = edited(COUNT, "ret i32 %i", "%zero = and i32 %d, 0\n  %r = add i32 %i, %zero\n  ret i32 %r")
    decision = decided(COUNT, after)
    assert (decision.verdict, decision.counterexample.witness.inputs["%d"]) == ("poison-only", None)


def test_runs_alone_give_unknown_with_their_bound():
    deleted = "declare void @use(i32)\ndefine i32 @f(i32 %n, i32 %d) {\nentry:\n  ret i32 %n\n}"
    decision = decided(COUNT, deleted)
    assert decision.verdict == "unknown"
    assert (
        "control flow" in decision.reason and "iterations of a loop, showed no difference" in decision.reason
    )


def test_running_every_input_proves_any_change():
    before = edited(COUNT, ", i32 %d", "", "i32", "i5")
    decision = decided(before, "define i5 @f(i5 %n) {\nentry:\n  ret i5 %n\n}")
    assert (decision.verdict, decision.method) == ("proved", "exhaustive")


def test_a_pointer_to_another_object_is_no_refinement_even_at_the_same_address():
    before = """define void @f(ptr %p, ptr %q) {
entry:
  %same = icmp eq ptr %p, %q
  br i1 %same, label %write, label %done
write:
  store i8 1, ptr %p
  br label %done
done:
  ret void
}"""
    assert decided(before, edited(before, "1, ptr %p", "1, ptr %q")).verdict == "unknown"


def test_a_changed_signature_is_unsupported():
    assert decided(COUNT, edited(COUNT, ", i32 %d", "")).verdict == "unsupported"


def test_numbered_values_get_names_that_a_pass_keeps():
    text = "define i8 @f(i8 %0) {\n  br label %2\n\n2:\n  %3 = phi i8 [ %0, %1 ]\n"
    text += '  %_3 = call i8 asm "%3"()\n}\n'
    named = text.replace("%2", "%__2").replace("2:", "__2:").replace("%3 =", "%__3 =")
    assert with_stable_names(text) == named


def test_promises_that_a_witness_could_break_are_taken_away():
    text = (
        "attributes #0 = { nounwind memory(argmem: read) }\n"
        "declare noalias ptr @get(ptr readonly) #0\n"
        "define internal void @f(ptr noalias readonly %p) #0 {\n"
        "  call void @llvm.lifetime.end.p0(ptr %p)\n  ret void\n}\n"
    )
    assert without_promises(text).split("\n")[1:4] == [
        "declare ptr @get(ptr readonly) #0",
        "define void @f(ptr %p) nounwind {",
        "  ret void",
    ]
