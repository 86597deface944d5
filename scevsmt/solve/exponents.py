"""Steps that make every power of two a product of powers of plain variables, and that order those powers.

Once `t < N` has become `N = t + 1 + u`, the spelling `2 * 2^t * 2^u` shows that 2^t divides 2^N.
Each step returns cases that cover the one that it is given, or none if it does not apply.
"""

from collections.abc import Iterator
from itertools import combinations

from ..terms.term import ONE, TRUE, ZERO, Term, eq, postorder, pow2, variable
from .cases import Case, redeclared
from .choices import CHOICES, arms
from .monomials import multiplied, power_part, units_of
from .polynomials import Poly, combine, exponent_of, factors, poly_of, term_of

MAX_COUNTED_EXPONENT = 8


def is_opaque(exponent: Term) -> bool:
    """Whether it multiplies variables. Such an exponent is only named, since no case would make it flat."""
    products = [term for term in postorder((exponent,)) if term.op == "product"]
    return any(exponent_of(product) is None for product in products)


def exponent_variables(case: Case) -> dict[Term, None]:
    found: dict[Term, None] = {}
    pending = [power.args[0] for power in case.atoms("pow2") if not is_opaque(power.args[0])]
    for term in pending:
        if term.op == "var" and term.data.low is not None and term.data.low >= 0:
            found[term] = None
        elif term.op in ("sum", "min", "max", "ite"):
            pending += term.args[term.op == "ite" :]
        elif term.op in ("mod", "smod"):
            pending.append(term.args[0])
    return found


def _linear_facts(case: Case, gaps: list[Term]) -> list[Poly]:
    exponents = exponent_variables(case)
    return [poly for poly in map(poly_of, gaps) if all(m is ONE or m in exponents for m in poly)]


def solve_exponent(case: Case) -> list[Case]:
    """From `u >= v + c` make u the sum of v, c and a new natural number; from `u = v + c`, of v and c."""
    zeros, naturals = case.facts
    zeros = [*zeros, *[combine(ZERO, zero, -1) for zero in zeros]]
    for gaps, is_exact in ((zeros, True), (naturals, False)):
        for poly in _linear_facts(case, gaps):
            rising = [m for m, c in poly.items() if c > 0]
            if len(rising) == 1 and rising[0] is not ONE and poly[rising[0]] == 1:
                rest = combine(rising[0], term_of(poly), -1)
                return [case.replacing({rising[0]: rest if is_exact else rest + variable("gap")})]
            if is_exact and not rising and ONE not in poly:
                return [case.replacing(dict.fromkeys(poly, ZERO))]
    return []


def _compare(case: Case, difference: Poly) -> list[Case]:
    """Bring a sum of exponents with both signs nearer to having one sign (Elliott's reduction)."""
    unknowns = {m: c for m, c in difference.items() if m is not ONE}
    if not unknowns:
        return []
    up, down = max(unknowns, key=unknowns.__getitem__), min(unknowns, key=unknowns.__getitem__)
    offset = difference.get(ONE, 0)
    if unknowns[up] > 0 > unknowns[down]:
        up, down = (down, up) if offset < 0 else (up, down)
        return [
            case.replacing({up: down + variable("gap")}),
            case.replacing({down: up + 1 + variable("gap")}),
        ]
    if offset * unknowns[up] < 0 and abs(offset) <= MAX_COUNTED_EXPONENT:
        return zero_or_more(case, up)
    return []


def zero_or_more(case: Case, exponent: Term) -> list[Case]:
    if case.normal.intervals.of(exponent)[0] < 0:
        return []
    return [case.replacing({exponent: variable("gap") + 1}), case.replacing({exponent: ZERO})]


def order_exponents(case: Case) -> list[Case]:
    for poly in _linear_facts(case, [*case.facts[0], *case.facts[1]]):
        if len({c > 0 for m, c in poly.items() if m is not ONE}) == 2:
            return _compare(case, poly)
    return []


def name_bit_position(case: Case) -> list[Case]:
    atoms = sorted(case.atoms("ctz", "log2"), key=lambda each: each.args[0].op != "var")
    return at_bit_position(case, atoms[0]) if atoms else []


def at_bit_position(case: Case, atom: Term) -> list[Case]:
    """A value other than 0 is 2^ctz times an odd number, and a positive one is 2^log2 plus less than that."""
    value, position = atom.args[0], variable("position")
    if atom.op == "ctz":
        odd = variable("odd", low=1 if case.normal.ranges.is_natural(value) else None)
        form, fact, otherwise = pow2(position) * odd, eq(odd % 2, 1), eq(value, 0)
    else:
        form, fact, otherwise = pow2(position) + variable("rest", pow2(position)), TRUE, value <= 0
    if value.op == "var":
        named = case.replacing({atom: position, value: form}, fact)
    else:
        named = case.replacing({atom: position}, eq(value, form), fact)
    return [named, case.replacing({atom: ZERO}, otherwise)]


def is_flat_power(term: Term) -> bool:
    """Whether the term is a power of two whose exponent is a sum of variables."""
    exponent = exponent_of(term)
    return exponent is not None and all(m is ONE or m.op == "var" for m in poly_of(exponent))


def flatten_exponent(case: Case) -> list[Case]:
    for unknown in case.atoms("var"):
        limit = case.limit_of(unknown)
        if limit is not None and any(
            part.op == "pow2" and not is_flat_power(part) for part in postorder((limit,))
        ):
            return [case.replacing({unknown: redeclared(unknown, None, unknown.data.low)})]
    for power in case.atoms("pow2"):
        if power.args[0].op != "var" and (cases := _flatten(case, power.args[0])):
            return cases
    return []


def _flatten(case: Case, natural: Term) -> list[Case]:
    """Settle a choice or a wrap in an exponent, or else give the exponent a name."""
    for atom in () if is_opaque(natural) else poly_of(natural):
        # The normaliser puts back a clamp at 0 until its operand is a sum of variables.
        is_clamp = atom.op == "max" and ZERO in atom.args
        inner = [m for arm in atom.args for m in poly_of(arm) if m is not ONE and m.op != "var"] * is_clamp
        if inner and case.normal.intervals.of(inner[0])[0] >= 0:
            return _flatten(case, inner[0])
        # Nor does any case take the clamp off a constant less some variables.
        only_falls = is_clamp and all(c < 0 or m is ONE for arm in atom.args for m, c in poly_of(arm).items())
        if atom.op in CHOICES and not inner and not only_falls:
            return arms(case, atom)
    if exponent_of(natural) is not None:
        # It may be a modulus elsewhere, which must stay spelt as a power of two.
        return []
    name = variable("exponent")
    named = case.replacing({natural: name}, eq(natural, name))
    if natural.op != "mod" or is_opaque(natural):
        return [named]
    exact, modulus = natural.args
    fits = (exact >= 0) & (exact < modulus)
    return [case.replacing({natural: exact}, fits), named.given(~fits)]


def _powers_in(case: Case, term: Term, with_limits: bool) -> Iterator[Term]:
    """The power of two at which each monomial starts, and those at which it ends."""
    for unit in units_of(term):
        start = power_part(unit)
        yield start
        for atom in factors(next(iter(poly_of(unit)))) if with_limits else ():
            limit = atom.args[-1] if atom.op in ("mod", "smod", "bitand") else case.limit_of(atom)
            if limit is not None and exponent_of(limit) is not None:
                yield multiplied(start, limit)


def _rival_powers(case: Case) -> Iterator[tuple[Term, Term]]:
    for atom in case.atoms("div", "mod", "smod", "bitand"):
        *operands, modulus = atom.args
        if case.normal.is_unit(modulus):
            for operand in operands:
                yield from ((power_part(modulus), power) for power in _powers_in(case, operand, True))
    for atom in case.atoms("eq", "le", "ctz"):
        powers = [power for power in _powers_in(case, atom.args[-1], False) if power.op != "const"]
        yield from combinations(powers, 2)


def order_powers(case: Case) -> list[Case]:
    """Of two powers that meet in one operation, make one divide the other."""
    for one, other in dict.fromkeys(_rival_powers(case)):
        left, right = exponent_of(one), exponent_of(other)
        assert left is not None and right is not None
        difference = poly_of(combine(left, right, -1))
        if all(m is ONE or m.op == "var" for m in difference) and (cases := _compare(case, difference)):
            return cases
    return []


def split_exponent(case: Case) -> list[Case]:
    """A modulus that is not spelt as even is 1, or else even."""
    for atom in case.atoms("mod", "bitand"):
        exponent = exponent_of(atom.args[-1])
        if exponent is not None and exponent.op != "const" and ONE not in poly_of(exponent):
            unknown = next(iter(poly_of(exponent)))
            if unknown.op == "var":
                return zero_or_more(case, unknown)
    return []
