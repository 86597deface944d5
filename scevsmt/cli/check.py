from pathlib import Path

import click

from ..jobs.check import check
from ..results import Verdict
from ..source import MAX_WIDTH
from .common import deciding_options, finish, with_progress


def read_widths(
    _context: click.Context, _parameter: click.Parameter, lists: tuple[str, ...]
) -> list[int] | None:
    words = [word.strip().removeprefix("i") for each in lists for word in each.split(",")]
    for word in words:
        if not (word.isascii() and word.isdigit() and 1 <= int(word[:9]) <= MAX_WIDTH):
            raise click.BadParameter(
                f"expected widths from 1 up to the limit of {MAX_WIDTH}, such as 8,64; found {word!r}"
            )
    return [int(word) for word in words] or None


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--width",
    "widths",
    multiple=True,
    callback=read_widths,
    metavar="N,...",
    help="Ask about these widths alone.",
)
@deciding_options
def command(
    paths: tuple[str, ...],
    widths: list[int] | None,
    format: str,
    only: tuple[str, ...],
    folder: Path | None,
    accept: set[Verdict],
    jobs: int | None,
    timeout: float,
    scheduler: str | None,
) -> None:
    """Decide the rules in .scev files or folders.

    With no path, the catalogue that ships with the package.
    """
    with with_progress(only, timeout, jobs, scheduler) as options:
        report = check(paths or None, widths=widths, options=options)
    finish(report, format, folder, accept)
