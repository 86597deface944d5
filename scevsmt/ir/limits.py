"""Refuse IR on which LLVM's parser would overflow its stack, take minutes, or fill the memory."""

import re
from itertools import accumulate

from ..source import MAX_DIGITS, MAX_NESTING, TOO_DEEP, TOO_MANY_DIGITS, deep_recursion

# Integers that are wider than `MAX_WIDTH` may be in a module, though claims about them are not decided.
MAX_IR_WIDTH = 1 << 16
MAX_VECTOR_LENGTH = 1 << 16

_QUOTED_OR_COMMENT = re.compile(r'"[^"\n]*"|;.*')
_WIDE_INTEGER = re.compile(r"i(?<![-\w$.%@!#]i)([0-9]{5,})(?![-\w$.:])")
_LONG_VECTOR = re.compile(r"<\s*(?:vscale\s+x\s+)?([0-9]{5,})\s*x")
_TYPE_DEFINITION = re.compile(r'\n[ \t]*(%(?:"[^"\n]*"|[-\w$.]+))\s*=\s*type\b(.*)')
_TYPE_NAME = re.compile(r'%(?:"[^"]*"|[-\w$.]+)(?![-\w$.]|\s*\*)')
# These scans run on every module, so they work on whole strings of bytes.
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_STEPS = bytes.maketrans(b"([{<)]}>\n", b"\1\1\1\1\xff\xff\xff\xff\0")
_NO_STEPS = bytes(set(range(256)) - set(b"([{<)]}>\n"))


def first_excess(text: str) -> tuple[int, str] | None:
    """The number of a line that passes a limit, and which limit."""
    code = _QUOTED_OR_COMMENT.sub("", text)
    data = code.encode(errors="replace")
    if line := line_nested_too_deep(data):
        return line, TOO_DEEP
    if (start := data.translate(_DIGITS_AS_ZEROS).find(b"0" * (MAX_DIGITS + 1))) >= 0:
        return data.count(b"\n", 0, start) + 1, TOO_MANY_DIGITS
    for pattern, limit, what in (
        (_WIDE_INTEGER, MAX_IR_WIDTH, "this bitwidth is past the limit of {} bits for IR"),
        (_LONG_VECTOR, MAX_VECTOR_LENGTH, "this vector is longer than the limit of {} elements"),
    ):
        for match in pattern.finditer(code):
            if int(match[1]) > limit:
                return code.count("\n", 0, match.start()) + 1, what.format(limit)
    return _deep_named_type(f"\n{text}")


def line_nested_too_deep(code: bytes) -> int:
    """Its number, or 0. Brackets may stay open from one line to the next."""
    steps = code.translate(_STEPS, _NO_STEPS)
    signed = memoryview(steps).cast("b")
    # One more for the braces around a function's body.
    if max(accumulate(signed), default=0) <= MAX_NESTING + 1:
        return 0
    place = next(i for i, depth in enumerate(accumulate(signed)) if depth > MAX_NESTING + 1)
    return steps.count(b"\0", 0, place) + 1


def _deep_named_type(text: str) -> tuple[int, str] | None:
    definitions = {match[1]: match for match in _TYPE_DEFINITION.finditer(text)}
    if len(definitions) <= MAX_NESTING:
        return None
    depths: dict[str, int] = {}

    def depth(name: str, above: int) -> int:
        if name not in depths and name in definitions and above <= MAX_NESTING:
            depths[name] = 0  # LLVM refuses a type that holds itself.
            parts = _TYPE_NAME.findall(definitions[name][2])
            depths[name] = 1 + max([depth(part, above + 1) for part in parts], default=0)
        return depths.get(name, 0)

    with deep_recursion():
        deep = next((name for name in definitions if depth(name, 0) > MAX_NESTING), None)
    return None if deep is None else (text.count("\n", 0, definitions[deep].start() + 1), TOO_DEEP)
