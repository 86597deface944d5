"""A fault gives a clear message. Finished results are kept, and no half-written file or process is left."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest
from conftest import ROOT

import scevsmt
from scevsmt.isolation import Child, Stopped
from scevsmt.jobs import guarding
from scevsmt.jobs.executors import open_executor
from scevsmt.jobs.workers import Lost

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")

RULES = """rule first
  forall %x : i8
  claim %x + 1 == 1 + %x
  claim %x + 77 == 77 + %x
  claim %x + 2 == %x
rule second
  forall %x : i8
  claim %x + 3 == 3 + %x
"""
FUNCTION = """; CHECK-LABEL: Classifying expressions for: @NAME
; CHECK-NEXT: %a = add i8 %x, 1
; CHECK-NEXT: --> (1 + %x)
; CHECK-NEXT: %b = add i8 %x, STEP
; CHECK-NEXT: --> (STEP + %x)
; CHECK-NEXT: %c = add i8 %x, 2
; CHECK-NEXT: --> (2 + %x)
define void @NAME(i8 %x) {
entry:
  %a = add i8 %x, 1
  %b = add i8 %x, STEP
  %c = add i8 %x, 2
  ret void
}
"""
MODULE = "".join(
    FUNCTION.replace("NAME", name).replace("STEP", step) for name, step in (("first", "77"), ("second", "3"))
)
DECIDING = {"check": ["check", "in.scev"], "audit": ["audit", "--checks", "in.ll"]}
EXPAND = ["expand", "in.ll", "--function", "first", "--at", "%entry", "(77 + %x)"]
WRITING = [
    *DECIDING.values(),
    ["explain", "in.scev", "--filter", "second"],
    ["replay", ROOT / "tests/formats/1-stride-127.json"],
    ["loops", "in.ll"],
    ["strip-debug", "in.ll"],
    EXPAND,
]


class Runs:
    """Starts commands in a folder of inputs, and marks them so that all their descendants can be found."""

    def __init__(self, folder):
        self.folder, self._mark = folder, uuid.uuid4().hex
        (folder / "in.scev").write_text(RULES)
        (folder / "in.ll").write_text(MODULE)

    def start(self, *arguments, fault=None, **options):
        program = [ROOT / "tests/faulty.py", fault, "77"] if fault else ["-m", "scevsmt"]
        return subprocess.Popen(
            [sys.executable, *program, *arguments],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(ROOT), "RUN_MARK": self._mark},
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "preexec_fn": heed_signals} | options,
        )

    def finish(self, process):
        out, err = process.communicate(timeout=120)
        assert "Traceback" not in err and "Exception ignored" not in err
        return process.returncode, out, err

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def opt(self, script):
        """A stand-in that runs the script on all but the empty function that `hunt` starts with."""
        path = self.folder / "opt"
        path.write_text(
            '#!/bin/sh\n[ "$1" = --version ] && exec echo LLVM version 22.1.0\n'
            f"grep -q -e @first -e phi && {{ touch started; {script}; }}\n"
            "echo 'Classifying expressions for: @f' >&2; printf 'define void @f() {\\n ret void\\n}'\n"
        )
        path.chmod(0o755)
        return ["--opt", path]

    def living(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                found += [int(path.parent.name)] * (self._mark.encode() in path.read_bytes())
        return found


def heed_signals():
    """A test run in the background has had SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def comes_true(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.fixture
def runs(tmp_path):
    runs = Runs(tmp_path)
    yield runs
    comes_true(lambda: not runs.living(), 10)
    left = runs.living()
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert not left, "processes were left behind"


def verdicts(out, unit):
    return [(each["verdict"], each["reason"]) for each in json.loads(out)["results"] if each["unit"] == unit]


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("command", DECIDING)
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", "its worker died with SIGKILL"),
        ("stick", "the time limit passed, and its worker was stopped"),
    ],
)
def test_a_solver_that_crashes_or_hangs_costs_one_claim(runs, command, jobs, fault, reason):
    status, out, _ = runs.run(*DECIDING[command], "-j", jobs, "--timeout=2", "--format=json", fault=fault)
    last = "refuted" if command == "check" else "proved"
    assert verdicts(out, "first") == [("proved", None), ("unknown", reason), (last, None)]
    assert set(verdicts(out, "second")) == {("proved", None)}
    assert status == (1 if command == "check" else 3)


def test_a_solver_that_always_crashes_is_given_up(runs):
    (runs.folder / "in.scev").write_text(
        "rule r\nclaim 1 == 1\n" + "".join(f"claim 77 != {i}\n" for i in range(9))
    )
    _, out, err = runs.run("check", "in.scev", "--format=json", fault="crash")
    assert [verdict for verdict, _ in verdicts(out, "r")] == ["proved"] + ["unknown"] * 9
    assert err.count("struck") == 3


@pytest.mark.parametrize("command", [EXPAND, ["explain", "in.scev", "-j1"]], ids=["expand", "explain"])
def test_other_commands_outlive_their_solver(runs, command):
    status, out, err = runs.run(*command, fault="crash")
    assert status in (1, 3)
    assert "its worker died with SIGKILL" in out + err


@pytest.mark.parametrize(("jobs", "number"), [("1", signal.SIGINT), ("2", signal.SIGTERM)])
@pytest.mark.parametrize("command", DECIDING)
def test_a_signal_keeps_the_finished_claims_of_the_unit_at_hand(runs, command, jobs, number):
    process = runs.start(*DECIDING[command], "-j", jobs, "--format=json", fault="dawdle")
    assert process.stderr.readline() == "struck\n"
    process.send_signal(number)
    status, out, err = runs.finish(process)
    assert (status, verdicts(out, "first")) == (128 + number, [("proved", None)])
    assert "Interrupted" in err


@pytest.mark.parametrize("command", [*DECIDING.values(), ["explain", "in.scev"], EXPAND], ids=lambda c: c[0])
def test_ctrl_c_stops_a_solver_that_heeds_nothing(runs, command):
    process = runs.start(*command, fault="stick")
    assert process.stderr.readline() == "struck\n"
    process.send_signal(signal.SIGINT)
    status, _, err = runs.finish(process)
    assert (status, "Interrupted" in err) == (130, True)


def test_a_signal_is_not_lost_on_work_that_finishes_while_it_winds_up(runs):
    process = runs.start("expand", *EXPAND[1:], fault="shrug")
    assert process.stderr.readline() == "struck\n"
    process.send_signal(signal.SIGTERM)
    status, _, err = runs.finish(process)
    assert (status, err.splitlines()[-1]) == (143, "Interrupted.")


def test_a_caller_may_have_its_children_reaped_for_it(runs):
    status, _, err = runs.run(
        "loops", "in.ll", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    )
    assert (status, err) == (0, "")


def test_ctrl_c_in_a_python_caller_keeps_the_finished_claims(monkeypatch):
    sound, asked = guarding.decide, []

    def decide(*arguments):
        asked.append(arguments)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return sound(*arguments)

    monkeypatch.setattr(guarding, "decide", decide)
    report = scevsmt.check_text(RULES, options=scevsmt.Options(jobs=1))
    assert (report.summary(), report.exit_status(), len(asked)) == ({"proved": 1}, 130, 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", [["audit", "in.ll"], ["reduce", "in.ll"], ["hunt"]], ids=lambda c: c[0])
def test_a_signal_takes_a_hung_opt_and_its_children_along(runs, command, number):
    process = runs.start(*command, *runs.opt("sleep 600"))
    assert comes_true((runs.folder / "started").exists)
    process.send_signal(number)
    status, _, err = runs.finish(process)
    assert (
        status == -number
        if number == signal.SIGKILL
        else (status, "Interrupted" in err) == (128 + number, True)
    )


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", "crashed with SIGSEGV"),
        ("sleep 600", "did not finish in 1 s"),
        ("kill -KILL $PPID; sleep 600", "its worker died with SIGKILL"),
    ],
)
@pytest.mark.parametrize("command", ["audit", "reduce"])
def test_a_failure_of_opt_is_named(runs, command, script, cause):
    status, _, err = runs.run(command, "in.ll", "--timeout=1", *runs.opt(script))
    assert status == 2
    assert err.startswith("in.ll: error: ") and cause in err


@pytest.mark.parametrize("command", WRITING, ids=lambda command: command[0])
def test_output_that_cannot_be_written(runs, command):
    with open("/dev/full", "w") as full:
        status, _, err = runs.run(*command, stdout=full)
    assert (status, err) == (2, "error: cannot write the output: No space left on device\n")
    reader, writer = os.pipe()
    os.close(reader)
    status, _, err = runs.run(*command, stdout=writer)
    os.close(writer)
    assert (status, err) == (141, "error: cannot write the output: the pipe was closed\n")


def test_a_full_disk_leaves_no_partial_file_and_the_results_are_printed(runs):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    status, out, err = runs.run("check", "in.scev", "--save", "out", "--format=json", preexec_fn=fill_disk)
    assert (status, json.loads(out)["summary"]) == (2, {"proved": 3, "refuted": 1})
    assert err == "out/first.json: error: cannot write it: File too large\n"
    assert list((runs.folder / "out").iterdir()) == []


def _answer_and_die():
    signal.setitimer(signal.ITIMER_REAL, 0.002)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return [bytes(1 << 16) + b"%d" % i for i in range(2000)]


def test_a_worker_that_dies_at_any_moment_holds_up_no_other_task():
    with open_executor(scevsmt.Options(jobs=1)) as executor:
        futures = [executor.submit_call(call, 60) for call in (os.getpid, _answer_and_die, os.getpid)]
        first, lost, second = map(executor.outcome, futures)
        assert lost == Lost("its worker died with SIGALRM")
        os.kill(second, signal.SIGKILL)
        assert comes_true(lambda: ") Z " in Path(f"/proc/{second}/stat").read_text())
        assert comes_true(lambda: len(os.listdir(f"/proc/{second}/task")) == 1)
        assert executor.outcome(executor.submit_call(os.getpid, 60)) not in (first, second, lost)


def _freeze():
    os.kill(os.getpid(), signal.SIGSTOP)


def test_a_frozen_child_is_stopped_on_time():
    with closing(Child()) as child, pytest.raises(Stopped) as caught:
        child.call(_freeze, 0.1)
    assert caught.value.status is None
