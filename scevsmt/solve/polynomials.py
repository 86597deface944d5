"""Polynomials with integer coefficients over terms. A monomial is `ONE`, an atom or a `product` of atoms."""

from collections.abc import Iterable
from math import comb, gcd

from ..terms.term import ONE, ZERO, Role, Term, choose, const, node, serial_of

Poly = dict[Term, int]


def poly_of(term: Term) -> Poly:
    """The polynomial that a normal term stands for, as a new dictionary."""
    if term.op == "sum":
        return dict(zip(term.args, term.data))
    if term.op == "const":
        return {ONE: term.data} if term.data else {}
    return {term: 1}


def term_of(poly: Poly) -> Term:
    monomials = list(filter(poly.__getitem__, poly))
    if len(monomials) > 1:
        monomials.sort(key=serial_of)
    elif not monomials:
        return ZERO
    elif monomials[0] is ONE:
        return const(poly[ONE])
    elif poly[monomials[0]] == 1:
        return monomials[0]
    return node("sum", tuple(monomials), tuple(map(poly.__getitem__, monomials)))


def add_into(total: Poly, poly: Poly, scale: int = 1) -> Poly:
    for monomial, c in poly.items():
        updated = total.get(monomial, 0) + c * scale
        if updated:
            total[monomial] = updated
        else:
            total.pop(monomial, None)
    return total


def combine(left: Term, right: Term, scale: int) -> Term:
    """The normal term for `left + scale * right`."""
    return term_of(add_into(poly_of(left), poly_of(right), scale))


def factors(monomial: Term) -> tuple[Term, ...]:
    if monomial.op == "product":
        return monomial.args
    return () if monomial is ONE else (monomial,)


def has_product(term: Term) -> bool:
    return any(monomial.op == "product" for monomial in (term.args if term.op == "sum" else (term,)))


def monomial_of(atoms: Iterable[Term]) -> Term:
    ordered = sorted(atoms, key=serial_of)
    if len(ordered) > 1:
        return node("product", tuple(ordered))
    return ordered[0] if ordered else ONE


def as_atom(term: Term) -> Term:
    """An atom with the term's value, which products do not expand."""
    return node("max", (term, term))


def cofactor(monomial: Term, divisor: Term) -> Term | None:
    """`monomial / divisor`, if each factor of the divisor is there."""
    rest = list(factors(monomial))
    for atom in factors(divisor):
        if atom not in rest:
            return None
        rest.remove(atom)
    return monomial_of(rest)


def times(left: Poly, right: Poly) -> Poly:
    total: Poly = {}
    for a, c in left.items():
        for b, d in right.items():
            monomial = b if a is ONE else a if b is ONE else monomial_of(factors(a) + factors(b))
            total[monomial] = total.get(monomial, 0) + c * d
    return {monomial: c for monomial, c in total.items() if c}


def binomial_degree(atom: Term) -> tuple[Term, int] | None:
    """(k, i) if the atom is the binomial coefficient of an iteration number k over i."""
    top, degree = (atom.args[0], atom.args[1].data) if atom.op == "choose" else (atom, 1)
    return (top, degree) if top.op == "var" and top.data.role is Role.ITERATION else None


def in_binomial_basis(poly: Poly) -> Poly:
    """Rewrite powers of an iteration number as binomials, the basis in which recurrences are equal."""
    total: Poly = {}
    for monomial, c in poly.items():
        add_into(total, _merge_binomials(monomial), c)
    return total


def _merge_binomials(monomial: Term) -> Poly:
    seen: dict[Term, tuple[Term, int]] = {}
    for atom in factors(monomial):
        if found := binomial_degree(atom):
            k, i = found
            if k in seen:
                other, j = seen[k]
                rest = cofactor(monomial, monomial_of((atom, other)))
                assert rest is not None
                merged = {choose(k, t): comb(t, i) * comb(i, t - j) for t in range(max(i, j), i + j + 1)}
                return in_binomial_basis(times(merged, {rest: 1}))
            seen[k] = (atom, i)
    return {monomial: 1}


def linear_part(poly: Poly) -> tuple[int, Term, int]:
    """(scale, line, offset) with `poly = scale * line + offset`. Parallel polynomials share a line."""
    rest = {monomial: c for monomial, c in poly.items() if monomial is not ONE}
    if not rest:
        return 0, ZERO, poly.get(ONE, 0)
    scale = gcd(*rest.values())
    if rest[min(rest, key=serial_of)] < 0:
        scale = -scale
    return scale, term_of({monomial: c // scale for monomial, c in rest.items()}), poly.get(ONE, 0)


def line_of(term: Term) -> tuple[int, Term, int]:
    """`linear_part` of a normal term, which keeps it."""
    if term.line is None:
        term.line = linear_part(poly_of(term))
    return term.line


def single(term: Term) -> tuple[int, Term] | None:
    """(coefficient, monomial) if the normal term has exactly one monomial."""
    if term.op == "const":
        return (term.data, ONE) if term.data else None
    if term.op == "sum":
        return (term.data[0], term.args[0]) if len(term.args) == 1 else None
    return 1, term


def divides(divisor: Term, multiple: Term, scale: int = 1) -> bool:
    """Whether `scale * multiple` is a multiple of `divisor` by its spelling."""
    if divisor is multiple:
        return True
    small, large = single(divisor), single(multiple)
    if small is None or large is None or large[0] * scale % small[0]:
        return False
    return small[1] is ONE or cofactor(large[1], small[1]) is not None


def exponent_of(term: Term) -> Term | None:
    """The normal term e with `term = 2^e`, where the spelling shows one and no exponent is negative."""
    found = single(term)
    if found is None or found[0] < 1 or found[0] & (found[0] - 1):
        return None
    exponent = const(found[0].bit_length() - 1)
    for atom in factors(found[1]):
        if atom.op != "pow2":
            return None
        exponent = combine(exponent, atom.args[0], 1)
    return exponent


def halved(modulus: Term) -> Term:
    """Half of a normal power of two that is known to be 2 or more."""
    found = single(modulus)
    if found is not None and found[0] % 2 == 0:
        return term_of({found[1]: found[0] // 2})
    return node("div", (modulus, const(2)))
