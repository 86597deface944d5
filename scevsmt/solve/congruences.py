"""What some polynomial congruences imply, by a bounded run of Buchberger's algorithm.

Modulo a power of two every odd number has an inverse, so a polynomial may be scaled by one.
"""

from collections.abc import Collection
from functools import reduce
from math import gcd

from ..terms.term import ONE, ZERO, Term
from .monomials import common_unit, divided, multiplied, over, units_of
from .normalise import Normaliser
from .polynomials import cofactor, combine, exponent_of, factors, monomial_of, poly_of, term_of

MAX_BASIS = 10
MAX_CANDIDATES = 40
MAX_REDUCTIONS = 40
MAX_MONOMIALS = 24


def _rank(monomial: Term) -> tuple[int, int, list[int]]:
    atoms = factors(monomial)
    return sum(atom.op != "pow2" for atom in atoms), len(atoms), [atom.serial for atom in reversed(atoms)]


def _leading(term: Term) -> tuple[Term, int]:
    return max(poly_of(term).items(), key=lambda item: _rank(item[0]))


class Congruences:
    """`basis` holds normal terms that are multiples of the modulus, and `derived` those of them that were
    not among the `zeros` given. `odd` lists atoms that are known to be odd."""

    def __init__(self, normal: Normaliser, modulus: Term, zeros: list[Term], odd: Collection[Term]) -> None:
        self._normal, self.modulus = normal, modulus
        self._is_power = exponent_of(modulus) is not None
        self._odd = odd if self._is_power else ()
        self.basis: list[Term] = []
        self.derived: list[Term] = []
        candidates = list(zeros)
        for _, candidate in zip(range(MAX_CANDIDATES), candidates):
            zero = self._cancelled(self.reduced(candidate)[0])
            if zero is ZERO or len(poly_of(zero)) > MAX_MONOMIALS or len(self.basis) == MAX_BASIS:
                continue
            lead, c = _leading(zero)
            if abs(c) == 1 or (self._is_power and c % 2):
                for other in self.basis:
                    other_lead, d = _leading(other)
                    if (shared := common_unit(lead, other_lead)) is not ONE:
                        one = multiplied(zero, term_of({over(other_lead, shared): d}))
                        candidates.append(combine(one, multiplied(other, over(lead, shared)), -c))
                self.basis.append(zero if c > 0 else combine(ZERO, zero, -1))
                if candidate not in zeros or zero is not normal.congruent(candidate, modulus):
                    self.derived.append(zero)

    def _cancelled(self, zero: Term) -> Term:
        """Without its common factors that have an inverse."""
        if zero is ZERO or not self._is_power:
            return zero
        ((shared, c),) = poly_of(reduce(common_unit, units_of(zero))).items()
        invertible = monomial_of(atom for atom in factors(shared) if atom in self._odd)
        return divided(zero, term_of({invertible: c // (c & -c)}))[0]

    def reduced(self, term: Term) -> tuple[Term, int]:
        """(simpler, scale) with `scale * term` congruent to `simpler`. The scale has an inverse."""
        scale = 1
        for _ in range(MAX_REDUCTIONS):
            term = self._normal.congruent(term, self.modulus)
            step = self._step(term)
            if step is None or len(poly_of(step[0])) > MAX_MONOMIALS:
                break
            term, scale = step[0], scale * step[1]
        common = gcd(scale, *poly_of(term).values())
        return term_of({monomial: c // common for monomial, c in poly_of(term).items()}), scale // common

    def _step(self, term: Term) -> tuple[Term, int] | None:
        for zero in self.basis:
            lead, d = _leading(zero)
            for monomial, c in poly_of(term).items():
                if (rest := cofactor(monomial, lead)) is not None:
                    return combine(combine(ZERO, term, d), multiplied(zero, rest), -c), d
        return None
