"""The `.repro.ll` of a refutation: `opt` prints its false line, and `lli` shows both values."""

import re
import shlex
import subprocess

import pytest

from scevsmt import Options, check_text, save
from scevsmt.jobs.audit import audit
from scevsmt.jobs.reproducer import reproducer

LOOP = """
@steps = constant [3 x i8] c"\\01\\02\\04"
declare i8 @printf(i8, ...)

define float @main({parameters}) {{
entry:
  %slot = alloca i8
  br label %loop
loop:
  %i = phi i{width} [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i{width} %i, 1
  {body}
  br i1 %stay, label %loop, label %exit
exit:
  ret float 0.0
}}
"""
UNTIL_ZERO = "%stay = icmp ne i8 %x, 0"
TABLE = """%at = getelementptr inbounds i8, ptr @steps, i8 %i
  %step = load i8, ptr %at
  store volatile i8 %step, ptr %slot
  %copy = load i8, ptr %slot
  %stay = icmp ne i8 %copy, 4"""
TRANSFERS = """call void @llvm.memset.p0.i32(ptr %slot, i8 %i, i32 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 1, i1 false)
  %copy = load i8, ptr %p
  %stay = icmp ne i8 %copy, 4"""
OVERFLOWING_COUNT = """
define void @f() {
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


def audited(tmp_path, line, body, parameters="", width=8):
    (tmp_path / "f.ll").write_text(LOOP.format(body=body, parameters=parameters, width=width))
    heading = "Determining loop execution counts" if line.startswith("Loop") else "Classifying expressions"
    (tmp_path / "log.txt").write_text(f"{heading} for: @main\n{line}\n")
    return audit(tmp_path / "f.ll", claims=tmp_path / "log.txt", options=Options(jobs=1))


def failed(report):
    return next(result for result in report.results if result.counterexample)


def shown(llvm_tool, text):
    command = [llvm_tool("lli", 22)]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60, check=True)
    return re.fullmatch("claimed: (.*)\nreal: (.*)\n", done.stdout).groups()


@pytest.mark.parametrize(
    ("line", "body", "parameters"),
    [
        (
            "Loop %loop: backedge-taken count is (%n /u 2)",
            "%stay = icmp ult i8 %i, %n",
            "i8 %n, double %unused",
        ),
        ("Loop %loop: backedge-taken count is i8 1", TABLE, ""),
        ("Loop %loop: backedge-taken count is i8 1", TRANSFERS, "ptr %p"),
        (
            "Loop %loop: backedge-taken count is i8 0",
            f"%x = call i8 (i8, ...) @printf(i8 1)\n{UNTIL_ZERO}",
            "",
        ),
        (
            "Loop %loop: backedge-taken count is i8 0",
            f"%at = getelementptr i8, ptr %p, i8 %i\n%x = load i8, ptr %at\n{UNTIL_ZERO}",
            "ptr %p",
        ),
        (
            "  %square = mul i8 %i, %i\n  -->  {0,+,1}<%loop>",
            "%square = mul i8 %i, %i\n%stay = icmp ne i8 %i, 5",
            "",
        ),
    ],
    ids=["arguments", "constants-and-stack", "transfers", "calls", "memory", "value"],
)
def test_lli_prints_what_the_interpreter_saw(llvm_tool, tmp_path, line, body, parameters):
    report = audited(tmp_path, line, body, parameters)
    found = failed(report).counterexample
    claimed, real = shown(llvm_tool, reproducer(failed(report), report))
    assert claimed == found.claimed != real
    assert real == found.actual or (found.actual == "unbounded" and real.startswith("at least"))


@pytest.mark.parametrize(
    ("line", "stay", "width", "due"),
    [
        ("Loop %loop: Trip multiple is 4", "ne i8 %i, 6", 8, ("a multiple of 4", "7")),
        ("Loop %loop: constant max backedge-taken count is i8 9", "eq i8 0, 0", 8, ("9", "at least 1010")),
        ("  %i = phi i8\n  -->  {0,+,1}<nsw><%loop>", "ne i8 %i, 200", 8, ("128", "-128")),
        ("  %i = phi i8\n  -->  {0,+,1}<%loop> U: [0,3)", "ne i8 %i, 6", 8, ("in [0,3)", "3")),
        ("Loop %loop: backedge-taken count is i256 -1", "ne i256 %i, 6", 256, (str(2**256 - 1), "6")),
        ("Loop %loop: backedge-taken count is i64 5", f"ne i64 %i, {10**17}", 64, ("5", "at least 1006")),
    ],
    ids=["multiple", "endless", "flag", "range", "wide", "long"],
)
def test_each_kind_of_claim_is_shown(llvm_tool, tmp_path, line, stay, width, due):
    report = audited(tmp_path, line, f"%stay = icmp {stay}", width=width)
    assert shown(llvm_tool, reproducer(failed(report), report)) == due


@pytest.mark.parametrize(
    ("count", "stay", "why"),
    [
        (f"i64 {10**17 + 1}", f"ne i64 %i, {10**17}", f"first fails after {10**17} iterations"),
        ("((0 * %n) /u %n)", "ne i64 %i, 0", "needs poison or a division by zero"),
    ],
)
def test_the_header_says_why_lli_cannot_show_it(tmp_path, count, stay, why):
    line = f"Loop %loop: backedge-taken count is {count}"
    report = audited(tmp_path, line, f"%stay = icmp {stay}", "i64 %n", 64)
    text = reproducer(failed(report), report)
    assert "lli cannot show this" in text and why in text and line in text
    assert "@main()" not in text


@pytest.mark.parametrize("release", [12, 22])
def test_the_command_in_the_header_prints_the_false_line(llvm_tool, tmp_path, release):
    opt = llvm_tool("opt", release)
    (tmp_path / "f.ll").write_text(OVERFLOWING_COUNT)
    report = audit(tmp_path / "f.ll", opt=opt, options=Options(jobs=1))
    texts = [path.read_text() for path in save(report, tmp_path) if path.suffix == ".ll"]
    text = next(text for text in texts if "exact-count claim" in text)
    command, line, _ = re.findall(r"^;   (.*)", text, re.M)
    done = subprocess.run([opt, *shlex.split(command)[1:]], cwd=tmp_path, capture_output=True, text=True)
    assert "backedge-taken count is" in line and line in done.stderr.partition("@run.copy")[0]
    assert shown(llvm_tool, text) == ("0", "2")


def test_saving_writes_over_no_file_but_an_earlier_reproducer(tmp_path):
    report = audited(tmp_path, "Loop %loop: Trip multiple is 4", "%stay = icmp ne i8 %i, 6")
    (tmp_path / "main.repro.ll").write_text("mine")
    assert save(report, tmp_path) == save(report, tmp_path)
    assert (tmp_path / "main.repro.ll").read_text() == "mine"
    assert "define i32 @main()" in (tmp_path / "main.repro.new.ll").read_text()


def test_a_rule_with_typed_pointers_has_a_reproducer(llvm_tool):
    report = check_text("""rule typed
  define i8 @f(i8* %p, { i8, [2 x i8] }* %q, i8 %n) {
    store { i8, [2 x i8] } { i8 1, [2 x i8] [i8 2, i8 3] }, { i8, [2 x i8] }* %q
    store i8 7, i8* %p
    %byte = load i8, i8* %p, align 1
    ret i8 %byte
  }
  claim %byte == 3
""")
    assert shown(llvm_tool, reproducer(failed(report), report)) == ("3", "7")
