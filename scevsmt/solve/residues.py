"""Ties each value that wraps at a power of two to the polynomials that it is congruent to."""

from ..terms.term import ONE, ZERO, Term, node, variable
from .intervals import is_bounded
from .linear import LinearText, multiples
from .monomials import with_factors
from .polynomials import add_into, combine, halved, poly_of, times

MAX_TURNS = 6
MAX_NEIGHBOURS = 8


def lowest(modulus: Term, signed: bool) -> Term:
    return combine(ZERO, halved(modulus), -1) if signed else ZERO


class Residues:
    def __init__(self, text: LinearText) -> None:
        self._text = text
        self._residues: dict[tuple[Term, Term], list[Term]] = {}
        self._members: dict[tuple[Term, Term], list[Term]] = {}
        self._linked: set[tuple[Term, Term]] = set()
        # For each modulus, the residues whose dividends may be many turns away.
        self._far: dict[Term, list[Term]] = {}

    def add(self, residue: Term) -> None:
        dividend, modulus = residue.args
        self._text.state(self._text.between(lowest(modulus, residue.op == "smod"), residue, modulus))
        self._residues.setdefault(self.classify(dividend, modulus), []).append(residue)

    def classify(self, exact: Term, modulus: Term) -> tuple[Term, Term]:
        """File a polynomial under its class of residues."""
        key = (self._text.normal.congruent(exact, modulus), modulus)
        members = self._members.setdefault(key, [key[0]])
        if exact not in members:
            members.append(exact)
        return key

    def link_all(self) -> None:
        before = -1
        while before != len(self._linked):
            before = len(self._linked)
            for (plain, modulus), residues in list(self._residues.items()):
                members = [*self._members[plain, modulus], *residues, self._read_as_signed(plain, modulus)]
                for i, residue in enumerate(residues):
                    for member in members:
                        if member not in residues[i:] and (residue, member) not in self._linked:
                            self._linked.add((residue, member))
                            self._link(residue, member)

    def _read_as_signed(self, plain: Term, modulus: Term) -> Term:
        """The polynomial, with the signed reading of each atom that has one."""
        views = {
            key[0]: atom
            for key, atoms in self._residues.items()
            if key[1] is modulus and key[0] is not plain
            for atom in atoms
            if atom.op == "smod"
        }
        return with_factors(plain, views)

    def _link(self, residue: Term, exact: Term) -> None:
        text, modulus = self._text, residue.args[1]
        gap = combine(exact, residue, -1)
        turns = self._turns(gap, modulus)
        quotient = node("div", (exact, modulus))
        is_divided = residue.op == "mod" and quotient in text.names
        if turns is not None:
            self._state_turns(gap, modulus, turns)
            if not is_divided:
                return
        elif exact is residue.args[0]:
            self._link_to_neighbour(residue)
        quotient = quotient if is_divided else variable("turns", low=None)
        multiple = times({quotient: 1}, poly_of(modulus))
        text.equate(add_into(poly_of(gap), multiple, -1))
        text.described.update(() if is_divided else multiple)
        text.state(multiples(text.term(modulus), text.name(quotient), text.term(gap)))

    def _link_to_neighbour(self, residue: Term) -> None:
        """Values that wrap any number of times, but are a step apart, wrap about equally often.
        Z3 can search without end for that fact, on which every induction over a counter rests."""
        exact, modulus = residue.args
        far = self._far.setdefault(modulus, [])
        for other in far[-MAX_NEIGHBOURS:]:
            gap = combine(combine(exact, other.args[0], -1), combine(residue, other, -1), -1)
            if (turns := self._turns(gap, modulus)) is not None:
                self._state_turns(gap, modulus, turns)
                break
        far.append(residue)

    def _state_turns(self, gap: Term, modulus: Term, turns: range) -> None:
        cases = [self._text.equal(gap, combine(ZERO, modulus, j)) for j in turns]
        self._text.state(f"(or false {' '.join(cases)})")

    def _turns(self, gap: Term, modulus: Term) -> range | None:
        """The multiples of the modulus that `gap` can be, if they are few."""
        intervals = self._text.normal.intervals
        low, high = intervals.of(gap)
        least = intervals.of(modulus)[0]
        if modulus.op == "const" and is_bounded((low, high)):
            turns = range(-(-int(low) // modulus.data), int(high) // modulus.data + 1)
            return turns if turns.stop - turns.start <= MAX_TURNS else None
        # Bounds in halves of the modulus. No residue reaches the top of its range.
        low = high = 0
        poly = poly_of(gap)
        for monomial, c in poly.items():
            if monomial is ONE:
                ends = (0, (2 * c // int(least)) if c < 0 else -(-2 * c // int(least)))
            elif intervals.within(monomial, modulus, False):
                ends = (0, 2 * c)
            elif intervals.within(monomial, modulus, True):
                ends = (-c, c)
            else:
                return None
            low, high = low + min(ends), high + max(ends)
        low += any(c < 0 for monomial, c in poly.items() if monomial is not ONE)
        high -= any(c > 0 for monomial, c in poly.items() if monomial is not ONE)
        return range(-(-low // 2), high // 2 + 1) if high - low <= 2 * MAX_TURNS else None
