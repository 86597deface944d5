"""The proof by cases and the lemmas against evaluation: nothing may lose a model of a random formula."""

import os
from collections import Counter
from contextlib import suppress
from itertools import product
from random import Random

import pytest
from random_terms import Formulas

import scevsmt
from scevsmt.solve import algebra, choices
from scevsmt.solve.answers import THOROUGH
from scevsmt.solve.cases import Case, domain
from scevsmt.solve.congruences import Congruences
from scevsmt.solve.digits import DigitNormaliser
from scevsmt.solve.integers import IntegerEncoding
from scevsmt.solve.lemmas import Lemmas
from scevsmt.solve.linear import numeral
from scevsmt.solve.normalise import Normaliser
from scevsmt.solve.relaxation import Relaxation
from scevsmt.solve.session import Session, Status
from scevsmt.solve.widths import at_any_width
from scevsmt.terms import bits
from scevsmt.terms.evaluate import compile_term, evaluate
from scevsmt.terms.term import ONE, all_of, const, eq, ite, minimum, postorder, pow2, serial_of, variable

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))


def use_entailed(case):
    relaxation = Relaxation(SESSION, case.normal, case.formula)
    return choices.use_entailed(case, lambda conditions: relaxation.entailed(conditions, 100_000))


SESSION = Session()
STEPS = [*algebra.SURE_STEPS, use_entailed, *algebra.GUESSES]


def digit_normaliser():
    return DigitNormaliser(THOROUGH.case_work)


def seeds(count):
    return [(seed, Random(seed)) for seed in range(count * EFFORT)]


class Digits:
    """Terms in which powers of two and divisors are spelt out, as they are in a case."""

    def __init__(self, random):
        self.random = random
        self.exponents = [variable(name) for name in "tu"]
        self.divisor = variable("d", low=1)
        t, u = map(pow2, self.exponents)
        self.powers = [const(2), const(4), t, u, t * 2, t * u, t * u * 2, t * u * 4]
        self.units = [*self.powers, self.divisor, self.divisor * t, const(3), const(6)]
        self.digits = [variable(f"x{i}", random.choice(self.units)) for i in range(3)]

    def point(self):
        values = {each: self.random.randrange(3) for each in self.exponents}
        values[self.divisor] = self.random.randint(1, 4)
        for digit in self.digits:
            limit = evaluate(digit.data.limit, values)
            values[digit] = self.random.choice((0, limit - 1, self.random.randrange(limit)))
        return values

    def polynomial(self, depth):
        pick, total = self.random.choice, const(self.random.choice((0, 0, 0, -1, 1, 2)))
        for _ in range(pick((1, 2, 2, 3))):
            leaf = self.term(depth - 1) if depth else pick([*self.digits * 2, *self.exponents, ONE, ONE])
            total += leaf * pick([ONE, ONE, pick(self.units)]) * pick((1, 1, 1, -1))
        return total

    def term(self, depth):
        pick = self.random.choice
        a, b = self.polynomial(depth), self.polynomial(0)
        unit, width = pick(self.units), pick([*self.exponents, self.exponents[0] + self.exponents[1]]) + 1
        x, y = bits.wrap(a, width), bits.wrap(b, width)
        inner = bits.bitwise(pick(("and", "or", "xor")), x, y, width)
        third = bits.wrap(-pick([x, y, inner, pick(self.digits)]) - 1, width)
        return pick(
            [
                *[a // unit, a % unit] * 2,
                bits.signed(a, width),
                inner,
                bits.bitwise(pick(("and", "or", "xor")), inner, third, width),
                bits.trailing_zeros(a, width),
                minimum(a, b),
                ite(pick([a <= b, eq(a, b), a >= 0, bits.fits(a, width, pick((False, True)))]), ONE, b),
            ]
        )


def test_dividing_polynomials_keeps_every_value():
    simplified = 0
    for seed, random in seeds(700):
        digits = Digits(random)
        term = digits.term(seed % 3 // 2)
        normal = digit_normaliser()(term)
        simplified += normal is not Normaliser()(term)
        for _ in range(12):
            point = digits.point()
            assert evaluate(normal, point) == evaluate(term, point), (seed, term, normal, point)
    assert simplified > 100


def test_reducing_by_congruences_keeps_each_residue():
    reduced = 0
    for seed, random in seeds(300):
        normal, modulus = Normaliser(), random.choice((4, 8, 16, 6, 9))
        point = {variable(name, low=None): random.randint(-9, 9) for name in "abc"}

        def polynomial(random=random, atoms=(*point, ONE)):
            parts = [random.choice(atoms) * random.choice(atoms) * random.randint(-3, 3) for _ in range(3)]
            return sum(parts, const(0))

        zeros = [normal(each - evaluate(each, point) % modulus) for each in (polynomial(), polynomial())]
        known = Congruences(normal, const(modulus), zeros, [atom for atom in point if point[atom] % 2])
        assert all(evaluate(zero, point) % modulus == 0 for zero in known.basis), seed
        term = normal(polynomial())
        simpler, scale = known.reduced(term)
        reduced += simpler is not term
        assert evaluate(simpler, point) * pow(scale, -1, modulus) % modulus == evaluate(term, point) % modulus
    assert reduced > 100


def true_at_a_point(random):
    """A formula with a symbolic width, and one of its models."""
    terms = Formulas(random, 2, is_symbolic=True)
    x, y, flag = terms.inputs
    width, extra = terms.extra + 2, random.randrange(3)
    point = {terms.extra: extra, x: random.randrange(4 << extra), y: random.randrange(4 << extra), flag: True}
    if random.random() < 0.4:
        point[x] = 1 << random.randrange(2 + extra)
    special = [
        bits.is_power_of_two(x),
        eq(y % x, 0),
        bits.is_power_of_two(y) | eq(y, 0),
        x < width,
        eq(bits.wrap(x * y, width), bits.wrap(const(point[x] * point[y]), width)),
        eq(y % 2, 1),
        bits.fits(x + y, width, False) & ~eq(bits.wrap(x + y, width), 1),
        eq(bits.bitwise("and", x, bits.wrap(x - 1, width), width), y),
        eq(y * y % 4, 0),
    ]
    parts = [*random.sample(special, 2), *[terms.condition(random.choice((1, 1, 2))) for _ in range(2)]]
    return all_of(part if evaluate(part, point) else ~part for part in parts), point


def follow(point, case):
    """Values for the case's variables at which it holds and which stand for the point, if there are any."""
    fresh = [term for term in case.closure(case.formula, *case.renamed.values()) if term.op == "var"]
    fresh = sorted(set(fresh) - set(point), key=serial_of)
    copied = {new: point[old] for old, new in case.renamed.items() if new in fresh and old in point}
    free = [term for term in fresh if term not in copied]
    wanted = [eq(value, point[old]) for old, value in case.renamed.items() if old in point]
    holds = all_of([*wanted, *map(domain, fresh), case.formula])
    known = point | copied
    test = compile_term(holds, [*known, *free])
    for values in product(*[range(-17 if term.data.low is None else 0, 17) for term in free]):
        with suppress(OverflowError):
            if test(*known.values(), *values):
                return known | dict(zip(free, values))
    return None


def test_every_step_keeps_every_model():
    used = Counter()
    for seed, random in seeds(100):
        formula, point = true_at_a_point(random)
        case = Case(digit_normaliser(), formula)
        assert evaluate(case.formula, point), seed
        for _ in range(14):
            # Half of the runs take the steps in any order, so that the late ones are tried too.
            order = random.sample(list(STEPS), len(STEPS)) if seed % 2 else STEPS
            step, following = next(((s, cases) for s in order if (cases := s(case))), (None, []))
            if step is None:
                break
            used[step] += 1
            found = [(each, values) for each in following if (values := follow(point, each))]
            assert found, (seed, step.__name__, case.parts, point)
            case, point = found[0]
    assert set(used) == set(STEPS)


@pytest.mark.parametrize("normaliser", [Normaliser, digit_normaliser])
def test_every_lemma_is_true(normaliser):
    """Random wrong models draw lemmas of each family. The true values must still satisfy them all."""
    session, stated = Session(), 0
    for seed, random in seeds(25):
        formula, point = true_at_a_point(random)
        normal = normaliser()
        encoding = IntegerEncoding(normal)
        encoding.require(normal(formula))
        lemmas = Lemmas(encoding)
        lemmas.introduce()
        lemmas.order_alike()
        lemmas.multiply_through(1)
        for _ in range(4):
            wrong = {ONE: 1}
            for term in encoding.names:
                least = -4 if term.op == "flag" else max(normal.intervals.of(term)[0], -4)
                wrong[term] = least + random.randrange(9)
            stated += lemmas.pin(wrong) + lemmas.refine(wrong)
        case = Case(digit_normaliser(), formula)
        true_values = [
            f"(assert (= {name} {numeral(evaluate(term, point))}))"
            for term, name in encoding.names.items()
            if term.op != "flag" and all(part in point for part in case.closure(term) if part.op == "var")
        ]
        with session.scope():
            commands = encoding.flush() + "".join(true_values) + lemmas.definitions()
            assert session.check(commands, 0) is Status.SAT, (seed, formula, point)
    assert stated > 50


def test_a_formula_is_an_instance_of_its_generalisation():
    for seed, random in seeds(60):
        terms = Formulas(random, random.choice((8, 9, 16)))
        formula = terms.condition(2)
        if (found := at_any_width(formula)) is None:
            continue
        general, renamed = found
        point = {old: random.randrange(256) for old in renamed}
        (wider,) = {
            part for new in renamed.values() for part in postorder([new.data.limit]) if part.op == "var"
        }
        values = {renamed[old]: value for old, value in point.items()}
        old, new = next(iter(renamed.items()))
        (own,) = [n for n in range(17) if evaluate(new.data.limit, {wider: n}) == old.data.limit.data]
        assert evaluate(general, values | {wider: own}) == evaluate(formula, point), (seed, formula)


RULES = {
    "shift-out-and-back": """assume 0 <u %p and %p <u N
        claim ((%a shl %p) lshr %p) == (%a urem (1 shl (N - %p)))""",
    "round-down-by-mask": "assume pow2(%p)\n claim (%a & (0 - %p)) == ((%a /u %p) * %p)",
    "multiple-survives-wrap": "assume pow2(%p) and %p divides %a\n claim %p divides (%a * %b)",
    "odd-factor-cancels": "assume (%p urem 2) == 1\n claim (%p * %a) == (%p * %b) iff %a == %b",
    "lowest-bit": "assume %a != 0\n claim (%a & (0 - %a)) == (1 shl tz(%a))",
}


@pytest.mark.parametrize("widths", [None, [64]], ids=["all-widths", "i64"])
@pytest.mark.parametrize("name", RULES)
def test_rules_about_powers_of_two_are_proved(name, widths):
    text = f"rule r\n forall %a, %b, %p : iN\n where N > 1\n {RULES[name]}".replace("        ", " ")
    (result,) = scevsmt.check_text(text, widths=widths).results
    assert (result.verdict, result.widths) == ("proved", widths or "all")
