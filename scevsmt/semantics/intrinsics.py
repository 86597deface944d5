"""The intrinsics whose result is a function of their operands."""

import re
from functools import cache, reduce
from operator import add

from ..terms.bits import (
    bit_field,
    bitwise,
    is_set,
    leading_zeros,
    magnitude,
    signed,
    to_bit,
    trailing_zeros,
    wrap,
)
from ..terms.term import FALSE, ZERO, Term, any_of, eq, maximum, minimum, pow2
from .arithmetic import EXTREMES, compare, exact_result, extreme, overflows
from .state import Value

SATURATING = frozenset({"uadd.sat", "sadd.sat", "usub.sat", "ssub.sat", "ushl.sat", "sshl.sat"})
WITH_OVERFLOW = frozenset(f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul"))
BIT_BY_BIT = frozenset({"ctpop", "bswap", "bitreverse"})
COPIES = frozenset(
    {"expect", "expect.with.probability", "ssa.copy", "launder.invariant.group", "strip.invariant.group"}
)
COMPUTED = (
    EXTREMES
    | SATURATING
    | BIT_BY_BIT
    | COPIES
    | {"abs", "ctlz", "cttz", "fshl", "fshr", "scmp", "ucmp", "ptrmask", "vscale", "loop.decrement.reg"}
)
MEMORY = frozenset({"memset", "memcpy", "memmove", "memset.inline", "memcpy.inline"})
MARKERS = frozenset(
    {"lifetime.start", "lifetime.end", "dbg.value", "dbg.declare", "dbg.label", "dbg.assign", "donothing"}
    | {"experimental.noalias.scope.decl", "invariant.start", "invariant.end", "pseudoprobe", "prefetch"}
)
# They always return, and are no progress.
QUIET = COMPUTED | WITH_OVERFLOW | MEMORY | MARKERS | {"assume", "experimental.widenable.condition"}
_TYPE_SUFFIX = re.compile(r"(\.(i[0-9A-Z]\w*|(p|f|bf|v|nxv)\d\w*))+$")


@cache
def intrinsic_name(callee: str) -> str:
    """`umin` for `@llvm.umin.i8`, and nothing for an ordinary function."""
    return _TYPE_SUFFIX.sub("", callee[6:]) if callee.startswith("@llvm.") else ""


def overflow_field(name: str, field: int, left: Value, right: Value, width: Term) -> Value:
    op, poison = name[1:4], left.poison | right.poison
    if field == 0:
        return Value(wrap(exact_result(op, left.bits, right.bits, width, False), width), poison)
    return Value(to_bit(overflows(op, left.bits, right.bits, width, name[0] == "s")), poison)


def compute(name: str, operands: list[Value], source: Term, width: Term) -> Value | None:
    """`source` is the first operand's width. Nothing is returned where only a concrete width would do."""
    if name in COPIES:
        return operands[0]
    a, b = operands[0].bits, operands[-1].bits if len(operands) < 3 else operands[1].bits
    poison = FALSE
    if name in EXTREMES:
        bits = extreme(name, [a, b], width)
    elif name in SATURATING:
        is_signed = name[0] == "s"
        low = -pow2(width - 1) if is_signed else ZERO
        exact = exact_result(name[1:4], a, b, width, is_signed)
        bits = wrap(maximum(low, minimum(exact, low + pow2(width) - 1)), width)
        poison = b >= width if "shl" in name else FALSE
    elif name == "abs":
        bits, poison = wrap(magnitude(signed(a, width)), width), is_set(b) & eq(a, pow2(width - 1))
    elif name in ("ctlz", "cttz"):
        bits, poison = (leading_zeros if name == "ctlz" else trailing_zeros)(a, width), is_set(b) & eq(a, 0)
    elif name in ("fshl", "fshr"):
        amount = operands[2].bits % width
        left = amount if name == "fshl" else width - amount
        bits = wrap(a * pow2(left), width) + b // pow2(width - left)
    elif name in ("scmp", "ucmp"):
        above, below = (to_bit(compare(name[0] + order, a, b, source)) for order in ("gt", "lt"))
        bits = wrap(above - below, width)
    elif name == "ptrmask":
        bits = bitwise("and", a, b, width)
    elif name == "vscale":
        bits, poison = wrap(a, width), a >= pow2(width)
    elif name == "loop.decrement.reg":
        bits = wrap(a - b, width)
    elif width.op != "const":
        return None
    else:
        size, last = (8 if name == "bswap" else 1), width.data
        fields = {start: bit_field(a, start, size) for start in range(0, last, size)}
        moved = [
            bits if name == "ctpop" else bits * (1 << last - size - start) for start, bits in fields.items()
        ]
        bits = reduce(add, moved)
    return Value(bits, any_of([poison, *[operand.poison for operand in operands]]))
