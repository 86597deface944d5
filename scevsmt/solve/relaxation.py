"""Put questions to Z3 about the linear relaxation of a normal formula."""

from collections.abc import Callable, Sequence

from ..terms.term import ONE, Term
from .answers import Answer, Budget, Method
from .integers import IntegerEncoding
from .lemmas import Lemmas
from .linear import Model
from .normalise import Normaliser
from .session import Session, Status

# How many new products each widening of the lemmas may bring in for one relation.
EXTENSIONS = (0, 1, 2, 2, 3)
MAX_PROBES = 12


class Relaxation:
    """Good for one question."""

    def __init__(self, session: Session, normal: Normaliser, formula: Term) -> None:
        self._session = session
        self._encoding = IntegerEncoding(normal)
        self._encoding.require(formula)
        self._lemmas = Lemmas(self._encoding)

    def _model(self) -> Model:
        names = self._encoding.names
        raw = self._session.values(list(names.values()))
        return {ONE: 1} | {term: raw[name] for term, name in names.items()}

    def solve(self, budget: Budget, confirm: Callable[[Model, Method], Answer]) -> Answer:
        """Tighten the relaxation wherever its model is wrong, until it has none or `confirm` accepts one."""
        session, encoding, lemmas = self._session, self._encoding, self._lemmas
        extensions = iter(EXTENSIONS[: budget.extensions + 1])
        answer = Answer(Status.UNKNOWN, Method.LINEAR)
        model: Model = {}
        lemmas.introduce()
        lemmas.order_alike()
        with session.scope(is_linear=True):
            for _ in range(budget.rounds):
                if model and not (
                    lemmas.refine(model) or any(map(lemmas.multiply_through, extensions)) or lemmas.pin(model)
                ):
                    return answer
                status = session.check(encoding.flush(), budget.linear_steps)
                if status is Status.UNKNOWN:
                    break
                if status is Status.UNSAT:
                    return Answer(status, Method.LINEAR)
                model = self._model()
                answer = confirm(model, Method.LINEAR)
                if answer.status is Status.SAT:
                    return answer
        if not budget.nonlinear_steps:
            return answer
        # Z3 also searches differently here, which may suit a linear formula that it gave up on.
        method = Method.NONLINEAR if encoding.products else Method.LINEAR
        with session.scope():
            status = session.check(encoding.everything() + lemmas.definitions(), budget.nonlinear_steps)
            if status is Status.SAT:
                return confirm(self._model(), method)
            return Answer(status, method, answer.model)

    def entailed(self, conditions: Sequence[Term], steps: int) -> list[Term] | None:
        """Those of some normal conditions that are found to follow. `None` if the formula cannot hold."""
        session, encoding = self._session, self._encoding
        left = {encoding.label(condition): condition for condition in conditions}
        self._lemmas.introduce()
        with session.scope(is_linear=True):
            status = session.check(encoding.flush(), steps)
            if status is Status.UNSAT:
                return None
            for _ in range(MAX_PROBES):
                if status is not Status.SAT:
                    break
                holds = session.values(list(left))
                left = {name: condition for name, condition in left.items() if holds[name]}
                if not left:
                    break
                # Each of these is stronger than the last, so none need be taken back.
                status = session.check(f"(assert (not (and {' '.join(left)})))", steps)
        return list(left.values()) if status is Status.UNSAT else []
