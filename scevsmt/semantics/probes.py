"""Turn a statement into probes: tests made each time a run passes a point.

A claim is false if one of its probes fails in some run. An assumption discards such runs.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..ir.flow import Loop
from ..scev.expr import Expr, conjunction, fail_at
from ..scev.scope import Point, Scopes
from .expansion import obligations_of, point_before

_LOGIC = ("not", "all", "any", "implies", "iff")
# Statements that choose their own points.
_PLACED = frozenset({"flags", "in", "value", "exit-value", "count", "multiple", "given", "at", "expandable"})


@dataclass(frozen=True, eq=False)
class Probe:
    """`test` names the function of `judge.py` that decides `statement`, where all `premises` hold.

    A failure needs poison if one of `excuses` is poison, and the test is skipped if `shown_by` is.
    """

    point: Point
    test: str
    statement: Expr
    premises: tuple[Expr, ...] = ()
    given: Expr | None = None
    first_iteration_of: str | None = None
    excuses: tuple[str, ...] = ()
    shown_by: str | None = None

    def expressions(self) -> list[Expr]:
        return [self.statement, *self.premises, *([self.given] if self.given else [])]


def probes_of(statement: Expr, scopes: Scopes, assumed: bool = False) -> list[Probe]:
    """Raises an input error if the statement uses a value where it does not exist."""
    parts = [statement.without_flags(), *_flags_within(statement, ())]
    return [probe for part in dict.fromkeys(parts) for probe in _Splitter(scopes, assumed).split(part, ())]


def _flags_within(expr: Expr, premises: tuple[Expr, ...]) -> Iterator[Expr]:
    """The flags written inside comparisons, each under the conditions that stand to its left."""
    if expr.op == "flags":
        return
    if expr.op == "at":
        for part in _flags_within(expr.args[0], premises):
            whole_run = part.op == "flags" and part.args[0].data == expr.data[1] and expr.data[0] != "exit"
            yield part if whole_run else expr.with_args((part,))
    elif expr.op in _LOGIC:
        for arg in expr.args:
            yield from _flags_within(arg, premises)
            bare = arg.without_flags()
            premises += {"all": (bare,), "implies": (bare,), "any": (Expr("not", (bare,)),)}.get(expr.op, ())
    else:
        for part in expr.walk():
            if part.flags and not any(each.op == "flags" and each.args[0] == part for each in expr.walk()):
                flags = part.own_flags()
                yield Expr("implies", (conjunction(list(premises)), flags)) if premises else flags


def _varies(expr: Expr) -> bool:
    """Whether a condition can differ between iterations. A recurrence's flag is about all of them."""
    if expr.op == "flags" and expr.args[0].op == "rec":
        return False
    return expr.op in ("rec", "iteration") or any(_varies(arg) for arg in expr.args)


def _holds_placed(expr: Expr) -> bool:
    return any(part.op in _PLACED for part in expr.walk())


class _Splitter:
    def __init__(self, scopes: Scopes, assumed: bool) -> None:
        self._scopes, self._assumed = scopes, assumed

    def split(self, expr: Expr, premises: tuple[Expr, ...]) -> list[Probe]:
        op, scopes = expr.op, self._scopes
        if op == "all" and _holds_placed(expr):
            plain = [arg for arg in expr.args if not _holds_placed(arg)]
            parts = [arg for arg in expr.args if arg not in plain] + ([conjunction(plain)] if plain else [])
            return [probe for part in parts for probe in self.split(part, premises)]
        if op == "iff" and _holds_placed(expr):
            both = [
                Expr("implies", expr.args, token=expr.token),
                Expr("implies", expr.args[::-1], token=expr.token),
            ]
            return self.split(Expr("all", tuple(both)), premises)
        if op == "implies" and _holds_placed(expr.args[1]) and not _varies(expr.args[0]):
            return self.split(expr.args[1], (*premises, expr.args[0]))
        if op == "given":
            return [self._within(replace(probe, given=expr)) for probe in self.split(expr.args[0], premises)]
        if op in ("count", "multiple", "exit-value", "at", "value", "expandable"):
            probes = getattr(self, f"_{op.replace('-', '_')}")(expr)
            return [self._within(replace(probe, premises=premises)) for probe in probes]
        point = scopes.of(expr)
        for premise in premises:
            point = scopes.later(point, scopes.of(premise), premise)
        tests = {"flags": ["flags"], "in": ["range"]}.get(op, ["assumed" if self._assumed else "holds"])
        if op == "flags" and expr.args[0].op != "rec" and len(expr.args[0].args) > 2:
            tests.append("subsets")
        return [Probe(point, test, expr, premises) for test in tests]

    def _within(self, probe: Probe) -> Probe:
        """Check that what guards a probe exists at its point, and is fixed there if it guards a count."""
        scopes = self._scopes
        for guard in (*probe.premises, *(probe.given.args[1:] if probe.given else ())):
            scopes.require_at(guard, probe.point)
            if probe.statement.op == "count":
                loop = scopes.flow.loops[probe.statement.data.loop]
                for part in guard.walk():
                    is_whole = part.op not in _LOGIC and (part.is_condition or part is guard)
                    if part.op == "name" or (is_whole and _varies(part)):
                        scopes.require_on_entry(part, loop)
        return probe

    def _exits(self, loop: Loop, name: str | None = None) -> list[Point]:
        edges = [edge for edge in loop.exits if name in (None, edge[0])]
        return [
            self._scopes.edge(*edge) for edge in edges or [edge for edge in loop.exits if edge[1] == name]
        ]

    def _count(self, expr: Expr) -> list[Probe]:
        count, scopes = expr.data, self._scopes
        loop = scopes.loop(count.loop, expr)
        scopes.require_on_entry(expr.args[0], loop)
        exits = self._exits(loop, count.exit)
        if count.exit is not None and not exits:
            fail_at(expr, f"{count.exit} is not an exit of {loop.header}")
        bounded = (
            [Probe(scopes.header(loop), "bound", expr)] if count.predicate in ("eq", "ule", "ult") else []
        )
        return bounded + [
            Probe(point, "count", expr) for point in exits if count.predicate not in ("ule", "ult")
        ]

    def _multiple(self, expr: Expr) -> list[Probe]:
        return [
            Probe(point, "multiple", expr) for point in self._exits(self._scopes.loop(expr.data[0], expr))
        ]

    def _value(self, expr: Expr) -> list[Probe]:
        point = self._scopes.after(self._scopes.definition(expr.data, expr))
        self._scopes.require_at(expr.args[0], point)
        return [Probe(point, "value", expr)]

    def _exit_value(self, expr: Expr) -> list[Probe]:
        scopes = self._scopes
        instruction = scopes.definition(expr.data, expr)
        loop = scopes.flow.innermost[instruction.block]
        if loop is None:
            fail_at(expr, f"{expr.data} is not in a loop")
        probes = []
        for point in self._exits(loop):
            scopes.require_at(expr.args[0], point)
            if scopes.precedes(scopes.after(instruction), point):
                probes.append(Probe(point, "value", expr))
            elif expr.args[1:] and scopes.precedes(scopes.of(expr.args[1]), point):
                probes.append(Probe(point, "would-be", expr))
            else:
                probes.append(Probe(point, "value-if-ran", expr))
        return probes

    def _expandable(self, expr: Expr) -> list[Probe]:
        point, obligations = obligations_of(expr, self._scopes)
        return [Probe(point, "expandable", each) for each in obligations]

    def _at(self, expr: Expr) -> list[Probe]:
        (place, label), condition, scopes = expr.data, expr.args[0], self._scopes
        test = "assumed" if self._assumed else "holds"
        if place == "block":
            points = [point_before(label, scopes, expr)]
        else:
            loop = scopes.loop(label, expr)
            backedges = [scopes.edge(latch, label) for latch in loop.latches]
            points = {"entry": [scopes.header(loop)], "backedge": backedges, "exit": self._exits(loop)}[place]
        for point in points:
            scopes.require_at(condition, point)
        return [
            Probe(point, test, condition, first_iteration_of=label if place == "entry" else None)
            for point in points
        ]
