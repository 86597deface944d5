"""`audit --pass` with real releases of `opt`, and all that takes its counterexamples."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

import scevsmt

CASES = Path(__file__).parent / "cases"
HOISTED = CASES / "passes/hoisted-exit-test/input.ll"
ONE_JOB = scevsmt.Options(jobs=1)
# What the original and the changed function do, in the wrong release and the right one.
MISCOMPILES = {
    "passes/hoisted-exit-test": (22, 20, "returns 1", "returns 2"),
    "passes/stride-127": (12, 22, "returns 254", "never returns"),
    "bugs/count-lt-moving-bound": (22, 18, "returns", "never returns"),
}
KNOWS_MORE = """
declare i32 @abs(i32)
define i8 @distinct(ptr noalias %p, ptr noalias %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i32 @library() {
  %v = call i32 @abs(i32 -3)
  ret i32 %v
}
define i32 @three() {
  ret i32 3
}
define i32 @inlined() {
  %v = call i32 @three()
  ret i32 %v
}
"""
RIGHTLY_OPTIMISED = {
    "an offset from one alloca to another": """
        target datalayout = "p:8:8"
        define i8 @f(i5 %i, i1 %c) {
          %own = alloca i8
          %one = alloca i8
          %other = alloca i8
          %base = select i1 %c, ptr %one, ptr %other
          %stray = getelementptr i8, ptr %base, i5 %i
          store i8 1, ptr %own
          store i8 2, ptr %stray
          %v = load i8, ptr %own
          ret i8 %v
        }
    """,
    "a call that only writes to a dead alloca": """
        declare void @fill(ptr captures(none)) willreturn nounwind memory(argmem: write)
        define void @f() {
          %own = alloca i8
          call void @fill(ptr %own)
          ret void
        }
    """,
    "recursion that becomes a loop": """
        define i8 @f(i8 %x) {
          %done = icmp eq i8 %x, 0
          br i1 %done, label %end, label %more
        end:
          ret i8 0
        more:
          %less = sub i8 %x, 1
          %r = call i8 @f(i8 %less)
          ret i8 %r
        }
    """,
}
STORING = """
@total = global i32 0
declare i32 @next(i32, ptr)
define void @f(ptr %a, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %place = getelementptr i32, ptr %a, i8 %i
  %old = load i32, ptr %place
  %got = call i32 @next(i32 %old, ptr %place)
  %new = sub i32 %got, 5
  store i32 %new, ptr @total
  %i.next = add i8 %i, 1
  %stay = icmp ult i8 %i.next, %n
  br i1 %stay, label %loop, label %done
done:
  ret void
}
"""


def audited(path, opt, pipeline="indvars", **more):
    report = scevsmt.audit(path, opt=opt, pipeline=pipeline, options=ONE_JOB, **more)
    assert not report.errors
    return report


def shown_by_lli(report, folder, lli):
    (reproducer,) = [path for path in scevsmt.save(report, folder) if path.suffix == ".ll"]
    done = subprocess.run([lli, reproducer], capture_output=True, text=True, check=True, timeout=60)
    lines = [line.split(": ", 1) for line in done.stdout.splitlines()]
    return [[text for side, text in lines if side == wanted] for wanted in ("before", "after")]


def broken_opt(folder, opt, old, new):
    """An `opt` whose `indvars` also makes one wrong edit."""
    script = folder / "opt"
    edit = shlex.quote(f"s/{old}/{new}/")
    script.write_text(f'#!/bin/sh\ncase "$*" in *indvars*) {opt} "$@" | sed {edit};; *) {opt} "$@";; esac\n')
    script.chmod(0o755)
    return script


@pytest.mark.parametrize("case", MISCOMPILES)
def test_a_known_miscompile_is_refuted_saved_replayed_and_shown_by_lli(case, llvm_tool, tmp_path):
    release, _, original, changed = MISCOMPILES[case]
    report = audited(CASES / case / "input.ll", llvm_tool("opt", release))
    (result,) = report.results
    found = result.counterexample
    assert (result.kind, result.verdict, found.actual, found.claimed) == (
        "refinement",
        "refuted",
        original,
        changed,
    )
    assert found.because.strip("`").partition("`")[0] in found.source_after and "\n+  " in found.diff
    before, after = shown_by_lli(report, tmp_path, llvm_tool("lli", 22))
    assert before == [original]
    assert after[0].startswith("still runs after" if changed == "never returns" else changed)
    (again,) = scevsmt.replay(tmp_path).results
    assert (again.verdict, again.counterexample.trace_after) == ("refuted", found.trace_after)


@pytest.mark.parametrize("case", MISCOMPILES)
def test_the_right_release_passes(case, llvm_tool):
    release = MISCOMPILES[case][1]
    report = audited(CASES / case / "input.ll", llvm_tool("opt", release))
    # LLVM 18 leaves its function as it is.
    assert [result.verdict for result in report.results] == ["proved"] * (release != 18)
    assert report.exit_status() == 0


def test_the_reproducer_is_still_miscompiled(llvm_tool, tmp_path):
    opt = llvm_tool("opt", 22)
    scevsmt.save(audited(HOISTED, opt), tmp_path)
    report = scevsmt.audit(
        tmp_path / "f.repro.ll", opt=opt, pipeline="indvars", options=scevsmt.Options("f", jobs=1)
    )
    assert [result.verdict for result in report.results] == ["refuted"]


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [("sub i32 %got, 5", "sub i32 %got, 6", "at address"), ("next(i32 %old", "next(i32 77", "calls @next")],
)
def test_lli_shows_calls_and_memory(old, new, differs, llvm_tool, tmp_path):
    (tmp_path / "in.ll").write_text(STORING)
    report = audited(tmp_path / "in.ll", broken_opt(tmp_path, llvm_tool("opt", 22), old, new))
    assert differs in report.results[0].counterexample.claimed
    before, after = shown_by_lli(report, tmp_path / "saved", llvm_tool("lli", 22))
    assert before[:-1] == after[:-1] and before[-1] != after[-1] and differs in after[-1]


def test_a_reproducer_keeps_a_loop_that_must_progress(llvm_tool, tmp_path):
    text = HOISTED.read_text().replace("label %late\n", "label %late, !llvm.loop !1\n")
    (tmp_path / "in.ll").write_text(text + '!1 = distinct !{!1, !2}\n!2 = !{!"llvm.loop.mustprogress"}\n')
    report = audited(tmp_path / "in.ll", llvm_tool("opt", 22))
    assert shown_by_lli(report, tmp_path / "saved", llvm_tool("lli", 22)) == [["returns 1"], ["returns 2"]]


@pytest.mark.parametrize(("release", "pipeline"), [(22, "indvars"), (12, None)])
def test_functions_that_opt_skips_are_named_as_the_cause(release, pipeline, llvm_tool, tmp_path):
    text = (CASES / "passes/stride-127/input.ll").read_text()
    (tmp_path / "in.ll").write_text(text.replace("@f() {", "@f() noinline optnone {"))
    report = scevsmt.audit(
        tmp_path / "in.ll", opt=llvm_tool("opt", release), pipeline=pipeline, options=ONE_JOB
    )
    assert not report.results and "skipped 1 `optnone` function;" in report.notes[0]


def test_a_base_keeps_only_what_it_does_otherwise(llvm_tool):
    new, old = llvm_tool("opt", 22), llvm_tool("opt", 20)
    assert [result.verdict for result in audited(HOISTED, new, base=old).results] == ["refuted"]
    same = audited(HOISTED, new, base=new)
    assert (same.results, same.exit_status()) == ([], 0) and "Nothing new" in same.notes[0]


def test_what_opt_knows_beyond_the_function_is_never_refuted(llvm_tool, tmp_path):
    (tmp_path / "in.ll").write_text(KNOWS_MORE)
    report = audited(tmp_path / "in.ll", llvm_tool("opt", 22), "cgscc(inline),function(instcombine,gvn)")
    assert {each.unit: each.verdict for each in report.results} == dict.fromkeys(
        ("distinct", "library", "inlined"), "unknown"
    )


@pytest.mark.parametrize("name", RIGHTLY_OPTIMISED)
def test_a_run_that_llvm_may_rule_out_is_no_witness(name, llvm_tool, tmp_path):
    (tmp_path / "in.ll").write_text(RIGHTLY_OPTIMISED[name])
    passes = "gvn,dse,instcombine<no-verify-fixpoint>,tailcallelim"
    (result,) = audited(tmp_path / "in.ll", llvm_tool("opt", 22), passes).results
    assert result.verdict in ("unknown", "unsupported")


def test_a_pass_that_adds_aliasing_metadata_is_not_proved(llvm_tool, tmp_path):
    (tmp_path / "in.ll").write_text(STORING + "!llvm.kept = !{!0}\n!0 = !{}\n")
    opt = broken_opt(tmp_path, llvm_tool("opt", 22), "ptr %place, align 4", "&, !invariant.load !0")
    (result,) = audited(tmp_path / "in.ll", opt).results
    assert result.verdict == "unknown" and "invariant.load" in result.reason


@pytest.mark.parametrize("pipeline", ["loop-deletion", "loop-reduce", "loop-unroll<O3;runtime>", "irce"])
def test_other_loop_passes_raise_no_false_alarm(pipeline, llvm_tool, tmp_path):
    (tmp_path / "in.ll").write_text(STORING)
    report = audited([tmp_path / "in.ll", CASES / "passes/stride-127"], llvm_tool("opt", 22), pipeline)
    assert {each.verdict for each in report.results} <= {"proved", "unknown"}


@pytest.mark.parametrize(
    ("name", "pipeline", "fault"),
    [
        ("irce-hoists-division", "irce", "udiv"),
        ("widened-counter-gains-nsw", "indvars", "%exitcond"),
        ("exit-test-on-poison-step", "indvars", "%exitcond"),
        ("twin-phi-with-more-poison", "indvars", "%leave"),
        ("dead-phi-lends-a-flag", "indvars", "%i.next = add nsw"),
    ],
)
def test_undefined_behaviour_that_a_pass_brings_in_is_refuted(name, pipeline, fault, llvm_tool):
    (result,) = audited(CASES / f"passes/{name}.ll", llvm_tool("opt", 22), pipeline).results
    assert (result.verdict, result.counterexample.claimed) == ("refuted", "has undefined behaviour")
    assert fault in result.counterexample.because


def test_a_hang_that_a_pass_removes_is_refuted(llvm_tool, tmp_path):
    report = audited(CASES / "passes/inner-hang-removed.ll", llvm_tool("opt", 22))
    before, after = shown_by_lli(report, tmp_path, llvm_tool("lli", 22))
    assert before[0].startswith("still runs after") and after == ["returns"]


def test_reduce_keeps_the_miscompile(llvm_tool, tmp_path):
    opt = llvm_tool("opt", 22)
    noise = "".join(f"  %x{i} = mul i8 %lim, {i}\n  store i8 %x{i}, ptr @g\n" for i in range(10))
    text = HOISTED.read_text().replace("entry:\n", f"entry:\n{noise}") + "@g = global i8 0\n"
    reduction = scevsmt.reduce_text(text, opt=opt, pipeline="indvars")
    assert reduction.size <= 13 and "@g" not in reduction.ir
    (tmp_path / "small.ll").write_text(reduction.ir)
    assert audited(tmp_path / "small.ll", opt).exit_status() == 1


def test_the_command_gives_json_and_its_exit_status(cli, llvm_tool):
    done = cli("audit", HOISTED, "--opt", llvm_tool("opt", 22), "--pass", "indvars", "--format", "json")
    (result,) = json.loads(done.stdout)["results"]
    assert (done.returncode, result["kind"], result["counterexample"]["claimed"]) == (
        1,
        "refinement",
        "returns 2",
    )


def test_a_pipeline_that_opt_rejects_gets_its_message(cli, llvm_tool):
    done = cli("audit", HOISTED, HOISTED.parent, "--opt", llvm_tool("opt", 22), "--pass", "indvarz")
    assert (done.returncode, done.stderr.count("unknown pass name 'indvarz'")) == (2, 1)


def test_a_pipeline_needs_a_live_opt(cli):
    done = cli("audit", HOISTED, "--checks", "--pass", "indvars")
    assert done.returncode == 2 and "--pass" in done.stderr


def test_a_long_run_of_the_original_may_visit_blocks_that_the_pass_removed(llvm_tool, tmp_path):
    (tmp_path / "in.ll").write_text("""
@to = external global [1000 x i32]
define void @f(ptr %from, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %before, label %done
before:
  br label %loop
loop:
  %i = phi i32 [ %next, %loop ], [ 0, %before ]
  %index = zext nneg i32 %i to i64
  %source = getelementptr inbounds nuw i32, ptr %from, i64 %index
  %word = load i32, ptr %source
  %target = getelementptr inbounds nuw i32, ptr @to, i64 %index
  store i32 %word, ptr %target
  %next = add nuw nsw i32 %i, 1
  %stay = icmp slt i32 %next, %n
  br i1 %stay, label %loop, label %after
after:
  br label %done
done:
  ret void
}
""")
    (result,) = audited(tmp_path / "in.ll", llvm_tool("opt", 22), "loop-versioning").results
    assert result.reason.endswith("showed no difference")
