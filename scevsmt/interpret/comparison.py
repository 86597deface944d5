"""Run a function and its changed version on one witness, and see whether the change shows."""

from collections.abc import Callable
from dataclasses import dataclass

from ..ir.function import Function
from ..results import Witness
from ..semantics.calls import intrinsic_of
from .machine import Activation, Ending, Machine, Observer, Skipper
from .memory import Unmodelled
from .observed import Differs, Follower, Recorder
from .program import Program, is_observable
from .trace import Moment, spell
from .world import Improviser

NEVER_RETURNS, UNDEFINED = "never returns", "has undefined behaviour"
_NEVER = 1 << 200


class Pair:
    def __init__(self, before: Function, after: Function) -> None:
        self.before, self.after = (Program(each, {}, (), (), is_watched=True) for each in (before, after))
        old, new = (
            {each.name for each in function.definitions.values() if each.op == "alloca"}
            for function in (before, after)
        )
        self.keeps_stack = new <= old and all(
            before.definitions[str(name)].block == before.entry for name in old
        )
        self.calls_in_cycles = any(
            is_observable(each)
            for label, loop in before.flow.innermost.items()
            if loop or before.flow.irreducible
            for each in before.blocks[label].instructions
        )


@dataclass
class Comparison:
    """A `difference` is a failure only if the original's run is valid."""

    before: Machine
    after: Machine | None = None
    difference: Differs | None = None

    @property
    def calls_that_agree(self) -> int:
        return self.after.world.calls_made if self.after and isinstance(self.after.world, Follower) else 0

    def apart(self) -> "Comparison":
        """From now on, each machine's witness has only what its own run used."""
        assert isinstance(self.before.world, Recorder)
        self.before.world.follower = None
        return self

    @property
    def fails(self) -> bool:
        return self.difference is not None and self.before.ending is not None and self.before.ending.is_valid


def compare(
    pair: Pair,
    witness: Witness,
    fuel: int,
    improviser: Improviser | None = None,
    skip: Skipper | None = None,
    observe: Callable[[Machine], Observer] | None = None,
) -> Comparison:
    improviser = improviser or Improviser()
    skip = skip and _around_no_calls(skip)
    record = Recorder(pair.before.function, witness, improviser)
    before = Machine(pair.before, witness, improviser, world=record)
    before.observer = observe(before) if observe else None
    before.run(fuel, skip)
    if before.ending is Ending.UNDEFINED and not before.calls:
        return Comparison(before)
    is_over = before.ending is not Ending.ENDLESS or not pair.calls_in_cycles
    ending = outcome(before) if before.ending and before.ending.is_valid and is_over else None
    world = Follower(pair.after.function, record, improviser, ending, pair.keeps_stack)
    after = Machine(pair.after, witness, improviser, world=world)
    after.observer = observe(after) if observe else None
    try:
        after.run(fuel, skip)
        _compare_endings(before, after, world)
    except Differs as difference:
        return Comparison(before, after, difference)
    except Unmodelled as error:
        after.ending, after.reason = Ending.INCONCLUSIVE, str(error)
    return Comparison(before, after)


def _around_no_calls(skip: Skipper) -> Skipper:
    """Calls are compared one by one, so none may be skipped."""

    def skip_quiet_loop(machine: Machine, activation: Activation) -> None:
        blocks = [machine.program.function.blocks[label] for label in activation.loop.blocks]
        calls = [each for block in blocks for each in block.instructions if each.op in ("call", "invoke")]
        if any(is_observable(each) or not intrinsic_of(each) for each in calls):
            activation.skip_at, machine.path = _NEVER, []
        else:
            skip(machine, activation)

    return skip_quiet_loop


def last_block(machine: Machine) -> str:
    return max(machine.visits, key=machine.visits.__getitem__)


def _result(machine: Machine) -> str | None:
    """What a run returned, or nothing if that is void or not modelled."""
    operands = machine.program.function.blocks[last_block(machine)].terminator.operands
    if not operands or operands[0].width is None or operands[0].value == "undef":
        return None
    return spell(Moment(machine, machine.snapshot()).operand(operands[0]))


def outcome(machine: Machine) -> str:
    """How a run ended, as a verb phrase."""
    if machine.ending is Ending.RETURNED:
        return " ".join(filter(None, ["returns", _result(machine)]))
    if machine.ending is Ending.STOPPED:
        return f"stays in {machine.reason}"
    hangs = any(stays[-1].count is None for stays in machine.history.values())
    return NEVER_RETURNS if hangs or machine.ending is Ending.ENDLESS else UNDEFINED


def _compare_endings(before: Machine, after: Machine, world: Follower) -> None:
    if after.ending is Ending.INCONCLUSIVE:
        return
    if world.next_call is not None:
        world.require_needed(world.next_call)
        raise Differs(outcome(after), str(world.next_call))
    if before.ending is None or not before.ending.is_valid:
        return
    if after.ending is not before.ending:
        raise Differs(outcome(after), outcome(before))
    if before.ending is Ending.RETURNED:
        wanted, actual = _result(before), _result(after)
        if wanted not in (None, "poison") and actual not in (None, wanted):
            world.report(Differs(outcome(after), outcome(before), actual == "poison"))
        world.compare_memory(before.world.memory.take_recent(), "when it returns")
