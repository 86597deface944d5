"""Facts that hold of every run which has no undefined behaviour and meets the assumptions."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from ..ir.function import Instruction
from ..scev.scope import Point
from ..semantics.judge import judge
from ..semantics.probes import Probe
from ..semantics.state import Unsupported
from ..terms.term import (
    FALSE,
    TRUE,
    Role,
    Term,
    conjuncts,
    variables,
)
from .frames import Frame, Run

_MAY_BE_UNDEFINED = frozenset(
    {"argument", "global", "alloca", "load", "store", "call", "invoke", "callbr", "br", "switch", "ret"}
    | {"unreachable", "udiv", "sdiv", "urem", "srem"}
)


class Kind(Enum):
    CONTROL = "a condition that was tested, an assumption or a lemma"
    DEFINEDNESS = "the absence of undefined behaviour"


class Fact(NamedTuple):
    guard: Term
    statement: Term
    kind: Kind


class FactIndex:
    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self.facts: list[Fact] = []
        self.by_variable: dict[Term | None, list[Fact]] = {}
        self.add(facts)

    def add(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self.facts.append(fact)
            for term in variables(fact.statement) or (None,):
                self.by_variable.setdefault(term, []).append(fact)


def facts_of(guard: Term, statement: Term, kind: Kind) -> list[Fact]:
    return [] if guard is FALSE else [Fact(guard, part, kind) for part in conjuncts(statement)]


def _kind_of_test(test: Term) -> Kind:
    """That an iteration is not past the last is seldom needed, and would bring in the whole last frame."""
    is_bound = test.op == "or" and test.args[0].op == "flag" and test.args[0].data.role is Role.ITERATION
    return Kind.DEFINEDNESS if is_bound else Kind.CONTROL


def probe_facts(probe: Probe, frame: Frame) -> list[Fact]:
    """That the probe does not fail, in a frame of its own loop."""
    fails = judge(probe, frame).fails
    return facts_of(frame.passes(probe.point), ~fails, Kind.CONTROL)


class Knowledge:
    """What is known of one symbolic run. `lemmas` are the probes of claims that have been proved of it."""

    def __init__(self, run: Run, assumptions: Sequence[Probe]) -> None:
        self.run, self.assumptions = run, assumptions
        # The smallest constant bound that is known on each loop's count.
        self.bounds: dict[str, int] = {}
        self.lemma_count = 0
        self._probes: dict[object, list[Probe]] = {}
        self._indexes: dict[Frame, tuple[FactIndex, int]] = {}
        self._implied: dict[Term, tuple[set[Term], FactIndex]] = {}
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
                            reached = frame.passes(Point(label, instruction.index + index))
                            yield from self._defined(instruction, reached, undefined)

    @staticmethod
    def _defined(instruction: Instruction, reached: Term, undefined: Term) -> list[Fact]:
        if undefined is TRUE:
            return [Fact(TRUE, ~reached, Kind.DEFINEDNESS)]
        is_stated = instruction.op in ("call", "argument", "global", "alloca") and instruction.width is None
        return facts_of(reached, ~undefined, Kind.CONTROL if is_stated else Kind.DEFINEDNESS)

    def implied_by(self, condition: Term) -> tuple[set[Term], FactIndex]:
        """Each part of a conjunction, nested conjunctions included, and its leaves as facts."""
        if condition not in self._implied:
            leaves = conjuncts(condition)
            parts, stack = set(leaves), [condition]
            while stack:
                part = stack.pop()
                if part.op == "and" and part not in parts:
                    parts.add(part)
                    stack += part.args
            self._implied[condition] = (
                parts,
                FactIndex(Fact(TRUE, leaf, _kind_of_test(leaf)) for leaf in leaves),
            )
        return self._implied[condition]
