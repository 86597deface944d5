"""`audit`: decide what LLVM claims about IR files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..llvm.opt import find_opt
from ..results import Report
from ..source import InputError
from .function_audit import Audited, FunctionAudit
from .inputs import Paths, find_files
from .options import Options
from .outcome import versions
from .sources import Prepared, Source, Unit, opt_seconds, prepare
from .workers import GRACE_SECONDS, INTERRUPTED, Lost, run_tasks, unit_of_work

Program = str | os.PathLike[str]
PRINTER_IS_BLIND = (
    "Nothing new: both builds print the same claims, or the base prints more. The printer does not "
    "show what isKnownPredicate, implications or run-time predicates conclude, so a patch to those can "
    "still change what passes do."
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
    options: Options | None = None,
) -> Report:
    """Decide the claims about `.ll` and `.bc` files, or folders of them.

    They come from `opt` (by default the newest on PATH), from the saved log `claims`, or with `checks`
    from each file's FileCheck lines. With `base`, only claims that it does not make are decided.
    """
    options = options or Options()
    if (opt is not None) + (claims is not None) + checks > 1:
        raise ValueError("claims come from one source: give only one of opt, claims and checks")
    is_live = claims is None and not checks
    if not is_live and (base is not None or opt_args or before is not None):
        raise ValueError("base, opt-arg and before need a live opt, so they cannot go with claims or checks")
    report = Report(versions=versions(), command="audit")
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
    units = _gather(files, source, options, report)
    if not report.interrupted:
        _decide(units, options, report)
    if not (report.results or report.errors or report.interrupted):
        if base is not None and units:
            report.notes.append(PRINTER_IS_BLIND)
        else:
            cause = (
                f"no function that has claims matches {' or '.join(options.only)}"
                if options.only
                else "no claims were found"
            )
            report.errors.append(
                InputError(f"nothing to check: {cause}", str(files[0]) if len(files) == 1 else "")
            )
    return report


def _prepare(task: tuple[Path, Source, Options]) -> Prepared:
    try:
        with unit_of_work():
            return prepare(*task)
    except InputError as error:
        return Prepared(errors=[error])


def _gather(files: list[Path], source: Source, options: Options, report: Report) -> list[Unit]:
    quiet = replace(options, progress=None, scheduler=None)
    tasks = [(file, source, quiet) for file in files]
    units = []
    for file, outcome in zip(
        files,
        run_tasks(_prepare, tasks, quiet, lambda task: 4 * opt_seconds(task[0], options) + GRACE_SECONDS),
    ):
        if outcome is INTERRUPTED:
            report.interrupted = True
        elif isinstance(outcome, Lost):
            report.errors.append(InputError(f"could not be read: {outcome.reason}", str(file)))
        else:
            units += outcome.units
            report.notes += outcome.notes
            report.errors += outcome.errors
    return units


def _audit_unit(task: tuple[Unit, float], lost: str | None = None) -> Audited | InputError:
    try:
        with unit_of_work():
            function = FunctionAudit(*task)
            return function.run() if lost is None else function.report(lost)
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
    for task, outcome in zip(tasks, outcomes):
        if outcome is INTERRUPTED:
            report.interrupted = True
            continue
        audited = _audit_unit(task, outcome.reason) if isinstance(outcome, Lost) else outcome
        if isinstance(audited, InputError):
            report.errors.append(audited)
        else:
            report.results += audited.results
            report.lost += audited.lost
