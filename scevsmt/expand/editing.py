"""Add instructions to the canonical text of a function."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from ..ir.function import Function
from ..ir.module import Module
from ..scev.scope import Point

_SPACE = re.compile(r"addrspace\(\d+\)")


class Typed(NamedTuple):
    type: str
    value: str

    def __str__(self) -> str:
        return f"{self.type} {self.value}"

    @property
    def is_pointer(self) -> bool:
        return self.type.startswith("ptr")


@dataclass
class Added:
    """A new instruction, which goes before the one at `point`. `wishes` are the flags that its
    expression suggests. One that could trap has its operation and operands in `division`."""

    point: Point
    name: str | None
    text: str
    wishes: frozenset[str] = frozenset()
    division: tuple[str, Typed, Typed] | None = None

    def __str__(self) -> str:
        return f"  {self.name} = {self.text}" if self.name else f"  {self.text}"


class Editor:
    def __init__(self, module: Module, function: Function) -> None:
        self.module, self.function = module, function
        self.added: list[Added] = []
        # Old releases do not declare intrinsics by themselves.
        self.declarations: dict[str, str] = {}
        self._names = {*function.definitions, *function.blocks}
        self._lines = {line.number: line.text for line in module.bodies[function.name]}

    def fresh(self, stem: str) -> str:
        names = (f"%{stem}{number or ''}" for number in count())
        self._names.add(name := next(name for name in names if name not in self._names))
        return name

    def add(self, point: Point, stem: str, text: str) -> str:
        self.added.append(Added(point, name := self.fresh(stem), text))
        return name

    def intrinsic(self, name: str, type: str, *arguments: Typed) -> str:
        """The text of a call of an intrinsic whose operands and result have one type."""
        callee = f"@llvm.{name}.{type}"
        self.declarations[callee] = f"declare {type} {callee}({', '.join([type] * len(arguments))})"
        return f"call {type} {callee}({', '.join(map(str, arguments))})"

    def end_of(self, block: str) -> Point:
        return Point(block, self.function.blocks[block].terminator.index)

    def line_of(self, point: Point) -> int:
        """The first line of the instruction at the point. Its debug records belong to it."""
        number = self.function.blocks[point.block].instructions[point.position].line
        while self._lines.get(number - 1, "").lstrip().startswith("#dbg_"):
            number -= 1
        return number

    def type_of(self, name: str) -> str:
        """The type of an integer or a pointer, as the IR spells it."""
        definition = self.function.definitions[name]
        if not definition.is_pointer:
            return f"i{definition.width}"
        if definition.null_is_invalid:
            return "ptr"
        if definition.op == "argument":
            signature = self.module.signature(self.function.name)
            assert signature is not None
            space = next(kind.count for kind, _, given in signature.parameters if given == name)
            return f"ptr addrspace({space})" if space else "ptr"
        text = self.module.entities[name].text if name[0] == "@" else self._lines.get(definition.line, name)
        spaces = _SPACE.findall(text.rpartition(" to ")[2])
        return f"ptr {spaces[0]}" if spaces else "ptr"

    def body(self, added: list[Added] | None = None, replaced: dict[int, str] | None = None) -> list[str]:
        """The lines between the braces. `replaced` gives new text for some of the old lines, by number."""
        before = defaultdict(list)
        for each in self.added if added is None else added:
            before[self.line_of(each.point)].append(each)
        lines: list[str] = []
        for number, text in (self._lines | (replaced or {})).items():
            lines += map(str, sorted(before[number], key=lambda each: not each.text.startswith("phi ")))
            lines += [text] if text[0] == " " else ["", text]
        return lines[not lines[0] :]

    def module_text(self, text: str, added: list[Added] | None = None) -> str:
        """`text`, which the module was read from, with the new body."""
        old, lines = self.module.bodies[self.function.name], text.split("\n")
        lines[self.function.line : old[-1].number] = self.body(added)
        return "\n".join(lines)
