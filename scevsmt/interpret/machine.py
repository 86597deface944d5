"""Run a program from a witness, block by block, to its end."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Protocol

from ..ir.flow import Loop
from ..ir.function import Instruction
from ..results import Witness
from ..semantics.calls import must_progress
from ..semantics.probes import Probe
from .memory import Unmodelled
from .program import Program
from .world import MAX_BLOCK_BYTES, Answer, Improviser, World

STEPS_BEFORE_SKIPPING = 1100
NEST_STEPS_BEFORE_SKIPPING = 300
BYTES_A_STEP = 16


class Ending(Enum):
    RETURNED = "returned"
    STOPPED = "stopped in a call"
    ENDLESS = "endless"
    UNDEFINED = "undefined behaviour"
    EXCLUDED = "breaks an assumption"
    INCONCLUSIVE = "inconclusive"

    @property
    def is_valid(self) -> bool:
        return self in (Ending.RETURNED, Ending.STOPPED, Ending.ENDLESS)


@dataclass
class Activation:
    """One stay in a loop. `count` is the backedges taken so far, or `None` once it is known to be endless."""

    loop: Loop
    ordinal: int
    count: int | None = 0
    seen: dict[object, int] = field(default_factory=dict)
    recent: list[tuple[int, ...]] = field(default_factory=list)
    skip_at: int = STEPS_BEFORE_SKIPPING


@dataclass(frozen=True)
class Snapshot:
    bits: list[int]
    poison: list[bool]
    iterations: list[int]
    visits: dict[str, int]
    activations: dict[str, Activation]


@dataclass(frozen=True)
class Failure:
    probe: Probe
    weak: bool
    snapshot: Snapshot
    calls: int


class Observer(Protocol):
    def leave(self, source: str, target: str | None) -> None: ...


Skipper = Callable[["Machine", Activation], None]


class Machine:
    """One run. With `skip`, a long loop may be jumped over on a certificate."""

    def __init__(
        self,
        program: Program,
        witness: Witness,
        improviser: Improviser,
        finals: dict[str, list[Activation]] | None = None,
        world: World | None = None,
    ) -> None:
        self.program, self.objects, self.finals = program, program.objects, finals
        self.world = world or World(program.function, witness, improviser)
        self.bits, self.poison = [0] * len(program.slots), [True] * len(program.slots)
        self.iterations = [0] * len(program.loop_slots)
        self.stop = witness.stop
        self.calls = self.progress = self.steps = self._fuel = 0
        self.history: dict[str, list[Activation]] = {}
        self.visits: dict[str, int] = {}
        self.ending: Ending | None = None
        self.reason = ""
        self.undefined_at = 0  # the instruction's position in the last block
        self.failure: Failure | None = None
        # One entry for a failure that needs poison, if that came first, and one for a failure that does not.
        self.calls_at_failures: list[int] = []
        self.accelerated = False
        self._cycle_states: dict[object, int] = {}
        # The blocks run since a loop was last due for skipping, after a first empty name.
        self.path: list[str] = []
        self.observer: Observer | None = None

    def run(self, fuel: int, skip: Skipper | None = None) -> "Machine":
        self._fuel = fuel
        try:
            self._run(fuel, skip)
        except Unmodelled as error:
            self.ending, self.reason = Ending.INCONCLUSIVE, str(error)
        taint = self.world.taint
        if taint and (self.program.assumptions or self.ending in (Ending.UNDEFINED, Ending.EXCLUDED)):
            self.ending, self.reason = Ending.INCONCLUSIVE, taint
        return self

    def _run(self, fuel: int, skip: Skipper | None) -> None:
        step, flow = self.program.step, self.program.function.flow
        loops = flow.loops
        registers = (self.bits, self.poison, self.iterations, self)
        label = self.program.function.entry
        while self.ending is None:
            self.steps += 1
            if self.steps > fuel:
                self.ending = Ending.INCONCLUSIVE
                return
            self.visits[label] = self.steps
            if self.path:
                self.path.append(label)
            target = step(label)(*registers)
            if target is None:
                self.ending = self.ending or Ending.RETURNED
                if self.observer:
                    self.observer.leave(label, None)
                return
            step(label, target)(*registers)
            if target in loops and self.ending is None:
                self._at_header(loops[target], label, skip)
            elif flow.irreducible and flow.rank[target] <= flow.rank[label] and self.ending is None:
                self._in_cycle(target)
            label = target

    def _at_header(self, loop: Loop, source: str, skip: Skipper | None) -> None:
        slot = self.program.loop_slots[loop.header]
        history = self.history.setdefault(loop.header, [])
        if source not in loop.blocks:
            history.append(Activation(loop, len(history)))
            self.iterations[slot] = 0
            return
        activation = history[-1]
        k = activation.count = self.iterations[slot] = self.iterations[slot] + 1
        if k < 3:
            return
        if k == 3 and loop.children:
            # Iterations that hold loops of their own take longer, so skipping is tried sooner.
            activation.skip_at = NEST_STEPS_BEFORE_SKIPPING
        phis = self.phi_state(loop)
        if skip is not None and k + 6 > activation.skip_at:
            activation.recent.append((*phis, self.calls, self.progress))
            if k >= activation.skip_at:
                skip(self, activation)
                return
            self.path = [""]
        # Once the state repeats, so does everything after it.
        settled = self.failure is not None and not self.failure.weak
        period = self.program.periods[not settled]
        if loop.header in self.program.open_loops or k < period:
            return
        calls, world = 0 if self.stop is None else self.calls, self.world
        key = (phis, period and k % period, calls, world.memory.digest, *world.cursors.values())
        if key in activation.seen:
            self.never_ends(activation, self.progress > activation.seen[key])
        activation.seen[key] = self.progress

    def _in_cycle(self, label: str) -> None:
        """A cycle that is no natural loop has no header, so the whole state must repeat."""
        world, function = self.world, self.program.function
        calls = 0 if self.stop is None else self.calls
        key = (
            label,
            *self.bits,
            *self.poison,
            *self.iterations,
            calls,
            world.memory.digest,
            *world.cursors.values(),
        )
        if key in self._cycle_states:
            progresses = self.progress > self._cycle_states[key]
            self._hang(function.flow.innermost[label], progresses)
        self._cycle_states[key] = self.progress

    def phi_state(self, loop: Loop) -> tuple[int, ...]:
        """The header's phis, with -1 for poison."""
        slots = [self.program.slots[str(phi.name)] for phi in self.program.function.blocks[loop.header].phis]
        return tuple([-1 if self.poison[slot] else self.bits[slot] for slot in slots])

    def never_ends(self, activation: Activation, progresses: bool) -> None:
        activation.count = None
        self._hang(activation.loop, progresses)

    def _hang(self, loop: Loop | None, progresses: bool) -> None:
        function = self.program.function
        is_forbidden = "willreturn" in function.attributes or (
            must_progress(loop, function) and not progresses
        )
        self.ending = Ending.UNDEFINED if is_forbidden else Ending.ENDLESS

    def snapshot(self) -> Snapshot:
        current = {header: history[-1] for header, history in self.history.items()}
        return Snapshot(self.bits[:], self.poison[:], self.iterations[:], dict(self.visits), current)

    def witness(self) -> Witness:
        return replace(self.world.witness(), widths=self.program.widths)

    # The generated code calls what follows.

    def fail(self, probe: Probe, weak: bool) -> None:
        if self.failure is not None and (weak or not self.failure.weak):
            return
        needs_poison = weak or any(part.op == "is-poison" for part in probe.statement.walk())
        if self.world.taint and needs_poison and not self.program.is_exact(probe, self.world.dropped):
            return
        self.calls_at_failures.append(self.calls)
        self.failure = Failure(probe, bool(weak), self.snapshot(), self.calls)

    def transfer(self, instruction: Instruction, width: int, operands: list[Answer]) -> bool:
        """A `memset` or a copy costs fuel by its size."""
        self.steps += min(operands[2][0], MAX_BLOCK_BYTES) // BYTES_A_STEP
        if self.steps > self._fuel and operands[2][0] <= MAX_BLOCK_BYTES:
            raise Unmodelled("")
        return self.world.transfer(instruction, width, operands)

    def exclude(self) -> None:
        self.ending = Ending.EXCLUDED

    def undefined(self, position: int) -> None:
        self.ending, self.undefined_at = Ending.UNDEFINED, position

    def stopped(self, instruction: Instruction) -> None:
        self.ending, self.reason = Ending.STOPPED, str(instruction.detail)

    def give_up(self, reason: str) -> None:
        raise Unmodelled(reason)

    def ran(self, block: str) -> bool:
        loop = self.program.function.flow.innermost[block]
        return self.visits.get(block, 0) >= (self.visits[loop.header] if loop else 1)

    def final_iteration(self, loop: str) -> int:
        if self.finals is None:
            return 0
        count = self.finals[loop][self.history[loop][-1].ordinal].count
        return 4 * self.program.periods[1] if count is None else count


def run(
    program: Program,
    witness: Witness,
    fuel: int,
    improviser: Improviser | None = None,
    skip: Skipper | None = None,
    observe: Callable[[Machine], Observer] | None = None,
) -> Machine:
    """Run once, or twice if a probe needs to know how its loop ends."""
    finals = None
    while True:
        machine = Machine(program, witness, improviser or Improviser(), finals)
        machine.observer = observe(machine) if observe else None
        machine.run(fuel, skip)
        assert machine.ending is not None
        if finals is not None or not program.looks_ahead or not machine.ending.is_valid:
            return machine
        finals = machine.history
