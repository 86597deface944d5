"""`hunt`: its parts alone, whole runs against a made-up `opt`, and short runs against real ones."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import product

import pytest
from conftest import ROOT

from scevsmt import Options, audit, hunt
from scevsmt.interpret.comparison import Pair, compare
from scevsmt.interpret.machine import Ending, run
from scevsmt.interpret.program import Program
from scevsmt.ir.module import Module
from scevsmt.ir.reader import read_function
from scevsmt.llvm.claims import ClaimReader
from scevsmt.llvm.modules import canonical_text
from scevsmt.llvm.opt import find_opt
from scevsmt.llvm.printer import LoopEntry, ValueEntry
from scevsmt.results import Witness
from scevsmt.scev.scope import Scopes
from scevsmt.search.hunt.access_generator import generate_accesses
from scevsmt.search.hunt.behaviour import differing_inputs
from scevsmt.search.hunt.cases import Case, module_text
from scevsmt.search.hunt.causes import explains
from scevsmt.search.hunt.generator import generate
from scevsmt.search.hunt.hits import retried
from scevsmt.search.hunt.lanes import Lanes
from scevsmt.search.hunt.moments import Prober
from scevsmt.search.hunt.mutator import mutate, read_originals
from scevsmt.search.hunt.target import Target
from scevsmt.search.hunt.tasks import Batch, known_causes, screen_batch
from scevsmt.semantics.probes import probes_of
from scevsmt.source import Line, split_lines

ONE_JOB = Options(jobs=1, timeout=10)
# It says that a function's first loop takes at most `bound` backedges, and acts up on @f7.
FAKE_OPT = """#!{python} -S
import os, re, sys, time
if "--version" in sys.argv:
    print("LLVM version 22.0.0")
    sys.exit()
text = sys.stdin.read()
if "@f7(" in text:
    {on_seventh}
print(text)
for name, body in re.findall(r"^define .*?(@\\w+)\\((.*?)^}}", text, re.M | re.S):
    print("Determining loop execution counts for:", name, file=sys.stderr)
    for loop in re.findall(r"^(loop\\d+):", body, re.M)[:bool({bound})]:
        print(f"Loop %{{loop}}: constant max backedge-taken count is i8 {bound}", file=sys.stderr)
"""
COUNTER = """
define void @count(i32 %n) {
entry:
  br label %loop1
loop1:
  %i = phi i32 [ 0, %entry ], [ %next, %loop1 ]
  %next = add nuw i32 %i, 1000
  %stay = icmp ult i32 %next, %n
  br i1 %stay, label %loop1, label %done
done:
  ret void
}
"""


@pytest.fixture
def fake_opt(tmp_path):
    def make(name="opt", on_seventh="pass", bound=0):
        path = tmp_path / name
        path.write_text(FAKE_OPT.format(python=sys.executable, on_seventh=on_seventh, bound=bound))
        path.chmod(0o755)
        return str(path)

    return make


def cases(seed, count, widths=(), release=22):
    return [Case(i, f"@f{i}", *generate(seed, i, widths, release)) for i in range(count)]


def summary(found):
    return [(each.cause, each.index, each.hits, each.ir) for each in found.findings]


def test_generated_functions_are_valid_and_reach_the_whole_grammar():
    text = canonical_text(module_text(cases(3, 1500)), "generated")
    wanted = (
        "nuw nsw exact samesign disjoint nneg zext sext trunc lshr sdiv urem getelementptr select i65 i128"
    )
    wanted += " llvm.assume llvm.abs llvm.smax with.overflow may_exit mustprogress llvm.loop range("
    assert [word for word in wanted.split() if word not in text] == []


def test_observed_functions_are_valid_and_show_what_their_loops_did():
    observed = [Case(i, f"@f{i}", *generate(3, i, (), 22, is_observed=True)) for i in range(500)]
    text = canonical_text(module_text(observed), "generated")
    assert all(word in text for word in ("ret i4 %", "store i4 %", "@use.i4(i4 %"))


@pytest.mark.parametrize("release", [12, 22])
def test_functions_with_accesses_are_valid(release):
    written = [Case(i, f"@f{i}", *generate_accesses(3, i, (), release)) for i in range(300)]
    text = canonical_text(module_text(written), "generated")
    assert all(word in text for word in ("load i32", "store i64", "getelementptr inbounds", ", ptr %r"))


def test_a_function_depends_on_its_seed_and_index_alone():
    assert generate(5, 40, (), 22) == cases(5, 41)[40][2:] != generate(6, 40, (), 22)


def test_an_old_release_gets_no_new_words():
    assert not re.search(r"\b(ptr|samesign|disjoint|nneg|nusw|range)\b", module_text(cases(3, 1000, (), 12)))


def is_small(case):
    return not re.search(r"%p\b|%n\b", case.definition) and len(re.findall(r"\nloop", case.definition)) == 1


@pytest.mark.parametrize("case", list(filter(is_small, cases(11, 120, (3,)))), ids=lambda case: case.name)
def test_lanes_suspect_whatever_the_interpreter_refutes(case):
    function = read_function(Module(split_lines(module_text([case]), "")), case.name)
    arguments = [name for name, each in function.definitions.items() if each.op == "argument"]
    (loop,) = function.flow.loops.values()
    entries = [
        LoopEntry(Line(""), loop.header, "max", "i3 1"),
        ValueEntry(Line(""), function.blocks[loop.header].phis[0].name, "{1,+,1}<%" + loop.header[1:] + ">"),
    ]
    lanes = Prober(Lanes(function))
    for claim in ClaimReader(function, entries).read():
        (probe,) = probes_of(claim.readings[0], Scopes(function))
        program = Program(function, {}, [probe], [])
        inputs = [dict(zip(arguments, each)) for each in product(range(8), repeat=len(arguments))]
        runs = [run(program, Witness(inputs=each), 500) for each in inputs]
        failing = [each for each, ran in zip(inputs, runs) if ran.failure and not ran.failure.weak]
        suspect = lanes.failing_inputs(probe)
        if any(ran.ending is Ending.RETURNED and each in failing for each, ran in zip(inputs, runs)):
            assert suspect is not None
        assert suspect is None or suspect.inputs in failing


def only_function(text):
    module = Module(split_lines(text, ""))
    return read_function(module, *module.bodies)


OBSERVED = """
@cell = global i4 0
declare void @use(i4) willreturn nounwind
declare void @may_exit()
define i4 @f(i4 %n) {
entry:
  br label %loop
loop:
  %i = phi i4 [ 0, %entry ], [ %next, %loop ]
  %next = add i4 %i, 2
  %twice = mul i4 %i, 2
  store i4 %twice, ptr @cell
  call void @use(i4 %i)
  %stay = icmp ult i4 %next, %n
  br i1 %stay, label %loop, label %done
done:
  %result = add nsw i4 %i, 3
  ret i4 %result
}
"""
CUT_SHORT = OBSERVED.replace("  ret i4 %result", "  call void @may_exit()\n  unreachable")


@pytest.mark.parametrize(
    ("text", "old", "new", "is_wrong"),
    [
        (OBSERVED, "add nsw i4 %i, 3", "add i4 %next, 1", False),
        (OBSERVED, "mul i4 %i, 2", "shl i4 %i, 1", False),
        (CUT_SHORT, "add nsw i4 %i, 3", "add i4 %i, 4", False),
        (OBSERVED, "add nsw i4 %i, 3", "sub nuw i4 %i, -3", True),
        (OBSERVED, "mul i4 %i, 2", "mul i4 %i, 3", True),
        (OBSERVED, "@use(i4 %i)", "@use(i4 %twice)", True),
        (OBSERVED, "add i4 %i, 2", "add nuw i4 %i, 2", True),
        (OBSERVED, "icmp ult", "icmp ne", True),
        (CUT_SHORT, "@use(i4 %i)", "@use(i4 %next)", True),
    ],
)
def test_lanes_tell_a_wrong_change_from_a_right_one(text, old, new, is_wrong):
    before, after = only_function(text), only_function(text.replace(old, new))
    verdicts = [
        compare(Pair(before, after), each, 500).fails for each in differing_inputs(Lanes(before), after)
    ]
    assert set(verdicts) == ({True} if is_wrong else set())


def test_a_bug_in_more_circumstances_is_the_same_bug():
    plain = "count with a greater-than test"
    call, hang = f"{plain}, left through a call", f"{plain}, stuck in an inner loop"
    assert explains(plain, call) and explains(plain, hang) and explains(call, hang)
    assert not (explains(call, plain) or explains(hang, call) or explains("count with a moving bound", call))


def test_the_solver_finds_what_no_lane_runs_long_enough_for(fake_opt, tmp_path):
    (tmp_path / "count.ll").write_text(COUNTER)
    target = Target(find_opt(fake_opt(bound=100)), None, (), 10)
    (original,) = read_originals(tmp_path / "count.ll", target)
    screened = screen_batch(Batch(target, 0, (32,), range(100), original, 60))
    assert screened.hits and {hit.index % 16 for hit in screened.hits} == {0}
    assert screened.tally.solved >= len(screened.hits)


def test_mutants_are_valid_and_varied(fake_opt, tmp_path):
    (tmp_path / "count.ll").write_text(COUNTER)
    (original,) = read_originals(tmp_path / "count.ll", Target(find_opt(fake_opt()), None, (), 10))
    mutants = [Case(i, f"@f{i}", *mutate(original, 1, i, ())) for i in range(200)]
    text = canonical_text(module_text(mutants), "mutants")
    assert all(word in text for word in ("i4", "i32", "nsw", "icmp sgt"))
    assert len({each.definition.partition("(")[2] for each in mutants}) > 150


def test_a_file_with_nothing_to_mutate_is_an_error_only_alone(fake_opt, tmp_path):
    (tmp_path / "empty.ll").write_text("define void @f() {\n  ret void\n}\n")
    common = {"opt": fake_opt(bound=100), "functions": 2, "widths": [4], "options": ONE_JOB}
    assert "no function that can be mutated" in str(hunt(tmp_path, **common).report.errors[0])
    (tmp_path / "count.ll").write_text(COUNTER)
    assert hunt(tmp_path, **common).report.errors == []


def test_a_false_claim_about_a_mutant_is_reduced_and_reported(fake_opt, tmp_path, cli):
    (tmp_path / "count.ll").write_text(COUNTER)
    done = cli(
        "hunt", tmp_path, "--opt", fake_opt(bound=2), "--functions", 30, "--width", 4, "--format", "json"
    )
    results = json.loads(done.stdout)["results"]
    assert done.returncode == 1
    assert {(each["verdict"], each["kind"]) for each in results} == {("refuted", "max-count")}
    assert all(each["reduced"] and len(each["counterexample"]["ir"]) < len(COUNTER) for each in results)


@pytest.mark.parametrize(("act", "kind"), [("os.abort()", "crash"), ("time.sleep(30)", "hang")])
def test_a_failure_of_opt_is_narrowed_to_its_function(fake_opt, act, kind):
    found = hunt(opt=fake_opt(on_seventh=act), functions=9, options=Options(jobs=1, timeout=1))
    (finding,) = found.findings
    assert (finding.result.kind, finding.index, found.tally.functions) == (kind, 7, 9)
    assert re.findall(r"define void (@\w+)", finding.ir) == ["@f7"]
    assert (finding.result.verdict, found.report.exit_status()) == ("unknown", 1)


def test_what_the_base_also_gets_wrong_is_left_out(fake_opt):
    opt = fake_opt(on_seventh="os.abort()", bound=2)
    same = hunt(opt=opt, base=opt, functions=12, widths=[3], options=ONE_JOB)
    assert (same.findings, same.report.exit_status()) == ([], 0)
    fewer = hunt(opt=opt, base=fake_opt("base", bound=2), functions=12, widths=[3], options=ONE_JOB)
    assert [each.result.kind for each in fewer.findings] == ["crash"]


def test_a_saved_hunt_resumes_with_the_same_settings_only(fake_opt, tmp_path):
    common = {"opt": fake_opt(on_seventh="os.abort()"), "folder": tmp_path / "out", "options": ONE_JOB}
    first = hunt(functions=10, **common)
    second = hunt(functions=25, **common)
    assert (second.tally.functions, summary(second)) == (25, summary(first))
    state = (tmp_path / "out/hunt.state").read_text()
    assert "seed 0, not 1" in str(hunt(functions=30, seed=1, **common).report.errors[0])
    assert (tmp_path / "out/hunt.state").read_text() == state


def test_a_hunt_saved_by_an_earlier_release_keeps_its_findings(llvm_tool, tmp_path):
    shutil.copy(ROOT / "tests/formats/1-hunt.state", state := tmp_path / "hunt.state")
    opt = llvm_tool("opt", 22)
    state.write_text(state.read_text().replace("22.1.8", find_opt(opt).version))
    found = hunt(opt=opt, functions=410, seed=2, folder=tmp_path, options=ONE_JOB)
    assert {73, 152} <= {each.index for each in found.findings}
    assert found.tally.functions == 410
    assert "its findings are kept" in found.report.notes[0]


def test_ctrl_c_keeps_the_findings(fake_opt, tmp_path):
    command = [sys.executable, "-m", "scevsmt", "hunt", "-j1", "--save", tmp_path / "out", "--opt"]
    command.append(fake_opt(on_seventh="os.abort()"))
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("out/*.ll")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "crash of opt" in process.communicate()[0]
    assert process.returncode == 130
    assert "@f7(" in next(tmp_path.glob("out/*.ll")).read_text()


def test_the_batch_of_a_killed_worker_is_run_again(fake_opt, tmp_path):
    mark = str(tmp_path / "killed")
    act = f"os.path.exists({mark!r}) or (os.mkdir({mark!r}), os.kill(os.getppid(), 9))"
    found = hunt(opt=fake_opt(on_seventh=act), functions=10, options=ONE_JOB)
    assert (tmp_path / "killed").exists()
    assert (found.tally.functions, found.tally.skipped) == (10, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--opt", "no-such-opt"], "no such program"),
        (["--opt", "true"], "does not seem to be"),
        (["--width", "1"], "from 2 to"),
        (["--seconds", "0"], "positive"),
        (["--pass", "indvars", "--printer", "access-info"], "reads no printer"),
    ],
)
def test_a_wrong_call_is_named(cli, arguments, message):
    done = cli("hunt", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_loops_for_the_access_printer_compare_and_pass_no_addresses():
    texts = [generate_accesses(0, index, (), 22)[1] for index in range(400)]
    assert [text for text in texts if re.search(r"icmp [a-z ]+ ptr |@use\.ptr", text)] == []


def test_the_known_bugs_of_llvm_22_have_distinct_causes(llvm_tool):
    known = known_causes(Target(find_opt(llvm_tool("opt", 22)), None, (), 10))
    names = ["count-gt-rounding-overflow", "count-lt-abnormal-exit", "count-lt-moving-bound"]
    names += ["count-unused-twin-phi", "flag-scope-abs-negation", "flag-scope-exit-value"]
    names += ["flag-finite-loop-compound-exit", "count-ne-inner-loop-hangs", "count-lt-three-operand-sum"]
    names += ["flag-scope-gep-offset"]
    assert len({cause for cause in known for name in names if name in known[cause]}) == len(names)


@pytest.mark.parametrize(("operation", "step"), [("ssub", 2), ("sadd", -2)])
def test_an_overflow_bit_has_the_cause_of_the_comparison_that_it_stands_for(llvm_tool, operation, step):
    ir = f"""declare {{ i6, i1 }} @llvm.{operation}.with.overflow.i6(i6, i6)
define void @f(i6 %n) {{
entry:
  br label %loop
loop:
  %i = phi i6 [ %n, %entry ], [ %next, %loop ]
  %next = add nsw i6 %i, -21
  %pair = call {{ i6, i1 }} @llvm.{operation}.with.overflow.i6(i6 %i, i6 {step})
  %low = extractvalue {{ i6, i1 }} %pair, 1
  br i1 %low, label %done, label %loop
done:
  ret void
}}
"""
    target = Target(find_opt(llvm_tool("opt", 22)), None, (), 10)
    hit = retried(target, 0, ir, Witness({}, {"%n": 31}))
    assert known_causes(target)[hit.cause] == ["count-gt-rounding-overflow"]


def test_an_audit_refutes_each_finding_again(llvm_tool, tmp_path):
    opt = llvm_tool("opt", 22)
    found = hunt(opt=opt, functions=1000, seed=2, folder=tmp_path, options=ONE_JOB)
    assert any(each.known for each in found.findings)
    for finding in found.findings:
        results = audit(tmp_path / finding.result.file, opt=opt, options=Options(jobs=1, timeout=2)).results
        assert finding.result.title in [each.title for each in results if each.verdict == "refuted"]


def test_a_miscompile_is_reduced_and_lli_shows_it(llvm_tool, tmp_path):
    source = ROOT / "tests/cases/bugs/count-lt-moving-bound/input.ll"
    common = {"opt": llvm_tool("opt", 22), "pipeline": "indvars", "widths": [8], "options": ONE_JOB}
    (finding,) = hunt(source, functions=40, folder=tmp_path, **common).findings
    assert (finding.result.kind, finding.known) == ("refinement", ["count-lt-moving-bound"])
    assert finding.is_reduced
    command = [llvm_tool("lli", 22), tmp_path / f"{finding.result.unit}.repro.ll"]
    assert (
        "before: returns\nafter: still runs"
        in subprocess.run(command, capture_output=True, text=True, check=False).stdout
    )
    assert len(hunt(source, functions=40, base=llvm_tool("opt", 18), **common).findings) == 1
    assert hunt(source, functions=40, base=common["opt"], **common).findings == []


def test_a_pipeline_that_opt_rejects_is_an_error(llvm_tool, cli):
    done = cli("hunt", "--opt", llvm_tool("opt", 22), "--pass", "no-such-pass")
    assert (done.returncode, "unknown pass name" in done.stderr) == (2, True)


def test_a_false_bound_of_the_access_printer_is_found(llvm_tool):
    target = Target(find_opt(llvm_tool("opt", 22)), None, (), 10, printer="access-info")
    screened = screen_batch(Batch(target, 0, (), range(180, 200), None, 60))
    assert {hit.cause for hit in screened.hits} == {"access-bounds with a fixed address"}
