"""Try what was printed about a batch's functions: in lanes, and now and then with the solver."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...ir.module import Module
from ...ir.reader import read_function
from ...llvm.claims import ClaimReader, Printed
from ...prove.decide import Effort
from ...results import Witness
from ...scev.scope import Scopes
from ...semantics.probes import Probe, probes_of
from ...semantics.state import Unsupported
from ...source import InputError, split_lines
from .cases import Case, Tally, module_text
from .causes import COUNTS
from .hits import SOLVER_SHARE, SOLVER_TURNS, Hit
from .lanes import Lanes
from .moments import Prober
from .novelty import Novelty
from .target import FILE, Target
from .trial import Trial, roots_first

MAX_SUSPECTS = 6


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


class FalseClaims:
    def __init__(self, target: Target, tally: Tally) -> None:
        self._target, self._tally, self._novelty = target, tally, Novelty()

    def ask(self, text: str) -> None:
        """Run `opt` on a module, whose functions can then be tried. Raises `OptFailed`."""
        self._printed, self._module = self._target.entries(text), Module(split_lines(text, FILE))

    def hit(self, case: Case) -> Hit | None:
        news = self._novelty.of(self._printed.get(case.name, []))
        if not news:
            return None
        function = read_function(self._module, case.name)
        claims = roots_first(ClaimReader(function, news).read())
        if not claims:
            return None
        lanes = Lanes(function)
        self._tally.checked += 1
        self._tally.claims += len(claims)
        if any(_suspects(lanes, claims)):
            # All its claims are tried, since the root of the failure may be one that was not new.
            trial = self._trial(case)
            found = trial.first_refuted(
                islice(_suspects(Lanes(trial.function), roots_first(trial.claims)), MAX_SUSPECTS)
            )
        elif case.number % SOLVER_SHARE == 0 and claims[0].kind in COUNTS and lanes.misses_long_runs:
            self._tally.solved += 1
            found = self._trial(case).searched(Effort.SEARCH, SOLVER_TURNS)
        else:
            return None
        return Hit(case.number, module_text([case]), *found) if found else None

    def _trial(self, case: Case) -> Trial:
        return Trial(module_text([case]), self._printed, self._target.timeout, is_trusted=True)
