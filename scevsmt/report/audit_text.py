"""An audit for a terminal: the totals, then what failed, then what is open."""

from collections import Counter

from tabulate import tabulate

from ..results import KINDS, UNDECIDED, LostClaim, Report, Result, Verdict
from .text import details
from .wording import clipped, place, plural, printable, totals

MAX_LISTED = 6
MAX_OPEN = 30
MAX_CLAIM_LENGTH = 110


def counts_by_kind(report: Report) -> dict[str, list[int]]:
    """For each kind that occurs, how many claims have each verdict of the report's summary."""
    counts = Counter((result.kind, result.verdict) for result in report.results)
    verdicts = list(report.summary())
    kinds = [*KINDS, *[kind for kind, _ in counts]]
    rows = {kind: [counts[kind, verdict] for verdict in verdicts] for kind in kinds}
    return {kind: row for kind, row in rows.items() if any(row)}


def summary_table(report: Report) -> str:
    summary = report.summary()
    rows = [[kind, *row] for kind, row in counts_by_kind(report).items()] + [["total", *summary.values()]]
    return tabulate(rows, ["kind", *summary], tablefmt="simple", intfmt=",")


def by_cause(results: list[Result]) -> list[list[Result]]:
    """The failed claims in groups, each led by its cause. Groups that hold a refutation come first."""
    groups: dict[tuple[str, str, str | None], list[Result]] = {}
    for result in results:
        if result.counterexample is not None:
            groups.setdefault((result.file, result.unit, result.cause), []).append(result)
    led = [sorted(group, key=lambda each: each.title != each.cause) for group in groups.values()]
    return sorted(led, key=lambda group: all(each.verdict is not Verdict.REFUTED for each in group))


def brief(each: Result | LostClaim) -> str:
    claim = clipped(each.claim, MAX_CLAIM_LENGTH)
    return " ".join(filter(None, [each.kind, each.subject and f"of {each.subject}:", claim]))


def _capped(lines: list[str], limit: int | None) -> str:
    more = (
        [f"  and {len(lines) - limit} more; --all lists them"] if limit is not None and lines[limit:] else []
    )
    return "\n".join(lines[:limit] + more)


def _group(results: list[Result], everything: bool) -> str:
    first = results[0]
    where = place(first) + (f", from {first.location}" if first.location else "")
    text = details(first, ("at", where), ("about", f"{first.kind} of {first.subject}"))
    rest = [f"  {place(each)}: {each.verdict}: {brief(each)}" for each in results if each is not first]
    if rest:
        text += f"\n\n  {plural(len(rest), 'more claim')} with the same cause:\n"
        text += _capped(rest, None if everything else MAX_LISTED)
    return text


def render_audit(report: Report, everything: bool) -> str:
    sections = [summary_table(report)] if report.results else []
    groups = by_cause(report.results)
    sections += [_group(group, everything) for group in groups]
    undecided = [
        f"  {place(each)}: {each.unit}: {brief(each)}\n    {each.verdict}: {each.reason}"
        for each in report.results
        if each.verdict in UNDECIDED
    ]
    lost = [f"  {place(each)}: {each.unit}: {brief(each)}" for each in report.lost]
    proved = [
        f"  {place(each)}: {each.unit}: {brief(each)}"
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
    ending = totals(report) + causes if report.results or report.interrupted else "Nothing new"
    return printable("\n\n".join([*sections, ending])) + "\n"
