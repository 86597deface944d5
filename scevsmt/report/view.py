"""A result document, arranged as Markdown, LaTeX, HTML and JUnit all present it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from textwrap import dedent

from ..documents import Document, report_from_json
from ..results import OPT_FAILURES, Result, Trace, Verdict
from .audit_text import by_cause, counts_by_kind
from .text import traces_of
from .wording import account, headline, place, plural, shell_command

# The order in which a reader wants to hear of them.
SEVERITY = (
    *(Verdict.REFUTED, Verdict.VACUOUS, Verdict.POISON_ONLY),
    *(Verdict.UNKNOWN, Verdict.UNSUPPORTED, Verdict.PROVED),
)
_PROGRAMS = {"z3": "Z3", "llvm": "LLVM", "base": "base LLVM"}
_PROSE_LINE = re.compile(r"\s*(rule|about|source|expect)\s")


@dataclass(frozen=True)
class Listing:
    """A rule or a function. `marked` are the indices of the lines that a failed claim is about."""

    lines: list[str]
    marked: list[int]

    def excerpt(self, limit: int) -> "Listing":
        """About `limit` lines from just above the first mark, with a comment for what is left out."""
        if len(self.lines) <= limit:
            return self
        start = max(0, min(min(self.marked, default=0) - limit // 4, len(self.lines) - limit))
        rest = len(self.lines) - start - limit
        above = [f"; ... {plural(start, 'line')}"] * bool(start)
        below = [f"; ... {plural(rest, 'line')}"] * bool(rest)
        marked = [index - start + len(above) for index in self.marked if start <= index < start + limit]
        return Listing(above + self.lines[start : start + limit] + below, marked)


def _marks(lines: list[str], result: Result) -> list[int]:
    """The claim, and the instruction or the loop that is its subject."""
    subject = result.subject
    starts = (f"{subject} =", f"{subject[1:]}:", f"loop {subject} ") if subject else ()
    claim = ["claim", *result.claim.split()]
    return [
        index
        for index, line in enumerate(lines)
        if f"{line.lstrip()} ".startswith(starts) or ("claim" in line and line.split() == claim)
    ]


@dataclass(eq=False)
class Entry:
    """One result. `data` is its part of the document, where `hunt` and `reduce` add fields."""

    index: int
    result: Result
    status: int
    data: Document
    rule: str | None
    of_rule: bool
    explanation: str | None = None

    @property
    def headline(self) -> str:
        result = self.result
        return f"{result.kind} of opt" if result.kind in OPT_FAILURES else headline(result)

    @property
    def topic(self) -> str:
        return " of ".join(filter(None, [self.result.kind, self.result.subject]))

    @property
    def place(self) -> str:
        return place(self.result) + (f", from {self.result.location}" if self.result.location else "")

    @property
    def facts(self) -> list[tuple[str, str]]:
        """Labelled lines: what is known beside the claim and its verdict."""
        result, facts = self.result, []
        if "hits" in self.data:
            known = ", ".join(self.data["known"]) or "no bug of the catalogue has this cause"
            hits = plural(self.data["hits"], "function")
            facts += [("cause", result.cause or ""), ("known", known), ("hits", hits)]
            facts += [("also", each["cause"]) for each in self.data.get("variants", ())]
        facts += account(result, result.counterexample) if result.counterexample else []
        facts += [("reason", result.reason)] if result.reason else []
        return facts + ([("rests on", ", ".join(result.evidence.rests_on))] if result.evidence else [])

    @property
    def traces(self) -> list[tuple[str, Trace]]:
        return traces_of(self.result.counterexample) if self.result.counterexample else []

    @property
    def diff(self) -> str | None:
        return self.result.counterexample.diff if self.result.counterexample else None

    @property
    def reduced(self) -> str | None:
        """The function that `hunt` or `reduce` made, which is in no file of the user's."""
        return (self.data["counterexample"] or {}).get("ir")

    @cached_property
    def listing(self) -> Listing | None:
        """The rule without its prose, or the function."""
        found = self.result.counterexample
        text = self.reduced or self.rule or (found.source if found else "")
        lines = text.strip("\n").split("\n")
        if self.of_rule:
            start = next((index for index, line in enumerate(lines) if line.startswith("rule ")), 0)
            own = [line for line in lines[start:] if not _PROSE_LINE.match(line)]
            lines = lines[:start] + dedent("\n".join(own)).split("\n")
        elif text.startswith("rule "):
            lines = dedent("\n".join(lines[1:-1])).split("\n")
        return Listing(lines, _marks(lines, self.result) if found else []) if text else None


@dataclass
class Section:
    """A rule with its claims, or a function's false claim with the `followers` that share its cause."""

    entries: list[Entry]
    followers: list[Entry] = field(default_factory=list)

    @property
    def lead(self) -> Entry:
        return min(self.entries, key=urgency)


def urgency(entry: Entry) -> tuple[bool, bool, int]:
    return entry.status != 1, entry.status == 0, SEVERITY.index(entry.result.verdict)


class View:
    def __init__(self, document: Document, everything: bool = False) -> None:
        self.document, self.everything = document, everything
        report = self.report = report_from_json(document)
        self.of_rules = report.command not in ("audit", "hunt")
        self.summary = report.summary()
        self.entries = [
            Entry(
                index,
                result,
                report.status_of(result),
                data,
                report.rules.get((result.file, result.unit)),
                self.of_rules,
            )
            for index, (result, data) in enumerate(zip(report.results, document["results"]))
        ]
        for each in document.get("explanations", ()):
            for entry in self.units.get((each["file"], each["unit"]), ()):
                entry.explanation = each.get("text")

    @cached_property
    def units(self) -> dict[tuple[str, str], list[Entry]]:
        """The claims of each rule or function, by its file and name."""
        units: dict[tuple[str, str], list[Entry]] = {}
        for entry in self.entries:
            units.setdefault((entry.result.file, entry.result.unit), []).append(entry)
        return units

    @cached_property
    def sections(self) -> list[Section]:
        """Each rule, or each cause of a failure."""
        if self.of_rules or self.report.command == "hunt":
            return [Section(entries) for entries in self.units.values()]
        entries = {id(entry.result): entry for entry in self.entries}
        groups = [[entries[id(result)] for result in group] for group in by_cause(self.report.results)]
        return [Section(group[:1], group[1:]) for group in groups]

    @property
    def kinds(self) -> dict[str, list[int]]:
        return counts_by_kind(self.report)

    @property
    def title(self) -> str:
        """The verdicts in one line, the worst first."""
        report = self.report
        counts = Counter(each.kind if each.kind in OPT_FAILURES else each.verdict for each in report.results)
        parts = [f"{counts[each]:,} {each}" for each in (*OPT_FAILURES, *SEVERITY) if counts[each]]
        parts += [plural(len(report.errors), "error")] * bool(report.errors)
        nothing = {"hunt": "No bugs found", "audit": "Nothing new"}.get(report.command, "No results")
        if report.interrupted:
            return f"{', '.join(parts) or 'No results'} (interrupted)"
        return ", ".join(parts) or nothing

    @property
    def remarks(self) -> list[str]:
        """Sentences that go under the title."""
        document, remarks = self.document, []
        surprises = sum(entry.status != 0 for entry in self.entries)
        if self.report.command in ("check", "explain") and set(self.summary) - {Verdict.PROVED}:
            if not surprises and len(self.entries) > 1:
                accepted = " or accepted" * bool(self.report.accepted)
                remarks.append(f"Each verdict is as expected{accepted}.")
            elif surprises and len(self.entries) > 1:
                remarks.append(f"{plural(surprises, 'claim')} of {len(self.entries):,} not as expected.")
        if self.report.command == "audit" and any(section.followers for section in self.sections):
            remarks.append(f"The failures have {plural(len(self.sections), 'cause')}.")
        if hunt := document.get("hunt"):
            remarks.append(
                f"The hunt tried {hunt['claims']:,} claims about {hunt['functions']:,} functions, "
                f"in {hunt['seconds']:.0f} s with seed {hunt['seed']}."
            )
        if "original_size" in document:
            remarks.append(
                f"Reduced from {document['original_size']} to {plural(document['size'], 'instruction')}."
            )
        return remarks

    @property
    def errors(self) -> list[str]:
        return [str(error) for error in self.report.errors]

    @property
    def versions(self) -> str:
        return ", ".join(f"{_PROGRAMS.get(name, name)} {each}" for name, each in self.report.versions.items())

    @property
    def command(self) -> str:
        return shell_command(self.report.invocation)
