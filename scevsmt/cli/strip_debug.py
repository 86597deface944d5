import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ..jobs.options import DEFAULT_TIMEOUT
from ..jobs.strip_debug import strip_debug
from ..source import InputError
from .common import _seconds, complain, write_output

text_or_json = click.option(
    "--format", type=click.Choice(("text", "json")), default="text", help="What to write to stdout."
)
timeout_option = click.option(
    "--timeout",
    default=DEFAULT_TIMEOUT,
    show_default=True,
    callback=_seconds,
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


@click.command("strip-debug")
@click.argument("file", type=click.Path(readable=False))
def command(file: str) -> None:
    """Print the module without debug information, keeping loop properties."""
    with exit_on_bad_input():
        write_output(strip_debug(file))
