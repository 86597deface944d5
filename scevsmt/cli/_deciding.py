"""The options that every deciding command takes, handed to it as one `Deciding`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

from ..jobs.options import Options
from ..results import Report, Verdict
from ._options import cross_check_option, deciding_options, smtlib_option
from .common import finish, with_progress


@dataclass(frozen=True)
class Deciding:
    options: Options
    format: str
    folder: Path | None
    accept: set[Verdict]

    @contextmanager
    def running(self) -> Iterator[Options]:
        """The options, with a progress bar. Bad input ends the command."""
        given = self.options
        with with_progress(tuple(given.only), given.timeout, given.jobs, given.scheduler) as shown:
            yield replace(given, progress=shown.progress)

    def finish(self, report: Report, everything: bool = False) -> NoReturn:
        finish(report, self.format, self.folder, self.accept, everything)


def _take(kind: Any, given: dict[str, Any]) -> dict[str, Any]:
    return {each.name: given.pop(each.name) for each in fields(kind) if each.name in given}


def deciding(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `deciding_options`. Each one fills the field of its name, in `Options` or in `Deciding`."""

    @wraps(command)
    def bundled(**given: Any) -> None:
        bundle = Deciding(Options(**_take(Options, given)), **_take(Deciding, given))
        command(deciding=bundle, **given)

    return smtlib_option(cross_check_option(deciding_options(bundled)))
