"""Instructions that compute beside the original's. They can neither trap nor steer the run."""

from dataclasses import replace

from ..ir.function import Block, Function, Instruction, Operand
from ..scev.expr import Expr
from .alignment import Alignment
from .obligation import Place
from .roles import Role

PHIS = -1  # in place of a stretch


class Ghosts:
    def __init__(self, alignment: Alignment) -> None:
        self._before, self._after = alignment.before, alignment.after.function
        self._added: dict[Place, list[Instruction]] = {}
        self._closers: dict[Place, Instruction] = {}

    def usable(self, operand: Operand) -> Operand:
        """What a use that the original does not have may rely on. To the prover `undef` is one fixed
        value, but each use of what comes from it may see another, so here it counts as poison."""
        return Operand("poison", operand.width) if operand.value in self._before.from_undef else operand

    def add(self, place: Place, instruction: Instruction, name: str) -> Instruction:
        ghost = replace(instruction, name=name, operands=tuple(map(self.usable, instruction.operands)))
        self._added.setdefault(place, []).append(ghost)
        return ghost

    def value(self, place: Place, instruction: Instruction, name: str) -> Operand:
        return Operand(name, self.add(place, instruction, name).width)

    def division(self, place: Place, division: Instruction, name: str, is_safe: Expr) -> Operand:
        """A ghost that trapped would rule its own failures out, so there it divides 0 by 1."""
        test = self.value(place, Instruction("condition", width=1, detail=is_safe), f"{name} is safe")
        operands = []
        for harmless, operand in enumerate(division.operands):
            choice = Instruction(
                "select", None, operand.width, (test, operand, Operand(harmless, operand.width))
            )
            operands.append(self.value(place, choice, f"operand {harmless} of {name}"))
        return self.value(place, replace(division, operands=tuple(operands)), name)

    def merged(self) -> Function:
        """The original with the ghosts, and with the constants that only they use."""
        old, new = self._before.function, self._after
        given = new.blocks[new.entry].instructions[: new.prologue_size]
        given = [replace(each) for each in given if each.name not in old.definitions]
        blocks = {label: Block(label, self._instructions(block)) for label, block in old.blocks.items()}
        blocks[old.entry].instructions[old.prologue_size : old.prologue_size] = given
        return replace(old, blocks=blocks, prologue_size=old.prologue_size + len(given))

    def _instructions(self, block: Block) -> list[Instruction]:
        instructions = [*self._added.get(Place(block.label, PHIS), ())]
        for each in block.instructions:
            copy = replace(each)
            if each.op == "phi" and each.width is None:
                copy.operands = (Operand(0, None),) * len(each.labels)
            if self._before.roles[each] is Role.EFFECT:
                place = Place(block.label, self._before.stretch[each])
                instructions += self._added.get(place, ())
                self._closers[place] = copy
            instructions.append(copy)
        return instructions

    def position(self, place: Place) -> int:
        """How many instructions of its block have run there, in the merged function."""
        return self._closers[Place(place.block, place.stretch)].index + (place.successor is not None)
