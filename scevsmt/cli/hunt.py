import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from ..jobs.options import Options
from ..llvm.printers import PRINTERS, SCALAR_EVOLUTION
from ..report.hunt import progress_line, render_hunt
from ..search.hunt.campaign import MAX_WIDTH, MIN_WIDTH, OPT_SECONDS, hunt
from ..search.hunt.cases import Tally
from ._options import (
    jobs_option,
    opt_arg_option,
    read_seconds,
    scheduler_option,
    width_option,
)
from ._output import Output, output_options
from .common import (
    complain,
)

LOG_SECONDS = 30


@contextmanager
def _progress() -> Iterator[Callable[[Tally, int], None]]:
    """One live line on a terminal, and else a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Starting") as status:
            yield lambda tally, bugs: status.update(progress_line(tally, bugs))
        return
    last = time.monotonic()

    def log(tally: Tally, bugs: int) -> None:
        nonlocal last
        if time.monotonic() - last > LOG_SECONDS:
            last = time.monotonic()
            complain(progress_line(tally, bugs))

    yield log


@click.command("hunt")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--opt", metavar="PROGRAM", help="The opt to hunt in. By default, the newest on PATH.")
@click.option("--base", metavar="PROGRAM", help="Report only what this opt gets right.")
@opt_arg_option
@click.option("--pass", "pipeline", metavar="PIPELINE", help="Hunt for miscompiles by these passes.")
@click.option(
    "--printer",
    type=click.Choice(list(PRINTERS)),
    default=SCALAR_EVOLUTION.name,
    help="The analysis whose claims to try. access-info is the loop-access printer.",
)
@click.option(
    "--seconds",
    type=float,
    callback=read_seconds,
    help="The limit for the whole run. 60 without --functions.",
)
@click.option("--functions", type=click.IntRange(1), metavar="N", help="End after the first N functions.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Which functions to write."
)
@width_option("The functions' main widths.")
@click.option(
    "--save",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write findings to DIR as they come, and resume the hunt that is saved there.",
)
@output_options
@jobs_option
@click.option(
    "--timeout",
    default=OPT_SECONDS,
    show_default=True,
    callback=read_seconds,
    metavar="SECONDS",
    help="A run of opt that takes longer is a hang.",
)
@scheduler_option
def command(
    paths: tuple[str, ...],
    opt: str | None,
    base: str | None,
    opt_args: tuple[str, ...],
    pipeline: str | None,
    printer: str,
    seconds: float | None,
    functions: int | None,
    seed: int,
    widths: list[int] | None,
    folder: Path | None,
    output: Output,
    jobs: int | None,
    timeout: float,
    scheduler: str | None,
) -> None:
    """Write functions, audit opt on them, and report the distinct bugs.

    With PATHS, the functions are variations of those in these .ll or .bc files, or folders of them.
    """
    if not all(MIN_WIDTH <= width <= MAX_WIDTH for width in widths or ()):
        raise click.BadParameter(f"expected widths from {MIN_WIDTH} to {MAX_WIDTH}", param_hint="--width")
    if pipeline is not None and printer != SCALAR_EVOLUTION.name:
        raise click.UsageError("--pass compares functions and reads no printer: leave out --printer.")
    with _progress() as progress:
        found = hunt(
            paths,
            opt=opt,
            base=base,
            opt_args=opt_args,
            pipeline=pipeline,
            printer=printer,
            seconds=seconds,
            functions=functions,
            seed=seed,
            widths=widths or (),
            folder=folder,
            options=Options(timeout=timeout, jobs=jobs, scheduler=scheduler),
            progress=progress,
        )
    output.write(found.report, partial(render_hunt, found), did_work=found.tally.functions > 0)
    sys.exit(found.report.exit_status())
