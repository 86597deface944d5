"""Where a value or a block of a function is: in the user's file, and in the source it was compiled from."""

import re

from ..ir.debug_info import instruction_location, loop_locations
from ..ir.module import NAME, Module
from ..ir.reader import statements
from ..ir.skim import Skim
from ..source import Line

_DEFINITION = re.compile(rf"\s*(?:(%{NAME})\s*=|({NAME}):)")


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


def source_locations(module: Module, name: str) -> dict[str, str]:
    """`file:line:column` for each value and loop that debug information places."""
    if "!dbg" not in module.entities[name].text:
        return {}
    values = [(_DEFINITION.match(line.text), line.text) for line in statements(module.bodies[name])]
    found = {match[1]: instruction_location(module, text) for match, text in values if match and match[1]}
    found |= loop_locations(module, Skim(module, name))
    return {name: str(location) for name, location in found.items() if location is not None}
