"""Decide whether the changed function refines the original."""

from dataclasses import replace

from ..interpret.comparison import Pair
from ..interpret.comparison_replay import replay_both
from ..interpret.machine import Ending
from ..interpret.program import Program
from ..prove.decide import FEW_INPUTS, MANY_INPUTS, Decision
from ..prove.models import search_by_models
from ..prove.obligations import SMALL_FUNCTION
from ..results import Verdict, Witness
from ..semantics.state import Unsupported
from ..solve.ladder import NORMAL, THOROUGH, Budget, Method, Solver
from ..solve.session import OutOfTime
from .alignment import Alignment, Unrelated, require_same_surroundings
from .culprit import culprit
from .proof import NewSetting, Proof
from .search import PairSearch
from .version import Version

SAMPLED_RUNS = 300
MAX_FOLLOWED = 3
MANY_STEPS = 2_000_000


class Refinement:
    """`obstacle` is a reason, known to the caller, why no proof would be sound."""

    def __init__(
        self,
        before: Version,
        after: Version,
        solver: Solver,
        new_setting: NewSetting,
        obstacle: str | None = None,
    ) -> None:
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
        is_small = len(self._before.function.instructions()) <= SMALL_FUNCTION
        method = "sampling"
        for budget in (NORMAL, THOROUGH) if is_small else (NORMAL,):
            if not self._search.best and (proved := self._prove(budget)) is not None:
                return Decision(Verdict.PROVED, str(proved))
            inputs = self._search.input_count()
            is_affordable = (
                FEW_INPUTS < inputs <= MANY_INPUTS and self._search.steps_for_a_proof() <= MANY_STEPS
            )
            if inputs <= FEW_INPUTS if budget is NORMAL else is_affordable:
                if self._search.exhaust() and self._is_comparable:
                    return Decision(Verdict.PROVED, str(Method.EXHAUSTIVE))
                method = "exhaustive"
            if budget is NORMAL and not self._search.is_refuted:
                self._search.sample(SAMPLED_RUNS if is_small else SAMPLED_RUNS // 5)
                self._search.shrink()
            before = self._search.best
            self._follow_models(budget)
            method = method if self._search.best is before else "model"
            if found := self._refuted(method):
                return found
        return self._failed(method) or self._undecided(self._why_not_proved())

    def _prove(self, budget: Budget) -> Method | None:
        try:
            return self.proof.attempt(budget) if self.proof else None
        except Unsupported as error:
            self._obstacle = f"a proof would depend on {error}"
            return None

    def _follow_models(self, budget: Budget) -> None:
        """A run that fails an obligation is a good guess at one in which the change shows."""
        rounds = [each for each in self.proof.rounds if each.open] if self.proof else []
        search = self._search
        for strong in (True, False):
            for each in list(dict.fromkeys([*rounds[-1:], *rounds]))[:MAX_FOLLOWED]:
                if not search.is_refuted and (strong or search.best is None):
                    probes = [each.probe(obligation) for obligation in each.open[:MAX_FOLLOWED]]
                    search.program = Program(each.product.function, {}, probes, ())
                    search_by_models(each.prover, search, budget, strong)

    def _refuted(self, method: str) -> Decision | None:
        return self._failed(method) if self._search.is_refuted else None

    def _failed(self, method: str) -> Decision | None:
        confirmed = self._search.confirmed()
        if confirmed is None:
            return None
        verdict, found = confirmed
        return Decision(verdict, method, counterexample=replace(found, because=self._culprit(found.witness)))

    def _culprit(self, witness: Witness) -> str:
        found = culprit(self.proof.rounds, self._after, witness, self._solver) if self.proof else None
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
