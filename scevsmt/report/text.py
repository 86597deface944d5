"""A report for a terminal."""

from collections import Counter
from textwrap import indent

from ..results import Report, Result, Trace, Verdict
from .wording import account, headline, plural, printable, totals


def trace_table(trace: Trace) -> str:
    from tabulate import tabulate

    alignment = ["right" if column else "left" for column in trace.columns]
    rows = [row + [""] * (len(alignment) - len(row)) for row in trace.rows]
    table = tabulate([trace.columns, *rows], tablefmt="plain", colalign=alignment, disable_numparse=True)
    return "\n".join(line.rstrip() for line in table.split("\n"))


def details(result: Result, *extra: tuple[str, str]) -> str:
    """One result on one screen."""
    found = result.counterexample
    lines = [*extra, ("claim", result.claim), *(account(result, found) if found else ())]
    lines += [("reason", result.reason)] if result.reason else []
    text = "\n".join(f"{label:<7} {value}" for label, value in lines)
    if found is not None and found.trace.rows:
        text += "\n\n" + trace_table(found.trace)
    return f"{result.unit}: {headline(result)}\n{indent(text, '  ')}"


def render_text(report: Report) -> str:
    claims = Counter((result.file, result.unit) for result in report.results)
    text = ""
    for result in report.results:
        if result.verdict is Verdict.PROVED and result.status() == 0 and not result.reason:
            which = f": {result.claim}" if claims[result.file, result.unit] > 1 else ""
            text += f"{result.unit}: {headline(result)}{which}\n"
        else:
            text += "\n" * (bool(text) and not text.endswith("\n\n")) + details(result) + "\n\n"
    surprises = [result for result in report.results if result.status()]
    text += "\n" * (bool(text) and not text.endswith("\n\n")) + totals(report)
    if surprises and len(report.results) > 1:
        text += f". {plural(len(surprises), 'claim')} not as expected:\n"
        text += "\n".join(
            f"  {each.file}{f':{each.line}' * bool(each.line)}: {each.unit}: {each.verdict}"
            for each in surprises
        )
    elif not surprises and set(report.summary()) - {Verdict.PROVED}:
        text += ", each as expected"
    return printable(text) + "\n"
