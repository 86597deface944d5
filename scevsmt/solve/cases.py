"""One case of a formula, in variables of its own."""

from collections.abc import Mapping
from functools import cached_property

from ..terms.evaluate import evaluate
from ..terms.term import (
    FALSE,
    TRUE,
    Term,
    all_of,
    conjuncts,
    postorder,
    rebuild,
    serial_of,
    variable,
)
from .context import propagate
from .digits import DigitNormaliser
from .polynomials import combine


def domain(unknown: Term) -> Term:
    """What a variable's declaration says about it."""
    low, limit = unknown.data.low, unknown.data.limit
    return (TRUE if low is None else unknown >= low) & (TRUE if limit is None else unknown < limit)


def redeclared(unknown: Term, limit: Term | None, low: int | None) -> Term:
    return variable(unknown.data.name, limit, low, unknown.data.role)


def with_old_values(model: Mapping[Term, int], renamed: Mapping[Term, Term]) -> dict[Term, int]:
    """The model, with a value for each variable that was replaced."""
    return {**model, **{old: evaluate(value, model) for old, value in renamed.items()}}


def _rewritten(term: Term, done: dict[Term, Term]) -> Term:
    for part in postorder((term,), done):
        done[part] = rebuild(part, tuple([done[arg] for arg in part.args]))
    return done[term]


class Case:
    """`parts` are normal and must all hold. `seen` also has those of the cases that led here."""

    def __init__(
        self,
        normal: DigitNormaliser,
        formula: Term,
        parent: "Case | None" = None,
        renamed: Mapping[Term, Term] | None = None,
    ) -> None:
        self.normal, self._parent, self.renamed = normal, parent, renamed or {}
        self.parts = propagate(conjuncts(normal(formula)))
        self.seen: frozenset[Term] = frozenset(self.parts).union(parent.seen if parent else ())
        self.formula = all_of(sorted(self.parts, key=serial_of))

    @property
    def is_empty(self) -> bool:
        return self.formula is FALSE

    def closure(self, *roots: Term) -> list[Term]:
        """The nodes of some terms, and those of their variables' limits."""
        found: dict[Term, None] = {}
        pending = list(roots)
        while pending:
            new = list(postorder(pending, found))
            found.update(dict.fromkeys(new))
            pending = [limit for term in new if (limit := self.limit_of(term)) is not None]
        return list(found)

    def limit_of(self, term: Term) -> Term | None:
        return None if term.op != "var" or term.data.limit is None else self.normal(term.data.limit)

    @cached_property
    def nodes(self) -> list[Term]:
        return self.closure(*self.parts)

    @property
    def size(self) -> int:
        return sum(len(term.args) for term in self.nodes) + 1

    def atoms(self, *ops: str) -> list[Term]:
        return [term for term in self.nodes if term.op in ops]

    @cached_property
    def facts(self) -> tuple[list[Term], list[Term]]:
        """The polynomials that the parts say are zero, and the others that they say are not negative."""
        zeros, naturals = [], []
        for part in self.parts:
            if part.op == "eq":
                zeros.append(combine(part.args[1], part.args[0], -1))
            elif part.op == "le":
                naturals.append(combine(part.args[1], part.args[0], -1))
            elif part.op == "not" and part.args[0].op == "le":
                naturals.append(self.normal(part.args[0].args[0] - part.args[0].args[1] - 1))
        opposites = {gap: self.normal(-gap) for gap in naturals}
        tight = [
            gap for gap in naturals if self.normal.intervals.of(gap)[1] == 0 or opposites[gap] in opposites
        ]
        return zeros + tight, [gap for gap in naturals if gap not in tight]

    def given(self, *facts: Term) -> "Case":
        return Case(self.normal, all_of([*self.parts, *facts]), self)

    def replacing(self, values: Mapping[Term, Term], *facts: Term) -> "Case":
        """The case in which some variables or atoms have these values. `facts` are in the old terms,
        and keep any atom that is replaced."""
        unknowns = {old: value for old, value in values.items() if old.op == "var"}
        # A variable cannot be defined by one that it limits, so that limit becomes a part.
        loose = {
            term: redeclared(term, None, term.data.low)
            for term in self.closure(*values.values())
            if term.op == "var" and any(each in unknowns for each in self.closure(term))
        }
        renamed = loose | {old: _rewritten(value, dict(loose)) for old, value in unknowns.items()}
        kept = all_of([*facts, *map(domain, renamed)])
        done = dict(renamed)
        limited = [term for term in self.closure(self.formula, kept) if term.op == "var"] if renamed else []
        for term in sorted(limited, key=serial_of):
            limit = self.limit_of(term)
            if term not in renamed and limit is not None and _rewritten(limit, done) is not limit:
                done[term] = renamed[term] = redeclared(term, self.normal(done[limit]), term.data.low)
                # The variable may drop out of the formula, but not the fact that it has a value.
                kept &= TRUE if term.data.low is None else limit > term.data.low
        kept = _rewritten(kept, done)
        atoms = {old: _rewritten(value, done) for old, value in values.items() if old not in unknowns}
        formula = _rewritten(self.formula, renamed | atoms if atoms else done)
        return Case(self.normal, formula & kept, self, renamed)

    def original_values(self, model: Mapping[Term, int]) -> dict[Term, int]:
        """The values of the first formula's variables, from those of this case's."""
        values = with_old_values(model, self.renamed)
        return self._parent.original_values(values) if self._parent else values
