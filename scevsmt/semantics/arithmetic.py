"""Integer operations, as instructions and expressions both use them."""

import operator
from collections.abc import Callable, Collection

from ..terms.bits import bitwise, fits, magnitude, signed, view, wrap
from ..terms.term import FALSE, Term, all_of, any_of, eq, ite, maximum, minimum, pow2
from .state import Value

WRAPPING: dict[str, Callable[[Term, Term], Term]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
}
ORDERS: dict[str, Callable[[Term, Term], Term]] = {
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
EXTREMES = frozenset({"umin", "umax", "smin", "smax"})


def _factor(amount: Term, width: Term) -> Term:
    # An oversized shift is poison, so its bits are free to stay small.
    return pow2(minimum(amount, width))


def exact_result(op: str, left: Term, right: Term, width: Term, is_signed: bool) -> Term:
    if op == "shl":
        return view(left, width, is_signed) * _factor(right, width)
    return WRAPPING[op](view(left, width, is_signed), view(right, width, is_signed))


def overflows(op: str, left: Term, right: Term, width: Term, is_signed: bool) -> Term:
    return ~fits(exact_result(op, left, right, width, is_signed), width, is_signed)


def compare(predicate: str, left: Term, right: Term, width: Term) -> Term:
    if predicate in ("eq", "ne"):
        return eq(left, right) if predicate == "eq" else ~eq(left, right)
    is_signed = predicate[0] == "s"
    return ORDERS[predicate[1:]](view(left, width, is_signed), view(right, width, is_signed))


def extreme(op: str, operands: list[Term], width: Term) -> Term:
    best = (minimum if op.endswith("min") else maximum)(
        *[view(bits, width, op[0] == "s") for bits in operands]
    )
    return wrap(best, width) if op[0] == "s" else best


def binary(op: str, left: Value, right: Value, width: Term, flags: Collection[str] = ()) -> Value:
    """A binary operator of the IR. `traps` is where executing it is undefined behaviour."""
    a, b = left.bits, right.bits
    poison, traps = [left.poison, right.poison], [left.traps, right.traps]
    if op in ("shl", "lshr", "ashr"):
        poison.append(b >= width)
    if op in WRAPPING or op == "shl":
        bits = wrap(exact_result(op, a, b, width, False), width)
        poison += [overflows(op, a, b, width, flag == "nsw") for flag in ("nuw", "nsw") if flag in flags]
    elif op in ("lshr", "ashr"):
        bits = a // _factor(b, width) if op == "lshr" else wrap(signed(a, width) // _factor(b, width), width)
        poison.append(~eq(a % _factor(b, width), 0) if "exact" in flags else FALSE)
    elif op == "or" and "disjoint" in flags:
        bits = wrap(a + b, width)
        poison.append(~eq(bitwise("and", a, b, width), 0))
    elif op in ("and", "or", "xor"):
        bits = bitwise(op, a, b, width)
    else:
        traps += [right.poison, eq(b, 0)]
        quotient, remainder = a // b, a % b
        if op[0] == "s":
            x, y = signed(a, width), signed(b, width)
            traps.append(eq(y, -1) & (left.poison | ~fits(-x, width, True)))
            quotient, remainder = magnitude(x) // magnitude(y), magnitude(x) % magnitude(y)
            quotient = wrap(ite(eq(x < 0, y < 0), quotient, -quotient), width)
            remainder = wrap(ite(x < 0, -remainder, remainder), width)
        bits = quotient if op.endswith("div") else remainder
        poison.append(~eq(remainder, 0) if "exact" in flags else FALSE)
    return Value(bits, any_of(poison), any_of(traps))


def cast(op: str, value: Value, source: Term, target: Term, flags: Collection[str] = ()) -> Value:
    """`sext`, or any cast that cuts or pads with zeros."""
    bits = value.bits
    kept = [
        fits(view(bits, source, flag == "nsw"), target, flag == "nsw")
        for flag in ("nuw", "nsw")
        if flag in flags
    ]
    kept += [signed(bits, source) >= 0] if "nneg" in flags else []
    result = bits if op == "zext" else wrap(view(bits, source, op == "sext"), target)
    return Value(result, value.poison | ~all_of(kept), value.traps)
