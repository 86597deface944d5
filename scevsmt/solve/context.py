"""Simplify a conjunction by what its own parts say. The result follows from the input, so only
a contradiction in it means anything."""

from math import inf

from ..terms.term import (
    FALSE,
    ONE,
    TRUE,
    Role,
    Term,
    all_of,
    conjuncts,
    eq,
    postorder,
    rebuild,
    variables,
)
from .bounds import Bounds, Contradiction, stated_bound
from .intervals import Interval, meet
from .normalise import Assumptions, Normaliser
from .polynomials import add_into, exponent_of, has_product, poly_of, term_of

MAX_PASSES = 3
_FITS = ("fits", "sfits")
COMPARISONS = frozenset({"le", "eq", *_FITS})


def simplify(formula: Term, plain: Normaliser) -> Term:
    """A normal formula that follows from the normal `formula`."""
    parts = propagate(conjuncts(formula))
    try:
        for _ in range(MAX_PASSES):
            if FALSE in parts:
                break
            parts, has_news = _simplify_once(parts, plain)
            if not has_news:
                break
    except Contradiction:
        return FALSE
    return all_of(parts)


def _atom(literal: Term) -> Term:
    return literal.args[0] if literal.op == "not" else literal


def _simplify_once(parts: list[Term], plain: Normaliser) -> tuple[list[Term], bool]:
    """Simpler parts, and whether they have a literal that has not been used."""
    bounds = Bounds(parts, plain)
    assumptions = Assumptions({}, bounds.known, bounds.strides)
    for part in parts:
        _learn(part, assumptions, plain)
    ranges = list(bounds.essential())
    for line, (low, high) in ranges:
        if low == high:
            _solve(line, int(low), assumptions)
    informed = Normaliser(assumptions)
    used: list[Term] = []
    rewritten: list[Term] = []
    for line, interval in ranges:
        inner = informed(line)
        (used if inner is line else rewritten).append(_within(inner, interval))
        # A line may fold by this very bound, which must not be lost.
        if inner.op == "const" and line.op in ("var", "div"):
            used.append(eq(_with_operands(line, informed), inner))
    for part in parts:
        atom = _atom(part)
        if atom.op == "flag":
            used.append(part)
        elif atom.op not in COMPARISONS:
            rewritten.append(informed(part))
        # That a product fits ties it to its residues, which its bounds alone do not.
        elif stated_bound(part) is None or (atom.op in _FITS and has_product(atom.args[0])):
            if informed.rewrite(atom) is (FALSE if atom is part else TRUE):
                raise Contradiction
            inner = _with_operands(atom, informed)
            (used if inner is atom else rewritten).append(inner if atom is part else ~inner)
    used += [eq(term % stride, 0) for term, stride in assumptions.strides.items()]
    # A replaced variable stays tied to its value, which keeps its range and puts it in the model.
    used += [eq(term, informed(term)) for term in assumptions.equal if term.op == "var"]
    used = conjuncts(plain(all_of(used)))
    parts = propagate(conjuncts(plain(all_of(used + rewritten))))
    return parts, any(_atom(part).op not in ("and", "or") for part in set(parts).difference(used))


def _with_operands(term: Term, informed: Normaliser) -> Term:
    """The term itself would fold by what is assumed of it, so only its operands see the assumptions."""
    return rebuild(term, tuple([informed(arg) for arg in term.args]))


def _within(term: Term, interval: Interval) -> Term:
    low, high = interval
    if low == high:
        return eq(term, int(low))
    return (TRUE if low == -inf else term >= int(low)) & (TRUE if high == inf else term <= int(high))


def propagate(parts: list[Term]) -> list[Term]:
    """Unit propagation through the Boolean structure."""
    while True:
        values: dict[Term, Term] = {}
        literals, compound = [], []
        for part in parts:
            atom, value = (part.args[0], FALSE) if part.op == "not" else (part, TRUE)
            if atom.op in ("and", "or"):
                compound.append(part)
                continue
            if part is FALSE or values.setdefault(atom, value) is not value:
                return [FALSE]
            literals.append(part)
        simpler = [_assign(part, values) for part in compound]
        if simpler == compound:
            return parts
        parts = conjuncts(all_of(literals + simpler))


def _assign(term: Term, values: dict[Term, Term]) -> Term:
    if term not in values:
        connective = term.op in ("and", "or", "not")
        values[term] = rebuild(term, tuple([_assign(a, values) for a in term.args])) if connective else term
    return values[term]


def _learn(part: Term, assumptions: Assumptions, plain: Normaliser) -> None:
    atom = _atom(part)
    if part.op in _FITS:
        exact, modulus = part.args
        wrapped = plain.residue("smod" if part.op == "sfits" else "mod", exact, modulus)
        if wrapped.op in ("mod", "smod") and wrapped not in postorder((exact,)):
            assumptions.equal.setdefault(wrapped, exact)
    if atom.op == "flag" or atom.op in COMPARISONS:
        assumptions.equal[atom] = TRUE if atom is part else FALSE


def _solve(line: Term, value: int, assumptions: Assumptions) -> bool:
    """Replace an iteration number by what it equals, and any other variable only by a plain term."""
    poly = add_into(poly_of(line), {ONE: value}, -1)
    taken = [term for term in assumptions.equal if term.op == "var"]
    for unknown, c in sorted(poly.items(), key=lambda item: -item[0].serial):
        if unknown.op != "var" or abs(c) != 1 or unknown in taken or unknown.data.role is Role.WIDTH:
            continue
        rest = term_of({monomial: -c * d for monomial, d in poly.items() if monomial is not unknown})
        simple = rest.op in ("var", "const", "mod") or exponent_of(rest) is not None
        cyclic = unknown in variables(rest) or any(other in variables(rest) for other in taken)
        if (simple or unknown.data.role is Role.ITERATION) and not cyclic:
            assumptions.equal[unknown] = rest
            return True
    return False


def iteration_bounds(formula: Term, plain: Normaliser) -> dict[Term, Interval]:
    """The bounds that the normal formula's own conjuncts put on its variables."""
    try:
        known = Bounds(conjuncts(formula), plain).known
    except Contradiction:
        return {}
    met = {term: meet(ends, plain.intervals.of(term)) for term, ends in known.items() if term.op == "var"}
    return {term: ends for term, ends in met.items() if ends[0] <= ends[1]}
