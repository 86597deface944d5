"""Which bound on an address a run breaks."""

from ..scev.expr import Expr
from ..semantics.conditions import truth_of
from ..semantics.state import State
from ..terms.term import TRUE

BOUNDS = {"uge": "at least", "ule": "at most"}


def broken_bound(condition: Expr, moment: State) -> Expr | None:
    """The first false comparison of an address, or of one plus a size, with its bound."""
    if truth_of(condition, moment).false is not TRUE:
        return None
    if condition.op in ("all", "any", "implies"):
        found = (broken_bound(part, moment) for part in condition.args[condition.op == "implies" :])
        return next(filter(None, found), None)
    if condition.op != "compare" or condition.data not in BOUNDS:
        return None
    first = condition.args[0].walk()[0]
    return condition if first.op == "name" and moment.function.definitions[first.data].is_pointer else None
