"""An audit for a terminal: the totals, then what failed, then what is open."""

from collections import Counter

from tabulate import tabulate

from ..results import KINDS, UNDECIDED, LostClaim, Report, Result, Verdict
from .text import details
from .wording import plural, printable, totals

MAX_LISTED = 6
MAX_OPEN = 30
MAX_CLAIM_LENGTH = 110


def summary_table(report: Report) -> str:
    counts = Counter((result.kind, result.verdict) for result in report.results)
    verdicts = list(report.summary())
    rows = [[kind, *[counts[kind, verdict] for verdict in verdicts]] for kind in KINDS]
    rows = [row for row in rows if any(row[1:])] + [["total", *report.summary().values()]]
    return tabulate(rows, ["kind", *verdicts], tablefmt="simple", intfmt=",")


def _place(each: Result | LostClaim) -> str:
    return f"{each.file}:{each.line}" if each.line else each.file


def _brief(each: Result | LostClaim) -> str:
    claim = each.claim if len(each.claim) <= MAX_CLAIM_LENGTH else f"{each.claim[:MAX_CLAIM_LENGTH]}..."
    return " ".join(filter(None, [each.kind, each.subject and f"of {each.subject}:", claim]))


def _capped(lines: list[str], limit: int | None) -> str:
    more = (
        [f"  and {len(lines) - limit} more; --all lists them"] if limit is not None and lines[limit:] else []
    )
    return "\n".join(lines[:limit] + more)


def _group(results: list[Result], everything: bool) -> str:
    first = next((result for result in results if result.title == result.cause), results[0])
    where = _place(first) + (f", from {first.location}" if first.location else "")
    text = details(first, ("at", where), ("about", f"{first.kind} of {first.subject}"))
    rest = [f"  {_place(each)}: {each.verdict}: {_brief(each)}" for each in results if each is not first]
    if rest:
        text += f"\n\n  {plural(len(rest), 'more claim')} with the same cause:\n"
        text += _capped(rest, None if everything else MAX_LISTED)
    return text


def render_audit(report: Report, everything: bool) -> str:
    sections = [summary_table(report)] if report.results else []
    groups: dict[tuple[str, str, str | None], list[Result]] = {}
    for result in report.results:
        if result.counterexample is not None:
            groups.setdefault((result.file, result.unit, result.cause), []).append(result)
    ordered = sorted(
        groups.values(), key=lambda group: all(each.verdict is not Verdict.REFUTED for each in group)
    )
    sections += [_group(group, everything) for group in ordered]
    undecided = [
        f"  {_place(each)}: {each.unit}: {_brief(each)}\n    {each.verdict}: {each.reason}"
        for each in report.results
        if each.verdict in UNDECIDED
    ]
    lost = [f"  {_place(each)}: {each.unit}: {_brief(each)}" for each in report.lost]
    proved = [
        f"  {_place(each)}: {each.unit}: {_brief(each)}"
        for each in report.results
        if everything and each.verdict is Verdict.PROVED
    ]
    for title, lines in (
        ("Not decided:", undecided),
        ("No longer claimed, or weaker than in the base:", lost),
        ("Proved:", proved),
    ):
        sections += [f"{title}\n{_capped(lines, None if everything else MAX_OPEN)}"] if lines else []
    causes = f". The failures have {plural(len(groups), 'cause')}" if groups else ""
    ending = totals(report) + causes if report.results else "No new claims"
    return printable("\n\n".join([*sections, ending])) + "\n"
