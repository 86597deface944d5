"""A loop-free claim as two functions: `@tgt` refines `@src` exactly if the claim holds.

A rewrite `A == B` returns A from one and B from the other. Any other claim is computed by `@src`, and
`@tgt` returns true. Assumptions are `llvm.assume`s of `@src`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..ir.function import NO_PROMISES, Function
from ..ir.module import NAME, Module
from ..scev.claims import Problem
from ..scev.expr import Expr
from ..scev.scope import Point, Scopes
from ..semantics.calls import intrinsic_of, may_not_return
from ..semantics.probes import Probe, probes_of
from ..semantics.state import Unsupported
from ..source import Line, split_lines
from .editing import Typed
from .guarded import CANNOT_TEST_POISON, NO, YES, GuardedEmitter, may_be_poison

_CALL = re.compile(rf"\b(?:call|invoke)\b[^@]*?(\w+) (@(?!llvm\.){NAME})\s*\((.*)\)")
_RETURN = re.compile(r"\s*ret\b")
_SWAPPED = {"ugt": "ult", "sgt": "slt"}
Side = Callable[[GuardedEmitter], Typed]


@dataclass(frozen=True)
class _Pair:
    point: Point
    source: Side
    target: Side


def _conjuncts(condition: Expr) -> list[Expr]:
    return (
        [part for arg in condition.args for part in _conjuncts(arg)] if condition.op == "all" else [condition]
    )


def _as_rewrite(statement: Expr) -> tuple[list[Expr], Expr, Expr] | None:
    """The premises and the two sides."""
    premises = []
    while statement.op == "implies":
        premises += _conjuncts(statement.args[0])
        statement = statement.args[1]
    if statement.op == "value":
        return premises, Expr("name", data=statement.data, width=statement.args[0].width), statement.args[0]
    is_equation = statement.op == "compare" and statement.data == "eq"
    return (premises, statement.args[0], statement.args[1]) if is_equation else None


def _flags_suit_instructions(premises: list[Expr], left: Expr, right: Expr) -> bool:
    """Whether each flag of a rewrite fails exactly where its instruction would make the right side poison."""
    return all(each == each.without_flags() for each in (*premises, left)) and not any(
        part.op in ("select", "umin_seq") or (part.flags and part.args[2:]) for part in right.walk()
    )


def _made_safe_by(fact: Expr) -> Expr | tuple[Expr] | None:
    """The divisor, or the amount of a shift, that a true condition shows to be harmless."""
    if fact.op != "compare":
        return fact.args[0] if fact.op == "pow2" else None
    low, high = fact.args[::-1] if fact.data in _SWAPPED else fact.args
    predicate = _SWAPPED.get(fact.data, fact.data)
    if predicate == "ult":
        return (low,) if high.op == "width" and high.data == high.width else high
    if predicate == "slt" and (low.op, low.data) == ("const", 0):
        return high
    return low if predicate == "ne" and (high.op, high.data) == ("const", 0) else None


class PairWriter:
    """`ir` is the rule's `define` and what goes with it, at `widths`. Raises `Unsupported` with the reason
    that there is no pair."""

    def __init__(self, problem: Problem, widths: Mapping[str, int], ir: Sequence[Line]) -> None:
        self._function, self._widths, self._has_body = problem.function, widths, bool(ir)
        self._scopes = Scopes(problem.function)
        _require_plain(problem.function)
        self._assumed = [
            probe for each in problem.assumptions for probe in probes_of(each.statement, self._scopes, True)
        ]
        self._ir = list(ir) or split_lines("define void @f() {\n  ret void\n}", "")
        self._module = Module(self._ir)
        self._name = next(iter(self._module.bodies))

    def modules(self, statement: Expr) -> list[str]:
        """One module for most claims. With several, the claim holds if it does in each."""
        return [self._module_of(pair) for pair in self._pairs(statement)]

    def _is_risky(self, *exprs: Expr) -> bool:
        return any(may_be_poison(expr, self._function) for expr in exprs)

    def _pairs(self, statement: Expr) -> list[_Pair]:
        for part in statement.walk():
            if part.op in ("given", "expandable"):
                raise Unsupported(f"Alive2 has nothing like `{part.op}`")
        probes = probes_of(statement, self._scopes)
        whole = _as_rewrite(statement if len(probes) > 1 else probes[0].statement)
        if whole and len(probes) > 1:
            is_plain = not (self._has_body or self._is_risky(statement)) and _flags_suit_instructions(*whole)
            whole = whole if is_plain else None
        if whole and (pair := self._rewrite(probes[0], *whole)):
            return [pair]
        pairs, conditions = [], defaultdict(list)
        for probe in probes:
            rewrite = _as_rewrite(probe.statement)
            if not (rewrite and self._is_risky(*probe.expressions())):
                conditions[probe.point].append(probe)
            elif pair := self._rewrite(probe, *rewrite):
                pairs.append(pair)
            else:
                raise Unsupported(CANNOT_TEST_POISON)
        return pairs + [
            _Pair(point, partial(self._all_hold, group), lambda _: YES) for point, group in conditions.items()
        ]

    def _rewrite(self, probe: Probe, premises: list[Expr], left: Expr, right: Expr) -> _Pair | None:
        """`None` if the left side may have no value, which fails a claim but would excuse `@tgt`."""
        premises = [part for each in (*probe.premises, *premises) for part in _conjuncts(each)]

        def before(emitter: GuardedEmitter) -> Typed:
            for premise in premises:
                truth = emitter.truth(premise)
                if truth.undefined == NO:
                    self._assume(premise, emitter)
                elif self._is_risky(*premises):
                    raise Unsupported(CANNOT_TEST_POISON)
                else:
                    emitter.assume(emitter.any_of(list(truth)))
            return emitter.value(left).value

        def after(emitter: GuardedEmitter) -> Typed:
            value, undefined = emitter.value(right)
            return emitter.select(undefined, Typed(value.type, "poison"), value)

        trial = GuardedEmitter(self._function, self._widths)
        self._assumptions(trial)
        before(trial)
        return _Pair(probe.point, before, after) if trial.value(left).undefined == NO else None

    def _all_hold(self, probes: list[Probe], emitter: GuardedEmitter) -> Typed:
        """A comparison of poison is frozen, and so excused: `@src` may choose what suits the claim."""
        return emitter.all_of([self._holds(probe, emitter, emitter.freeze) for probe in probes])

    def _holds(self, probe: Probe, emitter: GuardedEmitter, settle: Callable[[Typed], Typed]) -> Typed:
        statement = probe.statement
        if statement.op == "value" and (sides := _as_rewrite(statement)):
            statement = Expr("compare", sides[1:], "eq")
        *premises, truth = [emitter.truth(each, settle) for each in (*probe.premises, statement)]
        if self._is_risky(*probe.expressions()) and any(each.undefined != NO for each in (*premises, truth)):
            raise Unsupported(CANNOT_TEST_POISON)
        # A flag or a range says nothing of an expression that has no value.
        is_lenient = probe.test in ("flags", "subsets", "range")
        holds = emitter.any_of(list(truth)) if is_lenient else emitter.unless(*truth)
        return emitter.any_of([*[emitter.negation(emitter.any_of(list(each))) for each in premises], holds])

    def _assume(self, fact: Expr, emitter: GuardedEmitter) -> None:
        emitter.assume(emitter.unless(*emitter.truth(fact)))
        if not self._has_body and (safe := _made_safe_by(fact)):
            emitter.safe.add(safe)

    def _assumptions(self, emitter: GuardedEmitter, last: Point | None = None) -> dict[Point, list[str]]:
        """The lines for each point. Those of `last` stay in the emitter, to be continued."""

        def cannot_settle(_: Typed) -> Typed:
            raise Unsupported(CANNOT_TEST_POISON)

        placed: dict[Point, list[str]] = {}
        for point in sorted(dict.fromkeys(probe.point for probe in self._assumed), key=lambda p: p == last):
            for probe in [probe for probe in self._assumed if probe.point == point]:
                if probe.test == "assumed" and not probe.premises:
                    for fact in _conjuncts(probe.statement):
                        self._assume(fact, emitter)
                else:
                    emitter.assume(self._holds(probe, emitter, cannot_settle))
            if point != last:
                placed[point] = emitter.move_on()
        return placed

    def _module_of(self, pair: _Pair) -> str:
        source, target = (GuardedEmitter(self._function, self._widths) for _ in range(2))
        target.safe = source.safe
        placed = self._assumptions(source, pair.point)
        before, after = pair.source(source), pair.target(target)
        is_returned = self._can_return_from(pair.point)
        parts = [
            self._definition(name, lines | {pair.point: emitter.lines}, pair.point, result, is_returned)
            for name, lines, emitter, result in (
                ("@src", placed, source, before),
                ("@tgt", {}, target, after),
            )
        ]
        own = {self._module.entities[self._name], *self._module.bodies[self._name]}
        closing = next(line for line in self._ir if line.number > max(each.number for each in own))
        others = [line.text.strip() for line in self._ir if line not in own and line != closing]
        others += [] if is_returned else [f"@result = global {before.type} 0"]
        others += [*self._missing_declarations(), *(source.declarations | target.declarations)]
        return "\n\n".join(filter(None, ["\n".join(filter(None, others)), *parts])) + "\n"

    def _can_return_from(self, point: Point) -> bool:
        """Whether a value of that point can take the place of the function's result, with nothing lost.
        If not, it is stored to `@result`."""
        signature, function = self._module.signature(self._name), self._function
        assert signature is not None
        return signature.returned.promises == NO_PROMISES and not any(
            not self._scopes.precedes(point, Point(each.block, each.index))
            if each.op == "ret"
            else each.op in ("call", "invoke") and may_not_return(each, function)
            for each in function.instructions()
        )

    def _definition(
        self, name: str, placed: dict[Point, list[str]], point: Point, result: Typed, is_returned: bool
    ) -> str:
        body = self._module.bodies[self._name]
        added: dict[int, list[str]] = defaultdict(list)
        for place, lines in placed.items():
            if place.successor is not None:
                raise Unsupported("it is about the result of an `invoke`")
            number = self._function.blocks[place.block].instructions[place.position].line or body[-1].number
            added[number] += lines + [f"  store {result}, ptr @result"] * (place == point and not is_returned)
        texts = [self._header(name, result.type if is_returned else None)]
        for line in body:
            text = f"ret {result}" if is_returned and _RETURN.match(line.text) else line.text.strip()
            texts += [*added[line.number], text if text.endswith(":") else f"  {text}"]
        return "\n".join([*texts, "}"])

    def _header(self, name: str, result: str | None) -> str:
        """The variables of `forall` become parameters."""
        start, _, rest = self._module.entities[self._name].text.strip().partition(self._name)
        rest = rest.lstrip().removeprefix("(").lstrip()
        if result is None and {"readnone", "readonly", "argmemonly", "memory"} & self._function.attributes:
            raise Unsupported("the function may neither return the claim's value nor store it")
        own = self._module.entities[self._name].number if self._has_body else None
        bits = GuardedEmitter(self._function, self._widths).bits
        variables = [
            f"i{bits(each.width or 1)}{' noundef' * each.promises.noundef} {each.name}"
            for each in self._function.definitions.values()
            if each.op == "argument" and each.line != own
        ]
        separator = ", " if variables and not rest.startswith(")") else ""
        return f"{f'define {result} ' if result else start}{name}({', '.join(variables)}{separator}{rest}"

    def _missing_declarations(self) -> list[str]:
        calls = [match.groups() for line in self._ir if (match := _CALL.search(line.text))]
        declared = {
            callee: f"declare {result} {callee}({', '.join(re.findall(r'(?:^|,) *([^ ,]+)', arguments))})"
            for result, callee, arguments in calls
        }
        return [text for callee, text in declared.items() if callee not in self._module.entities]


def _require_plain(function: Function) -> None:
    if function.flow.loops or function.flow.irreducible:
        raise Unsupported("it has a loop, and Alive2 would only unroll that")
    for each in function.instructions():
        # Alive2 lets `@src` choose such a value to suit `@tgt`, and a claim is about every choice.
        if each.op == "freeze" or any(operand.value == "undef" for operand in each.operands):
            raise Unsupported("it has a `freeze` or an `undef`, whose every value the claim is about")
        if each.name == "vscale" or intrinsic_of(each) == "vscale":
            raise Unsupported("it depends on `vscale`")
