"""A problem with the work that its claims share."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ..interpret.program import Program
from ..results import Witness
from ..scev.claims import Problem
from ..scev.expr import Expr
from ..scev.scope import Scopes
from ..scev.width_cases import WidthCase, listed_cases, width_cases
from ..semantics.probes import Probe, probes_of
from ..solve.ladder import Solver
from .carriers import with_carriers
from .obligations import Obligations
from .search import DeadEnds, Search


def cases_for(problem: Problem, statements: Sequence[Expr], widths: Sequence[int] | None) -> list[WidthCase]:
    """The cases to prove: the listed widths, or else all, with those too narrow for a literal set apart."""
    if not problem.width_names:
        return [WidthCase()]
    if widths is not None:
        return listed_cases(problem.width_names, problem.constraints, widths)
    instructions = problem.function.instructions()
    exprs = [*statements, *[each.statement for each in problem.assumptions]]
    exprs += [each.detail for each in instructions if each.op == "condition"]
    literals = [(part.data, part.width) for expr in exprs for part in expr.walk() if part.op == "const"]
    literals += [(operand.value, operand.width) for each in instructions for operand in each.operands]
    sizes = [
        (~value if value < 0 else value).bit_length() + 1
        for value, width in literals
        if isinstance(value, int) and width is not None and not isinstance(width, int)
    ]
    return width_cases(problem.width_names, problem.constraints, max(sizes, default=1))


class Setting:
    def __init__(self, problem: Problem, solver: Solver, cases: list[WidthCase]) -> None:
        self.problem, self.solver, self.cases = problem, solver, cases
        self.scopes = Scopes(problem.function)
        self.assumptions = [
            probe
            for each in problem.assumptions
            for probe in probes_of(each.statement, self.scopes, assumed=True)
        ]
        self.witnesses: list[Witness] = []
        # Whether a search has seen a run to its end, and whether the clock has cut a claim short.
        self.has_valid_run = self.ran_out_of_time = False
        self._dead_ends: DeadEnds = Counter()
        self._obligations: dict[WidthCase, Obligations] = {}

    @cached_property
    def whole(self) -> WidthCase | None:
        """One case for all widths, where `cases` sets only a few narrow ones apart."""
        merged = width_cases(self.problem.width_names, self.problem.constraints)
        is_split = len(merged) == 1 < len(self.cases) and bool(self.cases[-1].parameters)
        return merged[0] if is_split and self.cases[-1].size()[0] - merged[0].size()[0] <= 2 else None

    def obligations(self, case: WidthCase) -> Obligations:
        if case not in self._obligations:
            self._obligations[case] = Obligations(self.problem, case, self.assumptions, self.solver)
        return self._obligations[case]

    def program(self, case: WidthCase, probes: list[Probe]) -> Program:
        claim = with_carriers(probes, self.obligations(case), self.scopes) if probes else []
        return Program(self.problem.function, case.widths, claim, self.assumptions)

    def search(self, case: WidthCase, probes: list[Probe]) -> Search:
        return Search(self.program(case, probes), self.solver, self._dead_ends)
