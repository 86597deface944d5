"""Give the original function the control flow of the changed one, where that only has more blocks on edges.

Preheaders, dedicated exits and single latches are such blocks. Adding them changes no run.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..ir.function import Block, Function, Instruction, Operand
from ..semantics.calls import must_progress
from .obligation import Place
from .roles import Role, role_of
from .version import Version


class Unrelated(Exception):
    """The two functions differ in a way that no proof here covers. The message says how."""


@dataclass
class Side:
    """One version, with each block cut into stretches. Each stretch ends in an effect or the terminator."""

    version: Version
    roles: dict[Instruction, Role] = field(default_factory=dict)
    stretch: dict[Instruction, int] = field(default_factory=dict)
    effects: dict[str, list[Instruction]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.function = self.version.function
        for label in self.function.flow.order:
            effects = self.effects[label] = []
            for each in self.function.blocks[label].instructions:
                self.stretch[each] = len(effects)
                self.roles[each] = Role.READ if self.is_given(each) else role_of(each, self.version)
                effects += [each] * (self.roles[each] is Role.EFFECT)

    @cached_property
    def from_undef(self) -> set[str | int | None]:
        """`undef`, and the values that it reaches with no `freeze` on the way."""
        users: dict[str | int | None, list[str | None]] = {}
        for each, role in self.roles.items():
            if each.op != "freeze" and (role in (Role.COMPUTED, Role.PHI) or self.is_given(each)):
                for operand in each.operands:
                    users.setdefault(operand.value, []).append(each.name)
        found: set[str | int | None] = set()
        pending: list[str | None] = ["undef"]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += users.get(name, ())
        return found

    def sources(self, phi: Instruction) -> dict[str, Operand]:
        return {label: self.version.source_of(each) for label, each in self.version.incoming(phi).items()}

    def is_given(self, instruction: Instruction) -> bool:
        """Whether it is an argument, a global or a constant expression."""
        return instruction.block == self.function.entry and instruction.index < self.function.prologue_size


class Alignment:
    """Both sides have the same blocks and edges."""

    def __init__(self, before: Version, after: Version) -> None:
        self.before = Side(Version(before.module, _Splitter(before, after.function).function()))
        self.after = Side(after)
        self.flow = self.before.function.flow

    def end_of(self, block: str, successor: str | None = None) -> Place:
        return Place(block, len(self.before.effects[block]) - 1, successor)

    def namesake(self, new: Instruction) -> Instruction | None:
        """The original's value of that name and type, if it has been computed by then."""
        old = self.before.function.definitions.get(new.name or "")
        return (
            old
            if old is not None and self._may_stand_for(old, new) and self._is_available(old, new)
            else None
        )

    def twin_phi(self, new: Instruction) -> Instruction | None:
        """Its namesake, or else a phi with the same incoming names, or one that it is named after."""
        olds = [
            each for each in self.before.function.blocks[new.block].phis if self._may_stand_for(each, new)
        ]
        namesakes = [each for each in olds if each.name == new.name]
        if namesakes:
            return namesakes[0]
        wanted = self.after.sources(new)
        twins = [each for each in olds if self.before.sources(each) == wanted]
        # `loop-simplify` names the part of a phi that it moves to a new block after the whole.
        wholes = {each: str(each.name).removesuffix(_part("", new.block)) for each in olds}
        twins += [
            each
            for each in olds
            if wholes[each] != each.name and str(new.name).startswith(f"{wholes[each]}.")
        ]
        return twins[0] if twins else None

    def _may_stand_for(self, old: Instruction, new: Instruction) -> bool:
        is_typed_alike = (old.width, old.is_pointer) == (new.width, new.is_pointer)
        return is_typed_alike and old.name not in self.before.version.copies

    def _is_available(self, old: Instruction, new: Instruction) -> bool:
        """Whether the original's instruction has run by the end of the changed one's stretch."""
        if old.block == new.block:
            return (
                self.before.stretch[old] + (self.before.roles[old] is Role.EFFECT) <= self.after.stretch[new]
            )
        return self.flow.dominates(old.block, new.block) and not old.labels[: old.op != "phi"]

    def is_beside(self, old: Instruction, new: Instruction) -> bool:
        """Whether no effect comes between the two."""
        return old.block == new.block and self.before.stretch[old] == self.after.stretch[new]


def require_same_surroundings(before: Version, after: Version) -> None:
    for name in before.module.entities.keys() & after.module.entities.keys():
        if name[0] in "@%" and before.entity(name) != after.entity(name):
            raise Unrelated("the pass changed a declaration or an attribute")
    if before.module.layout.text != after.module.layout.text:
        raise Unrelated("the pass changed the data layout")


def _part(phi: str | None, block: str) -> str:
    return f"{phi} in {block}"


class _Splitter:
    def __init__(self, before: Version, after: Function) -> None:
        self._before, self._old, self._new = before, before.function, after
        if self._old.entry != after.entry or not all(map(self._is_kept, self._old.flow.order)):
            raise Unrelated("the pass changed the control flow")

    def _is_kept(self, label: str) -> bool:
        """Whether the original's block is still reached, and leads where it did."""
        if label not in self._new.flow.rank:
            return False
        old, new = (each.blocks[label].terminator.labels for each in (self._old, self._new))
        return old == tuple(self._targets[each] for each in new)

    @cached_property
    def _targets(self) -> dict[str, str]:
        """For each block, the original's block that it leads to without a choice."""
        targets = {}
        for start in self._new.flow.order:
            label, seen = start, set()
            while label not in self._old.flow.rank:
                branch = self._new.blocks[label].terminator
                if branch.op != "br" or len(branch.labels) != 1 or label in seen:
                    raise Unrelated("the pass changed the control flow")
                seen.add(label)
                label = branch.labels[0]
            targets[start] = label
        return targets

    def function(self) -> Function:
        blocks = {label: Block(label, self._instructions(label)) for label in self._new.flow.order}
        old = self._old
        function = Function(old.name, blocks, old.attributes, old.big_endian, old.prologue_size, old.line)
        for header, loop in function.flow.loops.items():
            original = old.flow.loops.get(self._targets[header])
            must = original is not None and must_progress(original, old)
            for latch in loop.latches if must else ():
                if latch not in old.flow.rank:
                    blocks[latch].terminator.flags |= {"mustprogress"}
            if not must and (
                must_progress(loop, function) or must_progress(self._new.flow.loops[header], self._new)
            ):
                raise Unrelated(
                    f"the pass says that {header} must make progress, which the original does not"
                )
        return function

    def _instructions(self, label: str) -> list[Instruction]:
        labels = self._new.blocks[label].terminator.labels
        target = self._old.blocks[self._targets[label]]
        phis = [self._phi(phi, label) for phi in target.phis]
        if target.label != label:
            return [*phis, Instruction("br", labels=labels)]
        body = [replace(each) for each in target.instructions[len(phis) : -1]]
        return [*phis, *body, replace(target.terminator, labels=labels)]

    def _phi(self, phi: Instruction, label: str) -> Instruction:
        """The phi, or its part in a block on the way to it."""
        incoming, predecessors = self._before.incoming(phi), self._new.flow.predecessors

        def arriving(source: str) -> Operand:
            if source in incoming:
                return incoming[source]
            # A pass leaves `undef` in the phi itself, and no named value is taken for a copy of it.
            undef = Operand("undef", phi.width)
            is_undef = all(arriving(each) == undef for each in predecessors[source])
            return undef if is_undef else Operand(_part(phi.name, source), phi.width)

        name, sources = phi.name if label == phi.block else _part(phi.name, label), tuple(predecessors[label])
        return replace(phi, name=name, operands=tuple(map(arriving, sources)), labels=sources)
