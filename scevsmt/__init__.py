"""Prove or refute what LLVM's ScalarEvolution claims, for every trip count and every width.

Names are imported on first use, so that each command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .jobs.audit import audit as audit
    from .jobs.check import catalogue as catalogue
    from .jobs.check import check as check
    from .jobs.check import check_text as check_text
    from .jobs.options import Options as Options
    from .jobs.replay import replay as replay
    from .jobs.saved import save as save
    from .report import render as render
    from .results import Counterexample as Counterexample
    from .results import Report as Report
    from .results import Result as Result
    from .results import Verdict as Verdict
    from .results import Witness as Witness
    from .source import InputError as InputError

_EXPORTS = {
    "jobs.audit": ("audit",),
    "jobs.check": ("catalogue", "check", "check_text"),
    "jobs.options": ("Options",),
    "jobs.replay": ("replay",),
    "jobs.saved": ("save",),
    "report": ("render",),
    "results": ("Counterexample", "Report", "Result", "Verdict", "Witness"),
    "source": ("InputError",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
