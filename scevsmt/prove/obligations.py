"""Prove that no probe of a claim ever fails, in one case of the widths."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..ir.widths import Width
from ..scev.claims import Problem
from ..scev.scope import Point
from ..scev.width_cases import WidthCase
from ..semantics.judge import judge
from ..semantics.probes import Probe
from ..solve.ladder import Answer, Budget, Method, Solver
from ..solve.session import Status
from ..terms.term import FALSE, TRUE, Role, Term, all_of, const, eq, pow2, serial_of, variable, variables
from .frames import MAX_UNROLLED, Frame, Run
from .premises import Knowledge, Premises, Scope

SMALL_FUNCTION = 120
NEARBY = Scope()
INDUCTION = Scope(hops=2, induction=True)
LOOK_AHEAD = Scope(hops=3, induction=True, follows_definedness=True, looks_ahead=True, max_facts=150)
EVERYTHING = replace(LOOK_AHEAD, hops=5, max_facts=600, takes_all=True)


@dataclass(frozen=True)
class Attempt:
    """`method` is the highest rung that a proof needed. Without a proof, `guess` is the last answer."""

    method: Method | None
    guess: Answer | None = None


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

    def _term(self, width: Width) -> Term:
        if isinstance(width, int):
            return const(width)
        return sum((self.parameters[name] * c for name, c in width.parts), const(width.offset))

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
            ~term for term, source in origins if term.op == "flag" and source and source.op != "phi"
        )

    def _horizon(self, probes: Sequence[Probe]) -> Term:
        """More iterations than any count or any recurrence that keeps its flags can have."""
        parts = [
            part
            for probe in (*probes, *self._assumptions)
            for each in probe.expressions()
            for part in each.walk()
        ]
        widths = [*self.problem.function.widths(), *[part.width for part in parts if part.width]]
        return sum((pow2(self.run.root.width(width)) for width in dict.fromkeys(widths)), const(1))

    def formula(
        self, point: Point, goal: Term, scope: Scope, probes: Sequence[Probe], inductive: bool = True
    ) -> Term:
        horizon = self._horizon(probes) if scope.looks_ahead else TRUE
        premises = Premises(
            self.knowledge, self.frame_at(point), point, scope, probes if inductive else (), horizon
        )
        return all_of([self._allowed, premises.select(goal), goal])

    def _scopes(self, probe: Probe) -> Iterator[Scope]:
        yield from (NEARBY, INDUCTION, LOOK_AHEAD)
        if self.is_small:
            yield EVERYTHING
        if probe.statement.op == "count" and probe.statement.args[0].op == "const":
            # Every iteration up to a small count is a whole proof, not a search.
            count = probe.statement.args[0].data
            if 0 < count < MAX_UNROLLED:
                yield replace(LOOK_AHEAD, unrolled=count, max_facts=150 + 8 * count)

    def decide(self, formula: Term, budget: Budget) -> Answer:
        answer, spent = self._answers.get(formula) or (None, None)
        if answer is None or (answer.status is Status.UNKNOWN and spent != budget):
            answer = self.solver.decide(formula, budget)
            self._answers[formula] = answer, budget
        return answer

    def prove(self, probes: Sequence[Probe], budget: Budget, strong: bool = False) -> Attempt:
        method = Method.NORMALISE
        for probe in probes:
            goal = self.goal(probe, strong)
            if self.solver.normal(goal) is FALSE:
                continue
            for scope in self._scopes(probe):
                # Earlier failures that need poison are not excluded by looking for a strong one.
                formula = self.formula(probe.point, goal, scope, probes, inductive=not strong)
                answer = self.decide(formula, budget)
                if answer.status is Status.UNSAT:
                    method = max(method, answer.method)
                    break
            else:
                return Attempt(None, answer)
        return Attempt(method)

    def any_run(self, scope: Scope = EVERYTHING) -> Term:
        """What holds of every run. If that cannot hold, there is none."""
        return self.formula(Point(self.problem.function.entry, 0), TRUE, scope, ())
