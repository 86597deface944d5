"""Prove a formula false case by case, changing variables until its divisibility can be read off its spelling."""

from collections.abc import Callable, Iterable
from enum import Enum

from . import exponents, steps
from .cases import Case

Step = Callable[[Case], list[Case]]


class Effort(Enum):
    """How hard to try a case as it stands before splitting it further."""

    GLANCE = "more structure is sure to come"
    TRY = "splitting further is a guess"
    LAST = "nothing is left to split"


_SURE: tuple[Step, ...] = (
    exponents.solve_exponent,
    steps.solve_equation,
    steps.use_known,
    steps.narrow_variable,
    exponents.name_bit_position,
    exponents.order_exponents,
    exponents.flatten_exponent,
    steps.split_divisor,
    exponents.order_powers,
    steps.use_congruences,
    steps.cut_into_digits,
    steps.use_binomials,
    steps.find_lowest_bit,
)
_GUESSES: tuple[Step, ...] = (
    steps.split_disjunction,
    steps.cut_odd_into_digits,
    steps.split_buried,
    exponents.split_exponent,
)


def _first(case: Case, choices: Iterable[Step]) -> list[Case]:
    return next(filter(None, (step(case) for step in choices)), [])


def refute(first: Case, attempt: Callable[[Case, Effort], bool | None], max_steps: int) -> bool:
    """Whether no case can hold. `attempt` gives True for a case that cannot, and False to give up."""
    pending = [first]
    for _ in range(max_steps):
        if not pending:
            break
        case = pending.pop()
        if case.is_empty:
            continue
        following = _first(case, _SURE)
        effort = Effort.GLANCE if following else Effort.TRY
        following = following or _first(case, _GUESSES)
        if not following:
            outcome: bool | None = bool(attempt(case, Effort.LAST))
        else:
            outcome = attempt(case, effort) if sum(not each.is_empty for each in following) > 1 else None
        if outcome is False:
            return False
        if outcome is None:
            pending += [each for each in reversed(following) if not each.is_empty]
    return not pending
