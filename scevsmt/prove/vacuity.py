"""Find the widths at which no run meets a rule's assumptions, and which assumptions are to blame."""

from dataclasses import dataclass, field, replace
from itertools import combinations

from ..scev.width_cases import WidthCase
from ..solve.ladder import NORMAL, THOROUGH, Budget
from ..solve.session import Status
from .models import follow
from .setting import Setting

FEW_INPUTS = 300
SAMPLED_RUNS = 40
MAX_SUBSETS = 300


@dataclass
class Vacuity:
    """`runs` is whether some run was seen, and `total` whether there is none at any width."""

    runs: bool = False
    total: bool = False
    empty: list[WidthCase] = field(default_factory=list)


def _is_empty(setting: Setting, case: WidthCase, budget: Budget) -> bool:
    obligations = setting.obligations(case)
    return obligations.decide(obligations.any_run(), budget).status is Status.UNSAT


def _has_run(setting: Setting, case: WidthCase) -> bool | None:
    search = setting.search(case, [])
    if search.input_count() > FEW_INPUTS:
        search.sample(SAMPLED_RUNS, until_valid=True)
    elif search.exhaust(until_valid=True) and not search.saw_valid_run:
        return False
    if not search.saw_valid_run:
        if _is_empty(setting, case, NORMAL):
            return False
        obligations = setting.obligations(case)
        follow(obligations.any_run(), obligations, search, NORMAL)
    return search.saw_valid_run or None


def survey(setting: Setting) -> Vacuity:
    found = Vacuity()
    undecided = []
    for case in setting.cases:
        for sample in case.samples()[:8]:
            has_run = _has_run(setting, sample)
            if has_run:
                found.runs = True
                break
            if has_run is False and case.parameters and _is_empty(setting, case, NORMAL):
                found.empty.append(case)
                break
            found.empty += [sample] * (has_run is False)
        else:
            undecided += [case] * (case not in found.empty)
    found.total = not found.runs and all(_is_empty(setting, case, THOROUGH) for case in undecided)
    return found


def contradictory_assumptions(setting: Setting) -> list[str]:
    """A smallest set of assumptions that no run meets, given that all of them together have none."""
    assumptions = setting.problem.assumptions

    def has_no_run(subset: tuple[int, ...]) -> bool:
        problem = replace(setting.problem, assumptions=tuple(assumptions[i] for i in subset))
        return survey(Setting(problem, setting.solver, setting.cases)).total

    everything = tuple(range(len(assumptions)))
    subsets = (subset for size in everything for subset in combinations(everything, size))
    for _, subset in zip(range(MAX_SUBSETS), subsets):
        if has_no_run(subset):
            return [assumptions[i].text for i in subset]
    # Too many to try them all, or all are needed: drop each that can be dropped.
    for i in everything if 1 << len(everything) > MAX_SUBSETS else ():
        rest = tuple(j for j in everything if j != i)
        everything = rest if has_no_run(rest) else everything
    return [assumptions[i].text for i in everything]
