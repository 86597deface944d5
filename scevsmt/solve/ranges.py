"""Symbolic bounds: whether a polynomial is surely not negative, given each atom's own limits."""

from collections.abc import Callable

from ..terms.term import ONE, ZERO, Term, const, node
from .intervals import Intervals
from .polynomials import Poly, add_into, cofactor, combine, factors, halved, poly_of, term_of, times

MAX_MONOMIALS = 14

# Terms of which one at least is on that side of an atom.
Bound = list[Term]


class Ranges:
    def __init__(
        self, normal: Callable[[Term], Term], intervals: Intervals, spend: Callable[[int], None]
    ) -> None:
        self._normal, self._intervals, self._spend = normal, intervals, spend
        self._known: dict[Term, bool] = {}

    def is_natural(self, term: Term) -> bool:
        if term not in self._known:
            # A question that leads back to itself has the safe answer.
            self._known[term] = False
            self._known[term] = self._derive(term)
        return self._known[term]

    def is_below(self, term: Term, limit: Term) -> bool:
        """Whether `0 <= term < limit`."""
        return self.is_natural(term) and self.is_natural(combine(combine(limit, term, -1), ONE, -1))

    def _derive(self, term: Term) -> bool:
        """The polynomial is linear in each use of an atom, so it is least at one of the atom's ends."""
        low, high = self._intervals.of(term)
        poly = poly_of(term)
        if low >= 0 or high < 0 or len(poly) > MAX_MONOMIALS:
            return low >= 0
        self._spend(len(poly))
        atoms = {atom: None for monomial in poly for atom in factors(monomial)}
        # An atom's bounds are made of powers and of older atoms, so those go later.
        atom = max(atoms, key=lambda each: (each.op != "pow2", each.serial))
        slope: Poly = {}
        rest: Poly = {}
        for monomial, c in poly.items():
            other = cofactor(monomial, atom)
            if other is None:
                rest[monomial] = c
            else:
                slope[other] = c
        lows, highs = self._bounds(atom, node("pow2", (atom,)) in atoms)
        if self.is_natural(term_of(slope)):
            sides = [lows]
        elif self.is_natural(combine(ZERO, term_of(slope), -1)):
            sides = [highs]
        else:
            sides = [lows, highs]

        def holds_at(end: Term) -> bool:
            return self.is_natural(term_of(add_into(times(slope, poly_of(end)), rest)))

        return all(any(all(map(holds_at, bound)) for bound in side) for side in sides)

    def _bounds(self, atom: Term, is_exponent: bool) -> tuple[list[Bound], list[Bound]]:
        """The bounds below an atom and those above it. Any one of them may be used."""
        op, args = atom.op, atom.args
        lows, highs = ([[const(end)]] if isinstance(end, int) else [] for end in self._intervals.of(atom))
        if op in ("ite", "min", "max"):
            some, each = [list(args[op == "ite" :])], [[arm] for arm in args]
            return each if op == "max" else some, each if op == "min" else some
        if op == "smod":
            half = halved(args[1])
            return lows or [[combine(ZERO, half, -1)]], highs or [[combine(half, ONE, -1)]]
        limit = None
        if is_exponent:
            limit = node("pow2", (atom,))
        elif op == "var" and atom.data.limit is not None:
            limit = self._normal(atom.data.limit)
        elif op.startswith("bit") or (op == "mod" and self._intervals.of(args[1])[0] >= 1):
            limit = args[-1]
        elif op in ("div", "mod", "log2", "ctz") and all(map(self.is_natural, args)):
            return [[ZERO]], [[args[0]], *highs]
        if limit is not None and limit.op != "const":
            highs.insert(0, [combine(limit, ONE, -1)])
        return lows, highs
