"""Compare verdicts with brute force on random functions: `python -m benchmarks.soundness`."""

import sys
import time
from collections import Counter
from itertools import count

import click
from tabulate import tabulate

from tests.brute_force.trials import trials


@click.command()
@click.option(
    "--seconds", default=60.0, show_default=True, help="Start no function after this much CPU time."
)
@click.option("--seed", "first_seed", default=0, show_default=True, help="The first function's seed.")
@click.option("--show-undecided", is_flag=True, help="Also print each rule that was left undecided.")
def main(seconds, first_seed, show_undecided):
    """Print each wrong verdict as a rule, then the totals. The exit status is 1 if any was wrong."""
    totals, faults = Counter(), 0
    for seed in count(first_seed):
        if time.process_time() > seconds:
            break
        for trial in trials(seed):
            totals[trial.is_true, trial.verdict] += 1
            faults += trial.fault is not None
            if trial.fault or (show_undecided and trial.verdict in ("unknown", "unsupported")):
                truth = "true" if trial.is_true else "false"
                print(
                    f"; {trial.fault or f'{trial.verdict}, and {truth}'}: {trial.claim}\n{trial.rule}",
                    flush=True,
                )
    rows = [["true" if is_true else "false", verdict, n] for (is_true, verdict), n in sorted(totals.items())]
    print(tabulate(rows, ["brute force", "verdict", "claims"]))
    print(f"\nSeeds {first_seed} to {seed - 1}: {totals.total()} claims, {faults} faults")
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
