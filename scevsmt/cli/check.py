from pathlib import Path

import click

from ..jobs.check import check
from ..results import Verdict
from ._options import (
    deciding_options,
    width_option,
)
from .common import (
    finish,
    with_progress,
)


@click.command("check")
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
    """Decide the rules in .scev files or folders.

    With no path, the catalogue that ships with the package.
    """
    with with_progress(only, timeout, jobs, scheduler) as options:
        report = check(paths or None, widths=widths, options=options)
    finish(report, format, folder, accept)
