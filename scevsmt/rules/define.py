"""Read a rule's `define`. Our reader keeps `iN` symbolic; LLVM verifies one instance of it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ..ir.function import Function
from ..ir.module import NAME, TOKEN, Module
from ..ir.reader import read_function
from ..ir.verify import Rejected, parse_and_verify
from ..ir.widths import read_integer_type, resolve
from ..source import Line, Tokens

_SYMBOLIC_TYPE = re.compile(r'"[^"]*"|[%!][-\w$.]+|(?<![\w@])(i[A-Z][A-Za-z0-9]*\b|i\([^()]*\))(?!:)')
# LLVM declares intrinsics by itself, and module flags can make it abort on invalid IR.
_LEFT_OUT = re.compile(r"\s*(declare\b.*@llvm\.|!llvm\.module\.flags)")
_CALLEE = re.compile(rf"\b(?:call|invoke)\b[^@]*(@{NAME})\s*\(")


def read_define(lines: list[Line]) -> Function:
    """The first function that the lines define."""
    module = Module(lines)
    return read_function(module, next(iter(module.bodies)))


def verify_define(lines: list[Line], widths: Mapping[str, int]) -> None:
    def instantiate(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        width = resolve(read_integer_type(Tokens(Line(match[1]), TOKEN)), widths)
        return f"i{width}".ljust(len(match[1]) if match[1].startswith("i(") else 0)

    used = [line for line in lines if not _LEFT_OUT.match(line.text)]
    texts = [_SYMBOLIC_TYPE.sub(instantiate, line.text) for line in used]
    known = Module(used).entities
    callees = dict.fromkeys(name for text in texts for name in _CALLEE.findall(text))
    texts += [
        f"declare void {name}()" for name in callees if name not in known and not name.startswith("@llvm.")
    ]
    try:
        parse_and_verify("\n".join(texts))
    except Rejected as rejected:
        header = next(line for line in used if line.text.lstrip().startswith("define"))
        if 0 < rejected.line <= len(used):
            line = replace(used[rejected.line - 1], text=texts[rejected.line - 1])
            raise line.error(rejected.cause, rejected.column) from None
        culprits = [line for line, text in zip(used, texts) if text.strip() in rejected.details[1:]]
        raise (culprits or [header])[-1].error(f"invalid IR: {rejected.cause}") from None
