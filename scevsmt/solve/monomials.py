"""Divisibility by spelling. A unit is a normal term with one monomial and a positive coefficient."""

from collections.abc import Mapping
from math import gcd

from ..terms.term import ONE, Term
from .polynomials import Poly, add_into, cofactor, factors, monomial_of, poly_of, single, term_of, times


def _parts(unit: Term) -> tuple[int, Term]:
    found = single(unit)
    assert found is not None
    return found


def units_of(term: Term) -> list[Term]:
    """Each monomial of a normal term, with the magnitude of its coefficient."""
    return [term_of({monomial: abs(c)}) for monomial, c in poly_of(term).items()]


def multiplied(left: Term, right: Term) -> Term:
    return term_of(times(poly_of(left), poly_of(right)))


def with_factors(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """A normal term with some of its own factors replaced by other atoms, but nothing inside a factor."""
    total: Poly = {}
    for monomial, c in poly_of(term).items():
        add_into(total, {monomial_of(replacements.get(atom, atom) for atom in factors(monomial)): c})
    return term_of(total)


def common_unit(left: Term, right: Term) -> Term:
    """The greatest common divisor of two units."""
    (c, one), (d, other) = _parts(left), _parts(right)
    rest, shared = list(factors(other)), []
    for atom in factors(one):
        if atom in rest:
            rest.remove(atom)
            shared.append(atom)
    return term_of({monomial_of(shared): gcd(c, d)})


def power_part(unit: Term) -> Term:
    """The greatest power of two that the spelling of a unit shows."""
    c, monomial = _parts(unit)
    return term_of({monomial_of(atom for atom in factors(monomial) if atom.op == "pow2"): c & -c})


def divided(term: Term, unit: Term) -> tuple[Term, Term]:
    """(quotient, rest) with `term = unit * quotient + rest`, and no multiple of the unit left in the rest."""
    size, atoms = _parts(unit)
    quotient: Poly = {}
    rest: Poly = {}
    for monomial, c in poly_of(term).items():
        other = monomial if atoms is ONE else cofactor(monomial, atoms)
        if other is None or (c % size and other is not ONE):
            rest[monomial] = c
        else:
            quotient[other], rest[monomial] = divmod(c, size)
    return term_of(quotient), term_of(rest)


def over(unit: Term, divisor: Term) -> Term:
    """The quotient of a unit by one of its divisors."""
    return divided(unit, divisor)[0]
