"""`reduce`: the result is small, valid and readable, and `opt` still makes a false claim about it."""

import json
import re
import subprocess
from random import Random

import pytest
from buried import bury

from scevsmt import InputError, Options
from scevsmt.jobs.audit import audit
from scevsmt.search.reduce import reduce, reduce_text

# The rounding in this loop's count overflows, in every release from 10 to 22.
COUNT_BUG = """define void @f() {
entry:
  br label %loop
loop:
  %x = phi i8 [ 126, %entry ], [ %x.next, %body ]
  %more = icmp sgt i8 %x, -10
  br i1 %more, label %body, label %done
body:
  %x.next = add nsw i8 %x, -125
  br label %loop
done:
  ret void
}
"""
COMPILED_STYLE = """
target datalayout = "e-i32:32-i64:64"
declare void @log(i32 noundef) nounwind willreturn
define i32 @unrelated(i32 %0) {
  ret i32 %0
}
define noundef i32 @"a b"(ptr noundef align 4 %0, i8 signext %1) nounwind "a"="b" personality ptr @log {
  switch i8 %1, label %3 [
    i8 1, label %9
    i8 2, label %9
  ]
3:
  %4 = phi i32 [ 2147483646, %2 ], [ %7, %6 ]
  %5 = icmp sgt i32 %4, -10
  br i1 %5, label %6, label %9
6:
  %7 = add nsw i32 %4, -2147483645
  %8 = xor i32 %4, 5
  tail call void @log(i32 %8)
  store i32 %8, ptr %0
  br label %3, !llvm.loop !0
9:
  %10 = phi i32 [ 0, %2 ], [ 0, %2 ], [ %4, %3 ]
  ret i32 %10
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
"""


def refuted_kinds(opt, tmp_path, text):
    (tmp_path / "reduced.ll").write_text(text)
    report = audit(tmp_path / "reduced.ll", opt=opt, options=Options(jobs=1))
    assert not report.errors
    return {result.kind for result in report.results if result.verdict == "refuted"}


@pytest.mark.parametrize("release", [12, 22])
def test_a_buried_bug_comes_out_small(llvm_tool, tmp_path, release):
    opt = llvm_tool("opt", release)
    reduction = reduce_text(bury(COUNT_BUG, Random(3)), opt=opt)
    assert reduction.original_size >= 500 and reduction.size <= 7 and reduction.finished
    assert "!" not in reduction.ir and "@work" not in reduction.ir
    assert "exact-count" in refuted_kinds(opt, tmp_path, reduction.ir)


def test_types_narrow_decorations_go_and_values_get_names(llvm_tool, tmp_path):
    opt = llvm_tool("opt", 22)
    text = reduce_text(COMPILED_STYLE, opt=opt).ir
    assert text.startswith('define void @"a b"() {\nentry:')
    assert "%iv.next = add nsw i8 %iv, -125" in text
    assert not re.search(r"%\d|i32|llvm.loop|attributes", text)
    assert "exact-count" in refuted_kinds(opt, tmp_path, text)


def test_the_kind_is_kept(llvm_tool):
    (result,) = reduce_text(
        bury(COUNT_BUG, Random(4), 60), opt=llvm_tool("opt", 22), kind="range"
    ).report.results
    assert (result.kind, result.verdict) == ("range", "refuted")


def test_with_no_false_claim_there_is_nothing_to_reduce(llvm_tool, tmp_path):
    (tmp_path / "f.ll").write_text(COUNT_BUG.replace("-125", "-1"))
    with pytest.raises(InputError, match=r"nothing to reduce: no claim .* was refuted"):
        reduce(tmp_path / "f.ll", opt=llvm_tool("opt", 22))


def test_an_interrupt_keeps_the_smallest_so_far(llvm_tool, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("scevsmt.search.reduce_edits.detours", interrupt)
    reduction = reduce_text(bury(COUNT_BUG, Random(5), 300), opt=llvm_tool("opt", 22))
    assert not reduction.finished and 30 < reduction.size < reduction.original_size
    assert reduction.report.results[0].verdict == "refuted"


def test_the_command(cli, llvm_tool, tmp_path):
    opt, path = llvm_tool("opt", 22), tmp_path / "f.ll"
    path.write_text(COMPILED_STYLE)
    done = cli("reduce", path, "--opt", opt, "--save", tmp_path / "saved")
    assert (done.returncode, done.stderr, path.read_text()) == (0, "", COMPILED_STYLE)
    assert done.stdout.startswith("; Reduced from 11 to 7 instructions.")
    subprocess.run([opt, "-passes=verify", "-disable-output"], input=done.stdout, text=True, check=True)
    assert sorted(each.name for each in (tmp_path / "saved").iterdir()) == ["a-b.json", "a-b.repro.ll"]
    (result,) = json.loads(cli("reduce", path, "--opt", opt, "--format", "json").stdout)["results"]
    assert result["counterexample"]["ir"] in done.stdout
