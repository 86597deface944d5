"""Decide whether an expression can be computed at a point, emit it, and prove what was emitted."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..ir.function import Function
from ..ir.module import Module
from ..ir.reader import read_function
from ..ir.widths import Width
from ..results import Result, Verdict
from ..scev.claims import Claim
from ..scev.expr import Expr
from ..scev.printing import show
from ..scev.scope import Point, Scopes
from ..semantics.expansion import absence, point_before
from ..source import split_lines
from .editing import Added, Editor, Typed
from .emit import Emitter, harmless_division
from .llvm_rules import refusal_at

Decide = Callable[[Function, Claim], Result]


@dataclass(frozen=True)
class Expansion:
    """`results` has the claim that the expression is `expandable`, and then those about the emitted code.
    `ir` is the whole module, in which `value` holds the expression; it is `None` unless that is safe.
    `llvm_refusal` is why `isSafeToExpandAt` says no, if it does."""

    results: list[Result]
    llvm_refusal: str | None
    notes: list[str] = field(default_factory=list)
    ir: str | None = None
    value: str | None = None
    type: str | None = None
    reason: str | None = None

    @property
    def exit_status(self) -> int:
        """0 if all is proved, 1 if the expansion is unsafe, and 3 if something is undecided."""
        if self.reason is not None or any(result.counterexample for result in self.results):
            return 1
        return 0 if all(result.verdict is Verdict.PROVED for result in self.results) else 3


def _expression(value: str | int, width: Width | None) -> Expr:
    text = {"true": "1", "false": "0"}.get(str(value), str(value))
    if text.lstrip("-").isdigit():
        return Expr("const", data=int(text), width=width)
    return Expr(text, width=width) if text in ("poison", "undef") else Expr("name", data=text, width=width)


class _Expander:
    def __init__(self, text: str, editor: Editor, decide: Decide) -> None:
        self._text, self._editor, self._decide = text, editor, decide
        self.emitter = Emitter(editor, Scopes(editor.function))

    def _function(self, added: list[Added] | None = None) -> Function:
        module = Module(split_lines(self._editor.module_text(self._text, added), "the expansion"))
        return read_function(module, self._editor.function.name)

    def emit(self, expr: Expr, point: Point) -> Typed:
        """The result is an instruction just before the point, even where that is a mere copy."""
        editor, value = self._editor, self.emitter.value(expr, point)
        last = editor.added[-1] if editor.added else None
        if last is None or last.name != value.value or last.point != point or last.text.startswith("phi "):
            return Typed(value.type, editor.add(point, "expanded", f"bitcast {value} to {value.type}"))
        last.name = editor.fresh("expanded")
        return Typed(value.type, last.name)

    def add_flags(self) -> list[str]:
        """Give each instruction the flags that are proved where it stands, and list those left out."""
        function, dropped = self._function(), []
        for added in self._editor.added:
            kept = []
            for flag in sorted(added.wishes, reverse=True):
                instruction = function.definitions[str(added.name)]
                operands = tuple(_expression(each.value, each.width) for each in instruction.operands)
                flagged = Expr(instruction.op, operands, width=instruction.width, flags=frozenset({flag}))
                statement = Expr("at", (flagged.own_flags(),), ("block", added.name))
                if self._decide(function, Claim("flag", "", "", statement)).verdict is Verdict.PROVED:
                    kept.append(flag)
                else:
                    dropped.append(
                        f"{added.name} gets no `{flag}`, since that was not proved where it stands."
                    )
            op, operands_text = added.text.split(" ", 1)
            added.text = " ".join([op, *kept, operands_text])
        return dropped

    def prove_value(self, expr: Expr, result: Typed) -> Result:
        function = self._function()

        def equals(name: str, expected: Expr) -> Result:
            statement = Expr("compare", (expected, _expression(name, expected.width)), "eq")
            text = f"{name} equals the expression, and is poison only where that is"
            return self._decide(function, Claim("value", name, text, statement))

        # A phi that steps by another needs induction in its own loop. Once proved, that is a lemma.
        for name, recurrence in self.emitter.phis.items():
            if recurrence.args[2:]:
                equals(name, recurrence)
        return equals(result.value, expr.without_flags())

    def prove_divisions(self) -> list[Result]:
        """Claims speak only of runs with no undefined behaviour, so the divisors are examined in a copy
        whose new divisions cannot have any. No other instruction that is emitted can."""
        copy: list[Added] = []
        claims = []
        for added in self._editor.added:
            if added.division is None:
                copy.append(added)
                continue
            name, (op, left, right) = str(added.name), added.division
            steps = harmless_division(self._editor, name, op, left, right)
            copy += [replace(added, name=each, text=text) for each, text in steps]
            divisor = _expression(right.value, int(right.type[1:]))
            statement = Expr("expandable", (Expr(op, (divisor, divisor), width=divisor.width),), name)
            claims.append(Claim("expandable", name, f"{name} divides by neither zero nor poison", statement))
        function = self._function(copy)
        return [self._decide(function, claim) for claim in claims]


def _comparison(safety: Result, refusal: str | None, is_absent: bool) -> list[str]:
    """Where the verdict differs from LLVM's."""
    if safety.verdict is Verdict.PROVED and refusal is not None:
        cause = ", thanks to a guard or to what else is known here" * ("divisor" in refusal)
        return [f"LLVM's isSafeToExpandAt refuses this: {refusal}.", f"It is safe at this point{cause}."]
    if refusal is None and (is_absent or safety.counterexample):
        return ["LLVM's isSafeToExpandAt accepts this, though it is unsafe."]
    return [f"LLVM's isSafeToExpandAt {'accepts this' if refusal is None else f'refuses this: {refusal}'}."]


def expand_at(text: str, module: Module, function: Function, statement: Expr, decide: Decide) -> Expansion:
    """`statement` is `E expandable at PLACE`, about a function of `module`, which was read from `text`."""
    expr, scopes, editor = statement.args[0], Scopes(function), Editor(module, function)
    point = point_before(statement.data, scopes, statement)
    absent, refusal = absence(expr, point, scopes), refusal_at(expr, point, scopes)
    expander = _Expander(text, editor, decide)
    value = None if absent else expander.emit(expr, point)
    bare = statement.without_flags()
    safety = decide(function, Claim("expandable", statement.data, show(statement), bare))
    notes = _comparison(safety, refusal, absent is not None)
    if value is None or safety.verdict is not Verdict.PROVED:
        found = safety.counterexample
        reason = absent[1] if absent else found and found.actual
        return Expansion([safety], refusal, notes, reason=reason or None)
    notes += expander.add_flags()
    results = [safety, expander.prove_value(expr, value), *expander.prove_divisions()]
    if any(result.counterexample for result in results):
        return Expansion(results, refusal, notes, reason="the code for it failed its own check")
    return Expansion(results, refusal, notes, editor.module_text(text), value.value, value.type)
