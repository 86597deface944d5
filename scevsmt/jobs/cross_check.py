"""Have cvc5 decide each query again, from the very text that `--smtlib` writes."""

from collections import Counter
from dataclasses import replace
from importlib.metadata import version

from ..results import Query, Report, Result, Verdict
from ..source import InputError
from .executors import open_executor
from .options import Options
from .outcome import queries_of, with_queries
from .workers import Lost

# cvc5 is asked to stop at its limit, and its process is killed this much later.
GRACE_SECONDS = 2.0
MAX_SECONDS = 10.0
DISPUTED = "Z3 and cvc5 disagree about a query that the verdict may rest on"


def ask_cvc5(task: tuple[str, float]) -> tuple[str, str]:
    """The answer, and cvc5's message if that is `error`."""
    import cvc5

    script, seconds = task
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("tlimit-per", str(max(int(seconds * 1000), 1)))
    solver.setOption("strict-parsing", "true")
    solver.setOption("incremental", "false")
    parser = cvc5.InputParser(solver)
    # The answer is compared here. Left to itself, cvc5 would abort on one that it does not expect.
    script = script.replace("\n(set-info :status unsat)\n", "\n")
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "query")
    output = ""
    try:
        while not (command := parser.nextCommand()).isNull():
            output += command.invoke(solver, parser.getSymbolManager())
    except RuntimeError as error:
        return "error", str(error)
    answer = output.partition(" ")[0].strip()
    return (answer, "") if answer in ("unsat", "sat", "unknown") else ("error", output.strip())


def _answers(queries: list[Query], report: Report, options: Options) -> dict[Query, tuple[str, str]]:
    """Always in local workers, even one, since nothing else can stop a solver that hangs."""
    seconds = min(options.timeout, MAX_SECONDS)
    answers: dict[Query, tuple[str, str]] = {}
    try:
        with open_executor(replace(options, scheduler=None)) as executor:
            futures = [
                executor.submit(ask_cvc5, (q.script, seconds), seconds + GRACE_SECONDS) for q in queries
            ]
            for query, future in zip(queries, futures):
                outcome = executor.outcome(future)
                answers[query] = ("unknown", "") if isinstance(outcome, Lost) else outcome
                if options.progress is not None:
                    options.progress(len(answers), len(queries))
    except KeyboardInterrupt:
        report.interrupted = True
    return answers


def cross_check(report: Report, options: Options) -> None:
    """A query that cvc5 contradicts or cannot read is an error of the report."""
    report.versions["cvc5"] = version("cvc5")
    first_user = {query: result for result in reversed(report.results) for query in queries_of(result)}
    queries = list(reversed(first_user))
    answers = _answers(queries, report, options) if queries else {}
    for query, (answer, message) in answers.items():
        if answer in ("sat", "error"):
            report.errors.append(_complaint(query, first_user[query], answer, message))
    checked = {query: replace(query, cvc5=answer) for query, (answer, _) in answers.items()}
    results = [with_queries(result, checked) for result in report.results]
    disputed = {(result.file, result.unit) for result in results if _is_contradicted(result)}
    report.results = [_withdrawn(each) if (each.file, each.unit) in disputed else each for each in results]
    counts = Counter(answer for answer, _ in answers.values())
    report.notes.append(
        f"cvc5 confirms {counts['unsat']} of {len(queries)} queries, contradicts {counts['sat']}, "
        f"and leaves {len(queries) - counts['unsat'] - counts['sat']} undecided."
    )


def _complaint(query: Query, result: Result, answer: str, message: str) -> InputError:
    which = f"{query.file or 'a query'} of {result.unit}, `{result.claim}`"
    cause = (
        f"THE SOLVERS DISAGREE: Z3 says unsat and cvc5 says sat about {which}"
        if answer == "sat"
        else f"cvc5 cannot read {which} ({message})"
    )
    advice = "please report it" + " with the queries that --smtlib writes" * (query.file is None)
    return InputError(f"{cause}; {advice}", result.file, result.line)


def _is_contradicted(result: Result) -> bool:
    return any(query.cvc5 == "sat" for query in queries_of(result))


def _withdrawn(result: Result) -> Result:
    """A result of a rule or function that has a disputed query, which may have proved a lemma."""
    if _is_contradicted(result) or (result.evidence and "earlier claims" in result.evidence.rests_on):
        return replace(result, verdict=Verdict.UNKNOWN, widths=[], reason=DISPUTED, counterexample=None)
    return result
