"""Decide one claim so that a fault, or Ctrl-C, leaves the task's other claims their results."""

import time
from collections.abc import Iterable

from ..prove.decide import Decision, Effort, decide
from ..prove.setting import Setting
from ..results import Result, Verdict
from ..scev.expr import Expr
from .workers import INTERRUPTED, Lost, guarded


def decide_guarded(
    setting: Setting, statement: Expr, timeout: float, effort: Effort = Effort.FULL
) -> Decision:
    setting.solver.session.deadline = time.monotonic() + timeout
    decision = guarded(statement, timeout, lambda: decide(setting, statement, effort))
    return Decision(Verdict.UNKNOWN, reason=decision.reason) if isinstance(decision, Lost) else decision


def finished(results: Iterable[Result]) -> list[Result]:
    """Without those that Ctrl-C cut short."""
    return [result for result in results if not (result.reason or "").startswith(INTERRUPTED.reason)]
