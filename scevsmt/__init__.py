"""Prove or refute what LLVM's ScalarEvolution claims, for every trip count and every width.

Names are imported on first use, so that each command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .expand.expansion import Expansion as Expansion
    from .jobs.audit import audit as audit
    from .jobs.check import catalogue as catalogue
    from .jobs.check import check as check
    from .jobs.check import check_text as check_text
    from .jobs.expand import expand_expression as expand_expression
    from .jobs.loops import Structure as Structure
    from .jobs.loops import loops as loops
    from .jobs.options import Options as Options
    from .jobs.replay import replay as replay
    from .jobs.reproducer import reproducer as reproducer
    from .jobs.saved import save as save
    from .jobs.strip_debug import strip_debug as strip_debug
    from .report import render as render
    from .report import render_document as render_document
    from .report.explanation import render_explanations as render_explanations
    from .report.hunt import render_hunt as render_hunt
    from .report.pictures import Picture as Picture
    from .report.pictures import draw_pictures as draw_pictures
    from .report.pictures import save_pictures as save_pictures
    from .report.structure import render_loops as render_loops
    from .results import Counterexample as Counterexample
    from .results import Report as Report
    from .results import Result as Result
    from .results import Verdict as Verdict
    from .results import Witness as Witness
    from .search.explain.findings import Condition as Condition
    from .search.explain.findings import Explanation as Explanation
    from .search.explain.findings import Explanations as Explanations
    from .search.explain.findings import Need as Need
    from .search.explain.findings import Repair as Repair
    from .search.explain.job import explain as explain
    from .search.hunt.campaign import Hunt as Hunt
    from .search.hunt.campaign import hunt as hunt
    from .search.hunt.ledger import Finding as Finding
    from .search.reduce import Reduction as Reduction
    from .search.reduce import reduce as reduce
    from .search.reduce import reduce_text as reduce_text
    from .source import InputError as InputError

_EXPORTS = {
    "report.explanation": ("render_explanations",),
    "search.explain.findings": ("Condition", "Explanation", "Explanations", "Need", "Repair"),
    "search.explain.job": ("explain",),
    "expand.expansion": ("Expansion",),
    "jobs.expand": ("expand_expression",),
    "jobs.loops": ("loops", "Structure"),
    "jobs.reproducer": ("reproducer",),
    "jobs.strip_debug": ("strip_debug",),
    "report.structure": ("render_loops",),
    "search.reduce": ("reduce", "reduce_text", "Reduction"),
    "jobs.audit": ("audit",),
    "jobs.check": ("catalogue", "check", "check_text"),
    "jobs.options": ("Options",),
    "jobs.replay": ("replay",),
    "jobs.saved": ("save",),
    "report": ("render", "render_document"),
    "report.pictures": ("Picture", "draw_pictures", "save_pictures"),
    "results": ("Counterexample", "Report", "Result", "Verdict", "Witness"),
    "search.hunt.campaign": ("Hunt", "hunt"),
    "search.hunt.ledger": ("Finding",),
    "report.hunt": ("render_hunt",),
    "source": ("InputError",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
