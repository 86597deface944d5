"""Compare `loops` and `strip-debug` with `opt`, on the `.ll` files of some folders and on random graphs.

python -m benchmarks.structure --opt opt-22 --graphs 5000 FOLDER...
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from scevsmt.jobs.loops import loops
from scevsmt.jobs.strip_debug import strip_debug
from tests.region_oracle import llvm_loops, llvm_regions, our_loops, our_regions, random_function

RUNS = {
    "quick": ["--opt", "{opt}", "--graphs", "300"],
    "long": ["--opt", "{opt}", "--graphs", "5000", "{lit}"],
}


def printed(opt, text, *arguments):
    done = subprocess.run([opt, "-S", *arguments], input=text, capture_output=True, text=True, check=True)
    # The order in which a block's predecessors are listed depends on how the module was read.
    return [line.partition("; preds")[0] for line in done.stdout.split("\n")]


def timed(seconds, key, work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    seconds[key] += time.perf_counter() - start
    return result


def compare(opt, path, totals, seconds):
    structures = timed(seconds, "loops", loops, path)
    theirs = [timed(seconds, "opt loops", printer, opt, path) for printer in (llvm_loops, llvm_regions)]
    for structure, their_loops, their_regions in zip(structures, *theirs, strict=True):
        totals.update(functions=1, loops=len(their_loops), regions=len(their_regions))
        if (our_loops(structure), our_regions(structure)) != (their_loops, their_regions):
            totals["disagreements"] += 1
            print(f"{path}: {structure.name} differs")
    ours = timed(seconds, "strip-debug", strip_debug, path)
    if printed(opt, ours) != timed(
        seconds, "opt strip-debug", printed, opt, path.read_text(), "-strip-debug"
    ):
        totals["disagreements"] += 1
        print(f"{path}: stripping differs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--opt", default="opt-22")
    parser.add_argument("--graphs", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    totals, seconds = Counter(disagreements=0), Counter()
    with tempfile.TemporaryDirectory() as folder:
        paths = [path for each in arguments.folders for path in sorted(each.rglob("*.ll"))]
        if arguments.graphs:
            source = random.Random(arguments.seed)
            paths.append(Path(folder, "random.ll"))
            paths[-1].write_text("".join(random_function(f"f{i}", source) for i in range(arguments.graphs)))
        for path in paths:
            compare(arguments.opt, path, totals, seconds)
    print(f"{len(paths)} files: {dict(totals)}")
    for command in ("loops", "strip-debug"):
        print(f"{command}: {seconds[command] / seconds[f'opt {command}']:.2f} times the time of opt")
    return bool(totals["disagreements"])


if __name__ == "__main__":
    sys.exit(main())
