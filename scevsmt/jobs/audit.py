"""`audit`: decide what LLVM claims about IR files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..llvm.opt import find_opt
from ..results import Report
from ..source import InputError
from .evidence import can_give_evidence, give_evidence
from .function_audit import Audited, FunctionAudit
from .gathering import gather
from .guarding import finished
from .inputs import Paths, find_files
from .options import Options
from .outcome import versions
from .sources import Prepared, Source, Unit, prepare
from .workers import GRACE_SECONDS, INTERRUPTED, Lost, run_tasks, unit_of_work

Program = str | os.PathLike[str]
PRINTER_IS_BLIND = (
    "Nothing new: both builds print the same claims, or the base prints more. The printer does not "
    "show what isKnownPredicate, implications or run-time predicates conclude, so a patch to those can "
    "still change what passes do. To check that, add --pass indvars or --printer access-info."
)


def audit(
    paths: Paths,
    *,
    opt: Program | None = None,
    claims: Program | None = None,
    checks: bool = False,
    base: Program | None = None,
    opt_args: Sequence[str] = (),
    before: str | None = None,
    printer: str = "scalar-evolution",
    pipeline: str | None = None,
    options: Options | None = None,
) -> Report:
    """Decide the claims about `.ll` and `.bc` files, or folders of them.

    They come from `opt` (by default the newest on PATH), from the saved log `claims`, or with `checks`
    from each file's FileCheck lines. With `base`, only claims that it does not make are decided.
    With `pipeline`, the claims are that those passes keep the meaning of each function that they change.
    """
    options = options or Options()
    if (opt is not None) + (claims is not None) + checks > 1:
        raise ValueError("claims come from one source: give only one of opt, claims and checks")
    is_live = claims is None and not checks
    if not is_live and (base is not None or opt_args or before is not None):
        raise ValueError("base, opt-arg and before need a live opt, so they cannot go with claims or checks")
    if pipeline is not None and (not is_live or printer != Source.printer):
        raise ValueError("a pipeline needs a live opt, so it cannot go with claims, checks or a printer")
    report = Report(versions=versions(), command="audit")
    if not can_give_evidence(report, options):
        return report
    files = find_files(paths, (".ll",) if checks else (".ll", ".bc"), report.errors)
    try:
        if claims is not None and len(files) > 1:
            raise InputError(f"a saved log is about one file, but {len(files)} were given", os.fspath(claims))
        source = Source(
            find_opt(opt) if is_live else None,
            None if base is None else find_opt(base),
            tuple(opt_args),
            before,
            claims,
            printer,
        )
    except InputError as error:
        report.errors.append(error)
        return report
    report.versions |= {
        key: each.version for key, each in (("llvm", source.opt), ("base", source.base)) if each
    }
    report.opt_command = [source.opt.program, *opt_args] if source.opt else []
    if pipeline is None:
        _audit_printer(files, source, options, report)
    else:
        from ..llvm.passes import Pipeline
        from .pass_audit import audit_passes

        assert source.opt is not None
        own = Pipeline(source.opt, pipeline, source.arguments, before)
        audit_passes(files, own, replace(own, opt=source.base) if source.base else None, options, report)
    give_evidence(report, options)
    return report


def _audit_printer(files: list[Path], source: Source, options: Options, report: Report) -> None:
    units = []
    for prepared in gather(partial(_prepare, source), files, options, report):
        units += prepared.units
        report.notes += prepared.notes
        report.errors += prepared.errors
    if not report.interrupted:
        _decide(units, options, report)
    if report.results or report.errors or report.interrupted:
        return
    if source.base is not None and units:
        report.notes.append(PRINTER_IS_BLIND)
        return
    cause = (
        f"no function that has claims matches {' or '.join(options.only)}"
        if options.only
        else "no claims were found"
    )
    report.errors.append(InputError(f"nothing to check: {cause}", str(files[0]) if len(files) == 1 else ""))


def _prepare(source: Source, file: Path, options: Options) -> Prepared:
    return prepare(file, source, options)


def _audit_unit(task: tuple[Unit, float], lost: str | None = None) -> Audited | InputError:
    try:
        with unit_of_work():
            # It has no name, so that the collector frees it at once and does not first carry it along.
            return FunctionAudit(*task).run() if lost is None else FunctionAudit(*task).report(lost)
    except InputError as error:
        return error


def _decide(units: list[Unit], options: Options, report: Report) -> None:
    tasks = [(unit, options.timeout) for unit in units]
    outcomes = run_tasks(
        _audit_unit,
        tasks,
        options,
        seconds=lambda task: (len(task[0].entries) + 1) * 2 * options.timeout + GRACE_SECONDS,
        size=lambda task: len(task[0].entries),
    )
    report.interrupted |= outcomes.interrupted
    for task, outcome in zip(tasks, outcomes):
        if outcome is INTERRUPTED:
            continue
        audited = _audit_unit(task, outcome.reason) if isinstance(outcome, Lost) else outcome
        if isinstance(audited, InputError):
            report.errors.append(audited)
        else:
            report.results += finished(audited.results)
            report.lost += audited.lost
