"""Global variables and functions, as the addresses that a function sees."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..source import Line, Tokens
from .function import Instruction, Operand, Promises
from .module import Module, integers_in
from .types import Type, at_type

MAX_INITIALISER_BYTES = 1 << 16
_LONG_LINE = 500
_REPLACEABLE = frozenset({"weak", "linkonce", "common", "extern_weak", "external", "externally_initialized"})
_LAID_OUT_ELSEWHERE = _REPLACEABLE - {"externally_initialized"} | {
    "weak_odr",
    "linkonce_odr",
    "available_externally",
}


@dataclass(frozen=True)
class Storage:
    """An object's size, if known. `content` is what a constant holds, if it could be read."""

    size: int | None
    constant: bool = False
    content: bytes | None = None


def read_global(module: Module, name: str, width: int) -> Instruction:
    """The definition of `name`'s address. An alias is a copy of what it names, where that is a global."""
    line = module.entities.get(name)
    if (
        line is not None
        and len(line.text) > _LONG_LINE
        and "%" not in line.text
        and not module.is_function(name)
    ):
        return _read_table(line, module.layout.text, name, width).copy(name, 0)
    return _read_global(module, name, width)


@lru_cache(maxsize=32)
def _read_table(line: Line, layout: str, name: str, width: int) -> Instruction:
    """Each function that uses a table has its own module, and would read the table again."""
    return _read_global(Module([line], layout), name, width)


def _read_global(module: Module, name: str, width: int) -> Instruction:
    address = Instruction("global", name, width, detail=Storage(None), is_pointer=True)
    if name not in module.entities:
        return address
    tokens = module.tokens(module.entities[name])
    weak = "extern_weak" in tokens.items
    signature = module.signature(name)
    if signature is None:
        tokens.index = 2
    words = (signature.attributes if signature else module.read_attributes(tokens, until_type=True)).words
    elsewhere = bool(re.search(r"\baddrspace\s*\(\s*[^0\s]", tokens.line.text))
    nonnull = not (weak or ("addrspace" in words and elsewhere) or "!absolute_symbol" in tokens.items)
    address.promises = Promises(nonnull=nonnull)
    if signature is not None:
        address.promises |= Promises(
            align=module.layout.function_alignment(signature.attributes.promises.align)
        )
        return address
    if not at_type(tokens) or not {"global", "constant"} & words:
        target, is_plain = tokens.items[-4], tokens.items[-5] == "ptr" and tokens.items[-4][0] == "@"
        address.promises = Promises(nonnull=nonnull and not elsewhere)
        if "alias" in words and not words & _REPLACEABLE and is_plain and target != name:
            address.op, address.operands = "bitcast", (Operand(target, width),)
        return address
    kind = module.read_type(tokens)
    size = module.layout.size(kind)
    stated = re.search(r",\s*align ([0-9]{1,20})", tokens.line.text.rpartition('"')[2])
    align = int(stated[1]) if stated else _unstated_alignment(module, kind, words)
    content = None
    if (
        "constant" in words
        and not words & _REPLACEABLE
        and size is not None
        and size <= MAX_INITIALISER_BYTES
    ):
        content = _read_content(module, tokens, kind)
    address.detail = Storage(size, "constant" in words and not words & _REPLACEABLE, content)
    address.promises = Promises(nonnull=nonnull, align=align, dereferenceable=0 if weak else size or 0)
    return address


def _unstated_alignment(module: Module, kind: Type, words: set[str]) -> int:
    """A variable that this module is sure to lay out gets the alignment that LLVM prefers."""
    size = module.layout.size(kind)
    if size is None:
        return 1
    if words & _LAID_OUT_ELSEWHERE:
        return module.layout.alignment(kind)
    return max(module.layout.alignment(kind, preferred=True), 16 if size > 16 else 1)


def _read_content(module: Module, tokens: Tokens, kind: Type) -> bytes | None:
    layout, token = module.layout, tokens.next()
    size = layout.size(kind) or 0
    if token in ("zeroinitializer", "null"):
        return bytes(size)
    if token.startswith('c"'):
        escaped = token[2:-1].replace("\\\\", "\\5C").encode()
        return re.sub(rb"\\([0-9A-Fa-f]{2})", lambda match: bytes([int(match[1], 16)]), escaped)
    if isinstance(kind.width, int) and integers_in([token]):
        value = integers_in([token])[0] % (1 << kind.width)
        stored = value.to_bytes(layout.stored_size(kind) or 0, "big" if layout.big_endian else "little")
        return stored.ljust(size, b"\0")
    if (
        kind.kind not in ("array", "struct")
        or token not in ("[", "{", "<")
        or (token == "<" and not tokens.take("{"))
    ):
        return None
    content, offsets = bytearray(), layout.offsets(kind) if kind.kind == "struct" else None
    for i in range(kind.count if offsets is None else len(kind.elements)):
        tokens.take(",")
        stated, expected = module.read_type(tokens), kind.elements[0 if offsets is None else i]
        # LLVM has not yet seen a rule's IR, so the type stated here could be any.
        if (stated.depth, layout.size(stated)) != (expected.depth, layout.size(expected)):
            return None
        if (element := _read_content(module, tokens, stated)) is None:
            return None
        content += bytes(max(offsets[i] - len(content), 0) if offsets else 0) + element
    tokens.expect("]", "}")
    if token == "<":
        tokens.expect(">")
    return bytes(content).ljust(size, b"\0")
