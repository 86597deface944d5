"""From a rule's draft to a problem and its claims: the function, the widths, and the checks on both."""

from dataclasses import dataclass
from functools import cache

from ..ir.function import VSCALE, Function, Instruction, Promises
from ..ir.widths import (
    MAX_WIDTH_NAMES,
    TOO_MANY_WIDTHS,
    Width,
    add_widths,
    named,
    names_in,
    resolve,
    type_name,
)
from ..results import Verdict
from ..scev.claims import Assumption, Claim, Problem, classify
from ..scev.expr import Expr, fail_at
from ..scev.scope import Scopes
from ..scev.typing import Typer
from ..scev.width_cases import WidthCase, is_natural, width_cases
from ..semantics.probes import probes_of
from ..source import TOO_DEEP, Line, deep_recursion
from .define import read_define, verify_define
from .outline import RuleText
from .skeleton import Exit, add_open_loops, build_function, parts_of
from .statements import Draft, after_keyword, read_draft

_NON_ZERO = Promises(noundef=True, ranges=(((1, 0),),))


@dataclass(frozen=True)
class Rule:
    name: str
    problem: Problem
    claims: list[Claim]
    expected: Verdict
    about: str | None
    source: str | None
    where: str | None
    listed_widths: list[int] | None


def read_rule(text: RuleText) -> Rule:
    try:
        with deep_recursion():
            return _read_rule(text)
    except RecursionError:
        raise text.header.error(f"rule {text.name} is {TOO_DEEP}") from None


def _read_rule(text: RuleText) -> Rule:
    draft = read_draft(text)
    if not draft.claims:
        raise text.header.error(f"rule {text.name} has no `claim` line")
    function = _function(text, draft)
    exprs = [statement for _, statement in (*draft.assumptions, *draft.claims)]
    conditions = [each for each in function.instructions() if each.op == "condition"]
    exprs += [each.detail for each in conditions]
    typer = _typer(function, exprs, draft)
    for part in parts_of(draft.bindings.values()):
        if part.op == "name":
            typer.natural_width(part)
    assumptions = [Assumption(typer(statement), after_keyword(line)) for line, statement in draft.assumptions]
    for each in conditions:
        # A pasted exit test brings its recurrences' flags, as assumptions.
        typed = typer(each.detail)
        each.detail = typed.without_flags()
        flagged = [
            part.own_flags() for part in typed.walk() if part.flags and part not in _stated_flags(typed)
        ]
        assumptions += [Assumption(flags, "the flags in an exit test") for flags in flagged]
    assumed = [each.statement for each in assumptions]
    claimed = [typer(statement) for _, statement in draft.claims]
    statements = assumed + claimed + [each.detail for each in conditions]
    problem = Problem(
        function, tuple(assumptions), _width_names(function, statements, draft), tuple(draft.constraints)
    )
    _check_widths(problem, statements, text, draft)
    scopes = Scopes(function)
    claimed = [_about_instruction(statement, scopes) for statement in claimed]
    claims = [
        Claim(*classify(statement), after_keyword(line), statement, line.number)
        for (line, _), statement in zip(draft.claims, claimed)
    ]
    for each in conditions:
        if each.block in scopes.flow.rank:
            scopes.require_at(each.detail, scopes.after(each))
    for statement in assumed + claimed:
        probes_of(statement, scopes)
    where = " and ".join(map(after_keyword, draft.where)) or None
    about = " ".join(draft.about) or None
    return Rule(text.name, problem, claims, draft.expected, about, draft.source, where, draft.listed_widths)


def _stated_flags(condition: Expr) -> list[Expr]:
    return [part.args[0] for part in condition.walk() if part.op == "flags"]


def _function(text: RuleText, draft: Draft) -> Function:
    if "define" in draft.first_use:
        if "loop" in draft.first_use:
            raise draft.first_use["loop"].error("a rule with a `define` takes its loops from that")
        defined = read_define([*text.shared, *draft.ir])
        for name in (*draft.arguments, *draft.bindings):
            if name in defined.definitions:
                raise draft.first_use["define"].error(f"{name} is defined both here and by `forall` or `let`")
        defined.blocks[defined.entry].instructions[:0] = draft.arguments.values()
        size = defined.prologue_size + len(draft.arguments)
        return Function(
            defined.name, defined.blocks, defined.attributes, defined.big_endian, size, defined.line
        )
    if draft.ir:
        raise draft.ir[0].error("expected a keyword, such as `let`; IR belongs in a rule that has a `define`")
    loops = [loop for top in draft.loops for loop in top.nested()]
    exprs = [step.condition for loop in loops for step in loop.steps if isinstance(step, Exit)]
    exprs += [
        statement
        for _, statement in sorted(draft.assumptions + draft.claims, key=lambda item: item[0].number)
    ]
    parts = parts_of(exprs)
    known = {part.data for part in parts if part.op in ("rec", "iteration")} | {loop.name for loop in loops}
    for part in parts:
        if part.op in ("count", "multiple") and part.data[0] not in known:
            fail_at(part, f"{part.data[0]} is not a loop of this rule")
    arguments = list(draft.arguments.values())
    if any(part.op == "vscale" for part in parts):
        arguments.append(Instruction("argument", VSCALE, 64, promises=_NON_ZERO))
    return build_function(text.name, arguments, add_open_loops(draft.loops, exprs))


def _about_instruction(statement: Expr, scopes: Scopes) -> Expr:
    """`%x == E`, where %x is an instruction and E exists there, is what `opt` prints as `--> E`."""
    if statement.op == "given":
        return statement.with_args((_about_instruction(statement.args[0], scopes), *statement.args[1:]))
    if statement.op == "compare" and statement.data == "eq" and statement.args[0].op == "name":
        instruction = scopes.function.definitions[statement.args[0].data]
        is_instruction = instruction.op not in ("argument", "global")
        if is_instruction and scopes.precedes(scopes.of(statement.args[1]), scopes.of(statement.args[0])):
            return Expr("value", statement.args[1:], instruction.name, token=statement.token)
    return statement


def _typer(function: Function, exprs: list[Expr], draft: Draft) -> Typer:
    """An expression of literals takes the width that its recurrence has elsewhere, or the rule's only one."""
    parts = parts_of(exprs)

    def fallback(expr: Expr) -> Width:
        spelled = {part.without_flags() for part in expr.walk() if part.op == "rec"}
        loops = [
            part.data if part.op == "rec" else part.data[0]
            for part in expr.walk()
            if part.op in ("rec", "count")
        ]
        seen: list[Width | None] = []
        for part in parts:
            if part.op in ("compare", "zext", "sext", "trunc") and spelled & {
                arg.without_flags() for arg in part.args
            }:
                seen += [typer.natural_width(arg) for arg in part.args]
        phis = [phi.width for loop in loops if loop in function.blocks for phi in function.blocks[loop].phis]
        stated = [width for width in (*function.widths(), *[part.width for part in parts]) if width != 1]
        named_widths = [named(name) for each, _ in draft.constraints for name in names_in(each)]
        arguments = [each.width for each in draft.arguments.values()]
        for candidates in (seen, phis, stated, arguments, named_widths):
            widths = list(dict.fromkeys(filter(None, candidates)))
            if len(widths) > 1:
                options = " or ".join(map(type_name, widths))
                fail_at(
                    expr,
                    f"this could be {options}: give a literal its type, as in `{type_name(widths[0])} 0`",
                )
            if widths:
                return widths[0]
        return named("N")

    typer = Typer(function, fallback)
    return typer


def _width_names(function: Function, statements: list[Expr], draft: Draft) -> tuple[str, ...]:
    parts = parts_of(statements)
    widths = [*function.widths(), *[part.width for part in parts]]
    names = dict.fromkeys(name for width in widths if width is not None for name in names_in(width))
    if len(names) > MAX_WIDTH_NAMES:
        raise draft.claims[0][0].error(TOO_MANY_WIDTHS)
    for part in parts:
        if part.op == "width" and str(part.data) not in names:
            fail_at(part, f"expected an expression, found `{part.data}`, which is not a width of this rule")
    for line, (difference, _) in zip(draft.where * len(draft.constraints), draft.constraints):
        for name in names_in(difference):
            if name not in names:
                culprit = next((each for each in draft.where if name in each.text.split("where", 1)[1]), line)
                raise culprit.error(
                    f"no type in this rule uses the width {name}", culprit.text.rfind(name) + 1
                )
    return tuple(sorted(names, key=lambda name: name != "N"))


def _check_widths(problem: Problem, statements: list[Expr], text: RuleText, draft: Draft) -> None:
    """Every type must have a bit, and every cast must go the right way, at every width allowed."""
    cases = width_cases(problem.width_names, problem.constraints)
    samples = [sample for case in cases for sample in case.samples()]
    if not samples:
        raise draft.where[0].error("no width meets this")

    @cache
    def problem_with(op: str, width: Width, source: Width | None) -> str | None:
        wide, narrow = (source, width) if op == "trunc" else (width, source)
        for high, low in [(width, 0)] + [(wide, narrow)] * (op in ("zext", "sext", "trunc")):
            assert high is not None and low is not None
            if not _always_natural(add_widths(add_widths(high, low, -1), 1, -1), cases, samples):
                if isinstance(add_widths(high, low, -1), int):
                    way = "narrow" if op == "trunc" else "widen"
                    return f"`{op}` must {way}, but goes from {type_name(source or 0)} to {type_name(width)}"
                return f"this needs `where {high} > {low}`"
        return None

    for part in [part for part in parts_of(statements) if part.width is not None]:
        if cause := problem_with(part.op, part.known_width, part.args[0].width if part.args else None):
            fail_at(part, cause)
    lines: dict[int, Line] = {line.number: line for line in text.lines}
    for each in problem.function.instructions():
        source = each.operands[0].width if each.operands else None
        if each.width is not None and (cause := problem_with(each.op, each.width, source)):
            raise lines.get(each.line, text.header).error(cause)
    if draft.ir:
        # Unequal widths, and none of them 1, so that a wrong type cannot pass by coincidence.
        instance = max(
            samples[:40],
            key=lambda case: (len({1, *case.widths.values()}), case.size()[0] not in (8, 16, 32)),
        )
        verify_define([*text.shared, *draft.ir], instance.widths)


def _always_natural(width: Width, cases: list[WidthCase], samples: list[WidthCase]) -> bool:
    return any(
        all(is_natural(resolve(width, dict(case.values))) for case in each) for each in (cases, samples)
    )
