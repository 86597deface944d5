"""How fast `hunt` goes on one core, beside `opt` alone and `audit`, and when it finds each cause.

Usage: python -m benchmarks.hunt [--opt PROGRAM] [--seed N] [--functions N]
Times are CPU seconds, with those of `opt`, so a busy machine changes them little.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from scevsmt import Options, audit
from scevsmt.llvm.opt import SCEV_PRINTER, find_opt
from scevsmt.search.hunt.campaign import GENERATED_BATCH
from scevsmt.search.hunt.ledger import Ledger
from scevsmt.search.hunt.screen import module_text
from scevsmt.search.hunt.target import Target
from scevsmt.search.hunt.tasks import Batch, known_causes, reduce_hit, screen_batch

AUDITED = 20


def cpu_seconds():
    return sum(os.times()[:4])


def hunt_rate(target, seed, functions):
    """The steps that a hunt's one worker takes, here in this process so that they can be timed."""
    start, ledger, seen = cpu_seconds(), Ledger(), set()
    known = known_causes(target)
    for first in range(0, functions, GENERATED_BATCH):
        indices = range(first, min(first + GENERATED_BATCH, functions))
        ledger.add_batch(screen_batch(Batch(target, seed, (), indices, None, 600)))
        for hit in list(ledger.pending):
            ledger.add_reduced(hit, reduce_hit((target, hit, 60)))
        for finding in ledger.findings(known):
            if finding.cause not in seen:
                seen.add(finding.cause)
                print(f"{cpu_seconds() - start:6.1f} s  {finding.cause}  {finding.known or ''}", flush=True)
    print(ledger.tally)
    for finding in ledger.findings(known):
        print(f"\n{finding.cause}: {finding.hits} hits; {finding.result.title}\n{finding.ir}", flush=True)
    return functions / (cpu_seconds() - start)


def peer_rates(target, seed):
    batch = Batch(target, seed, (), range(GENERATED_BATCH), None, 0)
    cases = [batch.case(index) for index in batch.indices]
    command = [target.opt.program, f"-passes={SCEV_PRINTER}", "-disable-output"]
    start = cpu_seconds()
    subprocess.run(command, input=module_text(cases), text=True, capture_output=True, check=True)
    middle = cpu_seconds()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "batch.ll").write_text(module_text(cases[:AUDITED]))
        audit(folder, opt=target.opt.program, options=Options(jobs=1, timeout=2))
    return len(cases) / (middle - start), AUDITED / (cpu_seconds() - middle)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opt")
    parser.add_argument("--seed", type=int, default=1001)
    parser.add_argument("--functions", type=int, default=20_000)
    arguments = parser.parse_args()
    target = Target(find_opt(arguments.opt), None, (), 10)
    rate = hunt_rate(target, arguments.seed, arguments.functions)
    alone, audited = peer_rates(target, arguments.seed)
    print(
        f"hunt: {rate:.0f} functions a second: {rate / alone:.2f} of opt alone, {rate / audited:.0f} x audit"
    )


if __name__ == "__main__":
    main()
