from pathlib import Path

import click

from ..jobs.options import Options
from ..jobs.saved import save
from ..report.reduction import render_reduction
from ..results import KINDS
from ..search.reduce import DEFAULT_SECONDS, reduce
from ._options import (
    function_filter,
    opt_arg_option,
    text_or_json,
    timeout_option,
)
from .common import (
    exit_on_bad_input,
    write_output,
)


@click.command("reduce")
@click.argument("file", type=click.Path(readable=False))
@click.option(
    "--opt", metavar="PROGRAM", help="The opt that makes the claim. By default, the newest on PATH."
)
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    metavar="KIND",
    help="The kind of claim, such as exact-count or flag. By default, the first that is refuted.",
)
@function_filter
@opt_arg_option
@click.option("--before", metavar="PIPELINE", help="Run these passes first, once.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_SECONDS,
    show_default=True,
    help="After this long, print the smallest function so far.",
)
@click.option(
    "--save",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the counterexample and its reproducer to DIR.",
)
@timeout_option
@text_or_json
def command(
    file: str,
    opt: str | None,
    kind: str | None,
    only: tuple[str, ...],
    opt_args: tuple[str, ...],
    before: str | None,
    seconds: float,
    folder: Path | None,
    timeout: float,
    format: str,
) -> None:
    """Shrink a function while a claim about it stays refuted."""
    with exit_on_bad_input():
        options = Options(only, timeout)
        reduction = reduce(
            file, opt=opt, kind=kind, opt_args=opt_args, before=before, seconds=seconds, options=options
        )
        write_output(render_reduction(reduction, format))
        if folder is not None:
            save(reduction.report, folder)
