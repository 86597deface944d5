"""Atoms that are one of a few polynomials: choices, and values that wrap once at most."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..terms.term import FALSE, ONE, TRUE, ZERO, Term, all_of, conjuncts, eq, postorder, substitute
from .cases import Case
from .monomials import with_factors
from .polynomials import combine, poly_of
from .residues import lowest

RESIDUES = ("mod", "smod")
CHOICES = ("ite", "min", "max")
CONNECTIVES = ("and", "or", "not")


class Alternative(NamedTuple):
    """An atom has this value wherever the condition holds."""

    condition: Term
    value: Term


def _arms(atom: Term) -> list[Alternative]:
    if atom.op == "ite":
        return [Alternative(atom.args[0], atom.args[1]), Alternative(~atom.args[0], atom.args[2])]
    sign = 1 if atom.op == "max" else -1
    return [Alternative(all_of((arm - other) * sign >= 0 for other in atom.args), arm) for arm in atom.args]


def arms(case: Case, atom: Term) -> list[Case]:
    """One case for each operand that an `ite`, `min` or `max` can be."""
    return _split(case, atom, _arms(atom))


def _split(case: Case, atom: Term, alternatives: Sequence[Alternative]) -> list[Case]:
    return [
        case.replacing({atom: value}, condition, *[~earlier.condition for earlier in alternatives[:i]])
        for i, (condition, value) in enumerate(alternatives)
    ]


def _turns(case: Case, atom: Term) -> Iterator[Alternative]:
    """Some polynomials that a residue may be: its dividend, read either way, give or take a modulus."""
    dividend, modulus = atom.args
    views = {
        other.args[0]: other
        for other in case.atoms("smod")
        if other.args[1] is modulus and other.args[0].op == "var" and other is not atom
    }
    low = lowest(modulus, atom.op == "smod")
    for exact in dict.fromkeys((dividend, with_factors(dividend, views))):
        for turns in (0, 1, -1):
            value = combine(exact, modulus, turns)
            yield Alternative((value >= low) & (value < low + modulus), value)


def _settled(case: Case, values: dict[Term, Term], facts: Sequence[Term] = ()) -> Case:
    """Replace atoms, also in each other's values and in the facts, none of which is about its own atom."""
    done: dict[Term, Term] = {}
    for atom in sorted(filter(values.__contains__, case.nodes), key=lambda each: each.args[0].op != "var"):
        done[atom] = substitute(values[atom], done)
    return case.replacing(done, substitute(all_of(facts), done))


def use_known(case: Case) -> list[Case]:
    """Take the arm of a choice whose condition is a part, and drop a wrap that a part rules out."""
    for atom in case.atoms("ite"):
        for condition, arm in _arms(atom):
            if all(part in case.parts for part in conjuncts(condition)):
                return [case.replacing({atom: arm})]
    values = {}
    for part in case.parts:
        if part.op in ("fits", "sfits"):
            exact, modulus = part.args
            wrapped = case.normal.residue("smod" if part.op == "sfits" else "mod", exact, modulus)
            if wrapped.op in RESIDUES and wrapped in case.nodes and wrapped not in postorder((exact,)):
                values[wrapped] = exact
    return [_settled(case, values)] if values else []


def _tests(part: Term) -> list[Term]:
    """The comparisons and flags that a part joins."""
    found = [part]
    for term in found:
        found += [arg for arg in term.args if arg not in found] if term.op in CONNECTIVES else []
    return [term for term in found if term.op not in CONNECTIVES]


def _is_clause(part: Term) -> bool:
    return part.op == "or" or (part.op == "not" and part.args[0].op == "and")


def tests_in_clauses(case: Case) -> list[Term]:
    return [test for part in case.parts if _is_clause(part) for test in _tests(part)]


def use_entailed(case: Case, entailed: Callable[[Sequence[Term]], list[Term] | None]) -> list[Case]:
    """Settle each choice, wrap and test that goes one way only. `entailed` picks the conditions that follow
    from the case, or gives `None` if it cannot hold."""
    options: dict[Term, list[tuple[Term, Term]]] = {}
    for atom in case.atoms(*CHOICES, *RESIDUES):
        if atom.op in CHOICES or case.normal.is_unit(atom.args[1]):
            for condition, value in _arms(atom) if atom.op in CHOICES else _turns(case, atom):
                options.setdefault(case.normal(condition), []).append((atom, value))
    for test in tests_in_clauses(case):
        options.setdefault(test, [])
        options.setdefault(~test, [])
    found = entailed([condition for condition in options if condition is not FALSE])
    if found is None:
        return [case.given(FALSE)]
    values = dict(pair for condition in reversed(found) for pair in options[condition])
    settled = _settled(case, values, found)
    return [] if case.seen.issuperset(settled.parts) else [settled]


def _buried(case: Case) -> list[Term]:
    """The atoms that are multiplied or divided, where a linear solver cannot look into them."""
    operands = [arg for atom in case.atoms("product", "div", "mod", "bitand", "choose") for arg in atom.args]
    return [monomial for operand in operands for monomial in poly_of(operand)]


def _split_atom(case: Case, atom: Term) -> list[Case]:
    """Each arm of a choice, or each side of a single wrap."""
    if atom.op in CHOICES:
        return arms(case, atom)
    if atom.op in RESIDUES and case.normal.is_unit(atom.args[1]):
        exact, modulus = atom.args
        low = lowest(modulus, atom.op == "smod")
        for upper in (combine(exact, modulus, 1), exact):
            if case.normal.ranges.is_below(combine(upper, low, -1), combine(modulus, modulus, 1)):
                lower = combine(upper, modulus, -1)
                return _split(case, atom, [Alternative(lower >= low, lower), Alternative(TRUE, upper)])
    return []


def split_divisors(case: Case) -> list[Case]:
    """Make a polynomial of each divisor, and of each value whose bit positions are asked for."""
    for user in case.atoms("div", "mod", "log2"):
        for atom in poly_of(user.args[-1]):
            if cases := _split_atom(case, atom):
                return cases
    return []


def split_buried(case: Case) -> list[Case]:
    # A signed reading has no more in it than a linear solver can see.
    for atom in sorted(_buried(case), key=lambda each: each.op == "smod"):
        if atom.op not in CHOICES and case.normal.intervals.of(atom) == (0, 1):
            return [case.replacing({atom: bit}, eq(atom, bit)) for bit in (ONE, ZERO)]
        if cases := _split_atom(case, atom):
            return cases
    return []


def split_power_test(case: Case) -> list[Case]:
    """Bring to the top a test of whether a value is a power of two."""
    for test in tests_in_clauses(case) if case.atoms("log2") else ():
        if test.op == "eq" and any(m.op == "pow2" and m.args[0].op == "log2" for m in poly_of(test.args[1])):
            return [case.given(test), case.given(~test)]
    return []


def split_clause(case: Case) -> list[Case]:
    """Bring to the top an equation that the other steps could use."""
    for part in sorted(filter(_is_clause, case.parts), key=lambda each: len(_tests(each))):
        for test in _tests(part):
            if _is_algebraic(case, test):
                return [case.given(test), case.given(~test)]
    return []


def _is_algebraic(case: Case, test: Term) -> bool:
    if test.op in ("fits", "sfits"):
        return case.normal.residue("smod" if test.op == "sfits" else "mod", *test.args) in _buried(case)
    if test.op == "le":
        return test.args[0] is ONE and test.args[1].op == "mod"
    return test.op == "eq"
