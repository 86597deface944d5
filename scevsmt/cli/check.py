from pathlib import Path

import click

from ..jobs.check import check
from ._deciding import Deciding, deciding
from ._options import FOLDER, width_option


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@width_option()
@click.option(
    "--alive2", type=FOLDER, metavar="DIR", help="Write each loop-free rule to DIR as a @src/@tgt pair."
)
@deciding
def command(
    paths: tuple[str, ...],
    widths: list[int] | None,
    alive2: Path | None,
    deciding: Deciding,
) -> None:
    """Decide the rules in .scev files or folders.

    With no path, the catalogue that ships with the package.
    """
    with deciding.running() as options:
        report = check(paths or None, widths=widths, alive2=alive2, options=options)
    deciding.finish(report)
