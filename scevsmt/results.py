"""Verdicts, witnesses and traces, as plain data."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from typing import Literal

from .source import InputError


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    POISON_ONLY = "poison-only"
    VACUOUS = "vacuous"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"


KINDS = (
    *("exact-count", "exit-count", "max-count", "symbolic-max", "predicated-count", "trip-multiple"),
    *("value", "predicated-value", "exit-value", "flag", "range", "disposition"),
    *("relation", "expandable", "refinement", "access-bounds"),
)
# What `hunt` reports where `opt` gave no claims to decide.
OPT_FAILURES = ("crash", "hang")
UNDECIDED = frozenset({Verdict.UNKNOWN, Verdict.UNSUPPORTED})


@dataclass(frozen=True)
class Witness:
    """All that a run depends on. `None` stands for poison.

    `choices` has what each call, freeze or open-ended loop gave, in order; the last repeats. `memory`
    has the bytes read before they were written. `stop` is how many calls return before one does not.
    """

    widths: dict[str, int] = field(default_factory=dict)
    inputs: dict[str, int | None] = field(default_factory=dict)
    choices: dict[str, list[int | None]] = field(default_factory=dict)
    memory: dict[int, int | None] = field(default_factory=dict)
    stop: int | None = None


@dataclass(frozen=True)
class Trace:
    """A table of the run. A row of one cell stands for iterations that are left out."""

    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Counterexample:
    """A witness that the interpreter ran, and what it saw. `source` is a rule that states the claim alone.

    A refinement also has the changed function's run in `trace_after`, and the change in `diff`. Its `source`
    is the original function, and `source_after` the changed one.
    """

    witness: Witness
    claimed: str
    actual: str
    because: str
    ending: str
    replay: Literal["stepped", "accelerated"]
    trace: Trace
    notes: list[str] = field(default_factory=list)
    source: str = ""
    blocks_run: frozenset[str] = frozenset()
    trace_after: Trace | None = None
    diff: str | None = None
    source_after: str | None = None


@dataclass(frozen=True)
class Query:
    """A whole SMT-LIB script that Z3 found `unsat`. `file` is its name in the folder of queries, and
    `cvc5` is the second solver's answer: `unsat`, `sat`, `unknown` or `error`."""

    script: str
    file: str | None = None
    cvc5: str | None = None


@dataclass(frozen=True)
class Evidence:
    """What a verdict rests on: any of `queries`, `normalising`, `enumeration`, `structure`, `witness`,
    `earlier claims` and `unrecorded`."""

    rests_on: tuple[str, ...] = ()
    queries: tuple[Query, ...] = ()


@dataclass(frozen=True)
class Result:
    """One claim's verdict. `location` is in the compiled source, and `cause` is the `title` of the failed
    claim that this one most likely follows from."""

    file: str
    line: int
    unit: str
    kind: str
    subject: str
    claim: str
    verdict: Verdict
    expected: Verdict = Verdict.PROVED
    widths: list[int] | Literal["all"] = field(default_factory=list)
    method: str | None = None
    seconds: float = 0.0
    reason: str | None = None
    counterexample: Counterexample | None = None
    where: str | None = None
    vacuous_widths: list[int] = field(default_factory=list)
    about: str | None = None
    source: str | None = None
    location: str | None = None
    cause: str | None = None
    printed: str | None = None  # the printer's whole line, for a claim that failed
    evidence: Evidence | None = None  # only with `smtlib` or `cross_check`

    @property
    def title(self) -> str:
        return f"{self.kind} of {self.subject}: {self.claim}"

    def status(self, accepted: Collection[Verdict] = ()) -> int:
        """The exit status that this result alone would give."""
        if self.kind in OPT_FAILURES:
            return 1
        if self.verdict is self.expected:
            return 0
        if self.verdict in UNDECIDED or (
            self.verdict is Verdict.POISON_ONLY and self.expected is Verdict.PROVED
        ):
            return 0 if self.verdict in accepted else 3
        return 1


@dataclass(frozen=True)
class LostClaim:
    """Something that the base claims, and the audited build no longer does."""

    file: str
    line: int
    unit: str
    kind: str
    subject: str
    claim: str


@dataclass
class Report:
    """What a command found. `errors` are the inputs that it could not use; `notes` are for people."""

    results: list[Result] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    interrupted: bool = False
    lost: list[LostClaim] = field(default_factory=list)
    command: str = "check"
    opt_command: list[str] = field(default_factory=list)  # the audited program, and its extra arguments
    rules: dict[tuple[str, str], str] = field(default_factory=dict)  # each one's text, by file and name
    invocation: list[str] = field(default_factory=list)  # the command line, if there was one
    accepted: list[Verdict] = field(default_factory=list)  # what `--accept` named

    def summary(self) -> dict[Verdict, int]:
        counts = Counter(result.verdict for result in self.results)
        return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}

    def status_of(self, result: Result, accepted: Collection[Verdict] = ()) -> int:
        """The exit status that one of its results alone would give."""
        if self.command == "replay":
            return int(result.counterexample is not None)
        return result.status((*self.accepted, *accepted))

    def exit_status(self, accepted: Collection[Verdict] = ()) -> int:
        statuses = {self.status_of(result, accepted) for result in self.results}
        if self.interrupted:
            return 130
        return 2 if self.errors else 1 if 1 in statuses else max(statuses, default=0)


def spell_widths(widths: list[int]) -> str:
    runs = [
        [width for _, width in run] for _, run in groupby(enumerate(widths), lambda pair: pair[1] - pair[0])
    ]
    return ", ".join(
        f"i{run[0]} to i{run[-1]}" if run[2:] else ", ".join(f"i{w}" for w in run) for run in runs
    )
