"""The conditions that a rule takes for granted, each as the change that takes it away."""

import re
from collections.abc import Iterator

from ...ir.module import NAME
from ...ir.widths import type_name
from ...rules.skeleton import Exit, LoopBlock
from ...scev.notation import NOTATION_TOKEN
from ...semantics.calls import may_not_return
from .clauses import Span, clause_of, is_condition, keyword, outermost
from .sketch import Change, Sketch, Splice

NO_CALL = "no call that may not return"
SINGLE_EXIT = "a single exit"
_FLAG = re.compile(r"<(?:u )?n[a-z]*w>")
_KINDS = {"assume": "assumption", "claim": "premise", "where": "width"}
_IR_PROMISE = re.compile(
    rf"""[%@!$]{NAME}|"[^"]*"
    |\ (?P<flag>nuw|nsw|nusw|exact|disjoint|nneg|samesign|inbounds)\b(?!:)
    |\ (?P<attribute>(?:noundef|nonnull|mustprogress|willreturn|nounwind|noreturn|readonly|readnone)\b(?!:)
        |(?:range|memory|dereferenceable|dereferenceable_or_null)\([^()]*\))
    |,\ *(?P<metadata>!(?:llvm\.loop|range|noundef|nonnull))\ +!(?:\w+|\{{[^}}]*\}})""",
    re.VERBOSE,
)


def removals(sketch: Sketch) -> list[Change]:
    changes: list[Change] = []
    ir = {line.number - 1 for line in sketch.draft.ir}
    for index in range(len(sketch.lines)):
        changes += _in_ir(sketch, index) if index in ir else _in_statement(sketch, index)
    for loop in [loop for top in sketch.draft.loops for loop in top.nested()]:
        changes += _of_loop(sketch, loop)
    return changes + list(_calls_in_ir(sketch) if ir else ())


def lacking(condition: str) -> str:
    """The words for a rule that lacks this condition."""
    for absent, present in ((NO_CALL, "a call that may not return"), (SINGLE_EXIT, "a second exit")):
        if condition.startswith(absent):
            return f"with {present}{condition.removeprefix(absent)}"
    return f"without {condition}"


def in_loop(sketch: Sketch, text: str, loop: str) -> str:
    return f"{text} in {loop}" if len(sketch.rule.problem.function.flow.loops) > 1 else text


def _in_statement(sketch: Sketch, index: int) -> Iterator[Change]:
    line = sketch.lines[index]
    if test := re.match(rf"\s*exit\s+%{NAME}\s+\w+", line):
        yield from _flags(line, index, (test.end(), len(line)))
    clause = clause_of(line)
    for start, end in clause.conjuncts if clause else ():
        text = line[start:end].strip()
        flags = list(_flags(line, index, (start, end)))
        is_only_flags = bool(flags) and not is_condition(_FLAG.sub("", text), sketch.bindings)
        if not (is_only_flags and len(flags) > 1):
            place = re.match(r"\s*assume\s+((?:on|at)\s.*?:)", line)
            kind = "flag" if is_only_flags else _KINDS[keyword(line)]
            yield Change(
                kind, f"`{place[1]} {text}`" if place else f"`{text}`", (Splice(index, start, end, " "),)
            )
        # A flag inside a claim's comparison is something to prove, not a condition.
        if len(flags) > 1 if is_only_flags else keyword(line) == "assume":
            yield from flags


def _flags(line: str, index: int, span: Span) -> Iterator[Change]:
    tokens = list(NOTATION_TOKEN.finditer(line, *span))
    # Under these, dropping a flag need not weaken the condition.
    if any(token[0] in ("not", "or", "implies", "iff", "select") for token in tokens):
        return
    opened: list[int] = []
    operand = ""
    for token in tokens:
        if token[0] in "({[":
            opened.append(token.start())
        elif token[0] in ")}":
            loop = re.match(rf"(?:{_FLAG.pattern})*(<%{NAME}>)", line[token.end() :])
            operand = _FLAG.sub("", line[opened.pop() : token.end()]) + (loop[1] if loop else "")
        elif _FLAG.fullmatch(token[0]):
            yield Change("flag", f"`{token[0][1:-1]}` on `{operand}`", (Splice(index, *token.span()),))


def _in_ir(sketch: Sketch, index: int) -> Iterator[Change]:
    line = sketch.lines[index]
    if "@llvm.assume(" in line and keyword(line) != "declare":
        yield Change("assumption", f"`{line.strip()}`", (sketch.removal(index),))
        return
    for match in _IR_PROMISE.finditer(line):
        if match.lastgroup is not None:
            kind = "flag" if match.lastgroup == "flag" else "attribute"
            text = f"`{match[match.lastgroup]}` on `{_owner(line, match.end())}`"
            yield Change(kind, text, (Splice(index, *match.span()),))


def _owner(line: str, column: int) -> str:
    """The parameter, value or function that what ends at this column belongs to."""
    is_inside = not any(token.end() == column for token in outermost(line, (0, len(line))))
    if keyword(line) == "br":
        return line.split(", !")[0].strip()
    parameter = re.match(rf"(?:[^,()]|\([^()]*\))*?(%{NAME})\s*[,)]", line[column:])
    name = parameter if parameter and is_inside else re.search(rf"([%@#]{NAME})", line)
    return name[1] if name else line.strip()


def _of_loop(sketch: Sketch, loop: LoopBlock) -> Iterator[Change]:
    index = sketch.line_of("loop", loop.name)
    if index is None:
        return
    line, inside = sketch.lines[index], sketch.indent(index) + "  "
    if loop.must_progress:
        cut = Splice(index, line.rindex("mustprogress"), len(line))
        yield Change("loop", in_loop(sketch, "`mustprogress`", loop.name), (cut,))
    if None not in loop.steps:
        yield Change("loop", in_loop(sketch, NO_CALL, loop.name), (sketch.after(index, f"{inside}call"),))
    exits = [step.name for step in loop.steps if isinstance(step, Exit)]
    if len(exits) == 1:
        yield _second_exit(sketch, index, loop.name, exits[0])


def _second_exit(sketch: Sketch, index: int, loop: str, own_exit: str) -> Change:
    """An exit that may be taken in any iteration. The loop's count becomes that of the exit it had."""
    function = sketch.rule.problem.function
    tests = [each.detail for each in function.instructions() if each.op == "condition"]
    parts = [part for test in tests for part in test.walk()]
    widths = [part.known_width for part in parts if part.op in ("rec", "iteration") and part.data == loop]
    limit, way_out = (_fresh(sketch, in_loop(sketch, name, loop[1:])) for name in ("limit", "early"))
    outermost_loop = sketch.line_of("loop") or 0
    splices = [
        sketch.before(outermost_loop, f"forall {limit} : {type_name(next(iter(widths), 8))}"),
        sketch.after(index, f"{sketch.indent(index)}  exit {way_out} when iteration({loop}) == {limit}"),
    ]
    for claim in sketch.rule.claims:
        for count in re.finditer(rf"\bcount\(\s*{re.escape(loop)}\s*\)", sketch.lines[claim.line - 1]):
            splices.append(Splice(claim.line - 1, *count.span(), f"count({loop}, {own_exit})"))
    return Change("loop", in_loop(sketch, SINGLE_EXIT, loop), tuple(splices))


def _fresh(sketch: Sketch, words: str) -> str:
    name = "%" + ".".join(re.findall(r"\w+", words))
    while any(name in line for line in sketch.lines):
        name += "2"
    return name


def _calls_in_ir(sketch: Sketch) -> Iterator[Change]:
    function = sketch.rule.problem.function
    for header, loop in function.flow.loops.items():
        body = [each for label in loop.blocks for each in function.blocks[label].instructions]
        if not any(may_not_return(each, function) for each in body):
            first = next(each for each in function.blocks[header].instructions if each.op != "phi")
            call = sketch.before(first.line - 1, "call void @may_not_return()")
            yield Change("loop", in_loop(sketch, NO_CALL, header), (call,))
