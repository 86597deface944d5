"""What the commands share that work on one file, and print a module or a tree."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ..jobs.options import DEFAULT_TIMEOUT
from ..source import InputError
from .common import complain, read_seconds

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


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        complain(error)
        sys.exit(2)
