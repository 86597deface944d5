"""Trees of `and`, `or`, `xor` and complement, as sums of conjunctions of their leaves.

One bit of such a tree is a multilinear polynomial in the leaves' bits, and every bit has the same
polynomial. So the tree is that polynomial, with `and` for the product, and equal trees get equal sums.
"""

from ..terms.term import ONE, ZERO, Term, serial_of
from .polynomials import combine, poly_of

BIT_OPS = ("bitand", "bitor", "bitxor")
MAX_CONJUNCTIONS = 32

# The empty conjunction is all ones.
Conjunctions = dict[tuple[Term, ...], int]


def conjunctions(tree: Term) -> Conjunctions:
    """The sum for a normal bitwise operation. Its leaves all lie below the operation's modulus."""
    left, right, modulus = tree.args
    sides = [_operand(side, modulus) for side in (left, right)]
    if len(sides[0]) * len(sides[1]) > MAX_CONJUNCTIONS:
        sides = [{(left,): 1}, {(right,): 1}]
    scale = {"bitand": 1, "bitor": -1, "bitxor": -2}[tree.op]
    parts = [
        (tuple(sorted({*a, *b}, key=serial_of)), scale * c * d)
        for a, c in sides[0].items()
        for b, d in sides[1].items()
    ]
    return _total(parts if tree.op == "bitand" else [*parts, *sides[0].items(), *sides[1].items()])


def _total(parts: list[tuple[tuple[Term, ...], int]]) -> Conjunctions:
    total: Conjunctions = {}
    for leaves, c in parts:
        total[leaves] = total.get(leaves, 0) + c
    return {leaves: c for leaves, c in total.items() if c}


def _operand(term: Term, modulus: Term) -> Conjunctions:
    if term.op in BIT_OPS and term.args[2] is modulus:
        return conjunctions(term)
    inner = _complemented(term, modulus)
    if inner is None:
        return {(term,): 1}
    return _total([((), 1), *[(leaves, -c) for leaves, c in _operand(inner, modulus).items()]])


def _complemented(term: Term, modulus: Term) -> Term | None:
    """x, if the term is spelt as `-1 - x`. Of a term and its complement, one at most is."""
    is_wrapped = term.op == "mod" and term.args[1] is modulus
    exact = term.args[0] if is_wrapped else combine(term, modulus, -1)
    inner = combine(combine(ZERO, exact, -1), ONE, -1)
    if any(c < 0 for c in poly_of(inner).values()) or (
        not is_wrapped and len(poly_of(inner)) >= len(poly_of(term))
    ):
        return None
    is_tree = inner.op in BIT_OPS and inner.args[2] is modulus
    return inner % modulus if is_wrapped and not is_tree else inner
