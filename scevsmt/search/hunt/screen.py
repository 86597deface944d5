"""One batch: many functions through one `opt`, and their claims through the lanes."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from ...ir.module import Module
from ...ir.reader import read_function
from ...jobs.workers import unit_of_work
from ...llvm.claims import ClaimReader, Printed
from ...llvm.opt import OptFailed
from ...llvm.printer import Entry
from ...results import Witness
from ...scev.scope import Scopes
from ...semantics.probes import Probe, probes_of
from ...semantics.state import Unsupported
from ...source import InputError, split_lines
from .hits import Hit, Trial, base_is_right, failure_hit, roots_first
from .kernels import trim_kernels
from .lanes import Lanes
from .moments import Prober
from .novelty import Novelty
from .target import FILE, Target

MAX_SUSPECTS = 6
MAX_FAILURES = 2


class Case(NamedTuple):
    number: int
    name: str
    declarations: list[str]
    definition: str


def module_text(cases: list[Case]) -> str:
    declarations = dict.fromkeys(line for case in cases for line in case.declarations)
    return "\n".join([*declarations, *[case.definition for case in cases]])


@dataclass
class Tally:
    """`functions` went through `opt`. Of those, `checked` said something new, and `claims` were tried."""

    functions: int = 0
    checked: int = 0
    claims: int = 0
    skipped: int = 0


@dataclass
class Screened:
    tally: Tally = field(default_factory=Tally)
    hits: list[Hit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_whole: bool = True


def _probes(claim: Printed, scopes: Scopes) -> list[Probe]:
    """A recurrence is held to its flags and ranges where the claim's instruction is not poison."""
    statement = claim.readings[0]
    probes = probes_of(statement, scopes)
    subject = scopes.function.definitions.get(claim.subject)
    if claim.kind not in ("flag", "range") or subject is None or "{" not in claim.line.text:
        return probes
    point = scopes.after(subject)
    return [
        replace(probe, point=point, shown_by=subject.name) if scopes.precedes(probe.point, point) else probe
        for probe in probes
    ]


def _suspects(lanes: Lanes, claims: list[Printed]) -> Iterator[tuple[Printed, Witness]]:
    prober, scopes = Prober(lanes), Scopes(lanes.function)
    for claim in claims:
        with suppress(InputError, Unsupported):
            for probe in _probes(claim, scopes):
                if witness := prober.failing_inputs(probe):
                    yield claim, witness


class _Screen:
    def __init__(self, target: Target, seconds: float) -> None:
        self._target, self._deadline = target, time.monotonic() + seconds
        self._novelty = Novelty()
        self._failures = 0
        self.outcome = Screened()

    def _is_late(self) -> bool:
        self.outcome.is_whole &= time.monotonic() < self._deadline
        return not self.outcome.is_whole

    def _is_suspect(self, module: Module, name: str, entries: list[Entry]) -> bool:
        function = read_function(module, name)
        claims = roots_first(ClaimReader(function, entries).read())
        if not claims:
            return False
        lanes = Lanes(function)
        self.outcome.tally.checked += 1
        self.outcome.tally.claims += len(claims)
        return any(_suspects(lanes, claims))

    def _confirmed(self, case: Case, printed: dict[str, list[Entry]]) -> Hit | None:
        """Of all its claims, since the root of the failure may be one that was not new."""
        ir = module_text([case])
        trial = Trial(ir, printed, self._target.timeout, is_trusted=True)
        found = trial.first_refuted(
            islice(_suspects(Lanes(trial.function), roots_first(trial.claims)), MAX_SUSPECTS)
        )
        return Hit(case.number, ir, *found) if found else None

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
        text = module_text(cases)
        try:
            printed = self._target.entries(text)
        except OptFailed as error:
            self._narrow(cases, error)
            return
        module = Module(split_lines(text, FILE))
        for case in cases:
            if self._is_late():
                return
            self.outcome.tally.functions += 1
            entries = printed.get(case.name, [])
            try:
                news = self._novelty.of(entries)
                if news and self._is_suspect(module, case.name, news):
                    self._keep(self._confirmed(case, printed))
            except (InputError, Unsupported):
                self.outcome.tally.skipped += 1
            except Exception as error:
                # A fault of ours in one function must not end a night's run.
                self.outcome.tally.skipped += 1
                self.outcome.notes.append(f"internal error in function {case.number}, please report it: {error!r}")


def screen(target: Target, cases: list[Case], seconds: float) -> Screened:
    trim_kernels()
    with unit_of_work():
        batch = _Screen(target, seconds)
        batch.run(cases)
        return batch.outcome
