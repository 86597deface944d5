import json
from functools import partial
from pathlib import Path

import click

from ..documents import report_from_json
from ..report import render_document
from ..source import InputError, read_text
from ._options import all_option
from ._output import Output, output_options


@click.command("report")
@click.argument("file", type=click.Path(readable=False, path_type=Path))
@all_option
@output_options
def command(file: Path, everything: bool, output: Output) -> None:
    """Write a result that --format json saved in another format.

    Nothing is decided again, and the exit status is 0 whatever the verdicts.
    """
    try:
        document = json.loads(read_text(file))
        report = report_from_json(document)
        known = len(report.errors)
        output.write(report, partial(render_document, document, everything=everything))
    except KeyError as error:
        raise InputError(f"not a result document: it has no {error}", str(file)) from None
    except (TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"not a result document: {error}", str(file)) from None
    click.get_current_context().exit(2 if report.errors[known:] else 0)
