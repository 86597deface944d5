"""Which objects an access may touch. A pointer reaches only what it is based on, whatever its address."""

from dataclasses import dataclass
from functools import cached_property

from ..ir.function import Function, Instruction, Operand
from ..semantics.calls import intrinsic_of
from ..semantics.intrinsics import MARKERS, MEMORY
from .memory import MemoryObject

_OFFSETS = ("getelementptr", "bitcast")
_OWN_OBJECTS = ("alloca", "global")


def object_of(access: Instruction, function: Function) -> str | None:
    """The alloca or global that an address is plainly based on."""
    source = function.definitions.get(str(access.operands[0].value))
    while source is not None and source.op in _OFFSETS:
        source = function.definitions.get(str(source.operands[0].value))
    return source.name if source is not None and source.op in _OWN_OBJECTS else None


@dataclass(frozen=True)
class Reach:
    """The allocas and globals in `names`, and if `is_open` also all that the caller has."""

    names: frozenset[str | None]
    is_open: bool

    def covers(self, found: MemoryObject | None) -> bool:
        if found is not None and found.name in self.names:
            return True
        return self.is_open and not (found is not None and found.on_stack)


class Reaches:
    def __init__(self, function: Function) -> None:
        self._function = function

    def _roots(self, pointers: list[Operand]) -> set[Instruction]:
        definitions, seen, roots = self._function.definitions, set(), set()
        pending = list(pointers)
        while pending:
            source = definitions.get(str(pending.pop().value))
            if source is not None and source not in seen:
                seen.add(source)
                if source.op in (*_OFFSETS, "phi", "select"):
                    pending += (
                        source.operands[:1]
                        if source.op in _OFFSETS
                        else source.operands[source.op == "select" :]
                    )
                else:
                    roots.add(source)
        return roots

    @cached_property
    def _escaped(self) -> set[str | None]:
        """The allocas whose address goes where it could come back from."""
        leaked: list[Operand] = []
        for each in self._function.instructions():
            is_kept = (
                each.op in (*_OFFSETS, "phi", "select", "load", "icmp")
                or intrinsic_of(each) in MARKERS | MEMORY
            )
            leaked += () if is_kept else each.operands[each.op == "store" :]
        return {root.name for root in self._roots(leaked) if root.op == "alloca"}

    def of(self, access: Instruction) -> Reach:
        roots = self._roots([access.operands[0]])
        names = {root.name for root in roots if root.op in _OWN_OBJECTS}
        others = {root.op for root in roots} - set(_OWN_OBJECTS)
        return Reach(frozenset(names | self._escaped if others - {"argument"} else names), bool(others))
