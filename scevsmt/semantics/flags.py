"""What `nuw`, `nsw`, `nw`, `nusw` and `nssw` say about an expression's operands."""

from functools import reduce
from itertools import combinations
from operator import add, mul
from typing import NamedTuple

from ..scev.expr import Expr
from ..terms.bits import fits, magnitude, signed, view, wrap
from ..terms.term import FALSE, TRUE, ZERO, Term, all_of, choose, eq, maximum, minimum, pow2
from .arithmetic import overflows
from .state import Unsupported

MAX_FACTORS = 8
# Whether the start, and whether the step, is read as signed.
RECURRENCE_READINGS = {
    "nuw": (False, False),
    "nsw": (True, True),
    "nusw": (False, True),
    "nssw": (True, True),
}


class FlagTruth(NamedTuple):
    """With three operands or more, `total` is about the whole alone and `every_subset` about any order
    and bracketing. Where `undecided`, they hold by default: the truth has no closed form."""

    total: Term
    every_subset: Term
    undecided: Term = FALSE


def recurrence_at(operands: list[Term], k: Term) -> Term:
    return reduce(add, [operand * choose(k, i) for i, operand in enumerate(operands) if i], operands[0])


def flags_hold(expr: Expr, operands: list[Term], width: Term, k: Term | None) -> FlagTruth:
    """Whether the expression's flags hold; for a recurrence, in iteration `k`."""
    parts = [
        _plain(expr.op, operands, width, flag == "nsw")
        if k is None
        else _recurrence(flag, operands, width, k)
        for flag in sorted(expr.flags)
    ]
    totals, subsets, undecided = zip(*parts)
    return FlagTruth(all_of(totals), all_of(totals + subsets), ~all_of(~part for part in undecided))


def _plain(op: str, operands: list[Term], width: Term, is_signed: bool) -> FlagTruth:
    if len(operands) == 2:
        return FlagTruth(~overflows(op, operands[0], operands[1], width, is_signed), TRUE)
    exact = [view(operand, width, is_signed) for operand in operands]
    if op == "add":
        total = reduce(add, exact)
        worst = [
            reduce(add, [side(value, ZERO) for value in exact]) for side in (maximum, minimum) if is_signed
        ]
    elif len(exact) > MAX_FACTORS:
        raise Unsupported(f"a flag on a product of more than {MAX_FACTORS} operands")
    else:
        total = reduce(mul, exact)
        worst = [reduce(mul, subset) for size in range(2, len(exact)) for subset in combinations(exact, size)]
    return FlagTruth(fits(total, width, is_signed), all_of(fits(value, width, is_signed) for value in worst))


def _recurrence(flag: str, operands: list[Term], width: Term, k: Term) -> FlagTruth:
    if flag == "nw":
        steps = [signed(operand, width) for operand in operands[1:]]
        if len(steps) == 1:
            return FlagTruth(magnitude(steps[0]) * k < pow2(width), TRUE)
        # The distance travelled has a closed form while no step has wrapped.
        wrapped = ~eq(k, 0) & ~fits(recurrence_at(steps, k - 1), width, True)
        if len(steps) > 2:
            # These steps can wrap and come back, so the last says nothing of those before it.
            wrapped |= k >= 3
        return FlagTruth(wrapped | (magnitude(recurrence_at([ZERO, *steps], k)) < pow2(width)), TRUE, wrapped)
    start_signed, step_signed = RECURRENCE_READINGS[flag]
    if len(operands) == 2:
        exact_value = view(operands[0], width, start_signed) + k * view(operands[1], width, step_signed)
        return FlagTruth(fits(exact_value, width, start_signed), TRUE)
    value, step = (wrap(recurrence_at(part, k - 1), width) for part in (operands, operands[1:]))
    exact_value = view(value, width, start_signed) + view(step, width, step_signed)
    return FlagTruth(eq(k, 0) | fits(exact_value, width, start_signed), TRUE)
