"""The options that say what to write, handed to a command as one `Output`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from ..report import FORMATS, PICTURE_FORMATS, Style, render
from ..results import Report
from ..source import InputError
from ._options import FOLDER
from .common import complain_of, write_output

Command = Callable[..., None]


@dataclass(frozen=True)
class Output:
    format: str
    standalone: bool
    pictures: Path | None
    picture_format: str | None

    def __post_init__(self) -> None:
        """Refuse before the work, not after it."""
        if self.standalone and self.format != "latex":
            raise click.UsageError("--standalone goes with --format latex.")
        if self.picture_format is not None and self.pictures is None:
            raise click.UsageError("--picture-format goes with --pictures DIR.")
        if self.pictures is not None:
            from ..report.pictures import require_plotting

            require_plotting()

    def _style(self, report: Report) -> Style:
        style = Style(standalone=self.standalone, pictures=() if report.interrupted else None)
        if self.pictures is not None and not report.interrupted:
            from ..report.pictures import save_pictures

            try:
                format = self.picture_format or ("pdf" if self.format == "latex" else "svg")
                style["pictures"] = save_pictures(report, self.pictures, format)
            except InputError as error:
                report.errors.append(error)
        return style

    def write(self, report: Report, view: Callable[..., str] | None = None, did_work: bool = False) -> None:
        """Write the report to stdout, and its diagnostics to stderr. `view` takes the place of `render`.
        After an error, text with no results is written only if the command `did_work`."""
        report.invocation = report.invocation or ["scevsmt", *sys.argv[1:]]
        style = self._style(report)
        if report.results or did_work or self.format != "text" or not report.errors:
            write_output((view or partial(render, report))(self.format, **style))
        complain_of(report)


def take_fields(kind: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Remove the options that are named like fields of this dataclass, and return them."""
    return {each.name: given.pop(each.name) for each in fields(kind) if each.name in given}


def output_options(command: Command) -> Command:
    @click.option("--format", type=click.Choice(FORMATS), default="text", help="What to write to stdout.")
    @click.option("--standalone", is_flag=True, help="Write a whole LaTeX document, not a fragment.")
    @click.option(
        "--pictures",
        type=FOLDER,
        metavar="DIR",
        help="Draw each counterexample in DIR.",
    )
    @click.option(
        "--picture-format", type=click.Choice(PICTURE_FORMATS), help="By default svg, or pdf for LaTeX."
    )
    @wraps(command)
    def bundled(**given: Any) -> None:
        output = Output(**take_fields(Output, given))
        command(output=output, **given)

    return bundled
