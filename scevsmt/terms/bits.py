"""Bit-vectors as terms. A width is itself a term, so one formula covers every width."""

from .term import ONE, ZERO, Term, apply, const, eq, ite, pow2


def wrap(exact: Term, width: Term) -> Term:
    """The low `width` bits of an exact integer, read as unsigned."""
    return exact % pow2(width)


def signed(bits: Term, width: Term) -> Term:
    return apply("smod", bits, pow2(width))


def view(bits: Term, width: Term, is_signed: bool) -> Term:
    return signed(bits, width) if is_signed else bits


def fits(exact: Term, width: Term, is_signed: bool) -> Term:
    return apply("sfits" if is_signed else "fits", exact, pow2(width))


def bitwise(op: str, left: Term, right: Term, width: Term) -> Term:
    return apply(f"bit{op}", left, right, pow2(width))


def magnitude(value: Term) -> Term:
    return ite(value < 0, -value, value)


def is_power_of_two(bits: Term) -> Term:
    return eq(bits, pow2(apply("log2", bits)))


def trailing_zeros(bits: Term, width: Term) -> Term:
    return ite(eq(bits, 0), width, apply("ctz", bits))


def leading_zeros(bits: Term, width: Term) -> Term:
    return ite(eq(bits, 0), width, width - 1 - apply("log2", bits))


def in_range(bits: Term, low: Term, high: Term, width: Term) -> Term:
    """Membership of LLVM's half-open range, which may wrap. Equal ends make it empty."""
    if low.op == high.op == width.op == "const" and low.data > high.data:
        # A wrapped range is often an interval of signed values, which is easier to reason with.
        first, last = signed(low, width), signed(high - 1, width)
        if first.data <= last.data:
            return (signed(bits, width) >= first) & (signed(bits, width) <= last)
    above, below = bits >= low, bits < high
    return ite(low <= high, above & below, above | below)


def bit_field(bits: Term, start: int, size: int) -> Term:
    return (bits // (1 << start)) % const(1 << size)


def to_bit(condition: Term) -> Term:
    return ite(condition, ONE, ZERO)


def is_set(bit: Term) -> Term:
    if bit.op == "ite" and bit.args[1:] == (ONE, ZERO):
        return bit.args[0]
    return ~eq(bit, 0)
