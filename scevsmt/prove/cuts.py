"""Where to cut a long chain of instructions, so that a claim near its end does not bring in all of it."""

from collections.abc import Container

from ..ir.function import Function, Instruction
from ..ir.opcodes import BINARY_OPS
from ..semantics.calls import intrinsic_of
from ..semantics.intrinsics import COMPUTED

MAX_DEPTH = 10
_SOURCES = ("phi", "load")


def _is_computed(instruction: Instruction) -> bool:
    return instruction.op in BINARY_OPS or instruction.op == "select" or intrinsic_of(instruction) in COMPUTED


def cuts_of(function: Function, described: Container[str]) -> set[Instruction]:
    """The prover names each of these by a variable, and looks up its definition only on demand.
    Claims look through the values that are `described`, so those are never cut."""
    cuts: set[Instruction] = set()
    depths: dict[str | int, int] = {}
    for label in function.flow.order:
        for each in function.blocks[label].instructions:
            if each.name is None or each.width is None or each.op in _SOURCES:
                continue
            depth = 1 + max([depths.get(operand.value, 0) for operand in each.operands], default=0)
            if depth > MAX_DEPTH and each.name not in described and each.width != 1 and _is_computed(each):
                cuts.add(each)
            else:
                depths[each.name] = depth
    return cuts
