"""An expansion, as IR with its proofs in a comment, as a refusal, or as JSON."""

import json

from ..documents import report_to_json
from ..expand.expansion import Expansion
from ..jobs.outcome import versions
from ..results import Report
from .text import details
from .wording import printable


def expansion_as_json(expansion: Expansion) -> str:
    report = Report(expansion.results, notes=expansion.notes, versions=versions())
    own = {key: getattr(expansion, key) for key in ("ir", "value", "type", "reason", "llvm_refusal")}
    return json.dumps(report_to_json(report) | own, indent=2) + "\n"


def expansion_as_ir(expansion: Expansion) -> str:
    lines = [f"{expansion.type} {expansion.value} holds the expression."]
    lines += [
        f"{result.verdict}: {result.claim}{f' ({result.reason})' if result.reason else ''}"
        for result in expansion.results
    ]
    header = printable("\n".join([*lines, *expansion.notes])).replace("\n", "\n; ")
    return f"; {header}\n\n{expansion.ir}"


def refusal(expansion: Expansion) -> str:
    """Why there is no IR, with the run that shows it."""
    last = next((result for result in expansion.results if result.counterexample), expansion.results[0])
    verdict = f"unsafe to expand: {expansion.reason}" if expansion.reason else "not proved safe to expand"
    return "\n".join([verdict, *expansion.notes, "", details(last)])
