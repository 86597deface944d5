"""An audit beside `opt` itself: what is decided, how fast, on two cores, and as the input grows.

python -m benchmarks.audit [PATH...] [--opt PROGRAM] [--jobs N] [--cores] [--growth N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tabulate import tabulate

import scevsmt
from scevsmt.results import KINDS, UNDECIDED

RUNS = {
    "quick": ["--opt", "{opt}", "--growth", "20", "{lit}"],
    "long": ["--opt", "{opt}", "--growth", "100", "--cores", "{lit}", "{stb}"],
}

# A guarded loop and a call that may end the function, as inlined C has many of in a row.
STAGE = """
stage{i}:
  %n{i} = load i32, ptr %sizes
  %go{i} = icmp sgt i32 %n{i}, {i}
  br i1 %go{i}, label %before{i}, label %after{i}
before{i}:
  %wide{i} = zext nneg i32 %n{i} to i64
  br label %loop{i}
loop{i}:
  %i{i} = phi i64 [ {i}, %before{i} ], [ %next{i}, %loop{i} ]
  %sum{i} = phi i32 [ %total{i}, %before{i} ], [ %more{i}, %loop{i} ]
  %at{i} = getelementptr inbounds i32, ptr %data, i64 %i{i}
  %item{i} = load i32, ptr %at{i}
  %more{i} = add nsw i32 %sum{i}, %item{i}
  %next{i} = add nuw nsw i64 %i{i}, 1
  %end{i} = icmp eq i64 %next{i}, %wide{i}
  br i1 %end{i}, label %after{i}, label %loop{i}
after{i}:
  %total{j} = phi i32 [ %total{i}, %stage{i} ], [ %more{i}, %loop{i} ]
  %field{i} = getelementptr inbounds i8, ptr %data, i64 {j}
  store i8 0, ptr %field{i}
  %ok{i} = call i1 @report(i32 noundef %total{j})
  br i1 %ok{i}, label %stage{j}, label %fail"""
FUNCTION = """
define i32 @f{number}(ptr noundef %data, ptr noundef %sizes, i32 %total0) {{
entry:
  br label %stage0{stages}
stage{size}:
  ret i32 %total{size}
fail:
  ret i32 0
}}"""


def cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def print_claims(opt: str, file: Path) -> bytes:
    command = [opt, "-passes=print<scalar-evolution>", "-disable-output", str(file)]
    return subprocess.run(command, capture_output=True, check=False).stderr


def timed_audit(files: list[Path], opt: str, jobs: int) -> tuple[scevsmt.Report, float, float]:
    """The report, with its CPU time and its wall time. Both include the runs of `opt`."""
    cpu, wall = cpu_seconds(), time.monotonic()
    report = scevsmt.audit(files, opt=opt, options=scevsmt.Options(jobs=jobs))
    return report, cpu_seconds() - cpu, time.monotonic() - wall


def measure(path: Path, opt: str, jobs: int, on_two_cores: bool) -> bool:
    """False if a result is wrong."""
    files = sorted(path.rglob("*.ll")) or [path]
    start = cpu_seconds()
    for file in files:
        print_claims(opt, file)
    peer = cpu_seconds() - start
    report, own, wall = timed_audit(files, opt, jobs)

    total = Counter(result.kind for result in report.results)
    decided = Counter(result.kind for result in report.results if result.verdict not in UNDECIDED)
    rows = [(kind, total[kind], decided[kind]) for kind in KINDS if total[kind]]
    rows.append(("all", total.total(), decided.total()))
    shares = [(*row, f"{row[2] / max(row[1], 1):.2%}") for row in rows]
    print(f"{path.name}\n{tabulate(shares, ['kind', 'claims', 'decided', 'share'])}")
    print(", ".join(f"{count} {verdict}" for verdict, count in report.summary().items()))
    print(f"{len(report.errors)} files or functions could not be read")
    print(f"audit: {own:.1f} s of CPU ({wall:.1f} s wall), {total.total() / own:.0f} claims a CPU second")
    print(f"opt:   {peer:.1f} s of CPU; the audit takes {own / peer:.1f} times that")
    is_right = not any("internal error" in (result.reason or "") for result in report.results)
    if on_two_cores:
        other, cpu, two = timed_audit(files, opt, 2)
        is_same = answers(other) == answers(report)
        print(f"two workers: {two:.1f} s wall ({cpu:.1f} s of CPU), {wall / two:.2f} times as fast", end="")
        print(", with the same answers" if is_same else ", WITH OTHER ANSWERS")
        is_right &= is_same
    print()
    return is_right


def answers(report: scevsmt.Report) -> list[scevsmt.Result]:
    return [replace(result, seconds=0) for result in report.results]


def cost_of(functions: int, size: int, opt: str) -> tuple[float, float]:
    """The CPU seconds and the peak MiB of the command, on claims that `opt` has printed beforehand."""
    stages = "".join(STAGE.format(i=i, j=i + 1) for i in range(size))
    bodies = [FUNCTION.format(number=number, stages=stages, size=size) for number in range(functions)]
    with tempfile.TemporaryDirectory() as folder:
        file, log = Path(folder, "input.ll"), Path(folder, "claims.txt")
        file.write_text("declare i1 @report(i32)" + "".join(bodies))
        log.write_bytes(print_claims(opt, file))
        command = [sys.executable, "-m", "scevsmt", "audit", str(file), "--claims", str(log), "--jobs", "1"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"not every claim about {functions} functions of {size} loops was proved")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure_growth(count: int, opt: str) -> None:
    """What the smallest input costs is start-up, which would flatter each ratio, so it is taken off."""
    start_up, idle = cost_of(1, 1, opt)
    rows = []
    for name, small, large in (
        ("functions of 2 loops", (count, 2), (10 * count, 2)),
        ("loops in one function", (1, count), (1, 10 * count)),
    ):
        (time_before, memory_before), (time_after, memory_after) = cost_of(*small, opt), cost_of(*large, opt)
        slower = (time_after - start_up) / max(time_before - start_up, 0.01)
        rows.append(
            [
                f"{count} and {10 * count} {name}",
                f"{time_before - start_up:.2f}, {time_after - start_up:.2f}",
                f"{slower:.1f}",
                f"{memory_before - idle:.0f}, {memory_after - idle:.0f}",
                f"{memory_after / memory_before:.1f}",
            ]
        )
    print(tabulate(rows, ["input", "CPU s", "times", "MiB", "times, of the whole process"]))
    print(f"less {start_up:.2f} s and {idle:.0f} MiB of start-up\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="each is measured by itself")
    parser.add_argument("--opt", default="opt-22")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cores", action="store_true", help="run each path again with two workers")
    parser.add_argument("--growth", type=int, metavar="N", help="compare N functions or loops with 10 N")
    arguments = parser.parse_args()
    # First, since a child's peak memory is never reported as less than its parent's.
    if arguments.growth:
        measure_growth(arguments.growth, arguments.opt)
    right = [measure(path, arguments.opt, arguments.jobs, arguments.cores) for path in arguments.paths]
    sys.exit(not all(right))


if __name__ == "__main__":
    main()
