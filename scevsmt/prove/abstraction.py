"""Hide arithmetic that a goal seldom depends on."""

from ..solve.intervals import Intervals
from ..solve.polynomials import add_into, poly_of, term_of
from ..terms.term import Role, Term, const, rebuild, variable, variables


def _is_invariant(term: Term) -> bool:
    return all(each.data.role is Role.DATA for each in variables(term))


def _any_value_like(term: Term, intervals: Intervals) -> Term:
    low, high = intervals.of(term)
    limit = const(high + 1) if isinstance(high, int) else None
    return variable(term.op, limit, low if isinstance(low, int) else None)


def without_wrapped_products(nodes: list[Term], intervals: Intervals) -> Term | None:
    """A weaker formula, in which each loop-invariant product that is seen wrapped is any residue, and
    each other such product or quotient is any value in its range.

    `nodes` is a normal formula in postorder. Real code bounds loops by such products, and the solver
    would otherwise spend its effort on what they are. Nothing is returned if none is seen wrapped.
    """
    products = {term for term in nodes if term.op == "product" and _is_invariant(term)}
    residues: dict[tuple[Term, Term], Term] = {}
    done: dict[Term, Term] = {}
    for term in nodes if products else ():
        args = tuple([done[arg] for arg in term.args])
        if term.op in ("mod", "smod") and term.args[1].op == "const" and term.args[1].data > 1:
            hidden: dict[Term, int] = {}
            for monomial, c in poly_of(term.args[0]).items():
                key = (monomial, term.args[1])
                if monomial in products and key not in residues:
                    residues[key] = variable("product", term.args[1])
                add_into(hidden, {residues[key] if monomial in products else done.get(monomial, monomial): c})
            args = (term_of(hidden), args[1])
        is_quotient = term.op == "div" and term.args[1].op != "const" and _is_invariant(term)
        done[term] = (
            _any_value_like(term, intervals) if is_quotient or term in products else rebuild(term, args)
        )
    return done[nodes[-1]] if residues else None
