"""Time `check` as a whole process: on one rule, on ten times the rules, and on the catalogue.

python -m benchmarks.catalogue [--quick]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from .rules import rule_texts

RUNS = {"quick": ["--quick"], "long": []}
REPETITIONS = 9


class Cost(NamedTuple):
    """`mebibytes` is the peak of the largest process, and `summary` the last line printed."""

    wall: float
    cpu: float
    mebibytes: float
    summary: str


def cost_of(*arguments: str | Path) -> Cost:
    start = time.monotonic()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as process:
        summary = process.stdout.read().rstrip().rpartition("\n")[2]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{' '.join(map(str, arguments))} failed: {summary}")
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, summary)


def check(*arguments: str | Path) -> Cost:
    return cost_of("-m", "scevsmt", "check", *arguments)


def one_rule(path: Path, text: str) -> float:
    path.write_text(text)
    pairs = [(check(path), cost_of("-c", "import z3")) for _ in range(REPETITIONS)]
    ours, bare = (median(cost.wall for cost in costs) for costs in zip(*pairs))
    print(f"one rule: {1000 * ours:.0f} ms of wall time, {ours / bare:.1f} times `import z3`")
    return median(cost.cpu for cost, _ in pairs)


def ten_times(path: Path, texts: list[str], start_up: float) -> None:
    costs = []
    for copies in (1, 10):
        named = [text.replace("rule ", f"rule copy{i}-", 1) for i in range(copies) for text in texts]
        path.write_text("\n\n".join(named))
        costs.append(cost := check(path, "--jobs", "1"))
        print(f"{len(named)} rules in one file: {cost.cpu:.2f} s of CPU time, {cost.mebibytes:.0f} MiB")
    few, many = costs
    print(
        f"ten times the rules: {many.cpu / few.cpu:.1f} times the time"
        f" ({(many.cpu - start_up) / (few.cpu - start_up):.1f} without starting up),"
        f" {many.mebibytes / few.mebibytes:.2f} times the memory"
    )


def whole_catalogue() -> None:
    costs = {jobs: check("--jobs", jobs) for jobs in "21"}
    for jobs, cost in costs.items():
        print(
            f"the catalogue, --jobs {jobs}: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU time; {cost.summary}"
        )
    print(f"two workers are {costs['1'].wall / costs['2'].wall:.2f} times as fast as one")


@click.command()
@click.option("--quick", is_flag=True, help="Take fewer rules, and leave out the whole catalogue.")
def main(quick: bool) -> None:
    texts = rule_texts()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rules.scev")
        start_up = one_rule(path, texts["ult-count"])
        ten_times(path, list(texts.values())[:: 25 if quick else 10], start_up)
    if not quick:
        whole_catalogue()


if __name__ == "__main__":
    main()
