"""Move a formula from symbolic widths to narrow ones."""

from ..terms.term import Role, Term, const, postorder, serial_of, substitute
from .cases import redeclared
from .normalise import Normaliser

NARROW_BITS = 4
MAX_ITERATIONS = 256


def at_narrow_widths(formula: Term, normal: Normaliser) -> tuple[Term, dict[Term, Term]]:
    """An instance of the formula at a few bits and with few iterations, and what each variable became."""
    unknowns = [term for term in postorder((formula,)) if term.op == "var"]
    limits = [term.data.limit for term in unknowns if term.data.limit is not None]
    widths = [
        term for term in postorder((formula, *limits)) if term.op == "var" and term.data.role is Role.WIDTH
    ]
    least = min((normal.intervals.of(normal(limit))[0] for limit in limits), default=2)
    extra = max(NARROW_BITS + 1 - int(least).bit_length(), 0)
    renamed = {width: const(extra if i == 0 else 1) for i, width in enumerate(sorted(widths, key=serial_of))}
    for unknown in unknowns:
        if unknown not in renamed:
            limit = unknown.data.limit
            limit = const(MAX_ITERATIONS) if limit is None else normal(substitute(limit, renamed))
            renamed[unknown] = redeclared(unknown, limit, unknown.data.low)
    return normal(substitute(formula, renamed)), renamed
