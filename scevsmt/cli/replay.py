import sys

import click

from ..jobs.replay import replay
from ._output import Output, output_options


@click.command("replay")
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@output_options
def command(files: tuple[str, ...], output: Output) -> None:
    """Run saved counterexamples, and show their traces.

    The exit status is 1 if a claim fails again, and 0 if none does.
    """
    report = replay(files)
    output.write(report)
    sys.exit(report.exit_status())
