"""Decide a formula with the cheapest method that can."""

from collections.abc import Iterator
from dataclasses import replace

from ..terms.evaluate import evaluate
from ..terms.term import (
    FALSE,
    ONE,
    TRUE,
    Role,
    Term,
    all_of,
    conjuncts,
    const,
    postorder,
    variables,
)
from .algebra import CaseSearch
from .answers import NORMAL, QUICK, THOROUGH, Answer, Budget, Method
from .bitvectors import BitVectorEncoding, Unbounded
from .context import iteration_bounds, simplify
from .exhaustive import SCALAR_WORK, Space
from .exponents import is_opaque
from .intervals import Intervals, is_bounded
from .normalise import Normaliser
from .relaxation import Relaxation
from .session import Session, Status
from .walk import Walk
from .widths import at_narrow_widths

__all__ = ["NORMAL", "QUICK", "THOROUGH", "Answer", "Budget", "Method", "Solver"]

BITWISE_OPS = frozenset({"bitand", "bitor", "bitxor", "log2", "ctz"})
# Rounds of lemmas before going by cases.
FIRST_ROUNDS = 8
NARROW_STEPS = 600_000


def _is_about_bits(term: Term) -> bool:
    return term.op in BITWISE_OPS or (term.op == "pow2" and bool(variables(term)))


def _is_non_linear(term: Term) -> bool:
    return term.op in ("product", "choose", "pow2") or (
        term.op in ("div", "mod") and term.args[1].op != "const"
    )


def _fixes_residue(part: Term) -> bool:
    """Whether a normal literal says that a residue is some constant."""
    atom = part.args[0] if part.op == "not" else part
    if atom.op not in ("le", "eq") or atom.args[1].op != "mod":
        return False
    if atom.op == "eq":
        return atom is part
    return atom.args[0] is ONE and (atom is not part or atom.args[1].args[1] is const(2))


class Solver:
    def __init__(self) -> None:
        self.session = Session()
        self.normal = Normaliser()

    def refutes_cheaply(self, formula: Term) -> bool:
        """Whether normalising alone shows that the formula cannot hold."""
        normal = self.normal(formula)
        return normal is FALSE or simplify(normal, self.normal) is FALSE

    def decide(self, formula: Term, budget: Budget) -> Answer:
        self.session.check_time()
        normal = self.normal(formula)
        simple = normal if normal.op == "truth" else simplify(normal, self.normal)
        if simple is FALSE:
            return Answer(Status.UNSAT, Method.NORMALISE)
        if normal is TRUE:
            return Answer(Status.SAT, Method.NORMALISE)
        guess = Answer(Status.UNKNOWN, Method.LINEAR)
        for answer in self._climb(normal, simple, budget):
            if answer.status is not Status.UNKNOWN:
                return answer
            guess = answer if answer.model else guess
        return guess

    def _climb(self, normal: Term, simple: Term, budget: Budget) -> Iterator[Answer]:
        nodes = list(postorder((simple,)))
        has_bits = any(map(_is_about_bits, nodes))
        is_symbolic = any(term.op == "var" and term.data.role is Role.WIDTH for term in nodes)
        if budget.evaluations:
            yield self.exhaustive(normal, min(budget.evaluations, SCALAR_WORK // 20))
        blasts_early = has_bits and not is_symbolic and budget.bit_vector_steps
        if budget.case_work and (has_bits or any(map(_is_non_linear, nodes))):
            walk = Walk(normal)
            needs_cases = (
                has_bits
                or sum(term.op == "pow2" for term in nodes) > 1
                or any(map(_fixes_residue, conjuncts(simple)))
            )
            is_opaque_power = any(term.op == "pow2" and is_opaque(term.args[0]) for term in nodes)
            rounds = NORMAL.rounds if is_opaque_power else 2 if needs_cases else FIRST_ROUNDS
            first = replace(NORMAL, rounds=rounds)
            yield Relaxation(self.session, self.normal, simple).solve(first, walk.answer)
            if blasts_early:
                yield self.bit_vectors(normal, min(budget.bit_vector_steps, NORMAL.bit_vector_steps))
            wants_narrow = is_symbolic
            for answer in CaseSearch(self.session, normal, walk, budget).answers():
                yield answer
                if wants_narrow:
                    wants_narrow = False
                    yield self._narrow_model(normal, walk)
            if budget.rounds > NORMAL.rounds:
                yield self.integers(normal, simple, budget)
        else:
            yield self.integers(normal, simple, budget)
        if budget.evaluations > SCALAR_WORK:
            yield self.exhaustive(normal, budget.evaluations)
        if not is_symbolic and budget.bit_vector_steps > (NORMAL.bit_vector_steps if blasts_early else 0):
            yield self.bit_vectors(normal, budget.bit_vector_steps)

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

    def exhaustive(self, normal: Term, evaluations: int) -> Answer:
        space = Space(*self._bounded_part(normal))
        work = space.work()
        if work is None or work > evaluations or (work > SCALAR_WORK and not space.fits_lanes()):
            return Answer(Status.UNKNOWN, Method.EXHAUSTIVE)
        model = space.search() if work <= SCALAR_WORK else space.search_in_lanes()
        if model is None:
            return Answer(Status.UNSAT, Method.EXHAUSTIVE)
        return Walk(normal).answer(model, Method.EXHAUSTIVE)

    def bit_vectors(self, normal: Term, steps: int) -> Answer:
        part, intervals = self._bounded_part(normal)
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
        return Walk(normal).answer(model, Method.BIT_VECTOR)

    def _narrow_model(self, normal: Term, walk: Walk) -> Answer:
        """Most formulas that can hold at some width do at a few bits, where they are quick to bit-blast."""
        narrow, renamed = at_narrow_widths(normal, self.normal)
        answer = self.bit_vectors(narrow, NARROW_STEPS)
        if answer.status is not Status.SAT:
            return Answer(Status.UNKNOWN, answer.method)
        flags = {term: value for term, value in answer.model.items() if term.op == "flag"}
        values = {old: evaluate(new, answer.model) for old, new in renamed.items()}
        return walk.answer(flags | values, answer.method)

    def integers(self, normal: Term, simple: Term, budget: Budget) -> Answer:
        return Relaxation(self.session, self.normal, simple).solve(budget, Walk(normal).answer)
