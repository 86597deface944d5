"""Random formulas over bit-vectors, and their truth at every input."""

from itertools import product

from scevsmt.terms import bits
from scevsmt.terms.evaluate import compile_term
from scevsmt.terms.term import Role, choose, const, eq, flag, ite, maximum, minimum, pow2, variable


class Formulas:
    """Terms over `x`, `y` and a flag. With `is_symbolic`, the width is `width` or any more."""

    def __init__(self, random, width, is_symbolic=False):
        self._random, self._least = random, width
        self.extra = variable("extra", role=Role.WIDTH)
        self._width = self.extra + width if is_symbolic else const(width)
        self.inputs = [variable("x", pow2(self._width)), variable("y", pow2(self._width)), flag("f")]

    def points(self, extra=0):
        """Every input, as values for `extra` and then `inputs`."""
        values = range(1 << (self._least + extra))
        return list(product([extra], values, values, (False, True)))

    def table(self, term, extra=0):
        evaluate = compile_term(term, [self.extra, *self.inputs])
        return [evaluate(*point) for point in self.points(extra)]

    def _exact(self, depth):
        random, is_signed = self._random, self._random.random() < 0.4
        a, b = (bits.view(self.value(depth - 1), self._width, is_signed) for _ in range(2))
        scale = random.choice((-3, -2, -1, 2, 3, 4, 6))
        return random.choice((a + b, a - b, a * b, a * scale + b, a + scale, minimum(a, b), maximum(a, b)))

    def value(self, depth):
        random, width = self._random, self._width
        if depth <= 0:
            literal = random.choice((const(random.randint(-2, 4)), pow2(width - 1), pow2(width - 1) - 1))
            return random.choice([*self.inputs[:2] * 2, bits.wrap(literal, width)])
        if random.random() < 0.45:
            return bits.wrap(self._exact(depth), width)
        a, b = self.value(depth - 1), self.value(random.randrange(depth))
        makers = [
            lambda: a // b,
            lambda: a % b,
            lambda: ite(self.condition(depth - 1), a, b),
            lambda: bits.bitwise(random.choice(("and", "or", "xor")), a, b, width),
            lambda: bits.wrap(a * pow2(minimum(b, width)), width),
            lambda: bits.wrap(bits.signed(a, width) // pow2(minimum(b, width)), width),
            lambda: bits.wrap(bits.signed(a, width - 1), width),
            lambda: bits.wrap(a, width - 1),
            lambda: bits.wrap(choose(a, random.choice((2, 3))) * b, width),
            lambda: random.choice((bits.trailing_zeros, bits.leading_zeros))(a, width),
        ]
        return random.choice(makers + makers[:4])()

    def condition(self, depth):
        random, width = self._random, self._width
        a, b = self.value(depth), self.value(random.randint(0, max(depth, 0)))
        makers = [
            lambda: eq(a, b),
            lambda: a <= b,
            lambda: bits.signed(a, width) < bits.signed(b, width),
            lambda: bits.fits(self._exact(depth), width, random.random() < 0.5),
            lambda: bits.is_power_of_two(a),
            lambda: self.inputs[2] | eq(a, b),
        ]
        condition = random.choice(makers + makers[:4])()
        return ~condition if random.random() < 0.35 else condition

    def formula(self):
        """A conjunction, grown until it has few models or none: those are the ones a rung gets wrong."""
        formula = self.condition(2)
        for _ in range(8):
            if sum(self.table(formula)) <= 6:
                break
            stricter = formula & self.condition(self._random.choice((0, 1, 2)))
            if any(self.table(stricter)) or self._random.random() < 0.3:
                formula = stricter
        return formula
