"""Try probes on every moment of a function's runs in lanes."""

import numpy as np

from ...results import Witness
from ...scev.expr import Expr
from ...scev.scope import Point
from ...semantics.probes import Probe
from ...semantics.state import Unsupported
from .kernels import POISON, Array, array_type, operator_kernel, probe_kernel
from .lanes import FOR_EVER, TICKS, Lanes, Visit


class _Moments:
    """The visits to one point, end to end, in the lanes whose runs could end well after it."""

    def __init__(self, lanes: Lanes, visits: list[Visit], position: int) -> None:
        self._lanes, self._visits = lanes, visits
        times = np.array([[visit.number * TICKS + position] for visit in visits])
        self._counted = np.array([visit.lanes for visit in visits]) & (times <= lanes.ends)
        self.places = self._counted.ravel().nonzero()[0]
        self._values: dict[Expr | str, Array] = {}

    def value(self, expr: Expr | str) -> Array:
        """Of an expression, or for a loop its iteration's number."""
        value = self._values.get(expr)
        if value is None:
            value = self._values[expr] = self._evaluate(expr)
        return value

    def _evaluate(self, expr: Expr | str) -> Array:
        if isinstance(expr, str):
            return self._column(expr, np.int64)
        if expr.op == "name":
            return self._column(expr.data, array_type(expr.width))
        if expr.op == "const" and isinstance(expr.width, int):
            return expr.data % (1 << expr.width)
        kernel, inputs = operator_kernel(expr, self._lanes.function), (*expr.args, expr.data)
        return kernel.run(*[self.value(inputs[i]) for i in kernel.reads])

    def _column(self, name: str, kind: type) -> Array:
        slot = self._lanes.slots[name]
        rows = np.empty(self._counted.shape, kind)
        if (first := self._visits[0].registers[slot]) is self._visits[-1].registers[slot]:
            if first is None:
                raise Unsupported(name)
            rows[:] = first
        else:
            for i, visit in enumerate(self._visits):
                rows[i] = POISON if visit.registers[slot] is None else visit.registers[slot]
        return rows.take(self.places)


class Prober:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._moments: dict[Point, _Moments] = {}

    def _at(self, point: Point) -> _Moments | None:
        """Only a call that may not return tells two points of a block apart."""
        visits = self._lanes.visits.get((point.block, point.successor))
        if not visits:
            return None
        calls = self._lanes.function.blocks[point.block].instructions[: point.position]
        position = max([each.index + 1 for each in calls if each.op == "call"], default=0)
        point = Point(point.block, position, point.successor)
        if point not in self._moments:
            self._moments[point] = _Moments(self._lanes, visits, position)
        return self._moments[point] if len(self._moments[point].places) else None

    def failing_inputs(self, probe: Probe) -> Witness | None:
        """The inputs on which the probe seems to fail soonest."""
        moments, lanes = self._at(probe.point), self._lanes
        # Lanes do not keep track of which blocks ran in an iteration.
        if moments is None or probe.test == "value-if-ran":
            return None
        kernel, inputs = probe_kernel(probe, lanes.function)
        fails = kernel.run(*[moments.value(inputs[i]) for i in kernel.reads])
        if np.count_nonzero(fails) and probe.shown_by is not None:
            width = lanes.function.definitions[probe.shown_by].width
            fails = fails & (moments.value(Expr("name", (), probe.shown_by, width)) != POISON)
        if not np.count_nonzero(fails):
            return None
        failing = moments.places[np.broadcast_to(fails, moments.places.shape)] % lanes.inputs.size
        # A run that needs no call to stop it makes the plainer witness.
        return lanes.inputs.witness(failing[np.argmax(lanes.ends[failing] == FOR_EVER)])
