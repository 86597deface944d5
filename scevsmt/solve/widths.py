"""Move a formula between symbolic and concrete widths. Each move also gives what the variables became."""

from ..terms.term import ZERO, Role, Term, const, postorder, pow2, serial_of, substitute, variable
from .cases import redeclared
from .normalise import Normaliser

NARROW_BITS = 4
MAX_ITERATIONS = 256
MIN_GENERALISED_BITS = 8
HAS_FIXED_OPERAND = ("smod", "fits", "sfits", "bitand", "bitor", "bitxor", "choose")


def _variables_in(*roots: Term) -> list[Term]:
    return [term for term in postorder(roots) if term.op == "var"]


def _limits(formula: Term) -> list[Term]:
    return [term.data.limit for term in _variables_in(formula) if term.data.limit is not None]


def at_narrow_widths(formula: Term, normal: Normaliser) -> tuple[Term, dict[Term, Term]]:
    """An instance of the formula at a few bits and with few iterations. Only a model of it means anything."""
    limits = _limits(formula)
    widths = [term for term in _variables_in(formula, *limits) if term.data.role is Role.WIDTH]
    least = min((normal.intervals.of(normal(limit))[0] for limit in limits), default=2)
    extra = max(NARROW_BITS + 1 - int(least).bit_length(), 0)
    renamed = {width: const(extra if i == 0 else 1) for i, width in enumerate(sorted(widths, key=serial_of))}
    for unknown in _variables_in(formula):
        if unknown not in renamed:
            limit = unknown.data.limit
            limit = const(MAX_ITERATIONS) if limit is None else normal(substitute(limit, renamed))
            renamed[unknown] = redeclared(unknown, limit, unknown.data.low)
    return normal(substitute(formula, renamed)), renamed


def _digits(value: int, base: int) -> list[int]:
    """The digits of least magnitude, lowest first."""
    digits = []
    while value:
        digits.append((value + base // 2) % base - base // 2)
        value = (value - digits[-1]) // base
    return digits


def at_any_width(formula: Term) -> tuple[Term, dict[Term, Term]] | None:
    """A formula with a symbolic width, of which this one is an instance. 2^64 is then a product of
    powers like any other, and a shift by an unknown amount needs no case for each amount."""
    limits = _limits(formula)
    sizes = [limit.data.bit_length() - 1 for limit in limits if limit.op == "const"]
    bits = min((size for size in sizes if size >= MIN_GENERALISED_BITS), default=None)
    if bits is None:
        return None
    constants = [term for term in postorder((formula, *limits)) if term.op == "const"]
    # A constant near the width is taken to be about the width, unless it is also a modulus or a degree.
    moduli = {term.args[-1] for term in postorder((formula,)) if term.op in HAS_FIXED_OPERAND} | set(limits)
    near_width = [term for term in constants if abs(term.data - bits) <= 1 and term not in moduli]
    spelt = {term: _digits(term.data, 1 << (bits - 1)) for term in constants if term not in near_width}
    # The formula itself is the instance in which `top` is its own top bit's position.
    needed = max((abs(digit).bit_length() + 1 for digits in spelt.values() for digit in digits), default=0)
    top = variable("wider", role=Role.WIDTH) + min(needed, bits - 1)
    general = {term: top + (term.data - bits + 1) for term in near_width}
    for term, digits in spelt.items():
        general[term] = (
            sum((pow2(top * i) * digit for i, digit in enumerate(digits)), ZERO) if digits[1:] else term
        )
    renamed = {
        unknown: redeclared(unknown, substitute(unknown.data.limit, general), unknown.data.low)
        for unknown in _variables_in(formula)
        if unknown.data.limit is not None
    }
    return substitute(formula, general | renamed), renamed
