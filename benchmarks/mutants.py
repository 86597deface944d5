"""Plant faults in the source, and list those that no test notices: `python -m benchmarks.mutants`.

Cosmic Ray makes the mutants. Each is given only the tests that run its line, in a copy of the checkout.
"""

import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

import click
import coverage
import pytest
from cosmic_ray.ast import ast_nodes, get_ast_from_path
from cosmic_ray.mutating import use_mutation
from cosmic_ray.plugins import get_operator, operator_names

ROOT = Path(__file__).resolve().parent.parent
# Most other swaps only raise a TypeError, which any test would notice.
SWAPS = {
    "Binary": "Add_Sub Sub_Add Mul_Add FloorDiv_Mod Mod_FloorDiv BitAnd_BitOr BitOr_BitAnd LShift_RShift",
    "Comparison": "Eq_NotEq NotEq_Eq Lt_LtE LtE_Lt Gt_GtE GtE_Gt Is_IsNot IsNot_Is",
}
OPERATORS = [f"core/Replace{kind}Operator_{swap}" for kind, swaps in SWAPS.items() for swap in swaps.split()]
OPERATORS += [name for name in operator_names() if "Delete" in name or "With" in name]
OPERATORS += ["core/AddNot", "core/NumberReplacer", "core/ZeroIterationForLoop"]
PYTEST = ["-q", "-x", "-p", "no:cacheprovider", "-p", "no:xdist", "--assert=plain"]


class Mutant(NamedTuple):
    path: Path
    line: int
    last_line: int
    operator: str
    occurrence: int


def mutants_of(path):
    nodes = list(ast_nodes(get_ast_from_path(path)))
    for name in OPERATORS:
        operator = get_operator(name)()
        places = [(node, *ends) for node in nodes for ends in operator.mutation_positions(node)]
        for occurrence, (node, (line, _), (last_line, _)) in enumerate(places):
            if not node.search_ancestor("annassign", "tfpdef") or "| None" not in node.parent.get_code():
                yield Mutant(path, line, last_line, name, occurrence)


def measure_coverage(tests):
    command = [
        sys.executable,
        "-m",
        "pytest",
        *PYTEST,
        "--cov=scevsmt",
        "--cov-context=test",
        "--cov-report=",
    ]
    if subprocess.run([*command, *tests], check=False).returncode:
        raise click.ClickException("the tests must pass before anything is mutated")
    data = coverage.CoverageData()
    data.read()
    return data


class Selection:
    """A pytest plugin that runs only `wanted`, in that order, and reports which one failed."""

    def __init__(self, wanted, failures):
        self._wanted, self._failures = wanted, failures

    def pytest_collection_modifyitems(self, items):
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[name] for name in self._wanted if name in by_name]

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self._failures.put(report.nodeid)


def run_tests(wanted, seconds, failures):
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    files = dict.fromkeys(name.partition("::")[0] for name in wanted)
    sys.exit(pytest.main([*PYTEST, "--tb=no", *files], plugins=[Selection(wanted, failures)]))


def outcome_of(wanted, seconds, kills):
    """The tests that have caught most come first. A fork saves importing pytest again."""
    if not wanted:
        return "not run"
    context = multiprocessing.get_context("fork")
    failures = context.SimpleQueue()
    wanted = sorted(wanted, key=lambda name: -kills[name])
    process = context.Process(target=run_tests, args=(wanted, seconds, failures))
    process.start()
    process.join()
    if not failures.empty():
        kills[failures.get()] += 1
    return "survived" if process.exitcode == 0 else "timed out" if process.exitcode < 0 else "caught"


def covering_tests(data, mutant, order):
    """A line that runs on import may bear on any test that runs its file."""
    contexts = data.contexts_by_lineno(str(mutant.path.resolve()))
    found = [name for line in range(mutant.line, mutant.last_line + 1) for name in contexts.get(line, ())]
    if "" in found:
        found = [name for names in contexts.values() for name in names]
    names = {name.rpartition("|")[0] for name in found if name}
    return sorted(names, key=lambda name: (order.get(name.partition("::")[0], 0), name))


@click.command()
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--tests", "-t", multiple=True, required=True, help="A test file. Give the quickest first.")
@click.option("--sample", default=100, show_default=True, help="How many mutants to try.")
@click.option("--seed", default=0, show_default=True, help="Chooses the sample.")
@click.option("--only", multiple=True, metavar="FILE:LINE", help="Try only the mutants of this line.")
@click.option("--seconds", default=30, show_default=True, help="CPU time for one mutant's tests.")
def main(sources, tests, sample, seed, only, seconds):
    """Mutate SOURCES, which are files or folders of the checkout. The exit status is 1 if any survives."""
    totals, kills = Counter(), Counter()
    order = {test.partition("::")[0]: i for i, test in enumerate(tests)}
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(ROOT, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        os.chdir(copy)
        sys.path[:] = [copy, *[entry for entry in sys.path if Path(entry) != ROOT]]
        os.environ["PYTHONPATH"] = copy
        # Cached code is told from its source by size and second, which two mutants can share.
        sys.dont_write_bytecode = True
        data = measure_coverage(tests)
        paths = [path for source in sources for path in sorted(source.rglob("*.py")) or [source]]
        mutants = [mutant for path in paths for mutant in mutants_of(path)]
        chosen = [each for each in mutants if not only or f"{each.path}:{each.line}".endswith(only)]
        for mutant in Random(seed).sample(chosen, min(sample, len(chosen))):
            with use_mutation(mutant.path, get_operator(mutant.operator)(), mutant.occurrence) as (_, code):
                outcome = outcome_of(covering_tests(data, mutant, order), seconds, kills)
            totals[outcome] += 1
            if outcome != "caught":
                text = code.splitlines()[mutant.line - 1].strip()
                print(f"{outcome}: {mutant.path}:{mutant.line} {mutant.operator[5:]}\n    {text}", flush=True)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in totals.most_common())
    print(f"{totals.total()} of {len(mutants)} mutants tried: {counts}")
    sys.exit(totals["survived"] + totals["not run"] > 0)


if __name__ == "__main__":
    main()
