"""IR types, and their sizes under a data layout."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..source import MAX_NESTING, MAX_WIDTH, TOO_DEEP, Tokens
from .widths import USUAL_WIDTHS, Width, at_integer_type, read_integer_type

FLOAT_BITS = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}
OTHER_TYPES = frozenset({"void", "label", "metadata", "token", "x86_amx", "x86_mmx", "opaque", "target"})


@dataclass(slots=True, eq=False)
class Type:
    """`count` is a pointer's address space, a float's bits, or the length of an array or vector. Named
    types share their parts, so a type is never walked or compared as a tree."""

    kind: str
    width: Width | None = None
    count: int = 0
    elements: tuple["Type", ...] = ()
    packed: bool = False
    scalable: bool = False
    depth: int = 0


_USUAL_TYPES = {name: Type("int", width) for name, width in USUAL_WIDTHS.items()}
_USUAL_TYPES |= {name: Type("float", count=bits) for name, bits in FLOAT_BITS.items()} | {
    "void": Type("void")
}
_TYPE_STARTS = frozenset({"ptr", "[", "{", "<", *_USUAL_TYPES, *OTHER_TYPES})
_OPENING, _CLOSING = frozenset("([{<"), frozenset(")]}>")
_LAYOUT_ENTRY = re.compile(r"(?:^|-)([pifva])[ue]*([0-9]*)((?::[0-9]+)+)")
_MAX_LAYOUT_DIGITS = 8


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class Layout:
    """A `target datalayout` string, over LLVM's defaults. Sizes are in bytes."""

    def __init__(self, text: str = "") -> None:
        """Raises `ValueError` for a size that no target could have. LLVM checks the rest."""
        self.text, self.big_endian = text, "E" in text.split("-")
        # For each kind and size in bits, the required alignment and the preferred one.
        integers = {1: (1, 1), 8: (1, 1), 16: (2, 2), 32: (4, 4), 64: (4, 8)}
        self._alignments = {"i": integers, "f": {}, "v": {}, "a": {0: (1, 8)}, "p": {0: (8, 8)}}
        self._pointers: dict[int, tuple[int, int]] = {0: (64, 64)}
        for kind, number, rest in _LAYOUT_ENTRY.findall(text):
            if max(map(len, (number + rest).split(":"))) > _MAX_LAYOUT_DIGITS:
                raise ValueError(f"a number in it is longer than the limit of {_MAX_LAYOUT_DIGITS} digits")
            fields = [int(field) for field in rest[1:].split(":")]
            if kind == "p":
                bits, index = fields[0], fields[3] if fields[3:] else fields[0]
                if not 1 <= index <= bits <= MAX_WIDTH:
                    raise ValueError(f"a pointer must have from 1 up to the limit of {MAX_WIDTH} bits")
                self._pointers[int(number or 0)] = (bits, index)
                fields = fields[1:] or fields
            required, preferred = (max(field // 8, 1) for field in (fields * 2)[:2])
            self._alignments[kind][int(number or 0)] = (required, preferred)
        self.default_pointer = Type("ptr", self._pointers[0][1])
        self._offsets: dict[Type, list[int] | None] = {}
        self._field_alignments: dict[Type, int] = {}

    def function_alignment(self, stated: int) -> int:
        """Of a function's address. Only under `Fn` does its own `align` count."""
        entry = re.search(r"(?:^|-)F([in])([0-9]{1,8})", self.text)
        return max(int(entry[2]) // 8, stated if entry[1] == "n" else 1, 1) if entry else 1

    def pointer(self, space: int) -> Type:
        """A pointer's value is its address, in the width of its index."""
        return Type("ptr", self._pointer(space)[1], space) if space else self.default_pointer

    def _pointer(self, space: int) -> tuple[int, int]:
        return self._pointers.get(space, self._pointers[0])

    def bits(self, kind: Type) -> int | None:
        if kind.kind == "int":
            return kind.width if isinstance(kind.width, int) else None
        if kind.kind in ("ptr", "float"):
            return self._pointer(kind.count)[0] if kind.kind == "ptr" else kind.count
        if kind.kind in ("vector", "array"):
            element = self.bits(kind.elements[0]) if kind.kind == "vector" else self.size(kind.elements[0])
            return None if element is None else element * kind.count * (1 if kind.kind == "vector" else 8)
        offsets = self.offsets(kind) if kind.kind == "struct" else None
        return None if offsets is None else 8 * _round_up(offsets[-1], self._field_alignment(kind))

    def stored_size(self, kind: Type) -> int | None:
        bits = self.bits(kind)
        return None if bits is None else -(-bits // 8)

    def size(self, kind: Type) -> int | None:
        """The distance between neighbours in an array. For a scalable type, multiply by `vscale`."""
        stored = self.stored_size(kind)
        return None if stored is None else _round_up(stored, self.alignment(kind))

    def offsets(self, struct: Type) -> list[int] | None:
        """Where each field starts, and then where the last one ends."""
        if struct not in self._offsets:
            self._offsets[struct] = self._laid_out(struct)
        return self._offsets[struct]

    def _laid_out(self, struct: Type) -> list[int] | None:
        offsets, end = [], 0
        for element in struct.elements:
            size = self.size(element)
            if size is None:
                return None
            offsets.append(end if struct.packed else _round_up(end, self.alignment(element)))
            end = offsets[-1] + size
        return [*offsets, end]

    def _field_alignment(self, struct: Type) -> int:
        if struct not in self._field_alignments:
            fields = () if struct.packed else struct.elements
            self._field_alignments[struct] = max(map(self.alignment, fields), default=1)
        return self._field_alignments[struct]

    def alignment(self, kind: Type, preferred: bool = False) -> int:
        if kind.kind == "ptr":
            return self._alignments["p"].get(kind.count, self._alignments["p"][0])[preferred]
        if kind.kind == "array":
            return self.alignment(kind.elements[0], preferred)
        if kind.kind == "struct":
            least = 1 if kind.packed and not preferred else self._alignments["a"][0][preferred]
            return max(self._field_alignment(kind), least)
        bits = self.bits(kind) or 8
        listed = self._alignments.get(kind.kind[0], {})
        if kind.kind == "int" and bits not in listed:
            bits = min((size for size in listed if size >= bits), default=max(listed))
        return listed[bits][preferred] if bits in listed else 1 << (-(-bits // 8) - 1).bit_length()


def at_type(tokens: Tokens) -> bool:
    token = tokens.peek()
    return token in _TYPE_STARTS or token[:1] == "%" or at_integer_type(tokens)


def skip_brackets(tokens: Tokens) -> None:
    """Pass one token, or everything up to its partner if it opens a bracket."""
    depth = 0
    while True:
        token = tokens.next()
        depth += (token in _OPENING) - (token in _CLOSING)
        if depth <= 0:
            return
        if depth > MAX_NESTING:
            tokens.fail(TOO_DEEP)


def read_type(tokens: Tokens, layout: Layout, named_type: Callable[[str, Tokens], Type]) -> Type:
    token, following = tokens.items[tokens.index], tokens.items[tokens.index + 1]
    kind = layout.default_pointer if token == "ptr" and following != "addrspace" else _USUAL_TYPES.get(token)
    if kind is not None:
        tokens.index += 1
        if following != "*":
            return kind
    else:
        if not at_type(tokens):
            tokens.expected("a type")
        tokens.descend()
        kind = _read_base(tokens, layout, named_type)
        tokens.ascend()
        if kind.depth > MAX_NESTING:
            tokens.fail(TOO_DEEP, tokens.index - 1)
    # Before LLVM 15, `T*` was a pointer.
    while tokens.take("*"):
        kind = layout.default_pointer
    return kind


def _read_base(tokens: Tokens, layout: Layout, named_type: Callable[[str, Tokens], Type]) -> Type:
    if at_integer_type(tokens):
        return Type("int", read_integer_type(tokens))
    token = tokens.next()
    if token == "ptr":
        space = 0
        if tokens.take("addrspace"):
            tokens.expect("(")
            space = tokens.number()
            tokens.expect(")")
        return layout.pointer(space)
    if token == "{" or (token == "<" and tokens.take("{")):
        elements = []
        while not tokens.take("}"):
            elements.append(read_type(tokens, layout, named_type))
            tokens.take(",")
        if token == "<":
            tokens.expect(">")
        scalable, depth = any(e.scalable for e in elements), max((e.depth for e in elements), default=0)
        return Type("struct", None, 0, tuple(elements), token == "<", scalable, depth + 1)
    if token in ("[", "<"):
        scalable = tokens.take("vscale") and tokens.take("x")
        count = tokens.number()
        if not 0 <= count < 1 << 64:
            tokens.fail("a length must be from 0 up to the limit of 2^64 - 1", tokens.index - 1)
        tokens.expect("x")
        element = read_type(tokens, layout, named_type)
        tokens.expect("]" if token == "[" else ">")
        kind = "array" if token == "[" else "vector"
        return Type(kind, None, count, (element,), False, scalable or element.scalable, element.depth + 1)
    if token.startswith("%"):
        return named_type(token, tokens)
    if token == "target":
        skip_brackets(tokens)
    return Type(token)
