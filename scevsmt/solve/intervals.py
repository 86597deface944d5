"""Intervals and known low zero bits of normal terms."""

from collections.abc import Callable
from math import factorial, gcd, inf

from ..terms.term import ONE, Term
from .polynomials import combine, divides, exponent_of, line_of, poly_of

# The ends are integers, or infinite. Integers are never mixed with floats, which would round them.
Interval = tuple[int | float, int | float]
# Larger powers of two count as unbounded.
MAX_EXPONENT = 8300
EVERYTHING: Interval = (-inf, inf)


def _add(a: int | float, b: int | float) -> int | float:
    return a if type(a) is float else b if type(b) is float else a + b


def _times(a: int | float, b: int | float) -> int | float:
    if type(a) is float or type(b) is float:
        return 0 if a == 0 or b == 0 else inf if (a > 0) == (b > 0) else -inf
    return a * b


def _floor(a: int | float, b: int | float) -> int | float:
    """Floor division by a positive number."""
    if type(a) is float:
        return a
    return (0 if a >= 0 else -1) if type(b) is float else a // b


def product(a: Interval, b: Interval) -> Interval:
    corners = [_times(x, y) for x in a for y in b]
    return min(corners), max(corners)


def shifted(interval: Interval, scale: int, offset: int) -> Interval:
    low, high = interval
    if scale <= 0:
        if scale == 0:
            return offset, offset
        low, high, scale = -high, -low, -scale
    return (
        low if type(low) is float else low * scale + offset,
        high if type(high) is float else high * scale + offset,
    )


def added(a: Interval, b: Interval) -> Interval:
    return _add(a[0], b[0]), _add(a[1], b[1])


def meet(a: Interval, b: Interval) -> Interval:
    return a[0] if a[0] > b[0] else b[0], a[1] if a[1] < b[1] else b[1]


def is_bounded(interval: Interval) -> bool:
    return -inf < interval[0] and interval[1] < inf


def _all_ones(high: int | float) -> int | float:
    return (1 << max(high, 0).bit_length()) - 1 if isinstance(high, int) else high


class Intervals:
    """Bounds on normal terms. `assumed` narrows lines (see `linear_part`) and atoms."""

    def __init__(
        self,
        normal: Callable[[Term], Term],
        assumed: dict[Term, Interval],
        strides: dict[Term, int] | None = None,
    ) -> None:
        self._normal, self._assumed = normal, assumed
        self._known: dict[Term, Interval] = {}
        self._strides = dict(strides or {})

    def of(self, term: Term) -> Interval:
        interval = self._known.get(term)
        if interval is None:
            interval = self.derive(term)
            if term in self._assumed:
                interval = meet(interval, self._assumed[term])
            elif self._assumed and term.op == "sum":
                scale, line, offset = line_of(term)
                if line in self._assumed:
                    interval = meet(interval, shifted(self._assumed[line], scale, offset))
            if term.op == "var" and term in self._strides:
                step = self._strides[term]
                interval = -_times(_floor(-interval[0], step), step), _times(_floor(interval[1], step), step)
            self._known[term] = interval
        return interval

    def forget(self) -> None:
        """More has been assumed."""
        self._known.clear()

    def stride(self, term: Term) -> int:
        """A number that divides every value of the term; 0 if the term is 0."""
        if term not in self._strides:
            self._strides[term] = self._derive_stride(term)
        return self._strides[term]

    def _derive_stride(self, term: Term) -> int:
        match term.op:
            case "const":
                return abs(int(term.data))
            case "sum":
                return gcd(*[c * self.stride(arg) for arg, c in zip(term.args, term.data)])
            case "mod" | "smod" | "min" | "max":
                return gcd(*map(self.stride, term.args))
            case "ite":
                return gcd(*map(self.stride, term.args[1:]))
            case "product":
                total = 1
                for arg in term.args:
                    total *= self.stride(arg)
                return total
            case "bitand" | "bitor" | "bitxor":
                low_bits = [stride & -stride for stride in map(self.stride, term.args[:2])]
                return max(low_bits) if term.op == "bitand" else gcd(*low_bits)
        return 1

    def derive(self, term: Term) -> Interval:
        """The bounds that follow from the operands', leaving out what is assumed of the term itself."""
        op, args = term.op, term.args
        if op == "const":
            return term.data, term.data
        if op == "var":
            limit = term.data.limit
            least_value = -inf if term.data.low is None else term.data.low
            return least_value, inf if limit is None else _add(self.of(self._normal(limit))[1], -1)
        if op == "ite":
            (a, b), (c, d) = self.of(args[1]), self.of(args[2])
            return min(a, c), max(b, d)
        parts = [self.of(arg) for arg in args]
        low, high = parts[0]
        match op:
            case "sum":
                low = high = 0
                for (a, b), c in zip(parts, term.data):
                    if c < 0:
                        a, b = b, a
                    low = -inf if type(low) is float or type(a) is float else low + a * c
                    high = inf if type(high) is float or type(b) is float else high + b * c
                return low, high
            case "product":
                for part in parts[1:]:
                    low, high = product((low, high), part)
                return low, high
            case "min" | "max":
                pick = min if op == "min" else max
                return pick(part[0] for part in parts), pick(part[1] for part in parts)
            case "div":
                return self._quotient(parts[0], parts[1])
            case "mod" | "smod":
                return self._residue(term, parts[0], parts[1])
            case "pow2":
                top = 1 << int(max(high, 0)) if high <= MAX_EXPONENT else inf
                return 1 << int(min(max(low, 0), MAX_EXPONENT)), top
            case "log2" | "ctz":
                least = int(max(low, 1)).bit_length() - 1 if op == "log2" else 0
                size = max(high, -low, 1)
                return least, size.bit_length() - 1 if isinstance(size, int) else inf
            case "choose":
                degree = args[1].data
                size = max(high, -low)
                top = (size + degree) ** degree // factorial(degree) if isinstance(size, int) else inf
                return (0 if low >= 0 else -top), top
            case "bitand":
                return 0, min(high, parts[1][1])
            case "bitor" | "bitxor":
                least_set = max(low, parts[1][0], 0) if op == "bitor" else 0
                top = min(_all_ones(max(high, parts[1][1])), _add(high, parts[1][1]))
                return least_set, top
        raise AssertionError(op)

    @staticmethod
    def _quotient(dividend: Interval, divisor: Interval) -> Interval:
        if divisor[0] < 0:
            size = max(dividend[1], -dividend[0])
            return -size, size
        corners = [_floor(a, max(b, 1)) for a in dividend for b in divisor] + [0] * (divisor[0] == 0)
        return min(corners), max(corners)

    def _residue(self, term: Term, dividend: Interval, modulus: Interval) -> Interval:
        step = self.stride(term) or 1
        if term.op == "smod":
            half = _floor(modulus[1], 2)
            return -half, _times(_floor(_add(half, -1), step), step)
        if modulus[0] < 0:
            size = max(dividend[1], -dividend[0], modulus[1], -modulus[0])
            return -size, size
        top = _add(modulus[1], -1)
        if modulus[0] == 0:
            return min(dividend[0], 0), dividend[1] if dividend[0] >= 0 else max(dividend[1], top)
        return 0, _times(_floor(min(top, dividend[1]) if dividend[0] >= 0 else top, step), step)

    def within(self, term: Term, modulus: Term, signed: bool) -> bool:
        """Whether the term surely lies in the range of residues, also for a symbolic modulus."""
        low, high = self.of(term)
        least = self.of(modulus)[0]
        if least < 1 or not (signed or low >= 0):
            return False
        if (-least <= _times(low, 2) and _times(high, 2) < least) if signed else high < least:
            return True
        if modulus.op == "const":
            return False

        def reaches(limit: Term) -> bool:
            if exponent_of(limit) is None:
                return False
            if signed and term.op != "smod":
                return low >= 0 and divides(combine(limit, limit, 1), modulus)
            return divides(limit, modulus)

        match term.op:
            case "var":
                return term.data.limit is not None and reaches(self._normal(term.data.limit))
            case "mod" | "smod":
                if self.of(term.args[1])[0] >= 1 and reaches(term.args[1]):
                    return True
                shrinks = term.op == "mod" and min(self.of(arg)[0] for arg in term.args) >= 0
                return shrinks and self.within(term.args[0], modulus, signed)
            case "bitand" | "bitor" | "bitxor":
                return reaches(term.args[2])
            case "div":
                return self.of(term.args[1])[0] >= 0 and self.within(term.args[0], modulus, signed)
            case "min" | "max" | "ite":
                arms = term.args[term.op == "ite" :]
                return all(self.within(arm, modulus, signed) for arm in arms)
            case "sum":
                poly = poly_of(term)
                offset = poly.pop(ONE, 0)
                return not signed and offset < 0 and poly == poly_of(modulus)
        return False
