"""Reading claims: the printer's spellings, FileCheck lines, and IR that is only partly modelled."""

import json

import pytest

import scevsmt

LOOP = """\
define void @f(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %stay = icmp ult i8 %i, %n
  br i1 %stay, label %loop, label %exit
exit:
  ret void
}
"""
HERE = scevsmt.Options(jobs=1)


@pytest.fixture
def audit(tmp_path):
    def run(ir, *log):
        (tmp_path / "in.ll").write_text(ir)
        (tmp_path / "log").write_text("\n".join(["Classifying expressions for: @f", *log]) + "\n")
        source = {"claims": tmp_path / "log"} if log else {"checks": True}
        report = scevsmt.audit(tmp_path / "in.ll", options=HERE, **source)
        assert not report.errors
        return report.results

    return run


def verdicts(results):
    return [(result.kind, result.verdict) for result in results]


def value(name, text):
    return f"  {name} = ...\n  -->  {text}"


def test_each_part_of_a_value_line_is_a_claim(audit):
    line = "{0,+,1}<nuw><%loop> U: [0,-1) S: full-set\t\tExits: %n\t\tLoopDispositions: { %loop: Computable }"
    assert verdicts(audit(LOOP, value("%i", line))) == [
        ("value", "proved"),
        ("range", "refuted"),
        ("exit-value", "proved"),
        ("disposition", "proved"),
        ("flag", "proved"),
    ]


def test_what_says_nothing_is_no_claim(audit):
    results = audit(
        LOOP,
        value(
            "%i", "%i U: full-set S: full-set\t\tExits: <<Unknown>>\t\tLoopDispositions: { %loop: Variant }"
        ),
        "Loop %loop: Unpredictable backedge-taken count.",
        "  exit count for loop: ***COULDNOTCOMPUTE***",
        "Loop %loop: Trip multiple is 1",
        "Loop %loop: symbolic max backedge-taken count is %n",
    )
    assert verdicts(results) == [("symbolic-max", "proved")]


@pytest.mark.parametrize(
    ("line", "kind", "verdict"),
    [
        ("backedge-taken count is %n", "exact-count", "proved"),
        ("backedge-taken count is (1 + %n)", "exact-count", "refuted"),
        ("max backedge-taken count is -1", "max-count", "proved"),
        ("max backedge-taken count is -2", "max-count", "refuted"),
        ("constant max backedge-taken count is i8 -2", "max-count", "refuted"),
        (
            "constant max backedge-taken count is i8 -1, actual taken count either this or zero.",
            "max-count",
            "refuted",
        ),
        ("Trip multiple is 2", "trip-multiple", "refuted"),
        (
            "Predicated backedge-taken count is 5\n Predicates:\n    Equal predicate: %n == 5",
            "predicated-count",
            "proved",
        ),
        (
            "Predicated backedge-taken count is 5\n Predicates:\n    Compare predicate: %n ule) 5",
            "predicated-count",
            "refuted",
        ),
        ("backedge-taken count is (%n +", "exact-count", "unsupported"),
        ("backedge-taken count is %missing", "exact-count", "unsupported"),
        ("backedge-taken count is (undef + %n)", "exact-count", "unsupported"),
        ("the count is about five", "exact-count", "unsupported"),
    ],
)
def test_loop_lines(audit, line, kind, verdict):
    assert verdicts(audit(LOOP, f"Loop %loop: {line}")) == [(kind, verdict)]


def test_a_count_cannot_use_what_the_loop_computes(audit):
    (result,) = audit(LOOP, "Loop %loop: backedge-taken count is %i")
    assert result.verdict == "unsupported"
    assert "on entry" in result.reason


def test_a_false_disposition_is_not_proved(audit):
    results = audit(
        LOOP, value("%i", "{0,+,1}<%loop> U: full-set S: full-set\t\tLoopDispositions: { %loop: Invariant }")
    )
    assert verdicts(results) == [("value", "proved"), ("disposition", "unknown")]


def test_quoted_names_may_hold_the_printers_own_words(audit):
    ir = (
        LOOP.replace("%loop", '%"a: S: b"')
        .replace("loop:", '"a: S: b":')
        .replace("%n)", '%"n U: 1")')
        .replace("%n\n", '%"n U: 1"\n')
    )
    results = audit(
        ir,
        value("%i", '{0,+,1}<%"a: S: b"> U: full-set S: full-set\t\tExits: %"n U: 1"'),
        'Loop %"a: S: b": backedge-taken count is %"n U: 1"',
        '  exit count for a: S: b: %"n U: 1"',
    )
    assert verdicts(results) == [
        (kind, "proved") for kind in ("value", "exit-value", "exact-count", "exit-count")
    ]


def test_unnamed_exits_are_matched_by_position(audit):
    ir = """\
define void @f(i8 %0, i8 %1) {
  br label %3
3:
  %4 = phi i8 [ 0, %2 ], [ %7, %6 ]
  %5 = icmp eq i8 %4, %0
  br i1 %5, label %9, label %6
6:
  %7 = add i8 %4, 1
  %8 = icmp eq i8 %4, %1
  br i1 %8, label %9, label %3
9:
  ret void
}
"""
    header = "Loop %3: <multiple exits> Unpredictable backedge-taken count."
    for first, second, verdict in (("%0", "%1", "proved"), ("%1", "%0", "refuted")):
        results = audit(ir, header, f"  exit count for : {first}", f"  exit count for : {second}")
        assert verdicts(results) == [("exit-count", verdict)] * 2


@pytest.mark.parametrize(("layout", "offset"), [("", 4), ("e-i64:64", 8)])
def test_fields_follow_the_data_layout(audit, layout, offset):
    ir = f"""\
target datalayout = "{layout}"
define ptr @f(ptr %p) {{
  %field = getelementptr {{ i8, i64 }}, ptr %p, i64 0, i32 1
  ret ptr %field
}}
"""
    results = audit(ir, value("%field", f"({offset} + %p)"), value("%field", f"({12 - offset} + %p)"))
    assert [result.verdict for result in results] == ["proved", "refuted"]


def test_what_is_not_modelled_spoils_only_what_depends_on_it(audit):
    ir = """\
define i8 @f(float %x, <2 x i8> %v, i8 %n) {
  %whole = fptoui float %x to i8
  %lane = extractelement <2 x i8> %v, i32 0
  %sum = add i8 %whole, %lane
  %twice = shl i8 %n, 1
  ret i8 %sum
}
"""
    claims = [("%sum", "(%whole + %lane)"), ("%twice", "(3 * %n)"), ("%whole", "%whole U: [0,10)")]
    results = audit(ir, *[value(*claim) for claim in claims])
    assert [result.verdict for result in results] == ["proved", "refuted", "unsupported"]
    assert "fptoui" in results[2].reason


def test_a_long_loop_that_stores_is_refuted_by_skipping(audit):
    ir = """\
define void @f(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  %slot = getelementptr inbounds i32, ptr %p, i64 %wide
  %old = load i32, ptr %slot
  store i32 %old, ptr %slot
  %next = add nuw i32 %i, 127
  %stay = icmp ult i32 %i, %n
  br i1 %stay, label %loop, label %exit
exit:
  ret void
}
"""
    (result,) = audit(ir, "Loop %loop: backedge-taken count is ((126 + %n) /u 127)")
    assert (result.verdict, result.counterexample.replay) == ("refuted", "accelerated")
    assert int(result.counterexample.actual) == -(-result.counterexample.witness.inputs["%n"] // 127)


def test_phis_that_feed_each_other_are_proved_together(audit):
    ir = """\
declare i1 @more()
define void @f() {
entry:
  br label %loop
loop:
  %a = phi i8 [ 10, %entry ], [ %b, %loop ]
  %b = phi i8 [ 20, %entry ], [ %a, %loop ]
  %stay = call i1 @more()
  br i1 %stay, label %loop, label %exit
exit:
  ret void
}
"""
    for top, expected in ((21, {"proved"}), (20, {"refuted"})):
        results = audit(ir, value("%a", f"%a U: [0,{top})"), value("%b", f"%b U: [0,{top})"))
        assert {result.verdict for result in results} == expected


CHECKED = (
    """\
; RUN: opt -passes='print<scalar-evolution>' -disable-output %s 2>&1 \\
; RUN:   | FileCheck %s --check-prefixes=ALL,OURS; touch executed
; ALL-LABEL: 'f'
; OURS:       %i = phi
; OURS-NEXT:  -->  {0,+,1}<%loop>{{ U: [^ ]+ S: [^ ]+}}{{ *}}Exits: %n
; OURS:       Loop %loop: backedge-taken count is (1 + %n)
; OURS:       Loop %loop: symbolic max backedge-taken count is {{.*}}
; OURS:       Loop %loop: Predicated backedge-taken count is 5
; OURS-NOT:   Loop %loop: backedge-taken count is 7
; OTHER:      Loop %loop: backedge-taken count is 8
"""
    + LOOP
)


def test_filecheck_lines_of_the_run_lines_prefixes(audit):
    results = audit(CHECKED)
    assert [(result.line, result.kind, result.verdict) for result in results] == [
        (5, "value", "proved"),
        (5, "exit-value", "proved"),
        (6, "exact-count", "refuted"),
        (7, "symbolic-max", "unsupported"),
        (8, "predicated-count", "unsupported"),
    ]


def test_a_count_with_no_loop_named_is_refuted_only_if_it_fails_as_a_bound_too(audit):
    results = audit(
        "".join(f"; CHECK: backedge-taken count is {count}\n" for count in ("%n", "255", "7")) + LOOP
    )
    assert [result.verdict for result in results] == ["proved", "unknown", "refuted"]


def test_lines_checked_after_other_passes_are_not_judged_against_the_input(audit):
    results = audit(CHECKED.replace("-passes='", "-passes='loop(indvars),"))
    assert {result.verdict for result in results} == {"unsupported"}
    assert "loop(indvars)" in results[0].reason


def test_checks_need_no_llvm_and_run_nothing(cli, tmp_path):
    (tmp_path / "a test.ll").write_bytes(b"\xef\xbb\xbf" + CHECKED.replace("\n", "\r\n").encode())
    done = cli("audit", "--checks", "--format", "json", "a test.ll", env={"PATH": ""}, cwd=tmp_path)
    assert done.returncode == 1
    assert json.loads(done.stdout)["summary"] == {"proved": 2, "refuted": 1, "unsupported": 2}
    assert [path.name for path in tmp_path.iterdir()] == ["a test.ll"]


DEBUG_FLAG = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\0\1\2", "not UTF-8"),
        ("define i8 @f() {\n  ret i8 zext (i1 ptrtoint (ptr @f to i1) to i8)\n}\n", "no longer supported"),
        ("define i8 @f() {\n  %a = add i8 %a, 1\n  ret i8 %a\n}\n" + DEBUG_FLAG, "invalid IR"),
        ("@g = global " + "[1 x " * 200_000, "limit of 500"),
        ("@g = global i99999999999 0", "bitwidth"),
    ],
    ids=["empty", "binary", "removed-constant", "invalid-with-debug-flag", "deep", "wide"],
)
def test_a_bad_file_is_named_and_the_others_go_on(cli, tmp_path, content, cause):
    (tmp_path / "bad.ll").write_text(content)
    (tmp_path / "good.ll").write_text(CHECKED)
    done = cli("audit", "--checks", "--format", "json", tmp_path)
    assert done.returncode == 2
    assert "bad.ll" in done.stderr and cause in done.stderr and "Traceback" not in done.stderr
    assert len(json.loads(done.stdout)["results"]) == 5


def test_a_scalable_stride_is_decided_for_each_vscale(audit):
    ir = """\
define void @f(i32 %n) mustprogress vscale_range(2,16) {
entry:
  %step = call i32 @llvm.vscale.i32()
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = sub i32 %i, %step
  %stay = icmp ne i32 %i, 0
  br i1 %stay, label %loop, label %exit
exit:
  ret void
}
"""
    results = audit(
        ir,
        *[f"Loop %loop: backedge-taken count is (%n /u {d})" for d in ("vscale", "(2 umax (vscale umin 8))")],
    )
    assert [result.verdict for result in results] == ["proved", "refuted"]
    assert results[1].counterexample.witness.inputs["vscale"] == 16


def test_a_run_may_unwind_from_an_invoke(audit):
    ir = """\
declare void @risky()
declare i32 @personality(...)
define i8 @f(i8 %x) personality ptr @personality {
  invoke void @risky() to label %done unwind label %caught
caught:
  %pad = landingpad { ptr, i32 } cleanup
  %twice = add i8 %x, %x
  ret i8 %twice
done:
  ret i8 0
}
"""
    results = audit(ir, value("%twice", "(2 * %x)"), value("%twice", "(3 * %x)"))
    assert [result.verdict for result in results] == ["proved", "refuted"]


def test_a_predicate_of_unknown_width_is_not_refuted_at_a_guessed_one(audit):
    """The predicate is about the i2 value, though the only extension in the loop is from i3."""
    ir = """\
define void @f(i3 %other, i2 %n) {
entry:
  br label %loop
loop:
  %i = phi i3 [ -2, %entry ], [ %next, %loop ]
  %next = add i3 %i, 1
  %unrelated = zext i3 %other to i5
  %cut = trunc i3 %next to i2
  %done = icmp sgt i2 %cut, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
"""
    count = "Loop %loop: Predicated backedge-taken count is (2 + (sext i2 %n to i4))"
    (result,) = audit(ir, count, " Predicates:", "    {-1,+,1}<%loop> Added Flags: <nssw>")
    assert result.verdict in ("proved", "unknown")


@pytest.mark.parametrize(
    ("size", "verdict"),
    [("4 x i32", "proved"), ("2 x double", "proved"), ("4 x i16", "refuted"), ("3 x i32", "unsupported")],
)
def test_the_size_of_a_scalable_vector(audit, size, verdict):
    ir = "define void @f(ptr %p) {\n  %q = getelementptr <vscale x 4 x i32>, ptr %p, i64 3\n  ret void\n}\n"
    results = audit(ir, value("%q", f"((3 * sizeof(<vscale x {size}>)) + %p)"))
    assert verdicts(results) == [("value", verdict)]


@pytest.mark.parametrize(
    ("flags", "verdict"), [("<u nuw>", "proved"), ("<u nsw>", "unknown"), ("<nuw><u nuw>", "refuted")]
)
def test_a_flag_of_one_use_holds_where_its_instruction_is_not_poison(audit, flags, verdict):
    ir = "define void @f(i8 %a, i8 %b) {\n  %x = add nuw i8 %a, %b\n  ret void\n}\n"
    results = audit(ir, value("%x", f"(%a + %b){flags}"))
    assert verdicts(results) == [("value", "proved"), ("flag", verdict)]
    assert results[1].claim == f"(%a + %b){flags}"


def test_a_flag_of_one_use_in_an_exit_value_holds_on_exit(audit):
    ir = LOOP.replace("add i8", "add nuw i8").replace("ult i8 %i,", "ule i8 %next,")
    results = audit(ir, value("%next", "{1,+,1}<%loop>\t\tExits: (1 + %n)<u nuw>"))
    assert verdicts(results) == [("value", "proved"), ("exit-value", "proved"), ("flag", "proved")]
