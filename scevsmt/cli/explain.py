import sys
from pathlib import Path

import click

from ..report.explanation import render_explanations
from ..results import Verdict
from ..search.explain.job import explain
from ._options import (
    deciding_options,
    width_option,
)
from .common import (
    complain_of,
    save_if_asked,
    with_progress,
    write_output,
)


@click.command("explain")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@width_option()
@deciding_options
def command(
    paths: tuple[str, ...],
    widths: list[int] | None,
    format: str,
    only: tuple[str, ...],
    folder: Path | None,
    accept: set[Verdict],
    jobs: int | None,
    timeout: float,
    scheduler: str | None,
) -> None:
    """Say which conditions a rule needs, or which would repair it.

    The output is a rule file that `check` accepts. With no path, the catalogue that ships with the package.
    """
    with with_progress(only, timeout, jobs, scheduler) as options:
        report = explain(paths or None, widths=widths, options=options)
    save_if_asked(report, folder)
    write_output(render_explanations(report, format))
    complain_of(report)
    sys.exit(report.exit_status(accept))
