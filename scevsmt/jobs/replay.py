"""`replay`: run saved counterexamples in the interpreter."""

import time
from dataclasses import replace
from pathlib import Path

from ..interpret import replay as interpreter
from ..interpret.machine import Ending
from ..prove.decide import Decision
from ..prove.setting import Setting, cases_for
from ..results import Report, Result, Verdict
from ..rules.outline import outline
from ..rules.rule import Rule, read_rule
from ..scev.width_cases import WidthCase
from ..semantics.probes import probes_of
from ..semantics.state import Unsupported
from ..solve.ladder import Solver
from ..source import MAX_WIDTH, InputError
from .inputs import Paths, find_files
from .options import Options
from .outcome import result_of, versions
from .saved import Saved, load
from .workers import INTERRUPTED, run_tasks, unit_of_work

REPLAY_SECONDS = 600
_NO_FAILURE = {
    Ending.UNDEFINED: "the run has undefined behaviour, so it shows nothing",
    Ending.EXCLUDED: "the run breaks an assumption, so it shows nothing",
    Ending.INCONCLUSIVE: "the run could not be followed to its end",
}


def replay(paths: Paths) -> Report:
    """Run saved counterexamples. A claim that does not fail again is `unknown`: one run proves nothing."""
    report = Report(versions=versions(), command="replay")
    files = find_files(paths, (".json",), report.errors)
    outcomes = run_tasks(_replay_file, files, Options(jobs=1), lambda _: REPLAY_SECONDS)
    report.interrupted = outcomes.interrupted
    for path, outcome in zip(files, outcomes):
        if isinstance(outcome, Result):
            report.results.append(outcome)
        elif isinstance(outcome, InputError):
            report.errors.append(outcome)
        elif outcome is not INTERRUPTED:
            report.errors.append(InputError(f"cannot be run: {outcome.reason}", str(path)))
    return report


def _replay_file(path: Path) -> Result | InputError:
    try:
        with unit_of_work():
            saved = load(path)
            return (_replay if saved.source_after is None else _replay_change)(path, saved)
    except InputError as error:
        return error


def _case(path: Path, saved: Saved, rule: Rule) -> WidthCase:
    widths, function = saved.witness.widths, rule.problem.function
    allowed = cases_for(rule.problem, [], [width for width in widths.values() if 0 < width <= MAX_WIDTH])
    case = next((case for case in allowed if case.widths == widths and not case.parameters), None)
    if case is None:
        raise InputError(f"the witness's widths, {widths}, are not ones that its rule allows", str(path))
    for name in saved.witness.inputs:
        if name not in function.definitions:
            raise InputError(f"the witness gives a value for {name}, which its rule does not have", str(path))
    return case


def _replay_change(path: Path, saved: Saved) -> Result:
    from ..refine.decide import replayed
    from .refinement import with_texts
    from .saved_change import read_version

    assert saved.source_after is not None
    start, texts = time.monotonic(), {"before": saved.source, "after": saved.source_after}
    before, after = (read_version(text, f"{path} (its function {when})") for when, text in texts.items())
    for name in saved.witness.inputs:
        if name not in before.function.definitions and name not in after.function.definitions:
            raise InputError(
                f"the witness gives a value for {name}, which its function does not have", str(path)
            )
    decision = replayed(before, after, saved.witness)
    found = decision.counterexample
    return Result(
        str(path),
        0,
        saved.unit,
        "refinement",
        before.function.name,
        saved.claim,
        decision.verdict,
        decision.verdict if found else Verdict.PROVED,
        method="replay",
        seconds=time.monotonic() - start,
        reason=decision.reason,
        counterexample=found and with_texts(found, *texts.values()),
    )


def _replay(path: Path, saved: Saved) -> Result:
    start = time.monotonic()
    rule = read_rule(outline(saved.source, f"{path} (its rule)")[0])
    claim, case = replace(rule.claims[0], text=saved.claim, line=0), _case(path, saved, rule)
    setting = Setting(rule.problem, Solver(), [case])
    try:
        program = setting.program(case, probes_of(claim.statement, setting.scopes))
        outcome = interpreter.replay(program, saved.witness, setting.solver)
    except Unsupported as error:
        raise InputError(f"cannot be run: {error}", str(path)) from None
    if isinstance(outcome, tuple):
        decision = Decision(outcome[0], "replay", counterexample=replace(outcome[1], source=saved.source))
    else:
        decision = Decision(Verdict.UNKNOWN, "replay")
    result = result_of(str(path), saved.unit, claim, decision, time.monotonic() - start, setting)
    if isinstance(outcome, tuple):
        return replace(result, expected=result.verdict)
    assert outcome.ending is not None
    return replace(result, reason=_NO_FAILURE.get(outcome.ending, "the claim holds in this run"))
