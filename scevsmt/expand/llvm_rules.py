"""`SCEVExpander::isSafeToExpand` and `isSafeToExpandAt`, in canonical mode, as LLVM 22 has them.

Each gives the reason for a refusal, or `None`. They say what LLVM would do, and prove nothing.
"""

from math import prod

from ..ir.function import Instruction, Operand
from ..ir.regions import preheader
from ..scev.expr import Expr
from ..scev.printing import show
from ..scev.scope import Point, Scopes
from .emit import bits

Bounds = tuple[int, int]
MAX_DEPTH = 6
_AS_EXPRESSION = ("add", "mul", "udiv", "zext", "sext", "trunc")
_INTRINSICS = ("umin", "umax", "smin", "smax")


def _operand(operand: Operand) -> Expr:
    op = "const" if isinstance(operand.value, int) else "name" if operand.name else "undef"
    return Expr(op, data=operand.value, width=operand.width)


def _leaf_bounds(definition: Instruction, top: int, scopes: Scopes, depth: int) -> Bounds:
    for union in definition.promises.ranges:
        spans = [(low & top, high - 1 & top) for low, high in union]
        if all(low <= high for low, high in spans):
            return min(spans)[0], max(high for _, high in spans)
    op, operands = definition.op, tuple(map(_operand, definition.operands))
    if op == "call":
        op = next((name for name in _INTRINSICS if definition.detail.startswith(f"@llvm.{name}.")), op)
    if depth < MAX_DEPTH and all(operand.width for operand in operands):
        if op in _AS_EXPRESSION or op in _INTRINSICS:
            expr = Expr(op, operands, width=definition.width, flags=definition.flags)
            return unsigned_bounds(expr, scopes, depth + 1)
        if op in ("or", "and", "select"):
            lows, highs = zip(*[unsigned_bounds(each, scopes, depth + 1) for each in operands[-2:]])
            return {"or": (max(lows), top), "and": (0, min(highs)), "select": (min(lows), max(highs))}[op]
    return int(definition.promises.nonnull), top


def unsigned_bounds(expr: Expr, scopes: Scopes, depth: int = 0) -> Bounds:
    """The least and greatest value, with no context: a simpler form of LLVM's unsigned range."""
    op, top = expr.op, (1 << bits(expr)) - 1
    if op == "const":
        return expr.data & top, expr.data & top
    if op == "name":
        return _leaf_bounds(scopes.function.definitions[expr.data], top, scopes, depth)
    if not expr.args or op == "select":
        return int(op == "vscale"), top
    lows, highs = zip(*[unsigned_bounds(arg, scopes, depth) for arg in expr.args])
    if op in ("add", "mul"):
        low, high = (sum(ends) if op == "add" else prod(ends) for ends in (lows, highs))
        if low >> bits(expr) == high >> bits(expr):
            return low & top, high & top
        return min(low, top) * ("nuw" in expr.flags), top
    if op in ("umin", "umin_seq", "umax"):
        return (max(lows), max(highs)) if op == "umax" else (min(lows), min(highs))
    if op == "smax" and (positive := [low for low, high in zip(lows, highs) if high <= top // 2]):
        return max(positive), top // 2
    if op in ("smin", "smax"):
        return min(lows), max(highs)
    if op == "udiv":
        return lows[0] // max(highs[1], 1), highs[0] // max(lows[1], 1)
    if op in ("zext", "trunc", "ptrtoint", "ptrtoaddr") and highs[0] <= top:
        return lows[0], highs[0]
    if op == "sext":
        return lows[0], top if highs[0] >> bits(expr.args[0]) - 1 else highs[0]
    if op == "rec" and "nuw" in expr.flags:
        return lows[0], top
    if op == "rec" and "nsw" in expr.flags and max(highs) <= top // 2:
        return lows[0], top // 2
    return 0, top


def refusal_anywhere(expr: Expr, scopes: Scopes) -> str | None:
    """`isSafeToExpand`."""
    for part in expr.walk():
        if part.op in ("udiv", "urem") and not unsigned_bounds(part.args[1], scopes)[0]:
            return f"the range of the divisor {show(part.args[1])} holds zero"
        if part.op == "rec" and part.args[2:] and not preheader(scopes.loop(part.data, part), scopes.flow):
            return f"{show(part)} is not affine, and its loop has no preheader"
    return None


def refusal_at(expr: Expr, point: Point, scopes: Scopes) -> str | None:
    """`isSafeToExpandAt`, which compares blocks rather than instructions."""
    if refusal := refusal_anywhere(expr, scopes):
        return refusal
    function = scopes.function
    block = function.blocks[point.block]
    following = block.instructions[point.position]
    is_operand = expr.op == "name" and any(each.name == expr.data for each in following.operands)
    for part in expr.walk():
        home = part.data if part.op == "rec" else None
        if part.op == "name":
            leaf = function.definitions[part.data]
            home = (
                None if leaf.block == function.entry and leaf.index < function.prologue_size else leaf.block
            )
            if home == point.block and not (following is block.terminator or is_operand):
                return f"{part.data} is defined in this block, and this is not the block's end"
        if home is not None and not scopes.flow.dominates(home, point.block):
            return f"{show(part)} does not dominate {point.block}"
    return None
