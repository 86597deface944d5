"""How many of the functions that a pass changes are decided, and how long that takes beside `opt`.

python -m benchmarks.passes PATH... [--pass PIPELINE] [--before PIPELINE] [--opt PROGRAM]
"""

import argparse
import subprocess
from pathlib import Path

import scevsmt
from benchmarks.audit import cpu_seconds
from scevsmt.results import UNDECIDED

RUNS = {"quick": ["{lit}", "--opt", "{opt}"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--pass", dest="pipeline", default="indvars")
    parser.add_argument("--before")
    parser.add_argument("--opt", default="opt-22")
    arguments = parser.parse_args()
    files = [file for path in arguments.paths for file in (sorted(path.rglob("*.ll")) or [path])]

    start = cpu_seconds()
    for file in files:
        passes = ",".join(filter(None, (arguments.before, arguments.pipeline)))
        subprocess.run([arguments.opt, f"-passes={passes}", "-S", file], capture_output=True, check=False)
    peer, start = cpu_seconds() - start, cpu_seconds()
    options = scevsmt.Options(jobs=1)
    report = scevsmt.audit(
        files, opt=arguments.opt, pipeline=arguments.pipeline, before=arguments.before, options=options
    )
    own = cpu_seconds() - start

    decided = [result for result in report.results if result.verdict not in UNDECIDED]
    share = len(decided) / max(len(report.results), 1)
    print(f"{arguments.pipeline} changes {len(report.results)} functions; {share:.1%} are decided")
    print(", ".join(f"{count} {verdict}" for verdict, count in report.summary().items()))
    for result in decided:
        if result.counterexample is not None:
            print(f"  {result.verdict}: {Path(result.file).name} @{result.unit}")
    print(f"audit: {own:.1f} s of CPU; opt: {peer:.1f} s; the audit takes {own / peer:.1f} times that")


if __name__ == "__main__":
    main()
