"""Read many IR files in workers. One that cannot be read costs the others nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..results import Report
from ..source import InputError
from .options import Options
from .sources import opt_seconds
from .workers import GRACE_SECONDS, INTERRUPTED, Lost, run_tasks, unit_of_work

Read = TypeVar("Read")
MAX_RUNS_OF_OPT = 5


def gather(
    read: Callable[[Path, Options], Read], files: list[Path], options: Options, report: Report
) -> list[Read]:
    """What `read` gives for each file. Its failures go to the report."""
    quiet = replace(options, progress=None, scheduler=None)
    outcomes = run_tasks(
        partial(_read_one, read, quiet),
        files,
        quiet,
        lambda file: MAX_RUNS_OF_OPT * opt_seconds(file, options) + GRACE_SECONDS,
    )
    report.interrupted |= outcomes.interrupted
    found = []
    for file, outcome in zip(files, outcomes):
        if outcome is INTERRUPTED:
            continue
        if isinstance(outcome, Lost):
            report.errors.append(InputError(f"could not be read: {outcome.reason}", str(file)))
        elif isinstance(outcome, InputError):
            report.errors.append(outcome)
        else:
            found.append(outcome)
    return found


def _read_one(read: Callable[[Path, Options], Read], options: Options, file: Path) -> Read | InputError:
    try:
        with unit_of_work():
            return read(file, options)
    except InputError as error:
        return error
