"""The integer translation: normal terms as linear arithmetic, at all widths at once.

Every atom and every product of atoms is a variable of its own. What is said about them here is true,
but not the whole truth, so only `unsat` means anything. `lemmas.py` adds more about products.
"""

from math import factorial

from ..terms.term import ONE, Term, flag, node, variable
from .linear import LinearText, numeral
from .normalise import Normaliser
from .polynomials import Poly, add_into, as_atom, combine, exponent_of, halved, poly_of, times
from .powers import Powers
from .residues import Residues, lowest

MAX_INLINE_TEXT = 120


def _as_factor(divisor: Term) -> Poly:
    """A divisor that is a sum gets a name, so that lemmas see its sign."""
    poly = poly_of(divisor)
    return poly if len(poly) < 2 else {as_atom(divisor): 1}


class IntegerEncoding(LinearText):
    def __init__(self, normal: Normaliser) -> None:
        super().__init__(normal)
        self.products: list[Term] = []
        self.powers = Powers(self)
        self._residues = Residues(self)
        self._formulas: dict[Term, str] = {}
        self._leaves: dict[Term, frozenset[Term]] = {}

    def require(self, formula: Term) -> None:
        self.state(self._shared(formula))
        self._residues.link_all()

    def label(self, condition: Term) -> str:
        """The name of a new Boolean constant that says whether a normal condition holds."""
        name = self.name(flag("label"))
        self.state(f"(= {name} {self._shared(condition)})")
        return name

    def _shared(self, term: Term) -> str:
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
            return f"({op} {' '.join([self._shared(arg) for arg in args])})"
        if op in ("fits", "sfits"):
            self._residues.classify(*args)
            return self.between(lowest(args[1], op == "sfits"), *args)
        return self.at_most(*args) if op == "le" else self.equal(*args)

    def _define(self, atom: Term, name: str) -> None:
        op, args = atom.op, atom.args
        for bound, relation in zip(self.normal.intervals.of(atom), (">=", "<=")):
            if isinstance(bound, int):
                self.state(f"({relation} {name} {numeral(bound)})")
        match op:
            case "var":
                if atom.data.limit is not None and atom.data.limit.op != "const":
                    limit = self.normal(atom.data.limit)
                    self.powers.note(limit)
                    self.state(f"(not {self.at_most(limit, atom)})")
            case "product":
                for factor in args:
                    self.name(factor)
                self.products.append(atom)
            case "ite":
                self.state(
                    f"(ite {self._shared(args[0])} {self.equal(atom, args[1])} {self.equal(atom, args[2])})"
                )
            case "min" | "max":
                bounds = [self.at_most(atom, arg) if op == "min" else self.at_most(arg, atom) for arg in args]
                self.state(f"(and {' '.join(bounds)} (or {' '.join(self.equal(atom, arg) for arg in args)}))")
            case "mod" if exponent_of(args[1]) is None:
                multiple = times({node("div", args): 1}, _as_factor(args[1]))
                self.equate(add_into(add_into(multiple, {atom: 1}), poly_of(args[0]), -1))
            case "mod" | "smod":
                self.powers.note(args[1])
                self._residues.add(atom)
            case "div":
                self._define_quotient(atom, name)
            case "pow2":
                self.powers.define(atom, name)
            case "log2" | "ctz":
                self._define_bit_position(atom, name)
            case "choose":
                falling = {ONE: 1}
                for i in range(args[1].data):
                    falling = times(falling, poly_of(combine(args[0], ONE, -i)))
                self.equate(add_into(falling, {atom: factorial(args[1].data)}, -1))
            case _:
                self._define_bitwise(atom, name)

    def _define_quotient(self, atom: Term, name: str) -> None:
        dividend, divisor = atom.args
        factor = _as_factor(divisor)
        remainder = add_into(poly_of(dividend), times({atom: 1}, factor), -1)
        r, d = self.text(remainder), self.text(factor)
        self.note(remainder, False)
        self.note(add_into(add_into({ONE: -1}, factor), remainder, -1), False)
        least = self.normal.intervals.of(divisor)[0]
        in_range = f"(and (<= 0 {r}) (< {r} {d}))"
        self.state(in_range if least > 0 else f"(=> (> {d} 0) {in_range})")
        if least <= 0:
            self.state(f"(=> (= {d} 0) (= {name} 0))")
        if least < 0:
            self.state(f"(=> (< {d} 0) (and (< {d} {r}) (<= {r} 0)))")
        if divisor.op != "const":
            p = self.term(dividend)
            self.state(f"(=> (and (>= {p} 0) (>= {d} 0)) (and (<= 0 {name}) (<= {name} {p})))")
            if self.normal.intervals.of(dividend)[0] < 0:
                self.state(f"(=> (and (< {p} 0) (> {d} 0)) (and (<= {p} {name}) (< {name} 0)))")
            self.powers.note(divisor)

    def _define_bit_position(self, atom: Term, name: str) -> None:
        value, power = atom.args[0], node("pow2", (atom,))
        x, p = self.term(value), self.name(power)
        if atom.op == "log2":
            self.state(f"(ite (<= {x} 0) (= {name} 0) (and (<= {p} {x}) (< {x} (* 2 {p}))))")
            return
        odd = variable("odd", low=None)
        self.state(f"(= {self.name(odd)} (+ 1 (* 2 {self.name(variable('half', low=None))})))")
        self.state(f"(=> (= {x} 0) (= {name} 0))")
        self.equate(add_into(times({power: 1}, {odd: 1}), poly_of(value), -1), f"(distinct {x} 0)")

    def _define_bitwise(self, atom: Term, name: str) -> None:
        left, right, modulus = atom.args
        if atom.op != "bitand":
            both = self.normal.common_bits(left, right, modulus)
            both = node("bitand", atom.args) if both is None else both
            total = combine(combine(left, right, 1), both, -1 if atom.op == "bitor" else -2)
            self.equate(poly_of(combine(atom, total, -1)))
            return
        x, y, m, h = (self.term(term) for term in (left, right, modulus, halved(modulus)))
        # An `and` of more operands is no larger.
        leaves = self._leaves[atom] = frozenset().union(*[self._leaves.get(a, {a}) for a in (left, right)])
        for other, more in self._leaves.items():
            if leaves < more or more < leaves:
                self.state(self.at_most(*((other, atom) if leaves < more else (atom, other))))
        either = f"(- (+ {x} {y}) {name})"
        self.state(
            f"(and (<= {name} {x}) (<= {name} {y}) (< {either} {m}) (=> (= {x} {y}) (= {name} {x}))"
            f" (= (>= {name} {h}) (and (>= {x} {h}) (>= {y} {h})))"
            f" (= (>= {either} {h}) (or (>= {x} {h}) (>= {y} {h})))"
            f" (=> (= (+ {x} {y} 1) {m}) (= {name} 0)))"
        )
