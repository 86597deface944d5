"""Prove a formula false case by case, changing variables until its spelling shows what divides what.

Each step gives cases that cover the one that it is given, or none if it does not apply.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..terms.term import Term
from . import choices, exponents, steps
from .answers import QUICK, Answer, Budget, Method
from .cases import Case
from .digits import DigitNormaliser
from .linear import Model
from .relaxation import Relaxation
from .session import Session, Status
from .walk import Walk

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
GLANCE = replace(QUICK, rounds=1, linear_steps=200_000)
ATTEMPT = replace(QUICK, rounds=7, extensions=1, linear_steps=300_000)
# A step's work is the size of its case. An attempt takes about this many times more.
ATTEMPT_WORK = 5


def _first(case: Case, choice: Sequence[Step]) -> list[Case]:
    return next(filter(None, (step(case) for step in choice)), [])


class CaseSearch:
    def __init__(self, session: Session, formula: Term, walk: Walk, budget: Budget) -> None:
        self._session, self._walk, self._budget = session, walk, budget
        self._first = Case(DigitNormaliser(), formula)
        self._unknowns = [term for term in self._first.closure(formula) if term.op in ("var", "flag")]
        self._method = Method.NORMALISE

    def answers(self) -> Iterator[Answer]:
        """`UNKNOWN` after each attempt that fails, so that the caller can try something else meanwhile."""
        pending, work = [self._first], self._budget.case_work
        while pending := [case for case in pending if not case.is_empty]:
            case = pending.pop()
            work -= case.size
            if work < 0:
                return
            self._session.check_time()
            following = self._sure_step(case)
            is_sure = bool(following)
            following = following or _first(case, GUESSES)
            if not is_sure or sum(not each.is_empty for each in following) > 1:
                answer = self._attempt(case, GLANCE if is_sure else ATTEMPT if following else self._budget)
                work -= case.size * (1 if is_sure else ATTEMPT_WORK)
                if answer.status is Status.UNSAT:
                    self._method = max(self._method, answer.method)
                    continue
                if answer.status is Status.SAT or not is_sure:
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
        return Relaxation(self._session, case.normal, case.formula).entailed(conditions, GLANCE.linear_steps)

    def _attempt(self, case: Case, budget: Budget) -> Answer:
        def confirm(model: Model, method: Method) -> Answer:
            try:
                values = case.original_values(model)
            except OverflowError:
                return Answer(Status.UNKNOWN, method)
            return self._walk.answer(
                {term: values[term] for term in self._unknowns if term in values}, method
            )

        return Relaxation(self._session, case.normal, case.formula).solve(budget, confirm)
