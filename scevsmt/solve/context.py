"""Simplify a conjunction by what its own parts say. The result follows from the input, so only
a contradiction in it means anything."""

from math import inf, lcm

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
from .intervals import EVERYTHING, Interval, meet, shifted
from .normalise import Assumptions, Normaliser
from .polynomials import add_into, exponent_of, linear_part, poly_of, term_of

MAX_PASSES = 2
COMPARISONS = frozenset({"le", "eq", "fits", "sfits"})


def simplify(formula: Term, plain: Normaliser) -> Term:
    """A normal formula that follows from the normal `formula`."""
    for _ in range(MAX_PASSES):
        before, formula = formula, _simplify_once(formula, plain)
        # Another pass pays only where this one has brought out a new equation.
        if {part for part in conjuncts(formula) if part.op == "eq"} <= set(conjuncts(before)):
            break
    return formula


def _simplify_once(formula: Term, plain: Normaliser) -> Term:
    parts = propagate(conjuncts(formula))
    if FALSE in parts:
        return FALSE
    assumptions = Assumptions()
    for part in parts:
        _learn(part, assumptions, plain)
    if any(low > high for low, high in assumptions.bounds.values()):
        return FALSE
    _bound_iterations(assumptions)
    informed = Normaliser(assumptions)
    kept = []
    # A comparison would fold to true by its own bound, so only its operands see the assumptions.
    for part in parts:
        atom = part.args[0] if part.op == "not" else part
        if atom.op in COMPARISONS:
            if informed.rewrite(atom) is (FALSE if atom is part else TRUE):
                return FALSE
            inner = rebuild(atom, tuple([informed(arg) for arg in atom.args]))
            inner = inner if atom is part else ~inner
            # An operand may still fold by this very bound, which must not be lost.
            kept.append(part if plain(inner) is TRUE else inner)
        else:
            kept.append(informed(part))
    kept += [eq(term % stride, 0) for term, stride in assumptions.strides.items()]
    # A replaced variable stays tied to its value, which keeps its range and puts it in the model.
    for term in [*assumptions.equal, *assumptions.bounds]:
        if term.op == "var":
            kept.append(eq(term, informed(term)))
    return all_of(propagate(conjuncts(plain(all_of(kept)))))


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
    holds = part.op != "not"
    atom = part if holds else part.args[0]

    def narrow(line: Term, interval: Interval) -> None:
        assumptions.bounds[line] = meet(assumptions.bounds.get(line, EVERYTHING), interval)

    if atom.op == "le":
        bound = atom.args[0].data
        narrow(atom.args[1], (bound, inf) if holds else (-inf, bound - 1))
        # `x % c == 0` is normally `not (1 <= x % c)`.
        if not holds and bound == 1 and atom.args[1].op == "mod":
            value, modulus = atom.args[1].args
            if value.op == "var" and modulus.op == "const" and modulus.data > 0:
                assumptions.strides[value] = lcm(modulus.data, assumptions.strides.get(value, 1))
    elif atom.op == "eq" and holds:
        value, line = atom.args
        if not _solve(line, value.data, assumptions):
            narrow(line, (value.data, value.data))
    elif atom.op in ("fits", "sfits") and holds:
        exact, modulus = atom.args
        wrapped = plain.residue("smod" if atom.op == "sfits" else "mod", exact, modulus)
        if wrapped.op in ("mod", "smod") and wrapped not in set(postorder((exact,))):
            assumptions.equal.setdefault(wrapped, exact)
        scale, line, offset = linear_part(poly_of(exact))
        if modulus.op == "const" and scale:
            low = -modulus.data // 2 if atom.op == "sfits" else 0
            ends = sorted((end - offset) * (1 if scale > 0 else -1) for end in (low, low + modulus.data - 1))
            narrow(line, (-(-ends[0] // abs(scale)), ends[1] // abs(scale)))
    if atom.op == "flag" or atom.op in COMPARISONS:
        assumptions.equal[atom] = TRUE if holds else FALSE


def _solve(line: Term, value: int, assumptions: Assumptions) -> bool:
    """Replace an iteration number by what it equals, or a variable by another or by a power of two."""
    poly = add_into(poly_of(line), {ONE: value}, -1)
    taken = [term for term in assumptions.equal if term.op == "var"]
    for unknown, c in sorted(poly.items(), key=lambda item: -item[0].serial):
        if unknown.op != "var" or abs(c) != 1 or unknown in taken or unknown.data.role is Role.WIDTH:
            continue
        rest = term_of({monomial: -c * d for monomial, d in poly.items() if monomial is not unknown})
        simple = rest.op in ("var", "const") or exponent_of(rest) is not None
        cyclic = unknown in variables(rest) or any(other in variables(rest) for other in taken)
        if (simple or unknown.data.role is Role.ITERATION) and not cyclic:
            assumptions.equal[unknown] = rest
            return True
    return False


def _bound_iterations(assumptions: Assumptions) -> None:
    """From `k <= count`, bound k by the largest count."""
    informed = Normaliser(Assumptions(bounds=dict(assumptions.bounds)))
    for line, interval in list(assumptions.bounds.items()):
        poly = poly_of(line)
        for k, c in poly.items():
            if len(poly) > 1 and k.op == "var" and k.data.role is Role.ITERATION and abs(c) == 1:
                rest = informed.intervals.of(term_of({m: d for m, d in poly.items() if m is not k}))
                top, least = shifted(interval, c, 0)[1], shifted(rest, c, 0)[0]
                if isinstance(top, int) and isinstance(least, int):
                    known = assumptions.bounds.get(k, EVERYTHING)
                    assumptions.bounds[k] = meet(known, (0, top - least))


def iteration_bounds(formula: Term, plain: Normaliser) -> dict[Term, Interval]:
    """The bounds that the normal formula's own conjuncts put on its variables."""
    assumptions = Assumptions()
    for part in conjuncts(formula):
        atom = part.args[0] if part.op == "not" else part
        if part.op == "eq":
            value = part.args[0].data
            assumptions.bounds[part.args[1]] = (value, value)
        elif atom.op == "le":
            _learn(part, assumptions, plain)
    _bound_iterations(assumptions)
    met = {term: meet(ends, plain.intervals.of(term)) for term, ends in assumptions.bounds.items()}
    return {term: ends for term, ends in met.items() if term.op == "var" and ends[0] <= ends[1]}
