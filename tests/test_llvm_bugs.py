"""The table of docs/llvm-bugs.md, against real releases."""

import re
import resource
import signal
import subprocess

import pytest
from conftest import ROOT

from scevsmt.llvm.opt import find_opt
from scevsmt.search.hunt.target import Target
from scevsmt.search.hunt.tasks import known_causes

PASSES = ("indvars", "loop-unroll", "loop-vectorize")
ROWS = {
    cells[0].strip("`"): cells[1:]
    for line in (ROOT / "docs/llvm-bugs.md").read_text().partition("\n## ")[0].splitlines()
    if line.startswith("| `") and (cells := [cell.strip() for cell in line.split("|")[1:-1]])
}


def exit_status(lli, module):
    """Nothing if the program does not end within a second of CPU time."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    done = subprocess.run(
        [lli, "-disable-lsr"], input=module, capture_output=True, preexec_fn=limit, check=False
    )
    return None if done.returncode in (-signal.SIGKILL, -signal.SIGXCPU) else done.returncode


def test_the_table_has_each_rule_about_release_22_with_its_releases():
    rules = re.findall(
        r"^rule (\S+)\n(?: *;.*\n)* *about Releases? ((?:\d+ \w+ )?22)\.",
        (ROOT / "proofs/bugs.scev").read_text(),
        re.M,
    )
    assert dict(rules) == {name: row[0] for name, row in ROWS.items()}


@pytest.mark.parametrize("release", range(10, 23))
def test_a_release_has_the_bugs_that_the_table_says(llvm_tool, release):
    known = known_causes(Target(find_opt(llvm_tool("opt", release)), None, (), 60))
    shown = {name for names in known.values() for name in names}
    assert shown & ROWS.keys() == {name for name, row in ROWS.items() if int(row[0].split()[0]) <= release}


@pytest.mark.parametrize("name", ROWS)
def test_a_reproducer_shows_two_values(llvm_tool, name):
    command = [llvm_tool("lli", 22), ROOT / f"counterexamples/{name}.repro.ll"]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False).stdout
    claimed, real = re.fullmatch(r"claimed: (.*)\nreal: (.*)\n", printed).groups()
    assert claimed != real


@pytest.mark.parametrize("name", ROWS)
def test_passes_miscompile_what_the_table_says(llvm_tool, name):
    opt, lli, path = llvm_tool("opt", 22), llvm_tool("lli", 22), ROOT / f"tests/cases/miscompiles/{name}.ll"
    right, outcomes = exit_status(lli, path.read_bytes()), []
    for each in PASSES:
        status = exit_status(
            lli, subprocess.run([opt, f"-passes={each}", path], capture_output=True, check=True).stdout
        )
        outcomes.append("" if status == right else "hangs" if status is None else "wrong")
    assert outcomes == ROWS[name][2:]
