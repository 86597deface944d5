"""Both versions as one function, and the small claims that make the changed one a refinement.

The original runs as it is. Each value of the changed function is either one of the original's, which it
refines, or a ghost. If every
obligation holds in every run, then by induction on time the changed function follows the same path and has
the same effects.
"""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from ..ir.flow import Loop
from ..ir.function import Instruction, Operand
from ..semantics.calls import intrinsic_of
from .alignment import Alignment
from .early_exits import EarlyExit, leaves_alike
from .ghosts import PHIS, Ghosts
from .obligation import Obligation, Place
from .provenance import have_one_object
from .roles import Role, may_trap
from .statements import NEVER, bits, divides_safely, equals, is_poison, refines
from .version import paired_operands


class Product:
    """The values in `separate` are not guessed to refine their namesakes."""

    def __init__(
        self, alignment: Alignment, separate: Collection[str], early: dict[str, list[EarlyExit]]
    ) -> None:
        self._alignment, self._separate = alignment, separate
        self._before, self._after = alignment.before, alignment.after
        self._values: dict[str, Operand] = {}
        self.ghosts = Ghosts(alignment)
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
        self.function = self.ghosts.merged()
        for old, new, obligation in self._pointers:
            is_sound = have_one_object(old, new, self.function)
            self.obligations.append(obligation if is_sound else replace(obligation, statement=is_poison(old)))

    def _place(self, new: Instruction) -> Place:
        return Place(new.block, self._after.stretch[new])

    def _need(self, old: Operand, new: Operand, place: Place, about: Instruction, guess: str | None) -> bool:
        """Require that `new`, a value of the product, refines `old`. False if the two are the same."""
        old = self._before.version.source_of(old)
        if old == new:
            return False
        new = self.ghosts.usable(new)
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
            elif not self._after.is_given(new) and (role in (Role.READ, Role.OPAQUE) or may_trap(new)):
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
        statement = equals(self.ghosts.usable(self._operand(new.operands[0])), 1) if is_plain else NEVER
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

    def _shared(self, new: Instruction) -> Operand:
        """A load, a choice or an unmodelled operation gives what the original's gives."""
        old, is_freeze = self._alignment.namesake(new), new.op == "freeze" and new.width is not None
        if old is not None and new.name not in self._separate:
            is_placed = self._after.roles[new] is Role.OPAQUE or self._alignment.is_beside(old, new)
            if is_placed and self._match(old, new, new.name if is_freeze else None):
                return Operand(str(old.name), old.width)
        if is_freeze:
            ghost = replace(new, operands=(self._operand(new.operands[0]),))
            return self.ghosts.value(self._place(new), ghost, f"{new.name}'")
        if new.name is None:
            olds = self._before.function.blocks[new.block].instructions
            if any(
                each.op == new.op and self._alignment.is_beside(each, new) and self._match(each, new)
                for each in olds
            ):
                return Operand(0, None)
        return self._unmatched(new)

    def _phi(self, new: Instruction) -> Operand:
        name, old = str(new.name), self._alignment.twin_phi(new)
        if old is not None and (name not in self._separate or new.width is None):
            self._pending.append(partial(self._relate_phis, old, new))
            return Operand(str(old.name), old.width)
        if new.width is None:
            return self._unmatched(new)
        incoming = self._after.version.incoming(new)
        ghost = self.ghosts.add(Place(new.block, PHIS), replace(new, labels=tuple(incoming)), f"{name}'")
        # Its incoming values may depend on it.
        self._pending.append(partial(self._feed, ghost, list(incoming.values())))
        return Operand(f"{name}'", new.width)

    def _feed(self, phi: Instruction, incoming: list[Operand]) -> None:
        phi.operands = tuple(self.ghosts.usable(self._operand(each)) for each in incoming)

    def _relate_phis(self, old: Instruction, new: Instruction) -> None:
        wanted, guess = self._before.version.incoming(old), new.name if new.width else None
        for label, operand in self._after.version.incoming(new).items():
            if self._need(
                wanted[label], self._operand(operand), self._alignment.end_of(label, new.block), new, guess
            ):
                self.lossy.add(str(new.name))

    def _computed(self, new: Instruction) -> Operand:
        name, old = str(new.name), self._alignment.namesake(new)
        copy = replace(new, operands=tuple(map(self._operand, new.operands)))
        if old is None or self._before.roles[old] is not Role.COMPUTED:
            return self._ghost_of(copy, new)
        is_alike = _operation(old) == _operation(new)
        is_same = is_alike and tuple(map(self._before.version.source_of, old.operands)) == copy.operands
        own = Operand(name, new.width)
        if is_same and old.flags == new.flags:
            return own
        if name in self._separate or new.width is None:
            return self._ghost_of(copy, new)
        if not (is_same and old.flags < new.flags):
            self.lossy.add(name)
        is_no_stricter = is_alike and new.flags <= old.flags and new.op != "call"
        has_undef = any(each.value in self._before.from_undef for each in old.operands)
        if is_no_stricter and _is_compared_by_parts(old, copy, has_undef):
            for one, other in zip(old.operands, copy.operands):
                self._need(one, other, self._place(new), new, name)
        elif not (is_no_stricter and is_same):
            self._need(own, self._ghost_of(copy, new), self._place(new), new, name)
        return own

    def _ghost_of(self, copy: Instruction, new: Instruction) -> Operand:
        place, name = self._place(new), f"{new.name}'"
        if not may_trap(copy):
            return self.ghosts.value(place, copy, name)
        is_safe = divides_safely(copy.op, *map(self.ghosts.usable, copy.operands))
        self.obligations.append(Obligation(place, is_safe, new))
        return self.ghosts.division(place, copy, name, is_safe)

    def _relate_early_exits(self, loop: Loop, exits: list[EarlyExit]) -> None:
        place = self._alignment.end_of(self._alignment.flow.parent[loop.header])
        hoisted: dict[Instruction, Operand] = {}

        def before_loop(operand: Operand) -> Operand:
            operand = self._after.version.source_of(operand)
            new = self._after.function.definitions.get(str(operand.value))
            if new is None or new.block not in loop.blocks:
                return self._operand(operand)
            if new not in hoisted:
                copy = replace(new, operands=tuple(map(before_loop, new.operands)))
                hoisted[new] = self.ghosts.value(place, copy, f"{new.name} before {loop.header}")
            return hoisted[new]

        tests = [self.ghosts.usable(before_loop(each.branch.operands[0])) for each in exits]
        self.obligations += leaves_alike(self._alignment, loop, exits, tests)


def _operation(instruction: Instruction) -> tuple[object, ...]:
    return instruction.op, instruction.detail, instruction.promises, instruction.operand_promises


def _is_compared_by_parts(old: Instruction, new: Instruction, has_undef: bool) -> bool:
    """A pointer is, since that also keeps its object and what is in its bounds. An index may be widened.
    So is a use of `undef`, for which no ghost can stand."""
    widths = [(one.width, other.width) for one, other in zip(old.operands, new.operands)]
    if has_undef and all(one == other for one, other in widths):
        return True
    is_uncut = all(one == other or max(bits(one), bits(other)) <= bits(new.width) for one, other in widths)
    return new.is_pointer and new.op in ("getelementptr", "select") and is_uncut
