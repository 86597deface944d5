"""How fast `hunt` goes beside `opt` alone, and how many bugs it finds in how long.

The rate is in CPU time on one core, with `opt`, the solver and reduction included. The other parts are real
hunts by the clock, on every core, so they need a quiet machine. The exit status is 1 if a finding does not
stand, or if Dask finds something else.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scevsmt import Options, audit, hunt
from scevsmt.llvm.opt import SCEV_PRINTER, find_opt
from scevsmt.search.hunt.campaign import GENERATED_BATCH
from scevsmt.search.hunt.cases import module_text
from scevsmt.search.hunt.ledger import Ledger
from scevsmt.search.hunt.target import Target
from scevsmt.search.hunt.tasks import Batch, reduce_hit, screen_batch

RUNS = {"quick": ["--opt", "{opt}", "--functions", "10000", "rate"], "long": ["--opt", "{opt}"]}
SHORT_SECONDS, OLD_SECONDS, CLUSTER_FUNCTIONS = 40, 60, 6000


def cpu_seconds():
    return sum(os.times()[:4])


def rate(arguments):
    """The steps that a hunt's one worker takes, here in this process so that they can be timed."""
    target, ledger, screening = Target(find_opt(arguments.opt), None, (), 60), Ledger(), 0.0
    start = cpu_seconds()
    for first in range(0, arguments.functions, GENERATED_BATCH):
        indices = range(first, min(first + GENERATED_BATCH, arguments.functions))
        batch, before = Batch(target, arguments.seed, (), indices, None, 600), cpu_seconds()
        ledger.add_batch(screen_batch(batch))
        screening += cpu_seconds() - before
        for hit in list(ledger.pending):
            ledger.add_reduced(hit, reduce_hit((target, hit, 60)))
    whole = arguments.functions / (cpu_seconds() - start)
    text, start = module_text([batch.case(index) for index in indices]), cpu_seconds()
    target.opt.run(text, SCEV_PRINTER, ["-disable-output"], 60, "")
    alone = len(indices) / (cpu_seconds() - start)
    print(f"{ledger.tally}\nscreening: {arguments.functions / screening:.0f} functions a second")
    print(f"with reduction: {whole:.0f} functions a second, {whole / alone:.2f} of the rate of opt alone")
    return True


def shown_by_lli(reproducer, opt):
    """What the reproducer prints, or its reason for printing nothing."""
    if reason := re.search(r"lli cannot show this: .*", reproducer.read_text()):
        return reason[0]
    lli = shutil.which("lli".join(opt.rsplit("opt", 1))) or "lli"
    done = subprocess.run([lli, reproducer], capture_output=True, text=True, timeout=60, check=False)
    return "; ".join(done.stdout.splitlines()[-2:]) or done.stderr.strip()


def timed_hunt(opt, seed, seconds, pipeline=None):
    """Prints each finding, with when its file first had a reduced function and what an audit says of it."""
    options, start, firsts = Options(timeout=10), time.monotonic(), {}
    with tempfile.TemporaryDirectory() as folder:

        def note_files(_tally, _bugs):
            for path in Path(folder).glob("*.ll"):
                firsts.setdefault(path.name, time.monotonic() - start)

        found = hunt(
            opt=opt,
            pipeline=pipeline,
            seed=seed,
            seconds=seconds,
            folder=folder,
            options=options,
            progress=note_files,
        )
        each_core = found.tally.functions / found.seconds / options.workers
        print(f"{found.report.versions.get('llvm')}, {found.seconds:.1f} s of {seconds:g}: {found.tally}")
        print(f"{each_core:.0f} functions a second for each of {options.workers} workers, by the clock")
        all_stand = not found.report.errors
        for finding in found.findings:
            path = Path(folder, finding.result.file)
            results = audit(path, opt=opt, pipeline=pipeline, options=Options(jobs=1)).results
            stands = any(each.verdict == "refuted" and each.kind == finding.result.kind for each in results)
            all_stand &= stands or finding.result.kind in ("crash", "hang")
            known = ", ".join(finding.known) or "new"
            print(f"{firsts[path.name]:6.0f} s {finding.hits:5} hits  {finding.cause} ({known}): ", end="")
            print("refuted again" if stands else f"NOT REFUTED AGAIN\n{finding.ir}")
            if pipeline and stands:
                print(
                    f"{'':20}lli: {shown_by_lli(path.with_suffix('.repro.ll'), found.report.opt_command[0])}"
                )
            if stands and not finding.known:
                print(finding.ir)
    print(f"{len(found.findings)} distinct causes", *found.report.notes, *found.report.errors, sep="\n")
    return all_stand


def old(arguments):
    """LLVM 12's ceiling division is `count-lt-rounding-overflow`."""
    if not shutil.which(arguments.old_opt):
        print(f"skipped: {arguments.old_opt} is not here; name it with --old-opt")
        return True
    return timed_hunt(arguments.old_opt, arguments.seed, OLD_SECONDS)


def dask(arguments):
    from distributed import LocalCluster

    def findings(options):
        found = hunt(opt=arguments.opt, seed=arguments.seed, functions=CLUSTER_FUNCTIONS, options=options)
        return [(each.cause, each.index, each.hits, each.ir) for each in found.findings]

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = findings(Options(timeout=10, scheduler=cluster.scheduler_address))
    local = findings(Options(timeout=10))
    is_same = remote == local
    print(f"{len(remote)} findings on two Dask workers: {'the same as' if is_same else 'NOT'} the local ones")
    for finding in sorted(set(remote) ^ set(local)):
        print("Dask:" if finding in remote else "local:", *finding)
    return is_same


PARTS = {
    "rate": rate,
    "short": lambda arguments: timed_hunt(arguments.opt, arguments.seed, SHORT_SECONDS),
    "long": lambda arguments: timed_hunt(arguments.opt, arguments.seed + 1, arguments.seconds),
    "old": old,
    "dask": dask,
    "pass": lambda arguments: timed_hunt(arguments.opt, arguments.seed, arguments.pass_seconds, "indvars"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all")
    parser.add_argument("--opt")
    parser.add_argument(
        "--old-opt", default=f"{os.environ.get('SCEVSMT_LLVM_12', '/usr/lib/llvm-12')}/bin/opt"
    )
    parser.add_argument("--seed", type=int, default=1001)
    parser.add_argument("--functions", type=int, default=40_000, help="for the rate")
    parser.add_argument("--seconds", type=float, default=600, help="for the long hunt")
    parser.add_argument("--pass-seconds", type=float, default=60, help="for the hunt in indvars")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    is_right = True
    for part in arguments.parts or PARTS:
        print(f"\n== {part}", flush=True)
        is_right &= PARTS[part](arguments)
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
