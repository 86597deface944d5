"""Whether a call may end the run, and whether a loop has to make progress."""

from ..ir.flow import Loop
from ..ir.function import Function, Instruction
from .intrinsics import MEMORY, QUIET, intrinsic_name


def intrinsic_of(instruction: Instruction) -> str:
    return intrinsic_name(instruction.detail) if instruction.op in ("call", "invoke") else ""


def may_not_return(instruction: Instruction, function: Function) -> bool:
    """Whether the run may legally end in this instruction: it hangs, exits or unwinds."""
    promised = instruction.flags | function.attributes
    if instruction.op == "store" or intrinsic_of(instruction) in MEMORY:
        return _is_volatile(instruction) and "willreturn" not in function.attributes
    if instruction.op not in ("call", "invoke", "callbr") or intrinsic_of(instruction) in QUIET:
        return False
    if intrinsic_of(instruction) in ("experimental.guard", "experimental.deoptimize"):
        # They leave by returning to the caller, which no attribute forbids.
        return True
    return "willreturn" not in promised or ("nounwind" not in promised and instruction.op == "call")


def _is_volatile(instruction: Instruction) -> bool:
    if intrinsic_of(instruction) in MEMORY:
        return instruction.operands[-1].value != 0
    return "volatile" in instruction.flags


def may_progress(instruction: Instruction) -> bool:
    """Whether it may do I/O, synchronise or access volatile memory. A plain store does not."""
    if _is_volatile(instruction) or ("atomic" in instruction.flags and "unordered" not in instruction.flags):
        return True
    if instruction.op not in ("call", "invoke", "callbr") or intrinsic_of(instruction) in QUIET:
        return False
    return not instruction.flags & {"readonly", "readnone"}


def must_progress(loop: Loop | None, function: Function) -> bool:
    """Whether a cycle must, which is this loop or lies in it. To hang there is to hang in each outer loop."""
    return "mustprogress" in function.attributes or any(
        all("mustprogress" in function.blocks[latch].terminator.flags for latch in each.latches)
        for each in (loop.outwards() if loop else ())
    )


def has_last_iteration(loop: Loop, function: Function) -> bool:
    """Whether iterating for ever is undefined. The last iteration may still hang in a call or inner loop."""
    return "willreturn" in function.attributes or (
        must_progress(loop, function)
        and not any(
            may_progress(each) for label in loop.blocks for each in function.blocks[label].instructions
        )
    )
