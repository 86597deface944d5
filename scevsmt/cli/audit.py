from functools import partial

import click

from ..jobs.audit import audit
from ..report import render
from ._deciding import Deciding, deciding
from ._options import (
    all_option,
    opt_arg_option,
)

PRINTERS = ("scalar-evolution", "access-info")


@click.command("audit")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--opt", metavar="PROGRAM", help="The opt to audit. By default, the newest on PATH.")
@click.option("--claims", metavar="FILE", help="Read the claims from a saved log of the printer.")
@click.option("--checks", is_flag=True, help="Read the claims from each file's FileCheck lines.")
@click.option("--base", metavar="PROGRAM", help="Keep only the claims that this opt does not make.")
@opt_arg_option
@click.option("--before", metavar="PIPELINE", help="Run these passes first.")
@click.option(
    "--pass", "pipeline", metavar="PIPELINE", help="Decide whether these passes keep each function's meaning."
)
@click.option(
    "--printer",
    type=click.Choice(PRINTERS),
    default=PRINTERS[0],
    help="The analysis whose claims to decide. access-info is the loop-access printer.",
)
@all_option
@deciding
def command(
    paths: tuple[str, ...],
    opt: str | None,
    claims: str | None,
    checks: bool,
    base: str | None,
    opt_args: tuple[str, ...],
    before: str | None,
    pipeline: str | None,
    printer: str,
    everything: bool,
    deciding: Deciding,
) -> None:
    """Decide what LLVM claims about .ll or .bc files, or folders of them."""
    if (opt is not None) + (claims is not None) + checks > 1:
        raise click.UsageError("Claims come from one source: give only one of --opt, --claims and --checks.")
    if (claims is not None or checks) and (
        base is not None or opt_args or before is not None or pipeline is not None
    ):
        raise click.UsageError(
            "--base, --opt-arg, --before and --pass need a live opt, not --claims or --checks."
        )
    if pipeline is not None and printer != PRINTERS[0]:
        raise click.UsageError("--pass compares functions and reads no printer: leave out --printer.")
    with deciding.running() as options:
        report = audit(
            paths,
            opt=opt,
            claims=claims,
            checks=checks,
            base=base,
            opt_args=opt_args,
            before=before,
            pipeline=pipeline,
            printer=printer,
            options=options,
        )
    deciding.finish(report, partial(render, report, everything=everything))
