"""What `explain` finds, as plain data."""

from dataclasses import dataclass, field
from enum import StrEnum

from ...results import Report, Result


class Need(StrEnum):
    NEEDED = "needed"
    REDUNDANT = "redundant"
    STRUCTURAL = "structural"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Condition:
    """One thing that a proved rule takes for granted. `rule` is the rule without it, and `failures` are the
    claims that then fail. A redundant condition cannot be dropped along with one of its `alternatives`."""

    kind: str
    text: str
    line: int
    need: Need
    rule: str | None = None
    failures: list[Result] = field(default_factory=list)
    reason: str | None = None
    alternatives: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Repair:
    """Conditions under which every claim is proved. Without any one of them, a run fails a claim."""

    conditions: list[str]
    rule: str
    vacuous_widths: list[int] = field(default_factory=list)


@dataclass
class Explanation:
    """One rule. `simplified` is a proved rule that drops all of `dropped` at once. `undecided` and `trivial`
    are would-be repairs: those with neither proof nor counterexample, and those that ask too much.
    There may be more to find if a question `timed_out`, or the budget of questions `cut_short` the search."""

    file: str
    line: int
    unit: str
    results: list[Result]
    conditions: list[Condition] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    simplified: str | None = None
    repairs: list[Repair] = field(default_factory=list)
    undecided: list[list[str]] = field(default_factory=list)
    trivial: list[list[str]] = field(default_factory=list)
    timed_out: bool = False
    cut_short: bool = False


@dataclass
class Explanations(Report):
    """The report that `check` would give, and an explanation of each rule in it."""

    explanations: list[Explanation] = field(default_factory=list)
