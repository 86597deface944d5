"""What the literals of a conjunction say about the ranges of its terms."""

from collections.abc import Iterable, Iterator
from math import inf, lcm

from ..terms.term import Term
from .intervals import Interval, Intervals, added, meet, shifted
from .normalise import Normaliser
from .polynomials import has_product, line_of

MAX_ROUNDS = 3


class Contradiction(Exception):
    """The literals cannot all hold."""


def _divided(interval: Interval, scale: int, offset: int = 0) -> Interval:
    """The integers x for which `scale * x + offset` is in the interval."""
    low, high = shifted(interval, 1, -offset)
    if scale < 0:
        low, high, scale = -high, -low, -scale
    return (low if low == -inf else -(-low // scale)), (high if high == inf else high // scale)


def _hull_of_residues(interval: Interval, residues: Interval, modulus: int) -> Interval:
    """The least and the greatest number in the interval that are congruent to one of `residues`."""
    (low, high), (first, last) = interval, residues
    if low != -inf and (low - first) % modulus > last - first:
        low += (first - low) % modulus
    if high != inf and (high - first) % modulus > last - first:
        high -= (high - last) % modulus
    return low, high


def stated_bound(literal: Term) -> tuple[Term, Interval] | None:
    """(line, interval), if the normal literal says just that the line is in the interval."""
    op, args = literal.op, literal.args
    if op == "le":
        return args[1], (args[0].data, inf)
    if op == "not" and args[0].op == "le":
        return args[0].args[1], (-inf, args[0].args[0].data - 1)
    if op == "eq":
        return args[1], (args[0].data, args[0].data)
    if op in ("fits", "sfits") and args[1].op == "const":
        scale, line, offset = line_of(args[0])
        low = -args[1].data // 2 if op == "sfits" else 0
        return (line, _divided((low, low + args[1].data - 1), scale, offset)) if scale else None
    return None


class Bounds:
    """`known` has an interval for some lines and atoms, and `strides` a divisor for some variables.
    Each bound is passed down from a term to its operands."""

    def __init__(self, literals: Iterable[Term], plain: Normaliser) -> None:
        self.known: dict[Term, Interval] = {}
        self.strides: dict[Term, int] = {}
        self._excluded: list[tuple[int, Term]] = []
        for literal in literals:
            self._learn(literal)
        self._intervals = Intervals(plain, self.known, self.strides)
        for _ in range(MAX_ROUNDS):
            before = dict(self.known)
            self._pass_down()
            if self.known == before:
                break

    def _learn(self, literal: Term) -> None:
        if stated := stated_bound(literal):
            line, interval = stated
            self.known[line] = meet(self.known[line], interval) if line in self.known else interval
            if line.op == "mod" and interval[1] == 0:
                value, modulus = line.args
                if value.op == "var" and modulus.op == "const" and modulus.data > 0:
                    self.strides[value] = lcm(modulus.data, self.strides.get(value, 1))
        elif literal.op == "not" and literal.args[0].op == "eq":
            self._excluded.append((literal.args[0].args[0].data, literal.args[0].args[1]))

    def _pass_down(self) -> None:
        for value, line in self._excluded:
            low, high = self._intervals.of(line)
            if value in (low, high):
                self._narrow(line, (value + 1, inf) if value == low else (-inf, value - 1))
        for line in list(self.known):
            self._tell_operands(line, self._checked(self._intervals.of(line)))

    @staticmethod
    def _checked(interval: Interval) -> Interval:
        if interval[0] > interval[1]:
            raise Contradiction
        return interval

    def _narrow(self, term: Term, interval: Interval) -> None:
        # Bounds on products would only crowd out the lemmas about them.
        if has_product(term):
            return
        before = self._intervals.of(term)
        if interval[0] <= before[0] and before[1] <= interval[1]:
            return
        interval = self._checked(meet(before, interval))
        if term.op == "sum":
            scale, term, offset = line_of(term)
            interval = self._checked(_divided(interval, scale, offset))
        self.known[term] = interval
        self._intervals.forget()
        self._tell_operands(term, interval)

    def _tell_operands(self, term: Term, interval: Interval) -> None:
        op, args = term.op, term.args
        low, high = interval
        if op == "sum":
            for monomial, bound in list(self._summands(term, interval)):
                self._narrow(monomial, bound)
        elif op in ("min", "max"):
            for arg in args:
                self._narrow(arg, (low, inf) if op == "min" else (-inf, high))
        elif op in ("mod", "smod", "div") and args[1].op == "const" and args[1].data > 0:
            size = args[1].data
            if op == "div":
                self._narrow(args[0], (shifted(interval, size, 0)[0], shifted(interval, size, size - 1)[1]))
            else:
                self._narrow(args[0], _hull_of_residues(self._intervals.of(args[0]), interval, size))

    def _summands(self, line: Term, interval: Interval) -> Iterator[tuple[Term, Interval]]:
        """Each monomial is the whole less the others."""
        parts = [shifted(self._intervals.of(arg), -c, 0) for arg, c in zip(line.args, line.data)]
        for i, (monomial, c) in enumerate(zip(line.args, line.data)):
            rest = interval
            for part in parts[:i] + parts[i + 1 :]:
                rest = added(rest, part)
            yield monomial, _divided(rest, c)

    def essential(self) -> Iterator[tuple[Term, Interval]]:
        """Each known interval, less the ends that follow from those of its operands."""
        for line, (low, high) in self.known.items():
            least, greatest = self._intervals.derive(line)
            if low > least or high < greatest:
                is_point = max(low, least) == min(high, greatest)
                yield (
                    line,
                    self._intervals.of(line)
                    if is_point
                    else (
                        low if low > least else -inf,
                        high if high < greatest else inf,
                    ),
                )
