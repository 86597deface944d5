"""Give every node of a tree its width."""

from collections.abc import Callable
from difflib import get_close_matches

from ..ir.function import Function
from ..ir.widths import Width, type_name
from .expr import CASTS, Expr, fail_at


class Typer:
    """`fallback` gives the width of an expression that has only literals, where its place does not."""

    def __init__(self, function: Function, fallback: Callable[[Expr], Width]) -> None:
        self._function, self._fallback = function, fallback
        self._typed: dict[tuple[Expr, Width | None], Expr] = {}
        self._natural: dict[Expr, Width | None] = {}

    def width_of_name(self, name: str, place: Expr) -> Width:
        definition = self._function.definitions.get(name)
        if definition is None:
            close = get_close_matches(name, list(self._function.definitions), 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            hint = "; put spaces around `-`, which may be part of a name" if "-" in name else hint
            fail_at(place, f"{name} is not defined{hint}")
        if definition.width is None:
            fail_at(place, f"{name} is not an integer or a pointer")
        return definition.width

    def natural_width(self, expr: Expr) -> Width | None:
        """The width that the expression's own text and names give it."""
        if expr.width is not None or expr.op in CASTS:
            return expr.width
        if expr.op == "name":
            return self.width_of_name(expr.data, expr)
        if expr not in self._natural:
            self._natural[expr] = self._shared_width(expr.args[expr.op == "select" :])
        return self._natural[expr]

    def _shared_width(self, exprs: tuple[Expr, ...]) -> Width | None:
        for expr in exprs:
            if (width := self.natural_width(expr)) is not None:
                return width
        return None

    def __call__(self, expr: Expr, width: Width | None = None) -> Expr:
        key = (expr, width)
        if key not in self._typed:
            self._typed[key] = self._condition(expr) if expr.is_condition else self._value(expr, width)
        return self._typed[key]

    def _value(self, expr: Expr, width: Width | None) -> Expr:
        own = self.width_of_name(expr.data, expr) if expr.op == "name" else expr.width
        for stated in (own, expr.width):
            width = width or stated
            if stated is not None and stated != width:
                assert width is not None
                fail_at(expr, f"expected {type_name(width)} here, found {type_name(stated)}")
        width = width or self.natural_width(expr) or self._fallback(expr)
        inner = None if expr.op in CASTS else width
        args = tuple([self(arg, inner) for arg in expr.args])
        return Expr(expr.op, args, expr.data, width, expr.flags, expr.token)

    def _condition(self, expr: Expr) -> Expr:
        width: Width | None = None
        if expr.op in ("value", "exit-value"):
            width = self.width_of_name(expr.data, expr)
        elif expr.op in ("compare", "divides", "in", "samesign"):
            width = self._shared_width(expr.args) or self._fallback(expr)
        elif expr.op == "count" and self.natural_width(count := expr.args[0]) is None:
            # A count is a natural number, so a plain one is never wrapped.
            is_plain = count.op == "const" and count.data >= 0
            width = max(count.data.bit_length(), 1) if is_plain else self._fallback(expr)
        return expr.with_args(tuple([self(arg, width) for arg in expr.args]))
