"""Expressions, and the conditions and statements built from them. All three are one kind of tree."""

from typing import Any, NoReturn

from ..ir.widths import Width
from ..source import InputError

INFIX = {
    "+": "add", "-": "sub", "*": "mul", "/u": "udiv", "urem": "urem", "/s": "sdiv", "srem": "srem",
    "umin": "umin", "umax": "umax", "smin": "smin", "smax": "smax", "umin_seq": "umin_seq",
    "shl": "shl", "lshr": "lshr", "ashr": "ashr", "&": "and", "|": "or", "^": "xor",
}  # fmt: skip
CHAINING = frozenset({"add", "mul", "umin", "umax", "smin", "smax", "umin_seq"})
CASTS = frozenset({"zext", "sext", "trunc", "ptrtoint", "ptrtoaddr"})
BIT_COUNTS = frozenset({"tz", "lz"})
LIMITS = frozenset({"UMAX", "SMAX", "SMIN"})
COMPARISONS = {
    "==": "eq", "!=": "ne", "<u": "ult", "<=u": "ule", ">u": "ugt", ">=u": "uge",
    "<s": "slt", "<=s": "sle", ">s": "sgt", ">=s": "sge",
}  # fmt: skip
CONNECTIVES = {"and": "all", "or": "any", "implies": "implies", "iff": "iff"}
FLAGS = ("nuw", "nsw", "nw", "nusw", "nssw")
NO_FLAGS: frozenset[str] = frozenset()

# What each condition holds in `data`, beside its operands:
#   compare: a predicate.  flags, pow2, divides, samesign, is-poison, not, all, any, implies, iff: nothing.
#   in: nothing; the operands are a value and the two ends, or the value alone for the empty set.
#   value, exit-value: an instruction's name.  count: a `Count`.  multiple: (loop, number).
#   invariant, computable, uniform: a loop.  at: (entry, backedge, exit or block; a label).
#   expandable: the block before whose terminator the operand is computed.
#   given: nothing; the operands are a statement, its predicates, and the count that they cover.
CONDITIONS = frozenset(
    {"compare", "flags", "pow2", "divides", "is-poison", "in", "not", "all", "any", "implies", "iff"}
    | {"value", "exit-value", "count", "multiple", "invariant", "computable", "uniform", "at", "given"}
    | {"expandable", "samesign"}
)


class Expr:
    """An immutable tree. `token` says where it was written, and is no part of its identity."""

    __slots__ = ("_bare", "_hash", "_parts", "args", "data", "flags", "op", "token", "width")

    def __init__(
        self,
        op: str,
        args: tuple["Expr", ...] = (),
        data: Any = None,
        width: Width | None = None,
        flags: frozenset[str] = NO_FLAGS,
        token: Any = None,
    ) -> None:
        self.op, self.args, self.data = op, args, data
        self.width, self.flags, self.token = width, flags, token
        self._hash = hash((op, args, data, width, flags))
        self._parts: tuple[Expr, ...] | None = None
        self._bare: Expr | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A string's hash differs between processes.
        return Expr, (self.op, self.args, self.data, self.width, self.flags, self.token)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and (self.op, self.data, self.width, self.flags, self.args)
            == (other.op, other.data, other.width, other.flags, other.args)
        )

    def with_args(self, args: tuple["Expr", ...]) -> "Expr":
        return Expr(self.op, args, self.data, self.width, self.flags, self.token)

    def with_flags(self, flags: frozenset[str]) -> "Expr":
        return Expr(self.op, self.args, self.data, self.width, flags, self.token)

    @property
    def is_condition(self) -> bool:
        return self.op in CONDITIONS

    @property
    def known_width(self) -> Width:
        assert self.width is not None, "the expression has not been typed"
        return self.width

    def walk(self) -> list["Expr"]:
        """Each distinct subexpression, operands before what uses them."""
        if not self.args:
            return [self]
        if self._parts is None:
            seen: dict[Expr, None] = {}
            _visit(self.args, seen)
            self._parts = tuple(seen)
        return [*self._parts, self]

    def without_flags(self) -> "Expr":
        """The same value with no flags. A condition that is about flags keeps them."""
        if not self.args or self.op == "flags":
            return self
        if self._bare is None:
            args = tuple([arg.without_flags() for arg in self.args])
            is_bare = not self.flags and args == self.args
            self._bare = self if is_bare else Expr(self.op, args, self.data, self.width, NO_FLAGS, self.token)
        return self._bare

    def own_flags(self) -> "Expr":
        """The condition that this node's flags hold, saying nothing of its operands' flags."""
        return Expr("flags", (self.without_flags().with_flags(self.flags),), token=self.token)


def _visit(exprs: tuple[Expr, ...], seen: dict[Expr, None]) -> None:
    for expr in exprs:
        if expr not in seen:
            _visit(expr.args, seen)
            seen[expr] = None


def conjunction(parts: list[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else Expr("all", tuple(parts))


def fail_at(expr: Expr, cause: str) -> NoReturn:
    """Raise an input error with its caret on the expression."""
    for part in reversed(expr.walk()):
        if part.token is not None:
            tokens, index = part.token
            tokens.fail(cause, index)
    raise InputError(cause)
