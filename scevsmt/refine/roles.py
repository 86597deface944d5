"""What an instruction may do, which decides how a pass may move or change it."""

from enum import Enum

from ..ir.function import Instruction
from ..ir.opcodes import BINARY_OPS, CAST_OPS, TERMINATORS
from ..semantics.calls import intrinsic_of, may_not_return, may_progress
from ..semantics.intrinsics import COMPUTED, MARKERS, MEMORY, WITH_OVERFLOW
from .version import Version

_DIVISIONS = frozenset({"udiv", "sdiv", "urem", "srem"})
_ARITHMETIC = BINARY_OPS | CAST_OPS | {"icmp", "select", "getelementptr"}
_PADS = frozenset({"`landingpad`", "`catchpad`", "`cleanuppad`"})


class Role(Enum):
    COMPUTED = "a function of its operands that the semantics knows"
    OPAQUE = "a function of its operands that is not modelled"
    READ = "it may read memory or make a choice, and can be dropped"
    EFFECT = "it must happen, and in this order"
    PHI = "a phi"


def role_of(instruction: Instruction, version: Version) -> Role:
    op, flags, intrinsic = instruction.op, instruction.flags, intrinsic_of(instruction)
    if op == "phi":
        return Role.PHI
    if op in _ARITHMETIC:
        return Role.COMPUTED if instruction.width else Role.OPAQUE
    if op == "extractvalue":
        pair = version.function.definitions.get(str(version.source_of(instruction.operands[0]).value))
        is_known = pair is not None and intrinsic_of(pair) in WITH_OVERFLOW and _is_computed_call(pair)
        return Role.COMPUTED if is_known else Role.OPAQUE
    if op in TERMINATORS or op == "store" or "effects" in flags or intrinsic in MEMORY | MARKERS:
        return Role.EFFECT
    if op == "opaque":
        is_choice = instruction.detail.startswith("`freeze`")
        return Role.EFFECT if instruction.detail in _PADS else Role.READ if is_choice else Role.OPAQUE
    if may_progress(instruction) or may_not_return(instruction, version.function):
        return Role.EFFECT
    if op == "call" and _is_computed_call(instruction):
        return Role.COMPUTED
    if op == "call" and intrinsic != "assume" and not flags & {"readonly", "readnone"}:
        return Role.EFFECT
    return Role.OPAQUE if "speculatable" in flags and intrinsic else Role.READ


def may_trap(instruction: Instruction) -> bool:
    """Whether it is a division by what could be 0 or -1."""
    if instruction.op not in _DIVISIONS:
        return False
    divisor, width = instruction.operands[1].value, instruction.width
    return not (isinstance(divisor, int) and isinstance(width, int) and (divisor + 1) % (1 << width) > 1)


def _is_computed_call(call: Instruction) -> bool:
    promises = (call.promises, *call.operand_promises)
    return (
        intrinsic_of(call) in COMPUTED | WITH_OVERFLOW
        and "noreturn" not in call.flags
        and all(each.width for each in call.operands)
        and not any(each.noundef for each in promises)
    )
