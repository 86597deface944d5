"""The options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from ..jobs.options import DEFAULT_TIMEOUT
from ..results import Verdict
from ..source import MAX_WIDTH

Command = TypeVar("Command", bound=Callable[..., Any])
FOLDER = click.Path(file_okay=False, path_type=Path)
_ACCEPTABLE = (Verdict.POISON_ONLY, Verdict.UNKNOWN, Verdict.UNSUPPORTED)


def _verdicts(_context: click.Context, _parameter: click.Parameter, lists: tuple[str, ...]) -> set[Verdict]:
    words = [word.strip() for each in lists for word in each.split(",")]
    for word in words:
        if word not in _ACCEPTABLE:
            raise click.BadParameter(f"expected {', '.join(_ACCEPTABLE)}; found {word!r}")
    return set(map(Verdict, words))


def read_seconds(_context: click.Context, _parameter: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:
        raise click.BadParameter("expected a positive number of seconds")
    return seconds


def _widths(_context: click.Context, _parameter: click.Parameter, lists: tuple[str, ...]) -> list[int] | None:
    words = [word.strip().removeprefix("i") for each in lists for word in each.split(",")]
    for word in words:
        if not (word.isascii() and word.isdigit() and 1 <= int(word[:9]) <= MAX_WIDTH):
            raise click.BadParameter(
                f"expected widths from 1 up to the limit of {MAX_WIDTH}, such as 8,64; found {word!r}"
            )
    return [int(word) for word in words] or None


def width_option(help: str = "Ask about these widths alone.") -> Callable[[Command], Command]:
    return click.option("--width", "widths", multiple=True, callback=_widths, metavar="N,...", help=help)


text_or_json = click.option(
    "--format", type=click.Choice(("text", "json")), default="text", help="What to write to stdout."
)
function_filter = click.option(
    "--filter",
    "--function",
    "only",
    multiple=True,
    metavar="NAME",
    help="Only functions of this name; * and ? are wildcards.",
)
timeout_option = click.option(
    "--timeout",
    default=DEFAULT_TIMEOUT,
    show_default=True,
    callback=read_seconds,
    metavar="SECONDS",
    help="The limit for each claim.",
)
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1),
    metavar="N",
    help="Workers. By default, one for each core.",
)
opt_arg_option = click.option(
    "--opt-arg", "opt_args", multiple=True, metavar="ARG", help="Hand opt an option."
)
all_option = click.option("--all", "everything", is_flag=True, help="List every claim, the proved ones too.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler, not on local ones."
)


smtlib_option = click.option(
    "--smtlib",
    type=FOLDER,
    metavar="DIR",
    help="Write the solver queries that the verdicts rest on to DIR.",
)
cross_check_option = click.option("--cross-check", is_flag=True, help="Have cvc5 decide those queries again.")


def deciding_options(command: Command) -> Command:
    """`--filter`, `--save`, `--accept`, `--jobs`, `--timeout` and `--scheduler`."""
    for option in (
        scheduler_option,
        timeout_option,
        jobs_option,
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
            type=FOLDER,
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
    ):
        command = option(command)
    return command
