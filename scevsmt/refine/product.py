"""Both versions as one function, and the small claims that make the changed one a refinement.

The original runs as it is. Each value of the changed function is either one of the original's, which it
refines, or a ghost: a copy that computes beside it, and can neither trap nor steer the run. If every
obligation holds in every run, then by induction on time the changed function follows the same path and has
the same effects.
"""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ..ir.flow import Loop
from ..ir.function import Block, Function, Instruction, Operand
from ..scev.expr import Expr, conjunction
from ..semantics.calls import has_last_iteration, intrinsic_of
from .alignment import Alignment
from .early_exits import EarlyExit
from .provenance import have_one_object
from .roles import DIVISIONS, Role
from .statements import NEVER, divides_safely, equals, is_poison, negation, refines
from .version import paired_operands


class Place(NamedTuple):
    """The end of one stretch of a block, or with `successor` an edge."""

    block: str
    stretch: int
    successor: str | None = None


@dataclass(frozen=True)
class Obligation:
    """`statement` holds whenever a run comes to `place`; with `ends`, it means that this loop ends.

    `about` is in the changed function. If `guess` is set, the obligation only supports a guess about that
    value or loop, and a proof may do without it.
    """

    place: Place
    statement: Expr
    about: Instruction
    guess: str | None = None
    ends: str | None = None


class Product:
    """The values in `separate` are not guessed to refine their namesakes."""

    def __init__(
        self, alignment: Alignment, separate: Collection[str], early: dict[str, list[EarlyExit]]
    ) -> None:
        self._alignment, self._separate = alignment, separate
        self._before, self._after = alignment.before, alignment.after
        self._values: dict[str, Operand] = {}
        self._ghosts: dict[Place, list[Instruction]] = {}
        self._pending: deque[Callable[[], None]] = deque()
        self._pointers: list[tuple[Operand, Operand, Obligation]] = []
        self.obligations: list[Obligation] = []
        # Values that may be poison in the original where the changed function's are not.
        self.lossy: set[str] = set()
        self._early = {each.branch for exits in early.values() for each in exits}
        for label in alignment.flow.order:
            self._relate_block(label)
        for header, exits in early.items():
            self._relate_early_exits(alignment.flow.loops[header], exits)
        while self._pending:
            self._pending.popleft()()
        self.function = self._assemble()
        for old, new, obligation in self._pointers:
            is_sound = have_one_object(old, new, self.function)
            self.obligations.append(obligation if is_sound else replace(obligation, statement=is_poison(old)))

    def _place(self, new: Instruction) -> Place:
        return Place(new.block, self._after.stretch[new])

    def _edge(self, source: str, target: str) -> Place:
        return Place(source, len(self._before.effects[source]) - 1, target)

    def _need(self, old: Operand, new: Operand, place: Place, about: Instruction, guess: str | None) -> bool:
        """Require that `new`, a value of the product, refines `old`. False if the two are the same."""
        old = self._before.version.source_of(old)
        if old == new:
            return False
        source = self._before.function.definitions.get(str(old.value))
        if old.value == "poison":
            return True
        obligation = Obligation(place, NEVER if old.width is None else refines(old, new), about, guess)
        if old.width and old.value != "undef" and (source.is_pointer if source else self._is_pointer(new)):
            self._pointers.append((old, new, obligation))
        else:
            self.obligations.append(obligation)
        return True

    def _is_pointer(self, operand: Operand) -> bool:
        name = str(operand.value).rstrip("'")
        sources = (side.function.definitions.get(name) for side in (self._before, self._after))
        return any(source is not None and source.is_pointer for source in sources)

    def _unmatched(self, new: Instruction) -> Operand:
        """Nothing in the original accounts for it, so no run may come here."""
        self.obligations.append(Obligation(Place(new.block, 0), NEVER, new))
        return Operand("poison", new.width)

    def _match(self, old: Instruction, new: Instruction, guess: str | None = None) -> bool:
        """Require that the two are one instruction, but for operands that refine the original's."""
        pairs = paired_operands(self._before.version, old, self._after.version, new)
        for one, other in pairs or ():
            self._need(one, self._operand(other), self._place(new), new, guess)
        return pairs is not None

    def _relate_block(self, label: str) -> None:
        olds, news = self._before.effects[label], self._after.effects[label]
        block = self._after.function.blocks[label]
        if len(olds) != len(news):
            self._unmatched(block.terminator)
            self._values |= {
                each.name: Operand("poison", each.width)
                for each in block.instructions
                if each.name and each.op != "phi" and not self._after.is_given(each)
            }
            return
        for new in block.instructions:
            role = self._after.roles[new]
            if role is Role.EFFECT:
                self._relate_effect(olds[self._after.stretch[new]], new)
            elif intrinsic_of(new) == "assume":
                self._relate_assumption(new)
            elif not self._after.is_given(new) and (role in (Role.READ, Role.OPAQUE) or new.op in DIVISIONS):
                self._value(new)

    def _relate_effect(self, old: Instruction, new: Instruction) -> None:
        if old.op == new.op == "br" and len(old.operands) == len(new.operands):
            # A branch on `undef` is undefined behaviour.
            if new.operands and new not in self._early and old.operands[0].value != "undef":
                self._need(old.operands[0], self._operand(new.operands[0]), self._place(new), new, None)
        elif not self._match(old, new):
            self.obligations.append(Obligation(self._place(new), NEVER, new))
        if new.name:
            is_kept = old.name and old.width == new.width
            self._values[new.name] = Operand(str(old.name) if is_kept else "poison", new.width)

    def _relate_assumption(self, new: Instruction) -> None:
        olds = self._before.function.blocks[new.block].instructions
        for old in [each for each in olds if intrinsic_of(each) == "assume"]:
            if old.operands == new.operands and self._alignment.is_beside(old, new) and self._match(old, new):
                return
        is_plain = len(new.operands) == 1
        statement = equals(self._operand(new.operands[0]), 1) if is_plain else NEVER
        self.obligations.append(Obligation(self._place(new), statement, new))

    def _operand(self, operand: Operand) -> Operand:
        """What stands in the product for an operand of the changed function."""
        operand = self._after.version.source_of(operand)
        new = self._after.function.definitions.get(str(operand.value))
        return operand if new is None or self._after.is_given(new) else self._value(new)

    def _value(self, new: Instruction) -> Operand:
        if new.name in self._values:
            return self._values[new.name]
        role = self._after.roles.get(new)
        if role is Role.PHI:
            value = self._phi(new)
        elif role is Role.COMPUTED:
            value = self._computed(new)
        elif role in (Role.READ, Role.OPAQUE):
            value = self._shared(new)
        else:
            value = self._unmatched(new)
        if new.name:
            self._values[new.name] = value
        return value

    def _namesake(self, new: Instruction) -> Instruction | None:
        old = self._before.function.definitions.get(new.name or "")
        is_usable = old is not None and old.width == new.width and old.is_pointer == new.is_pointer
        is_usable = is_usable and new.name not in self._before.version.copies
        return old if old and is_usable and self._alignment.is_available(old, new) else None

    def _ghost(self, place: Place, instruction: Instruction, name: str) -> Operand:
        self._ghosts.setdefault(place, []).append(replace(instruction, name=name))
        return Operand(name, instruction.width)

    def _condition(self, place: Place, condition: Expr, name: str) -> Operand:
        return self._ghost(place, Instruction("condition", width=1, detail=condition), name)

    def _shared(self, new: Instruction) -> Operand:
        """A load, a choice or an unmodelled operation gives what the original's gives."""
        old, is_freeze = self._namesake(new), new.op == "freeze" and new.width is not None
        if old is not None and new.name not in self._separate:
            is_placed = self._after.roles[new] is Role.OPAQUE or self._alignment.is_beside(old, new)
            if is_placed and self._match(old, new, new.name if is_freeze else None):
                return Operand(str(old.name), old.width)
        if is_freeze:
            ghost = replace(new, operands=(self._operand(new.operands[0]),))
            return self._ghost(self._place(new), ghost, f"{new.name}'")
        if new.name is None:
            olds = self._before.function.blocks[new.block].instructions
            if any(
                each.op == new.op and self._alignment.is_beside(each, new) and self._match(each, new)
                for each in olds
            ):
                return Operand(0, None)
        return self._unmatched(new)

    def _phi(self, new: Instruction) -> Operand:
        name, old = str(new.name), self._twin_phi(new)
        if old is not None and (name not in self._separate or new.width is None):
            self._pending.append(partial(self._relate_phis, old, new))
            return Operand(str(old.name), old.width)
        if new.width is None:
            return self._unmatched(new)
        incoming = self._after.version.incoming(new)
        place = Place(new.block, -1)
        value = self._ghost(place, replace(new, labels=tuple(incoming)), f"{name}'")
        ghost = self._ghosts[place][-1]
        self._pending.append(lambda: setattr(ghost, "operands", tuple(map(self._operand, incoming.values()))))
        return value

    def _twin_phi(self, new: Instruction) -> Instruction | None:
        """Its namesake, or else a phi whose incoming values have the same names."""
        old = self._namesake(new)
        if old is not None and old.op == "phi" and old.block == new.block:
            return old

        def sources(phi: Instruction, side: int) -> dict[str, Operand]:
            version = (self._before, self._after)[side].version
            return {label: version.source_of(each) for label, each in version.incoming(phi).items()}

        olds = [
            each
            for each in self._before.function.blocks[new.block].phis
            if each.name not in self._before.version.copies
        ]
        wanted = sources(new, 1)
        twins = [each for each in olds if sources(each, 0) == wanted]
        # `loop-simplify` names the part of a phi that it moves to a new block after the whole.
        twins += [
            each
            for each in olds
            if str(new.name).startswith(str(each.name).partition(" in ")[0] + ".")
            and " in " in str(each.name)
            and each.width == new.width
        ]
        return next((each for each in twins if each.is_pointer == new.is_pointer), None)

    def _relate_phis(self, old: Instruction, new: Instruction) -> None:
        wanted, guess = self._before.version.incoming(old), new.name if new.width else None
        for label, operand in self._after.version.incoming(new).items():
            if self._need(wanted[label], self._operand(operand), self._edge(label, new.block), new, guess):
                self.lossy.add(str(new.name))

    def _computed(self, new: Instruction) -> Operand:
        name, place, old = str(new.name), self._place(new), self._namesake(new)
        copy = replace(new, operands=tuple(map(self._operand, new.operands)))
        if old is not None and self._before.roles[old] is Role.COMPUTED:
            operands = tuple(map(self._before.version.source_of, old.operands))
            is_alike = (old.op, old.detail, old.promises, old.operand_promises) == (
                new.op,
                new.detail,
                new.promises,
                new.operand_promises,
            )
            is_same = is_alike and operands == copy.operands
            if is_same and old.flags == new.flags:
                return Operand(name, new.width)
            if name not in self._separate and new.width:
                if not (is_same and old.flags < new.flags):
                    self.lossy.add(name)
                if not (
                    is_alike
                    and new.flags <= old.flags
                    and new.op != "call"
                    and (is_same or self._by_operands(old, copy, new))
                ):
                    self._need(Operand(name, new.width), self._safe_ghost(copy, new), place, new, name)
                return Operand(name, new.width)
        return self._safe_ghost(copy, new)

    def _by_operands(self, old: Instruction, copy: Instruction, new: Instruction) -> bool:
        """Pointers are compared by their parts, which also keeps their object and what is in its bounds."""
        widths = [(one.width, other.width) for one, other in zip(old.operands, copy.operands)]
        is_whole = all(one == other or max(one, other) <= new.width for one, other in widths)  # type: ignore
        if not (new.is_pointer and new.op in ("getelementptr", "select") and is_whole):
            return False
        for one, other in zip(old.operands, copy.operands):
            self._need(one, other, self._place(new), new, new.name)
        return True

    def _safe_ghost(self, copy: Instruction, new: Instruction) -> Operand:
        """A ghost that trapped would rule its own failures out, so it divides by 1 there."""
        place = self._place(new)
        if copy.op in DIVISIONS:
            dividend, divisor = copy.operands
            is_safe = divides_safely(copy.op, dividend, divisor)
            if not isinstance(divisor.value, int) or divisor.value in (0, (1 << int(str(new.width))) - 1):
                self.obligations.append(Obligation(place, is_safe, new))
                operands = (
                    self._condition(place, is_safe, f"{new.name} is safe"),
                    divisor,
                    Operand(1, new.width),
                )
                divisor = self._ghost(
                    place, Instruction("select", None, new.width, operands), f"divisor of {new.name}"
                )
                copy = replace(copy, operands=(dividend, divisor))
        return self._ghost(place, copy, f"{new.name}'")

    def _hoisted(
        self, operand: Operand, loop: Loop, place: Place, done: dict[Instruction, Operand]
    ) -> Operand:
        operand = self._after.version.source_of(operand)
        new = self._after.function.definitions.get(str(operand.value))
        if new is None or new.block not in loop.blocks:
            return self._operand(operand)
        if new not in done:
            operands = tuple(self._hoisted(each, loop, place, done) for each in new.operands)
            done[new] = self._ghost(
                place, replace(new, operands=operands), f"{new.name} before {loop.header}"
            )
        return done[new]

    def _relate_early_exits(self, loop: Loop, exits: list[EarlyExit]) -> None:
        """The first of them that does not stay is where the original leaves, and it does leave."""
        above, done = self._alignment.flow.parent[loop.header], dict[Instruction, Operand]()
        place = Place(above, len(self._before.effects[above]) - 1)
        tests = [self._hoisted(each.branch.operands[0], loop, place, done) for each in exits]
        stays = [equals(test, each.stays_on) for test, each in zip(tests, exits)]
        own = {(each.branch.block, each.target): i for i, each in enumerate(exits)}
        for edge in loop.exits:
            i = own.get(edge)
            parts = stays if i is None else [*stays[:i], equals(tests[i], 1 - exits[i].stays_on)]
            about = exits[i or 0].branch
            self.obligations.append(Obligation(self._edge(*edge), conjunction(parts), about, loop.header))
        for each in loop.nest():
            if not has_last_iteration(each, self._before.function):
                leaves = negation(conjunction(stays))
                self.obligations.append(
                    Obligation(Place(each.header, 0), leaves, exits[0].branch, loop.header, each.header)
                )

    def _assemble(self) -> Function:
        old, new = self._before.function, self._after.function
        given = [
            each
            for each in new.blocks[new.entry].instructions[: new.prologue_size]
            if each.name not in old.definitions
        ]
        blocks = {}
        self._closers: dict[tuple[str, int], Instruction] = {}
        for label, block in old.blocks.items():
            instructions = [*self._ghosts.get(Place(label, -1), ())]
            for each in block.instructions:
                if label == old.entry and each.index == old.prologue_size:
                    instructions += [replace(one) for one in given]
                copy = replace(each)
                if each.op == "phi" and each.width is None:
                    copy.operands = (Operand(0, None),) * len(each.labels)
                if self._before.roles[each] is Role.EFFECT:
                    instructions += self._ghosts.get(Place(label, self._before.stretch[each]), ())
                    self._closers[label, self._before.stretch[each]] = copy
                instructions.append(copy)
            blocks[label] = Block(label, instructions)
        return Function(
            old.name, blocks, old.attributes, old.big_endian, old.prologue_size + len(given), old.line
        )

    def position(self, place: Place) -> int:
        """How many instructions of its block have run there."""
        return self._closers[place.block, place.stretch].index + (place.successor is not None)
