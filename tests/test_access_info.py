"""`audit --printer access-info`: re-written expressions, and the bounds of run-time checks."""

import subprocess
from pathlib import Path

import pytest

import scevsmt

HERE = scevsmt.Options(jobs=1, timeout=20)
# Two counters of different widths, and only the wide one's predicate in LLVM 22.
LOST_PREDICATE = (Path(__file__).parent / "cases/passes/lost-wrap-predicate/input.ll").read_text()
WIDE = "{(zext i8 %s to i32),+,1}<%loop> Added Flags: <nusw>"
NARROW = "{%s,+,1}<%loop> Added Flags: <nusw>"
REWRITE = """\
    [PSE]  %from = getelementptr i8, ptr %b, i64 %narrow.index:
      ((zext i8 {%s,+,1}<%loop> to i64) + %b)
      --> {((zext i8 %s to i64) + %b),+,1}<%loop>
"""
COPY = """\
define void @f(ptr %a, ptr %b, ptr %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %word = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  BODY
latch:
  %i.next = add nuw i64 %i, 1
  %stay = icmp ne i64 %i.next, %n
  br i1 %stay, label %loop, label %done
done:
  ret void
}
"""
STORE = "store i32 %word, ptr %to\n  br label %latch"
PLAIN = COPY.replace("BODY", STORE)
IS_ZERO = "%zero = icmp eq i32 %word, 0\n  "
CONDITIONAL = COPY.replace("BODY", f"{IS_ZERO}br i1 %zero, label %latch, label %then\nthen:\n  {STORE}")
EARLY_EXIT = COPY.replace("BODY", f"{IS_ZERO}br i1 %zero, label %done, label %then\nthen:\n  {STORE}")
TO = ("%to", "%a", "((4 * %n) + %a)", "{%a,+,4}<%loop>")


def log(groups=(), assumptions=(), rewrites="", compared=True):
    """What the printer says of %loop. A group is a pointer, its bounds and its member."""
    lines = ["Printing analysis 'Loop Access Analysis' for function 'f':", "  loop:", "    Dependences:"]
    lines += ["      Unknown:", "    Run-time memory checks:", "    Check 0:"]
    for i, (pointer, *_) in enumerate(groups if compared else ()):
        lines += [f"      {'Against' if i else 'Comparing'} group GRP{i}:", f"        {pointer}"]
        lines[-1] += "" if pointer.startswith("ptr") else " = getelementptr i8, ptr %a"
    lines += ["    Grouped accesses:"]
    for i, (_, low, high, member) in enumerate(groups):
        lines += [f"      Group GRP{i}:", f"        (Low: {low} High: {high})", f"          Member: {member}"]
    lines += ["", "    SCEV assumptions:", *[f"    {each}" for each in assumptions], ""]
    return "\n".join([*lines, "    Expressions re-written:", rewrites])


@pytest.fixture
def audit(tmp_path):
    def run(ir, printed=None, **more):
        (tmp_path / "f.ll").write_text(ir)
        if printed is not None:
            (tmp_path / "log").write_text(printed)
            more["claims"] = tmp_path / "log"
        report = scevsmt.audit(tmp_path / "f.ll", printer="access-info", options=HERE, **more)
        assert report.errors == []
        return report

    return run


def verdicts(report):
    return [str(result.verdict) for result in report.results]


def test_a_rewrite_holds_under_its_own_assumptions(audit):
    (result,) = audit(LOST_PREDICATE, log([], [WIDE], REWRITE)).results
    assert (result.kind, result.subject, result.verdict) == ("predicated-value", "%from", "refuted")
    assert result.widths == [64]
    assert int(result.counterexample.claimed) - int(result.counterexample.actual) == 256
    assert verdicts(audit(LOST_PREDICATE, log([], [WIDE, NARROW], REWRITE))) == ["proved"]


@pytest.mark.parametrize("compared", [True, False])
@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        ("%a", "((4 * %n) + %a)", "proved"),
        ("%a", "inttoptr (i64 -1 to ptr)", "proved"),
        ("%a", "(-1 + (4 * %n) + %a)", "refuted"),
        ("(1 + %a)", "((4 * %n) + %a)", "refuted"),
        ("%b", "((4 * %n) + %b)", "refuted"),
    ],
)
def test_bounds_take_in_the_last_byte(audit, low, high, verdict, compared):
    (result,) = audit(PLAIN, log([("%to", low, high, TO[3])], compared=compared)).results
    assert (result.kind, result.subject, result.verdict) == ("access-bounds", "%loop", verdict)


def test_high_can_wrap_past_an_access_that_is_skipped(audit):
    (result,) = audit(CONDITIONAL, log([TO])).results
    assert result.verdict == "refuted" and "wraps to" in result.counterexample.because


@pytest.mark.parametrize(("high", "verdict"), [("(4 + %c)", "proved"), ("%c", "refuted")])
def test_an_invariant_pointer(audit, high, verdict):
    ir = PLAIN.replace("ptr %to\n", "ptr %c\n")
    assert verdicts(audit(ir, log([("ptr %c", "%c", high, "%c")]))) == [verdict]


@pytest.mark.parametrize(("last", "verdict"), [("(4 + %c)", "proved"), ("(3 + %c)", "refuted")])
def test_each_side_of_a_fork_has_its_own_bounds(audit, last, verdict):
    fork = f"{IS_ZERO}%either = select i1 %zero, ptr %a, ptr %c\n  {STORE.replace('%to', '%either')}"
    groups = [("%either", "%a", "(4 + %a)", "%a"), ("%either", "%c", last, "%c")]
    assert verdicts(audit(COPY.replace("BODY", fork), log(groups))) == ["proved", verdict]


@pytest.mark.parametrize(("given", "verdict"), [(["Equal predicate: %s == 1"], "proved"), ([], "refuted")])
def test_a_stride_that_is_taken_to_be_one(audit, given, verdict):
    ir = PLAIN.replace("i64 %n", "i64 %n, i64 %s").replace("ptr %a, i64 %i", "ptr %a, i64 %j")
    ir = ir.replace("  %to =", "  %j = mul i64 %i, %s\n  %to =")
    assert verdicts(audit(ir, log([TO], given))) == [verdict]


def test_after_an_early_exit_a_wrap_predicate_covers_what_might_have_run(audit):
    """The run may be short while %n is huge. Only the count says that the predicate is then false."""
    printed = log([TO], ["{%a,+,4}<%loop> Added Flags: <nusw>"])
    printed = printed.replace("((4 * %n) + %a))", "(-4 + (4 * %n) + %a))")
    ir = EARLY_EXIT.replace("store i32 %word, ptr %to", "store [0 x i8] zeroinitializer, ptr %to")
    assert verdicts(audit(ir, printed)) == ["unknown"]
    counts = "Determining loop execution counts for: @f\n"
    counts += "Loop %loop: symbolic max backedge-taken count is (-1 + %n)\n"
    assert verdicts(audit(ir, f"{printed}\n{counts}")) == ["proved"]
    assert verdicts(audit(EARLY_EXIT, log([TO]))) == ["refuted"]


def as_checks(printed, run="opt -passes='print<access-info>' -disable-output < %s"):
    rest = printed.rstrip().split("\n")[1:]
    lines = [f"; CHECK-NEXT: {line}" if line else "; CHECK-EMPTY:" for line in rest]
    return "\n".join([f"; RUN: {run} 2>&1 | FileCheck %s", "; CHECK-LABEL: 'f'", *lines, ""])


def test_check_lines(audit):
    printed = log([("%to", "%a", "(-1 + (4 * %n) + %a)", TO[3])])
    old = printed.replace("group GRP0", "group ([[G:0x[0-9a-f]+]])").replace("Group GRP0", "Group [[G]]")
    for each in (printed, old):
        assert verdicts(audit(as_checks(each) + PLAIN, checks=True)) == ["refuted"]
    changed = as_checks(printed, "opt -passes='indvars,print<access-info>' %s")
    assert "changes the IR first" in audit(changed + PLAIN, checks=True).results[0].reason


@pytest.mark.parametrize(("given", "verdict"), [([WIDE], "unknown"), ([WIDE, NARROW], "proved")])
def test_check_lines_that_may_leave_out_an_assumption_never_refute(audit, given, verdict):
    checks = as_checks(log([], given, REWRITE)).replace("; CHECK-EMPTY:\n", "")
    checks = checks.replace("CHECK-NEXT:     Expressions", "CHECK: Expressions")
    assert verdicts(audit(checks + LOST_PREDICATE, checks=True)) == [verdict]


def test_lines_that_cannot_be_read_say_why(audit):
    broken = log([("%to", "%a", "%missing", TO[3])], rewrites=REWRITE.replace("%from", "%gone"))
    bounds, rewrite = audit(PLAIN, broken).results
    assert bounds.verdict == "unsupported" and "%missing is not defined" in bounds.reason
    assert rewrite.verdict == "unsupported" and "%gone is not in the function" in rewrite.reason


def test_a_log_of_the_other_printer_is_an_error(tmp_path):
    (tmp_path / "f.ll").write_text(PLAIN)
    (tmp_path / "log").write_text("Classifying expressions for: @f\n")
    report = scevsmt.audit(tmp_path / "f.ll", claims=tmp_path / "log", printer="access-info", options=HERE)
    assert "no output of `print<access-info>`" in str(report.errors[0])


@pytest.mark.parametrize("release", [12, 19])
def test_older_releases_keep_both_predicates(audit, llvm_tool, release):
    ir = LOST_PREDICATE.replace("ptr %", "i8* %") if release < 15 else LOST_PREDICATE
    assert verdicts(audit(ir, opt=llvm_tool("opt", release))) == ["proved"] * 4


def test_a_function_and_a_loop_with_odd_names(audit, llvm_tool):
    ir = PLAIN.replace("@f", '@"a\'b\\22"').replace("%loop", "%0").replace("\nloop:", "\n0:")
    assert verdicts(audit(ir, opt=llvm_tool("opt", 22))) == ["proved"] * 2


def test_llvm_22_loses_a_predicate(audit, llvm_tool, tmp_path):
    report = audit(LOST_PREDICATE, opt=llvm_tool("opt", 22), base=llvm_tool("opt", 19))
    refuted = [(each.kind, each.subject) for each in report.results if each.verdict == "refuted"]
    assert refuted == [("access-bounds", "%loop"), ("predicated-value", "%from")]
    saved = scevsmt.save(report, tmp_path / "saved")
    assert verdicts(scevsmt.replay(tmp_path / "saved")) == ["refuted"] * 2
    for path in [path for path in saved if path.suffix == ".ll"]:
        assert "print<access-info>" in path.read_text()
        shown = subprocess.run([llvm_tool("lli", 22), path], capture_output=True, text=True, check=False)
        claimed, real = (int(line.split()[-1]) for line in shown.stdout.splitlines())
        assert claimed > real


def test_reduce_keeps_the_lost_predicate(llvm_tool):
    padded = LOST_PREDICATE.replace("  %stay =", "  %idle = mul i64 %k, %k\n  %stay =")
    reduction = scevsmt.reduce_text(
        padded, opt=llvm_tool("opt", 22), kind="predicated-value", seconds=6, options=HERE
    )
    assert verdicts(reduction.report) == ["refuted"] and "mul" not in reduction.ir


def test_what_holds_on_exit_says_nothing_of_a_run_that_ends_in_a_call(audit):
    """With %n huge, a run that gets to the exit is undefined. One that stops early is not."""
    ir = COPY.replace("BODY", STORE.replace("\n", "\n  %answer = call i1 @maybe_exit()\n"))
    counts = "Determining loop execution counts for: @f\nLoop %loop: backedge-taken count is (-1 + %n)\n"
    assert verdicts(audit(f"declare i1 @maybe_exit()\n{ir}", f"{log([TO])}\n{counts}")) == ["refuted"]
    assert verdicts(audit(PLAIN, f"{log([TO])}\n{counts}")) == ["proved"]


def test_the_inverted_bound_of_a_falling_address_is_refuted(llvm_tool):
    path = Path(__file__).parent / "cases/passes/falling-bound-inverted.ll"
    results = scevsmt.audit(path, opt=llvm_tool("opt", 22), printer="access-info", options=HERE).results
    (wrong,) = [each for each in results if each.verdict == "refuted"]
    assert wrong.claim.startswith("Low: (-1 + inttoptr (i64 -1 to ptr))")
