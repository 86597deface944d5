"""Prove a formula false case by case, changing variables until its spelling shows what divides what.

Each step gives cases that cover the one that it is given, or none if it does not apply.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..terms.evaluate import evaluate
from ..terms.term import Term
from . import choices, exponents, steps
from .answers import QUICK, Answer, Budget, Method
from .cases import Case
from .digits import DigitNormaliser
from .linear import Model
from .relaxation import Relaxation
from .session import Session, Status
from .walk import Walk
from .wraps import OutOfWork

Step = Callable[[Case], list[Case]]

# Each list is in order of preference. These bring out structure, and are taken before any real attempt.
SURE_STEPS: tuple[Step, ...] = (
    exponents.solve_exponent,
    steps.solve_equation,
    choices.use_known,
    steps.narrow_variable,
    choices.split_power_test,
    choices.split_divisors,
    exponents.name_bit_position,
    exponents.order_exponents,
    exponents.flatten_exponent,
    steps.split_zero_divisor,
    exponents.order_powers,
    steps.use_congruences,
    steps.cut_into_digits,
    steps.use_binomials,
    steps.find_lowest_bit,
)
# These are taken only where an attempt has failed.
GUESSES: tuple[Step, ...] = (
    choices.split_clause,
    choices.split_buried,
    steps.cut_anything,
    exponents.split_exponent,
)
ENTAILMENT_STEPS = 200_000
ATTEMPT = replace(QUICK, rounds=7, extensions=1, linear_steps=300_000)
# The work of a step and of an attempt, for each operand in a case. Normalising an operand is 1.
STEP_WORK = 3
ATTEMPT_WORK = 15


def _first(case: Case, choice: Sequence[Step]) -> list[Case]:
    return next(filter(None, (step(case) for step in choice)), [])


class CaseSearch:
    def __init__(self, session: Session, walk: Walk, budget: Budget) -> None:
        self._session, self._walk, self._budget = session, walk, budget
        self._normal = DigitNormaliser(budget.case_work)
        self._method = Method.NORMALISE

    def answers(self, formula: Term, renamed: Mapping[Term, Term] | None = None) -> Iterator[Answer]:
        """`UNKNOWN` after each attempt that fails, so that the caller can try something else meanwhile.
        `renamed` gives the walk's variables in terms of the formula's, if it has others."""
        with suppress(OutOfWork):
            yield from self._search(Case(self._normal, formula, renamed=renamed))

    def _search(self, first: Case) -> Iterator[Answer]:
        pending = [first]
        while pending := [case for case in pending if not case.is_empty]:
            case = pending.pop()
            self._session.check_time()
            self._normal.spend(case.size * STEP_WORK)
            following = self._sure_step(case)
            if not following:
                following = _first(case, GUESSES)
                self._normal.spend(case.size * ATTEMPT_WORK)
                answer = self._attempt(case, ATTEMPT if following else self._budget)
                if answer.status is Status.UNSAT:
                    self._method = max(self._method, answer.method)
                    continue
                yield answer
                if answer.status is Status.SAT or not following:
                    return
            pending += reversed(following)
        yield Answer(Status.UNSAT, self._method)

    def _sure_step(self, case: Case) -> list[Case]:
        settle = partial(choices.use_entailed, entailed=partial(self._entailed, case))
        for step in SURE_STEPS:
            if following := step(case):
                # The choices in exponents multiply, and most of them go one way only.
                return (
                    step is exponents.flatten_exponent and len(following) > 1 and settle(case)
                ) or following
        return settle(case)

    def _entailed(self, case: Case, conditions: Sequence[Term]) -> list[Term] | None:
        if not conditions:
            return []
        self._method = max(self._method, Method.LINEAR)
        return Relaxation(self._session, case.normal, case.formula).entailed(conditions, ENTAILMENT_STEPS)

    def _attempt(self, case: Case, budget: Budget) -> Answer:
        def confirm(model: Model, method: Method) -> Answer:
            try:
                values = case.original_values(model)
                is_real = evaluate(case.formula, {t: v for t, v in model.items() if not t.args})
            except OverflowError:
                return Answer(Status.UNKNOWN, method)
            answer = self._walk.answer(values, method)
            if is_real and answer.status is not Status.SAT:
                # The case has a model, though the first formula does not have it: no proof lies this way.
                raise OutOfWork
            return answer

        return Relaxation(self._session, case.normal, case.formula).solve(budget, confirm)
