"""Iterations at which a wrapping counter meets what it is compared with.

They are only good places to look: nothing depends on their being right.
"""

from collections.abc import Iterator

from ..solve.polynomials import Poly, cofactor, combine, poly_of, term_of
from ..terms.bits import magnitude
from ..terms.term import Term, apply, conjuncts, postorder, variables
from .frames import Frame

MAX_CROSSINGS = 4


def _wrapping_tests(frame: Frame) -> Iterator[tuple[Term, Term, Term]]:
    """(test, wrapped value, modulus) for each comparison that decides the backedge and wraps with k."""
    normal, k = frame.run.normal, frame.k
    tests = [normal(part) for part in conjuncts(frame.takes_backedge, (frame.is_reached,))]
    for test in postorder(tests) if k.op == "var" else ():
        if test.op in ("le", "eq"):
            for atom in poly_of(test.args[1]):
                if atom.op in ("mod", "smod") and k in variables(atom):
                    yield test, atom.args[0], atom.args[1]


def _affine(term: Term, k: Term) -> tuple[Term, Term] | None:
    """(start, step) if the normal term is `start + k * step`."""
    start: Poly = {}
    step: Poly = {}
    for monomial, c in poly_of(term).items():
        rest = cofactor(monomial, k)
        if k in variables(monomial if rest is None else rest):
            return None
        (start if rest is None else step)[monomial if rest is None else rest] = c
    return term_of(start), term_of(step)


def crossings(frame: Frame) -> list[Term]:
    """Where a counter with a constant step first equals what it is compared with."""
    normal = frame.run.normal
    found: list[Term] = []
    for test, _, modulus in _wrapping_tests(frame):
        line = _affine(normal.congruent(combine(test.args[1], test.args[0], -1), modulus), frame.k)
        if line is None or line[1].op != "const" or not line[1].data:
            continue
        distance, step = -line[0], line[1].data
        if abs(step) == 1:
            found += [(distance * step) % modulus + i for i in ((0, 1, -1) if test.op == "le" else (0,))]
        elif modulus.op == "const" and modulus.data.bit_count() == 1:
            twos = step & -step
            period = modulus.data // twos
            found.append((distance % modulus) // twos * pow(step // twos, -1, period) % period)
    return list(dict.fromkeys(map(normal, found)))[:MAX_CROSSINGS]


def periods_before(frame: Frame) -> list[Term]:
    """One full circle earlier, where a test gave the same answer if its step divides the circle."""
    found = []
    for _, value, modulus in _wrapping_tests(frame):
        if line := _affine(value, frame.k):
            found.append(frame.k - modulus // magnitude(apply("smod", line[1], modulus)))
    return list(dict.fromkeys(map(frame.run.normal, found)))[:MAX_CROSSINGS]
