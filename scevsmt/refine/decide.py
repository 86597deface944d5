"""Decide whether the changed function refines the original."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from ..interpret.comparison import Pair
from ..interpret.comparison_replay import replay_both
from ..interpret.machine import Ending
from ..interpret.program import Program
from ..prove.decide import FEW_INPUTS, Decision
from ..prove.models import search_by_models
from ..prove.obligations import SMALL_FUNCTION, Obligations
from ..prove.setting import Setting
from ..results import Verdict, Witness
from ..scev.claims import Problem
from ..scev.expr import Expr
from ..scev.scope import Point
from ..scev.width_cases import WidthCase
from ..semantics.probes import Probe
from ..semantics.state import Unsupported
from ..solve.ladder import NORMAL, QUICK, THOROUGH, Budget, Method, Solver
from ..solve.session import OutOfTime
from .alignment import Alignment, Unrelated, require_same_surroundings
from .culprit import culprit
from .proof import NewSetting, Proof
from .search import PairSearch
from .statements import NEVER
from .version import Version

SAMPLED_RUNS = 300
NEW_BLOCKS = 8
MAX_FOLLOWED = 3
MANY_STEPS = 1_500_000


class Refinement:
    """`obstacle` is a reason, known to the caller, why no proof would be sound. `counts` gives claims about
    the original's loops, which may serve as lemmas once they are proved."""

    def __init__(
        self,
        before: Version,
        after: Version,
        solver: Solver,
        new_setting: NewSetting,
        obstacle: str | None = None,
        counts: Callable[[], Sequence[Expr]] = tuple,
    ) -> None:
        self._counts = cache(counts)
        self._before, self._after, self._solver, self._obstacle = before, after, solver, obstacle
        self._search = PairSearch(Pair(before.function, after.function), solver)
        self.proof: Proof | None = None
        self._is_comparable = obstacle is None
        try:
            require_same_surroundings(before, after)
        except Unrelated as error:
            self._obstacle, self._is_comparable = obstacle or str(error), False
        try:
            self.proof = Proof(Alignment(before, after), new_setting) if self._is_comparable else None
        except Unrelated as error:
            self._obstacle = str(error)

    def decide(self, hint: Witness | None = None) -> Decision:
        """`hint` is a witness to try first."""
        if _parameters(self._before) != _parameters(self._after):
            return Decision(
                Verdict.UNSUPPORTED, reason="the pass changed the function's parameters or result"
            )
        try:
            if hint is not None:
                self._search.attempt(hint, to_the_end=True)
            return self._refuted("replay") or self._decide()
        except OutOfTime:
            return self._undecided("the time limit passed")
        except RecursionError:
            return self._undecided("the function's values are nested too deeply")

    def _decide(self) -> Decision:
        search, is_small = self._search, len(self._before.function.instructions()) <= SMALL_FUNCTION
        inputs = search.input_count()
        # With no inputs there is one run, which is quicker than many a proof if it is short.
        proved = self._exhaust() if inputs == 1 and search.ends_soon() else None
        if not (proved or search.best):
            proved = self._prove(NORMAL) or (self._exhaust() if inputs <= FEW_INPUTS else None)
        if proved:
            return proved
        if found := self._refuted("exhaustive"):
            return found
        search.sample_widely(SAMPLED_RUNS if is_small else SAMPLED_RUNS // 4)
        if found := self._refuted("sampling"):
            return found
        if search.best is None and (proved := self._prove(NORMAL, with_counts=True)):
            return proved
        self._follow_models(NORMAL)
        self._reach_new_blocks(NEW_BLOCKS if is_small else NEW_BLOCKS // 4)
        if is_small and search.best is None:
            is_affordable = inputs > FEW_INPUTS and search.steps_for_a_proof() <= MANY_STEPS
            if proved := self._prove(THOROUGH, with_counts=True) or (
                self._exhaust() if is_affordable else None
            ):
                return proved
            self._follow_models(THOROUGH)
        return self._failed("model") or self._undecided(self._why_not_proved())

    def _exhaust(self) -> Decision | None:
        is_proved = self._search.exhaust() and self._is_comparable
        return Decision(Verdict.PROVED, str(Method.EXHAUSTIVE)) if is_proved else None

    def _prove(self, budget: Budget, with_counts: bool = False) -> Decision | None:
        try:
            method = self.proof.attempt(budget, self._counts() if with_counts else ()) if self.proof else None
        except Unsupported as error:
            self._obstacle, method = f"it would depend on {error}", None
        return None if method is None else Decision(Verdict.PROVED, str(method))

    def _follow_models(self, budget: Budget) -> None:
        """A run that fails an obligation is a good guess at one in which the change shows."""
        rounds = [each for each in self.proof.rounds if each.open] if self.proof else []
        search = self._search
        for strong in (True, False):
            for each in list(dict.fromkeys([*rounds[-1:], *rounds]))[:MAX_FOLLOWED]:
                if not search.is_refuted and (strong or search.best is None):
                    probes = [each.probe(obligation) for obligation in each.open[:MAX_FOLLOWED]]
                    self._aim_at(probes, each.prover, budget, strong)

    def _reach_new_blocks(self, limit: int) -> None:
        """Ask the solver for a way into the code that the pass made and that no run has been through."""
        function, search = self._after.function, self._search
        unseen = [label for label in function.flow.order if label not in search.blocks_run]
        if self.proof is None and unseen and search.saw_valid_run:
            prover = Setting(Problem(function), self._solver, [WidthCase()]).obligations(WidthCase())
            for label in sorted(unseen, key=lambda each: each in self._before.function.blocks)[:limit]:
                if label not in search.blocks_run and not search.is_refuted:
                    point = Point(label, len(function.blocks[label].phis))
                    self._aim_at([Probe(point, "assumed", NEVER)], prover, QUICK, strong=True)

    def _aim_at(self, probes: list[Probe], prover: Obligations, budget: Budget, strong: bool) -> None:
        """Run the two functions on the solver's guesses at how one of the probes could fail."""
        self._search.program = Program(prover.problem.function, {}, probes, ())
        with suppress(Unsupported):
            search_by_models(prover, self._search, budget, strong)

    def _refuted(self, method: str) -> Decision | None:
        return self._failed(method) if self._search.is_refuted else None

    def _failed(self, method: str) -> Decision | None:
        confirmed = self._search.confirmed()
        if confirmed is None:
            return None
        verdict, found = confirmed
        return Decision(verdict, method, counterexample=replace(found, because=self._culprit(found.witness)))

    def _culprit(self, witness: Witness) -> str:
        found = None
        with suppress(OutOfTime):
            if self.proof is not None:
                if not self.proof.rounds:
                    self._prove(NORMAL)
                found = culprit(self.proof.rounds, self._after, witness, self._solver)
        return "" if found is None else self._after.quoted(found)

    def _why_not_proved(self) -> str:
        if self._obstacle or not self.proof:
            return f"no proof was tried, since {self._obstacle}"
        first = self.proof.rounds[-1].open[0]
        return f"no proof was found for {self._after.quoted(first.about)}"

    def _undecided(self, reason: str) -> Decision:
        search = self._search
        if not search.saw_valid_run and search.obstacle:
            return Decision(
                Verdict.UNSUPPORTED, reason=f"{reason}, and every run depends on {search.obstacle}"
            )
        bound = (
            f"{search.runs} runs, of up to {search.longest + 1} iterations of a loop, showed no difference"
        )
        return Decision(Verdict.UNKNOWN, reason=f"{reason}; {bound}" if search.runs else reason)


def replayed(before: Version, after: Version, witness: Witness) -> Decision:
    """The verdict that one witness earns, which is never `proved`."""
    outcome = replay_both(Pair(before.function, after.function), witness, Solver())
    if isinstance(outcome, tuple) and _parameters(before) == _parameters(after):
        return Decision(outcome[0], "replay", counterexample=outcome[1])
    is_undefined = not isinstance(outcome, tuple) and outcome.before.ending is Ending.UNDEFINED
    reason = "the original's run has undefined behaviour, so it shows nothing"
    return Decision(Verdict.UNKNOWN, reason=reason if is_undefined else "this run shows no difference")


def _parameters(version: Version) -> list[object]:
    signature = version.module.signature(version.function.name)
    assert signature is not None
    typed = [(signature.result, None), *[(kind, name) for kind, _, name in signature.parameters]]
    return [(kind.kind, kind.width, kind.count, name) for kind, name in typed]
