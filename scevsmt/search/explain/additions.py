"""The conditions that ScalarEvolution can test, each as the change that adds it to a rule."""

import re
from collections.abc import Iterator

from ...ir.flow import Loop
from ...ir.function import Function
from ...rules.skeleton import Exit
from ...scev.expr import Expr
from ...scev.printing import show
from ...semantics.calls import may_not_return, must_progress
from .clauses import keyword, outermost
from .removals import NO_CALL, SINGLE_EXIT, in_loop
from .sketch import Change, Sketch, Splice

_ARITHMETIC = ("add", "sub", "mul", "shl")
_DIVISIONS = ("udiv", "urem", "sdiv", "srem")
_PROPERTIES = {"is not zero": "{} != 0", "is positive": "{} >s 0", "is a power of two": "pow2({})"}
_FLAGS = {"nuw": "does not wrap", "nsw": "has no signed overflow", "nw": "does not self-wrap"}


def additions(sketch: Sketch) -> list[Change]:
    problem = sketch.rule.problem
    tests = [each.detail for each in problem.function.instructions() if each.op == "condition"]
    statements = [each.statement for each in sketch.rule.claims] + tests
    statements += [each.statement for each in problem.assumptions]
    parts = [part for statement in statements for part in statement.walk() if not part.is_condition]
    parts = list(dict.fromkeys(part.without_flags() for part in parts))
    changes = [*_of_control(sketch), *_of_flags(sketch, parts), *_of_values(sketch, parts)]
    return list({change.splices: change for change in changes}.values())


def _spell(sketch: Sketch, expr: Expr) -> str:
    """With the rule's own names, and with types where nothing else gives the expression a width."""
    widths = {part.width for claim in sketch.rule.claims for part in claim.statement.walk()}
    widths |= set(sketch.rule.problem.function.widths())
    if len(widths - {None, 1}) > 1 and all(part.op != "name" for part in expr.walk()):
        return show(expr, typed=True)
    text = show(expr)
    named = {show(bound): name for name, bound in sketch.bindings.items() if bound.args}
    for written in sorted(named, key=len, reverse=True):
        if written[0] in "({" and not (written == text and expr.op in (*_ARITHMETIC, "rec")):
            text = text.replace(written, named[written])
    return text


def _quoted(text: str) -> str:
    is_bracketed = [token[0] for token in outermost(text, (0, len(text)))] == ["(", ")"]
    return f"`{text[1:-1] if is_bracketed else text}`"


def _of_flags(sketch: Sketch, parts: list[Expr]) -> Iterator[Change]:
    rule = sketch.rule
    # To assume a flag that is claimed would beg the question.
    claimed = {
        (part.without_flags(), flag)
        for claim in rule.claims
        for part in (claim.statement.args[-1] if claim.statement.op == "implies" else claim.statement).walk()
        for flag in part.flags
    }
    for part in parts:
        is_constant = all(each.op == "const" for each in part.args)
        if part.op != "rec" and (part.op not in _ARITHMETIC or is_constant):
            continue
        for flag in _FLAGS if part.op == "rec" else ("nuw", "nsw"):
            if (part, flag) not in claimed and not (flag == "nuw" and _is_negation(part)):
                text = _spell(sketch, part)
                body, end, loop = text.rpartition("}" if part.op == "rec" else ")")
                assumed = sketch.assumption(f"{body}{end}<{flag}>{loop}")
                yield Change("flag", f"{_quoted(text)} {_FLAGS[flag]}", (assumed,))
    for each in rule.problem.function.instructions():
        if each.op in _ARITHMETIC and each.line:
            opcode = re.search(rf"=\s*{each.op}\b", sketch.lines[each.line - 1])
            for flag in sorted({"nuw", "nsw"} - each.flags, reverse=True):
                if opcode is not None:
                    splice = Splice(each.line - 1, opcode.end(), opcode.end(), f" {flag}")
                    yield Change("flag", f"`{each.name}` has `{flag}`", (splice,))


def _is_negation(expr: Expr) -> bool:
    """`-1 + %x` and `-%x` wrap as unsigned values unless %x is 0, so `nuw` on them only pins %x."""
    constants = [arg.data for arg in expr.args if arg.op == "const"]
    if expr.op == "sub":
        return expr.args[0].op == "const" and expr.args[0].data == 0
    return expr.op in ("add", "mul") and any(value < 0 for value in constants)


def _strides(function: Function, parts: list[Expr]) -> list[Expr]:
    strides = [part.args[1] for part in parts if part.op == "rec" and len(part.args) == 2]
    for phi in [phi for header in function.flow.loops for phi in function.blocks[header].phis]:
        for step in [function.definitions[each.name] for each in phi.operands if each.name]:
            others = [each for each in step.operands if each.name != phi.name]
            if step.op == "add" and len(others) == 1 and others[0].name:
                strides.append(Expr("name", data=others[0].name, width=others[0].width))
    return [stride for stride in dict.fromkeys(strides) if stride.op != "const"]


def _of_values(sketch: Sketch, parts: list[Expr]) -> Iterator[Change]:
    function = sketch.rule.problem.function
    arguments = [each for each in function.definitions.values() if each.op == "argument" and each.width]
    strides = _strides(function, parts)
    values = strides + [part.args[1] for part in parts if part.op in _DIVISIONS]
    values += [Expr("name", data=each.name, width=each.width) for each in arguments if not each.is_pointer]
    values += [part for part in parts if part.op == "name" and not function.definitions[part.data].is_pointer]
    for value in dict.fromkeys(values):
        if value.width != 1 and any(part.op == "name" for part in value.walk()):
            text = _spell(sketch, value)
            subject = (
                "the stride" if [value] == strides else "the stride " * (value in strides) + _quoted(text)
            )
            # SCEV's tests say nothing of a poison value, where a plain assumption would rule it out.
            names = [function.definitions[part.data] for part in value.walk() if part.op == "name"]
            unless = "" if all(each.promises.noundef for each in names) else f"poison({text}) or "
            for words, condition in _PROPERTIES.items():
                assumed = sketch.assumption(unless + condition.format(text))
                yield Change("value", f"{subject} {words}", (assumed,))
    for each in arguments:
        if not each.promises.noundef:
            yield Change(
                "value", f"`{each.name}` is not poison", (sketch.assumption(f"not poison({each.name})"),)
            )


def _of_control(sketch: Sketch) -> Iterator[Change]:
    if sketch.draft.ir:
        yield from _of_ir_control(sketch)
    if calls := [i for i, line in enumerate(sketch.lines) if line.strip() == "call"]:
        yield Change("loop", NO_CALL, tuple(map(sketch.removal, calls)))
    for loop in [loop for top in sketch.draft.loops for loop in top.nested()]:
        index = sketch.line_of("loop", loop.name)
        if index is not None and not loop.must_progress:
            end = len(sketch.lines[index])
            splice = Splice(index, end, end, " mustprogress")
            yield Change("loop", in_loop(sketch, "`mustprogress`", loop.name), (splice,))
        names = [step.name for step in loop.steps if isinstance(step, Exit)]
        exits = [
            i for i, line in enumerate(sketch.lines) if keyword(line) == "exit" and line.split()[1] in names
        ]
        for kept in exits if exits[1:] else ():
            text = f"{SINGLE_EXIT}, {sketch.lines[kept].split()[1]}"
            yield Change("loop", text, tuple(sketch.removal(i) for i in exits if i != kept))


def _of_ir_control(sketch: Sketch) -> Iterator[Change]:
    function = sketch.rule.problem.function
    promises = []
    for each in function.instructions():
        if each.op == "call" and may_not_return(each, function):
            line = sketch.lines[each.line - 1]
            ends = [token.start() for token in outermost(line, (0, len(line))) if token[0] in ",["]
            end = min(ends, default=len(line))
            promises.append(Splice(each.line - 1, end, end, " willreturn nounwind"))
    if promises:
        yield Change("loop", NO_CALL, tuple(promises))
    header = sketch.line_of("define")
    if header is not None and not all(must_progress(loop, function) for loop in function.flow.loops.values()):
        end = len(sketch.lines[header]) - 1
        yield Change("loop", "`mustprogress`", (Splice(header, end, end, "mustprogress "),))
    for loop in function.flow.loops.values():
        yield from _single_exits(sketch, loop)


def _single_exits(sketch: Sketch, loop: Loop) -> Iterator[Change]:
    """IR keeps its branches, and the other exits are assumed not to be taken."""
    stays = {}
    for source, target in loop.exits:
        branch = sketch.rule.problem.function.blocks[source].terminator
        if branch.op != "br" or not branch.operands[0].name:
            return
        stay = "false" if target == branch.labels[0] else "true"
        stays[source] = sketch.assumption(f"at {source}: {branch.operands[0].name} == {stay}")
    for kept in stays if len(stays) > 1 else ():
        others = tuple(splice for source, splice in stays.items() if source != kept)
        yield Change("loop", f"{SINGLE_EXIT}, from {kept}", others)
