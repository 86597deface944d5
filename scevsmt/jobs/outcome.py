"""From a decision to a result."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..prove.decide import Decision
from ..prove.setting import Setting
from ..results import Query, Result, Verdict, spell_widths
from ..scev.claims import Claim
from ..scev.width_cases import WidthCase
from ..solve.session import z3_version
from ..version import __version__
from .guarding import decide_guarded


def versions() -> dict[str, str]:
    return {"scevsmt": __version__, "z3": z3_version()}


def decide_in_time(setting: Setting, claim: Claim, timeout: float) -> tuple[Decision, float]:
    start = time.monotonic()
    return decide_guarded(setting, claim.statement, timeout), time.monotonic() - start


def first_widths(cases: Iterable[WidthCase]) -> list[int]:
    """The first named width of each concrete case."""
    return sorted({case.size()[1] for case in cases if case.values and not case.parameters})


def own_widths(setting: Setting, claim: Claim) -> list[int]:
    """The width of what a claim is about, where no width is symbolic."""
    statement = claim.statement
    if statement.op == "given" and statement.args[0].op != "count":
        statement = statement.args[0]
    function, parts = setting.problem.function, statement.walk()
    widths = [part.width for part in reversed(parts)]
    if claim.subject in function.flow.loops and all(
        part.op == "const" or part.is_condition for part in parts
    ):
        blocks = [function.blocks[label] for label in function.flow.loops[claim.subject].blocks]
        tests = [each.detail for block in blocks for each in block.instructions if each.op == "condition"]
        widths[:0] = [phi.width for phi in function.blocks[claim.subject].phis]
        widths[:0] = [part.width for test in tests for part in test.walk() if part.op == "rec"]
    return [width for width in widths if isinstance(width, int)][:1]


def result_of(
    file: str, unit: str, claim: Claim, decision: Decision, seconds: float, setting: Setting
) -> Result:
    result = Result(file, claim.line, unit, claim.kind, claim.subject, claim.text, decision.verdict)
    result = replace(result, method=decision.method, seconds=seconds, reason=decision.reason)
    found = decision.counterexample
    if not setting.problem.width_names:
        return replace(result, widths=own_widths(setting, claim), counterexample=found)
    if found is not None:
        return replace(result, widths=list(found.witness.widths.values())[:1], counterexample=found)
    if decision.verdict is Verdict.UNKNOWN:
        covered = first_widths(decision.covered)
        symbolic = [f"from i{case.size()[1]} up" for case in decision.covered if case.parameters]
        places = " and ".join(filter(None, [f"at {spell_widths(covered)}" * bool(covered), *symbolic[:1]]))
        if places and len(setting.problem.width_names) > 1:
            places += ", for some of the other widths"
        scope = f"it holds for every trip count {places}" if places else "no width is covered"
        return replace(result, widths=covered, reason=f"{decision.reason}; {scope}")
    return result


def queries_of(result: Result) -> tuple[Query, ...]:
    return result.evidence.queries if result.evidence else ()


def with_queries(result: Result, changed: Mapping[Query, Query]) -> Result:
    queries = tuple(changed.get(query, query) for query in queries_of(result))
    return replace(result, evidence=result.evidence and replace(result.evidence, queries=queries))
