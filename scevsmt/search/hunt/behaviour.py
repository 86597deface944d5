"""Compare what a function and its changed version do, on all the inputs of the lanes at once."""

from collections.abc import Iterator
from dataclasses import replace
from zlib import crc32

import numpy as np

from ...interpret.program import can_be_stopped, is_observable
from ...interpret.reach import object_of
from ...ir.function import Function, Instruction
from ...results import Witness
from .kernels import POISON, Array
from .lanes import FOR_EVER, Lanes, Visit

# Values of any width are compared by their residues.
_PRIME = (1 << 31) - 1


class _Behaviour:
    """`calls` is a digest of each lane's calls, and `stops` counts those that might not have returned.
    `at_stop` is the digest at the last of these, or with `last_stops` at the one of that number."""

    def __init__(self, lanes: Lanes, last_stops: Array = None) -> None:
        self._lanes, function = lanes, lanes.function
        self.returns = (lanes.ends == FOR_EVER) & ~lanes.unfinished
        self.calls = self.stops = self.at_stop = np.zeros(lanes.inputs.size, np.int64)
        # The result, and the last value that was stored to each object.
        self.left: dict[str | None, Array] = {}
        for visit, each in self._events():
            if each.op == "call":
                self._call(visit, each, last_stops)
            else:
                place = object_of(each, function) if each.op == "store" else "the result"
                value = self._residue(visit, each, -1)
                self.left[place] = np.where(visit.lanes, value, self.left.get(place, POISON))

    def _events(self) -> list[tuple[Visit, Instruction]]:
        events = [
            (visit, each)
            for each in self._lanes.function.instructions()
            if (each.op == "call" and is_observable(each)) or (each.op in ("store", "ret") and each.operands)
            for visit in self._lanes.visits.get((each.block, None), ())
        ]
        return sorted(events, key=lambda event: event[0].number)

    def _residue(self, visit: Visit, each: Instruction, position: int) -> Array:
        value = self._lanes.value_at(visit, each.operands[position])
        return np.where(value == POISON, POISON, np.asarray(value % _PRIME, np.int64))

    def _call(self, visit: Visit, call: Instruction, last_stops: Array) -> None:
        digest = self.calls
        for part in (
            crc32(call.detail.encode()),
            *[self._residue(visit, call, i) for i in range(len(call.operands))],
        ):
            digest = (digest * 65_599 + part) % _PRIME
        self.calls = np.where(visit.lanes, digest, self.calls)
        if can_be_stopped(call, self._lanes.function):
            self.stops = self.stops + visit.lanes
            counted = visit.lanes if last_stops is None else visit.lanes & (self.stops == last_stops)
            self.at_stop = np.where(counted, self.calls, self.at_stop)


def differing_inputs(before: Lanes, changed: Function) -> Iterator[Witness]:
    """An input for each way in which the changed function seems to do what the original may not."""
    after = Lanes(changed, before.inputs)
    old = _Behaviour(before)
    new = _Behaviour(after, old.stops)
    differs = ~new.returns | (new.calls != old.calls)
    for place, value in old.left.items():
        differs |= (value != POISON) & (value != new.left.get(place, POISON))
    hangs = before.unfinished & (before.ends == FOR_EVER) & (not before.misses_long_runs)
    for lanes in (old.returns & differs, hangs & ~after.unfinished):
        if lanes.any():
            yield before.inputs.witness(lanes.argmax())
    # What goes wrong later in the original does not count if a call ends the run first.
    stopped = (new.at_stop != old.at_stop) & ~(after.unfinished & (new.stops < old.stops))
    if stopped.any():
        lane = stopped.argmax()
        yield replace(before.inputs.witness(lane), stop=int(old.stops[lane]) - 1)
