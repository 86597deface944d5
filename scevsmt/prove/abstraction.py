"""Hide arithmetic that a goal seldom depends on."""

from ..solve.polynomials import poly_of, term_of
from ..terms.term import Role, Term, rebuild, variable, variables


def without_wrapped_products(nodes: list[Term]) -> Term | None:
    """A weaker formula, in which each loop-invariant product that is only seen wrapped is any residue.

    `nodes` is a normal formula in postorder. Real code bounds loops by such products, and the solver
    would otherwise spend its effort on what they are. Nothing is returned if there is none.
    """
    if not any(term.op == "product" for term in nodes):
        return None
    residues: dict[tuple[Term, Term], Term] = {}
    done: dict[Term, Term] = {}
    for term in nodes:
        args = tuple([done[arg] for arg in term.args])
        if term.op in ("mod", "smod") and term.args[1].op == "const" and term.args[1].data > 1:
            hidden: dict[Term, int] = {}
            for monomial, c in poly_of(term.args[0]).items():
                if monomial.op == "product" and all(v.data.role is Role.DATA for v in variables(monomial)):
                    key = (monomial, term.args[1])
                    if key not in residues:
                        residues[key] = variable("product", term.args[1])
                    hidden[residues[key]] = c
                else:
                    hidden[done.get(monomial, monomial)] = c + hidden.get(done.get(monomial, monomial), 0)
            args = (term_of(hidden), args[1])
        done[term] = rebuild(term, args)
    return done[nodes[-1]] if residues else None
