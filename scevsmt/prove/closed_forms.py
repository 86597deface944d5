"""Closed forms of a loop's phis, derived from its step function on every latch."""

from collections.abc import Callable
from dataclasses import dataclass

from ..semantics.state import Value
from ..solve.normalise import Normaliser
from ..solve.polynomials import add_into, binomial_degree, combine, factors, monomial_of, poly_of, term_of
from ..terms.bits import fits, view, wrap
from ..terms.term import FALSE, ZERO, Term, any_of, choose, pow2, serial_of, substitute, variables


@dataclass(frozen=True)
class ClosedForm:
    """The phi is its start plus the sum of `steps[i] * choose(k, i + 1)`.

    It is poison from the first iteration on if its start is (`keeps_poison`), after the first if
    `always` holds, and once the exact sum of its start and k `strides` has left the range. That is
    all its poison if `is_exact`.
    """

    steps: tuple[Term, ...]
    width: Term
    keeps_poison: bool = False
    always: Term = FALSE
    strides: tuple[tuple[Term, bool], ...] = ()
    is_exact: bool = False

    def bits(self, start: Term, k: Term) -> Term:
        return wrap(sum((step * choose(k, i) for i, step in enumerate(self.steps, 1)), start), self.width)

    def at(self, start: Value, k: Term, other_poison: Term) -> Value:
        poison = [
            start.poison if self.keeps_poison else start.poison & (k <= 0),
            (k > 0) & (self.always | other_poison),
        ]
        for stride, is_signed in self.strides:
            poison.append(~fits(view(start.bits, self.width, is_signed) + k * stride, self.width, is_signed))
        return Value(self.bits(start.bits, k), any_of(poison))


class ClosedForms:
    """`k` and each phi's value are placeholders. `varies` tells the variables of one iteration."""

    def __init__(self, normal: Normaliser, k: Term, varies: Callable[[Term], bool]) -> None:
        self._normal, self._k, self._varies = normal, k, varies
        self._phis: dict[Term, tuple[str, Value, list[Value], Term]] = {}
        self._starts: dict[Term, Term] = {}

    def add(self, name: str, value: Value, start: Value, following: list[Value], width: Term) -> None:
        self._phis[value.bits] = (name, value, following, width)
        self._starts[value.bits] = start.bits

    def solve(self) -> dict[str, ClosedForm]:
        forms: dict[Term, ClosedForm] = {}
        solved = -1
        while solved != len(forms):
            solved = len(forms)
            for placeholder, (_, value, following, width) in self._phis.items():
                steps = None if placeholder in forms else self._steps(placeholder, following, width, forms)
                if steps is not None:
                    forms[placeholder] = self._with_poison(ClosedForm(steps, width), value, following)
        return {self._phis[placeholder][0]: form for placeholder, form in forms.items()}

    def _is_invariant(self, term: Term) -> bool:
        return not any(map(self._varies, variables(term)))

    def _steps(
        self, placeholder: Term, following: list[Value], width: Term, known: dict[Term, ClosedForm]
    ) -> tuple[Term, ...] | None:
        normal, modulus = self._normal, self._normal(pow2(width))
        step, *others = (normal.congruent(normal(value.bits - placeholder), modulus) for value in following)
        used = sorted(filter(self._varies, variables(step)), key=serial_of)
        if any(other is not step for other in others) or not all(
            term in known or term is self._k for term in used
        ):
            return None
        replacements = {term: known[term].bits(self._starts[term], self._k) for term in used if term in known}
        by_degree: dict[int, dict[Term, int]] = {}
        for monomial, c in poly_of(normal.congruent(normal(substitute(step, replacements)), modulus)).items():
            fixed = [atom for atom in factors(monomial) if self._is_invariant(atom)]
            moving = [binomial_degree(atom) for atom in factors(monomial) if atom not in fixed] or [
                (self._k, 0)
            ]
            if len(moving) > 1 or moving[0] is None or moving[0][0] is not self._k:
                return None
            add_into(by_degree.setdefault(moving[0][1], {}), {monomial_of(fixed): c})
        return tuple(term_of(by_degree.get(degree, {})) for degree in range(max(by_degree, default=0) + 1))

    def _with_poison(self, form: ClosedForm, value: Value, following: list[Value]) -> ClosedForm:
        """Sort out the causes of poison that every latch shares."""
        normal = self._normal
        each = [
            poison.args if poison.op == "or" else (poison,)
            for poison in (normal(v.poison) for v in following)
        ]
        causes = [cause for cause in each[0] if all(cause in other for other in each) and cause is not FALSE]
        if value.poison not in causes:
            return form
        causes.remove(value.poison)
        always = [cause for cause in causes if self._is_invariant(cause)]
        strides = [stride for cause in causes if (stride := self._stride(cause, value.bits, form))]
        is_exact = all(len(other) == 1 + len(always) + len(strides) for other in each)
        return ClosedForm(form.steps, form.width, True, any_of(always), tuple(strides), is_exact)

    def _stride(self, cause: Term, placeholder: Term, form: ClosedForm) -> tuple[Term, bool] | None:
        """The exact amount d, if the cause is that the phi plus d does not fit, and d is its step."""
        normal, modulus = self._normal, self._normal(pow2(form.width))
        test = cause.args[0] if cause.op == "not" else cause
        if (
            test is cause
            or test.op not in ("fits", "sfits")
            or test.args[1] is not modulus
            or len(form.steps) > 1
        ):
            return None
        is_signed = test.op == "sfits"
        stride = combine(test.args[0], normal(view(placeholder, form.width, is_signed)), -1)
        is_step = normal.congruent(combine(stride, form.steps[0], -1), modulus) is ZERO
        return (stride, is_signed) if is_step and self._is_invariant(stride) else None
