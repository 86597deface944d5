"""The widths that an expression of literals alone, such as `{0,+,1}<%loop>`, could have.

The printer does not say. Each question has a likely answer, from how LLVM builds the expression, and
a wider one that takes in every width in sight.
"""

import re

from ..ir.function import Function
from ..ir.widths import Width
from ..scev.expr import CASTS, Expr
from ..scev.printing import show
from ..semantics.calls import intrinsic_of
from ..source import InputError
from .printer import Entry, LoopEntry


def _fitting(expr: Expr, widths: list[Width | None]) -> list[int]:
    """Literals are printed signed, which rules out the widths that they do not fit."""
    literals = [part.data for part in expr.walk() if part.op == "const" and part.width is None]
    least = max(((~value if value < 0 else value).bit_length() + 1 for value in literals), default=1)
    fitting = sorted({width for width in widths if isinstance(width, int) and width >= max(least, 2)})
    if not fitting:
        raise InputError("its width cannot be told")
    return fitting


def _tested_widths(function: Function, header: str) -> list[Width | None]:
    """The widths of all that the loop's exit tests are computed from."""
    loop = function.flow.loops[header]
    found = [function.blocks[label].terminator for label in loop.exiting]
    for each in found:
        if each.op not in ("load", "call") or intrinsic_of(each):
            sources = [function.definitions[operand.name] for operand in each.operands if operand.name]
            found += [source for source in sources if source not in found and each.block in loop.blocks]
    return [each.width for each in found]


def count_widths(count: Expr, function: Function, loop: str, entries: list[Entry], every: bool) -> list[int]:
    # From release 19 the constant maximum has a type, which for a single exit is the count's.
    maxima = [e.text for e in entries if isinstance(e, LoopEntry) and (e.loop, e.what) == (loop, "max")]
    stated: list[Width | None] = [int(match[1]) for text in maxima if (match := re.match(r"i(\d+) ", text))]
    if stated and len(function.flow.loops[loop].exiting) == 1 and not every:
        return _fitting(count, stated[:1])
    return _fitting(count, _tested_widths(function, loop) + stated * every)


def predicate_widths(
    recurrence: Expr, function: Function, loop: str, values: list[Expr], every: bool
) -> list[int]:
    """A wrap predicate is mostly there to take an extension off a recurrence, or off a phi that is cut.
    `values` are the expressions that were printed for the function's instructions."""
    spelling = show(recurrence.without_flags())
    parts = [part for value in values for part in value.walk()]
    alike = {part for part in parts if part.op == "rec" and show(part.without_flags()) == spelling}
    extended = [part.args[0] for part in parts if part.op in ("zext", "sext")]
    same = [each.width for each in extended if each in alike]
    instructions = [
        each for label in function.flow.loops[loop].blocks for each in function.blocks[label].instructions
    ]
    narrow = [each.width for each in extended if each.op in CASTS]
    narrow += [each.operands[0].width for each in instructions if each.op in ("zext", "sext")]
    tested = _tested_widths(function, loop)
    return _fitting(
        recurrence, narrow + tested + [each.width for each in alike] if every else same or narrow or tested
    )
