"""A setting that remembers how each thing was shown, so that a verdict can say what it rests on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..results import Counterexample, Verdict, Witness
from ..scev.claims import Problem
from ..scev.expr import Expr
from ..scev.width_cases import WidthCase
from ..semantics.probes import Probe, probes_of
from ..solve.ladder import Answer, Budget, Method, Solver
from ..solve.session import Status
from ..terms.term import Term
from .obligations import Attempt, Obligations
from .plan import EVERYTHING
from .premises import Scope
from .search import DeadEnds, Search
from .setting import Setting

Commands = tuple[str, ...]
_WITHOUT_A_SOLVER = {Method.NORMALISE: "normalising", Method.EXHAUSTIVE: "enumeration"}


@dataclass(eq=False)
class Proof:
    """How some probes, the absence of any run, or a witness's skipped iterations were shown in one case.
    `queries` are those that Z3 found `unsat`. No `sat` is kept, since a verdict never rests on one."""

    case: WidthCase
    bases: set[str] = field(default_factory=set)
    queries: list[Commands] = field(default_factory=list)
    about: Expr | None = None

    def include(self, other: "Proof") -> None:
        self.bases |= other.bases
        self.queries += other.queries


def _identity(probe: Probe) -> tuple[object, ...]:
    return probe.point, probe.test, probe.first_iteration_of, *probe.expressions()


class RecordingSetting(Setting):
    def __init__(self, problem: Problem, solver: Solver, cases: list[WidthCase]) -> None:
        super().__init__(problem, solver, cases)
        self._transcript: list[tuple[Status, Commands]] = []
        solver.session.transcript = self._transcript
        # Of claims, in the order in which they were made.
        self.proofs: list[Proof] = []
        self.of_no_run: dict[WidthCase, Proof] = {}
        self.of_replays: list[tuple[Witness, Proof]] = []
        self._by_probe: dict[tuple[object, ...], dict[WidthCase, Proof]] = {}

    def obligations(self, case: WidthCase) -> Obligations:
        if case not in self._obligations:
            self._obligations[case] = _RecordingObligations(self, case)
        return self._obligations[case]

    def search(self, case: WidthCase, probes: list[Probe]) -> Search:
        return _RecordingSearch(self, case, probes, self._dead_ends)

    @contextmanager
    def listening(self, proof: Proof) -> Iterator[list[tuple[Status, Commands]]]:
        """Give the proof the `unsat` queries that are made meanwhile."""
        self._transcript.clear()
        yield self._transcript
        proof.queries += [commands for status, commands in self._transcript if status is Status.UNSAT]

    def note(self, probes: Sequence[Probe], proof: Proof) -> None:
        if probes:
            proof.about = probes[0].given or probes[0].statement
            self.proofs.append(proof)
        for probe in probes:
            self._by_probe.setdefault(_identity(probe), {})[proof.case] = proof

    def proofs_of(self, statement: Expr) -> list[Proof] | None:
        """The proofs that cover the statement, less those that a wider one made needless.
        `None` if a part of it has none."""
        found: list[Proof] = []
        for probe in probes_of(statement, self.scopes):
            proofs = self._by_probe.get(_identity(probe))
            if not proofs:
                return None
            cover = next(
                (each for each in ([self.whole], self.cases) if all(case in proofs for case in each)), proofs
            )
            found += [proof for case, proof in proofs.items() if case in cover]
        return list(dict.fromkeys(found))


class _RecordingObligations(Obligations):
    def __init__(self, setting: RecordingSetting, case: WidthCase) -> None:
        super().__init__(setting.problem, case, setting.assumptions, setting.solver)
        self._setting = setting
        # Answers are cached, so what closed a formula is kept for the next claim that asks.
        self._closed: dict[Term, Proof] = {}
        self._attempt: Proof | None = None
        self._runs: set[Term] = set()

    def decide(self, formula: Term, budget: Budget) -> Answer:
        proof = Proof(self.case)
        with self._setting.listening(proof) as checks:
            answer = super().decide(formula, budget)
        if answer.status is not Status.UNSAT:
            return answer
        if answer.method in _WITHOUT_A_SOLVER:
            proof = Proof(self.case, {_WITHOUT_A_SOLVER[answer.method]})
        elif not proof.queries:
            proof.bases.add("normalising" if checks else "unrecorded")
        proof = self._closed.setdefault(formula, proof)
        if self._attempt is not None:
            self._attempt.include(proof)
        elif formula in self._runs:
            self._setting.of_no_run[self.case] = proof
        return answer

    def prove(
        self, probes: Sequence[Probe], budget: Budget, strong: bool = False, shallow: bool = False
    ) -> Attempt:
        proof = self._attempt = Proof(self.case)
        try:
            attempt = super().prove(probes, budget, strong, shallow)
        finally:
            self._attempt = None
        if attempt.method is not None and not strong:
            has_premises = bool(proof.bases or proof.queries)
            if not has_premises:
                proof.bases.add(_WITHOUT_A_SOLVER.get(attempt.method, "unrecorded"))
            self._setting.note(probes, proof)
            if has_premises and self._setting.proofs[0].about != proof.about:
                proof.bases.add("earlier claims")
        return attempt

    def any_run(self, scope: Scope = EVERYTHING) -> Term:
        formula = super().any_run(scope)
        self._runs.add(formula)
        return formula


class _RecordingSearch(Search):
    """The interpreter asks the solver how many iterations it may skip."""

    def __init__(
        self, setting: RecordingSetting, case: WidthCase, probes: list[Probe], dead_ends: DeadEnds
    ) -> None:
        super().__init__(setting.program(case, probes), setting.solver, dead_ends)
        self._setting, self._case, self._claimed = setting, case, probes

    def exhaust(self, until_valid: bool = False) -> bool:
        proof = Proof(self._case, {"enumeration"})
        with self._setting.listening(proof):
            is_complete = super().exhaust(until_valid)
        if is_complete:
            self._setting.note(self._claimed, proof)
            if not self.saw_valid_run:
                self._setting.of_no_run[self._case] = proof
        return is_complete

    def confirmed(self) -> tuple[Verdict, Counterexample] | None:
        proof = Proof(self._case, {"witness"})
        with self._setting.listening(proof):
            outcome = super().confirmed()
        if outcome is not None:
            self._setting.of_replays.append((outcome[1].witness, proof))
        return outcome
