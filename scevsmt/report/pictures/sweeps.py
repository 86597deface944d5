"""Run a claim's function over many values of one input, or of two."""

from dataclasses import dataclass, replace
from enum import Enum
from itertools import combinations, product
from typing import NamedTuple

from ...interpret.machine import Ending, Machine, Snapshot
from ...interpret.trace import Moment
from ...scev.expr import Expr
from ...semantics.conditions import value_of
from ...terms.term import TRUE
from .experiment import Experiment, last_block

FUEL = 6000
# Setting up a run costs about as much as this many blocks.
RUN_COST = 12
MAX_CANDIDATES = 4
# A narrow input gets every value. A wide one gets few enough that a count which is off by one shows.
MAX_POINTS, FEW_POINTS = 256, 32


class Outcome(Enum):
    HOLDS = "the claim holds"
    FAILS = "the claim fails"
    WEAK = "it fails, but needs poison"
    EXCLUDED = "undefined, or assumed away"
    UNFINISHED = "not run to its end"


def outcome_of(machine: Machine) -> Outcome:
    if machine.ending is None or not machine.ending.is_valid:
        return Outcome.UNFINISHED if machine.ending is Ending.INCONCLUSIVE else Outcome.EXCLUDED
    if machine.failure is None:
        return Outcome.HOLDS
    return Outcome.WEAK if machine.failure.weak or machine.world.gave_poison else Outcome.FAILS


class Axis(NamedTuple):
    """The values that an input was given, and its value in the witness."""

    name: str
    width: int
    values: list[int]
    witness: int


def _input(experiment: Experiment, name: str) -> tuple[int, int]:
    width = experiment.arguments()[name]
    return width, (experiment.witness.inputs[name] or 0) % (1 << width)


def _around(experiment: Experiment, name: str, count: int) -> Axis:
    width, witness = _input(experiment, name)
    start = max(0, min(witness - count // 2, (1 << width) - count))
    return Axis(name, width, list(range(start, min(start + count, 1 << width))), witness)


def _spread(experiment: Experiment, name: str, count: int) -> Axis:
    """Evenly spaced values, with the witness and the ends of both ranges, where failures gather."""
    width, witness = _input(experiment, name)
    size = 1 << width
    values = {*range(0, size, max(size // count, 1)), 1, size // 2 - 1, size // 2, size - 1, witness}
    return Axis(name, width, sorted(values), witness)


def _is_long(experiment: Experiment, inputs: dict[str, int]) -> bool:
    return experiment.run(inputs, FUEL).steps > FUEL


def _held(experiment: Experiment, *varied: str) -> str:
    inputs = experiment.witness.inputs
    others = [
        f"{name} = {'poison' if inputs[name] is None else inputs[name]}"
        for name in inputs
        if name not in varied
    ]
    return (
        f", with {', '.join(others)}"
        if 0 < len(others) <= 4
        else ", with the witness's other inputs" * bool(others)
    )


class Sample(NamedTuple):
    """One run. A count is `None` where the loop is not entered or endless, or the claim has no value."""

    outcome: Outcome
    claimed: int | None = None
    real: int | None = None
    is_endless: bool = False
    is_cut_short: bool = False  # the run ends inside the loop, in a call or in an inner loop


@dataclass(frozen=True)
class CountSweep:
    caption: str
    loop: str
    is_bound: bool
    axis: Axis
    samples: list[Sample]
    kind = "count"


class _FirstEntry:
    def __init__(self, machine: Machine, header: str) -> None:
        self._machine, self._header = machine, header
        self.snapshot: Snapshot | None = None

    def leave(self, source: str, target: str | None) -> None:
        if self.snapshot is None and target == self._header:
            self.snapshot = self._machine.snapshot()


def _sample(machine: Machine, count: Expr) -> Sample:
    """The counts of the stay in the loop that fails the claim, or else of the first."""
    outcome, loop, first = outcome_of(machine), count.data.loop, machine.observer
    assert isinstance(first, _FirstEntry)
    if (
        outcome in (Outcome.EXCLUDED, Outcome.UNFINISHED)
        or first.snapshot is None
        or loop not in machine.history
    ):
        return Sample(outcome)
    snapshot, activation = first.snapshot, machine.history[loop][0]
    if machine.failure is not None and machine.failure.probe.statement.op == "count":
        snapshot = machine.failure.snapshot
        activation = snapshot.activations.get(loop, activation)
    claimed = value_of(count.args[0], Moment(machine, snapshot))
    value = claimed.bits.data if claimed.defined is TRUE else None
    ends_inside = machine.ending is not Ending.RETURNED and last_block(machine) in activation.loop.blocks
    is_cut_short = ends_inside and activation is machine.history[loop][-1] and activation.count is not None
    return Sample(outcome, value, activation.count, activation.count is None, is_cut_short)


def count_sweep(experiment: Experiment) -> CountSweep | None:
    """The claimed and the real count, over the input that varies them most."""
    counts = (
        [part for part in experiment.statement.walk() if part.op == "count"] if experiment.statement else []
    )
    names = list(experiment.arguments())[:MAX_CANDIDATES]
    if not counts or not names:
        return None
    count, is_long = counts[0], _is_long(experiment, {})

    def observe(machine: Machine) -> _FirstEntry:
        return _FirstEntry(machine, count.data.loop)

    def sample(among: Experiment, inputs: dict[str, int]) -> Sample:
        return _sample(among.replay(inputs, observe) if is_long else among.run(inputs, FUEL, observe), count)

    def telling_sample(inputs: dict[str, int]) -> Sample:
        """Where a call that does not return shows nothing, the run in which it does shows the count."""
        stopped = sample(experiment, inputs)
        if experiment.witness.stop is None or stopped.outcome is not Outcome.HOLDS:
            return stopped
        whole = sample(replace(experiment, witness=replace(experiment.witness, stop=None)), inputs)
        return stopped if whole.outcome in (Outcome.EXCLUDED, Outcome.UNFINISHED) else whole

    def sweep(name: str) -> CountSweep:
        is_narrow = 1 << experiment.arguments()[name] <= MAX_POINTS
        axis = _around(experiment, name, MAX_POINTS if is_narrow and not is_long else FEW_POINTS)
        which = (
            "each" if len(axis.values) == 1 << axis.width else f"the {len(axis.values)} nearest the witness"
        )
        caption = f"Backedges of {count.data.loop} over {name}{_held(experiment, name)}. "
        caption += f"One run for {which} of its i{axis.width} values."
        samples = [telling_sample({name: value}) for value in axis.values]
        return CountSweep(caption, count.data.loop, count.data.predicate != "eq", axis, samples)

    def counted(each: CountSweep) -> int:
        return sum(run.real is not None or run.is_endless for run in each.samples)

    def variety(each: CountSweep) -> tuple[bool, int]:
        return any(run.outcome is Outcome.HOLDS for run in each.samples), counted(each) + len(
            set(each.samples)
        )

    best = max(map(sweep, names[:1] if is_long else names), key=variety)
    return best if counted(best) > 1 else None


@dataclass(frozen=True)
class FailureMap:
    """`rows[j][i]` is the run with the i-th value of `x` and the j-th of `y`."""

    caption: str
    x: Axis
    y: Axis
    rows: list[list[Outcome]]
    kind = "inputs"


def failure_map(experiment: Experiment, steps: int) -> FailureMap | None:
    """The outcomes over the two inputs that matter most, as finely as `steps` blocks allow."""
    names = list(experiment.arguments())[:MAX_CANDIDATES]
    if experiment.statement is None or len(names) < 2 or _is_long(experiment, {}):
        return None
    # Where a large input makes a long run, only values near the witness can be followed to the end.
    large = [{name: (1 << experiment.arguments()[name] - 1) - 1} for name in names]
    choose = _around if any(_is_long(experiment, inputs) for inputs in large) else _spread

    def grid(pair: tuple[str, str], count: int) -> tuple[Axis, Axis, list[Outcome], int]:
        x, y = (choose(experiment, name, count) for name in pair)
        outcomes, cost = [], 0
        for down, across in product(y.values, x.values):
            machine = experiment.run({x.name: across, y.name: down}, FUEL)
            outcomes.append(outcome_of(machine))
            cost += machine.steps + RUN_COST
        return x, y, outcomes, cost // len(outcomes)

    def contrast(outcomes: list[Outcome]) -> tuple[int, int]:
        holds, fails = (
            outcomes.count(Outcome.HOLDS),
            outcomes.count(Outcome.FAILS) + outcomes.count(Outcome.WEAK),
        )
        return min(holds, fails), fails

    x, y, _, cost = max(
        (grid(pair, 4) for pair in combinations(names, 2)), key=lambda each: contrast(each[2])
    )
    finest = FEW_POINTS if choose is _around else MAX_POINTS if max(x.width, y.width) <= 8 else 64
    count = next((n for n in (256, 128, 64, 32, 16) if n <= finest and n * n * cost <= steps), 8)
    x, y, outcomes, _ = grid((x.name, y.name), count)
    is_whole = len(outcomes) == 1 << (x.width + y.width)
    scope = (
        "every pair"
        if is_whole
        else f"each of {len(x.values)} by {len(y.values)} values{' around the witness' * (choose is _around)}"
    )
    caption = f"Where the claim fails over {x.name} and {y.name}{_held(experiment, x.name, y.name)}. "
    caption += f"One run for {scope}."
    size = len(x.values)
    return FailureMap(
        caption, x, y, [outcomes[start : start + size] for start in range(0, len(outcomes), size)]
    )
