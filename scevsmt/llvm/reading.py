"""What the readers of both printers share: a printed claim, and its expressions and predicates."""

import re
from dataclasses import dataclass

from ..ir.function import Function
from ..ir.widths import Width
from ..scev.claims import Claim
from ..scev.expr import COMPARISONS, Expr, conjunction
from ..scev.notation import Notation
from ..scev.typing import Typer
from ..source import InputError, Line
from .filecheck import WILDCARD
from .open_widths import predicate_widths

MAX_READINGS = 130
# An IR constant is a leaf named by its text, in which the module's upgrade has made pointers opaque.
_TYPED_POINTER = re.compile(r"(?<=[( ])(?:\[[^][\"]*\]|i\d+|float|double)\*+(?=[ )])")
_SCALABLE_SIZE = re.compile(r"sizeof\(<vscale x (\d{1,9}) x (\w+)>\)")
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "fp128": 128}
# What stands in for conditions that are not all known. A claim can then be proved, but never refuted.
NEVER = Expr("compare", (Expr("const", data=0, width=1),) * 2, "ne")
_COMPARISON_SIGNS = {predicate: sign for sign, predicate in COMPARISONS.items()}


@dataclass(frozen=True)
class Printed:
    """One claim of one printed line. `slot` tells it from the others of its kind about its subject.

    It has several `readings` where the text leaves a width open, and none if it cannot be read. To be
    refuted, it must fail under the `unlikely` ones too. `lemmas` are statements worth proving first.
    """

    kind: str
    subject: str
    slot: str
    text: str
    line: Line
    readings: tuple[Expr, ...] = ()
    problem: str | None = None
    unlikely: tuple[Expr, ...] = ()
    lemmas: tuple[Expr, ...] = ()

    def claim(self, statement: Expr) -> Claim:
        return Claim(self.kind, self.subject, self.text, statement)


class _WidthIsOpen(Exception):
    pass


def _in_vscales(size: re.Match[str]) -> str:
    """Releases 11 to 16 spell `(16 * vscale)` as a size. One that is no power of two may be padded."""
    element = int(size[2][1:]) if re.fullmatch(r"i\d{1,9}", size[2]) else _FLOAT_BITS.get(size[2], 0)
    length = -(-int(size[1]) * element // 8)
    if length.bit_count() != 1:
        raise InputError(f"{size[0]} depends on the data layout")
    return f"({length} * vscale)"


def assumption_of(predicates: list[Expr]) -> Expr:
    """The flags that a predicate's expressions already have are claims, and are not assumed."""
    return conjunction(
        [
            each.args[0].with_flags(each.args[0].flags & {"nusw", "nssw"}).own_flags()
            if each.op == "flags"
            else each.without_flags()
            for each in predicates
        ]
    )


class ExpressionReader:
    """`_values` are the expressions that were printed for instructions, which hint at open widths."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._typer = Typer(function, self._no_width)
        self._parsed: dict[str, Expr] = {}
        self._values: list[Expr] = []
        self._is_open = self._every_width = False

    @staticmethod
    def _no_width(expr: Expr) -> Width:
        raise _WidthIsOpen

    def _parse(self, text: str) -> Expr:
        if text not in self._parsed:
            if WILDCARD in text:
                raise InputError("a FileCheck pattern leaves part of it open")
            notation = Notation(Line(_SCALABLE_SIZE.sub(_in_vscales, _TYPED_POINTER.sub("ptr", text))))
            self._parsed[text] = notation.expression()
            notation.tokens.expect_end()
        return self._parsed[text]

    def _typed(self, text: str, width: Width | None) -> Expr:
        try:
            return self._typer(self._parse(text), width)
        except _WidthIsOpen:
            if "undef" in text:
                raise InputError("it depends on a literal `undef`") from None
            raise InputError("nothing says which instruction it is, or what its width is") from None

    def _predicate(self, text: str, loop: str) -> list[Expr]:
        """The predicate at each width that it could have."""
        recurrence, added, flags = text.partition(" Added Flags: ")
        if not added:
            body = text.partition(" predicate: ")[2]
            body = re.sub(
                r" (eq|ne|[us][lg][te])\)? ", lambda match: f" {_COMPARISON_SIGNS[match[1]]} ", body
            )
            try:
                return [self._typer(Notation(Line(body)).condition())]
            except _WidthIsOpen:
                raise InputError("the width of a predicate cannot be told") from None
        parsed = self._parse(recurrence + flags)
        if self._typer.natural_width(parsed) is not None:
            widths = [self._typer.natural_width(parsed)]
        else:
            self._is_open = True
            widths = list(predicate_widths(parsed, self._function, loop, self._values, self._every_width))
        return [Expr("flags", (self._typer(parsed, width),)) for width in widths]
