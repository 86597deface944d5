"""`audit --pass`: one `refinement` claim for each function that a pipeline changes."""

from functools import partial
from pathlib import Path

from ..llvm.passes import Pipeline
from ..prove.decide import Decision
from ..results import Report, Result, Verdict
from ..source import InputError
from .changes import Change, changes_in
from .gathering import gather
from .options import Options
from .refinement import decide_change, result_of
from .workers import GRACE_SECONDS, INTERRUPTED, Lost, run_tasks, unit_of_work


def audit_passes(
    files: list[Path], pipeline: Pipeline, base: Pipeline | None, options: Options, report: Report
) -> None:
    try:
        for each in filter(None, (pipeline, base)):
            each.check(options.timeout)
    except InputError as error:
        report.errors.append(error)
        return
    gathered = gather(partial(changes_in, pipeline, base), files, options, report)
    changes = [change for each in gathered for change in each.changes]
    report.notes += [note for each in gathered for note in each.notes]
    if not report.interrupted:
        _decide(changes, pipeline, options, report)
    functions = sum(each.functions for each in gathered)
    if changes or report.errors or report.interrupted:
        return
    if functions:
        what = "changes no function" if base is None else "changes no function otherwise than in the base"
        report.notes.append(f"Nothing new: {pipeline.passes} {what}.")
    else:
        cause = (
            f"no function matches {' or '.join(options.only)}" if options.only else "no function is defined"
        )
        report.errors.append(
            InputError(f"nothing to check: {cause}", str(files[0]) if len(files) == 1 else "")
        )


def _decide_one(
    pipeline: Pipeline, timeout: float, keeps_evidence: bool, change: Change
) -> Result | InputError:
    try:
        with unit_of_work():
            return decide_change(change, pipeline, timeout, keeps_evidence)
    except InputError as error:
        return error
    except Exception as error:
        # A fault of ours in one function must not cost the others their results.
        reason = f"internal error, please report it: {error!r}"
        return result_of(change, pipeline, Decision(Verdict.UNKNOWN, reason=reason))


def _decide(changes: list[Change], pipeline: Pipeline, options: Options, report: Report) -> None:
    outcomes = run_tasks(
        partial(_decide_one, pipeline, options.timeout, options.keeps_evidence),
        changes,
        options,
        seconds=lambda _: 3 * options.timeout + GRACE_SECONDS,
        size=lambda change: len(change.before),
    )
    report.interrupted |= outcomes.interrupted
    for change, outcome in zip(changes, outcomes):
        if isinstance(outcome, InputError):
            report.errors.append(outcome)
        elif not isinstance(outcome, Lost):
            report.results.append(outcome)
        elif outcome is not INTERRUPTED:
            report.results.append(
                result_of(change, pipeline, Decision(Verdict.UNKNOWN, reason=outcome.reason))
            )
