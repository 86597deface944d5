"""Time eight hard rules against Z3, Bitwuzla and cvc5, at i8 and at i64: `python -m benchmarks.rules`.

Each time is the CPU time of one proof in a process of its own, which has loaded its solver and proved
something else, so that nothing is left from an earlier repetition.
"""

import multiprocessing
import signal
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from statistics import geometric_mean, median
from typing import NamedTuple

import click
from tabulate import tabulate

import scevsmt
from scevsmt.jobs.check import read_outlines

from .obligations import FAILURES, PRODUCT_STEP, query

RUNS = {"quick": ["--limit", "0.5"], "long": []}
REPETITIONS = 7
# No repetition starts once this much has been spent on one figure.
ENOUGH_SECONDS = 0.5
WARM_UP_RULE = "rule warm-up\n forall %a, %b : iN\n assume %b != 0\n claim (%a urem %b) <u %b"
WARM_UP_FAILURE = "(distinct b zero) (bvuge (bvurem a b) b)"

Prover = Callable[[str], bool]


def with_scevsmt(rule: str, widths: list[int] | None) -> bool:
    (result,) = scevsmt.check_text(rule, widths=widths).results
    return (result.verdict, result.widths) == ("proved", widths or "all")


def with_z3(text: str) -> bool:
    import z3

    solver = z3.SolverFor("QF_BV")
    solver.from_string(text)
    return bool(solver.check() == z3.unsat)


def with_bitwuzla(text: str) -> bool:
    import bitwuzla

    parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
    parser.parse(text, parse_only=True, parse_file=False)
    return bool(parser.bitwuzla().check_sat() == bitwuzla.Result.UNSAT)


def with_cvc5(text: str) -> bool:
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("incremental", "false")
    solver.setOption("solve-bv-as-int", "sum")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "query")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, parser.getSymbolManager())
    return bool(solver.checkSat().isUnsat())


PEERS = {"Z3": with_z3, "Bitwuzla": with_bitwuzla, "cvc5": with_cvc5}


class Timing(NamedTuple):
    seconds: float
    timed_out: bool = False

    def __str__(self) -> str:
        return f"{'>' * self.timed_out}{1000 * self.seconds:,.1f}"

    def over(self, ours: "Timing") -> str:
        return f"{'>' * self.timed_out}{self.seconds / ours.seconds:,.1f}"


def _time_once(prove: Prover, warm_up: str, text: str, limit: float, results: Connection) -> None:
    for _ in range(3):
        prove(warm_up)
    start = time.thread_time()
    # Its signal ends the process, whatever the solver is doing.
    signal.setitimer(signal.ITIMER_PROF, limit)
    if prove(text):
        results.send(time.thread_time() - start)


def measure(prove: Prover, warm_up: str, text: str, limit: float) -> Timing:
    times: list[float] = []
    results, sink = multiprocessing.Pipe(duplex=False)
    while len(times) < REPETITIONS and sum(times) < ENOUGH_SECONDS:
        child = multiprocessing.get_context("fork").Process(
            target=_time_once, args=(prove, warm_up, text, limit, sink)
        )
        child.start()
        child.join()
        if child.exitcode == -signal.SIGPROF:
            return Timing(limit, timed_out=True)
        if not results.poll():
            raise click.ClickException(f"a true rule was not proved:\n{text}")
        times.append(results.recv())
    return Timing(median(times))


def rule_texts() -> dict[str, str]:
    """Each rule of the catalogue, as a file of its own."""
    return {
        rule.name: "\n".join([f"rule {rule.name}", *[line.text for line in (*rule.shared, *rule.lines)]])
        for rule in read_outlines(None, scevsmt.Report())
    }


def compare(peer_width: int, own_widths: list[int] | None, limit: float) -> None:
    def peers(failure: str) -> list[Timing]:
        warm_up, text = query(WARM_UP_FAILURE, 4), query(failure, peer_width)
        return [measure(prove, warm_up, text, limit) for prove in PEERS.values()]

    def row(name: str, own: Timing, others: list[Timing]) -> list[object]:
        return [name, *map(str, (own, *others)), *[each.over(own) for each in (*others, min(others))]]

    def mean(column: tuple[Timing, ...]) -> Timing:
        return Timing(geometric_mean(each.seconds for each in column), any(each.timed_out for each in column))

    texts, prove = rule_texts(), partial(with_scevsmt, widths=own_widths)
    ours = {name: measure(prove, WARM_UP_RULE, texts[name], 60) for name in FAILURES}
    theirs = {name: peers(failure) for name, failure in FAILURES.items()}
    rows = [row(name, ours[name], theirs[name]) for name in FAILURES]
    means = [mean(column) for column in zip(*theirs.values())]
    rows.append(row("geometric mean", mean(tuple(ours.values())), means)[:-1])
    rows.append(row("(product, one induction step)", ours["product-of-recurrences"], peers(PRODUCT_STEP)))
    headers = ["rule", "scevsmt", *PEERS, *[f"x {name}" for name in (*PEERS, "best")]]
    print(f"\nscevsmt at {f'i{own_widths[0]}' if own_widths else 'all widths'}, its peers at i{peer_width}:")
    print(tabulate(rows, headers, disable_numparse=True, colalign=["left", *["right"] * len(headers[1:])]))


@click.command()
@click.option("--limit", default=5.0, show_default=True, help="Seconds of CPU time that a peer gets.")
def main(limit: float) -> None:
    print("Milliseconds of CPU time, then how many times faster scevsmt is. `>` marks a time-out.")
    compare(8, None, limit)
    compare(64, [64], limit)


if __name__ == "__main__":
    main()
