"""A function, and claims about it: what a rule and an audit both come down to."""

from dataclasses import dataclass
from typing import NamedTuple

from ..ir.function import Function
from ..ir.widths import Width
from .expr import Expr


class Count(NamedTuple):
    """How the number of backedges taken compares with an expression. `exit` is an exiting block,
    or the block that one leads to; without it, the statement is about every exit."""

    loop: str
    predicate: str
    exit: str | None = None
    or_zero: bool = False


class Constraint(NamedTuple):
    """`difference` compared with 0, by `>=`, `==` or `!=`."""

    difference: Width
    relation: str


@dataclass(frozen=True)
class Assumption:
    statement: Expr
    text: str


@dataclass(frozen=True)
class Claim:
    kind: str
    subject: str
    text: str
    statement: Expr
    line: int = 0


@dataclass(frozen=True)
class Problem:
    """The executions that claims are about: those of `function` that meet `assumptions`, at every
    value of the named widths that meets `constraints`."""

    function: Function
    assumptions: tuple[Assumption, ...] = ()
    width_names: tuple[str, ...] = ()
    constraints: tuple[Constraint, ...] = ()


def classify(statement: Expr) -> tuple[str, str]:
    """The kind of claim that a statement makes, and what it is about."""
    op, data = statement.op, statement.data
    if op in ("implies", "given"):
        kind, subject = classify(statement.args[op == "implies"])
        if op == "given":
            return ("predicated-value" if kind in ("value", "relation") else "predicated-count"), subject
        return kind, subject
    if op == "count":
        if data.predicate == "eq" and not data.or_zero:
            return ("exit-count" if data.exit else "exact-count"), data.loop
        return ("max-count" if statement.args[0].op == "const" else "symbolic-max"), data.loop
    if op in ("value", "exit-value", "expandable"):
        return op, data
    if op in ("invariant", "computable", "uniform"):
        return "disposition", data
    if op == "multiple":
        return "trip-multiple", data[0]
    loops = [part.data for part in statement.walk() if part.op == "rec"]
    return {"flags": "flag", "in": "range"}.get(op, "relation"), loops[-1] if loops else ""
