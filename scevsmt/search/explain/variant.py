"""Put questions about one variant of a rule to the prover and the interpreter."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...interpret.program import Program
from ...jobs.outcome import result_of
from ...prove.decide import Effort, decide
from ...prove.search import Search
from ...prove.setting import Setting, cases_for
from ...results import Result, Witness
from ...rules.rule import read_rule
from ...scev.width_cases import WidthCase
from ...semantics.probes import probes_of
from ...semantics.state import Unsupported
from ...solve.ladder import Solver
from .sketch import Change, Sketch

# No one question may use up more than this part of a rule's time.
SHARE = 1 / 4


@dataclass
class Inquiry:
    """What the variants of one rule share: a solver, and the time that they have in all."""

    sketch: Sketch
    seconds: float

    def __post_init__(self) -> None:
        self._end = time.monotonic() + self.seconds
        self.solver = Solver()

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._end

    def start_question(self) -> None:
        self.solver.session.deadline = min(self._end, time.monotonic() + self.seconds * SHARE)


class Variant:
    """Raises an input error if the changes leave no rule, as when a cast loses its `where`."""

    def __init__(self, inquiry: Inquiry, changes: Sequence[Change]) -> None:
        self._inquiry = inquiry
        self.lines = inquiry.sketch.changed(changes)
        self.rule = read_rule(inquiry.sketch.text_of(self.lines))
        self._programs: dict[tuple[WidthCase, int], Program] = {}

    def cases(self) -> list[WidthCase]:
        statements = [claim.statement for claim in self.rule.claims]
        return cases_for(self.rule.problem, statements, self.rule.listed_widths)

    def setting(self, cases: list[WidthCase] | None = None) -> Setting:
        self._inquiry.start_question()
        return Setting(self.rule.problem, self._inquiry.solver, cases or self.cases())

    def results(self, effort: Effort) -> Iterator[Result]:
        setting = self.setting()
        for claim in self.rule.claims:
            self._inquiry.start_question()
            start = time.monotonic()
            decision = decide(setting, claim.statement, effort)
            seconds = time.monotonic() - start
            yield result_of(self._inquiry.sketch.file, self.rule.name, claim, decision, seconds, setting)

    def fails(self, claim: int, witness: Witness) -> bool:
        """Whether the interpreter sees this run fail the claim at that position."""
        self._inquiry.start_question()
        case = WidthCase(tuple(witness.widths.items()))
        try:
            if (case, claim) not in self._programs:
                setting = self.setting([case])
                probes = probes_of(self.rule.claims[claim].statement, setting.scopes)
                self._programs[case, claim] = setting.program(case, probes)
            search = Search(self._programs[case, claim], self._inquiry.solver)
            search.attempt(witness, to_the_end=True)
        except Unsupported:
            return False
        return search.best is not None
