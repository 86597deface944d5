"""SMT-LIB text for linear arithmetic over monomials, each of which is a variable of its own."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ..terms.term import BOOLEAN_OPS, ONE, Term
from .normalise import Normaliser
from .polynomials import Poly, add_into, combine, poly_of, term_of

Model = dict[Term, int]


def numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def multiples(x: str, a: str, xa: str) -> str:
    """What `xa = x * a` says for a small a, and for any other, where x is not negative."""
    return (
        f"(or (and (= {a} 0) (= {xa} 0)) (and (= {a} 1) (= {xa} {x})) (and (= {a} (- 1)) (= {xa} (- {x})))"
        f" (and (>= {a} 2) (>= {xa} (* 2 {x}))) (and (<= {a} (- 2)) (<= {xa} (* (- 2) {x}))))"
    )


def value_in(model: Model, poly: Poly) -> int:
    return sum([c * model[monomial] for monomial, c in poly.items()])


class Relation(NamedTuple):
    """`gap = 0` or `gap >= 0`, which the encoding mentions. It need not hold."""

    gap: Term
    is_equation: bool


class LinearText(ABC):
    def __init__(self, normal: Normaliser) -> None:
        self.normal = normal
        self.names: dict[Term, str] = {}
        self.relations: dict[Relation, None] = {}
        # The products of which `multiples` has been stated.
        self.described: set[Term] = set()
        self._commands: list[str] = []
        self._flushed = 0
        self._stated: set[str] = set()

    @abstractmethod
    def _define(self, atom: Term, name: str) -> None:
        """State what is known of an integer monomial that has just been named."""

    def flush(self) -> str:
        """The commands since the last call."""
        start, self._flushed = self._flushed, len(self._commands)
        return "\n".join(self._commands[start:])

    def everything(self) -> str:
        return "\n".join(self._commands)

    def state(self, formula: str) -> bool:
        """False if it has been stated before."""
        if formula in self._stated:
            return False
        self._stated.add(formula)
        self._commands.append(f"(assert {formula})")
        return True

    def name(self, monomial: Term) -> str:
        if monomial not in self.names:
            name = self.names[monomial] = f"v{len(self.names)}"
            is_boolean = monomial.op in BOOLEAN_OPS
            self._commands.append(f"(declare-const {name} {'Bool' if is_boolean else 'Int'})")
            if not is_boolean:
                self._define(monomial, name)
        return self.names[monomial]

    def text(self, poly: Poly) -> str:
        parts = [
            numeral(c) if m is ONE else self.name(m) if c == 1 else f"(* {numeral(c)} {self.name(m)})"
            for m, c in poly.items()
        ]
        return f"(+ {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else "0"

    def term(self, term: Term) -> str:
        return self.text(poly_of(term))

    def note(self, poly: Poly, is_equation: bool) -> None:
        self.relations[Relation(term_of(poly), is_equation)] = None

    def at_most(self, small: Term, large: Term) -> str:
        gap = poly_of(combine(large, small, -1))
        self.note(gap, False)
        self.note(add_into({ONE: -1}, gap, -1), False)
        return f"(<= {self.term(small)} {self.term(large)})"

    def equal(self, left: Term, right: Term) -> str:
        self.note(poly_of(combine(left, right, -1)), True)
        return f"(= {self.term(left)} {self.term(right)})"

    def between(self, low: Term, value: Term, size: Term) -> str:
        """`low <= value < low + size`."""
        return f"(and {self.at_most(low, value)} (not {self.at_most(combine(low, size, 1), value)}))"

    def equate(self, poly: Poly, guard: str = "") -> None:
        equation = f"(= {self.text(poly)} 0)"
        self.state(f"(=> {guard} {equation})" if guard else equation)
        self.note(poly, True)
