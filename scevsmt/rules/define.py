"""Read a rule's `define`. Our reader keeps `iN` symbolic; LLVM verifies one instance of it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from ..ir.function import Function
from ..ir.limits import first_excess
from ..ir.module import NAME, TOKEN, Module
from ..ir.reader import read_function
from ..ir.verify import Rejected, parse_and_verify
from ..ir.widths import read_integer_type, resolve
from ..source import Line, Tokens

_SYMBOLIC_TYPE = re.compile(r'"[^"]*"|[%!][-\w$.]+|(?<![\w@])(i[A-Z][A-Za-z0-9]*\b|i\([^()]*\))(?!:)')
# LLVM declares intrinsics by itself, and module flags can make it abort on invalid IR.
_LEFT_OUT = re.compile(r"\s*(declare\b.*@llvm\.|!llvm\.module\.flags)")
_CALLEE = re.compile(
    rf"\s*(?:{NAME}:\s*)?(?:%{NAME}\s*=\s*)?(?:\w*tail\s+)?(?:call|invoke)\b[^@]*(@{NAME})\s*\("
)


def read_define(lines: list[Line]) -> Function:
    """The first function that the lines define."""
    module = Module(lines)
    if not module.bodies:
        header = next(line for line in lines if line.text.lstrip().startswith("define"))
        raise header.error("expected a function's name and parameters, such as `@f(i8 %n)`")
    return read_function(module, next(iter(module.bodies)))


def instance_of(lines: list[Line], widths: Mapping[str, int]) -> list[Line]:
    """The lines that LLVM should see, at these widths."""

    def instantiate(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        width = resolve(read_integer_type(Tokens(Line(match[1]), TOKEN)), widths)
        return f"i{width}".ljust(len(match[1]) if match[1].startswith("i(") else 0)

    used = [line for line in lines if not _LEFT_OUT.match(line.text)]
    return [replace(line, text=_SYMBOLIC_TYPE.sub(instantiate, line.text)) for line in used]


# The variants and forms of a rule often share their IR.
_verify = lru_cache(maxsize=16)(parse_and_verify)


def verify_define(lines: list[Line], widths: Mapping[str, int]) -> None:
    used = instance_of(lines, widths)
    texts = [line.text for line in used]
    known = Module(used).entities
    callees = dict.fromkeys(call[1] for text in texts if (call := _CALLEE.match(text)))
    texts += [
        f"declare void {name}()" for name in callees if name not in known and not name.startswith("@llvm.")
    ]
    text = "\n".join(texts)
    if excess := first_excess(text):
        raise used[min(excess[0], len(used)) - 1].error(excess[1])
    try:
        _verify(text)
    except Rejected as rejected:
        written = {line.number: line for line in lines}
        header = next(line for line in lines if line.text.lstrip().startswith("define"))
        if 0 < rejected.line <= len(used):
            raise used[rejected.line - 1].error(rejected.cause, rejected.column) from None
        culprits = [written[line.number] for line in used if line.text.strip() in rejected.details[1:]]
        raise (culprits or [header])[-1].error(f"invalid IR: {rejected.cause}") from None
