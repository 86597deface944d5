"""How much of what `opt` prints is decided, and how long that takes beside `opt` itself.

python -m benchmarks.audit PATH... [--opt PROGRAM] [--jobs N]
"""

import argparse
import os
import subprocess
import time
from collections import Counter
from pathlib import Path

from tabulate import tabulate

import scevsmt
from scevsmt.results import KINDS, UNDECIDED


def cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def opt_seconds(opt: str, files: list[Path]) -> float:
    start = cpu_seconds()
    for file in files:
        command = [opt, "-passes=print<scalar-evolution>", "-disable-output", str(file)]
        subprocess.run(command, capture_output=True, check=False)
    return cpu_seconds() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--opt", default="opt-22")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    files = [file for path in arguments.paths for file in (sorted(path.rglob("*.ll")) or [path])]

    peer = opt_seconds(arguments.opt, files)
    start, wall = cpu_seconds(), time.monotonic()
    report = scevsmt.audit(files, opt=arguments.opt, options=scevsmt.Options(jobs=arguments.jobs))
    own, wall = cpu_seconds() - start, time.monotonic() - wall

    total = Counter(result.kind for result in report.results)
    decided = Counter(result.kind for result in report.results if result.verdict not in UNDECIDED)
    rows = [[kind, total[kind], decided[kind]] for kind in KINDS if total[kind]]
    rows.append(["all", total.total(), decided.total()])
    print(
        tabulate([[*row, f"{row[2] / row[1]:.1%}"] for row in rows], ["kind", "claims", "decided", "share"])
    )
    print(", ".join(f"{count} {verdict}" for verdict, count in report.summary().items()))
    print(f"{len(report.errors)} files or functions could not be read")
    print(
        f"audit: {own:.1f} s of CPU ({wall:.1f} s wall), {total.total() / own:.0f} claims for each CPU second"
    )
    print(f"opt:   {peer:.1f} s of CPU; the audit takes {own / peer:.1f} times that")


if __name__ == "__main__":
    main()
