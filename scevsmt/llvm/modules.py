"""Read a `.ll` or `.bc` file through LLVM's own parser, which verifies and upgrades it."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..ir.debug_info import without_debug_info
from ..ir.limits import first_excess
from ..ir.module import Module
from ..ir.verify import Rejected, layout_for, parse_and_verify
from ..source import InputError, decode, read_bytes, split_lines, with_plain_line_ends

BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_LAYOUT = re.compile(r'^[ \t]*target\s+datalayout\s*=\s*"([^"]*)".*\n?', re.MULTILINE)
_TRIPLE = re.compile(r'^target triple = "([^"]+)"', re.MULTILINE)


@dataclass(frozen=True)
class LoadedModule:
    """`text` is canonical. `source` is the file's own text, or nothing for bitcode."""

    text: str
    module: Module
    source: str | None


def read_source(path: Path) -> str | bytes:
    """Bitcode as it is, or text with plain line ends."""
    data = read_bytes(path)
    if data.startswith(BITCODE_MAGIC):
        return data
    text = with_plain_line_ends(decode(data, str(path)))
    if not text.strip():
        raise InputError("the file is empty", str(path))
    if excess := first_excess(text):
        raise InputError(excess[1], str(path), excess[0])
    return text


def load_module(path: Path) -> LoadedModule:
    source = read_source(path)
    text = canonical_text(source, str(path))
    return LoadedModule(text, module_of(text, str(path)), source if isinstance(source, str) else None)


def module_of(canonical: str, file: str) -> Module:
    return Module(split_lines(canonical, f"{file} (as LLVM prints it)"))


def canonical_text(source: str | bytes, file: str, is_trusted: bool = False) -> str:
    """`is_trusted` is for IR that we generated, which cannot crash LLVM's parser."""
    if isinstance(source, bytes):
        return _disassemble(source, file)
    try:
        text = parse_and_verify(source, is_trusted) if is_trusted else _parsed(source)
    except Rejected as rejected:
        cause = f"LLVM's parser rejects this: {rejected.cause}"
        if rejected.line:
            lines = split_lines(source, file)
            raise lines[min(rejected.line, len(lines)) - 1].error(cause, rejected.column) from None
        raise InputError(f"invalid IR: {'; '.join(rejected.details[:3])}", file) from None
    # The upgrade adds to old x86 layouts, but claims were made under the layout as written.
    return with_layout(text, layout_of(source))


def _parsed(source: str) -> str:
    try:
        return parse_and_verify(source)
    except Rejected as rejected:
        if rejected.line or "!DI" not in source:
            raise
    # As `opt` does, do without debug information that is malformed.
    return parse_and_verify(without_debug_info(source))


def _disassemble(bitcode: bytes, file: str) -> str:
    try:
        return parse_and_verify(bitcode)
    except Rejected as rejected:
        raise InputError(f"invalid bitcode: {'; '.join(rejected.details[:2])}", file) from None


def layout_of(text: str) -> str | None:
    found = _LAYOUT.search(text)
    return found[1] if found else None


def with_layout(text: str, layout: str | None) -> str:
    if layout == layout_of(text):
        return text
    line = f'target datalayout = "{layout}"\n' if layout else ""
    return _LAYOUT.sub(lambda _: line, text) if _LAYOUT.search(text) else line + text


def with_triple(text: str, triple: str | None) -> str:
    """LLVM wants it before any other entity. It shares a line with a comment, so lines keep their numbers."""
    if triple is None:
        return text
    separator = " " if text.startswith(";") else "\n"
    return f'target triple = "{triple}"{separator}{_TRIPLE.sub("", text)}'


def inferred_layout(text: str) -> str | None:
    """The layout that `opt` gives a module with a triple and no layout of its own, from release 18."""
    triple = _TRIPLE.search(text)
    return layout_for(triple[1]) if triple else None
