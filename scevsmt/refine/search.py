"""Look for a run in which a change shows."""

import math
from itertools import islice

from ..interpret.comparison import Comparison, Pair, compare, last_block
from ..interpret.comparison_replay import replay_both
from ..interpret.machine import Ending, Failure, Machine, Skipper
from ..interpret.world import Improviser
from ..prove.search import Search
from ..results import Counterexample, Verdict, Witness
from ..scev.scope import Point
from ..semantics.calls import intrinsic_of
from ..semantics.probes import Probe
from ..solve.ladder import Solver
from .inputs import likely_inputs
from .statements import NEVER

STEPS_TO_START = 20
SOON = 30_000


class PairSearch(Search):
    """Each attempt runs both functions, and the original's machine stands for the two."""

    def __init__(self, pair: Pair, solver: Solver) -> None:
        super().__init__(pair.before, solver)
        self.pair, self.longest = pair, 0
        self._steps, self._is_open = 0, False
        self._short: list[Witness] = []
        self.blocks_run: set[str] = set()  # of the changed function
        self._probe = Probe(Point(pair.before.function.entry, 0), "assumed", NEVER)
        instructions = [each for side in (pair.before, pair.after) for each in side.function.instructions()]
        self._calls = any(each.op in ("call", "invoke") and not intrinsic_of(each) for each in instructions)

    def run(self, witness: Witness, fuel: int, improviser: Improviser, skip: Skipper | None) -> Machine:
        machine = self._run_both(witness, fuel, improviser, None if witness in self._short else skip)
        self._steps += machine.steps
        self._is_open |= machine.world.is_open or machine.ending is Ending.INCONCLUSIVE
        return machine

    def ends_soon(self) -> bool:
        """Whether both functions' plainest runs can be stepped to their ends. Then that one skips nothing."""
        found = compare(self.pair, Witness(), SOON)
        if all(each and each.ending is not Ending.INCONCLUSIVE for each in (found.before, found.after)):
            self._short.append(Witness())
        return bool(self._short)

    def sample_widely(self, runs: int) -> None:
        self.sample(runs // 2)
        functions = self.pair.before.function, self.pair.after.function
        for seed, witness in enumerate(islice(likely_inputs(functions), runs // 2)):
            if not self.is_refuted:
                self.attempt(witness, seed)
        self.shrink()

    def steps_for_a_proof(self) -> float:
        """What running every input would cost, to judge by the runs so far."""
        return math.inf if self._is_open else self.input_count() * (self._steps / self.runs + STEPS_TO_START)

    def _run_both(self, witness: Witness, fuel: int, improviser: Improviser, skip: Skipper | None) -> Machine:
        found = compare(self.pair, witness, fuel, improviser, skip)
        before, after = found.before, found.after
        if after is None:
            before.world.is_open |= self._calls
            return before
        if before.ending is not Ending.UNDEFINED:
            self.blocks_run.update(after.visits)
        # One that ends while the other goes on is worth following further.
        is_suspect = (before.steps > fuel) != (after.steps > fuel) and not (before.reason or after.reason)
        if found.difference is not None or is_suspect:
            before.failure = Failure(self._probe, after.world.gave_poison, before.snapshot(), after.calls)
            before.calls_at_failures.append(after.calls)
        before.world.is_open |= self._calls or not _is_whole(found, after)
        before.steps = max(before.steps, after.steps)
        if found.difference is None and after.ending is Ending.INCONCLUSIVE:
            before.ending, before.reason = Ending.INCONCLUSIVE, before.reason or after.reason
        elif found.difference is None and before.ending is not None and before.ending.is_valid:
            counts = [stays[-1].count or 0 for stays in before.history.values()]
            self.longest = max([self.longest, *counts])
        if found.difference is None and before.ending is not None and before.ending.is_valid:
            before.failure = None
        return before

    def replay(self, witness: Witness) -> tuple[Verdict, Counterexample] | Machine:
        outcome = replay_both(self.pair, witness, self._solver)
        return outcome if isinstance(outcome, tuple) else outcome.before


def _is_whole(found: Comparison, after: Machine) -> bool:
    """Whether the arguments settled all that the changed function did, and all of it was compared."""
    if after.world.is_open or after.world.taint or after.calls or found.before.calls:
        return False
    last = after.program.function.blocks[last_block(after)].terminator
    is_read = all(each.width and each.value != "undef" for each in last.operands)
    return after.ending is Ending.ENDLESS or (
        after.ending is Ending.RETURNED and last.op == "ret" and is_read
    )
