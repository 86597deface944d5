"""Integer instructions on Python integers, written from the LangRef. `None` is poison."""

import operator

ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
PREDICATES = ["eq", "ne", *[sign + order for sign in "us" for order in ORDERS]]
RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "shl": operator.lshift}
BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
EXTREMES = ("umin", "umax", "smin", "smax")
SATURATING = ("uadd.sat", "sadd.sat", "usub.sat", "ssub.sat")


class Undefined(Exception):
    """The run has undefined behaviour."""


def signed(bits, width):
    return bits - (bits >> (width - 1) << width)


def fits(exact, width, is_signed):
    return 0 <= exact + (is_signed << (width - 1)) < 1 << width


def compare(predicate, a, b, width):
    if predicate in ("eq", "ne"):
        return (a == b) == (predicate == "eq")
    if predicate[0] == "s":
        a, b = signed(a, width), signed(b, width)
    return ORDERS[predicate[1:]](a, b)


def _divide(op, flags, a, b, width):
    if not b or (op[0] == "s" and b == (1 << width) - 1 and a in (None, 1 << (width - 1))):
        raise Undefined
    if a is None:
        return None
    if op[0] == "s":
        a, b = signed(a, width), signed(b, width)
    quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
    remainder = a - quotient * b
    if "exact" in flags and remainder:
        return None
    return (quotient if op[1:] == "div" else remainder) % (1 << width)


def binary(op, flags, a, b, width):
    if op[1:] in ("div", "rem"):
        return _divide(op, flags, a, b, width)
    if a is None or b is None or (op in ("shl", "lshr", "ashr") and b >= width):
        return None
    if op in PREDICATES:
        differ = (a ^ b) >> (width - 1)
        return None if "samesign" in flags and differ else int(compare(op, a, b, width))
    if op in EXTREMES:
        return a if compare(op[0] + ("lt" if op[1:] == "min" else "gt"), a, b, width) else b
    if op in SATURATING:
        low = -(1 << width - 1) if op[0] == "s" else 0
        exact = RING[op[1:4]](*[signed(each, width) if low else each for each in (a, b)])
        return max(low, min(exact, low + (1 << width) - 1)) % (1 << width)
    if op in BITWISE:
        return None if "disjoint" in flags and a & b else BITWISE[op](a, b)
    if op in ("lshr", "ashr"):
        lost = "exact" in flags and a % (1 << b)
        return None if lost else ((a if op == "lshr" else signed(a, width)) >> b) % (1 << width)
    exact = RING[op](a, b)
    as_signed = RING[op](signed(a, width), b if op == "shl" else signed(b, width))
    if ("nuw" in flags and not fits(exact, width, False)) or (
        "nsw" in flags and not fits(as_signed, width, True)
    ):
        return None
    return exact % (1 << width)


def cast(op, flags, value, source, target):
    if value is None:
        return None
    readings = {"nuw": value, "nsw": signed(value, source)}
    if any(flag in flags and not fits(exact, target, flag == "nsw") for flag, exact in readings.items()):
        return None
    if "nneg" in flags and readings["nsw"] < 0:
        return None
    return readings["nsw" if op == "sext" else "nuw"] % (1 << target)


def address(flags, base, index, size, width):
    """A `getelementptr` with one index, before any question of which object it is in."""
    if base is None or index is None:
        return None
    for is_signed in [True] * bool({"nusw", "inbounds"} & set(flags)) + [False] * ("nuw" in flags):
        offset = (signed(index, width) if is_signed else index) * size
        if not fits(offset, width, is_signed) or not fits(base + offset, width, False):
            return None
    result = (base + index * size) % (1 << width)
    return None if "inbounds" in flags and index and 0 in (base, result) else result
