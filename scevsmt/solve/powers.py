"""Lemmas about the powers of two in an integer encoding. Most are stated only when a model breaks them."""

from collections.abc import Iterator
from itertools import permutations

from ..terms.term import Term, const, variable
from .linear import LinearText, Model, value_in
from .polynomials import exponent_of, poly_of

MAX_LISTED_EXPONENT = 130
MAX_PINNED_EXPONENT = 4096
SMALL_EXPONENT = 3


class Powers:
    def __init__(self, text: LinearText) -> None:
        self._text = text
        self._exponents: dict[Term, Term] = {}
        self._ratios: dict[tuple[Term, Term], Term] = {}

    def note(self, term: Term) -> None:
        """Have a modulus or a divisor compared with the others, if it is a power of two."""
        exponent = exponent_of(term)
        if exponent is not None and term not in self._exponents:
            self._exponents[term] = exponent
            self._text.term(term)
            self._text.term(exponent)

    def define(self, atom: Term, name: str) -> None:
        self.note(atom)
        e = self._text.term(atom.args[0])
        low, high = self._text.normal.intervals.of(atom.args[0])
        if high < MAX_LISTED_EXPONENT:
            cases = [f"(and (= {e} {i}) (= {name} {1 << i}))" for i in range(int(max(low, 0)), int(high) + 1)]
            self._text.state(f"(or false {' '.join(cases)})")
        else:
            self._text.state(f"(and (> {name} {e}) (>= {name} (* 2 {e})) (=> (= {e} 0) (= {name} 1)))")

    def _values(self, model: Model) -> dict[Term, tuple[int, int]]:
        """Each power's exponent and its own value, for those that the model is recent enough to have."""
        return {
            power: (value_in(model, poly_of(exponent)), value_in(model, poly_of(power)))
            for power, exponent in self._exponents.items()
            if all(monomial in model for monomial in (*poly_of(exponent), *poly_of(power)))
        }

    def broken(self, model: Model) -> Iterator[bool]:
        values = self._values(model)
        for power, (e, x) in values.items():
            if power.op == "pow2":
                if 0 <= e < SMALL_EXPONENT and x != 1 << e:
                    yield self._order(power, const(1 << e))
                if e and x % 2:
                    yield self._divide(const(2), power)
        for (small, (e, x)), (large, (f, y)) in permutations(values.items(), 2):
            if (e == f and x < y) or (e < f and (2 * x > y or (e + 1 == f) != (2 * x == y))):
                yield self._order(small, large)
            elif e < f and small.op == "const" and y % x:
                yield self._divide(small, large)

    def _both(self, power: Term) -> tuple[str, str]:
        exponent = exponent_of(power)
        assert exponent is not None
        return self._text.term(exponent), self._text.term(power)

    def _order(self, one: Term, other: Term) -> bool:
        """Powers of two are ordered as their exponents are, and each is twice the one before."""
        (e, x), (f, y) = self._both(one), self._both(other)
        return self._text.state(
            f"(and (=> (= {e} {f}) (= {x} {y}))"
            f" (=> (< {e} {f}) (ite (= (+ {e} 1) {f}) (= (* 2 {x}) {y}) (<= (* 4 {x}) {y})))"
            f" (=> (< {f} {e}) (ite (= (+ {f} 1) {e}) (= (* 2 {y}) {x}) (<= (* 4 {y}) {x}))))"
        )

    def _divide(self, constant: Term, power: Term) -> bool:
        (e, x), (f, y) = self._both(constant), self._both(power)
        ratio = self._text.name(self._ratios.setdefault((constant, power), variable("ratio", low=1)))
        return self._text.state(f"(=> (<= {e} {f}) (= {y} (* {x} {ratio})))")

    def pinned(self, model: Model) -> Iterator[bool]:
        """Give each wrong power its real value, at the model's exponent and near the model's value."""
        for power, (e, x) in self._values(model).items():
            if power.op == "pow2" and (x.bit_count(), x.bit_length()) != (1, e + 1):
                for exponent in (min(e, MAX_PINNED_EXPONENT), x.bit_length() - 1):
                    yield self._order(power, const(1 << exponent))
