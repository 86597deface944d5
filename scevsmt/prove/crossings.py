"""Iterations at which a wrapping counter meets what it is compared with.

They are only good places to look: nothing depends on their being right.
"""

from ..solve.polynomials import combine, factors, poly_of, term_of
from ..terms.term import ONE, Term, conjuncts, postorder, variables
from .frames import Frame

MAX_CROSSINGS = 4


def crossings(frame: Frame) -> list[Term]:
    normal, k = frame.run.normal, frame.k
    if k.op != "var":
        return []
    found: dict[Term, None] = {}
    tests = [normal(part) for part in conjuncts(frame.takes_backedge, (frame.is_reached,))]
    for test in postorder(tests):
        if test.op not in ("le", "eq") or k not in variables(test):
            continue
        gap = combine(test.args[1], test.args[0], -1)
        for atom in poly_of(gap):
            if atom.op in ("mod", "smod") and k in variables(atom):
                modulus = atom.args[1]
                poly = poly_of(normal.congruent(gap, modulus))
                step = poly.pop(k, 0)
                is_affine = not any(
                    k in variables(factor) for monomial in poly for factor in factors(monomial)
                )
                if not step or not is_affine:
                    continue
                distance = -term_of(poly)
                if abs(step) == 1:
                    meeting = (distance * step) % modulus
                    is_order = test.op == "le"
                    found |= dict.fromkeys(
                        normal(meeting + ONE * i) for i in ((0, 1, -1) if is_order else (0,))
                    )
                elif modulus.op == "const" and modulus.data.bit_count() == 1:
                    twos = step & -step
                    period = modulus.data // twos
                    found[normal((distance % modulus) // twos * pow(step // twos, -1, period) % period)] = (
                        None
                    )
    return list(found)[:MAX_CROSSINGS]
