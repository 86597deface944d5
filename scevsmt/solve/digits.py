"""A normaliser that divides polynomials. It reads `unit * high + low`, with `0 <= low < unit`, as two digits,
and takes quotients, residues, comparisons and bitwise operations digit by digit."""

from collections.abc import Iterable
from functools import reduce

from ..terms.term import FALSE, ONE, TRUE, ZERO, Term, const, eq, ite, node, serial_of
from .bitwise import BIT_OPS, conjunctions
from .monomials import common_unit, divided, multiplied, over, power_part, units_of
from .normalise import Normaliser
from .polynomials import (
    cofactor,
    combine,
    divides,
    exponent_of,
    factors,
    monomial_of,
    poly_of,
    term_of,
)
from .wraps import WrapNormaliser


class DigitNormaliser(WrapNormaliser):
    def __init__(self, work: int) -> None:
        super().__init__(work)
        self._plain = Normaliser()

    def rewrite(self, term: Term) -> Term:
        op = term.op
        self.spend(len(term.args))
        if op in BIT_OPS:
            # The tree is read whole, before its branches become sums.
            tree = self._plain(term)
            return self._bit_tree(tree) if tree.op in BIT_OPS else self(tree)
        result = super().rewrite(term)
        if op in ("le", "eq"):
            atom = result.args[0] if result.op == "not" else result
            if atom.op in ("le", "eq") and (simpler := self._by_digits(atom)) is not None:
                return simpler if atom is result else ~simpler
        elif result.op == op:
            match op:
                case "div":
                    return self._divide(result)
                case "fits" | "sfits":
                    return self._fit(result)
                case "ctz":
                    return self._trailing_zeros(result)
                case "min" | "max":
                    return self._pick(result)
        return result

    def split(self, term: Term, unit: Term) -> tuple[Term, Term] | None:
        """The quotient and the residue by a unit, if both are polynomials."""
        high, low = divided(term, unit)
        for turns in (0, -1, 1):
            digit = combine(low, unit, -turns)
            if self.ranges.is_below(digit, unit):
                return combine(high, ONE, turns), digit
        return None

    def _first_split(self, term: Term, units: Iterable[Term]) -> tuple[Term, Term, Term] | None:
        for unit in dict.fromkeys(units):
            if unit is not ONE and (digits := self.split(term, unit)):
                return unit, *digits
        return None

    def _split_under(self, term: Term, modulus: Term) -> tuple[Term, Term, Term] | None:
        """(unit, high, low) for some divisor of the modulus."""
        return self._first_split(term, [common_unit(unit, modulus) for unit in units_of(term)])

    def congruent(self, term: Term, modulus: Term) -> Term:
        """Also takes off a wrap whose modulus is large enough only with the factors beside it."""
        plain = super().congruent(term, modulus)
        self.spend(len(plain.args))
        for monomial, c in poly_of(plain).items() if self.is_unit(modulus) else ():
            for atom in monomial.args if monomial.op == "product" else ():
                rest = cofactor(monomial, atom)
                assert rest is not None
                if atom.op in ("mod", "smod") and divides(modulus, multiplied(rest, atom.args[1]), c):
                    return self.congruent(self(plain + rest * (atom.args[0] - atom) * c), modulus)
        return plain

    def residue(self, op: str, term: Term, modulus: Term) -> Term:
        result = super().residue(op, term, modulus)
        room = self.room(modulus, op == "smod")
        if room is None or result.op != op or result.args[1] is not modulus:
            return result
        if found := self._split_under(result.args[0], room):
            unit, high, low = found
            return self(unit * self.residue(op, high, over(modulus, unit)) + low)
        return result

    def _divide(self, atom: Term) -> Term:
        dividend, divisor = atom.args
        if not self.is_unit(divisor):
            return atom
        if digits := self.split(dividend, divisor):
            return digits[0]
        whole, rest = divided(dividend, divisor)
        if whole is not ZERO:
            return self(whole + rest // divisor)
        if found := self._split_under(dividend, divisor):
            return self(found[1] // over(divisor, found[0]))
        return atom

    def _fit(self, atom: Term) -> Term:
        exact, modulus = atom.args
        room = self.room(modulus, atom.op == "sfits")
        if room is None:
            return atom
        if self._is_residue(exact, room, atom.op == "sfits"):
            return TRUE
        if found := self._split_under(exact, room):
            return self(node(atom.op, (found[1], over(modulus, found[0]))))
        return atom

    def _by_digits(self, atom: Term) -> Term | None:
        gap = combine(atom.args[1], atom.args[0], -1)
        if self.ranges.is_natural(combine(const(-1), gap, -1)):
            return FALSE
        if self.ranges.is_natural(gap if atom.op == "le" else combine(gap, ONE, -1)):
            return TRUE if atom.op == "le" else FALSE
        if (exponents := self._by_exponents(atom.op, gap)) is not None:
            return exponents
        if atom.op == "eq" and self._is_zero(gap):
            return TRUE
        if atom.op == "eq" and (unwrapped := self._unwrapped(gap)) is not None:
            return self(eq(unwrapped, 0))
        units = [
            term_of({monomial_of(filter(self._is_positive, factors(monomial))): abs(c)})
            for monomial, c in poly_of(gap).items()
            if monomial is not ONE
        ]
        found = self._first_split(gap, [reduce(common_unit, units), *units])
        if found is None or found[1] is ZERO:
            return None
        _, high, low = found
        return self(high >= 0 if atom.op == "le" else eq(high, 0) & eq(low, 0))

    def _is_nearer(self, term: Term, modulus: Term) -> bool:
        """Whether the term is nearer to zero than the modulus is."""
        room = combine(modulus, ONE, -1)
        return all(self.ranges.is_natural(combine(room, term, sign)) for sign in (1, -1))

    def _is_zero(self, gap: Term) -> bool:
        moduli = {atom.args[1]: None for atom in poly_of(gap) if atom.op in ("mod", "smod")}
        return any(self._is_nearer(gap, each) and self.congruent(gap, each) is ZERO for each in moduli)

    def _unwrapped(self, gap: Term) -> Term | None:
        """x - y for the gap between two residues, if that is nearer to zero than the modulus is."""
        if gap.op != "sum" or sorted(gap.data) != [-1, 1]:
            return None
        one, other = gap.args
        if one.op != other.op or one.op not in ("mod", "smod") or one.args[1] is not other.args[1]:
            return None
        exact = combine(one.args[0], other.args[0], -1)
        return exact if self._is_nearer(exact, one.args[1]) else None

    def _by_exponents(self, op: str, gap: Term) -> Term | None:
        """Compare two powers of two, or one and a constant, by their exponents."""
        poly = poly_of(gap)
        offset = poly.pop(ONE, 0)
        up, down = (term_of({m: sign * c for m, c in poly.items() if sign * c > 0}) for sign in (1, -1))
        if down is ZERO and offset < 0 and (exponent := exponent_of(up)) is not None:
            least = (-offset - 1).bit_length()
            if op == "le":
                return self(exponent >= least)
            return self(eq(exponent, least)) if -offset == 1 << least else FALSE
        left, right = exponent_of(up), exponent_of(down)
        if left is None or right is None or offset not in ((0, -1) if op == "le" else (0,)):
            return None
        return self(left + offset >= right if op == "le" else eq(left, right))

    def _pick(self, atom: Term) -> Term:
        sign = 1 if atom.op == "max" else -1
        for arm in atom.args:
            leads = (combine(ZERO, combine(arm, other, -1), sign) for other in atom.args)
            if all(map(self.ranges.is_natural, leads)):
                return arm
        return atom

    def _trailing_zeros(self, atom: Term) -> Term:
        value = atom.args[0]
        unit = reduce(common_unit, map(power_part, units_of(value)))
        exponent, rest = exponent_of(unit), divided(value, unit)[0]
        assert exponent is not None
        if unit is not ONE:
            return self(ite(eq(rest, 0), ZERO, exponent + node("ctz", (rest,))))
        return ZERO if self.residue("mod", value, const(2)) is ONE else atom

    def _bit_tree(self, tree: Term) -> Term:
        modulus, total = self(tree.args[2]), ZERO
        for leaves, c in conjunctions(tree).items():
            operands = sorted(map(self, leaves), key=serial_of) or [combine(modulus, ONE, -1)]
            total = combine(total, reduce(lambda x, y: self._both(x, y, modulus), operands), c)
        return total

    def _both(self, left: Term, right: Term, modulus: Term) -> Term:
        if (simple := self.common_bits(left, right, modulus)) is not None:
            return simple
        for side in (left, right) if exponent_of(modulus) is not None else ():
            units = [common_unit(unit, modulus) for unit in units_of(side)]
            if found := self._first_split(side, [unit for unit in units if unit is not modulus]):
                return self.in_digits(node("bitand", (left, right, modulus)), found[0])
        return node("bitand", (*sorted((left, right), key=serial_of), modulus))

    def in_digits(self, atom: Term, unit: Term) -> Term:
        """A residue or an `and` as two digits. The unit divides its modulus, or half of a signed one."""
        *operands, modulus = atom.args
        high = node(atom.op, (*[self(x // unit) for x in operands], over(modulus, unit)))
        low = node(atom.op.removeprefix("s"), (*[self(x % unit) for x in operands], unit))
        return self(unit * high + low)
