"""Narrowing and simplifying in context, against evaluation, on conjunctions of the kind that loops give."""

import os
from itertools import product
from random import Random

import pytest

from scevsmt.solve.bounds import Bounds, Contradiction
from scevsmt.solve.context import simplify
from scevsmt.solve.normalise import Normaliser
from scevsmt.terms import bits
from scevsmt.terms.evaluate import compile_term
from scevsmt.terms.term import FALSE, Role, all_of, conjuncts, const, eq, ite, maximum, minimum, variable

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))
WIDTH = const(3)
POINTS = list(product(range(8), range(8), range(11)))


class Loop:
    """Terms over two values and an iteration number, which has no upper bound."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.inputs = [variable("x", const(8)), variable("y", const(8)), variable("k", role=Role.ITERATION)]
        self._values = []

    def table(self, term):
        evaluate = compile_term(term, self.inputs)
        return [evaluate(*point) for point in POINTS]

    def exact(self, depth):
        random = self.random
        a, b = (bits.view(self.value(depth - 1), WIDTH, random.random() < 0.3) for _ in range(2))
        c, k = random.choice((-4, -2, -1, 1, 2, 3, 4)), self.inputs[2]
        return random.choice((a + c, a - b, a + k * c, k + c, a * c + b, a * c, a - k, a * b, a + b))

    def value(self, depth):
        random = self.random
        if depth <= 0:
            return random.choice([*self.inputs[:2] * 2, const(random.randrange(8)), *self._values[-3:]])
        a, b, is_signed = self.value(depth - 1), self.value(0), random.random() < 0.5
        left, right = bits.view(a, WIDTH, is_signed), bits.view(b, WIDTH, is_signed)
        makers = [lambda: bits.wrap(self.exact(depth), WIDTH)] * 5 + [
            lambda: bits.wrap(left // random.choice((2, 3, 4)), WIDTH),
            lambda: a % random.choice((2, 3, 4)),
            lambda: bits.wrap(random.choice((minimum, maximum))(left, right), WIDTH),
            lambda: ite(left + random.randint(-2, 2) <= right, a, b),
            lambda: random.choice((minimum, maximum))(*[bits.to_bit(self.test(0)) for _ in range(2)]),
            lambda: ite(self.test(0), bits.to_bit(self.test(0)), const(random.randrange(2))),
        ]
        self._values.append(random.choice(makers)())
        return self._values[-1]

    def test(self, depth):
        random, is_signed = self.random, self.random.random() < 0.4
        a = bits.view(self.value(depth), WIDTH, is_signed)
        b = random.choice((const(random.randint(-1, 5)), self.inputs[2], self.value(0)))
        test = random.choice((a <= b, a >= b, eq(a, b), bits.fits(self.exact(depth), WIDTH, is_signed)))
        return ~test if random.random() < 0.4 else test

    def formula(self):
        parts = [self.test(self.random.choice((0, 1, 1, 2))) for _ in range(self.random.randint(2, 5))]
        return all_of([*parts, self.test(1) | self.test(0)])


@pytest.fixture(scope="module")
def formulas():
    loops = [Loop(seed) for seed in range(500 * EFFORT)]
    return [(loop, formula := loop.formula(), list(map(bool, loop.table(formula)))) for loop in loops]


def test_simplifying_keeps_exactly_the_models(formulas):
    """Losing a model gives a false proof, and gaining one loses a true proof."""
    closed = impossible = 0
    for loop, formula, truth in formulas:
        normaliser = Normaliser()
        simple = simplify(normaliser(formula), normaliser)
        assert list(map(bool, loop.table(simple))) == truth, (formula, simple)
        closed += simple is FALSE
        impossible += not any(truth)
    assert 0.7 * impossible < closed < len(formulas)


def test_every_model_is_within_the_bounds(formulas):
    for loop, formula, truth in formulas:
        normaliser = Normaliser()
        try:
            known = Bounds(conjuncts(normaliser(formula)), normaliser).known
        except Contradiction:
            assert not any(truth), formula
            continue
        for term, (low, high) in known.items():
            values = [value for value, holds in zip(loop.table(term), truth) if holds]
            assert all(low <= value <= high for value in values), (formula, term)


def test_normalising_choices_and_shifts_keeps_every_value():
    for seed in range(500 * EFFORT):
        loop = Loop(seed)
        term = loop.value(2)
        assert loop.table(Normaliser()(term)) == loop.table(term), term


@pytest.mark.parametrize("is_signed", [False, True])
def test_a_choice_of_the_smaller_is_the_minimum(is_signed):
    x, y, _ = Loop(0).inputs
    left, right, normal = bits.view(x, WIDTH, is_signed), bits.view(y, WIDTH, is_signed), Normaliser()
    assert normal(ite(left < right, x, y)) is normal(bits.wrap(minimum(left, right), WIDTH))


def test_the_complement_of_a_sum_is_minus_one_less_the_sum():
    loop, normal = Loop(0), Normaliser()
    total = bits.wrap(loop.inputs[0] + loop.inputs[1], WIDTH)
    complement = bits.bitwise("xor", total, const(7), WIDTH)
    assert normal(complement) is normal(bits.wrap(-total - 1, WIDTH))
    assert loop.table(normal(complement)) == loop.table(complement)


def test_a_shift_that_is_undone_is_a_sign_extension():
    x, normal = Loop(0).inputs[0], Normaliser()
    assert normal(bits.signed(x * 2, WIDTH) // 2) is normal(bits.signed(x, const(2)))
