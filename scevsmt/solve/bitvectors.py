"""The bit-vector translation of normal terms at concrete widths.

Each term gets as many bits as its interval needs, so the translation is exact.
"""

from math import factorial

from ..terms.term import Term
from .intervals import Intervals, is_bounded
from .polynomials import exponent_of

MAX_BITS = 1100


class Unbounded(Exception):
    """A term has no bound, or needs too many bits."""


def _literal(value: int, bits: int) -> str:
    return f"(_ bv{value % (1 << bits)} {bits})"


def _resize(text: str, old: int, new: int, signed: bool) -> str:
    if new < old:
        return f"((_ extract {new - 1} 0) {text})"
    return text if new == old else f"((_ {'sign' if signed else 'zero'}_extend {new - old}) {text})"


class BitVectorEncoding:
    def __init__(self, intervals: Intervals) -> None:
        self._intervals = intervals
        self.commands: list[str] = []
        self.variables: dict[Term, str] = {}
        self._defined: dict[tuple[Term, int], str] = {}

    def shape(self, *terms: Term) -> tuple[int, bool]:
        """The number of bits that hold each of the terms, and whether they are read as signed."""
        ends = [end for term in terms for end in self._intervals.of(term)]
        if not is_bounded((min(ends), max(ends))):
            raise Unbounded
        signed = min(ends) < 0
        bits = max(1, *[(~int(end) if end < 0 else int(end)).bit_length() + signed for end in ends])
        if bits > MAX_BITS:
            raise Unbounded
        return bits, signed

    def value(self, term: Term, raw: int) -> int:
        if term.op == "flag":
            return raw
        bits, signed = self.shape(term)
        return raw - (1 << bits) if signed and raw >> (bits - 1) else raw

    def _define(self, term: Term, bits: int, text: str) -> str:
        name = self._defined[term, bits] = f"b{len(self._defined)}"
        self.commands.append(f"(define-fun {name} () {f'(_ BitVec {bits})' if bits else 'Bool'} {text})")
        return name

    def _declare(self, term: Term, sort: str) -> str:
        name = self.variables[term] = f"x{len(self.variables)}"
        self.commands.append(f"(declare-const {name} {sort})")
        return name

    def formula(self, term: Term) -> str:
        return self._defined.get((term, 0)) or self._define(term, 0, self._formula(term))

    def _formula(self, term: Term) -> str:
        op, args = term.op, term.args
        if op == "truth":
            return str(term.data).lower()
        if op == "flag":
            return self._declare(term, "Bool")
        if op in ("and", "or", "not"):
            return f"({op} {' '.join(map(self.formula, args))})"
        bits, signed = self.shape(*args)
        if op in ("fits", "sfits"):
            if args[1].op != "const":
                raise Unbounded
            size = args[1].data.bit_length() - 1
            exact = self.low(args[0], bits + 1)
            return (
                f"(= {exact} {_resize(_resize(exact, bits + 1, size, False), size, bits + 1, op == 'sfits')})"
            )
        operator = "=" if op == "eq" else "bvsle" if signed else "bvule"
        return f"({operator} {self.low(args[0], bits)} {self.low(args[1], bits)})"

    def low(self, term: Term, bits: int) -> str:
        """The term's value modulo 2^bits."""
        if term.op == "const":
            return _literal(term.data, bits)
        return self._defined.get((term, bits)) or self._define(term, bits, self._low(term, bits))

    def _low(self, term: Term, bits: int) -> str:
        op, args = term.op, term.args
        if op == "sum":
            total = _literal(0, bits)
            for arg, c in zip(args, term.data):
                part = self.low(arg, bits)
                part = part if abs(c) == 1 else f"(bvmul {_literal(abs(c), bits)} {part})"
                total = f"({'bvadd' if c > 0 else 'bvsub'} {total} {part})"
            return total
        if op == "product":
            shifts = [arg for arg in args if arg.op == "pow2"]
            plain = [self.low(arg, bits) for arg in args if arg.op != "pow2"] or [_literal(1, bits)]
            total = f"(bvmul {' '.join(plain)})" if len(plain) > 1 else plain[0]
            for shift in shifts:
                total = self._shift("bvshl", total, bits, shift.args[0])
            return total
        if op in ("bitand", "bitor", "bitxor"):
            return f"(bv{op[3:]} {self.low(args[0], bits)} {self.low(args[1], bits)})"
        if op == "ite":
            return f"(ite {self.formula(args[0])} {self.low(args[1], bits)} {self.low(args[2], bits)})"
        if op == "pow2":
            return self._shift("bvshl", _literal(1, bits), bits, args[0])
        if op in ("mod", "smod") and args[1].op == "const" and exponent_of(args[1]) is not None:
            size = min(bits, args[1].data.bit_length() - 1)
            return _resize(self.low(args[0], size), size, bits, op == "smod")
        text, size, signed = self._exact(term)
        return _resize(text, size, bits, signed)

    def _shift(self, operator: str, text: str, bits: int, amount: Term) -> str:
        size = max(bits, self.shape(amount)[0])
        wide = _resize(text, bits, size, operator == "bvashr")
        return _resize(f"({operator} {wide} {self.low(amount, size)})", size, bits, False)

    def _exact(self, term: Term) -> tuple[str, int, bool]:
        op, args = term.op, term.args
        bits, signed = self.shape(term, *args)
        if op == "var":
            if term not in self.variables:
                name = self._declare(term, f"(_ BitVec {bits})")
                low, high = (_literal(int(end), bits) for end in self._intervals.of(term))
                order = "bvsle" if signed else "bvule"
                self.commands.append(f"(assert (and ({order} {low} {name}) ({order} {name} {high})))")
            return self.variables[term], bits, signed
        if op == "choose":
            degree = args[1].data
            bits = (bits + degree + 1) * degree
            top = self.low(args[0], bits)
            falling = " ".join(f"(bvsub {top} {_literal(i, bits)})" for i in range(degree))
            return f"(bvsdiv (bvmul {falling}) {_literal(factorial(degree), bits)})", bits, True
        x = self.low(args[0], bits)
        if op in ("min", "max"):
            for arg in args[1:]:
                order = f"bv{'s' if signed else 'u'}{'le' if op == 'min' else 'ge'}"
                x = f"(let ((p {x}) (q {self.low(arg, bits)})) (ite ({order} p q) p q))"
            return x, bits, signed
        if op in ("log2", "ctz"):
            found = _literal(0, bits)
            for i in range(bits) if op == "log2" else reversed(range(bits)):
                position = 0 if op == "log2" and signed and i == bits - 1 else i
                found = f"(ite (= ((_ extract {i} {i}) {x}) #b1) {_literal(position, bits)} {found})"
            return found, bits, False
        if op == "smod":
            raise Unbounded
        if op == "div" and args[1].op == "pow2":
            return self._shift("bvashr" if signed else "bvlshr", x, bits, args[1].args[0]), bits, signed
        y = self.low(args[1], bits)
        if op == "mod":
            return f"({'bvsmod' if signed else 'bvurem'} {x} {y})", bits, signed
        if signed:
            bits += 1
            x, y = self.low(args[0], bits), self.low(args[1], bits)
        quotient = f"(bvsdiv (bvsub {x} (bvsmod {x} {y})) {y})" if signed else f"(bvudiv {x} {y})"
        return f"(ite (= {y} {_literal(0, bits)}) {y} {quotient})", bits, signed
