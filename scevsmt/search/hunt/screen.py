"""One batch: many functions through one `opt`, and what comes out through the lanes."""

import time
from dataclasses import dataclass, field

from ...jobs.workers import unit_of_work
from ...llvm.opt import OptFailed
from ...semantics.state import Unsupported
from ...source import InputError
from .cases import Case, Tally, module_text
from .false_accesses import FalseAccesses
from .false_claims import FalseClaims
from .hits import Hit, base_is_right, failure_hit
from .kernels import trim_kernels
from .miscompiles import Miscompiles
from .target import Target

MAX_FAILURES = 2


@dataclass
class Screened:
    tally: Tally = field(default_factory=Tally)
    hits: list[Hit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_whole: bool = True


class _Screen:
    def __init__(self, target: Target, seconds: float) -> None:
        self._target, self._deadline = target, time.monotonic() + seconds
        self._failures = 0
        self.outcome = Screened()
        printed = FalseAccesses if target.prints_accesses else FalseClaims
        self._checker = (printed if target.passes is None else Miscompiles)(target, self.outcome.tally)

    def _is_late(self) -> bool:
        self.outcome.is_whole &= time.monotonic() < self._deadline
        return not self.outcome.is_whole

    def _keep(self, hit: Hit | None) -> None:
        if hit is not None and base_is_right(self._target, hit):
            self.outcome.hits.append(hit)

    def _narrow(self, cases: list[Case], error: OptFailed) -> None:
        """Halve the batch until the function that `opt` fails on is alone."""
        if self._failures >= MAX_FAILURES:
            self.outcome.tally.skipped += len(cases)
        elif cases[1:]:
            self.run(cases[: len(cases) // 2])
            self.run(cases[len(cases) // 2 :])
        else:
            hit = failure_hit(cases[0].number, module_text(cases), cases[0].name, error)
            self._failures += 1
            self.outcome.tally.functions += hit is not None
            self.outcome.tally.skipped += hit is None
            self._keep(hit)

    def run(self, cases: list[Case]) -> None:
        if self._is_late():
            return
        try:
            self._checker.ask(module_text(cases))
        except OptFailed as error:
            self._narrow(cases, error)
            return
        for case in cases:
            if self._is_late():
                return
            self.outcome.tally.functions += 1
            try:
                self._keep(self._checker.hit(case))
            except (InputError, Unsupported):
                self.outcome.tally.skipped += 1
            except Exception as error:
                # A fault of ours in one function must not end a night's run.
                self.outcome.tally.skipped += 1
                self.outcome.notes.append(
                    f"internal error in function {case.number}, please report it: {error!r}"
                )


def screen(target: Target, cases: list[Case], seconds: float) -> Screened:
    trim_kernels()
    with unit_of_work():
        batch = _Screen(target, seconds)
        batch.run(cases)
        return batch.outcome
