"""Bury each bug that an `opt` has in 500 instructions with debug information, and reduce it.

    python -m benchmarks.reduce --opt opt-22 FOLDER

Each subfolder has an `input.ll`, and a `case.json` with its `kind`, `verdict` and `wrong_versions`.
"""

import argparse
import json
import os
import random
import sys
import time
from pathlib import Path

from tabulate import tabulate

from scevsmt.llvm.opt import find_opt
from scevsmt.search.reduce import reduce_text
from tests.buried import bury

RUNS = {"quick": ["--opt", "{opt}", "tests/cases/bugs"]}
MAX_INSTRUCTIONS, MAX_SECONDS = 15, 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--opt")
    parser.add_argument("--only", default="*", help="a pattern for the subfolders")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--any-kind", action="store_true", help="do not say which kind of claim is false")
    parser.add_argument("--show", action="store_true", help="print each reduced function")
    arguments = parser.parse_args()
    opt, rows = find_opt(arguments.opt), []
    for path in sorted(arguments.folder.glob(f"{arguments.only}/case.json")):
        case = json.loads(path.read_text())
        if opt.release in case["wrong_versions"] and case["verdict"] == "refuted":
            text = bury(path.with_name("input.ll").read_text(), random.Random(arguments.seed))
            wall, cpu = time.monotonic(), sum(os.times()[:4])
            found = reduce_text(text, opt=opt.program, kind=None if arguments.any_kind else case["kind"])
            seconds = [time.monotonic() - wall, sum(os.times()[:4]) - cpu]
            kind = found.report.results[0].kind
            rows.append([path.parent.name, kind, found.original_size, found.size, found.attempts, *seconds])
            if arguments.show:
                print(found.ir, flush=True)
    print(tabulate(rows, ["bug", "kind", "from", "to", "attempts", "seconds", "CPU"], floatfmt=".1f"))
    return any(row[3] > MAX_INSTRUCTIONS or row[5] > MAX_SECONDS for row in rows)


if __name__ == "__main__":
    sys.exit(main())
