"""Where a value or a block of a function is: in the user's file, and in the source it was compiled from."""

import re

from ..ir.module import NAME, Module
from ..source import Line

_DEFINITION = re.compile(rf"\s*(?:(%{NAME})\s*=|({NAME}):)")
_DEBUG_NODE = re.compile(r"!dbg (!\d+)")


def _definitions(body: list[Line]) -> dict[str, Line]:
    matches = ((_DEFINITION.match(line.text), line) for line in body)
    return {match[1] or f"%{match[2]}": line for match, line in matches if match}


def lines_in_file(written: Module, canonical: Module, function: str) -> dict[str, int]:
    """The user's line for each canonical name. The empty name stands for the function itself."""
    if function not in written.bodies:
        return {}
    own, printed = _definitions(written.bodies[function]), _definitions(canonical.bodies[function])
    # LLVM renumbers unnamed values, but keeps their order.
    numbered = [[name for name in names if name[1:].isdigit()] for names in (printed, own)]
    renamed = dict(zip(*numbered)) if len(numbered[0]) == len(numbered[1]) else {}
    lines = {name: own[renamed.get(name, name)].number for name in printed if renamed.get(name, name) in own}
    return lines | {"": written.entities[function].number}


def source_locations(module: Module, function: str) -> dict[str, str]:
    """`file:line:column` for each name, from debug information. A block has its first instruction's."""
    locations: dict[str, str] = {}
    waiting: list[str] = []
    for line in module.bodies[function] if "!dbg" in module.entities[function].text else ():
        if match := _DEFINITION.match(line.text):
            waiting.append(match[1] or f"%{match[2]}")
        if (node := _DEBUG_NODE.search(line.text)) and waiting and (location := _location(module, node[1])):
            locations |= dict.fromkeys(waiting, location)
            waiting = []
    return locations


def _field(module: Module, node: str | None, name: str) -> str | None:
    line = module.entities.get(node or "")
    match = line and re.search(rf'\b{name}: (?:"([^"]*)"|([!\w]+))', line.text)
    return (match[1] or match[2]) if match else None


def _location(module: Module, node: str) -> str | None:
    line, column = _field(module, node, "line"), _field(module, node, "column")
    file = _field(module, _field(module, _field(module, node, "scope"), "file"), "filename")
    return ":".join(filter(None, (file, line, column))) if file and line not in (None, "0") else None
