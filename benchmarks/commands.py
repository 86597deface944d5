"""Time explain, replay, reduce, loops, expand and strip-debug, as processes and through the API.

python -m benchmarks.commands [--opt PROGRAM] [--large]

Each is timed beside the nearest thing that `opt` does with the same file, or else beside `check`.
Times are CPU time, with that of child processes.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

import scevsmt
from scevsmt.llvm.opt import find_opt

from .inputs import STB, clang_beside, standard_library, stb_library

RUNS = {"quick": ["--opt", "{opt}"], "long": ["--opt", "{opt}", "--large"]}
ROOT = Path(__file__).parent.parent
LOOP = """loop{i}:
  %i{i} = phi i32 [ 0, %{before} ], [ %next{i}, %loop{i} ]
  %next{i} = add nuw i32 %i{i}, 1
  %stay{i} = icmp ult i32 %next{i}, %n
  br i1 %stay{i}, label %loop{i}, label %after{i}
after{i}:
"""


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def milliseconds(work):
    """The least of three runs, if they are short."""
    times = []
    while len(times) < 3 and sum(times) < 0.7:
        start = cpu_seconds()
        work()
        times.append(cpu_seconds() - start)
    return 1000 * min(times)


def process(*command):
    def run():
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"{command} ended with status {done.returncode}: {done.stderr.decode()[:500]}")

    return run


def ours(*arguments):
    return process(sys.executable, "-m", "scevsmt", *arguments)


def chained_loops(functions, loops):
    labels = ["entry", *[f"after{i}" for i in range(loops)]]
    body = "".join(f"  br label %loop{i}\n" + LOOP.format(i=i, before=labels[i]) for i in range(loops))
    return "".join(f"define void @f{i}(i32 %n) {{\nentry:\n{body}  ret void\n}}\n" for i in range(functions))


def on_module(path, opt):
    """For each command: as a process, through the API, and its peer."""
    largest = max(scevsmt.loops(path), key=lambda each: len(each.flow.order) * bool(each.loops))
    at, name = largest.loops[-1].header, largest.name
    expression = f"{{i32 1,+,3}}<{at}>"
    return {
        "loops": (
            ours("loops", path),
            lambda: scevsmt.render_loops(scevsmt.loops(path)),
            process(opt, "-passes=print<loops>,print<regions>", "-disable-output", path),
        ),
        "strip-debug": (
            ours("strip-debug", path),
            lambda: scevsmt.strip_debug(path),
            process(opt, "-strip-debug", "-S", path),
        ),
        "expand": (
            ours("expand", path, "--function", name, "--at", at, expression),
            lambda: scevsmt.expand_expression(path, expression, at=at, function=name),
            process(opt, "-passes=verify", "-S", path),
        ),
    }


def rows_for(label, timings):
    for command, works in timings.items():
        whole, api, peer = map(milliseconds, works)
        yield [command, label, whole, api, peer, whole / peer, api / peer]


def other_rows(opt):
    rule, saved = ROOT / "examples/count.scev", ROOT / "counterexamples/stride-127.json"
    bug, many = ROOT / "tests/cases/bugs/count-unused-twin-phi/input.ll", "ult-*"
    yield from rows_for(
        "one rule",
        {
            "explain": (ours("explain", rule), lambda: scevsmt.explain(rule), ours("check", rule)),
            "replay": (
                ours("replay", saved),
                lambda: scevsmt.replay(saved),
                ours("check", "--filter=stride-127"),
            ),
        },
    )
    explain = (
        ours("explain", "-j1", "--filter", many),
        lambda: scevsmt.explain(options=scevsmt.Options(many, jobs=1)),
    )
    yield from rows_for(f"the rules {many}", {"explain": (*explain, ours("check", "-j1", "--filter", many))})
    reduce = ours("reduce", bug, "--opt", opt), lambda: scevsmt.reduce(bug, opt=opt)
    printer = process(opt, "-passes=print<scalar-evolution>", "-disable-output", bug)
    yield from rows_for("one loop", {"reduce": (*reduce, printer)})


def modules(opt, folder, is_large):
    yield ROOT / "examples/stride.ll"
    clang = clang_beside(opt)
    if clang is None or not STB.is_dir():
        print("Without clang and Debian's libstb-dev, no compiled input is timed.")
        return
    yield stb_library(clang, "dxt", ["-O3", "-g"], folder)
    yield stb_library(clang, "truetype", ["-O0"], folder)
    if is_large:
        yield stb_library(clang, "truetype", ["-O2", "-g"], folder)
        yield stb_library(clang, "image_write", ["-O3"], folder)
        yield standard_library(clang, ["-O0"], folder)
        yield standard_library(clang, ["-O2", "-g"], folder)


def scaling_rows(opt, folder):
    for label, sizes in (
        ("functions", [(50, 5), (500, 5)]),
        ("loops in one function", [(1, 200), (1, 2000)]),
    ):
        times = []
        for size in sizes:
            (path := Path(folder, "chain.ll")).write_text(chained_loops(*size))
            times.append({name: milliseconds(works[1]) for name, works in on_module(path, opt).items()})
        yield from (
            [name, label, small, times[1][name], times[1][name] / small] for name, small in times[0].items()
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opt")
    parser.add_argument("--large", action="store_true", help="also C and C++ modules of up to 10 MB")
    arguments = parser.parse_args()
    opt = find_opt(arguments.opt).program
    with tempfile.TemporaryDirectory() as folder:
        rows = list(other_rows(opt))
        for path in modules(opt, folder, arguments.large):
            rows += rows_for(f"{path.name}, {os.path.getsize(path) / 1000:.0f} kB", on_module(path, opt))
        headers = ["command", "input", "process, ms", "API, ms", "peer, ms", "process / peer", "API / peer"]
        print(
            tabulate(rows, headers, floatfmt=["", "", ".0f", ".0f", ".0f", ".1f", ".2f"]),
            end="\n\n",
            flush=True,
        )
        headers = ["API", "ten times the", "ms before", "ms after", "ratio"]
        print(tabulate(scaling_rows(opt, folder), headers, floatfmt=".1f"))


if __name__ == "__main__":
    main()
