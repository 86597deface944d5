"""The options that every deciding command takes, handed to it as one `Deciding`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

from ..jobs.options import Options
from ..results import Report, Verdict
from ._options import cross_check_option, deciding_options, smtlib_option
from ._output import Command, Output, output_options, take_fields
from .common import progress_bar, save_if_asked


@dataclass(frozen=True)
class Deciding:
    options: Options
    output: Output
    folder: Path | None
    accept: set[Verdict]

    @contextmanager
    def running(self) -> Iterator[Options]:
        with progress_bar() as progress:
            yield replace(self.options, progress=progress)

    def finish(self, report: Report, view: Callable[..., str] | None = None) -> NoReturn:
        report.accepted = sorted(self.accept)
        save_if_asked(report, self.folder)
        self.output.write(report, view)
        sys.exit(report.exit_status())


def deciding(command: Command) -> Command:
    """Each option that this adds fills the field of its name, in `Options` or in `Deciding`."""

    @wraps(command)
    def bundled(**given: Any) -> None:
        bundle = Deciding(Options(**take_fields(Options, given)), **take_fields(Deciding, given))
        command(deciding=bundle, **given)

    return output_options(deciding_options(smtlib_option(cross_check_option(bundled))))
