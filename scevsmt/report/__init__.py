"""Views of a report. Each format is loaded only when it is asked for."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

from ..documents import Document, report_from_json, report_to_json
from ..results import Report

if TYPE_CHECKING:
    from .pictures import Picture

FORMATS = ("text", "json", "markdown", "latex", "html", "junit")
PICTURE_FORMATS = ("svg", "pdf", "png")


class Style(TypedDict, total=False):
    """`standalone` makes LaTeX a whole document. LaTeX includes those `pictures` that were saved as PDF.
    A page shows those that are SVG, and draws its own if none are given."""

    standalone: bool
    pictures: "Sequence[Picture] | None"


def render(report: Report, format: str = "text", everything: bool = False, **style: Unpack[Style]) -> str:
    """The report in one of `FORMATS`. With `everything`, an audit lists every claim."""
    if format != "text":
        return render_document(report_to_json(report), format, everything, **style)
    if report.command == "audit":
        from .audit_text import render_audit

        return render_audit(report, everything)
    from .text import render_text

    return render_text(report)


def render_document(
    document: Document, format: str = "text", everything: bool = False, **style: Unpack[Style]
) -> str:
    """As `render`, for a result document such as `--format json` writes."""
    if format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    if format == "json":
        return json.dumps(document, indent=2) + "\n"
    if format == "text":
        return render(report_from_json(document), format, everything)
    from .view import View

    view = View(document, everything)
    if format == "markdown":
        from .markdown import render_markdown

        return render_markdown(view)
    if format == "latex":
        from .latex import render_latex

        return render_latex(view, style.get("standalone", False), style.get("pictures") or ())
    if format == "html":
        from .page import render_page

        return render_page(view, style.get("pictures"))
    from .junit import render_junit

    return render_junit(view)
