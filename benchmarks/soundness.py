"""Compare verdicts with brute force on random functions, mutated rules and edited output of `indvars`.

Each seed stands alone, so runs over different seeds can be added up: see `--tally`.
"""

import json
import sys
import time
import traceback
from collections import Counter
from importlib import import_module
from itertools import count
from pathlib import Path

import click
from tabulate import tabulate

RUNS = {"quick": ["--seconds", "20"], "long": ["--seconds", "600"]}
SOURCES = {"functions": "trials", "rules": "catalogue", "changes": "changes"}
VERDICTS = ("proved", "refuted", "poison-only", "vacuous", "unknown", "unsupported")


def run(source, first_seed, seconds):
    trials, totals, faults = import_module(f"tests.brute_force.{SOURCES[source]}").trials, Counter(), 0
    for seed in count(first_seed):
        try:
            found = list(trials(seed))
        except Exception:
            # A fault of the checker or of the trial itself must not cost a long run its counts.
            found, faults = [], faults + 1
            print(f"; seed {seed} crashed\n{traceback.format_exc()}", flush=True)
        for trial in found:
            truth = "true" if trial.is_true else "false"
            totals[f"route|{trial.route}|{truth}|{trial.verdict}"] += 1
            totals.update([f"kind|{trial.kind}|{truth}", *[f"has|{each}|{truth}" for each in trial.features]])
            if trial.fault:
                faults += 1
                print(f"; seed {seed}, {trial.fault}: {trial.claim}\n{trial.text}", flush=True)
        if time.process_time() > seconds:
            seeds = f"{source} {first_seed} to {seed}"
            return {"seeds": seeds, "seconds": time.process_time(), "faults": faults, "totals": totals}
    return None


def show(runs):
    totals = sum((Counter(each["totals"]) for each in runs), Counter())
    keys = sorted(key.split("|") for key in totals)
    routes = dict.fromkeys((key[1], key[2]) for key in keys if key[0] == "route")
    rows = [[*row, *[totals[f"route|{row[0]}|{row[1]}|{each}"] for each in VERDICTS]] for row in routes]
    print(tabulate(rows, ["asked by", "brute force", *VERDICTS]), end="\n\n")
    for group in ("kind", "has"):
        names = dict.fromkeys(key[1] for key in keys if key[0] == group)
        rows = [[name, *[totals[f"{group}|{name}|{truth}"] for truth in ("true", "false")]] for name in names]
        print(tabulate(rows, [group, "true", "false"]), end="\n\n")
    claims = sum(n for key, n in totals.items() if key.startswith("route|"))
    seconds, faults = (sum(each[key] for each in runs) for key in ("seconds", "faults"))
    print("Seeds:", ", ".join(each["seeds"] for each in runs))
    print(f"{claims} claims in {seconds:.0f} s of CPU time, {faults} faults")


@click.command()
@click.option("--source", type=click.Choice(list(SOURCES)), default="functions", show_default=True)
@click.option("--seconds", default=60.0, show_default=True, help="Start no seed after this much CPU time.")
@click.option("--seed", "first_seed", default=0, show_default=True, help="The first seed.")
@click.option(
    "--tally",
    type=click.Path(path_type=Path),
    help="Add the counts to this file, and show all that it holds.",
)
def main(source, seconds, first_seed, tally):
    """Print each wrong verdict with its input, then the totals. The exit status is 1 if any was wrong."""
    this = run(source, first_seed, seconds)
    if tally:
        with tally.open("a") as file:
            print(json.dumps(this), file=file)
    show([json.loads(line) for line in tally.read_text().splitlines()] if tally else [this])
    sys.exit(this["faults"] > 0)


if __name__ == "__main__":
    main()
