"""Move what a formula says of its variables' signs into their declarations, and take off the wraps that
this rules out. Each wrap or unknown sign that is left costs the solver a case split."""

from collections.abc import Iterator
from typing import NamedTuple

from ..terms.term import ZERO, Role, Term, all_of, conjuncts, node, postorder
from .cases import redeclared
from .context import propagate
from .normalise import Assumptions, Normaliser
from .polynomials import halved
from .wraps import OutOfWork, WrapNormaliser

WORK = 3_000

Renaming = dict[Term, Term]


class _Known(NamedTuple):
    """Variables that are not zero, and signed readings of variables with the sign that they have."""

    nonzero: tuple[Term, ...]
    natural: tuple[Term, ...]
    negative: tuple[Term, ...]

    def renaming(self) -> Renaming:
        renamed = {old: redeclared(old, old.data.limit, 1) for old in self.nonzero}
        for old, modulus in (reading.args for reading in self.natural):
            renamed[old] = redeclared(old, halved(modulus), int(old in self.nonzero))
        for old, modulus in (reading.args for reading in self.negative):
            renamed[old] = modulus - redeclared(old, halved(modulus) + 1, 1)
        return renamed


def _is_unsigned(term: Term) -> bool:
    # A width is left alone, since other variables' limits speak of it.
    return term.op == "var" and term.data.low == 0 and term.data.role is not Role.WIDTH


class Signs:
    """The formulas of one claim mostly know the same signs, and so share their normal terms."""

    def __init__(self, plain: Normaliser) -> None:
        self._plain = plain
        self._shared: dict[_Known, tuple[Renaming, WrapNormaliser]] = {}

    def cases(self, formula: Term) -> Iterator[tuple[Term, Renaming]]:
        """Formulas that cover a normal one, each with what its variables became. There are two if a
        factor is chosen by a sign, as a magnitude is."""
        factors = (arg for term in postorder((formula,)) if term.op == "product" for arg in term.args)
        tests = (factor.args[0] for factor in factors if factor.op == "ite")
        test = next(filter(self._is_sign_test, tests), None)
        return map(self._declared, [formula] if test is None else [formula & test, formula & ~test])

    def _is_sign_test(self, test: Term) -> bool:
        return test.op == "le" and test.args[0] is ZERO and self._is_reading(test.args[1])

    def _is_reading(self, atom: Term) -> bool:
        """Whether it is all of a variable's bits, read as signed."""
        if atom.op != "smod" or not _is_unsigned(atom.args[0]):
            return False
        limit = atom.args[0].data.limit
        return limit is not None and self._plain(limit) is atom.args[1]

    def _negative_from(self, bound: int, line: Term) -> Term | None:
        """The signed reading of a variable of a concrete width, if the bound puts it in its upper half."""
        limit = self._plain(line.data.limit) if _is_unsigned(line) and line.data.limit is not None else ZERO
        is_upper_half = limit.op == "const" and 2 < limit.data <= 2 * bound and limit.data.bit_count() == 1
        return node("smod", (line, limit)) if is_upper_half else None

    def _known(self, formula: Term) -> _Known:
        nonzero, natural, negative = [], [], []
        for part in conjuncts(formula):
            test = part.args[0] if part.op == "not" else part
            if test.op != "le":
                continue
            bound, line = test.args[0].data, test.args[1]
            if test is not part:
                negative += [line] * (bound <= 0 and self._is_reading(line))
            elif bound >= 0 and self._is_reading(line):
                natural.append(line)
                nonzero += [line.args[0]] * (bound >= 1)
            elif (reading := self._negative_from(bound, line)) is not None:
                negative.append(reading)
            elif bound >= 1 and _is_unsigned(line):
                nonzero.append(line)
        return _Known(tuple(nonzero), tuple(natural), tuple(negative))

    def _declared(self, formula: Term) -> tuple[Term, Renaming]:
        known = self._known(formula)
        if known not in self._shared:
            renamed = known.renaming()
            self._shared[known] = renamed, WrapNormaliser(WORK, Assumptions(equal=dict(renamed)))
        renamed, normal = self._shared[known]
        normal.work = WORK
        try:
            return all_of(propagate(conjuncts(normal(formula)))), renamed
        except OutOfWork:
            return formula, {}
