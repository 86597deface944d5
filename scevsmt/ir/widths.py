"""Bit widths, which in a rule may be symbolic: `i8`, `iN`, `i(2*N + 1)`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..source import MAX_WIDTH, Tokens

INTEGER_TYPE = re.compile(r"i(?:[0-9]+|[A-Z][A-Za-z0-9]*)")
USUAL_WIDTHS = {f"i{width}": width for width in range(1, 129)}
WIDTH_NAME = re.compile(r"[A-Z][A-Za-z0-9]*")
# The cases of widths multiply with each name.
MAX_WIDTH_NAMES = 8
TOO_MANY_WIDTHS = f"this passes the limit of {MAX_WIDTH_NAMES} named widths in one rule"


@dataclass(frozen=True)
class SymbolicWidth:
    """`offset` plus each named width times its coefficient."""

    parts: tuple[tuple[str, int], ...]
    offset: int = 0

    def __str__(self) -> str:
        pieces = [(c, name if abs(c) == 1 else f"{abs(c)}*{name}") for name, c in self.parts]
        pieces += [(self.offset, str(abs(self.offset)))] * (self.offset != 0)
        text = "".join(
            f" {'+' if c > 0 else '-'} {piece}" for c, piece in sorted(pieces, key=lambda p: p[0] < 0)
        )
        return text.removeprefix(" + ").strip()


Width = int | SymbolicWidth


def named(name: str) -> SymbolicWidth:
    return SymbolicWidth(((name, 1),))


def names_in(width: Width) -> list[str]:
    return [] if isinstance(width, int) else [name for name, _ in width.parts]


def add_widths(left: Width, right: Width, scale: int = 1) -> Width:
    parts: dict[str, int] = {}
    offset = 0
    for width, factor in ((left, 1), (right, scale)):
        offset += factor * (width if isinstance(width, int) else width.offset)
        for name, c in () if isinstance(width, int) else width.parts:
            parts[name] = parts.get(name, 0) + factor * c
    kept = tuple(sorted((name, c) for name, c in parts.items() if c))
    return SymbolicWidth(kept, offset) if kept else offset


def resolve(width: Width, values: Mapping[str, Width]) -> Width:
    """The width with each name in `values` replaced."""
    if isinstance(width, int):
        return width
    total: Width = width.offset
    for name, c in width.parts:
        total = add_widths(total, values.get(name, named(name)), c)
    return total


def type_name(width: Width) -> str:
    text = str(width)
    return f"i{text}" if text.isalnum() else f"i({text})"


def at_integer_type(tokens: Tokens) -> bool:
    token = tokens.peek()
    return token[:1] == "i" and (
        tokens.peek(1) == "(" if token == "i" else bool(INTEGER_TYPE.fullmatch(token))
    )


def read_integer_type(tokens: Tokens) -> Width:
    if usual := USUAL_WIDTHS.get(tokens.peek()):
        tokens.index += 1
        return usual
    start = tokens.index
    if not at_integer_type(tokens):
        tokens.expected("an integer type, such as `i8` or `iN`")
    spelling = tokens.next()[1:]
    width: Width
    if not spelling:
        tokens.expect("(")
        width = read_width(tokens)
        tokens.expect(")")
    else:
        width = int(spelling.lstrip("0")[:20] or 0) if spelling.isdigit() else named(spelling)
    if isinstance(width, int) and not 1 <= width <= MAX_WIDTH:
        tokens.fail(f"a width must be from 1 up to the limit of {MAX_WIDTH} bits", start)
    return width


def read_width(tokens: Tokens) -> Width:
    """A sum of numbers and of multiples of named widths."""
    total: Width = 0
    sign = 1
    while True:
        start = tokens.index
        part: Width
        if WIDTH_NAME.fullmatch(tokens.peek()):
            part, scale = named(tokens.next()), tokens.number() if tokens.take("*") else 1
        elif tokens.peek().removeprefix("-").isdigit():
            part, scale = 1, tokens.number()
            if tokens.take("*") or WIDTH_NAME.fullmatch(tokens.peek()):
                if not WIDTH_NAME.fullmatch(tokens.peek()):
                    tokens.expected("a width, such as `N`")
                part = named(tokens.next())
        else:
            tokens.expected("a width, such as `N` or `8`")
        if abs(scale) > MAX_WIDTH:
            tokens.fail(f"this is past the limit of {MAX_WIDTH} bits", start)
        total = add_widths(total, part, sign * scale)
        if len(names_in(total)) > MAX_WIDTH_NAMES:
            tokens.fail(TOO_MANY_WIDTHS, start)
        if not tokens.peek().startswith(("+", "-")):
            return total
        sign = -1 if tokens.take("-") else 1
        tokens.take("+")
