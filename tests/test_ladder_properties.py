"""Each rung of the ladder against exhaustive evaluation, on seeded random terms."""

import os
from collections import Counter
from dataclasses import replace
from math import factorial
from random import Random

import pytest
from random_terms import Formulas

from scevsmt.solve.context import simplify
from scevsmt.solve.exhaustive import Space
from scevsmt.solve.ladder import NORMAL, THOROUGH, Solver
from scevsmt.solve.normalise import Normaliser
from scevsmt.solve.session import Status
from scevsmt.solve.walk import Walk
from scevsmt.terms.evaluate import evaluate
from scevsmt.terms.term import BOOLEAN_OPS, choose, const, postorder, variable, variables

EFFORT = int(os.environ.get("SCEVSMT_TEST_EFFORT", "1"))
widths = pytest.mark.parametrize("is_symbolic", [False, True], ids=["one-width", "all-widths"])


def samples(count, is_symbolic=False):
    for seed in range(count * EFFORT):
        random = Random(seed)
        yield seed, Formulas(random, random.choice((2, 3)), is_symbolic)


@widths
def test_normalising_keeps_every_value(is_symbolic):
    for seed, terms in samples(200, is_symbolic):
        for term in (terms.value(3), terms.condition(2)):
            normal = Normaliser()(term)
            for extra in range(1 + is_symbolic):
                assert terms.table(normal, extra) == terms.table(term, extra), (seed, term, normal)


@widths
def test_intervals_hold_every_value(is_symbolic):
    for seed, terms in samples(120, is_symbolic):
        normaliser = Normaliser()
        for part in postorder([normaliser(terms.value(3))]):
            if part.op not in BOOLEAN_OPS:
                values, (low, high) = terms.table(part, int(is_symbolic)), normaliser.intervals.of(part)
                assert low <= min(values) and max(values) <= high, (seed, part)


@widths
def test_simplifying_in_context_loses_no_model(is_symbolic):
    for seed, terms in samples(150, is_symbolic):
        formula, normaliser = terms.formula(), Normaliser()
        simple = simplify(normaliser(formula), normaliser)
        for extra in range(1 + is_symbolic):
            pairs = zip(terms.table(formula, extra), terms.table(simple, extra))
            assert all(after for before, after in pairs if before), (seed, formula, simple)


@pytest.mark.parametrize("search", [Space.search, Space.search_in_lanes])
def test_enumeration_finds_a_model_exactly_when_there_is_one(search):
    for seed, terms in samples(80):
        formula, normaliser = terms.formula(), Normaliser()
        normal = normaliser(formula)
        space = Space(normal, normaliser.intervals)
        if variables(normal) and space.fits_lanes():
            model = search(space)
            assert (model is not None) == any(terms.table(formula)), (seed, formula)
            assert model is None or evaluate(formula, model), (seed, formula)


def test_lanes_are_not_used_where_a_binomial_would_overflow_them():
    top, normaliser = variable("top", const(1), low=-41), Normaliser()
    assert abs(evaluate(choose(top, 12), {})) * factorial(12) > 1 << 63
    assert not Space(normaliser(choose(top, 12) >= 1), normaliser.intervals).fits_lanes()


RUNGS = {
    "linear": lambda solver, normal: solver.integers(Walk(normal), normal, NORMAL),
    "non-linear": lambda solver, normal: solver.integers(Walk(normal), normal, replace(THOROUGH, rounds=1)),
    "bit-vectors": lambda solver, normal: solver.bit_vectors(Walk(normal), NORMAL.bit_vector_steps),
    "whole-ladder": lambda solver, normal: solver.decide(normal, NORMAL),
}


@pytest.mark.parametrize(
    ("rung", "is_symbolic"),
    [*[(rung, False) for rung in RUNGS], ("linear", True), ("non-linear", True), ("whole-ladder", True)],
)
def test_solver_rungs_never_contradict_evaluation(rung, is_symbolic):
    answers, solver = Counter(), Solver()
    for seed, terms in samples(40, is_symbolic):
        formula = terms.formula()
        normal = solver.normal(formula)
        if normal.op != "truth":
            answer = RUNGS[rung](solver, normal)
            answers[answer.status] += 1
            if answer.status is Status.UNSAT:
                for extra in range(1 + is_symbolic):
                    assert not any(terms.table(formula, extra)), (seed, formula)
            elif answer.status is Status.SAT:
                assert evaluate(formula, answer.model), (seed, formula)
    assert answers[Status.SAT] and answers[Status.UNSAT], "a rung that decides nothing is not being tested"
