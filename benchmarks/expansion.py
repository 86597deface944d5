"""Expand random expressions; verify each module with `opt`, and compare its values under `lli`.

python -m benchmarks.expansion --count 200
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from scevsmt.jobs.expand import expand_expression
from tests.random_expansions import NEST, VISITS, random_arguments, random_expression, values_under_lli

RUNS = {"long": ["--count", "200"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", default="22")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--depth", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=5)
    arguments = parser.parse_args()
    source, totals = random.Random(arguments.seed), Counter(wrong=0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "nest.ll")
        path.write_text(NEST)
        for _ in range(arguments.count):
            (text, value), place = random_expression(source, arguments.depth), source.choice(list(VISITS))
            calls = [random_arguments(source) for _ in range(4)]
            expansion = expand_expression(path, text, at=place, timeout=arguments.timeout)
            totals[("proved", "refused", "", "undecided")[expansion.exit_status]] += 1
            if expansion.exit_status:
                print(f"{text} at {place}: {[str(result.verdict) for result in expansion.results]}")
            if expansion.ir is not None:
                verify = [f"opt-{arguments.release}", "-passes=verify", "-disable-output"]
                subprocess.run(verify, input=expansion.ir, text=True, check=True)
                due = [value(call | visit) for call in calls for visit in VISITS[place]]
                totals["wrong"] += values_under_lli(f"lli-{arguments.release}", expansion.ir, calls) != due
    print(f"{dict(totals)} in {time.process_time():.1f} s of CPU")
    return bool(totals["wrong"] or totals["refused"])


if __name__ == "__main__":
    sys.exit(main())
