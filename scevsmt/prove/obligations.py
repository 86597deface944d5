"""Prove that no probe of a claim ever fails, in one case of the widths."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from ..ir.function import VSCALE
from ..ir.widths import Width
from ..scev.claims import Problem
from ..scev.scope import Point
from ..scev.width_cases import WidthCase
from ..semantics.judge import judge
from ..semantics.probes import Probe
from ..solve.context import propagate, simplify
from ..solve.ladder import NORMAL, QUICK, THOROUGH, Answer, Budget, Method, Solver
from ..solve.session import Status
from ..terms.evaluate import evaluate
from ..terms.term import (
    FALSE,
    TRUE,
    Role,
    Term,
    all_of,
    conjuncts,
    const,
    eq,
    postorder,
    pow2,
    serial_of,
    substitute,
    variable,
    variables,
)
from .abstraction import without_wrapped_products
from .frames import Frame, Run
from .knowledge import Knowledge
from .plan import EVERYTHING, LOCAL, LOOK_AHEAD, far_scopes, near_scopes
from .premises import Premises, Scope

SMALL_FUNCTION = 120
# Formulas with more nodes than these are seldom decided by more effort, and get less.
LARGE_FORMULA, HUGE_FORMULA, HOPELESS_FORMULA = 300, 1200, 2500
MAX_OBSTACLES = 3
ABSTRACT = replace(QUICK, linear_steps=NORMAL.linear_steps)
SIMPLIFYING = Budget(0, 0, 0, 0, 0, 0)


@dataclass(frozen=True)
class Attempt:
    """`method` is the highest rung that a proof needed. Without a proof, `guess` is the last answer.
    A proof `is_local` if it needed only facts about the claim's own variables."""

    method: Method | None
    guess: Answer | None = None
    is_local: bool = False


class Obligations:
    """One symbolic run, shared by all the claims about a function in one case."""

    def __init__(
        self, problem: Problem, case: WidthCase, assumptions: Sequence[Probe], solver: Solver
    ) -> None:
        self.problem, self.case, self.solver, self._assumptions = problem, case, solver, assumptions
        self.parameters = {name: variable(name, role=Role.WIDTH) for name in case.parameters}
        widths = {name: self._term(width) for name, width in case.values}
        self.run = Run(problem.function, widths, solver.normal)
        tests: dict[str, Callable[[Term], Term]] = {
            ">=": lambda term: term >= 0,
            "==": lambda term: eq(term, 0),
            "!=": lambda term: ~eq(term, 0),
        }
        self._allowed = all_of(
            tests[relation](self._term(difference)) for difference, relation in case.constraints
        )
        self.knowledge = Knowledge(self.run, assumptions)
        self._answers: dict[Term, tuple[Answer, Budget]] = {}
        self._formulas: dict[tuple[object, ...], Term] = {}
        # Claims that fail tend to fail together, so what stood in the way of one proof is tried on the next.
        self._obstacles: list[Answer] = []

    def _term(self, width: Width) -> Term:
        if isinstance(width, int):
            return const(width)
        return sum((self.parameters[name] * c for name, c in width.parts), const(width.offset))

    @cached_property
    def _widths(self) -> list[Width]:
        return self.problem.function.widths()

    @cached_property
    def is_small(self) -> bool:
        return len(self.problem.function.instructions()) <= SMALL_FUNCTION

    def frame_at(self, point: Point) -> Frame:
        """Any iteration of each loop around the point, or the last one where the point leaves the loop."""
        loop, frame = self.run.flow.innermost[point.block], self.run.root
        for each in reversed(list(loop.outwards())) if loop else ():
            leaves = point.successor is not None and point.successor not in each.blocks
            frame = frame.child(each).last if leaves else frame.child(each).current
        return frame

    def goal(self, probe: Probe, strong: bool) -> Term:
        """That the probe fails for the first time; with `strong`, in a way that needs no poison."""
        fails, weak, onset, undecided = judge(probe, self.frame_at(probe.point))
        if not strong:
            return (fails & onset) | undecided
        return all_of([fails, onset, ~weak, self.no_poison_supplied(fails & ~weak)])

    def no_poison_supplied(self, formula: Term) -> Term:
        """That none of the formula's arguments, loads and call results is given as poison."""
        origins = [
            (term, self.run.origins[term].instruction) for term in sorted(variables(formula), key=serial_of)
        ]
        return all_of(
            ~term for term, source in origins if term.op == "flag" and source and self.run.is_supplied(source)
        )

    def _horizon(self, probes: Sequence[Probe]) -> Term:
        """More iterations than any count or any recurrence that keeps its flags can have."""
        parts = [
            part
            for probe in (*probes, *self._assumptions)
            for each in probe.expressions()
            for part in each.walk()
        ]
        widths = [*self._widths, *[part.width for part in parts if part.width]]
        return sum((pow2(self.run.root.width(width)) for width in dict.fromkeys(widths)), const(1))

    def formula(
        self, point: Point, goal: Term, scope: Scope, probes: Sequence[Probe], inductive: bool = True
    ) -> Term:
        hypothesis = tuple(probes) if inductive and scope.induction else ()
        horizon = self._horizon(probes) if scope.looks_ahead else TRUE
        key = (point, goal, scope, hypothesis, horizon, self.knowledge.lemma_count)
        if key not in self._formulas:
            premises = Premises(self.knowledge, self.frame_at(point), point, scope, hypothesis, horizon)
            self._formulas[key] = all_of([self._allowed, premises.select(goal), goal])
        return self._formulas[key]

    def _scopes(self, probe: Probe, shallow: bool) -> Iterator[Scope]:
        yield from near_scopes(self.problem, probe, bool(self.parameters))
        if not shallow:
            yield from far_scopes(self.problem, probe, self.knowledge, self.is_small)
        elif self.problem.width_names and probe.statement.op == "count":
            # A glance ahead is cheaper than the runs that a rule is given before its deeper proofs.
            yield LOOK_AHEAD

    def decide(self, formula: Term, budget: Budget) -> Answer:
        answer, spent = self._answers.get(formula) or (None, None)
        if answer is not None and answer.status is not Status.UNKNOWN:
            return answer
        nodes = [] if budget is SIMPLIFYING else postorder((self.solver.normal(formula),))
        budget = self._affordable(budget, len(nodes))
        if answer is None or spent is None or spent.linear_steps < budget.linear_steps:
            if budget is SIMPLIFYING:
                is_false = simplify(self.solver.normal(formula), self.solver.normal) is FALSE
                answer = Answer(Status.UNSAT if is_false else Status.UNKNOWN, Method.NORMALISE)
            else:
                is_first = spent is None or spent is SIMPLIFYING
                simpler = without_wrapped_products(nodes, self.solver.normal.intervals) if is_first else None
                answer = None if simpler is None else self.solver.decide(simpler, ABSTRACT)
                if answer is None or answer.status is not Status.UNSAT:
                    answer = self._by_scale(formula, nodes, budget) or self.solver.decide(formula, budget)
            self._answers[formula] = answer, budget
        return answer

    def _affordable(self, budget: Budget, size: int) -> Budget:
        if self.problem.width_names or size <= (HUGE_FORMULA if self.is_small else LARGE_FORMULA):
            return budget
        if size > HOPELESS_FORMULA:
            return SIMPLIFYING
        return NORMAL if budget is THOROUGH and size <= HUGE_FORMULA else QUICK

    def _by_scale(self, formula: Term, nodes: list[Term], budget: Budget) -> Answer | None:
        """`vscale` multiplies strides, but with a range it is one of a few powers of two."""
        definition = self.problem.function.definitions.get(VSCALE)
        if definition is None or definition not in self.run.root.unknowns:
            return None
        vscale, ((low, limit),) = self.run.root.unknowns[definition].bits, definition.promises.ranges[0]
        if not limit or not any(term.op in ("product", "div") and vscale in term.args for term in nodes):
            return None
        if (answer := self.solver.decide(formula, QUICK)).status is not Status.UNKNOWN:
            return answer
        method = Method.NORMALISE
        for value in [1 << power for power in range(limit.bit_length()) if low <= 1 << power < limit]:
            answer = self.solver.decide(substitute(formula, {vscale: const(value)}), budget)
            if answer.status is not Status.UNSAT:
                return replace(answer, model=answer.model | {vscale: value})
            method = max(method, answer.method)
        return Answer(Status.UNSAT, method)

    def prove(
        self, probes: Sequence[Probe], budget: Budget, strong: bool = False, shallow: bool = False
    ) -> Attempt:
        """A `shallow` attempt does not look ahead."""
        method, is_local = Method.NORMALISE, True
        for probe in probes:
            goal = self.goal(probe, strong)
            if self._is_plainly_false(goal):
                continue
            obstacles: list[Answer] = []
            for scope, answer in self._answers_to(goal, probe, probes, budget, strong, shallow):
                if answer.status is Status.UNSAT:
                    method, is_local = max(method, answer.method), is_local and scope in LOCAL
                    break
                obstacles += [answer] * (answer.status is Status.SAT)
            else:
                kept = [each for each in self._obstacles if each not in obstacles]
                self._obstacles = [*obstacles[-2:], *kept][:MAX_OBSTACLES]
                return Attempt(None, answer)
        return Attempt(method, is_local=is_local)

    def _is_plainly_false(self, goal: Term) -> bool:
        """The last part of a goal says what is wrong. Often that cannot be, and the rest need not be read."""
        return self.solver.normal(all_of(reversed(propagate(conjuncts(goal))))) is FALSE

    def _answers_to(
        self, goal: Term, probe: Probe, probes: Sequence[Probe], budget: Budget, strong: bool, shallow: bool
    ) -> Iterator[tuple[Scope, Answer]]:
        """In a large function, the next scope is likelier to give a proof than more effort on this one."""
        put_off: list[tuple[Scope, Term]] = []
        for scope in self._scopes(probe, shallow):
            # Earlier failures that need poison are not excluded by looking for a strong one.
            formula = self.formula(probe.point, goal, scope, probes, inductive=not strong)
            is_glance = not self.is_small or (shallow and scope.looks_ahead) or scope.only_branches
            # A bound on a count nearly always needs the iteration before, unless it is plain without.
            first = (
                SIMPLIFYING if probe.test == "bound" and scope in LOCAL else QUICK if is_glance else budget
            )
            answer = self._obstacle(formula) or self.decide(formula, first)
            yield scope, answer
            # Looking ahead for anything but a count finds its proof at once, or not at all.
            is_long_shot = scope.looks_ahead and probe.statement.op != "count"
            if answer.status is Status.UNKNOWN and first is QUICK and not (self.is_small or is_long_shot):
                put_off.append((scope, formula))
        for scope, formula in put_off:
            yield scope, self.decide(formula, budget)

    def _obstacle(self, formula: Term) -> Answer | None:
        """An earlier model that this formula has too. At open widths the solver gives a better guess."""
        for answer in () if self.parameters else self._obstacles:
            with suppress(OverflowError):
                if evaluate(self.solver.normal(formula), answer.model):
                    return answer
        return None

    def any_run(self, scope: Scope = EVERYTHING) -> Term:
        """What holds of every run. If that cannot hold, there is none."""
        return self.formula(Point(self.problem.function.entry, 0), TRUE, scope, ())
