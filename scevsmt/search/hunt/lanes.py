"""Run a function on many inputs at once, and then try probes on every moment of those runs.

This only points at suspects: it cuts long runs short and takes every address to be valid.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...interpret.program import can_be_stopped
from ...interpret.world import corner_values
from ...ir.flow import Loop
from ...ir.function import Function, Instruction, Operand
from ...results import Witness
from ...semantics.calls import has_last_iteration, intrinsic_of
from ...semantics.intrinsics import COMPUTED
from ...semantics.probes import Probe
from ...semantics.state import Unsupported
from .generator import constant
from .kernels import Key, instruction_kernel, probe_kernel

Array = Any
ALL_INPUTS, SAMPLES, WIDE_SAMPLES = 512, 512, 24
NARROW_BITS = 24
MAX_ITERATIONS, WIDE_ITERATIONS, MAX_STEPS = 66, 10, 250
_OUTSIDE = frozenset({"argument", "global", "alloca", "load", "freeze", "opaque"})
# A moment is a visit's number times this, plus a position in the block.
_TICKS = 1 << 20
_FOR_EVER = 1 << 60


@lru_cache(maxsize=256)
def _inputs(widths: tuple[int, ...], is_wide: bool) -> list[Array]:
    """Every combination of values if there are few, and else a sample that favours the corners."""
    sizes = [1 << width for width in widths]
    if prod(sizes) <= (WIDE_SAMPLES if is_wide else ALL_INPUTS):
        columns = [each.ravel().tolist() for each in np.indices(sizes)]
    else:
        random = Random(0)
        columns = [
            [
                random.choice(corner_values(width)) if i % 4 == 0 else constant(random, width) % size
                for i in range(WIDE_SAMPLES if is_wide else SAMPLES)
            ]
            for width, size in zip(widths, sizes)
        ]
    return [np.array(column, object if is_wide else np.int64) for column in columns]


class _Visit(NamedTuple):
    number: int
    lanes: Array
    values: dict[Key, Array]


class _Moments:
    """The visits to one point, end to end, in the lanes whose runs could end well after it."""

    def __init__(self, visits: list[_Visit], position: int, ends: Array) -> None:
        self._visits = visits
        times = np.array([visit.number * _TICKS + position for visit in visits])
        counted = np.array([visit.lanes for visit in visits]) & (times[:, None] <= ends)
        self.places = counted.ravel().nonzero()[0]
        self._columns: dict[Key, Array] = {}

    def column(self, key: Key) -> Array:
        if key not in self._columns:
            self._columns[key] = np.concatenate([visit.values[key] for visit in self._visits])[self.places]
        return self._columns[key]


class Lanes:
    """Only phis and iteration numbers are written under a mask. Any other value is computed in every lane,
    which changes nothing in a lane that waits, since the operands there are as they were."""

    def __init__(self, function: Function) -> None:
        if function.flow.irreducible:
            raise Unsupported("a cycle that is no natural loop")
        self._function = function
        definitions = [each for each in function.definitions.values() if isinstance(each.width, int)]
        self._widths = {str(each.name): each.width for each in definitions if isinstance(each.width, int)}
        self._is_wide = any(isinstance(width, int) and width > NARROW_BITS for width in function.widths())
        self._free = [each for each in definitions if _is_from_outside(each) and not each.is_pointer]
        columns = _inputs(tuple(self._widths[str(each.name)] for each in self._free), self._is_wide)
        self._size = len(columns[0]) if columns else 1
        self._zeros = np.zeros(self._size, object if self._is_wide else np.int64)
        self._none = np.zeros(self._size, bool)
        self._values: dict[Key, Array] = {("outside", e.name): c for e, c in zip(self._free, columns)}
        for i, pointer in enumerate([each for each in definitions if each.is_pointer], 1):
            self._values["outside", pointer.name] = self._zeros + (i << 16)
        self._code = {label: list(self._compile(label)) for label in function.flow.order}
        self._visits: dict[tuple[str, str | None], list[_Visit]] = {}
        self._moments: dict[tuple[str, int, str | None], _Moments] = {}
        self._waiting: dict[str, Array] = {function.entry: ~self._none}
        # The last moment at which each lane's run could have ended without undefined behaviour.
        self._ends = np.full(self._size, -1)
        self._steps = 0
        self._run(None)

    def _compile(self, label: str) -> Iterator[tuple[Instruction, Any, list[Key], bool]]:
        for each in self._function.blocks[label].instructions:
            if each.op != "phi":
                kernel, leaves = instruction_kernel(each, self._function, self._is_wide)
                stops = each.op == "call" and can_be_stopped(each, self._function)
                yield each, kernel.run, [(role, leaves[i]) for role, i in kernel.reads], stops

    def _run(self, loop: Loop | None) -> None:
        """One pass over the function, or one iteration of a loop."""
        flow = self._function.flow
        for label in loop.blocks if loop else flow.order:
            if label in self._waiting:
                inner = flow.innermost[label]
                if inner is loop:
                    self._block(label, self._waiting.pop(label))
                elif inner is not None:
                    self._loop(inner)

    def _loop(self, loop: Loop) -> None:
        phis = self._function.blocks[loop.header].phis
        period = 1 << max([self._widths.get(str(phi.name), 1) for phi in phis], default=1)
        for _ in range(WIDE_ITERATIONS if self._is_wide else min(period + 2, MAX_ITERATIONS)):
            self._run(loop)
            if loop.header not in self._waiting:
                return
            if self._steps > MAX_STEPS:
                break
        unfinished = self._waiting.pop(loop.header)
        if self._steps <= MAX_STEPS and not has_last_iteration(loop, self._function):
            self._ends[unfinished] = _FOR_EVER

    def _block(self, label: str, lanes: Array) -> None:
        values, entered = self._values, lanes
        self._steps += 1
        for each, run, reads, stops in self._code[label]:
            wrong, *outputs = run(*[values[key] for key in reads])
            if stops:
                self._ends[lanes] = self._steps * _TICKS + each.index
            if wrong is not None:
                lanes = lanes > wrong
            if outputs and not each.labels:
                bits, poison = outputs
                values["bits", each.name] = bits if _is_column(bits) else self._zeros + bits
                values["poison", each.name] = (
                    self._none if poison is None else poison if _is_column(poison) else self._none | poison
                )
        snapshot = values.copy()
        self._visits.setdefault((label, None), []).append(_Visit(self._steps, entered, snapshot))
        if not each.labels:
            self._ends[lanes] = _FOR_EVER
        for target, condition in zip(dict.fromkeys(each.labels), outputs):
            if condition is not None and np.count_nonzero(taken := lanes & condition):
                self._visits.setdefault((label, target), []).append(_Visit(self._steps, taken, snapshot))
                self._enter(label, target, taken, snapshot)

    def _incoming(self, operand: Operand, width: int, before: dict[Key, Array]) -> tuple[Array, Array]:
        if isinstance(operand.value, int):
            return self._zeros + operand.value % (1 << width), self._none
        if operand.name is None:
            return self._zeros, ~self._none
        return before["bits", operand.value], before["poison", operand.value]

    def _enter(self, source: str, target: str, lanes: Array, before: dict[Key, Array]) -> None:
        values, changes = self._values, []
        for phi in self._function.blocks[target].phis:
            if isinstance(phi.width, int):
                bits, poison = self._incoming(phi.operands[phi.labels.index(source)], phi.width, before)
                changes += [(("bits", phi.name), bits), (("poison", phi.name), poison)]
        if loop := self._function.flow.loops.get(target):
            key: Key = ("iteration", target)
            changes.append((key, values[key] + 1 if source in loop.blocks else self._zeros))
        for key, new in changes:
            old = values.get(key, new)
            values[key] = new if old is new else np.where(lanes, new, old)
        self._waiting[target] = self._waiting[target] | lanes if target in self._waiting else lanes

    def failing_inputs(self, probe: Probe) -> Witness | None:
        """The inputs on which the probe seems to fail soonest."""
        block, position, successor = point = probe.point
        if (block, successor) not in self._visits:
            return None
        if point not in self._moments:
            self._moments[point] = _Moments(self._visits[block, successor], position, self._ends)
        moments = self._moments[point]
        if not len(moments.places):
            return None
        kernel, leaves = probe_kernel(probe, self._function, self._is_wide)
        (fails,) = kernel.run(
            *[
                leaves[i] if role == "literal" else moments.column((role, leaves[i]))
                for role, i in kernel.reads
            ]
        )
        if fails is None or not np.count_nonzero(fails):
            return None
        failing = moments.places[np.broadcast_to(fails, moments.places.shape)] % self._size
        # A run that needs no call to stop it makes the plainer witness.
        lane = failing[np.argmax(self._ends[failing] == _FOR_EVER)]
        chosen = {each: int(self._values["outside", each.name][lane]) for each in self._free}
        return Witness(
            inputs={str(each.name): value for each, value in chosen.items() if each.op == "argument"},
            choices={str(each.name): [value] for each, value in chosen.items() if each.op != "argument"},
        )


def _is_column(value: Array) -> bool:
    return type(value) is np.ndarray and value.ndim == 1


def _is_from_outside(each: Instruction) -> bool:
    if each.op in ("call", "invoke"):
        return intrinsic_of(each) not in COMPUTED
    return each.op in _OUTSIDE
