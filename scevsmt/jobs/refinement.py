"""Decide one function's `refinement` claim."""

import math
import re
import time
from dataclasses import replace
from difflib import unified_diff
from itertools import dropwhile

from ..interpret.comparison import Pair
from ..interpret.comparison_replay import replay_both
from ..llvm.claims import ClaimReader
from ..llvm.opt import SCEV_PRINTER
from ..llvm.passes import Pipeline
from ..llvm.printer import LoopEntry, read_log
from ..llvm.promises import has_neighbours, without_promises
from ..prove.decide import Decision
from ..prove.recording import RecordingSetting
from ..prove.setting import Setting
from ..refine.decide import Refinement
from ..refine.version import Version
from ..results import Counterexample, Result, Verdict, Witness
from ..scev.expr import Expr
from ..scev.width_cases import WidthCase
from ..solve.ladder import Solver
from ..source import InputError, split_lines
from .changes import Change, changes_of
from .evidence import evidence_of
from .options import Options

_KEEPS = " keeps its meaning"


def result_of(change: Change, pipeline: Pipeline, decision: Decision, seconds: float = 0.0) -> Result:
    return Result(
        change.file,
        change.line,
        change.title,
        "refinement",
        change.name,
        pipeline.passes + _KEEPS,
        decision.verdict,
        method=decision.method,
        seconds=seconds,
        reason=decision.reason,
        counterexample=decision.counterexample,
    )


def passes_of(result: Result) -> str:
    return result.claim.removesuffix(_KEEPS)


def decide_change(
    change: Change,
    pipeline: Pipeline,
    timeout: float,
    keeps_evidence: bool = False,
    hint: Witness | None = None,
    turns: float = math.inf,
) -> Result:
    """`hint` is a witness to try first. After so many `turns` of the solver's work, it gives up."""
    start, solver = time.monotonic(), Solver()
    solver.session.deadline, solver.session.turns_left = start + timeout, turns
    kind = RecordingSetting if keeps_evidence else Setting
    before, after = (Version.read(lines, change.name) for lines in (change.before, change.after))
    refinement = Refinement(
        before,
        after,
        solver,
        lambda problem: kind(problem, solver, [WidthCase()]),
        change.obstacle,
        lambda: _printed_counts(change, before, pipeline, timeout),
    )
    decision = refinement.decide(hint)
    if (found := decision.counterexample) is not None:
        if _fails_alone(change, pipeline, timeout, found.witness):
            decision.counterexample = with_texts(found, *change.texts)
        else:
            reason = (
                "a run differs, but only where opt may rely on aliasing, on library functions or on the "
                "rest of the module, and the interpreter does not check those"
            )
            decision = Decision(Verdict.UNKNOWN, reason=reason)
    widths = [
        each.width for each in before.function.instructions() if each.op == "phi" and not each.is_pointer
    ]
    result = result_of(change, pipeline, decision, time.monotonic() - start)
    if (
        keeps_evidence
        and refinement.proof
        and decision.verdict is Verdict.PROVED
        and decision.method != "exhaustive"
    ):
        settings = [
            each.setting for each in refinement.proof.rounds if isinstance(each.setting, RecordingSetting)
        ]
        result = replace(
            result, evidence=evidence_of([each for one in settings for each in one.proofs], result)
        )
    return replace(result, widths=sorted({width for width in widths if isinstance(width, int)}))


def _printed_counts(change: Change, before: Version, pipeline: Pipeline, timeout: float) -> list[Expr]:
    """The counts that the pass went by. They are only suggestions: nothing is assumed."""
    try:
        log = pipeline.opt.run(change.texts[0], SCEV_PRINTER, pipeline.arguments, timeout, change.file).log
        entries = read_log(split_lines(log, pipeline.opt.program)).functions.get(change.name, [])
        claims = ClaimReader(
            before.function, [each for each in entries if isinstance(each, LoopEntry)]
        ).read()
    except InputError:
        return []
    return list(dict.fromkeys(each for claim in claims for each in claim.readings if each.op == "count"))


def with_texts(found: Counterexample, before: str, after: str) -> Counterexample:
    diff = "\n".join(unified_diff(_body(before), _body(after), "before", "after", lineterm=""))
    return replace(found, source=before, source_after=after, diff=diff)


def _body(text: str) -> list[str]:
    """Without the numbers of attribute groups and loops, which shift where nothing has changed."""
    lines = re.sub(r" #\d+|, !llvm\.loop !\d+", "", text).splitlines()
    return list(dropwhile(lambda line: not line.startswith("define"), lines))


def _fails_alone(change: Change, pipeline: Pipeline, timeout: float, witness: Witness) -> bool:
    """Whether the witness also shows a fault when `opt` knows no more about the function than we do."""
    alone = without_promises(change.texts[0])
    if alone == change.texts[0] and not change.relies_on_more and not has_neighbours(alone):
        return True
    blind = replace(pipeline, arguments=(*pipeline.arguments, "-disable-simplify-libcalls"), before=None)
    try:
        changes = changes_of(alone, change.file, blind, timeout, Options()).changes
    except InputError:
        return False
    for each in changes:
        pair = Pair(*(Version.read(lines, each.name).function for lines in (each.before, each.after)))
        return isinstance(replay_both(pair, witness, Solver()), tuple)
    return False
