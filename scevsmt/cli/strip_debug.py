import click

from ..jobs.strip_debug import strip_debug
from .common import (
    write_output,
)


@click.command("strip-debug")
@click.argument("file", type=click.Path(readable=False))
def command(file: str) -> None:
    """Print the module without debug information, keeping loop properties."""
    write_output(strip_debug(file))
