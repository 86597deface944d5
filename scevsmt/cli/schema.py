from importlib.resources import files

import click

from .common import write_output


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of what --format json writes."""
    write_output(files("scevsmt").joinpath("result.schema.json").read_text(encoding="utf-8"))
