"""Prove a formula false case by case, changing variables until its spelling shows what divides what."""

from collections.abc import Callable
from enum import Enum

from . import exponents, steps
from .cases import Case

# A step that is a guess takes about this many times the work of another.
GUESS_WORK = 5


class Effort(Enum):
    """How hard to try a case as it stands, before going on to the cases that follow it."""

    GLANCE = "more structure is sure to come"
    TRY = "going on is a guess"
    LAST = "no step applies"


# In order of preference. Each gives cases that cover the one that it is given, or none if it does not apply.
STEPS: dict[Callable[[Case], list[Case]], Effort] = {
    exponents.solve_exponent: Effort.GLANCE,
    steps.solve_equation: Effort.GLANCE,
    steps.use_known: Effort.GLANCE,
    steps.narrow_variable: Effort.GLANCE,
    exponents.name_bit_position: Effort.GLANCE,
    exponents.order_exponents: Effort.GLANCE,
    exponents.flatten_exponent: Effort.GLANCE,
    steps.split_divisor: Effort.GLANCE,
    exponents.order_powers: Effort.GLANCE,
    steps.use_congruences: Effort.GLANCE,
    steps.cut_into_digits: Effort.GLANCE,
    steps.use_binomials: Effort.GLANCE,
    steps.find_lowest_bit: Effort.GLANCE,
    steps.split_disjunction: Effort.TRY,
    steps.cut_odd_into_digits: Effort.TRY,
    steps.split_buried: Effort.TRY,
    exponents.split_exponent: Effort.TRY,
}


def advance(case: Case) -> tuple[list[Case], Effort]:
    """The cases of the first step that applies, apart from those that are plainly empty."""
    for step, effort in STEPS.items():
        if following := step(case):
            return [each for each in following if not each.is_empty], effort
    return [case], Effort.LAST


def refute(first: Case, attempt: Callable[[Case, Effort], bool | None], max_work: int) -> bool:
    """Whether no case can hold. `attempt` gives True for a case that cannot, and False to give up.
    A step's work is the size of its case."""
    pending = [] if first.is_empty else [first]
    while pending and max_work > 0:
        case = pending.pop()
        following, effort = advance(case)
        outcome = attempt(case, effort) if len(following) > 1 or effort is Effort.LAST else None
        max_work -= case.size * (1 if effort is Effort.GLANCE else GUESS_WORK)
        if outcome is None and effort is not Effort.LAST:
            pending += reversed(following)
        elif not outcome:
            return False
    return not pending
