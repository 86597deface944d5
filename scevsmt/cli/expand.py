import sys

import click

from ..jobs.expand import expand_expression
from ..report.expansion import expansion_as_ir, expansion_as_json, refusal
from ._options import (
    text_or_json,
    timeout_option,
)
from .common import (
    complain,
    write_output,
)


# An expression may start with a minus sign.
@click.command("expand", context_settings={"ignore_unknown_options": True})
@click.argument("file", type=click.Path(readable=False))
@click.argument("expression")
@click.option("--function", metavar="NAME", help="The function, if the file defines several.")
@click.option(
    "--at",
    required=True,
    metavar="%PLACE",
    help="Before this block's terminator, or before this instruction.",
)
@timeout_option
@text_or_json
def command(file: str, expression: str, function: str | None, at: str, timeout: float, format: str) -> None:
    """Print IR that computes EXPRESSION at a point, or say why that is unsafe.

    The exit status is 1 if it is unsafe, and 3 if something could not be proved.
    """
    expansion = expand_expression(file, expression, at=at, function=function, timeout=timeout)
    if format == "json":
        write_output(expansion_as_json(expansion))
    elif expansion.ir is not None:
        write_output(expansion_as_ir(expansion))
    else:
        complain(refusal(expansion))
    sys.exit(expansion.exit_status)
