"""A normaliser that takes off the wraps that symbolic bounds rule out, as in `(max(a, b) - a) % 2^N`."""

from ..terms.term import ONE, ZERO, Term
from .monomials import multiplied, with_factors
from .normalise import Assumptions, Normaliser
from .polynomials import combine, divides, factors, halved, single
from .ranges import Ranges


class OutOfWork(Exception):
    """Polynomials can grow without a useful end, so the work on them is counted."""


class WrapNormaliser(Normaliser):
    """Raises `OutOfWork` when `work` is spent."""

    def __init__(self, work: int, assumptions: Assumptions | None = None) -> None:
        super().__init__(assumptions)
        self.work = work
        # For each modulus, the signed reading of each variable that has been seen to have one.
        self._signed: dict[Term, dict[Term, Term]] = {}
        self.ranges = Ranges(self, self.intervals, self.spend)

    def spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise OutOfWork

    def is_unit(self, term: Term) -> bool:
        """Whether the term is one monomial, and all its factors are positive."""
        found = single(term)
        return found is not None and found[0] > 0 and all(map(self._is_positive, factors(found[1])))

    def _is_positive(self, atom: Term) -> bool:
        return self.intervals.of(atom)[0] >= 1

    def room(self, modulus: Term, signed: bool) -> Term | None:
        """How many residues are not negative, if that is a unit that divides the modulus by its spelling."""
        room = halved(modulus) if signed else modulus
        return room if self.is_unit(room) and divides(room, modulus) else None

    def _is_residue(self, term: Term, room: Term, signed: bool) -> bool:
        if signed:
            return self.ranges.is_below(combine(term, room, 1), combine(room, room, 1))
        return self.ranges.is_below(term, room)

    def residue(self, op: str, term: Term, modulus: Term) -> Term:
        signed = op == "smod"
        room = self.room(modulus, signed)
        if room is None:
            return super().residue(op, term, modulus)
        if modulus is ONE:
            return ZERO
        if term.op not in ("mod", "smod") and self._is_residue(term, room, signed):
            return term
        result = super().residue(op, term, modulus)
        if result.op != op or result.args[1] is not modulus:
            return result
        plain = result.args[0]
        views = self._signed.setdefault(modulus, {})
        if signed and plain.op == "var":
            views[plain] = result
        for exact in dict.fromkeys((plain, plain if plain.op == "var" else with_factors(plain, views))):
            for turns in (0, 1, -1):
                if self._is_residue(shifted := combine(exact, modulus, turns), room, signed):
                    return shifted
        return result

    def _quotient(self, dividend: Term, divisor: Term) -> Term:
        if dividend.op == "div" and self.is_unit(divisor) and self.is_unit(dividend.args[1]):
            return self(dividend.args[0] // multiplied(dividend.args[1], divisor))
        return super()._quotient(dividend, divisor)
