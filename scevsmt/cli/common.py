"""The options and the output that commands share."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from ..jobs.options import DEFAULT_TIMEOUT, Options
from ..jobs.saved import save
from ..report import FORMATS, render
from ..report.wording import printable
from ..results import Report, Verdict
from ..source import InputError

Command = TypeVar("Command", bound=Callable[..., Any])
_ACCEPTABLE = (Verdict.POISON_ONLY, Verdict.UNKNOWN, Verdict.UNSUPPORTED)


def _verdicts(_context: click.Context, _parameter: click.Parameter, lists: tuple[str, ...]) -> set[Verdict]:
    words = [word.strip() for each in lists for word in each.split(",")]
    for word in words:
        if word not in _ACCEPTABLE:
            raise click.BadParameter(f"expected {', '.join(_ACCEPTABLE)}; found {word!r}")
    return set(map(Verdict, words))


def read_seconds(_context: click.Context, _parameter: click.Parameter, seconds: float) -> float:
    if not seconds > 0:
        raise click.BadParameter("expected a positive number of seconds")
    return seconds


format_option = click.option(
    "--format", type=click.Choice(FORMATS), default="text", help="What to write to stdout."
)

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler, not on local ones."
)


def deciding_options(command: Command) -> Command:
    """`--format`, `--filter`, `--save`, `--accept`, `--jobs`, `--timeout` and `--scheduler`."""
    for option in (
        scheduler_option,
        click.option(
            "--timeout",
            default=DEFAULT_TIMEOUT,
            show_default=True,
            callback=read_seconds,
            metavar="SECONDS",
            help="The limit for each claim.",
        ),
        click.option(
            "--jobs",
            "-j",
            type=click.IntRange(1),
            metavar="N",
            help="Workers. By default, one for each core.",
        ),
        click.option(
            "--accept",
            multiple=True,
            callback=_verdicts,
            metavar="VERDICT,...",
            help="Exit with 0 for poison-only, unknown or unsupported.",
        ),
        click.option(
            "--save",
            "folder",
            type=click.Path(file_okay=False, path_type=Path),
            metavar="DIR",
            help="Write each counterexample to DIR.",
        ),
        click.option(
            "--filter",
            "only",
            multiple=True,
            metavar="NAME",
            help="Only rules or functions of this name; * and ? are wildcards.",
        ),
        format_option,
    ):
        command = option(command)
    return command


@contextmanager
def with_progress(
    only: tuple[str, ...], timeout: float, jobs: int | None, scheduler: str | None
) -> Iterator[Options]:
    """Options whose progress is a bar on a terminal. It appears once there is more to wait for."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars and done < total:
                from rich.console import Console
                from rich.progress import Progress

                bars.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
                bars[0].add_task("Deciding")
            for bar in bars:
                bar.update(bar.task_ids[0], completed=done, total=total)

        try:
            yield Options(only, timeout, jobs, advance if sys.stderr.isatty() else None, scheduler)
        except InputError as error:
            complain(error)
            sys.exit(2)


def complain(message: object) -> None:
    click.echo(printable(str(message)), err=True)


def write_output(text: str) -> None:
    try:
        click.echo(text.encode("utf-8", "backslashreplace"), nl=False)
    except BrokenPipeError:
        raise
    except OSError as error:
        complain(InputError(f"cannot write the output: {error.strerror}"))
        sys.exit(2)


def publish(report: Report, format: str, folder: Path | None = None, everything: bool = False) -> None:
    """Save the counterexamples, then write the report to stdout and the diagnostics to stderr."""
    if folder is not None:
        try:
            save(report, folder)
        except InputError as error:
            report.errors.append(error)
    if report.results or format != "text" or not report.errors:
        write_output(render(report, format, everything))
    complain_of(report)


def complain_of(report: Report) -> None:
    for message in (*report.notes, *report.errors):
        complain(message)
    if report.interrupted:
        complain("Interrupted: the results above are those that were finished.")


def finish(
    report: Report, format: str, folder: Path | None, accepted: Collection[Verdict], everything: bool = False
) -> NoReturn:
    publish(report, format, folder, everything)
    sys.exit(report.exit_status(accepted))
