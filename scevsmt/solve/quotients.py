"""Lemmas that order two quotients, stated when a model breaks them."""

from collections.abc import Iterator
from itertools import permutations

from .linear import LinearText, Model, value_in
from .polynomials import poly_of


def broken_quotients(text: LinearText, model: Model) -> Iterator[bool]:
    """A quotient grows with its dividend, and a smaller positive divisor takes it further from zero."""
    values = {
        atom: (*[value_in(model, poly_of(arg)) for arg in atom.args], model[atom])
        for atom in model
        if atom.op == "div" and all(monomial in model for arg in atom.args for monomial in poly_of(arg))
    }
    for (one, (a, b, q)), (other, (c, d, r)) in permutations(values.items(), 2):
        if q > r and a <= c and min(b, d) > 0 and ((c >= 0 and b >= d) or (a < 0 and b <= d)):
            x, y, z, w = map(text.term, (*one.args, *other.args))
            yield text.state(
                f"(=> (and (<= {x} {z}) (> {y} 0) (> {w} 0)"
                f" (or (and (>= {z} 0) (>= {y} {w})) (and (< {x} 0) (<= {y} {w}))))"
                f" (<= {text.name(one)} {text.name(other)}))"
            )
