"""Read source locations from a module's canonical text, and remove debug information from it."""

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple

from .flow import Loop
from .module import Module
from .regions import preheader
from .skim import Skim
from .spelling import unescaped

_NODE = re.compile(r"(!\d+) = (distinct )?(.*)")
_OPERAND = re.compile(r'(?:"[^"]*"|[^,"])+')
_DEBUG_LINE = re.compile(r"\s*#dbg_|!llvm\.(dbg\.|gcov )")
_ATTACHMENT = re.compile(r'"[^"]*"|,? !(dbg|DIAssignID|heapallocsite|llvm\.loop) (!\d+)')
_LOCATION = re.compile(
    r"!\d+ = (?:distinct )?!DILocation\(line: (?P<line>\d+)(?:, column: (?P<column>\d+))?"
    r", scope: (?P<scope>!\d+)"
)
_FILE = re.compile(r'(?:[^"]*+"[^"]*+")*?[^"]*\bfile: (!\d+)')
_FILE_NAME = re.compile(r'\(filename: ("[^"]*")')


class Location(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


def _text(module: Module, node: str | None) -> str:
    line = module.entities.get(node or "")
    return "" if line is None else line.text


def _location(module: Module, node: str | None) -> Location | None:
    place = _LOCATION.match(_text(module, node))
    if place is None:
        return None
    file = _FILE.match(_text(module, place["scope"]))
    name = _FILE_NAME.search(_text(module, file and file[1]))
    return Location(
        unescaped(name[1]) if name else "<unknown>", int(place["line"]), int(place["column"] or 0)
    )


def _attached(instruction: str, kind: str) -> str | None:
    return dict(_ATTACHMENT.findall(instruction)).get(kind)


def instruction_location(module: Module, instruction: str) -> Location | None:
    """Where the instruction with this text is in its source."""
    return _location(module, _attached(instruction, "dbg"))


def loop_locations(module: Module, function: Skim) -> dict[str, Location | None]:
    """As LLVM's remarks choose them: from the loop's ID, or else its preheader, or else its header."""

    def place(loop: Loop) -> Location | None:
        ids = {_attached(function.ends[latch], "llvm.loop") for latch in loop.latches}
        nodes: list[str | None] = [*module.metadata(ids.pop() or "")] if len(ids) == 1 else []
        for label in filter(None, (preheader(loop, function.flow), loop.header)):
            nodes.append(_attached(function.ends[label], "dbg"))
        return next(filter(None, (_location(module, node) for node in nodes)), None)

    return {header: place(loop) for header, loop in function.flow.loops.items()}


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
        line if line.startswith("!") or "!" not in line else _ATTACHMENT.sub(attachment, line)
        for line in lines
        if not _DEBUG_LINE.match(line)
    ]
    return "\n".join([*kept, *ids.added, ""])
