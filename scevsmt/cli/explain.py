from functools import partial

import click

from ..report.explanation import render_explanations
from ..search.explain.job import explain
from ._deciding import Deciding, deciding
from ._options import (
    width_option,
)


@click.command("explain")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@width_option()
@deciding
def command(
    paths: tuple[str, ...],
    widths: list[int] | None,
    deciding: Deciding,
) -> None:
    """Say which conditions a rule needs, or which would repair it.

    The output is a rule file that `check` accepts. With no path, the catalogue that ships with the package.
    """
    with deciding.running() as options:
        report = explain(paths or None, widths=widths, options=options)
    deciding.finish(report, partial(render_explanations, report))
