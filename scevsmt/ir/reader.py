"""Read one function of a module."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..source import InputError, Line, without_comment
from .function import Block, Function, Instruction, Promises
from .instruction_reader import InstructionReader
from .module import NAME, Module
from .opcodes import TERMINATORS

_LABEL = re.compile(rf"\s*({NAME}):")
_START = re.compile(rf"\s*(?:(%{NAME}) = )?(\w+)")
_UNREAD = "an instruction that is not known"
_ANYTHING = frozenset({"effects"})
_SWITCH = re.compile(r"\s*switch\s")
_NO_CLOSING = re.compile(r'(?:[^\]"]++|"[^"]*+")*+')
_CONTINUATION = re.compile(r"\s*(to label|cleanup\s*($|,)|catch\s|filter\s)")


def statements(lines: list[Line]) -> Iterator[Line]:
    """The lines of a body, with `switch`, `invoke` and `landingpad` joined into one each."""
    first, rest, is_open = None, list[str](), False
    for line in lines:
        text = without_comment(line.text)
        if first is not None:
            if is_open or _CONTINUATION.match(text):
                rest.append(text.strip())
                is_open = is_open and bool(_NO_CLOSING.fullmatch(text))
                continue
            yield replace(first, text=" ".join([first.text, *rest])) if rest else first
        first, rest = line if text == line.text else _with_text(line, text), []
        is_open = "switch" in text and bool(_SWITCH.match(text) and _NO_CLOSING.fullmatch(text))
    if first is not None:
        yield replace(first, text=" ".join([first.text, *rest])) if rest else first


def _with_text(line: Line, text: str) -> Line:
    """A subclass has its own way to report errors, which must be kept."""
    return Line(text, line.file, line.number) if type(line) is Line else replace(line, text=text)


def read_function(module: Module, name: str, is_verified: bool = False) -> Function:
    """With `is_verified`, LLVM has accepted the text, so what cannot be read is newer than this reader."""
    signature, header = module.signature(name), module.entities[name]
    assert signature is not None
    reader = InstructionReader(module, signature)
    unnamed = 0
    for kind, attributes, given in signature.parameters:
        argument = reader.typed("argument", kind, promises=attributes.promises)
        if attributes.implied_alignment > 1 and "align" not in attributes.words:
            argument.promises |= Promises(align=attributes.implied_alignment)
        argument.name, argument.line = given or f"%{unnamed}", header.number
        reader.prologue[argument.name] = argument
        unnamed += argument.name[1:].isdigit()
    blocks = _read_blocks(module.bodies[name], reader, f"%{unnamed}", is_verified)
    for block in blocks.values():
        if not block.instructions or block.terminator.op not in TERMINATORS:
            raise header.error(f"expected a terminator, such as `br` or `ret`, to end block {block.label}")
    if not blocks:
        raise header.error("expected a body with one block or more")
    next(iter(blocks.values())).instructions[:0] = reader.prologue.values()
    words = frozenset(signature.attributes.words)
    function = Function(name, blocks, words, module.layout.big_endian, len(reader.prologue), header.number)
    # An instruction that could not be read has the width that its users give it.
    unread = {name: each for name, each in function.definitions.items() if each.detail is _UNREAD}
    for user in function.instructions() if unread else ():
        for operand in user.operands:
            if isinstance(operand.value, str) and operand.value in unread:
                unread[operand.value].width = operand.width
    return function


def _read_blocks(
    lines: list[Line], reader: InstructionReader, entry: str, is_verified: bool
) -> dict[str, Block]:
    blocks: dict[str, Block] = {}
    block: Block | None = None
    for line in statements(lines):
        if ":" in line.text and (label := _LABEL.match(line.text)):
            block = blocks[f"%{label[1]}"] = Block(f"%{label[1]}")
            line = _with_text(line, " " * label.end() + line.text[label.end() :])
        if not (text := line.text.lstrip()) or text.startswith(("#dbg_", "uselistorder")):
            continue
        if block is None:
            if blocks:
                raise line.error("expected a label, since the block before this has ended")
            block = blocks[entry] = Block(entry)
        try:
            block.instructions.append(reader.statement(line))
        except InputError:
            start = _START.match(line.text)
            if not is_verified or start is None or start[2] in TERMINATORS or start[2] == "phi":
                raise
            # A call of which nothing is known may do anything that any instruction can.
            block.instructions.append(
                Instruction("call", start[1], flags=_ANYTHING, detail=_UNREAD, line=line.number)
            )
        if block.instructions[-1].op in TERMINATORS:
            block = None
    return blocks
