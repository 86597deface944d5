"""Put questions about one variant of a rule to the prover and the interpreter."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ...interpret.program import Program
from ...jobs.outcome import result_of
from ...jobs.workers import INTERRUPTED, Lost, guarded
from ...prove.decide import Decision, Effort, decide
from ...prove.search import Search
from ...prove.setting import Setting, cases_for
from ...results import Result, Verdict, Witness
from ...rules.rule import read_rule
from ...scev.expr import Expr
from ...scev.width_cases import WidthCase
from ...semantics.probes import probes_of
from ...semantics.state import Unsupported
from ...solve.ladder import Solver
from ...solve.session import OutOfTime
from .sketch import Change, Sketch

Answer = TypeVar("Answer")

# A rule's budget is a number of questions, so that the machine's load changes no answer.
MAX_QUESTIONS, MAX_HARD_QUESTIONS, MAX_REPLAYS = 600, 12, 10_000


class Inquiry:
    """What the variants of one rule share: a solver, and a budget. Each question has `timeout` seconds."""

    def __init__(self, sketch: Sketch, timeout: float) -> None:
        self.sketch, self.solver, self._timeout = sketch, Solver(), timeout
        self._asked: Counter[Effort | None] = Counter()
        self.timed_out = self.cut_short = False

    def may_go_on(self, effort: Effort = Effort.SEARCH) -> bool:
        has_room = (
            self._asked[Effort.FULL] < MAX_HARD_QUESTIONS
            if effort is Effort.FULL
            else self._asked[Effort.SEARCH] < MAX_QUESTIONS and self._asked[None] < MAX_REPLAYS
        )
        self.cut_short |= not has_room
        return has_room and not self.timed_out

    def ask(self, question: Callable[[], Answer], effort: Effort | None = Effort.SEARCH) -> Answer:
        """A replay has no `effort`. Raises `OutOfTime` if the question loses its worker."""
        self._asked[effort] += 1
        deadline = self.solver.session.deadline = time.monotonic() + self._timeout
        try:
            answer = guarded(self._asked.total(), self._timeout, question)
        finally:
            self.timed_out |= time.monotonic() > deadline
        if answer is INTERRUPTED:
            raise KeyboardInterrupt
        if isinstance(answer, Lost):
            self.timed_out = True
            raise OutOfTime(answer.reason)
        return answer

    def decide(self, setting: Setting, statement: Expr, effort: Effort) -> Decision:
        try:
            return self.ask(lambda: decide(setting, statement, effort), effort)
        except OutOfTime as lost:
            return Decision(Verdict.UNKNOWN, reason=str(lost))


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
        return Setting(self.rule.problem, self._inquiry.solver, cases or self.cases())

    def results(self, effort: Effort) -> Iterator[Result]:
        setting = self.setting()
        for claim in self.rule.claims:
            start = time.monotonic()
            decision = self._inquiry.decide(setting, claim.statement, effort)
            seconds = time.monotonic() - start
            yield result_of(self._inquiry.sketch.file, self.rule.name, claim, decision, seconds, setting)

    def fails(self, claim: int, witness: Witness) -> bool:
        """Whether the interpreter sees this run fail the claim at that position."""
        case = WidthCase(tuple(witness.widths.items()))
        try:
            if (case, claim) not in self._programs:
                setting = self.setting([case])
                probes = probes_of(self.rule.claims[claim].statement, setting.scopes)
                self._programs[case, claim] = setting.program(case, probes)
            search = Search(self._programs[case, claim], self._inquiry.solver)
            self._inquiry.ask(lambda: search.attempt(witness, to_the_end=True), None)
        except Unsupported:
            return False
        return search.best is not None
