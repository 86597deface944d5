"""Views of a report."""

import json

from ..documents import report_to_json
from ..results import Report

FORMATS = ("text", "json")


def render(report: Report, format: str = "text") -> str:
    """The report in one of `FORMATS`."""
    if format == "json":
        return json.dumps(report_to_json(report), indent=2) + "\n"
    if format == "text":
        from .text import render_text

        return render_text(report)
    raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
