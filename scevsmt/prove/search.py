"""Look for a run that fails a claim, at concrete widths."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from math import prod
from random import Random

from ..interpret.accelerate import Accelerator
from ..interpret.machine import Ending, Machine, Skipper, run
from ..interpret.program import Program
from ..interpret.replay import replay
from ..interpret.world import Improviser, corner_values
from ..ir.function import Instruction
from ..results import Counterexample, Verdict, Witness
from ..solve.ladder import Solver

SHORT_RUN = 250
NARROW_RUN = 5000
# Enough to step through the wrapping of an i16, and enough to reach a skip and what follows it.
LONG_RUN, SKIPPING_RUN = 140_000, 12_000
# Sampling stops once the runs that were cut short outnumber those that ended by this many.
FRUITLESS_RUNS = 20
EXHAUSTING_RUNS = 1
NARROW_WIDTH = 9
ENOUGH_HITS = 60
SHRINKING_RUNS = 120
VARIED_MODELS = 2
LONG_RUNS = 8
Rank = tuple[bool, bool, int, int]
# For each way in which runs start, the steps spent on those that could not be brought to an end.
DeadEnds = Counter[tuple[object, ...]]
USUAL_BLOCK = 8
DEAD_END_STEPS = 2 * SKIPPING_RUN


class Search:
    """Keeps the best failing run so far: no poison, then an ordinary end, then few steps and small values."""

    def __init__(self, program: Program, solver: Solver, dead_ends: DeadEnds | None = None) -> None:
        self._dead_ends: DeadEnds = Counter() if dead_ends is None else dead_ends
        self.program, self._solver = program, solver
        self.best: tuple[Rank, Witness] | None = None
        self.saw_valid_run = False
        self.obstacle: str | None = None
        self.runs = self._hits = self._exhausting_runs = 0
        self._variations, self._long_runs = VARIED_MODELS, LONG_RUNS
        definitions = program.function.definitions.values()
        self._arguments = [each for each in definitions if each.op == "argument" and each.width is not None]
        self._trips = [each for each in definitions if each.op == "trips"]
        widest = max(
            (
                program.bits(each.width)
                for each in definitions
                if each.op in ("phi", "argument") and each.width
            ),
            default=1,
        )
        self._fuel = NARROW_RUN if widest <= NARROW_WIDTH or not self._arguments else SHORT_RUN
        self._input_count = prod(
            (1 << self._width(each)) + (not each.promises.noundef) for each in self._arguments
        )
        # The solver's models that have been run.
        self.followed: list[Witness] = []

    @property
    def is_refuted(self) -> bool:
        return self.best is not None and not self.best[0][0]

    def run(self, witness: Witness, fuel: int, improviser: Improviser, skip: Skipper | None) -> Machine:
        return run(self.program, witness, fuel, improviser, skip)

    def replay(self, witness: Witness) -> tuple[Verdict, Counterexample] | Machine:
        return replay(self.program, witness, self._solver)

    def attempt(
        self, witness: Witness, seed: int = 0, to_the_end: bool = False, only_by_skipping: bool = False
    ) -> Machine:
        """With `only_by_skipping`, a run that neither fails nor can be skipped is soon given up."""
        self._solver.session.check_time()
        self.runs += 1
        machine = self.run(witness, SHORT_RUN if to_the_end else self._fuel, Improviser(seed), None)
        if to_the_end and machine.steps > SHORT_RUN:
            machine = self._finish(machine, witness, seed, only_by_skipping)
        assert machine.ending is not None
        failure = machine.failure
        self.saw_valid_run |= machine.ending.is_valid or (machine.calls > 0 and not machine.world.taint)
        if machine.ending is Ending.INCONCLUSIVE and machine.reason:
            self.obstacle = self.obstacle or machine.reason
        if machine.ending.is_valid and failure is not None:
            self._hits += 1
            used = machine.witness()
            size = sum(value or 0 for value in used.inputs.values())
            steps = machine.steps + sum(machine.iterations) * machine.accelerated
            rank = (failure.weak or machine.world.gave_poison, machine.ending is Ending.STOPPED, steps, size)
            if self.best is None or rank < self.best[0]:
                self.best = rank, used
        elif failure is not None and witness.stop is None and machine.calls > machine.calls_at_failures[0]:
            # What went wrong after the failure does not count if a call ends the run first.
            stop = max(calls for calls in machine.calls_at_failures if calls < machine.calls)
            self.attempt(replace(machine.witness(), stop=stop), seed, to_the_end)
        elif (
            failure is not None
            and not to_the_end
            and self.best is None
            and machine.steps > self._fuel
            and self._hits < 3
        ):
            self._hits += 1
            return self.attempt(machine.witness(), seed, to_the_end=True)
        return machine

    def _finish(self, start: Machine, witness: Witness, seed: int, only_by_skipping: bool) -> Machine:
        """Go on with a run that was cut short, unless others that started the same way led nowhere."""
        way = (*self.program.widths.values(), start.failure is None, *start.visits)
        # A step is a block, and a large one takes longer.
        blocks = [start.program.function.blocks[label] for label in start.visits]
        weight = max(sum(len(block.instructions) for block in blocks) // (USUAL_BLOCK * len(blocks)), 1)
        longest = max(LONG_RUN // weight, SKIPPING_RUN + 1)
        machine = start
        for fuel in (SKIPPING_RUN, longest) if only_by_skipping else (longest,):
            if self._exhausting_runs >= EXHAUSTING_RUNS or self._dead_ends[way] >= DEAD_END_STEPS:
                break
            machine = self.run(witness, fuel, Improviser(seed), Accelerator(self._solver))
            if machine.steps <= fuel:
                break
            self._dead_ends[way] += fuel * weight
            self._exhausting_runs += fuel == longest
            if not (machine.failure or machine.accelerated):
                break
        return machine

    def _width(self, argument: Instruction) -> int:
        return self.program.bits(argument.width or 1)

    def input_count(self) -> int:
        return self._input_count

    def _witness(self, values: Sequence[int | None]) -> Witness:
        inputs = {str(each.name): value for each, value in zip(self._arguments, values) if value != -1}
        trips: dict[str, list[int | None]] = {
            str(each.name): [value] for each, value in zip(self._trips, values[len(self._arguments) :])
        }
        return Witness(self.program.widths, inputs, trips)

    def _trip_counts(self, short: bool = False) -> list[list[int | None]]:
        """A few trips, and for a lone loop enough to wrap."""
        long = [] if short or len(self._trips) > 1 else [min(self.program.periods[1], 70) + 1]
        return [[0, 1, 2, 3, 4, *long] for _ in self._trips]

    def trip_choices(self) -> int:
        return prod(map(len, self._trip_counts()))

    def exhaust(self, until_valid: bool = False) -> bool:
        """Run every input. True if that was every run there is, and none failed."""
        ranges: list[list[int | None]] = [list(range(1 << self._width(each))) for each in self._arguments]
        poisoned = [
            values + [None] * (not each.promises.noundef) for each, values in zip(self._arguments, ranges)
        ]
        is_complete, start = True, self.runs
        for choices, needs_poison in ((ranges, False), (poisoned, True)):
            for values in product(*choices, *self._trip_counts()):
                if (None in values) != needs_poison:
                    continue
                machine = self._attempt_with_stops(self._witness(values), 0, to_the_end=not values)
                world = machine.world
                is_complete &= machine.ending is not Ending.INCONCLUSIVE and not (
                    world.is_open or world.taint
                )
                if (until_valid and self.saw_valid_run) or (self.is_refuted and self._hits >= ENOUGH_HITS):
                    return False
                if machine.steps > self._fuel:
                    start -= 20
                if self.runs - start > 2 * self.input_count() + 400 and not is_complete:
                    return False
            if self.is_refuted:
                return False
        return is_complete and self.best is None and not self.program.looks_ahead

    def _attempt_with_stops(self, witness: Witness, seed: int, to_the_end: bool = False) -> Machine:
        machine = self.attempt(witness, seed, to_the_end)
        # A claim that looks ahead is not tested in a run that goes wrong, so it cannot say where to stop.
        for stop in range(min(machine.calls, 4)) if self.program.looks_ahead else ():
            self.attempt(replace(witness, stop=stop), seed)
        return machine

    def _samples(self, short: bool) -> Iterator[list[int | None]]:
        # -1 leaves a pointer to the interpreter, which places it well.
        corners: list[list[int | None]] = [
            [-1] if each.is_pointer else list(corner_values(self._width(each))) for each in self._arguments
        ]
        corners += self._trip_counts(short)
        yield [values[0] for values in corners]
        random = Random(0)
        while True:
            values = [random.choice(each[: random.choice((3, len(each)))]) for each in corners]
            for i, argument in enumerate(self._arguments):
                if random.random() < 0.15 and not argument.is_pointer:
                    values[i] = random.getrandbits(random.randint(1, self._width(argument)))
            yield values

    def sample(self, runs: int, until_valid: bool = False, short: bool = False) -> None:
        fruitless = 0
        for seed, values in enumerate(islice(self._samples(short), runs)):
            machine = self._attempt_with_stops(self._witness(values), seed)
            fruitless += 1 if machine.steps > self._fuel else -1
            if fruitless >= (FRUITLESS_RUNS if self._arguments else FRUITLESS_RUNS // 5):
                return
            if (until_valid and self.saw_valid_run) or (self.is_refuted and self._hits >= ENOUGH_HITS // 4):
                return

    def vary(self, witness: Witness) -> None:
        """Put a corner value in one input at a time. The others still meet what the solver saw to."""
        for argument in self._arguments if self._variations else ():
            name, width = str(argument.name), self._width(argument)
            near = 1 << max((witness.inputs.get(name) or 0).bit_length() - 1, 0)
            values = [value % (1 << width) for value in (*corner_values(width)[:6], near, 2 * near)]
            for value in () if argument.is_pointer else dict.fromkeys(values):
                varied = replace(witness, inputs=witness.inputs | {name: value})
                if self.best is None and self.attempt(varied).steps > self._fuel and self._long_runs:
                    self._long_runs -= 1
                    self.attempt(varied, to_the_end=True, only_by_skipping=True)
        self._variations -= bool(self._variations)

    def shrink(self) -> None:
        """Try smaller inputs, while the run is short enough to make that cheap."""
        limit = self.runs + SHRINKING_RUNS
        for argument in self._arguments * 2:
            name = str(argument.name)
            while self.best is not None and self.best[0][2] <= self._fuel and self.runs < limit:
                before = self.best
                value = before[1].inputs.get(name) or 0
                for smaller in dict.fromkeys((0, 1, 2, 1 << max(value.bit_length() - 1, 0), value // 2)):
                    if smaller < value and self.best is before and not argument.is_pointer:
                        self.attempt(replace(before[1], inputs=before[1].inputs | {name: smaller}))
                if self.best is before:
                    break

    def confirmed(self) -> tuple[Verdict, Counterexample] | None:
        """The best witness, run again from nothing but itself."""
        outcome = None if self.best is None else self.replay(self.best[1])
        return outcome if isinstance(outcome, tuple) else None
