"""A confirmed fault of `opt` on one function, and how to ask any build about it again."""

import math
import re
from dataclasses import dataclass, replace

from ...ir.module import Module
from ...ir.reader import read_function
from ...jobs.changes import changes_of
from ...jobs.options import Options
from ...jobs.refinement import decide_change
from ...jobs.sources import title_of
from ...llvm.opt import Opt, OptFailed
from ...results import OPT_FAILURES, Counterexample, Result, Trace, Verdict, Witness
from ...source import split_lines
from .causes import cause_of_change
from .target import FILE, Target
from .trial import Trial

# The solver gets one in so many of the functions that lanes cannot settle, for so many turns.
SOLVER_SHARE, SOLVER_TURNS = 16, 600


@dataclass(frozen=True)
class Hit:
    """A false claim about the one function in `ir`, or a failure of `opt` on it."""

    index: int
    ir: str
    cause: str
    result: Result
    is_reduced: bool = False

    @property
    def witness(self) -> Witness:
        assert self.result.counterexample is not None
        return self.result.counterexample.witness


def _false_claim(target: Target, opt: Opt, ir: str, witness: Witness) -> tuple[str, Result] | None:
    return Trial(ir, target.entries(ir, opt), target.timeout).refuted_by(witness)


def _root_cause(target: Target, opt: Opt, ir: str, result: Result) -> str | None:
    """The cause of a claim of ScalarEvolution's own that fails on the same inputs."""
    assert result.counterexample is not None
    # A count may fail only after the call in which the witness ends.
    found = _false_claim(target.plain, opt, ir, replace(result.counterexample.witness, stop=None))
    return found and found[0]


def miscompiled(target: Target, opt: Opt, ir: str, witness: Witness | None) -> tuple[str, Result] | None:
    """The cause and the result, if the pipeline's change is refuted. The witness is tried first."""
    pipeline = target.pipeline(opt)
    for change in changes_of(ir, FILE, pipeline, target.timeout, Options()).changes:
        result = decide_change(
            change, pipeline, target.timeout, hint=witness, turns=math.inf if witness else SOLVER_TURNS
        )
        if result.verdict is Verdict.REFUTED and result.counterexample is not None:
            versions = (
                read_function(Module(lines), change.name, is_verified=True)
                for lines in (change.before, change.after)
            )
            return _root_cause(target, opt, ir, result) or cause_of_change(*versions), result
    return None


def _refuted(target: Target, opt: Opt, ir: str, witness: Witness) -> tuple[str, Result] | None:
    if target.passes is not None:
        return miscompiled(target, opt, ir, witness)
    found = _false_claim(target, opt, ir, witness)
    if found and target.prints_accesses:
        return _root_cause(target, opt, ir, found[1]) or found[0], found[1]
    return found


def failure_hit(index: int, ir: str, name: str, error: OptFailed) -> Hit | None:
    """Nothing if `opt` merely rejected the function."""
    kind = "hang" if " did not finish " in error.cause else "crash" if " crashed" in error.cause else None
    if kind is None:
        return None
    found = Counterexample(Witness(), "an answer", error.cause, "", kind, "stepped", Trace())
    result = Result(
        FILE, 0, title_of(name), kind, name, "opt ends normally", Verdict.UNKNOWN, reason=error.cause
    )
    assertion = re.search(r"(Assertion|LLVM ERROR|UNREACHABLE)[^;]*|SIG\w+$", error.cause)
    cause = f"{kind} of opt" + (f": {assertion[0]}" if assertion else "")
    return Hit(index, ir, cause, replace(result, counterexample=found))


def base_is_right(target: Target, hit: Hit) -> bool:
    """Whether the base ends normally, and claims nothing that the hit's witness refutes."""
    if target.base is None:
        return True
    try:
        if hit.result.kind in OPT_FAILURES:
            (target.entries if target.passes is None else target.changed)(hit.ir, target.base)
            return True
        return _refuted(target, target.base, hit.ir, hit.witness) is None
    except OptFailed:
        return False


def retried(target: Target, index: int, ir: str, witness: Witness) -> Hit | None:
    """Ask `opt` afresh about a function that is known to fail on this witness."""
    try:
        found = _refuted(target, target.opt, ir, witness)
        hit = Hit(index, ir, *found) if found else None
    except OptFailed as error:
        hit = failure_hit(index, ir, next(iter(Module(split_lines(ir, FILE)).bodies)), error)
    return hit if hit and base_is_right(target, hit) else None
