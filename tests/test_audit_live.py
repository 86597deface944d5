"""Audits that run an `opt`: a real one where it is installed, and scripts that stand in for a broken one."""

import json
import subprocess
from pathlib import Path

import pytest

import scevsmt

HERE = scevsmt.Options(jobs=1)
STRIDE_127 = """\
define void @f(iN %n) {
entry:
  br label %loop
loop:
  %iv = phi iN [ 0, %entry ], [ %iv.next, %loop ]
  %iv.next = add nuw iN %iv, 127
  %stay = icmp ult iN %iv, %n
  br i1 %stay, label %loop, label %exit
exit:
  ret void
}
"""
C_SOURCE = """\
struct point { char tag; long x; short y[3]; };
int ticks(void);
long total(struct point *points, unsigned n, int m) {
  long sum = 0;
  for (unsigned i = 0; i < n; i++)
    for (int j = m; j > 0; j -= 2) {
      switch (points[i].tag) {
        case 1: sum += points[i].y[j % 3]; break;
        case 2: return sum;
        default: sum += ticks();
      }
    }
  return sum;
}
void scale(float *restrict out, const float *in, int n) { for (int i = 0; i < n; i++) out[i] = 2 * in[i]; }
"""


def stride_127(folder, width=8):
    path = folder / f"stride{width}.ll"
    path.write_text(STRIDE_127.replace("iN", f"i{width}"))
    return path


def exact_count(report):
    assert not report.errors
    (result,) = [result for result in report.results if result.kind == "exact-count"]
    return result


@pytest.mark.parametrize("width", [8, 32, 64])
def test_stride_127_is_refuted_in_release_12(llvm_tool, tmp_path, width):
    report = scevsmt.audit(stride_127(tmp_path, width), opt=llvm_tool("opt", 12), options=HERE)
    result = exact_count(report)
    assert (result.verdict, result.widths, result.line) == ("refuted", [width], 4)
    assert int(result.counterexample.actual) == -(-result.counterexample.witness.inputs["%n"] // 127)
    assert report.versions["llvm"].startswith("12.")


@pytest.mark.parametrize("width", [8, 32, 64])
def test_stride_127_is_proved_in_release_22(llvm_tool, tmp_path, width):
    report = scevsmt.audit(stride_127(tmp_path, width), opt=llvm_tool("opt", 22), options=HERE)
    assert exact_count(report).verdict == "proved"
    assert set(report.summary()) == {"proved"}


def test_base_keeps_what_is_new_and_lists_what_is_lost(llvm_tool, tmp_path):
    old, new = llvm_tool("opt", 12), llvm_tool("opt", 22)
    report = scevsmt.audit(stride_127(tmp_path), opt=old, base=new, options=HERE)
    assert exact_count(report).verdict == "refuted"
    assert not {"value", "range", "max-count", "disposition"} & {result.kind for result in report.results}
    assert [(claim.kind, claim.subject) for claim in report.lost] == [("symbolic-max", "%loop")]


def test_base_with_nothing_new_succeeds_and_says_what_it_cannot_see(llvm_tool, cli, tmp_path):
    opt = llvm_tool("opt", 22)
    done = cli("audit", stride_127(tmp_path), "--opt", opt, "--base", opt)
    assert done.returncode == 0
    assert "isKnownPredicate" in done.stdout + done.stderr


def test_options_and_earlier_passes_reach_opt(llvm_tool, tmp_path):
    opt, path = llvm_tool("opt", 22), stride_127(tmp_path)
    counts_only = scevsmt.audit(
        path, opt=opt, opt_args=["-scalar-evolution-classify-expressions=0"], options=HERE
    )
    assert {result.subject for result in counts_only.results} == {"%loop"}
    path.write_text(
        "define i8 @f(i8 %x) {\n  %slot = alloca i8\n  store i8 %x, ptr %slot\n"
        "  %y = load i8, ptr %slot\n  %z = add i8 %y, 1\n  ret i8 %z\n}\n"
    )
    promoted = scevsmt.audit(path, opt=opt, before="mem2reg", options=HERE)
    assert [result.claim for result in promoted.results] == ["(1 + %x)"]


@pytest.mark.parametrize(
    "flags", [["-O2", "-g", "-S"], ["-O1", "-c"]], ids=["vectorised-with-debug", "bitcode"]
)
def test_compiled_c_is_proved(llvm_tool, tmp_path, flags):
    (tmp_path / "points.c").write_text(C_SOURCE)
    compile_it = [llvm_tool("clang", 22), *flags, "-emit-llvm", "points.c"]
    subprocess.run(compile_it, cwd=tmp_path, check=True)
    report = scevsmt.audit(tmp_path, opt=llvm_tool("opt", 22), options=HERE)
    assert not report.errors
    assert set(report.summary()) == {"proved"}
    assert {"exact-count", "value", "flag", "range", "exit-value"} <= {
        result.kind for result in report.results
    }
    located = {result.location.split(":")[0] for result in report.results if result.location}
    assert located == ({"points.c"} if "-g" in flags else set())


def fake_opt(folder, on_bad):
    """An `opt` that prints one true claim, and misbehaves on a module that holds the word `bad`."""
    script = folder / "fake-opt"
    script.write_text(f"""#!/bin/sh
[ "$1" = --version ] && echo "LLVM version 22.0.0" && exit
module=$(cat)
case "$module" in *bad*) {on_bad};; esac
echo "$module"
echo "Determining loop execution counts for: @f" >&2
echo "Loop %loop: constant max backedge-taken count is i8 2" >&2
""")
    script.chmod(0o755)
    return script


@pytest.mark.parametrize(
    ("misbehaviour", "message"),
    [
        ("kill -SEGV $$", "crashed with SIGSEGV"),
        ("echo $$ > pid; exec sleep 600", "did not finish in 2 s"),
        ("echo 'no such pass' >&2; exit 1", "no such pass"),
        ("exit 0", "printed no module"),
    ],
    ids=["crash", "hang", "failure", "silence"],
)
def test_a_broken_opt_is_reported_and_the_batch_goes_on(cli, tmp_path, misbehaviour, message):
    good = stride_127(tmp_path)
    (tmp_path / "bad.ll").write_text("; bad\n" + good.read_text())
    opt = fake_opt(tmp_path, misbehaviour)
    done = cli("audit", ".", "--opt", opt, "--timeout", 2, "--format", "json", cwd=tmp_path)
    assert done.returncode == 2
    assert "bad.ll" in done.stderr and message in done.stderr
    assert json.loads(done.stdout)["summary"] == {"proved": 1}
    if (tmp_path / "pid").exists():
        assert not Path("/proc", (tmp_path / "pid").read_text().strip()).exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--opt", "no-such-opt"], "cannot run no-such-opt"),
        ([], "no `opt` on PATH"),
        (["--checks", "--claims", "log"], "one source"),
        (["--checks", "--base", "opt"], "need a live opt"),
        (["--checks"], "nothing to check"),
    ],
)
def test_a_wrong_call_says_why(cli, tmp_path, arguments, message):
    done = cli("audit", stride_127(tmp_path), *arguments, env={"PATH": ""})
    assert done.returncode == 2
    assert message in done.stderr


def test_an_instruction_from_a_later_release_spoils_only_its_own_value(tmp_path):
    (tmp_path / "next.ll").write_text(
        "define i8 @f(i8 %x) {\n  %new = frobnicate i8 %x\n  %sum = add i8 %new, %x\n  ret i8 %sum\n}\n"
    )
    lines = [f"  %sum = add\\n  -->  {claim}" for claim in ("(%x + %new)", "%x")]
    log = "\\n".join(["Classifying expressions for: @f", *lines])
    script = tmp_path / "trunk-opt"
    script.write_text(f"#!/bin/sh\n[ $1 = --version ] && exit\ncat\nprintf '%b\\n' '{log}' >&2\n")
    script.chmod(0o755)
    report = scevsmt.audit(tmp_path / "next.ll", opt=script, options=HERE)
    assert [result.verdict for result in report.results] == ["proved", "unsupported"]
