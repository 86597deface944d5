import sys

import click

from ..jobs.replay import replay
from ._options import (
    format_option,
)
from .common import (
    publish,
)


@click.command("replay")
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@format_option
def command(files: tuple[str, ...], format: str) -> None:
    """Run saved counterexamples, and show their traces.

    The exit status is 1 if a claim fails again, and 0 if none does.
    """
    report = replay(files)
    publish(report, format)
    sys.exit(2 if report.errors else any(result.counterexample for result in report.results))
