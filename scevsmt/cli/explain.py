import sys
from pathlib import Path

import click

from ..jobs.saved import save
from ..report.explanation import render_explanations
from ..results import Verdict
from ..search.explain.job import explain
from ..source import InputError
from .check import read_widths
from .common import complain_of, deciding_options, with_progress, write_output


@click.command("explain")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--width",
    "widths",
    multiple=True,
    callback=read_widths,
    metavar="N,...",
    help="Ask about these widths alone.",
)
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
    if folder is not None:
        try:
            save(report, folder)
        except InputError as error:
            report.errors.append(error)
    write_output(render_explanations(report, format))
    complain_of(report)
    sys.exit(report.exit_status(accept))
