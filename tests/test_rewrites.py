"""Each operation on each kind of operand: normalising keeps its value, and its bounds hold, at every input.

The operands sit at the edges of the rewrites' conditions, where random terms seldom land.
"""

from itertools import product
from math import prod
from random import Random

import pytest

from scevsmt.solve.context import simplify
from scevsmt.solve.digits import DigitNormaliser
from scevsmt.solve.normalise import Normaliser
from scevsmt.terms.evaluate import Emitter
from scevsmt.terms.term import (
    BOOLEAN_OPS,
    FALSE,
    Role,
    all_of,
    apply,
    choose,
    const,
    eq,
    ite,
    maximum,
    minimum,
    postorder,
    pow2,
    variable,
)

POINTS = 160
PAIRS = 220


class Operands:
    """`x` and `y` are below `size`, which is 8, or else any power of two from 2 up."""

    def __init__(self, is_symbolic):
        self.e = variable("e", role=Role.WIDTH)
        self.half = pow2(self.e) if is_symbolic else const(4)
        self.size = self.half * 2
        x, y = self.x, self.y = variable("x", self.size), variable("y", self.size)
        low, k = variable("low", self.half), variable("k", role=Role.ITERATION)
        a, d, bit = variable("a", const(4), -3), variable("d", const(4), 1), variable("bit", const(2))
        self.unknowns = [self.e, x, y, low, k, a, d, bit]
        signed_x, signed_y = apply("smod", x, self.size), apply("smod", y, self.size)
        self.moduli = [self.size, self.size, self.size * 2, const(2), pow2(d), const(4), const(8)]
        self.divisors = [*self.moduli, self.half, *map(const, (-2, 0, 1, 3, 6))]
        self.divisors += [d, d * 2, d * self.half, d + 1, k + 1, a, y, bit - 1]
        self.words = [x, y, low, low * 2, bit, const(0), const(1), self.size - 1, self.half, self.half - 1]
        self.words += [self.size - 1 - x, (-x) % self.size, (-y - 1) % self.size, (x * 4) % self.size]
        self.words += [(x + 1) % self.size, (y + 2) % self.size, (-x - y - 1) % self.size]
        self.words += [low * 2 + bit, self.half * bit + low]
        self.words += [apply(op, x, y, self.size) for op in ("bitand", "bitor", "bitxor")]
        self.words += [] if is_symbolic else [*map(const, (2, 5, 6)), bit * 4]
        size, half = self.size, self.half
        self.values = [
            *self.words,
            *map(const, (-4, -1, 2, 3, 8)),
            *[a, a - 4, a * 2, a * 6 + 3, d, -d, k, k + 2, k * k, a * d, a * a],
            *[x * y, x + y, x - y, x + 1, -x - 1, size, size - 2, size + 1, -half],
            *[signed_x, signed_y, signed_x * 2, signed_x - signed_y],
            *[k % y, size * a + x, d * k + x % d, low - half, x - size, x * 2 + bit],
            *[x // d, a // 2, x // a, a // y, x % y, a % y, x % a, a % 3, (x + y) % size, (x * 2) % 8],
            *[maximum(x, y) - y, maximum(x, y), maximum(signed_x, signed_y)],
            *[minimum(x, const(1)), minimum(a, d), minimum(bit, y)],
            *[ite(x <= y, const(3), const(-2)), ite(a >= 1, x, -y), ite(a >= 0, bit, const(1))],
            *[pow2(k), pow2(a), pow2(d) * 2, pow2(k) * a, pow2(bit), pow2(k) - 1, pow2(k) - pow2(d)],
            *[(bit - 1) % y, x % (bit - 1), choose(x + y, 2)],
            *[apply("ctz", a), apply("log2", x), choose(a, 2), choose(k, 2), choose(k - 1, 3)],
        ]
        self.points = [self._point(Random(seed), is_symbolic) for seed in range(POINTS)]

    @staticmethod
    def _point(random, is_symbolic):
        e = random.randrange(3) if is_symbolic else 2
        ranges = [range(2 << e), range(2 << e), range(1 << e), range(5), range(-3, 4), range(1, 4), range(2)]
        return [e, *[random.choice((each[0], each[-1], *random.choices(each, k=2))) for each in ranges]]

    def table(self, terms):
        """Each term's values at the points."""
        emitter = Emitter({unknown: f"x{i}" for i, unknown in enumerate(self.unknowns)})
        emitter.lines.append(f"return [{', '.join(map(emitter.source, terms))}]")
        run = emitter.function(", ".join(f"x{i}" for i in range(len(self.unknowns))))
        return dict(zip(terms, zip(*[run(*point) for point in self.points])))


def pairs(left, right, count=PAIRS):
    everything = list(product(left, right))
    return Random(len(everything)).sample(everything, min(count, len(everything)))


def choices(o):
    for x, y in pairs(o.values, o.values, 25) + pairs(o.words, o.words, 25):
        signed = apply("smod", x, o.size) - apply("smod", y, o.size)
        for gap, bound in product((x - y, y - x, signed), (-1, 0, 1, 2)):
            yield ite(gap >= bound, x, y)


def bit_trees(o):
    for (x, y), op in product(pairs(o.words, o.words, 200), ("bitand", "bitor", "bitxor")):
        yield apply(op, x, y, o.size)
    for (x, y), op in product(pairs(o.values, o.values, 8), ("bitand", "bitor", "bitxor")):
        yield apply(op, x % 2, y % 2, const(2))


OPERATIONS = {
    "quotients": lambda o: [x // y for x, y in pairs(o.values, o.divisors, 500)],
    "remainders": lambda o: [x % y for x, y in pairs(o.values, o.divisors, 500)],
    "signed-residues": lambda o: [apply("smod", x, m) for x, m in product(o.values, o.moduli[1:6])],
    "fits": lambda o: [
        apply(op, x, m) for x, m in product(o.values, o.moduli[1:6]) for op in ("fits", "sfits")
    ],
    "products": lambda o: [x * y % o.size for x, y in pairs(o.values, o.values)],
    "bounds": lambda o: [
        test for x, c in product(o.values, (-1, 0, 1, 2, 3)) for test in (x <= c, eq(x * 2, c + 1))
    ],
    "comparisons": lambda o: [
        test for x, y in pairs(o.values, o.values) for test in (x <= y, x < y, eq(x, y))
    ],
    "spelt-twice": lambda o: [eq(x + 1, x * 2 + 1 - x) for x in o.values],
    "residues-compared": lambda o: [eq(x % o.size, y % o.size) for x, y in pairs(o.values, o.values)],
    "extremes": lambda o: [pick(x, y) for x, y in pairs(o.values, o.values) for pick in (minimum, maximum)],
    "choices": choices,
    "bits": bit_trees,
    "positions": lambda o: [apply(op, x) for x in o.values for op in ("pow2", "ctz", "log2")],
    "high-degrees": lambda o: [
        prod([x + y] * 4, start=x * x * x * x * y * y * y) for x, y in pairs(o.values, o.values, 12)
    ],
}


@pytest.mark.parametrize("is_symbolic", [False, True], ids=["one-width", "all-widths"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_rewrites_keep_every_value_within_its_bounds(name, is_symbolic):
    operands = Operands(is_symbolic)
    terms = list(OPERATIONS[name](operands))
    normalisers = Normaliser(), DigitNormaliser(10**8)
    values = operands.table(list(postorder([*terms, *[normal(t) for normal in normalisers for t in terms]])))
    for normal in normalisers:
        for term in terms:
            assert values[normal(term)] == values[term], (term, normal(term))
        for part in postorder(map(normal, terms)):
            if part.op not in BOOLEAN_OPS:
                (low, high), stride = normal.intervals.of(part), normal.intervals.stride(part)
                seen = set(values[part])
                assert low <= min(seen) and max(seen) <= high, part
                assert all(value % stride == 0 if stride else value == 0 for value in seen), part


@pytest.mark.parametrize("is_symbolic", [False, True], ids=["one-width", "all-widths"])
def test_simplifying_by_literals_keeps_every_model(is_symbolic):
    """Each conjunction is tight around one point, so a bound that is off by one loses it."""
    operands, random, normal = Operands(is_symbolic), Random(0), Normaliser()
    terms = [*operands.values, *[operands.unknowns[i] % m for i in (1, 4, 5) for m in (2, 3)] * 3]
    terms += [
        *operands.unknowns[1:] * 4,
        *[x + y for x, y in pairs(operands.unknowns[1:], operands.values, 30)],
    ]
    terms += [x * 2 + y * 3 for x, y in pairs(operands.unknowns[1:], operands.unknowns[1:], 20)]
    values, formulas = operands.table(terms), []
    for i in range(3 * POINTS):
        point, literals = i % POINTS, []
        for term in random.sample(terms, 5):
            value = values[term][point]
            beside = ~eq(term, value + random.choice((-1, 1)))
            literals.append(random.choice((term >= value, term <= value, eq(term, value), beside)))
            if -4 <= value < 4 and random.random() < 0.2:
                literals += [apply("sfits", term, const(8)), term % 8 * term <= value % 8 * value]
        formulas.append(simplify(normal(all_of(literals)), normal))
    holds = operands.table(formulas)
    for i, formula in enumerate(formulas):
        assert formula is not FALSE and holds[formula][i % POINTS], i
