"""Decide a formula with the cheapest method that can."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import partial

from ..terms.term import FALSE, ONE, TRUE, Role, Term, all_of, conjuncts, const, postorder, variables
from .algebra import Effort, refute
from .bitvectors import BitVectorEncoding, Unbounded
from .cases import Case
from .context import iteration_bounds, simplify
from .digits import DigitNormaliser
from .exhaustive import SCALAR_WORK, Space
from .integers import IntegerEncoding
from .intervals import Intervals, is_bounded
from .lemmas import Lemmas, Model
from .normalise import Normaliser
from .session import Session, Status
from .walk import Walk

BITWISE_OPS = frozenset({"bitand", "bitor", "bitxor", "log2", "ctz"})


class Method(IntEnum):
    """The rungs, cheapest first."""

    NORMALISE = 0
    EXHAUSTIVE = 1
    LINEAR = 2
    NONLINEAR = 3
    BIT_VECTOR = 4

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Budget:
    """Limits that do not depend on the clock. Steps are Z3's resource units; 0 skips that rung."""

    rounds: int
    extensions: int
    linear_steps: int
    nonlinear_steps: int
    bit_vector_steps: int
    evaluations: int
    case_work: int = 0


QUICK = Budget(8, 0, 60_000, 0, 0, 0)
NORMAL = Budget(16, 2, 300_000, 0, 300_000, 3_000, 15_000)
THOROUGH = Budget(120, 4, 1_500_000, 600_000, 6_000_000, 100_000_000, 200_000)


@dataclass(frozen=True)
class Answer:
    """`SAT` comes with a model under which the formula was evaluated. With `UNKNOWN`, a model is a guess."""

    status: Status
    method: Method
    model: Model = field(default_factory=dict)


def _confirmed(walk: Walk, model: Model, method: Method) -> Answer:
    values = {term: value for term, value in model.items() if term.op in ("var", "flag")}
    found = values if walk.confirms(values) else walk.from_model(values)
    return Answer(Status.UNKNOWN, method, values) if found is None else Answer(Status.SAT, method, found)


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
        bit_vector_steps = 0 if is_symbolic else budget.bit_vector_steps
        wants_cases = budget.case_work and (has_bits or any(map(_is_non_linear, nodes)))
        cases_first = wants_cases and (
            has_bits
            or sum(term.op == "pow2" for term in nodes) > 1
            or any(map(_fixes_residue, conjuncts(simple)))
        )
        if budget.evaluations:
            yield self.exhaustive(normal, min(budget.evaluations, SCALAR_WORK // 20))
        if has_bits and bit_vector_steps:
            yield self.integers(normal, simple, QUICK)
            yield self.bit_vectors(normal, bit_vector_steps)
        if cases_first:
            yield self.by_cases(normal, budget)
        yield self.integers(normal, simple, budget)
        if wants_cases and not cases_first:
            yield self.by_cases(normal, budget)
        if budget.evaluations > SCALAR_WORK:
            yield self.exhaustive(normal, budget.evaluations)
        if not has_bits and budget.bit_vector_steps:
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
        return _confirmed(Walk(normal), model, Method.EXHAUSTIVE)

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
        return _confirmed(Walk(normal), model, Method.BIT_VECTOR)

    def integers(self, normal: Term, simple: Term, budget: Budget) -> Answer:
        return self._relax(self.normal, simple, budget, partial(_confirmed, Walk(normal)))

    def by_cases(self, normal: Term, budget: Budget) -> Answer:
        budgets = {
            Effort.GLANCE: replace(QUICK, rounds=1),
            Effort.TRY: replace(QUICK, rounds=6),
            Effort.LAST: budget,
        }
        first = Case(DigitNormaliser(), normal)
        walk = Walk(normal)
        unknowns = [term for term in first.closure(normal) if term.op in ("var", "flag")]
        answers = []

        def attempt(case: Case, effort: Effort) -> bool | None:
            def confirm(model: Model, method: Method) -> Answer:
                try:
                    values = case.original_values(model)
                except OverflowError:
                    return Answer(Status.UNKNOWN, method)
                return _confirmed(walk, {term: values[term] for term in unknowns if term in values}, method)

            answers.append(self._relax(case.normal, case.formula, budgets[effort], confirm))
            return None if answers[-1].status is Status.UNKNOWN else answers[-1].status is Status.UNSAT

        if refute(first, attempt, budget.case_work):
            return Answer(Status.UNSAT, max((answer.method for answer in answers), default=Method.NORMALISE))
        return (
            answers[-1]
            if answers and answers[-1].status is not Status.UNSAT
            else Answer(Status.UNKNOWN, Method.LINEAR)
        )

    def _relax(
        self, normal: Normaliser, formula: Term, budget: Budget, confirm: Callable[[Model, Method], Answer]
    ) -> Answer:
        """Solve the linear relaxation of a formula, and tighten it wherever its model is wrong."""
        encoding = IntegerEncoding(normal)
        encoding.require(formula)
        lemmas = Lemmas(encoding)
        lemmas.introduce()
        extensions = iter([0, 1, 2, 2, 3][: budget.extensions + 1])
        answer = Answer(Status.UNKNOWN, Method.LINEAR)

        def solve(commands: str, steps: int, method: Method) -> tuple[Answer, Model]:
            status = self.session.check(commands, steps)
            if status is not Status.SAT:
                return Answer(status, method, answer.model), {}
            raw = self.session.values(list(encoding.names.values()))
            model = {ONE: 1} | {term: raw[name] for term, name in encoding.names.items()}
            return confirm(model, method), model

        with self.session.scope():
            for _ in range(budget.rounds):
                answer, model = solve(encoding.flush(), budget.linear_steps, Method.LINEAR)
                if answer.status is not Status.UNKNOWN or not model:
                    break
                if not (
                    lemmas.refine(model) or any(map(lemmas.multiply_through, extensions)) or lemmas.pin(model)
                ):
                    return answer
            if answer.status is Status.UNKNOWN and budget.nonlinear_steps and encoding.products:
                commands = encoding.flush() + lemmas.definitions()
                answer, _ = solve(commands, budget.nonlinear_steps, Method.NONLINEAR)
        return answer
