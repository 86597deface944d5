"""The progress bar and the output that commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from ..jobs.saved import save
from ..report.wording import printable
from ..results import Report
from ..source import InputError


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """What to tell of progress on a terminal. The bar appears once there is more to wait for."""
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

        yield advance if sys.stderr.isatty() else None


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


def save_if_asked(report: Report, folder: Path | None) -> None:
    if folder is not None:
        try:
            save(report, folder)
        except InputError as error:
            report.errors.append(error)


def complain_of(report: Report) -> None:
    for message in (*report.notes, *report.errors):
        complain(message)
    if report.interrupted:
        complain("Interrupted: the results above are those that were finished.")
