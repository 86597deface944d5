"""Where an expression exists: from the latest definition that it depends on."""

from typing import NamedTuple

from ..ir.flow import Loop
from ..ir.function import Function, Instruction
from .expr import Expr, fail_at


class Point(NamedTuple):
    """The moment when `position` instructions of a block have run, or when it passes to `successor`."""

    block: str
    position: int
    successor: str | None = None


class Scopes:
    def __init__(self, function: Function) -> None:
        self.function, self.flow = function, function.flow
        self.entry = Point(function.entry, function.prologue_size)
        self._points: dict[Expr, Point] = {}

    def header(self, loop: Loop) -> Point:
        return Point(loop.header, len(self.function.blocks[loop.header].phis))

    def edge(self, source: str, target: str) -> Point:
        return Point(source, len(self.function.blocks[source].instructions), target)

    def after(self, instruction: Instruction) -> Point:
        if instruction.labels and instruction.op != "phi":
            return self.edge(instruction.block, instruction.labels[0])
        first = self.entry.position if instruction.block == self.entry.block else 0
        phis = len(self.function.blocks[instruction.block].phis)
        return Point(instruction.block, max(instruction.index + 1, phis, first))

    def loop(self, header: str, place: Expr) -> Loop:
        if header not in self.flow.loops:
            known = ", ".join(list(self.flow.loops)[:8]) or "none"
            fail_at(place, f"{header} is not the header of a loop (the loops are: {known})")
        return self.flow.loops[header]

    def definition(self, name: str, place: Expr) -> Instruction:
        instruction = self.function.definitions[name]
        if instruction.block not in self.flow.rank:
            fail_at(place, f"{name} is in a block that cannot be reached")
        return instruction

    def precedes(self, first: Point, second: Point) -> bool:
        """Whether every path to `second` has passed `first`."""
        if first.block == second.block:
            return first.position <= second.position and first.successor in (None, second.successor)
        return self.flow.dominates(first.successor or first.block, second.block)

    def later(self, one: Point, other: Point, place: Expr) -> Point:
        if self.precedes(one, other):
            return other
        if not self.precedes(other, one):
            fail_at(
                place,
                f"this joins values of {one.block} and {other.block}, and neither comes before the other",
            )
        return one

    def of(self, expr: Expr) -> Point:
        if expr not in self._points:
            point = self.entry
            if expr.op == "name":
                point = self.after(self.definition(expr.data, expr))
            elif expr.op in ("rec", "iteration", "count"):
                point = self.header(self.loop(expr.data.loop if expr.op == "count" else expr.data, expr))
            for arg in expr.args:
                point = self.later(point, self.of(arg), expr)
            if expr.op == "rec" and (expr.flags or any(part.op == "name" for part in expr.walk())):
                for arg in expr.args:
                    if expr.flags or arg.op != "rec":
                        self.require_on_entry(arg, self.flow.loops[expr.data])
            self._points[expr] = point
        return self._points[expr]

    def is_fixed_on_entry(self, expr: Expr, loop: Loop) -> bool:
        point = self.of(expr)
        return point.block != loop.header and self.precedes(point, self.header(loop))

    def require_on_entry(self, expr: Expr, loop: Loop) -> None:
        if not self.is_fixed_on_entry(expr, loop):
            fail_at(
                expr, f"this must be known on entry to {loop.header}, but it is defined in or after that loop"
            )

    def require_at(self, expr: Expr, point: Point) -> None:
        if not self.precedes(self.of(expr), point):
            fail_at(expr, f"this is not defined on every path to {point.block}")
