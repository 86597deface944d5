"""Try what a pipeline made of a batch's functions: in lanes, and now and then with the solver."""

from ...interpret.comparison import Pair, compare
from ...ir.module import Module
from ...ir.reader import read_function
from ...prove.search import NARROW_RUN
from ...source import split_lines
from .behaviour import differing_inputs
from .cases import Case, Tally, module_text
from .hits import SOLVER_SHARE, Hit, miscompiled
from .lanes import Lanes
from .target import FILE, Target


class Miscompiles:
    def __init__(self, target: Target, tally: Tally) -> None:
        self._target, self._tally = target, tally

    def ask(self, text: str) -> None:
        """Run `opt` on a module, whose functions can then be tried. Raises `OptFailed`."""
        self._before, self._after = Module(split_lines(text, FILE)), self._target.changed(text)

    def _is_unchanged(self, name: str) -> bool:
        old, new = (
            [line.text.partition(";")[0].rstrip() for line in module.bodies[name]]
            for module in (self._before, self._after)
        )
        return old == new

    def hit(self, case: Case) -> Hit | None:
        if case.name not in self._after.bodies or self._is_unchanged(case.name):
            return None
        before, after = (read_function(module, case.name) for module in (self._before, self._after))
        lanes = Lanes(before)
        self._tally.checked += 1
        self._tally.claims += 1
        suspects = differing_inputs(lanes, after)
        witness = next(
            (each for each in suspects if compare(Pair(before, after), each, NARROW_RUN).fails), None
        )
        if witness is None and not (case.number % SOLVER_SHARE == 0 and lanes.misses_long_runs):
            return None
        self._tally.solved += witness is None
        ir = module_text([case])
        found = miscompiled(self._target, self._target.opt, ir, witness)
        return Hit(case.number, ir, *found) if found else None
