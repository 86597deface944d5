"""The first rung: rewrite terms into polynomials that wrap as late as they can.

A normal integer term is a polynomial over atoms. A normal comparison has a constant on the left and
a line on the right. With `Assumptions`, a result equals its input only where those hold.
"""

from dataclasses import dataclass, field
from math import gcd

from ..terms.operations import FUNCTIONS
from ..terms.term import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Role,
    Term,
    all_of,
    any_of,
    apply,
    choose,
    const,
    ite,
    node,
    serial_of,
    truth,
)
from .intervals import Interval, Intervals
from .polynomials import (
    Poly,
    add_into,
    as_atom,
    cofactor,
    combine,
    divides,
    exponent_of,
    factors,
    halved,
    in_binomial_basis,
    line_of,
    poly_of,
    single,
    term_of,
    times,
)

MAX_MONOMIALS = 96
MAX_DEGREE = 10
MAX_POWER = 128
MAX_MASK_RUNS = 3


@dataclass
class Assumptions:
    """Normal terms with a known replacement, known bounds or a known divisor."""

    equal: dict[Term, Term] = field(default_factory=dict)
    bounds: dict[Term, Interval] = field(default_factory=dict)
    strides: dict[Term, int] = field(default_factory=dict)


class Normaliser:
    def __init__(self, assumptions: Assumptions | None = None) -> None:
        self._assumed = assumptions or Assumptions()
        self._normal: dict[Term, Term] = {}
        self.intervals = Intervals(self, self._assumed.bounds, self._assumed.strides)

    def __call__(self, term: Term) -> Term:
        result = self._normal.get(term)
        if result is None:
            replacement = self._assumed.equal.get(term)
            if replacement is not None:
                # Standing for itself meanwhile ends any cycle of replacements.
                self._normal[term] = term
                result = self(replacement)
            else:
                result = self.rewrite(term)
                if result is not term and result in self._assumed.equal:
                    result = self(result)
            self._normal[term] = result
        return result

    def rewrite(self, term: Term) -> Term:
        """Normalise the operands, then the operation itself."""
        op = term.op
        if not term.args:
            if op == "var":
                low, high = self.intervals.of(term)
                return const(int(low)) if low == high else term
            return term
        if op == "not":
            return ~self(term.args[0])
        if op == "ite":
            condition = self(term.args[0])
            if condition.op == "truth":
                return self(term.args[1 if condition.data else 2])
        if op in ("and", "or"):
            return self._connective(op, term.args)
        args = [self(arg) for arg in term.args]
        match op:
            case "sum":
                total: Poly = {}
                for arg, coefficient in zip(args, term.data):
                    add_into(total, poly_of(arg), coefficient)
                return term_of(total)
            case "product":
                return term_of(self._product([poly_of(arg) for arg in args]))
            case "le" | "eq":
                return self._compare(op, args[0], args[1])
            case "ite":
                return self._choice(*args)
            case "mod" | "smod":
                return self.residue(op, args[0], args[1])
            case "div":
                return self._quotient(args[0], args[1])
            case "fits" | "sfits":
                return self._fits(op, args[0], args[1])
            case "min" | "max":
                return self._extreme(op, args)
            case "pow2":
                return self._power(args[0])
            case "choose":
                return self._binomial(args[0], args[1].data)
            case "bitand" | "bitor" | "bitxor":
                return self._bitwise(op, *args)
        exponent = exponent_of(args[0])
        return apply(op, args[0]) if exponent is None else exponent

    def _connective(self, op: str, args: tuple[Term, ...]) -> Term:
        absorbing, neutral = (FALSE, TRUE) if op == "and" else (TRUE, FALSE)
        parts: dict[Term, None] = {}
        for arg in args:
            part = self(arg)
            if part is absorbing:
                return absorbing
            if part.op == op:
                parts.update(dict.fromkeys(part.args))
            elif part is not neutral:
                parts[part] = None
        if len(parts) < 2:
            return next(iter(parts), neutral)
        for part in parts:
            if part.op == "not" and part.args[0] in parts:
                return absorbing
        return node(op, tuple(sorted(parts, key=serial_of)))

    @staticmethod
    def _product(polys: list[Poly]) -> Poly:
        total = polys[0]
        for poly in polys[1:]:
            degrees = [max((len(factors(monomial)) for monomial in p), default=0) for p in (total, poly)]
            if min(degrees) == 0 or (len(total) == len(poly) == 1 and MAX_DEGREE < sum(degrees) <= MAX_POWER):
                total = times(total, poly)
            elif len(total) * len(poly) > MAX_MONOMIALS or sum(degrees) > MAX_DEGREE:
                # Repeated squaring would grow without end: each side becomes one atom.
                total = times({as_atom(term_of(total)): 1}, {as_atom(term_of(poly)): 1})
            else:
                total = in_binomial_basis(times(total, poly))
        return total

    def _compare(self, op: str, left: Term, right: Term) -> Term:
        if left.op == "const":
            scale, line, offset = line_of(right)
            offset -= left.data
        else:
            scale, line, offset = line_of(combine(right, left, -1))
        if scale == 0:
            return truth(offset >= 0 if op == "le" else offset == 0)
        if op == "le":
            # scale * line + offset >= 0
            if scale > 0:
                return self._at_least(line, -(offset // scale))
            return ~self._at_least(line, offset // -scale + 1)
        value, remainder = divmod(-offset, scale)
        low, high = self.intervals.of(line)
        if remainder or not low <= value <= high or value % (self.intervals.stride(line) or 1):
            return FALSE
        if value in (low, high):
            return ~self._at_least(line, value + 1) if value == low else self._at_least(line, value)
        return node("eq", (const(value), line))

    def _at_least(self, line: Term, bound: int) -> Term:
        low, high = self.intervals.of(line)
        if low >= bound or high < bound:
            return truth(low >= bound)
        if line.op == "ite" and line.args[1].op == line.args[2].op == "const":
            return line.args[0] if line.args[1].data >= bound else ~line.args[0]
        if (low, high) == (0, 1) and line.op in ("ite", "min", "max"):
            return self._is_set(line)
        return node("le", (const(bound), line))

    def _is_set(self, bit: Term) -> Term:
        """A bit that joins other bits, as a condition, so that its parts can become literals."""
        if bit.op == "ite":
            return self(ite(bit.args[0], bit.args[1] >= 1, bit.args[2] >= 1))
        return self((all_of if bit.op == "min" else any_of)(arg >= 1 for arg in bit.args))

    def _choice(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if then is otherwise:
            return then
        if condition.op == "not":
            condition, then, otherwise = condition.args[0], otherwise, then
        if condition.op == "le" and (extreme := self._as_extreme(condition, then, otherwise)) is not None:
            return extreme
        return node("ite", (condition, then, otherwise))

    def _as_extreme(self, test: Term, then: Term, otherwise: Term) -> Term | None:
        """A choice that compares its own arms, as they are or as signed, is their minimum or maximum."""
        bound, line = test.args
        if then.op == otherwise.op == "const":
            return None
        for modulus in (None, *[atom.args[1] for atom in poly_of(line) if atom.op == "smod"][:1]):
            arms = [then, otherwise]
            if modulus is not None:
                if not all(self.intervals.within(arm, modulus, False) for arm in arms):
                    return None
                arms = [self.residue("smod", arm, modulus) for arm in arms]
            scale, gap, offset = line_of(combine(arms[0], arms[1], -1))
            if gap is line and abs(scale) == 1 and bound.data + scale * offset in (0, 1):
                extreme = self._extreme("max" if scale == 1 else "min", arms)
                return extreme if modulus is None else self.residue("mod", extreme, modulus)
        return None

    def _fits(self, op: str, exact: Term, modulus: Term) -> Term:
        if self.intervals.within(exact, modulus, op == "sfits"):
            return TRUE
        return apply(op, exact, modulus)

    def congruent(self, term: Term, modulus: Term) -> Term:
        """The plainest polynomial that is congruent to a normal term: inner wraps are taken off."""
        total: Poly = {}
        for monomial, c in poly_of(term).items():
            atoms = factors(monomial)
            wraps = [atom.op in ("mod", "smod") and divides(modulus, atom.args[1], c) for atom in atoms]
            if True in wraps:
                bare = [poly_of(atom.args[0] if wrap else atom) for atom, wrap in zip(atoms, wraps)]
                add_into(total, poly_of(self.congruent(term_of(self._product([{ONE: c}, *bare])), modulus)))
            else:
                total[monomial] = total.get(monomial, 0) + c
        if (found := single(modulus)) and found[0] > 0:
            size, atoms_of_modulus = found
            for monomial, c in total.items():
                if atoms_of_modulus is ONE or cofactor(monomial, atoms_of_modulus) is not None:
                    total[monomial] = (c + (size - 1) // 2) % size - (size - 1) // 2
        return term_of(total)

    def residue(self, op: str, term: Term, modulus: Term) -> Term:
        if term.op == modulus.op == "const":
            return apply(op, term, modulus)
        if modulus is ZERO:
            return term
        signed = op == "smod"
        least = self.intervals.of(modulus)[0]
        if least < 1:
            return ZERO if term is modulus or term is ZERO else node(op, (term, modulus))
        if term.op not in ("mod", "smod", "sum") and self.intervals.within(term, modulus, signed):
            return term
        plain = self.congruent(term, modulus)
        if modulus.op == "const" and self.intervals.stride(plain) % modulus.data == 0:
            return ZERO
        if self.intervals.within(plain, modulus, signed):
            return plain
        low, high = self.intervals.of(plain)
        if modulus.op == "const" and isinstance(low, int) and isinstance(high, int):
            shift = FUNCTIONS[op](low, modulus.data) - low
            if FUNCTIONS[op](high, modulus.data) - high == shift:
                return combine(plain, ONE, shift)
        elif not signed and -least <= low and high < 0:
            return combine(plain, modulus, 1)
        elif signed and plain is halved(modulus):
            return combine(plain, modulus, -1)
        if plain.op == "ite" and plain.args[1].op == plain.args[2].op == "const":
            return self._choice(plain.args[0], *[self.residue(op, arm, modulus) for arm in plain.args[1:]])
        return node(op, (plain, modulus))

    def _quotient(self, dividend: Term, divisor: Term) -> Term:
        if dividend is ZERO or divisor is ZERO:
            return ZERO
        if divisor.op == "const" and divisor.data > 0:
            poly = poly_of(dividend)
            common = gcd(divisor.data, *[c for monomial, c in poly.items() if monomial is not ONE])
            if common > 1:
                reduced = term_of({monomial: c // common for monomial, c in poly.items()})
                return self._quotient(reduced, const(divisor.data // common))
            if divisor is ONE:
                return dividend
            if (inner := self._scaled_residue(dividend, divisor.data)) is not None:
                return inner
            if dividend.op == "div" and dividend.args[1].op == "const" and dividend.args[1].data > 0:
                return self._quotient(dividend.args[0], const(dividend.args[1].data * divisor.data))
        atom = node("div", (dividend, divisor))
        low, high = self.intervals.of(atom)
        return const(int(low)) if low == high else atom

    def _scaled_residue(self, residue: Term, scale: int) -> Term | None:
        """`residue / scale` where that is exact, as when a shift to the left is undone."""
        if residue.op not in ("mod", "smod") or residue.args[1].op != "const":
            return None
        poly, modulus = poly_of(residue.args[0]), residue.args[1].data
        if modulus <= scale or gcd(modulus, *poly.values()) % scale:
            return None
        reduced = term_of({monomial: c // scale for monomial, c in poly.items()})
        return self.residue(residue.op, reduced, const(modulus // scale))

    def _extreme(self, op: str, args: list[Term]) -> Term:
        flat = {part: None for arg in args for part in (arg.args if arg.op == op else (arg,))}
        kept: list[Term] = []
        for part in sorted(flat, key=serial_of):
            if not any(self._beats(op, other, part) for other in kept):
                kept = [other for other in kept if not self._beats(op, part, other)] + [part]
        return node(op, tuple(kept)) if len(kept) > 1 else kept[0]

    def _beats(self, op: str, winner: Term, loser: Term) -> bool:
        low, high = self.intervals.of(combine(winner, loser, -1))
        return low >= 0 if op == "max" else high <= 0

    def _power(self, exponent: Term) -> Term:
        poly = poly_of(exponent)
        if exponent.op == "const":
            return apply("pow2", exponent)
        if all(c > 0 and self.intervals.of(monomial)[0] >= 0 for monomial, c in poly.items()):
            offset = poly.pop(ONE, 0)
            if sum(poly.values()) <= MAX_DEGREE:
                powers = [{node("pow2", (monomial,)): 1} for monomial, c in poly.items() for _ in range(c)]
                return term_of(self._product([{ONE: 1 << offset}, *powers]))
        # The exponent of a normal power is never negative, which `exponent_of` relies on.
        if self.intervals.of(exponent)[0] < 0:
            exponent = node("max", (ZERO, exponent))
        return node("pow2", (exponent,))

    def _binomial(self, top: Term, degree: int) -> Term:
        poly = poly_of(top)
        offset = poly.pop(ONE, 0)
        base = term_of(poly)
        if base.op != "var" or base.data.role is not Role.ITERATION:
            return choose(top, degree)
        # Vandermonde's identity.
        return term_of({choose(base, i): FUNCTIONS["choose"](offset, degree - i) for i in range(degree + 1)})

    def _bitwise(self, op: str, left: Term, right: Term, modulus: Term) -> Term:
        left, right = sorted((left, right), key=serial_of)
        for mask, value in ((left, right), (right, left)) if op == "bitxor" else ():
            # The complement of a residue is spelt as a residue, as it is when written `-1 - x`.
            if value.op == "mod" and value.args[1] is modulus and combine(mask, ONE, 1) is modulus:
                return self.residue("mod", combine(mask, value, -1), modulus)
        both = self.common_bits(left, right, modulus)
        if both is None:
            return node(op, (left, right, modulus))
        if op == "bitand":
            return both
        if modulus is const(2) and op == "bitor":
            return self._extreme("max", [left, right])
        if modulus is const(2):
            return self.residue("mod", combine(left, right, 1), modulus)
        if both is ZERO or both is left or both is right:
            return combine(combine(left, right, 1), both, -1 if op == "bitor" else -2)
        return apply(op, left, right, modulus)

    def common_bits(self, left: Term, right: Term, modulus: Term) -> Term | None:
        """`left & right` as arithmetic, where that is simple."""
        if left is right:
            return left
        if modulus is const(2):
            return self._extreme("min", [left, right])
        for mask, value in ((left, right), (right, left)):
            stride = self.intervals.stride(mask)
            if mask is ZERO or self.intervals.of(value)[1] < (stride & -stride):
                return ZERO
            size = combine(mask, ONE, 1)
            if size is modulus:
                return value
            if exponent_of(size) is not None:
                return self.residue("mod", value, size)
            if mask.op == "const" and (mask.data ^ mask.data << 1).bit_count() <= 2 * MAX_MASK_RUNS:
                return self._masked(value, mask.data)
        return None

    def _masked(self, value: Term, mask: int) -> Term:
        total: Poly = {}
        while mask:
            unit = mask & -mask
            above = (mask + unit) & -(mask + unit)
            run = self.residue("mod", self._quotient(value, const(unit)), const(above // unit))
            add_into(total, poly_of(run), unit)
            mask -= above - unit
        return term_of(total)
