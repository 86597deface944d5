"""Closed forms of a loop's phis, derived from its step function on every latch."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..semantics.arithmetic import binary
from ..semantics.state import Value
from ..solve.normalise import Normaliser
from ..solve.polynomials import (
    add_into,
    binomial_degree,
    combine,
    exponent_of,
    factors,
    monomial_of,
    poly_of,
    term_of,
)
from ..terms.bits import fits, view, wrap
from ..terms.term import FALSE, ZERO, Term, any_of, choose, postorder, pow2, serial_of, substitute, variables


@dataclass(frozen=True)
class ClosedForm:
    """The phi is its start plus the sum of `steps[i] * choose(k, i + 1)`, or with `shift` its start
    shifted that way by k times its one step.

    It is poison from the first iteration on if its start is (`keeps_poison`), after the first if
    `always` holds, and once the exact sum of its start and k `strides` has left the range. That is
    all its poison if `is_exact`.
    """

    steps: tuple[Term, ...]
    width: Term
    shift: str | None = None
    keeps_poison: bool = False
    always: Term = FALSE
    strides: tuple[tuple[Term, bool], ...] = ()
    is_exact: bool = False

    def bits(self, start: Term, k: Term) -> Term:
        if self.shift is not None:
            return binary(self.shift, Value(start), Value(k * self.steps[0]), self.width).bits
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
                if placeholder not in forms:
                    steps = self._steps(placeholder, following, width, forms)
                    form = ClosedForm(steps, width) if steps else self._shifted(placeholder, following, width)
                    if form is not None:
                        forms[placeholder] = self._with_poison(form, value, following)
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

    def _shifted(self, placeholder: Term, following: list[Value], width: Term) -> ClosedForm | None:
        """Guess the amount from a power of two in the step, and check the guess against every latch."""
        normal = self._normal
        results = {normal(value.bits) for value in following}
        for part in postorder((following[0].bits,)):
            for op in {"div": ("lshr", "ashr"), "product": ("shl",)}.get(part.op, ()):
                amount = exponent_of(normal(part.args[1]))
                if amount is not None and self._is_invariant(amount):
                    step = binary(op, Value(placeholder), Value(amount), width).bits
                    if results == {normal(step)}:
                        return ClosedForm((amount,), width, op)
        return None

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
        return replace(
            form, keeps_poison=True, always=any_of(always), strides=tuple(strides), is_exact=is_exact
        )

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
        if form.shift is not None:
            return None
        is_signed = test.op == "sfits"
        stride = combine(test.args[0], normal(view(placeholder, form.width, is_signed)), -1)
        is_step = normal.congruent(combine(stride, form.steps[0], -1), modulus) is ZERO
        return (stride, is_signed) if is_step and self._is_invariant(stride) else None
