"""The conditions that a refinement comes down to. Each must be true, and not just fail to be false."""

from ..ir.function import Operand
from ..ir.widths import Width
from ..scev.expr import Expr, conjunction


def bits(width: Width | None) -> int:
    """What `opt` prints has no symbolic widths."""
    assert isinstance(width, int)
    return width


def expr_of(operand: Operand) -> Expr:
    if operand.value in ("poison", "undef"):
        return Expr("poison", width=operand.width)
    return Expr(
        "const" if isinstance(operand.value, int) else "name", data=operand.value, width=operand.width
    )


def is_poison(operand: Operand) -> Expr:
    return Expr("is-poison", (expr_of(operand),))


def negation(condition: Expr) -> Expr:
    return Expr("not", (condition,))


def equals(operand: Operand, value: int) -> Expr:
    """False, and never open, if the operand is poison."""
    comparison = Expr("compare", (expr_of(operand), expr_of(Operand(value, operand.width))), "eq")
    return conjunction([negation(is_poison(operand)), comparison])


NEVER = equals(Operand(0, 1), 1)


def refines(old: Operand, new: Operand, extension: str = "sext") -> Expr:
    """By default the narrower is read as signed, as an index is."""
    if old.value == "undef":
        return negation(is_poison(new))
    width = max(bits(old.width), bits(new.width))
    sides = [
        expr_of(each) if each.width == width else Expr(extension, (expr_of(each),), width=width)
        for each in (old, new)
    ]
    return Expr("any", (is_poison(old), Expr("compare", tuple(sides), "eq")))


def divides_safely(op: str, dividend: Operand, divisor: Operand) -> Expr:
    parts = [negation(is_poison(divisor)), negation(equals(divisor, 0))]
    if op[0] == "s":
        is_ordinary = [
            negation(is_poison(dividend)),
            negation(equals(dividend, 1 << bits(dividend.width) - 1)),
        ]
        parts.append(Expr("any", (negation(equals(divisor, -1)), conjunction(is_ordinary))))
    return conjunction(parts)
