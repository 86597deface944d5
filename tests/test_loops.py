"""`loops`: natural loops, regions, remarks, and the check over small graphs."""

import json
import subprocess
from itertools import combinations, permutations, product
from random import Random

import pytest
from region_oracle import (
    function_of,
    llvm_loops,
    llvm_regions,
    our_loops,
    our_regions,
    polly_no_exit,
    random_function,
    with_locations,
)

from scevsmt.ir.flow import Flow, reverse_postorder
from scevsmt.ir.regions import Definition, crossings, find_regions
from scevsmt.ir.small_graphs import check_nesting, graphs
from scevsmt.jobs.loops import loops

ENDLESS_INSIDE = {
    "entry": ["for"],
    "for": ["if"],
    "if": ["spin", "next"],
    "spin": ["spin"],
    "next": ["for", "end"],
    "end": [],
}
C_LOOPS = """\
void nested(int n, int *p) {
  for (int i = 0; i < n; i++)
    if (p[i])
      while (1)
        p[0]++;
}
void alone(volatile int *p) {
  for (;;) {
    for (int i = 0; i < 9; i++)
      *p = i;
  }
}
int ends(int n, int *p) {
  do {
    switch (p[n]) { case 1: continue; case 2: return 2; case 3: __builtin_unreachable(); }
  } while (n--);
  return 0;
}
"""


@pytest.fixture
def written(tmp_path):
    def write(text, name="input.ll"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def compiled(llvm_tool, source):
    flags = ["-g", "-O0", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm"]
    subprocess.run([llvm_tool("clang", 22), *flags, source.name], cwd=source.parent, check=True)
    return source.with_suffix(".ll")


def remarks_of_polly(opt, path):
    if "polly" not in subprocess.run([opt, "--help-hidden"], capture_output=True, text=True).stdout:
        pytest.skip("this opt was built without Polly")
    return polly_no_exit(opt, path)


def assert_agrees(opt, path):
    structures = loops(path)
    assert [our_loops(each) for each in structures] == llvm_loops(opt, path)
    assert [our_regions(each) for each in structures] == llvm_regions(opt, path)
    return structures


def test_random_graphs_agree_with_llvm(llvm_tool, written):
    random = Random(5)
    path = written("".join(random_function(f"f{i}", random) for i in range(600)))
    structures = assert_agrees(llvm_tool("opt", 22), path)
    assert sum(bool(each.endless) for each in structures) > 50
    assert sum(bool(each.flow.irreducible) for each in structures) > 20
    assert not any(each.crossings for each in structures)


def test_compiled_c_agrees_with_llvm_and_polly(llvm_tool, written):
    opt, path = llvm_tool("opt", 22), compiled(llvm_tool, written(C_LOOPS, "loops.c"))
    structures = assert_agrees(opt, path)
    remarked = {str(each.locations[loop.header]) for each in structures for loop in each.endless}
    assert remarked == {"loops.c:4:7", "loops.c:8:3"}
    assert remarked == remarks_of_polly(opt, path)


def test_remarks_on_random_graphs_name_the_same_loops_as_polly(llvm_tool, written):
    random = Random(3)
    path = written(with_locations("".join(random_function(f"f{i}", random) for i in range(400))))
    remarked = {str(each.locations[loop.header]) for each in loops(path) for loop in each.endless}
    assert len(remarked) > 200 and remarked == remarks_of_polly(llvm_tool("opt", 22), path)


def test_json_has_the_documented_shape(cli, written):
    done = cli("loops", written(function_of('"a b"', ENDLESS_INSIDE)), "--format", "json")
    (function,) = json.loads(done.stdout)["functions"]
    assert (done.returncode, function["name"]) == (0, "a b")
    assert {
        (each["header"], *sorted(each["blocks"]), "/", *each["exiting"]) for each in function["loops"]
    } == {
        ("for", "for", "if", "next", "/", "if", "next"),
        ("spin", "spin", "/"),
    }
    assert [(each["entry"], each["exit"]) for each in function["regions"]] == [("entry", None)]
    assert [(each["kind"], each["loop"]) for each in function["remarks"]] == [("no-exit", "spin")]


def test_an_endless_loop_inside_another_breaks_the_nesting_of_2016(cli, written):
    path = written(function_of("f", ENDLESS_INSIDE))
    now, then = cli("loops", path).stdout, cli("loops", path, "--regions", "2016").stdout
    assert "Loops and regions nest." in now and "loop %spin has no exit" in now
    assert "loop %for and region %if => %next share a block, but neither contains the other" in then


def test_unreachable_breaks_the_nesting_only_as_a_dead_end(written):
    path = written(function_of("f", ENDLESS_INSIDE | {"spin": []}, ["spin"]))
    broken = {each.value: bool(loops(path, regions=each)[0].crossings) for each in Definition}
    assert broken == {"current": False, "2016": False, "dead-ends": True}


def test_rejecting_endless_loops_restores_nesting_up_to_five_blocks():
    current, old, dead_ends = check_nesting(5)
    assert current.crossing == 0
    assert old.crossing > 0 and old.missed == 0
    assert dead_ends.missed > 0 and len(dead_ends.example) == 5 and dead_ends.unreachable


def test_an_endless_cycle_that_is_no_loop_escapes_the_rejection():
    graph = {
        "e": ["h"],
        "h": ["r", "end"],
        "r": ["h", "d"],
        "d": ["a", "b"],
        "a": ["b"],
        "b": ["a"],
        "end": [],
    }
    flow = Flow(graph, "e")
    assert all(loop.exits for loop in flow.loops.values())
    assert crossings(flow, find_regions(flow, Definition.OF_2016))
    assert not crossings(flow, find_regions(flow))


def test_the_enumeration_misses_no_graph():
    labels = [f"%b{i}" for i in range(4)]

    def shape(graph):
        renamings = (dict(zip(labels, (labels[0], *order))) for order in permutations(labels[1:]))
        return min(tuple(sorted((new[a], new[b]) for a in graph for b in graph[a])) for new in renamings)

    rows = [row for size in range(3) for row in combinations(labels[1:], size)]
    every = (dict(zip(labels, choice)) for choice in product(rows, repeat=4))
    due = {shape(graph) for graph in every if len(reverse_postorder(graph, labels[0])) == 4}
    assert {shape(graph) for graph in graphs(4)} == due


@pytest.mark.parametrize(
    "command",
    [["loops"], ["strip-debug"], ["expand", "--at", "%entry", "1"], ["reduce"]],
    ids=lambda each: each[0],
)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read"),
        ("define void @f() {\nentry:\n  br label %nowhere\n}\n", "%nowhere"),
        ("define i8 @f() {\nentry:\n  %x = add i8 %x, 1\n  ret i8 %x\n}\n", "own value"),
    ],
    ids=["missing", "unparsed", "unverified"],
)
def test_bad_input_gives_the_cause_and_no_output(cli, llvm_tool, written, tmp_path, command, text, cause):
    if command == ["reduce"]:
        command = ["reduce", "--opt", llvm_tool("opt", 22)]
    path = tmp_path / "missing.ll" if text is None else written(text)
    done = cli(command[0], path, *command[1:])
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and "Traceback" not in done.stderr
    assert text is None or path.read_text() == text
