"""A function as plain data. Names keep their IR spelling, sigil and quotes included."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .flow import Flow
from .widths import Width

VSCALE = "vscale"


# Never changed, but `frozen` would make each one three times slower to build.
@dataclass(slots=True, unsafe_hash=True)
class Operand:
    """A name, an integer, or one of `poison` and `undef`. Without a width, its type is not modelled."""

    value: str | int
    width: Width | None

    @property
    def name(self) -> str | None:
        value = self.value
        return value if isinstance(value, str) and value not in ("poison", "undef") else None


@dataclass(frozen=True, slots=True)
class Promises:
    """What attributes or metadata say of one value. It must lie in some interval of each of `ranges`."""

    noundef: bool = False
    nonnull: bool = False
    align: int = 1
    dereferenceable: int = 0
    ranges: tuple[tuple[tuple[int, int], ...], ...] = ()
    dereferenceable_or_null: int = 0

    def __or__(self, other: "Promises") -> "Promises":
        if self is NO_PROMISES or other is NO_PROMISES:
            return other if self is NO_PROMISES else self
        return Promises(
            self.noundef or other.noundef,
            self.nonnull or other.nonnull,
            max(self.align, other.align),
            max(self.dereferenceable, other.dereferenceable),
            self.ranges + other.ranges,
            max(self.dereferenceable_or_null, other.dereferenceable_or_null),
        )


NO_PROMISES = Promises()


@dataclass(eq=False, slots=True)
class Instruction:
    """One instruction. Arguments, globals and constant expressions are instructions too, at the top
    of the entry block, so that every name has one definition.

    `labels` are a terminator's successors, or a phi's incoming blocks. `detail` depends on `op`: a
    predicate, a callee, a GEP's strides, the size of what is accessed or allocated, a field number.
    """

    op: str
    name: str | None = None
    width: Width | None = None
    operands: tuple[Operand, ...] = ()
    flags: frozenset[str] = frozenset()
    labels: tuple[str, ...] = ()
    detail: Any = None
    promises: Promises = NO_PROMISES
    operand_promises: tuple[Promises, ...] = ()
    is_pointer: bool = False
    null_is_invalid: bool = False
    line: int = 0
    block: str = ""
    index: int = 0

    def copy(self, name: str | None, line: int) -> "Instruction":
        """The same operation, not yet in a block."""
        return Instruction(
            self.op, name, self.width, self.operands, self.flags, self.labels, self.detail, self.promises,
            self.operand_promises, self.is_pointer, self.null_is_invalid, line,
        )  # fmt: skip


@dataclass(eq=False)
class Block:
    label: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @cached_property
    def phis(self) -> list[Instruction]:
        return [instruction for instruction in self.instructions if instruction.op == "phi"]


@dataclass(eq=False)
class Function:
    name: str
    blocks: dict[str, Block]
    attributes: frozenset[str] = frozenset()
    big_endian: bool = False
    prologue_size: int = 0
    line: int = 0

    def __post_init__(self) -> None:
        self.entry = next(iter(self.blocks))
        self.definitions: dict[str, Instruction] = {}
        for block in self.blocks.values():
            for index, instruction in enumerate(block.instructions):
                instruction.block, instruction.index = block.label, index
                if instruction.name:
                    self.definitions[instruction.name] = instruction

    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.blocks.values() for instruction in block.instructions]

    def sources_of(self, names: Iterable[str], through_loops: bool = True) -> set[Instruction]:
        """These instructions, and all that their values are computed from."""
        found: set[Instruction] = set()
        stack = [self.definitions[name] for name in names]
        while stack:
            each = stack.pop()
            if each not in found:
                found.add(each)
                if through_loops or each.op != "phi" or each.block not in self.flow.loops:
                    stack += [self.definitions[operand.name] for operand in each.operands if operand.name]
        return found

    def widths(self) -> list[Width]:
        """Each width that a value or an operand has."""
        results = [each.width for each in self.instructions()]
        operands = [operand.width for each in self.instructions() for operand in each.operands]
        return [width for width in dict.fromkeys(results + operands) if width is not None]

    @cached_property
    def flow(self) -> Flow:
        return Flow({label: block.terminator.labels for label, block in self.blocks.items()}, self.entry)
