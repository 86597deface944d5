"""Views of a report."""

import json

from ..documents import report_to_json
from ..results import Report

FORMATS = ("text", "json")


def render(report: Report, format: str = "text", everything: bool = False) -> str:
    """The report in one of `FORMATS`. With `everything`, an audit lists every claim."""
    if format == "json":
        return json.dumps(report_to_json(report), indent=2) + "\n"
    if format == "text" and report.command == "audit":
        from .audit_text import render_audit

        return render_audit(report, everything)
    if format == "text":
        from .text import render_text

        return render_text(report)
    raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
