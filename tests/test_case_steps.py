"""Each way of splitting a formula into cases must keep every model, at every narrow width from i1 up."""

from collections import Counter
from functools import cache
from itertools import product
from random import Random

import pytest

from scevsmt.solve import algebra, choices, exponents
from scevsmt.solve.algebra import CaseSearch
from scevsmt.solve.answers import NORMAL, QUICK, THOROUGH, Answer, Method
from scevsmt.solve.cases import Case, domain
from scevsmt.solve.digits import DigitNormaliser
from scevsmt.solve.ladder import Solver
from scevsmt.solve.normalise import Normaliser
from scevsmt.solve.relaxation import Relaxation
from scevsmt.solve.session import Session, Status
from scevsmt.solve.signs import Signs
from scevsmt.terms import bits
from scevsmt.terms.evaluate import compile_term, evaluate
from scevsmt.terms.term import (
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
    serial_of,
    variable,
)

MODELS = 30
DEPTH = 9
SESSION = Session()


def use_entailed(case):
    relaxation = Relaxation(SESSION, case.normal, case.formula)
    return choices.use_entailed(case, lambda conditions: relaxation.entailed(conditions, 100_000))


STEPS = [*algebra.SURE_STEPS, use_entailed, *algebra.GUESSES]


class Words:
    """Two bit-vectors and an iteration number, at a width that is `extra + least`."""

    def __init__(self, least=1):
        self.extra, self.least = variable("extra", role=Role.WIDTH), least
        self.w = self.extra + least
        self.x, self.y = variable("x", pow2(self.w)), variable("y", pow2(self.w))
        self.k = variable("k", role=Role.ITERATION)

    def wrap(self, exact):
        return bits.wrap(exact, self.w)

    def signed(self, exact):
        return bits.signed(exact, self.w)

    def both(self, left, right):
        return bits.bitwise("and", left, right, self.w)

    def models(self, formula):
        unknowns = [self.extra, self.x, self.y, self.k]
        holds = compile_term(formula, unknowns)
        counts = range(5 if self.k in postorder([formula]) else 1)
        for extra in range(4 - self.least):
            values = range(1 << (extra + self.least))
            points = [point for point in product([extra], values, values, counts) if holds(*point)]
            # Each width gets its share.
            for point in Random(0).sample(points, min(len(points), MODELS // (3 - extra))):
                yield dict(zip(unknowns, point))


FORMULAS = {
    "equation": lambda v, x, y, k: eq(k + y, x * 2) & (v.wrap(k * y) <= x),
    "tight-bounds": lambda v, x, y, k: (x <= y + 1) & (x >= y + 1) & (k <= 0) & (x * y >= k),
    "positive": lambda v, x, y, k: (x >= 1) & (y >= 2) & (y // x <= k),
    "upper-half": lambda v, x, y, k: (x >= pow2(v.w - 1)) & (y < pow2(v.w - 1)) & (v.wrap(-x) > y),
    "signs": lambda v, x, y, k: (v.signed(x) < 0) & (v.signed(y) >= 0) & (v.wrap(y - x) >= k),
    "strict-signs": lambda v, x, y, k: (v.signed(x) <= 0) & (v.signed(y) > 0) & (v.wrap(y + x) >= k),
    "weak-signs": lambda v, x, y, k: (v.signed(x) >= -1) & (v.signed(y) < -1) & (v.wrap(y * x) >= k),
    "narrow-reading": lambda v, x, y, k: (apply("smod", x, const(2)) < 0) & (v.signed(x + y) < 0),
    "magnitude": lambda v, x, y, k: k * bits.magnitude(v.signed(x)) >= v.wrap(y - x),
    "distance": lambda v, x, y, k: v.wrap(maximum(v.signed(x), v.signed(y)) - x) >= k * maximum(x, y),
    "zero-divisor": lambda v, x, y, k: (x % y + x // y >= k) & (k // x // y <= 1),
    "chosen-divisor": lambda v, x, y, k: k // maximum(x, y) <= x % minimum(y, k),
    "wrapped-divisor": lambda v, x, y, k: (k // v.wrap(x + y) >= 1) | (k % v.wrap(x - y) >= 1),
    "signed-divisor": lambda v, x, y, k: y // v.signed(x) <= 0,
    "known-choice": lambda v, x, y, k: (x <= y) & (ite(x <= y, x, k) * y <= ite(y < x, k, y) + k),
    "known-fit": lambda v, x, y, k: bits.fits(x + y, v.w, False) & (v.wrap(x + y) * k <= 4),
    "known-signed-fit": lambda v, x, y, k: bits.fits(x - y, v.w, True) & (v.signed(x - y) * k <= 1),
    "signed-fit-unsigned-use": lambda v, x, y, k: (
        bits.fits(x - y, v.w, True) & eq(v.wrap(x - y), k * (y % 2))
    ),
    "entailed": lambda v, x, y, k: (x < y) & (v.wrap(x - y) + maximum(x, y) >= k) & ((y < x) | (k > 0)),
    "buried": lambda v, x, y, k: minimum(x, y) * k + (x % 2) * y + v.wrap(x + 1) * y >= 3,
    "clause": lambda v, x, y, k: (eq(x, y + 1) | (k >= 3)) & (bits.is_power_of_two(x) | eq(y % 2, 1)),
    "power-of-two": lambda v, x, y, k: bits.is_power_of_two(x) & (v.wrap(x * y) <= y % x),
    "no-power-of-two": lambda v, x, y, k: ~bits.is_power_of_two(v.wrap(x + y)),
    "trailing-zeros": lambda v, x, y, k: bits.trailing_zeros(x, v.w) >= apply("ctz", y - 2),
    "lowest-bit": lambda v, x, y, k: v.both(x, v.wrap(x - 1)) <= y,
    "shifts": lambda v, x, y, k: (y < v.w) & (v.wrap(x * pow2(y)) // pow2(y) <= x // pow2(y) + 1),
    "exponent-sum": lambda v, x, y, k: eq(y + k, v.w) & (x % pow2(y) <= x // pow2(k)),
    "exponents-ordered": lambda v, x, y, k: (y * 2 >= k * 2 + v.extra * 3 - 1) & (pow2(y) + pow2(k) > x),
    "exponents-zero": lambda v, x, y, k: eq(y + k, 0) & (pow2(y) + pow2(k) > x),
    "falling-exponent": lambda v, x, y, k: x % pow2(v.w - y) >= x // pow2(const(2) - k),
    "wrapped-exponent": lambda v, x, y, k: pow2(v.wrap(y + 1)) > x,
    "chosen-exponent": lambda v, x, y, k: x % pow2(minimum(y, v.w)) + x % pow2(k) >= 1,
    "inverse": lambda v, x, y, k: eq(v.wrap(x * y), 1) & (v.wrap(x * y * k + x) >= v.wrap(x * x * y)),
    "odd-factor": lambda v, x, y, k: eq(x % 2, 1) & eq(v.wrap(x * y * 3), 0) & (v.wrap(y + k) >= y),
    "scaled-residue": lambda v, x, y, k: eq(v.wrap(x * 2 + y * 2), 0) & ((x + y) % pow2(v.w - 1) <= k),
    "scaled-product": lambda v, x, y, k: eq(v.wrap(x * y), 1) & ((x * y + k) % pow2(v.w - 1) <= x),
    "scaled-signed-residue": lambda v, x, y, k: eq(x * y % pow2(v.w + 1), 1) & (v.signed(x * y + k) <= x),
    "scaled-by-a-third": lambda v, x, y, k: eq((x * y * 3 + k) % 16, 1) & (x * y % 8 >= 1),
    "no-multiple-of-three": lambda v, x, y, k: (
        (x % 3 >= 1) & eq(v.wrap(x * y), 0) & (v.wrap(y + k) >= k % 2 * y)
    ),
    "sign-as-factor": lambda v, x, y, k: (y % 5 - 1) // 2 * x <= k * (y % 2),
    "exponents-bounded": lambda v, x, y, k: (y + k >= v.extra) & (pow2(y) + pow2(k) > x),
    "signed-exponent": lambda v, x, y, k: pow2(apply("smod", y, const(2)) + k) > x,
    "exponent-wraps-down": lambda v, x, y, k: pow2(v.wrap(y - 1)) > x,
    "exponent-wraps-to-zero": lambda v, x, y, k: pow2(v.wrap(y + 1)) <= x,
    "cut-signed-residue": lambda v, x, y, k: eq(v.signed(x * y + k) // 2, -(y % 2) * k),
    "buried-signed-sum": lambda v, x, y, k: eq(v.signed(x + y) * k, y) | eq(v.signed(x * 2 - y) * k, x),
    "cut-residue": lambda v, x, y, k: v.wrap(x * y + k) // 2 + v.signed(x * y) // 4 >= v.both(x, y) // 2,
    "not-odd": lambda v, x, y, k: (x % 4 >= 1) & eq(v.wrap(x * y), 0) & (v.wrap(y + k) >= 1),
    "three-values": lambda v, x, y, k: (x % 3) * y >= k * (y % 2),
    "signed-sum-is-zero": lambda v, x, y, k: eq(v.signed(x) + v.signed(y), 0) & (pow2(k) >= x),
    "odd-scale": lambda v, x, y, k: eq(v.wrap(x * 3), y) & (v.wrap(x + k) <= v.signed(x + k) + y),
    "cut": lambda v, x, y, k: x % 2 + v.wrap(x + y) // 2 + v.signed(y) // 2 >= v.both(x, y) % 2 + k,
    "cut-by-variable": lambda v, x, y, k: (y >= 1) & (x % y >= x // y),
    "square": lambda v, x, y, k: v.wrap(x * x + choose(y, 2)) >= k,
}


def finder(case_formula, renamed, given):
    """A function from values of the `given` variables to a model of a case that stands for them, or None."""
    found = dict.fromkeys(postorder([case_formula, *renamed.values()]))
    for _ in range(3):
        found |= dict.fromkeys(
            postorder([t.data.limit for t in found if t.op == "var" and t.data.limit is not None])
        )
    fresh = sorted((term for term in found if term.op == "var" and term not in given), key=serial_of)
    copies = {new: old for old, new in renamed.items() if new in fresh and old in given}
    free = [term for term in fresh if term not in copies]
    wanted = [eq(value, old) for old, value in renamed.items() if old in given]
    holds = compile_term(all_of([*wanted, *map(domain, fresh), case_formula]), [*given, *copies, *free])
    ranges = [range(-7 if term.data.low is None else 0, 9) for term in free]

    def find(point):
        known = {term: point[term] for term in given} | {new: point[old] for new, old in copies.items()}
        values = next((each for each in product(*ranges) if holds(*known.values(), *each)), None)
        return None if values is None else known | dict(zip(free, values))

    return find


def share_out(points, cases):
    """The points that each case takes. Fails if one is left over."""
    for formula, renamed in cases:
        find = finder(formula, renamed, list(points[0])) if points else None
        found = [find(point) for point in points]
        yield [each for each in found if each is not None]
        points = [point for point, each in zip(points, found) if each is None]
    assert not points


def explore(case, points, depth, used):
    """Every step that applies to the first case, and then the ones that the search would take."""
    for step in STEPS:
        if following := step(case):
            used[step] += 1
            shares = list(share_out(points, [(each.formula, each.renamed) for each in following]))
            for each, share in zip(following, shares):
                if share and depth < DEPTH:
                    explore(each, share, depth + 1 if used.total() < 25 else DEPTH, used)
            if depth:
                return


@cache
def steps_taken(name):
    words, used = Words(), Counter()
    formula = FORMULAS[name](words, words.x, words.y, words.k)
    points = list(words.models(formula))
    case = Case(DigitNormaliser(THOROUGH.case_work), formula)
    assert points and all(evaluate(case.formula, point) for point in points)
    explore(case, points, 0, used)
    return set(used)


@pytest.mark.parametrize("name", FORMULAS)
def test_steps_keep_every_model(name):
    assert steps_taken(name)


class Unconvinced:
    """A walk that finds nothing, so that the search has to go through its cases."""

    def answer(self, model, method):
        return Answer(Status.UNKNOWN, method)


@pytest.mark.parametrize("divisor", [0, 1, 2, 3])
def test_the_search_closes_every_case_before_it_says_unsat(divisor):
    """The first formula has models only where `y` is that divisor, and the second has none."""
    v = Words(2)
    hidden = eq(v.wrap(v.y * 3 + 1), v.wrap(const(divisor * 3 + 1)))
    for rest, has_model in ((v.x % maximum(v.y, v.k) >= v.x // v.y, True), (v.x % v.y > v.x, False)):
        answers = CaseSearch(SESSION, Unconvinced(), NORMAL).answers(hidden & rest)
        assert any(answer.status is Status.UNSAT for answer in answers) != has_model


@pytest.mark.parametrize("outcome", Status)
def test_the_search_says_no_more_than_its_attempts_do(outcome, monkeypatch):
    monkeypatch.setattr(CaseSearch, "_attempt", lambda *_: Answer(outcome, Method.LINEAR))
    v = Words()
    for formula in ((v.x % 3) * v.y >= v.k * (v.y % 2), v.x * v.y >= v.k):
        answers = CaseSearch(SESSION, Unconvinced(), NORMAL).answers(formula)
        assert {answer.status for answer in answers} == {outcome}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_model_of_either_sign_is_found(sign):
    v = Words(2)
    step = v.signed(v.x)
    formula = eq(v.k * bits.magnitude(step), 3) & (step * sign * v.k >= 1) & (v.k < 2)
    assert Solver().decide(formula, QUICK).status is Status.SAT


def test_every_step_is_tried():
    assert set().union(*map(steps_taken, FORMULAS)) == set(STEPS)


@pytest.mark.parametrize("least", [1, 2])
@pytest.mark.parametrize(
    "name",
    [name for name in FORMULAS if "sign" in name or "reading" in name]
    + ["positive", "magnitude", "distance", "zero-divisor"],
)
def test_declaring_signs_keeps_every_model(name, least):
    words, normal = Words(least), Normaliser()
    formula = FORMULAS[name](words, words.x, words.y, words.k)
    assert any(list(share_out(list(words.models(formula)), Signs(normal).cases(normal(formula)))))


@pytest.mark.parametrize("limit", [2, 6, 8])
def test_a_lower_bound_at_a_concrete_width_keeps_every_model(limit):
    x, normal = variable("x", const(limit)), Normaliser()
    for bound in range(1, limit):
        cases = Signs(normal).cases(normal((x >= bound) & (x * x >= bound)))
        assert any(list(share_out([{x: value} for value in range(bound, limit)], cases)))


def test_narrowing_a_variable_that_may_be_negative_keeps_every_model():
    n, t = variable("n", low=None), variable("t")
    points = [{n: value, t: exponent} for value in range(-4, 5) for exponent in range(3)]
    for bound in (n >= -1, n >= 0, n >= 1, n <= -1, n <= 1, n < pow2(t), n > -pow2(t)):
        case = Case(DigitNormaliser(THOROUGH.case_work), bound & (n * n >= t))
        explore(case, [point for point in points if evaluate(case.formula, point)], DEPTH - 1, Counter())


@pytest.mark.parametrize("low", [-1, None])
def test_a_variable_in_an_exponent_may_be_negative(low):
    small = variable("small", const(2), low)
    case = Case(DigitNormaliser(THOROUGH.case_work), variable("x") % pow2(const(1) - small) >= 1)
    assert exponents.zero_or_more(case, small) == []


def test_a_signed_residue_is_not_split_at_a_half_that_is_only_named():
    exponent, count = variable("e", low=1), variable("n")
    term = apply("smod", pow2(exponent) // 2 * count, pow2(exponent))
    normal = DigitNormaliser(THOROUGH.case_work)(term)
    assert [evaluate(normal, {exponent: 3, count: n}) for n in range(3)] == [0, -4, 0]
