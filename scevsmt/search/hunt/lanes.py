"""Run a function on many inputs at once, and keep every moment of those runs.

This only points at suspects: it cuts long runs short and takes every address to be valid.
"""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from operator import itemgetter
from random import Random
from typing import NamedTuple

import numpy as np

from ...interpret.program import can_be_stopped
from ...interpret.world import corner_values
from ...ir.flow import Loop
from ...ir.function import Function, Instruction, Operand
from ...results import Witness
from ...semantics.calls import has_last_iteration, intrinsic_of
from ...semantics.intrinsics import COMPUTED
from ...semantics.state import Unsupported
from .generator import constant
from .kernels import MAX_ITERATIONS, POISON, Array, Kernel, array_type, instruction_step

ALL_INPUTS, WIDE_SAMPLES = 512, 24
WIDE_ITERATIONS, MAX_STEPS = 10, 250
_OUTSIDE = frozenset({"argument", "global", "alloca", "load", "freeze", "opaque"})
# A moment is a visit's number times this, plus a position in the block.
TICKS = 1 << 20
FOR_EVER = 1 << 60
Reader = Callable[[list[Array]], Array]


@lru_cache(maxsize=256)
def _inputs(widths: tuple[int, ...], limit: int) -> list[Array]:
    """Every combination of values if there are few, and else a sample that favours the corners."""
    sizes = [1 << width for width in widths]
    if prod(sizes) <= limit:
        columns = [each.ravel().tolist() for each in np.indices(sizes)]
    else:
        random = Random(0)
        columns = [
            [
                random.choice(corner_values(width)) if i % 4 == 0 else constant(random, width) % size
                for i in range(limit)
            ]
            for width, size in zip(widths, sizes)
        ]
    return [np.array(column, array_type(width)) for column, width in zip(columns, widths)]


class Inputs:
    """What each lane gives a function from outside."""

    def __init__(self, function: Function) -> None:
        values = [each for each in function.definitions.values() if each.width is not None]
        self.is_wide = any(array_type(each.width) is object for each in values if each.op != "global")
        self._free = [each for each in values if _is_from_outside(each) and not each.is_pointer]
        widths = tuple([each.width for each in self._free if isinstance(each.width, int)])
        columns = _inputs(widths, WIDE_SAMPLES if self.is_wide else ALL_INPUTS)
        self.size = len(columns[0]) if columns else 1
        self.columns = {each.name: column for each, column in zip(self._free, columns)}
        for i, pointer in enumerate([each for each in values if each.is_pointer], 1):
            self.columns[pointer.name] = (
                (i << 16) % (1 << pointer.width) if isinstance(pointer.width, int) else 0
            )

    def witness(self, lane: int) -> Witness:
        chosen = {each: int(self.columns[each.name][lane]) for each in self._free}
        return Witness(
            inputs={str(each.name): value for each, value in chosen.items() if each.op == "argument"},
            choices={str(each.name): [value] for each, value in chosen.items() if each.op != "argument"},
        )


class Visit(NamedTuple):
    """`lanes` entered a block or took an edge, and `registers` are as the block left them."""

    number: int
    lanes: Array
    registers: list[Array]


class _Edge(NamedTuple):
    """A move has the slots of a phi and of its incoming value, and whether they are wide."""

    target: str
    is_taken: Reader | None
    moves: list[tuple[int, int, bool]]
    visits: list[Visit]


class _Block(NamedTuple):
    """For each instruction: its slot, its value, whether the run goes on, and its position if it may stop."""

    code: list[tuple[int, Reader | None, Reader | None, int | None]]
    edges: list[_Edge]
    visits: list[Visit]


class Lanes:
    """A register holds an array, or one number for all lanes. A loop's is its iteration's number.

    Only phis and iteration numbers are written under a mask. Any other value is computed in every lane,
    which changes nothing in a lane that waits, since the operands there are as they were.
    """

    def __init__(self, function: Function, inputs: Inputs | None = None) -> None:
        if function.flow.irreducible:
            raise Unsupported("a cycle that is no natural loop")
        self.function, self.inputs = function, inputs or Inputs(function)
        self.slots = {name: i for i, name in enumerate([*function.definitions, *function.flow.loops])}
        self._registers: list[Array] = [None] * len(self.slots)
        self._zero = self._hold(0)
        # By block and successor, or `None` for the block itself.
        self.visits: dict[tuple[str, str | None], list[Visit]] = {}
        self._blocks: dict[str, _Block] = {}
        self._waiting: dict[str, Array] = {function.entry: np.ones(self.inputs.size, bool)}
        # The last moment at which each lane's run could have ended without undefined behaviour.
        self.ends = np.full(self.inputs.size, -1)
        # The lanes that were still in a loop when it was cut short.
        self.unfinished = np.zeros(self.inputs.size, bool)
        self._steps = 0
        self._run(None)

    @property
    def misses_long_runs(self) -> bool:
        """Whether a loop's counter has more values than the lanes follow."""
        phis = [phi for header in self.function.flow.loops for phi in self.function.blocks[header].phis]
        return self.inputs.is_wide or any(
            isinstance(phi.width, int) and 1 << phi.width > MAX_ITERATIONS for phi in phis
        )

    def value_at(self, visit: Visit, operand: Operand) -> Array:
        slot = self.slots.get(operand.name or "")
        return _constant(operand) if slot is None or operand.width is None else visit.registers[slot]

    def _hold(self, value: Array) -> int:
        self._registers.append(value)
        return len(self._registers) - 1

    def _slot_of(self, operand: Operand) -> int:
        slot = self.slots.get(operand.value) if isinstance(operand.value, str) else None
        return self._hold(_constant(operand)) if slot is None else slot

    def _reader(self, kernel: Kernel | None, slots: list[int]) -> Reader | None:
        if kernel is None:
            return None
        run, read = kernel.run, [slots[i] for i in kernel.reads]
        if (
            kernel.table is not None
            and len(read) == 2
            and type(literal := self._registers[read[1]]) is int
            and read[1] >= len(self.slots)
        ):
            # Most second operands are constants, and numpy indexes one dimension far faster than two.
            run, read = kernel.table[:, literal].__getitem__, read[:1]
        if len(read) < 2:
            return (lambda registers: run(registers[read[0]])) if read else lambda _: run()
        pick = itemgetter(*read)
        return lambda registers: run(*pick(registers))

    def _compile(self, label: str) -> _Block:
        function, block = self.function, _Block([], [], self.visits.setdefault((label, None), []))
        for each in function.blocks[label].instructions:
            if each.op == "phi":
                continue
            step, operands = instruction_step(each, function)
            slots = [self._slot_of(operand) for operand in operands]
            slots.append(self._hold(self.inputs.columns.get(each.name, POISON)))
            stops = each.index if each.op == "call" and can_be_stopped(each, function) else None
            value = self._reader(step.value, slots) if each.name else None
            if value or step.goes_on or stops is not None:
                block.code.append(
                    (self.slots.get(each.name or "", 0), value, self._reader(step.goes_on, slots), stops)
                )
        for target, kernel in zip(dict.fromkeys(each.labels), step.branches):
            visits = self.visits.setdefault((label, target), [])
            block.edges.append(_Edge(target, self._reader(kernel, slots), self._moves(label, target), visits))
        return block

    def _moves(self, source: str, target: str) -> list[tuple[int, int, bool]]:
        moves = []
        for phi in self.function.blocks[target].phis:
            if phi.width is not None:
                operand = phi.operands[phi.labels.index(source)]
                moves.append(
                    (self.slots[str(phi.name)], self._slot_of(operand), array_type(phi.width) is object)
                )
        loop = self.function.flow.loops.get(target)
        if loop is not None and source not in loop.blocks:
            moves.append((self.slots[target], self._zero, False))
        return moves

    def _run(self, loop: Loop | None) -> None:
        """One pass over the function, or one iteration of a loop."""
        flow, waiting = self.function.flow, self._waiting
        for label in loop.blocks if loop else flow.order:
            if label in waiting:
                inner = flow.innermost[label]
                if inner is loop:
                    self._visit(label, waiting.pop(label))
                elif inner is not None:
                    self._loop(inner)

    def _loop(self, loop: Loop) -> None:
        widths = [phi.width for phi in self.function.blocks[loop.header].phis if isinstance(phi.width, int)]
        limit = (
            WIDE_ITERATIONS if self.inputs.is_wide else min((1 << max(widths, default=1)) + 2, MAX_ITERATIONS)
        )
        slot, registers = self.slots[loop.header], self._registers
        for iteration in range(1, limit + 1):
            self._run(loop)
            if loop.header not in self._waiting:
                return
            registers[slot] = np.where(self._waiting[loop.header], iteration, registers[slot])
            if self._steps > MAX_STEPS:
                break
        unfinished = self._waiting.pop(loop.header)
        self.unfinished |= unfinished
        if self._steps <= MAX_STEPS and not has_last_iteration(loop, self.function):
            self.ends[unfinished] = FOR_EVER

    def _visit(self, label: str, lanes: Array) -> None:
        block = self._blocks.get(label) or self._blocks.setdefault(label, self._compile(label))
        registers, entered = self._registers, lanes
        self._steps += 1
        for slot, value, goes_on, stops in block.code:
            if stops is not None:
                self.ends[lanes] = self._steps * TICKS + stops
            if goes_on:
                lanes = lanes & goes_on(registers)
            if value:
                registers[slot] = value(registers)
        before = registers.copy()
        block.visits.append(Visit(self._steps, entered, before))
        if not block.edges:
            self.ends[lanes] = FOR_EVER
        for target, is_taken, moves, visits in block.edges:
            taken = lanes & is_taken(before) if is_taken else lanes
            if np.count_nonzero(taken):
                visits.append(Visit(self._steps, taken, before))
                for slot, source, is_wide in moves:
                    new, old = (
                        np.asarray(before[source], object) if is_wide else before[source],
                        registers[slot],
                    )
                    registers[slot] = new if old is None or old is new else np.where(taken, new, old)
                self._waiting[target] = self._waiting[target] | taken if target in self._waiting else taken


def _constant(operand: Operand) -> int:
    if isinstance(operand.value, int) and isinstance(operand.width, int):
        return operand.value % (1 << operand.width)
    return POISON


def _is_from_outside(each: Instruction) -> bool:
    if each.op in ("call", "invoke"):
        return intrinsic_of(each) not in COMPUTED
    return each.op in _OUTSIDE
