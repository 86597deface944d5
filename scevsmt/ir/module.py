"""The top level of a module's text. Each entity is read only when a function needs it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..source import MAX_DIGITS, Line, Tokens, without_comment
from .function import NO_PROMISES, Instruction, Promises
from .types import Layout, Type, at_type, read_type, skip_brackets

NAME = r'(?:"[^"]*"|[-\w$.]+)'
TOKEN = re.compile(rf'[%@!#$]{NAME}|c?"[^"]*"|-?\d[\w.]*(?:[-+]\d+)?|\w[\w.]*|\.\.\.|\S')
_FUNCTION_NAME = re.compile(rf"(@{NAME})\s*\(")
_ENTITY = re.compile(rf"(?:attributes\s+)?([%@!#]{NAME})\s*=")
_INTEGER = re.compile(rf"-?[0-9]{{1,{MAX_DIGITS}}}")
_LAYOUT = re.compile(r'target\s+datalayout\s*=\s*"([^"]*)"')
WORD_PROMISES = {"noundef": Promises(noundef=True), "nonnull": Promises(nonnull=True)}


@dataclass
class Attributes:
    """A run of attributes: the bare words, and what they promise of a value."""

    words: set[str] = field(default_factory=set)
    promises: Promises = NO_PROMISES
    vscale: tuple[int, int] | None = None
    # The arguments whose product is the size of what a call allocates.
    allocation: tuple[int, ...] = ()
    # What a parameter's own function may assume, where no `align` is stated.
    implied_alignment: int = 1


@dataclass
class Signature:
    result: Type
    returned: Attributes
    parameters: list[tuple[Type, Attributes, str | None]]
    attributes: Attributes


class Module:
    def __init__(self, lines: Iterable[Line], default_layout: str = "") -> None:
        self.bodies: dict[str, list[Line]] = {}
        self.entities: dict[str, Line] = {}
        self.layout = Layout(default_layout)
        self._types: dict[str, Type] = {}
        self._signatures: dict[str, Signature] = {}
        self._groups: dict[str, Attributes] = {}
        self._metadata: dict[str, list[str]] = {}
        # Instructions that have been read, by their text and by whether null is valid there.
        self.instructions: dict[tuple[str, bool], Instruction] = {}
        body: list[Line] | None = None
        for line in lines:
            text = line.text.strip()
            if body is not None:
                if text and text[0] not in "};":
                    body.append(line)
                elif text[:1] == "}":
                    body = None
            elif text.startswith(("define", "declare")):
                name = _FUNCTION_NAME.search(text)
                if name is None:
                    # A header may span lines in a user's own text, which is only searched for places.
                    continue
                self.entities[name[1]] = line
                if text.startswith("define"):
                    body = self.bodies[name[1]] = []
            elif entity := _ENTITY.match(text):
                self.entities[entity[1]] = line
            elif layout := _LAYOUT.match(text):
                try:
                    self.layout = Layout(layout[1])
                except ValueError as error:
                    raise line.error(f"invalid data layout: {error}") from None

    @staticmethod
    def tokens(line: Line) -> Tokens:
        code = without_comment(line.text)
        return Tokens(line if code == line.text else Line(code, line.file, line.number), TOKEN)

    def definition(self, name: str) -> Tokens | None:
        """The tokens after `name =`."""
        if name not in self.entities or self.is_function(name):
            return None
        tokens = self.tokens(self.entities[name])
        tokens.index = 2 if tokens.peek() == "attributes" else 1
        tokens.expect("=")
        return tokens

    def is_function(self, name: str) -> bool:
        return name in self.entities and self.entities[name].text.lstrip().startswith(("define", "declare"))

    def read_type(self, tokens: Tokens) -> Type:
        return read_type(tokens, self.layout, self._named_type)

    def _named_type(self, name: str, user: Tokens) -> Type:
        if name not in self._types:
            self._types[name] = Type("opaque")
            tokens = self.definition(name)
            if tokens is not None and tokens.take("type"):
                # The name is no level of its own, unless it is another name for a name.
                tokens.depth = user.depth - (tokens.peek()[:1] != "%")
                self._types[name] = self.read_type(tokens)
        return self._types[name]

    def metadata(self, name: str) -> list[str]:
        """The tokens of a metadata node."""
        if name not in self._metadata:
            tokens = self.definition(name)
            self._metadata[name] = [] if tokens is None else tokens.items[tokens.index :]
        return self._metadata[name]

    def loop_must_progress(self, loop_id: str) -> bool:
        properties = [token for token in self.metadata(loop_id) if token.startswith("!") and token != loop_id]
        return any(self.metadata(name)[2:3] == ['!"llvm.loop.mustprogress"'] for name in properties)

    def signature(self, name: str) -> Signature | None:
        if name not in self._signatures and self.is_function(name):
            tokens = self.tokens(self.entities[name])
            returned = self.read_attributes(tokens, until_type=True)
            result = self.read_type(tokens)
            tokens.name("a function's name", "@")
            tokens.expect("(")
            parameters = []
            while not tokens.take(")"):
                if not tokens.take("..."):
                    kind, attributes = self.read_type(tokens), self.read_attributes(tokens)
                    parameters.append((kind, attributes, tokens.next() if tokens.peek()[:1] == "%" else None))
                if tokens.peek() != ")":
                    tokens.expect(",", ")")
            self._signatures[name] = Signature(result, returned, parameters, self.read_attributes(tokens))
        return self._signatures.get(name)

    def read_attributes(self, tokens: Tokens, until_type: bool = False) -> Attributes:
        """Read attributes, up to a type if `until_type`, or else up to a value."""
        found = Attributes()
        while token := tokens.peek():
            if until_type and at_type(tokens):
                break
            if token[0] == "#" and token[1:].isdigit():
                group = self._group(tokens.next(), tokens)
                found.words |= group.words
                found.vscale = found.vscale or group.vscale
                found.allocation = found.allocation or group.allocation
            elif token[0] == '"' or token == "=" or (until_type and token[0] == "!"):
                tokens.next()
            elif token[0].isalpha() and token not in VALUE_WORDS and not token.startswith('c"'):
                self._read_attribute(tokens, found)
            else:
                break
        return found

    def _group(self, name: str, user: Tokens) -> Attributes:
        if name not in self._groups:
            self._groups[name] = Attributes()
            tokens = self.definition(name)
            if tokens is not None and tokens.take("{"):
                tokens.depth = user.depth
                tokens.descend()
                self._groups[name] = self.read_attributes(tokens)
        return self._groups[name]

    def _read_attribute(self, tokens: Tokens, found: Attributes) -> None:
        word = tokens.next()
        found.words.add(word)
        start = tokens.index
        if tokens.peek() == "(":
            skip_brackets(tokens)
        elif word in ("align", "cc", "alignstack"):
            tokens.take("=")
            tokens.number()
        else:
            found.promises |= WORD_PROMISES.get(word, NO_PROMISES)
            return
        inside = tokens.items[start : tokens.index]
        numbers = integers_in(inside)
        if word == "align" and numbers:
            found.promises |= Promises(align=numbers[0])
        elif word == "dereferenceable" and numbers:
            found.promises |= Promises(noundef=True, dereferenceable=numbers[0])
        elif word == "dereferenceable_or_null" and numbers:
            found.promises |= Promises(noundef=True, dereferenceable_or_null=numbers[0])
        elif word in ("byval", "inalloca", "preallocated", "byref", "sret") and inside:
            end, tokens.index = tokens.index, start + 1
            pointee = self.read_type(tokens)
            size = self.layout.size(pointee) or 0
            if word == "sret":
                found.implied_alignment = self.layout.alignment(pointee)
            found.promises |= Promises(
                dereferenceable=size, nonnull=word in ("byval", "inalloca", "preallocated")
            )
            tokens.index = end
        elif word == "allocsize":
            found.allocation = found.allocation or tuple(numbers)
        elif word == "range" and len(numbers) == 2:
            found.promises |= Promises(ranges=(((numbers[0], numbers[1]),),))
        elif word == "vscale_range" and numbers:
            found.vscale = (numbers[0], numbers[-1])
        elif word == "memory" and not {"write", "readwrite"} & set(inside):
            found.words.add("readonly")


def integer_of(token: str) -> int | None:
    return int(token) if _INTEGER.fullmatch(token) else {"true": 1, "false": 0}.get(token)


def integers_in(tokens: list[str]) -> list[int]:
    return [value for value in map(integer_of, tokens) if value is not None]


CONSTANT_OPS = frozenset(
    {
        "getelementptr",
        "ptrtoint",
        "ptrtoaddr",
        "inttoptr",
        "bitcast",
        "addrspacecast",
        "trunc",
        "add",
        "sub",
        "xor",
    }
)
VALUE_WORDS = CONSTANT_OPS | {
    *("true", "false", "null", "none", "undef", "poison", "zeroinitializer", "splat", "asm", "to"),
    *("blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth", "personality", "prefix", "prologue"),
    *("extractelement", "insertelement", "shufflevector"),
}
