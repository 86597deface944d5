"""All that the integer encoding says of an operation must allow its true value at every small input."""

from itertools import product
from random import Random

import pytest

from scevsmt.solve.integers import IntegerEncoding
from scevsmt.solve.ladder import QUICK, Solver
from scevsmt.solve.lemmas import Lemmas
from scevsmt.solve.linear import numeral
from scevsmt.solve.normalise import Normaliser
from scevsmt.solve.session import Session, Status
from scevsmt.terms import bits
from scevsmt.terms.evaluate import evaluate
from scevsmt.terms.term import (
    ONE,
    Role,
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

WRONG_MODELS = 25
POINTS = 130


class Operands:
    """Integers a to d, exponents s and t, and bit-vectors x to z of a width from 1 up."""

    def __init__(self):
        self.a, self.b, self.c, self.d = (variable(name, low=None) for name in "abcd")
        self.s, self.t, self.short = variable("s"), variable("t"), variable("short", const(4))
        self.extra = variable("extra", role=Role.WIDTH)
        self.width = self.extra + 1
        self.x, self.y, self.z = (variable(name, pow2(self.width)) for name in "xyz")
        self.wide = variable("wide", pow2(self.width + 1))
        self.u, self.v = variable("u", const(4)), variable("v", const(4))

    def wrap(self, exact):
        return bits.wrap(exact, self.width)

    def signed(self, exact):
        return bits.signed(exact, self.width)

    def bitwise(self, op, left, right):
        return bits.bitwise(op, left, right, self.width)


OPERATIONS = {
    "product": lambda o: o.a * o.b,
    "products-of-one-factor": lambda o: o.a * o.b - o.a * o.c,
    "unrelated-products": lambda o: o.a * o.b - o.c * o.d,
    "natural-products": lambda o: o.s * o.t - o.s * o.a,
    "cube": lambda o: o.a * o.a * o.b,
    "multiplied-relations": lambda o: ite(eq(o.b, o.c + 1) | (o.b <= o.c * 2), o.a * o.b * 2, o.a * o.c * 4),
    "quotient": lambda o: o.a // o.b,
    "natural-quotient": lambda o: o.s // o.t + o.a // (o.t + 1),
    "two-quotients": lambda o: o.a // o.b - o.c // o.d,
    "constant-divisors": lambda o: o.a // 3 + o.a // -2 + o.b % 3,
    "remainder": lambda o: o.a % o.b + o.a % (o.b - o.c),
    "extremes": lambda o: minimum(o.a, o.b) - maximum(o.a, o.c),
    "binomials": lambda o: choose(o.a, 2) + choose(o.b, 3),
    "powers": lambda o: pow2(o.s) - pow2(o.t) + pow2(o.a) + o.b % 4,
    "listed-power": lambda o: pow2(o.short) + pow2(o.short - 1),
    "bit-positions": lambda o: apply("log2", o.a) + apply("ctz", o.b),
    "short-wraps": lambda o: o.wrap(o.x + o.y + 1) + o.wrap(o.x - o.y - 3) + o.wrap(-o.x),
    "signed-wraps": lambda o: o.signed(o.x) + o.signed(o.x - o.y) + o.wrap(o.signed(o.y) * 2 + 1),
    "long-wraps": lambda o: o.wrap(o.a) + o.wrap(o.a + o.x) + o.signed(o.a - 1) + o.a // pow2(o.width),
    "concrete-wraps": lambda o: (o.u + o.v) % 4 + (o.u - o.v) % 4 + (o.a * 3) % 4 + (o.a * 3 + o.u) % 4,
    "half-not-spelt": lambda o: apply("smod", o.a, pow2(variable("positive", low=1))),
    "constants-that-wrap": lambda o: o.wrap(o.x + 3) + o.wrap(o.y - 3) + o.wrap(o.x + 1) + o.wrap(o.y - 1),
    "many-concrete-turns": lambda o: (o.u * 2 + o.v + 3) % 4 + (-o.u - o.v * 2) % 4,
    "divided-and-signed": lambda o: o.signed(o.a) + o.a // pow2(o.width) + o.wrap(o.b),
    "two-bits-or-more": lambda o: bits.wrap(o.wide + 1, o.width + 1) + bits.wrap(o.wide - 1, o.width + 1),
    "fits": lambda o: ite(bits.fits(o.a, o.width, True), o.signed(o.a), o.x),
    "fits-unsigned": lambda o: ite(bits.fits(o.a, o.width, False), o.wrap(o.a), o.x),
    "and": lambda o: o.bitwise("and", o.bitwise("and", o.x, o.y), o.z),
    "or-and-xor": lambda o: o.bitwise("or", o.x, o.y) - o.bitwise("xor", o.x, o.z),
}


def variables_of(term):
    own = [part for part in postorder([term]) if part.op == "var"]
    limits = [each.data.limit for each in own if each.data.limit is not None]
    return list(dict.fromkeys([*[part for part in postorder(limits) if part.op == "var"], *own]))


def small_points(unknowns, random):
    """All of them if they are few, or else a sample. Widths come first."""
    points = [{}]
    for unknown in unknowns:
        low, limit = unknown.data.low, unknown.data.limit
        top = 3 if unknown.data.role is Role.WIDTH else 5
        points = [
            point | {unknown: value}
            for point, value in product(points, range(-4 if low is None else low, 8))
            if value < (top if limit is None else evaluate(limit, point))
        ]
        points = random.sample(points, min(len(points), POINTS))
    return points


def draw_lemmas(encoding, random):
    """Wrong models of small values draw the lemmas of each family, at the edge of what they say."""
    lemmas = Lemmas(encoding)
    lemmas.introduce()
    lemmas.order_alike()
    for turn in range(WRONG_MODELS):
        least = {term: max(encoding.normal.intervals.of(term)[0], -3) for term in encoding.names}
        wrong = {ONE: 1} | {term: low + random.randrange(7) for term, low in least.items()}
        lemmas.refine(wrong)
        if turn % 8 == 7:
            lemmas.pin(wrong)
            lemmas.multiply_through(int(turn > 20))
    return lemmas


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_encoding_and_its_lemmas_allow_every_true_value(name):
    random, normal, session = Random(0), Normaliser(), Session()
    term, result = OPERATIONS[name](Operands()), variable("result", low=None)
    encoding = IntegerEncoding(normal)
    encoding.require(normal(eq(term, result)))
    lemmas = draw_lemmas(encoding, random)
    unknowns = variables_of(term)
    known = [each for each in encoding.names if set(variables_of(each)) <= {*unknowns, result}]
    with session.scope():
        session.send(encoding.flush())
        for point in small_points(unknowns, random):
            point[result] = evaluate(term, point)
            values = " ".join(
                f"(= {encoding.names[each]} {numeral(evaluate(each, point))})" for each in known
            )
            hidden = lemmas.definitions() * any(each not in known for each in encoding.products)
            assert session.check(f"(push){hidden}(assert (and {values}))", 0) is Status.SAT, point
            session.send("(pop)")


@pytest.mark.parametrize("step", [3, 5, 7])
def test_an_induction_over_a_counter_that_may_have_wrapped_needs_no_search(step):
    """A counter below 10,000 at i32 that extends to its value at i64 still does a step later."""
    k = variable("k", role=Role.ITERATION)

    def extends(count):
        return eq(
            bits.wrap(bits.signed(count * step, const(32)), const(64)), bits.wrap(count * step, const(64))
        )

    before = (bits.signed(k * step, const(32)) < 10_000) & extends(k)
    assert Solver().decide(before & ~extends(k + 1), QUICK).status is Status.UNSAT
