import click

from ..ir.regions import Definition
from ..ir.small_graphs import check_nesting
from ..jobs.loops import loops
from ..report.structure import render_loops, render_nesting
from ._options import (
    function_filter,
    text_or_json,
)
from .common import (
    write_output,
)


@click.command("loops")
@click.argument("file", required=False, type=click.Path(readable=False))
@click.option(
    "--regions",
    type=click.Choice([each.value for each in Definition]),
    default=Definition.CURRENT.value,
    help="The definition of a region. Under 2016 one may hold an endless loop, "
    "and under dead-ends an `unreachable` too.",
)
@function_filter
@click.option(
    "--small-graphs",
    "max_blocks",
    type=click.IntRange(1, 7),
    metavar="N",
    help="In place of a file, check that loops and regions nest in every graph of up to N blocks.",
)
@text_or_json
def command(
    file: str | None, regions: str, only: tuple[str, ...], max_blocks: int | None, format: str
) -> None:
    """Show loops, exits and regions, and remark on loops that have no exit."""
    if file is not None and max_blocks is None:
        write_output(render_loops(loops(file, regions=regions, only=only), format))
    elif file is None and max_blocks is not None:
        write_output(render_nesting(check_nesting(max_blocks), max_blocks, format))
    else:
        raise click.UsageError("Give either a FILE or --small-graphs.")
