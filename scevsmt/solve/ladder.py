"""Decide a formula with the cheapest method that can."""

from collections.abc import Iterator
from dataclasses import replace

from ..terms.evaluate import evaluate
from ..terms.term import (
    FALSE,
    TRUE,
    Term,
    all_of,
    conjuncts,
    variables,
)
from .algebra import CaseSearch
from .answers import NORMAL, QUICK, THOROUGH, Answer, Budget, Method
from .bitvectors import BitVectorEncoding, Unbounded
from .context import iteration_bounds, simplify
from .exhaustive import SCALAR_WORK, Space
from .intervals import Intervals, is_bounded
from .normalise import Normaliser
from .relaxation import Relaxation
from .session import Session, Status
from .shape import Shape
from .signs import Signs
from .walk import Walk
from .widths import at_any_width, at_narrow_widths

__all__ = ["NORMAL", "QUICK", "THOROUGH", "Answer", "Budget", "Method", "Solver"]

NARROW_STEPS = 600_000


class Solver:
    def __init__(self) -> None:
        self.session = Session()
        self.normal = Normaliser()
        self._signs = Signs(self.normal)

    def decide(self, formula: Term, budget: Budget) -> Answer:
        self.session.check_time()
        normal = self.normal(formula)
        simple = normal if normal.op == "truth" else simplify(normal, self.normal)
        if simple is FALSE:
            return Answer(Status.UNSAT, Method.NORMALISE)
        if normal is TRUE:
            return Answer(Status.SAT, Method.NORMALISE)
        guess = Answer(Status.UNKNOWN, Method.LINEAR)
        for answer in self._climb(formula, normal, simple, budget):
            if answer.status is not Status.UNKNOWN:
                return answer
            guess = answer if answer.model else guess
        return guess

    def _climb(self, formula: Term, normal: Term, simple: Term, budget: Budget) -> Iterator[Answer]:
        shape, walk = Shape(simple), Walk(normal)
        steps_left = 0 if shape.is_symbolic else budget.bit_vector_steps
        if budget.evaluations:
            yield self.exhaustive(walk, min(budget.evaluations, SCALAR_WORK // 20))
        if budget.case_work and not shape.is_linear:
            first = replace(NORMAL, rounds=shape.promising_rounds)
            yield self._by_signs(walk, simple, first)
            general = at_any_width(formula) if shape.has_positions and not shape.is_symbolic else None
            if general is not None:
                yield from CaseSearch(self.session, walk, budget).answers(*general)
            if steps_left and shape.has_bits:
                yield self.bit_vectors(walk, min(steps_left, NORMAL.bit_vector_steps))
                steps_left *= steps_left > NORMAL.bit_vector_steps
            is_thorough = budget.rounds > NORMAL.rounds
            if general is None or is_thorough:
                for i, answer in enumerate(CaseSearch(self.session, walk, budget).answers(normal)):
                    yield answer
                    if i == 0 and shape.is_symbolic:
                        yield self._narrow_model(normal, walk)
            if is_thorough:
                yield self.integers(walk, simple, budget)
        elif shape.is_linear:
            yield self.integers(walk, simple, budget)
        else:
            yield self._by_signs(walk, simple, budget)
        if budget.evaluations > SCALAR_WORK:
            yield self.exhaustive(walk, budget.evaluations)
        if steps_left:
            yield self.bit_vectors(walk, steps_left)

    def _by_signs(self, walk: Walk, simple: Term, budget: Budget) -> Answer:
        method = Method.NORMALISE
        for formula, renamed in self._signs.cases(simple):
            if formula is FALSE:
                continue
            answer = Relaxation(self.session, self.normal, formula).solve(budget, walk.through(renamed))
            if answer.status is not Status.UNSAT:
                return answer
            method = answer.method
        return Answer(Status.UNSAT, method)

    def _bounded_part(self, normal: Term) -> tuple[Term, Intervals]:
        """The conjuncts whose variables all have bounds. If those cannot hold, nor can the whole."""
        bounds = iteration_bounds(normal, self.normal)
        unlimited = {term: ends for term, ends in bounds.items() if term.data.limit is None}
        intervals = Intervals(self.normal, unlimited)
        kept = [
            part
            for part in conjuncts(normal)
            if all(term.op == "flag" or is_bounded(intervals.of(term)) for term in variables(part))
        ]
        return all_of(kept), intervals

    def exhaustive(self, walk: Walk, evaluations: int) -> Answer:
        space = Space(*self._bounded_part(walk.formula))
        work = space.work()
        if work is None or work > evaluations or (work > SCALAR_WORK and not space.fits_lanes()):
            return Answer(Status.UNKNOWN, Method.EXHAUSTIVE)
        model = space.search() if work <= SCALAR_WORK else space.search_in_lanes()
        if model is None:
            return Answer(Status.UNSAT, Method.EXHAUSTIVE)
        return walk.answer(model, Method.EXHAUSTIVE)

    def bit_vectors(self, walk: Walk, steps: int) -> Answer:
        part, intervals = self._bounded_part(walk.formula)
        encoding = BitVectorEncoding(intervals)
        try:
            goal = encoding.formula(part)
        except Unbounded:
            return Answer(Status.UNKNOWN, Method.BIT_VECTOR)
        with self.session.scope():
            status = self.session.check("\n".join([*encoding.commands, f"(assert {goal})"]), steps, "qfbv")
            if status is not Status.SAT:
                return Answer(status, Method.BIT_VECTOR)
            raw = self.session.values(list(encoding.variables.values()))
        model = {term: encoding.value(term, raw[name]) for term, name in encoding.variables.items()}
        return walk.answer(model, Method.BIT_VECTOR)

    def _narrow_model(self, normal: Term, walk: Walk) -> Answer:
        """Most formulas that can hold at some width do at a few bits, where they are quick to bit-blast."""
        narrow, renamed = at_narrow_widths(normal, self.normal)
        answer = self.bit_vectors(Walk(narrow), NARROW_STEPS)
        if answer.status is not Status.SAT:
            return Answer(Status.UNKNOWN, answer.method)
        flags = {term: value for term, value in answer.model.items() if term.op == "flag"}
        values = {old: evaluate(new, answer.model) for old, new in renamed.items()}
        return walk.answer(flags | values, answer.method)

    def integers(self, walk: Walk, simple: Term, budget: Budget) -> Answer:
        return Relaxation(self.session, self.normal, simple).solve(budget, walk.answer)
