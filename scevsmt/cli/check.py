import click

from ..jobs.check import check
from ._deciding import Deciding, deciding
from ._options import (
    width_option,
)


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@width_option()
@deciding
def command(
    paths: tuple[str, ...],
    widths: list[int] | None,
    deciding: Deciding,
) -> None:
    """Decide the rules in .scev files or folders.

    With no path, the catalogue that ships with the package.
    """
    with deciding.running() as options:
        report = check(paths or None, widths=widths, options=options)
    deciding.finish(report)
