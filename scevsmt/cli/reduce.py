import sys
from functools import partial
from pathlib import Path

import click

from ..jobs.options import Options
from ..llvm.printers import PRINTERS, printer_of
from ..report.reduction import render_reduction
from ..results import KINDS
from ..search.reduce import DEFAULT_SECONDS, reduce
from ._options import (
    function_filter,
    opt_arg_option,
    timeout_option,
)
from ._output import Output, output_options
from .common import save_if_asked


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
@click.option("--printer", type=click.Choice(list(PRINTERS)), help="The printer that makes the claim.")
@function_filter
@opt_arg_option
@click.option("--before", metavar="PIPELINE", help="Run these passes first, once.")
@click.option(
    "--pass", "pipeline", metavar="PIPELINE", help="Keep a miscompile by these passes, not a printed claim."
)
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
@output_options
def command(
    file: str,
    opt: str | None,
    kind: str | None,
    only: tuple[str, ...],
    opt_args: tuple[str, ...],
    before: str | None,
    pipeline: str | None,
    printer: str | None,
    seconds: float,
    folder: Path | None,
    timeout: float,
    output: Output,
) -> None:
    """Shrink a function while a claim about it stays refuted."""
    if printer is not None and (pipeline is not None or (kind and printer_of(kind).name != printer)):
        raise click.UsageError(f"--printer {printer} makes no {kind or 'refinement'} claims.")
    if kind is not None and (kind == "refinement") != (pipeline is not None):
        raise click.UsageError("--kind refinement goes with --pass, and no other kind does.")
    options = Options(only, timeout)
    reduction = reduce(
        file,
        opt=opt,
        kind=kind,
        opt_args=opt_args,
        before=before,
        pipeline=pipeline,
        printer=printer,
        seconds=seconds,
        options=options,
    )
    save_if_asked(reduction.report, folder)
    output.write(reduction.report, partial(render_reduction, reduction), did_work=True)
    sys.exit(2 if reduction.report.errors else 0)
