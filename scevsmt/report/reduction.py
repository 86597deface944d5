"""A reduced function, as IR with its false claim in a comment, or in another format."""

from typing import Unpack

from ..documents import report_to_json
from ..search.reduce import Reduction
from . import Style, render_document
from .text import details
from .wording import plural, printable


def render_reduction(reduction: Reduction, format: str = "text", **style: Unpack[Style]) -> str:
    if format != "text":
        document = report_to_json(reduction.report)
        for result in document["results"]:
            result["counterexample"]["ir"] = reduction.ir
        own = {key: value for key, value in vars(reduction).items() if key != "report"}
        return render_document(document | own, format, **style)
    lines = [f"Reduced from {reduction.original_size} to {plural(reduction.size, 'instruction')}."]
    lines += ["It was stopped early, so it may shrink further."] * (not reduction.finished)
    lines += reduction.report.notes
    for result in reduction.report.results:
        lines += ["", *details(result, ("kind", f"{result.kind} of {result.subject}")).split("\n")]
    comment = "\n".join(f"; {line}".rstrip() for line in lines)
    return f"{printable(comment)}\n\n{reduction.ir}"
