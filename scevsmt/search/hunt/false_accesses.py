"""Try what the loop-access printer says of a batch's functions. Lanes have no memory, so they are no help."""

from ...llvm.printer import BoundsEntry, RewriteEntry
from ...prove.decide import Effort
from .cases import Case, Tally, module_text
from .hits import SOLVER_SHARE, SOLVER_TURNS, Hit, retried
from .target import Target
from .trial import Trial


class FalseAccesses:
    def __init__(self, target: Target, tally: Tally) -> None:
        self._target, self._tally = target, tally

    def ask(self, text: str) -> None:
        """Run `opt` on a module, whose functions can then be tried. Raises `OptFailed`."""
        self._printed = self._target.entries(text)

    def hit(self, case: Case) -> Hit | None:
        entries = [
            each for each in self._printed.get(case.name, []) if isinstance(each, BoundsEntry | RewriteEntry)
        ]
        if not entries:
            return None
        is_solved, ir = case.number % SOLVER_SHARE == 0, module_text([case])
        self._tally.checked += 1
        self._tally.claims += len(entries)
        self._tally.solved += is_solved
        trial = Trial(ir, self._printed, self._target.timeout, is_trusted=True)
        found = trial.searched(Effort.SEARCH, SOLVER_TURNS) if is_solved else trial.searched(Effort.SAMPLE)
        return found and retried(self._target, case.number, ir, Hit(case.number, ir, *found).witness)
