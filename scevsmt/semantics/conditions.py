"""The value of an expression, and the truth of a condition. Each may hold the other."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import NamedTuple

from ..ir.function import VSCALE
from ..scev.expr import CASTS, Expr
from ..terms.bits import in_range, is_power_of_two, leading_zeros, trailing_zeros, wrap
from ..terms.term import FALSE, TRUE, ZERO, Term, all_of, any_of, choose, eq, ite, pow2
from .arithmetic import EXTREMES, binary, cast, compare, extreme
from .flags import flags_hold, recurrence_at
from .state import State, Unsupported, Value

LONGEST_CHAIN = 64


class Truth(NamedTuple):
    """Neither holds where poison or a division by zero leaves the condition open."""

    true: Term
    false: Term

    def negated(self) -> "Truth":
        return Truth(self.false, self.true)


def value_of(expr: Expr, state: State) -> Value:
    """Flags change no value: they are claims of their own."""
    if expr not in state.evaluated:
        state.evaluated[expr] = _value(expr, state)
    return state.evaluated[expr]


def _combined(operation: Callable[[Term, Term], Term], operands: list[Term]) -> Term:
    """A long sum is taken in halves, so that its term stays shallow."""
    if len(operands) <= LONGEST_CHAIN:
        return reduce(operation, operands)
    half = len(operands) // 2
    return operation(_combined(operation, operands[:half]), _combined(operation, operands[half:]))


def _value(expr: Expr, state: State) -> Value:
    op, width = expr.op, state.width(expr.known_width)
    if op == "name":
        return state.value(expr.data)
    if op == "const":
        return Value(state.literal(expr.data, expr.known_width))
    if op == "select":
        (holds, fails), then, otherwise = (
            truth_of(expr.args[0], state),
            *(value_of(a, state) for a in expr.args[1:]),
        )
        bits, poison, traps = (ite(holds, a, b) for a, b in zip(then, otherwise))
        return Value(bits, poison | (~holds & ~fails), traps)
    args = [value_of(arg, state) for arg in expr.args]
    if op in CASTS:
        return cast(op, args[0], state.width(expr.args[0].known_width), width)
    poison, traps = any_of([arg.poison for arg in args]), any_of([arg.traps for arg in args])
    operands = [arg.bits for arg in args]
    match op:
        case "add" | "mul":
            return Value(wrap(_combined(add if op == "add" else mul, operands), width), poison, traps)
        case "rec":
            k = state.iteration(expr.data)
            # Operand i is first read in iteration i.
            poison = args[0].poison | any_of((k >= i) & arg.poison for i, arg in enumerate(args) if i)
            traps = args[0].traps | any_of((k >= i) & arg.traps for i, arg in enumerate(args) if i)
            return Value(wrap(recurrence_at(operands, k), width), poison, traps)
        case "umin_seq":
            poison = traps = FALSE
            for arg in reversed(args):
                goes_on = ~eq(arg.bits, 0)
                poison, traps = arg.poison | (goes_on & poison), arg.traps | (~arg.poison & goes_on & traps)
            return Value(extreme("umin", operands, width), poison, traps)
        case "tz" | "lz":
            return Value((trailing_zeros if op == "tz" else leading_zeros)(operands[0], width), poison, traps)
        case "binomial":
            # An iteration's number is a natural number, which is not wrapped first.
            top = state.iteration(expr.args[0].data) if expr.args[0].op == "iteration" else operands[0]
            return Value(wrap(choose(top, expr.data), width), poison, traps)
        case "UMAX" | "SMAX":
            return Value(pow2(width if op == "UMAX" else width - 1) - 1)
        case "SMIN":
            return Value(pow2(width - 1))
        case "width":
            own = expr.data == expr.width
            return Value(width if own else wrap(state.width(expr.data), width))
        case "iteration":
            return Value(wrap(state.iteration(expr.data), width))
        case "poison":
            return Value(ZERO, TRUE)
        case "vscale" if VSCALE in state.function.definitions:
            return Value(wrap(state.value(VSCALE).bits, width))
        case "undef" | "vscale":
            raise Unsupported(f"the claim depends on a literal `{op}`")
    if op in EXTREMES:
        return Value(extreme(op, operands, width), poison, traps)
    return binary(op, args[0], args[1], width)


def _decided(holds: Term, args: list[Value]) -> Truth:
    defined = all_of([arg.defined for arg in args])
    return Truth(defined & holds, defined & ~holds)


def truth_of(expr: Expr, state: State, through: Term | None = None) -> Truth:
    """Kleene's logic. A recurrence's flag covers its whole run, or the iterations up to `through`."""
    op = expr.op
    if op in ("not", "all", "any", "implies", "iff"):
        parts = [truth_of(arg, state, through) for arg in expr.args]
        if op == "not":
            return parts[0].negated()
        if op == "iff":
            (a, not_a), (b, not_b) = parts
            return Truth((a & b) | (not_a & not_b), (a & not_b) | (not_a & b))
        if op == "all":
            return Truth(all_of([part.true for part in parts]), any_of([part.false for part in parts]))
        if op == "implies":
            parts[0] = parts[0].negated()
        return Truth(any_of([part.true for part in parts]), all_of([part.false for part in parts]))
    if op == "flags":
        return _flag_truth(expr.args[0], state, through)
    args = [value_of(arg, state) for arg in expr.args]
    match op:
        case "compare":
            width = state.width(expr.args[0].known_width)
            return _decided(compare(expr.data, args[0].bits, args[1].bits, width), args)
        case "pow2":
            return _decided(is_power_of_two(args[0].bits), args)
        case "samesign":
            half = pow2(state.width(expr.args[0].known_width) - 1)
            return _decided(eq(args[0].bits < half, args[1].bits < half), args)
        case "divides":
            return _decided(eq(args[1].bits % args[0].bits, 0), args)
        case "in":
            width = state.width(expr.args[0].known_width)
            return _decided(
                in_range(args[0].bits, args[1].bits, args[2].bits, width) if args[1:] else FALSE, args
            )
        case "is-poison":
            return Truth(args[0].poison, ~args[0].poison)
        case "count" if expr.data.exit is None and not expr.data.or_zero:
            taken = state.final_iteration(expr.data.loop)
            return _decided(compare(expr.data.predicate, taken, args[0].bits, ZERO), args)
    raise Unsupported(
        "this kind of statement must stand alone, or after an `implies` whose left side is invariant"
    )


def _flag_truth(expr: Expr, state: State, through: Term | None) -> Truth:
    args = [value_of(arg, state) for arg in expr.args]
    if expr.op == "rec" and len(args) > 2:
        raise Unsupported("a flag of a non-affine recurrence inside a larger condition")
    k = None if expr.op != "rec" else state.final_iteration(expr.data) if through is None else through
    return _decided(
        flags_hold(expr, [arg.bits for arg in args], state.width(expr.known_width), k).every_subset, args
    )
