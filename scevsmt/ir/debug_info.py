"""Read source locations from a module's canonical text, and remove debug information from it."""

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple

from .flow import Loop
from .function import Function, Instruction
from .module import Module
from .reader import statements
from .regions import preheader
from .spelling import unescaped

_NODE = re.compile(r"(!\d+) = (distinct )?(.*)")
_OPERAND = re.compile(r'(?:"[^"]*"|[^,"])+')
_DEBUG_LINE = re.compile(r"\s*#dbg_|!llvm\.(dbg\.|gcov )")
_ATTACHMENT = re.compile(r'"[^"]*"|,? !(dbg|DIAssignID|heapallocsite|llvm\.loop) (!\d+)')


class Location(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


def _field(module: Module, node: str, name: str) -> str | None:
    tokens = module.metadata(node)
    values = (
        value for key, colon, value in zip(tokens, tokens[1:], tokens[2:]) if (key, colon) == (name, ":")
    )
    return next(values, None)


def _location(module: Module, node: str | None) -> Location | None:
    if node is None or "!DILocation" not in module.metadata(node)[:2]:
        return None
    file = _field(module, _field(module, node, "scope") or "", "file") or ""
    name = unescaped(_field(module, file, "filename") or "<unknown>")
    return Location(name, *(int(_field(module, node, key) or 0) for key in ("line", "column")))


class Locations:
    """Where the instructions and loops of one function are in its source."""

    def __init__(self, module: Module, function: Function) -> None:
        self._module, self._function = module, function
        self._lines = {line.number: line.text for line in statements(module.bodies[function.name])}

    def _attached(self, instruction: Instruction, kind: str) -> str | None:
        return dict(_ATTACHMENT.findall(self._lines.get(instruction.line, ""))).get(kind)

    def of_instruction(self, instruction: Instruction) -> Location | None:
        return _location(self._module, self._attached(instruction, "dbg"))

    def of_loop(self, loop: Loop) -> Location | None:
        """As LLVM's remarks choose it: from the loop's ID, or else its preheader, or else its header."""
        blocks = self._function.blocks
        ids = {self._attached(blocks[latch].terminator, "llvm.loop") for latch in loop.latches}
        nodes: list[str | None] = [*self._module.metadata(ids.pop() or "")] if len(ids) == 1 else []
        for label in filter(None, (preheader(loop, self._function.flow), loop.header)):
            nodes.append(self._attached(blocks[label].terminator, "dbg"))
        return next(filter(None, (_location(self._module, node) for node in nodes)), None)


class _LoopIds:
    """Copies of loop IDs, and of the nodes below them, with no location. `added` holds their lines."""

    def __init__(self, lines: list[str]) -> None:
        nodes = [node for line in lines if (node := _NODE.match(line))]
        self._fresh = count(max((int(node[1][1:]) for node in nodes), default=0) + 1)
        self._tuples = {
            node[1]: (node[2] or "", [operand.strip() for operand in _OPERAND.findall(node[3][2:-1])])
            for node in nodes
            if node[3].startswith("!{")
        }
        self._copies: dict[str, str | None] = {
            node[1]: None for node in nodes if node[3].startswith("!DILocation(")
        }
        self._located = self._holders(list(self._copies))
        self.added: list[str] = []

    def _holders(self, stack: list[str]) -> set[str]:
        """These nodes, and every tuple that leads to one."""
        users = defaultdict(list)
        for name, (_, operands) in self._tuples.items():
            for operand in operands:
                users[operand].append(name)
        found = set()
        while stack:
            if (name := stack.pop()) not in found:
                found.add(name)
                stack += users[name]
        return found

    def stripped(self, name: str) -> str | None:
        """What stands for the node, or `None` if locations were all that it held."""
        if name not in self._located:
            return name
        if name not in self._copies:
            distinct, operands = self._tuples[name]
            copy = self._copies[name] = f"!{next(self._fresh)}"
            kept = [each for each in map(self.stripped, operands) if each is not None]
            self.added.append(f"{copy} = {distinct}!{{{', '.join(kept)}}}")
            if set(kept) <= {copy}:
                self._copies[name] = None
        return self._copies[name]


def without_debug_info(text: str) -> str:
    """Canonical text with no use of debug information. The nodes that are left unused go when LLVM
    next prints the module."""
    lines = text.split("\n")
    ids = _LoopIds(lines)

    def attachment(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        kept = ids.stripped(match[2]) if match[1] == "llvm.loop" else None
        return "" if kept is None else match[0].removesuffix(match[2]) + kept

    kept = [
        line if line.startswith("!") else _ATTACHMENT.sub(attachment, line)
        for line in lines
        if not _DEBUG_LINE.match(line)
    ]
    return "\n".join([*kept, *ids.added, ""])
