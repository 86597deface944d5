"""A report for a terminal."""

from collections import Counter
from itertools import zip_longest
from textwrap import indent

from ..results import Counterexample, Report, Result, Trace, Verdict
from .wording import account, headline, place, plural, printable, totals


def is_numeric(trace: Trace, column: int) -> bool:
    """Whether a column holds values, which line up on the right, and not names or remarks."""
    return trace.columns[column] not in ("", "block", "values")


def trace_table(trace: Trace) -> str:
    from tabulate import tabulate

    alignment = ["right" if is_numeric(trace, column) else "left" for column in range(len(trace.columns))]
    rows = [row + [""] * (len(alignment) - len(row)) for row in trace.rows]
    table = tabulate([trace.columns, *rows], tablefmt="plain", colalign=alignment, disable_numparse=True)
    return "\n".join(line.rstrip() for line in table.split("\n"))


def traces_of(found: Counterexample) -> list[tuple[str, Trace]]:
    """The run, or for a refinement the runs before and after the change, each under its title."""
    if found.trace_after is None:
        return [("", found.trace)] if found.trace.rows else []
    return [each for each in [("before", found.trace), ("after", found.trace_after)] if each[1].rows]


def side_by_side(traces: list[tuple[str, Trace]]) -> str:
    tables = [[title] * bool(title) + printable(trace_table(trace)).split("\n") for title, trace in traces]
    widths = [max(map(len, table)) for table in tables]
    rows = zip_longest(*tables, fillvalue="")
    return "\n".join("  |  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def details(result: Result, *extra: tuple[str, str]) -> str:
    """One result on one screen."""
    found = result.counterexample
    lines = [*extra, ("claim", result.claim), *(account(result, found) if found else ())]
    lines += [("reason", result.reason)] if result.reason else []
    text = "\n".join(f"{label:<7} {value}" for label, value in lines)
    if found is not None:
        parts = [text, (found.diff or "").rstrip("\n"), side_by_side(traces_of(found))]
        text = "\n\n".join(filter(None, parts))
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
        text += "\n".join(f"  {place(each)}: {each.unit}: {each.verdict}" for each in surprises)
    elif not surprises and set(report.summary()) - {Verdict.PROVED}:
        text += ", each as expected"
    return printable(text) + "\n"
