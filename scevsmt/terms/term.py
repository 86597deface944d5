"""The term graph: shared, immutable nodes over exact integers and truth values."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import count
from operator import attrgetter
from typing import Any

from .operations import FUNCTIONS, power_of_two

BOOLEAN_OPS = frozenset({"truth", "flag", "not", "and", "or", "le", "eq", "fits", "sfits"})
_serials = count()


class Role(Enum):
    DATA = "data"
    ITERATION = "iteration"
    WIDTH = "width"


@dataclass(frozen=True, slots=True)
class Domain:
    """A variable's name and its values: from `low` up to but not including `limit`. `None` is no bound."""

    name: str
    limit: "Term | None" = None
    low: int | None = 0
    role: Role = Role.DATA


class Term:
    """Equal terms are one object, so `is` compares them. `data` is a constant's value, a
    variable's `Domain` or a sum's coefficients."""

    __slots__ = ("args", "data", "free", "line", "op", "serial")

    def __init__(self, op: str, args: tuple["Term", ...], data: Any) -> None:
        self.op, self.args, self.data = op, args, data
        self.serial = next(_serials)
        self.free: frozenset[Term] | None = None
        self.line: tuple[int, Term, int] | None = None

    def __add__(self, other: "Term | int") -> "Term":
        return weighted_sum((self, lift(other)), (1, 1))

    def __sub__(self, other: "Term | int") -> "Term":
        return weighted_sum((self, lift(other)), (1, -1))

    def __neg__(self) -> "Term":
        return weighted_sum((self,), (-1,))

    def __mul__(self, other: "Term | int") -> "Term":
        return apply("product", self, lift(other))

    def __floordiv__(self, other: "Term | int") -> "Term":
        return apply("div", self, lift(other))

    def __mod__(self, other: "Term | int") -> "Term":
        return apply("mod", self, lift(other))

    def __le__(self, other: "Term | int") -> "Term":
        return apply("le", self, lift(other))

    def __ge__(self, other: "Term | int") -> "Term":
        return apply("le", lift(other), self)

    def __lt__(self, other: "Term | int") -> "Term":
        return ~(self >= other)

    def __gt__(self, other: "Term | int") -> "Term":
        return ~(self <= other)

    def __and__(self, other: "Term") -> "Term":
        if self is TRUE or other is FALSE or self is other:
            return other
        return self if other is TRUE or self is FALSE else node("and", (self, other))

    def __or__(self, other: "Term") -> "Term":
        if self is FALSE or other is TRUE or self is other:
            return other
        return self if other is FALSE or self is TRUE else node("or", (self, other))

    def __invert__(self) -> "Term":
        if self.op == "truth":
            return FALSE if self.data else TRUE
        return self.args[0] if self.op == "not" else node("not", (self,))

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value until it is evaluated")

    def __repr__(self) -> str:
        if not self.args:
            return str(self.data.name if isinstance(self.data, Domain) else self.data)
        if self.op == "sum":
            parts = (f"{arg!r}" if c == 1 else f"{c}*{arg!r}" for arg, c in zip(self.args, self.data))
            return f"({' + '.join(parts)})"
        return f"{self.op}({', '.join(map(repr, self.args))})"


_shared: dict[int | tuple[str, tuple[Term, ...], Any], Term] = {}


def node(op: str, args: tuple[Term, ...], data: Any = None) -> Term:
    """The node exactly as given, with no folding."""
    key = (op, args, data)
    term = _shared.get(key)
    if term is None:
        term = _shared[key] = Term(op, args, data)
    return term


def const(value: int) -> Term:
    term = _shared.get(value)
    if term is None:
        term = _shared[value] = Term("const", (), value)
    return term


TRUE, FALSE = node("truth", (), True), node("truth", (), False)
ONE, ZERO = const(1), const(0)
_PINNED = dict(_shared)


def forget_terms() -> None:
    """Drop the sharing table, so that memory stays flat and term order does not depend on earlier work."""
    global _shared
    _shared = dict(_PINNED)


def lift(value: Term | int) -> Term:
    return value if isinstance(value, Term) else const(value)


def variable(name: str, limit: Term | None = None, low: int | None = 0, role: Role = Role.DATA) -> Term:
    """A new integer variable, distinct from any other of that name."""
    return Term("var", (), Domain(name, limit, low, role))


def flag(name: str, role: Role = Role.DATA) -> Term:
    """A new Boolean variable."""
    return Term("flag", (), Domain(name, role=role))


def truth(value: object) -> Term:
    return TRUE if value else FALSE


def apply(op: str, *args: Term) -> Term:
    for arg in args:
        if arg.op != "const":
            return node(op, args)
    value = FUNCTIONS[op](*[arg.data for arg in args])
    return truth(value) if op in BOOLEAN_OPS else const(value)


def weighted_sum(args: tuple[Term, ...], coefficients: tuple[int, ...]) -> Term:
    for arg in args:
        if arg.op != "const":
            return node("sum", args, coefficients)
    return const(sum(arg.data * c for arg, c in zip(args, coefficients)))


def _connect(op: str, parts: Iterable[Term], neutral: Term, absorbing: Term) -> Term:
    kept = dict.fromkeys(parts)
    if absorbing in kept:
        return absorbing
    kept.pop(neutral, None)
    if len(kept) > 1:
        return node(op, tuple(kept))
    return next(iter(kept), neutral)


def all_of(parts: Iterable[Term]) -> Term:
    return _connect("and", parts, TRUE, FALSE)


def any_of(parts: Iterable[Term]) -> Term:
    return _connect("or", parts, FALSE, TRUE)


def implies(premise: Term, conclusion: Term) -> Term:
    return ~premise | conclusion


def eq(left: Term, right: Term | int) -> Term:
    if left is right:
        return TRUE
    if left.op in BOOLEAN_OPS:
        return ite(left, lift(right), ~lift(right))
    return apply("eq", left, lift(right))


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if then.op in BOOLEAN_OPS:
        return (condition & then) | (~condition & otherwise)
    return node("ite", (condition, then, otherwise))


def pow2(exponent: Term) -> Term:
    if exponent.op == "const":
        return const(power_of_two(exponent.data))
    return node("pow2", (exponent,))


def minimum(*args: Term) -> Term:
    return apply("min", *args)


def maximum(*args: Term) -> Term:
    return apply("max", *args)


def choose(top: Term, bottom: int) -> Term:
    return (ONE, top)[bottom] if bottom < 2 else apply("choose", top, const(bottom))


def postorder(roots: Iterable[Term], done: Container[Term] = ()) -> list[Term]:
    """Each node once, operands first, leaving out the nodes in `done` and what only they lead to."""
    found: dict[Term, None] = {}
    _visit(roots, done, found)
    return list(found)


def _visit(terms: Iterable[Term], done: Container[Term], found: dict[Term, None]) -> None:
    for term in terms:
        if term not in found and term not in done:
            if term.args:
                _visit(term.args, done, found)
            found[term] = None


_NO_VARIABLES: frozenset[Term] = frozenset()


def variables(term: Term) -> frozenset[Term]:
    """The term's variables, apart from widths. Sort them by `serial` before relying on their order."""
    if term.free is None:
        if term.args:
            free = _NO_VARIABLES
            for arg in term.args:
                more = variables(arg)
                if not more <= free:
                    free = more if free <= more else free | more
            term.free = free
        elif term.op in ("var", "flag") and term.data.role is not Role.WIDTH:
            term.free = frozenset((term,))
        else:
            term.free = _NO_VARIABLES
    return term.free


serial_of: Callable[[Term], int] = attrgetter("serial")


_REBUILD: dict[str, Callable[..., Term]] = {
    "and": lambda *args: all_of(args),
    "or": lambda *args: any_of(args),
    "not": Term.__invert__,
    "ite": ite,
}


def rebuild(term: Term, args: tuple[Term, ...]) -> Term:
    if args == term.args:
        return term
    if term.op == "sum":
        return weighted_sum(args, term.data)
    return _REBUILD[term.op](*args) if term.op in _REBUILD else apply(term.op, *args)


def substitute(term: Term, replacements: Mapping[Term, Term]) -> Term:
    done = dict(replacements)
    for part in postorder((term,), done):
        done[part] = rebuild(part, tuple([done[arg] for arg in part.args]))
    return done[term]


def conjuncts(term: Term, known: Container[Term] = ()) -> list[Term]:
    """The parts that must all hold for `term` to hold, apart from those that are `known`."""
    found: dict[Term, None] = {}
    seen = {TRUE}
    stack = [term]
    while stack:
        part = stack.pop()
        if part in seen or part in known:
            continue
        seen.add(part)
        if part.op == "and":
            stack.extend(reversed(part.args))
        elif part.op == "not" and part.args[0].op == "or":
            stack.extend([~arg for arg in reversed(part.args[0].args)])
        else:
            found[part] = None
    return list(found)
