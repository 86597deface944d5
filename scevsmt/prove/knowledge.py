"""Facts that hold of every run which has no undefined behaviour and meets the assumptions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..ir.function import Instruction
from ..scev.scope import Point
from ..semantics.calls import intrinsic_of
from ..semantics.judge import judge
from ..semantics.probes import Probe
from ..semantics.state import Unsupported
from ..terms.term import FALSE, TRUE, Term
from .facts import Fact, FactIndex, Kind, Tests, always, facts_of
from .frames import Frame, Run

_MAY_BE_UNDEFINED = frozenset(
    {"argument", "global", "alloca", "load", "store", "call", "invoke", "callbr", "br", "switch", "ret"}
    | {"unreachable", "udiv", "sdiv", "urem", "srem"}
)


def probe_facts(probe: Probe, frame: Frame) -> list[Fact]:
    """That the probe does not fail, in a frame of its own loop."""
    fails = judge(probe, frame).fails
    return facts_of(partial(frame.passes, probe.point), ~fails, Kind.CONTROL, frame.run.place(probe.point))


class Knowledge:
    """What is known of one symbolic run. `lemmas` are the probes of claims that have been proved of it."""

    def __init__(self, run: Run, assumptions: Sequence[Probe]) -> None:
        self.run, self.assumptions = run, assumptions
        # The smallest constant bound that is known on each loop's count.
        self.bounds: dict[str, int] = {}
        self.lemma_count = 0
        self._probes: dict[object, list[Probe]] = {}
        self._indexes: dict[Frame, tuple[FactIndex, int]] = {}
        self.tests = Tests()
        self._blocks: dict[object, list[str]] = {}
        for label, loop in run.flow.innermost.items():
            self._blocks.setdefault(loop, []).append(label)
        self.learn(assumptions)

    def learn(self, probes: Iterable[Probe]) -> None:
        for probe in probes:
            self.lemma_count += 1
            count = (
                probe.statement.args[0] if probe.test == "bound" and len(probe.expressions()) == 1 else None
            )
            if count is not None and count.op == "const" and count.data >= 0:
                self.bounds[probe.point.block] = min(
                    self.bounds.get(probe.point.block, count.data), count.data
                )
            self._probes.setdefault(self.run.flow.innermost[probe.point.block], []).append(probe)

    def about(self, frame: Frame) -> FactIndex:
        index, done = self._indexes.get(frame) or (FactIndex(self._definedness(frame)), 0)
        probes = self._probes.get(frame.loop, [])
        for probe in probes[done:]:
            try:
                index.add(probe_facts(probe, frame))
            except Unsupported:
                if probe in self.assumptions:
                    raise
        self._indexes[frame] = index, len(probes)
        return index

    def _definedness(self, frame: Frame) -> Iterator[Fact]:
        for label in self._blocks[frame.loop]:
            for instruction in self.run.function.blocks[label].instructions:
                if instruction.op in _MAY_BE_UNDEFINED:
                    effect = frame.effect(instruction)
                    for undefined, index in ((effect.undefined, 0), (effect.undefined_after, 1)):
                        if undefined is not FALSE:
                            point = Point(label, instruction.index + index)
                            yield from self._defined(instruction, frame, point, undefined)

    def _defined(self, instruction: Instruction, frame: Frame, point: Point, undefined: Term) -> list[Fact]:
        place = self.run.place(point)
        if undefined is TRUE:
            return [Fact(always, ~frame.passes(point), Kind.DEFINEDNESS, place)]
        is_stated = intrinsic_of(instruction) == "assume"
        kind = Kind.CONTROL if is_stated else Kind.BRANCH if instruction.labels else Kind.DEFINEDNESS
        return facts_of(partial(frame.passes, point), ~undefined, kind, place)
