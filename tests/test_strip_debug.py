"""`strip-debug`: every location goes, and every loop property stays."""

import re
import subprocess

import pytest

from scevsmt.jobs.audit import audit
from scevsmt.jobs.options import Options
from scevsmt.jobs.strip_debug import strip_debug

MODULE = """
@text = constant [12 x i8] c"x, !dbg !10\\00"

define void @f(i8 %n, i1 %c) !dbg !3 {
entry:
  br label %loop, !dbg !10
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %one ], [ %i.next, %other ]
    #dbg_value(i8 %i, !6, !DIExpression(), !10)
  %i.next = add i8 %i, 2, !dbg !11
  %stay = icmp ne i8 %i, %n
  br i1 %stay, label %body, label %exit
body:
  br i1 %c, label %one, label %other
one:
  br label %loop, !dbg !11, !llvm.loop !20
other:
  br label %loop, !llvm.loop !20
exit:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null})
!6 = !DILocalVariable(name: "i", scope: !3)
!10 = !DILocation(line: 2, column: 3, scope: !3)
!11 = !DILocation(line: 4, column: 5, scope: !3)
!12 = !{!"llvm.loop.mustprogress"}
!13 = !{!"llvm.loop.unroll.count", i32 4}
"""
PROGRESS, UNROLL = '{!"llvm.loop.mustprogress"}', '{!"llvm.loop.unroll.count", i32 4}'
LOOP_IDS = {
    "bare": ("", "distinct {self}"),
    "no location": (", !13, !12", f"distinct {{self, {UNROLL}, {PROGRESS}}}"),
    "one location": (", !10", None),
    "only locations": (", !10, !11, !{!10, !{!11}}, !10", None),
    "several": (", !10, !13, !11, null, !12, !10", f"distinct {{self, {UNROLL}, null, {PROGRESS}}}"),
    "nested": (', !{!"a, !10", !10, !12}, !{!11}', f'distinct {{self, {{!"a, !10", {PROGRESS}}}}}'),
    "follow-up": (
        ', !10, !{!"followup", !21, !22}}\n!22 = distinct !{!22, !10}\n!21 = distinct !{!21, !11, !13',
        f'distinct {{self, {{!"followup", distinct {{self, {UNROLL}}}}}}}',
    ),
}
C_SOURCE = """
struct point { int x, y; } points[64];
extern int seen(int);
static inline int twice(int x) { return 2 * x; }
int sum(int n, float *restrict a) {
  int total = 0, local[4] = {0};
#pragma clang loop vectorize(enable) unroll_count(2)
  for (int i = 0; i < n; i++) a[i] += 1;
  for (int i = 0; i < n; i++) { total += twice(points[i].x); local[i & 3]++; }
again:
  while (1) if (seen(total++)) break;
  if (seen(local[n & 3])) goto again;
  return total;
}
"""


def with_id(tmp_path, operands, text=MODULE):
    path = tmp_path / "input.ll"
    path.write_text(f"{text}!20 = distinct !{{!20{operands}}}\n")
    return path


def spelled_out(text, node):
    body = re.search(rf"^{node} = (.*)", text, re.M)[1].replace("!{", "{")
    return re.sub(
        r'"[^"]*"|(!\d+)',
        lambda m: "self" if m[1] == node else spelled_out(text, m[1]) if m[1] else m[0],
        body,
    )


def assert_agrees(opt, path):
    def printed(text, *arguments):
        done = subprocess.run([opt, "-S", *arguments], input=text, capture_output=True, text=True, check=True)
        return re.sub(r" *; preds.*", "", done.stdout)

    assert printed(strip_debug(path)) == printed(path.read_text(), "-strip-debug")


@pytest.mark.parametrize("case", LOOP_IDS)
def test_loop_ids_lose_locations_and_nothing_else(tmp_path, case):
    operands, due = LOOP_IDS[case]
    text = strip_debug(with_id(tmp_path, operands))
    ids = re.findall(r"!llvm.loop (!\d+)", text)
    assert [spelled_out(text, each) for each in ids] == ([due, due] if due else [])
    assert len(set(ids)) <= 1
    assert "!DI" not in text and "#dbg" not in text and 'c"x, !dbg !10\\00"' in text


@pytest.mark.parametrize("case", LOOP_IDS)
def test_loop_ids_agree_with_llvm(llvm_tool, tmp_path, case):
    assert_agrees(llvm_tool("opt", 22), with_id(tmp_path, LOOP_IDS[case][0]))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_compiled_c_agrees_with_llvm(llvm_tool, tmp_path, level):
    path = tmp_path / "sum.ll"
    command = [llvm_tool("clang", 22), "-x", "c", "-", "-g", level, "-S", "-emit-llvm", "-o", path]
    subprocess.run(command, input=C_SOURCE, text=True, check=True, capture_output=True)
    assert "DILocation" in path.read_text()
    assert_agrees(llvm_tool("opt", 22), path)


def test_an_audit_gives_the_same_verdicts_after_stripping(llvm_tool, tmp_path):
    single_latch = re.sub(r"other:\n.*\n|, \[ %i.next, %other \]", "", MODULE).replace("%other", "%one")

    def audited(path):
        return audit(path, opt=llvm_tool("opt", 22), options=Options(jobs=1)).results

    def verdicts(results):
        return [(each.kind, each.subject, each.claim, each.verdict) for each in results]

    path, stripped = with_id(tmp_path, ", !10, !11, !12", single_latch), tmp_path / "stripped.ll"
    stripped.write_text(strip_debug(path))
    before, after = audited(path), audited(stripped)
    assert verdicts(before) == verdicts(after)
    assert {each.location for each in before if each.subject == "%i.next"} == {"f.c:4:5"}
    # This count rests on `mustprogress`.
    count = ("exact-count", "%loop", "(%n /u 2)", "proved")
    assert count in verdicts(after)
    assert count not in verdicts(audited(with_id(tmp_path, ", !10", single_latch)))


def test_the_command_prints_the_module_and_leaves_the_file(cli, tmp_path):
    path = with_id(tmp_path, ", !10, !12")
    before, done = path.read_text(), cli("strip-debug", path)
    assert (done.returncode, done.stdout, path.read_text()) == (0, strip_debug(path), before)
