"""The integer translation: normal terms as linear arithmetic, at all widths at once.

Every atom and every product of atoms is a variable of its own. What is said about them here is true,
but not the whole truth, so only `unsat` means anything. `lemmas.py` adds more about products.
"""

from dataclasses import dataclass
from math import factorial

from ..terms.term import BOOLEAN_OPS, ONE, ZERO, Role, Term, node, variable
from .intervals import is_bounded
from .normalise import Normaliser
from .polynomials import (
    Poly,
    add_into,
    as_atom,
    combine,
    divides,
    exponent_of,
    factors,
    halved,
    poly_of,
    term_of,
    times,
)

MAX_INLINE_TEXT = 120
MAX_POWER_CASES = 130


def numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


@dataclass(frozen=True)
class Relation:
    """`poly = 0` or `poly >= 0`, where `guard` holds. Multiplying one through gives a lemma."""

    guard: str
    poly: Poly
    is_equation: bool


class IntegerEncoding:
    def __init__(self, normal: Normaliser) -> None:
        self.normal = normal
        self.names: dict[Term, str] = {}
        self.products: list[Term] = []
        self.relations: list[Relation] = []
        self.powers: dict[Term, Term] = {}
        self.divisions: dict[Term, Term] = {}
        self._commands: list[str] = []
        self._formulas: dict[Term, str] = {}
        self._residues: dict[tuple[Term, Term], list[Term]] = {}
        self._representatives: dict[tuple[Term, Term], list[Term]] = {}
        self._linked: set[tuple[Term, Term]] = set()

    def flush(self) -> str:
        text = "\n".join(self._commands)
        self._commands.clear()
        return text

    def state(self, formula: str) -> None:
        self._commands.append(f"(assert {formula})")

    def require(self, formula: Term) -> None:
        self.state(self.formula(formula))
        self._relate_residues()
        self._relate_powers()
        self._relate_residues()

    def text(self, poly: Poly) -> str:
        parts = [
            numeral(c) if m is ONE else self.name(m) if c == 1 else f"(* {numeral(c)} {self.name(m)})"
            for m, c in poly.items()
        ]
        return f"(+ {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else "0"

    def term(self, term: Term) -> str:
        return self.text(poly_of(term))

    def formula(self, term: Term) -> str:
        if term not in self._formulas:
            text = self._formula(term)
            if len(text) > MAX_INLINE_TEXT:
                name = f"c{len(self._formulas)}"
                self._commands.append(f"(define-fun {name} () Bool {text})")
                text = name
            self._formulas[term] = text
        return self._formulas[term]

    def _formula(self, term: Term) -> str:
        op, args = term.op, term.args
        if op == "truth":
            return str(term.data).lower()
        if op == "flag":
            return self.name(term)
        if op in ("and", "or", "not"):
            return f"({op} {' '.join([self.formula(arg) for arg in args])})"
        left, right = self.term(args[0]), self.term(args[1])
        if op in ("fits", "sfits"):
            self._represent(args[0], args[1])
            low = ZERO if op == "fits" else combine(ZERO, halved(args[1]), -1)
            above, below = self._at_most(low, args[0]), self._at_most(combine(low, args[1], 1), args[0])
            return f"(and {above} (not {below}))"
        if op == "le":
            return self._at_most(*args)
        text = f"(= {left} {right})"
        self.relations.append(Relation(text, poly_of(combine(args[0], args[1], -1)), True))
        return text

    def _at_most(self, small: Term, large: Term) -> str:
        text = f"(<= {self.term(small)} {self.term(large)})"
        gap = poly_of(combine(large, small, -1))
        self.relations.append(Relation(text, gap, False))
        self.relations.append(Relation(f"(not {text})", add_into({ONE: -1}, gap, -1), False))
        return text

    def _equate(self, guard: str, poly: Poly) -> None:
        equation = f"(= {self.text(poly)} 0)"
        self.state(equation if guard == "true" else f"(=> {guard} {equation})")
        self.relations.append(Relation(guard, poly, True))

    def name(self, monomial: Term) -> str:
        if monomial not in self.names:
            name = self.names[monomial] = f"v{len(self.names)}"
            is_boolean = monomial.op in BOOLEAN_OPS
            self._commands.append(f"(declare-const {name} {'Bool' if is_boolean else 'Int'})")
            if not is_boolean:
                self._define(monomial, name)
        return self.names[monomial]

    def _define(self, atom: Term, name: str) -> None:
        op, args = atom.op, atom.args
        for bound, relation in zip(self.normal.intervals.of(atom), (">=", "<=")):
            if isinstance(bound, int):
                self.state(f"({relation} {name} {numeral(bound)})")
        match op:
            case "var":
                if atom.data.limit is not None and atom.data.limit.op != "const":
                    limit = self.normal(atom.data.limit)
                    self._note_power(limit)
                    self.state(f"(not {self._at_most(limit, atom)})")
            case "product":
                for factor in args:
                    self.name(factor)
                self.products.append(atom)
            case "ite":
                condition = self.formula(args[0])
                self._equate(condition, poly_of(combine(atom, args[1], -1)))
                self._equate(f"(not {condition})", poly_of(combine(atom, args[2], -1)))
            case "min" | "max":
                ends = [(atom, arg) if op == "min" else (arg, atom) for arg in args]
                cases = [self._formula(node("eq", (atom, arg))) for arg in args]
                self.state(f"(and {' '.join(self._at_most(*end) for end in ends)} (or {' '.join(cases)}))")
            case "mod" | "smod":
                self._define_residue(atom, name)
            case "div":
                self._define_quotient(atom, name)
            case "pow2":
                self._define_power(atom, name)
            case "log2" | "ctz":
                self._define_bit_position(atom, name)
            case "choose":
                falling = {ONE: 1}
                for i in range(args[1].data):
                    falling = times(falling, poly_of(combine(args[0], ONE, -i)))
                self._equate("true", add_into(falling, {atom: factorial(args[1].data)}, -1))
            case _:
                self._define_bitwise(atom, name)

    def _as_factor(self, divisor: Term) -> Poly:
        """A divisor that is a sum gets a name, so that lemmas see its sign."""
        if len(poly_of(divisor)) < 2:
            return poly_of(divisor)
        return {as_atom(divisor): 1}

    def _define_quotient(self, atom: Term, name: str) -> None:
        dividend, divisor = atom.args
        factor = self._as_factor(divisor)
        remainder = add_into(poly_of(dividend), times({atom: 1}, factor), -1)
        r, d = self.text(remainder), self.text(factor)
        positive = "true" if self.normal.intervals.of(divisor)[0] > 0 else f"(> {d} 0)"
        self.state(f"(=> {positive} (and (<= 0 {r}) (< {r} {d})))")
        self.relations.append(Relation(positive, remainder, False))
        self.relations.append(Relation(positive, add_into(add_into({ONE: -1}, factor), remainder, -1), False))
        if positive != "true":
            self.state(f"(=> (< {d} 0) (and (< {d} {r}) (<= {r} 0)))")
            self.state(f"(=> (= {d} 0) (= {name} 0))")
        if divisor.op != "const":
            p = self.term(dividend)
            self.state(f"(=> (and (>= {p} 0) (>= {d} 0)) (and (<= 0 {name}) (<= {name} {p})))")
            self.divisions[atom] = term_of(factor)
            self._note_power(divisor)

    def _define_residue(self, atom: Term, name: str) -> None:
        dividend, modulus = atom.args
        if atom.op == "mod" and exponent_of(modulus) is None:
            quotient = times({node("div", atom.args): 1}, self._as_factor(modulus))
            self._equate("true", add_into(add_into(quotient, {atom: 1}), poly_of(dividend), -1))
            return
        self._note_power(modulus)
        low = self._lowest(atom)
        self.state(f"(and {self._at_most(low, atom)} (not {self._at_most(combine(low, modulus, 1), atom)}))")
        self._residues.setdefault(self._represent(dividend, modulus), []).append(atom)

    @staticmethod
    def _lowest(residue: Term) -> Term:
        return ZERO if residue.op == "mod" else combine(ZERO, halved(residue.args[1]), -1)

    def _represent(self, exact: Term, modulus: Term) -> tuple[Term, Term]:
        """File a polynomial under its class of residues."""
        key = (self.normal.congruent(exact, modulus), modulus)
        members = self._representatives.setdefault(key, [key[0]])
        if exact not in members:
            members.append(exact)
        return key

    def _relate_residues(self) -> None:
        """Tie each wrapped value to every polynomial that it is known to be congruent to."""
        before = -1
        while before != len(self._linked):
            before = len(self._linked)
            for (plain, modulus), residues in list(self._residues.items()):
                views = {
                    key[0]: atom
                    for key, atoms in self._residues.items()
                    if key[1] is modulus and key[0].op not in ("sum", "const", "product")
                    for atom in atoms
                    if atom.op == "smod"
                }
                members = [*self._representatives[plain, modulus], *residues]
                if views and plain not in views:
                    members.append(self._in_views(plain, views))
                for i, residue in enumerate(residues):
                    for member in members:
                        if member not in residues[i:]:
                            self._link(residue, member)

    @staticmethod
    def _in_views(plain: Term, views: dict[Term, Term]) -> Term:
        total: Poly = {}
        for monomial, c in poly_of(plain).items():
            part = {ONE: c}
            for atom in factors(monomial):
                part = times(part, {views.get(atom, atom): 1})
            add_into(total, part)
        return term_of(total)

    def _link(self, residue: Term, exact: Term) -> None:
        if (residue, exact) in self._linked:
            return
        self._linked.add((residue, exact))
        modulus = residue.args[1]
        gap = combine(exact, residue, -1)
        turns = self._turns(gap, modulus)
        if turns is not None:
            cases = [self._formula(node("eq", (gap, combine(ZERO, modulus, j)))) for j in turns]
            self.state(f"(or false {' '.join(cases)})")
            return
        quotient = variable("turns", low=None)
        self._equate("true", add_into(poly_of(gap), times({quotient: 1}, poly_of(modulus)), -1))
        g, m, q = self.term(gap), self.term(modulus), self.name(quotient)
        self.state(
            f"(or (and (= {q} 0) (= {g} 0)) (and (= {q} 1) (= {g} {m})) (and (= {q} (- 1)) (= {g} (- {m})))"
            f" (and (>= {q} 2) (>= {g} (* 2 {m}))) (and (<= {q} (- 2)) (<= {g} (* (- 2) {m}))))"
        )

    def _turns(self, gap: Term, modulus: Term) -> range | None:
        """The multiples of the modulus that `gap` can be, if they are few."""
        intervals = self.normal.intervals
        low, high = intervals.of(gap)
        least = intervals.of(modulus)[0]
        if modulus.op == "const" and is_bounded((low, high)):
            turns = range(-(-int(low) // modulus.data), int(high) // modulus.data + 1)
            return turns if turns.stop - turns.start <= 6 else None
        # Bounds in halves of the modulus.
        low = high = 0
        for monomial, c in poly_of(gap).items():
            if monomial is ONE:
                ends = (0, (2 * c // int(least)) if c < 0 else -(-2 * c // int(least)))
            elif intervals.within(monomial, modulus, False):
                ends = (0, 2 * c)
            elif intervals.within(monomial, modulus, True):
                ends = (-c, c)
            else:
                return None
            low, high = low + min(ends), high + max(ends)
        return range(-(-low // 2), high // 2 + 1) if high - low <= 12 else None

    def _note_power(self, term: Term) -> None:
        exponent = exponent_of(term)
        if exponent is not None:
            self.powers.setdefault(term, exponent)

    def _define_power(self, atom: Term, name: str) -> None:
        self._note_power(atom)
        e = self.term(atom.args[0])
        low, high = self.normal.intervals.of(atom.args[0])
        listed = range(int(max(low, 0)), int(high) + 1) if high < MAX_POWER_CASES else range(3)
        cases = [f"(and (= {e} {i}) (= {name} {1 << i}))" for i in listed]
        rest = f"(and (>= {e} {listed.stop}) (>= {name} {1 << listed.stop}) (> {name} (* 2 {e})))"
        self.state(f"(or {' '.join(cases)} {rest if high >= MAX_POWER_CASES else 'false'})")

    def _relate_powers(self) -> None:
        """Powers of two are ordered as their exponents are, and the smaller divides the larger."""
        powers = list(self.powers.items())
        if all(power.op == "const" for power, _ in powers):
            return
        for i, (a, e) in enumerate(powers):
            for b, f in powers[:i]:
                if combine(e, f, -1).op == "const":
                    continue
                x, y, p, q = self.term(a), self.term(b), self.term(e), self.term(f)
                self.state(
                    f"(or (and (< {p} {q}) (<= (* 2 {x}) {y})) (and (= {p} {q}) (= {x} {y}))"
                    f" (and (> {p} {q}) (>= {x} (* 2 {y}))))"
                )
                self.state(
                    f"(and (= (= (+ {p} 1) {q}) (= (* 2 {x}) {y})) (= (= (+ {q} 1) {p}) (= (* 2 {y}) {x})))"
                )
                for small, low, large, high in ((a, e, b, f), (b, f, a, e)):
                    if small.op == "const" or not (
                        _is_width(low) and _is_width(high) and divides(small, large)
                    ):
                        self._divide_powers(small, low, large, high)

    def _divide_powers(self, small: Term, low: Term, large: Term, high: Term) -> None:
        gap = combine(high, low, -1)
        if self.normal.intervals.of(gap)[1] < 0:
            return
        ratio = variable("ratio", low=1) if small.op == "const" else self.normal(node("pow2", (gap,)))
        product = times(poly_of(small), poly_of(ratio))
        self._equate(f"(>= {self.term(gap)} 0)", add_into(product, poly_of(large), -1))

    def _define_bit_position(self, atom: Term, name: str) -> None:
        value, power = atom.args[0], node("pow2", (atom,))
        x, p = self.term(value), self.name(power)
        if atom.op == "log2":
            self.state(f"(ite (<= {x} 0) (= {name} 0) (and (<= {p} {x}) (< {x} (* 2 {p}))))")
            return
        odd = variable("odd", low=None)
        self.state(f"(= {self.name(odd)} (+ 1 (* 2 {self.name(variable('half', low=None))})))")
        self.state(f"(=> (= {x} 0) (= {name} 0))")
        self._equate(f"(distinct {x} 0)", add_into(times({power: 1}, {odd: 1}), poly_of(value), -1))

    def _define_bitwise(self, atom: Term, name: str) -> None:
        left, right, modulus = atom.args
        if atom.op != "bitand":
            both = self.normal.common_bits(left, right, modulus)
            both = node("bitand", atom.args) if both is None else both
            total = combine(combine(left, right, 1), both, -1 if atom.op == "bitor" else -2)
            self._equate("true", poly_of(combine(atom, total, -1)))
            return
        x, y, m, h = (self.term(term) for term in (left, right, modulus, halved(modulus)))
        either = f"(- (+ {x} {y}) {name})"
        self.state(
            f"(and (<= {name} {x}) (<= {name} {y}) (< {either} {m}) (=> (= {x} {y}) (= {name} {x}))"
            f" (= (>= {name} {h}) (and (>= {x} {h}) (>= {y} {h})))"
            f" (= (>= {either} {h}) (or (>= {x} {h}) (>= {y} {h})))"
            f" (=> (= (+ {x} {y} 1) {m}) (= {name} 0)))"
        )


def _is_width(exponent: Term) -> bool:
    return all(m is ONE or (m.op == "var" and m.data.role is Role.WIDTH) for m in poly_of(exponent))
