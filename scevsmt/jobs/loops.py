"""`loops`: the loops, exits and regions of each function in a file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..ir.debug_info import Location, loop_locations
from ..ir.flow import Flow, Loop
from ..ir.module import Module
from ..ir.regions import Definition, Region, crossings, find_regions
from ..ir.skim import Skim
from ..ir.spelling import unescaped
from ..llvm.modules import load_module
from ..source import InputError
from .options import Options


@dataclass(frozen=True)
class Structure:
    """One function. Names are spelled as in the IR, and `locations` has each loop's, by its header.
    `crossings` are the loops and regions that share a block, though neither holds the other."""

    name: str
    flow: Flow
    top: Region
    crossings: list[tuple[Loop, Region]]
    locations: dict[str, Location | None]

    @property
    def loops(self) -> list[Loop]:
        return list(self.flow.loops.values())

    @property
    def endless(self) -> list[Loop]:
        return [loop for loop in self.loops if not loop.exits]


def _structure(module: Module, name: str, definition: Definition) -> Structure:
    function = Skim(module, name)
    top = find_regions(function.flow, definition, function.dead_ends)
    return Structure(
        name, function.flow, top, crossings(function.flow, top), loop_locations(module, function)
    )


def loops(
    path: str | os.PathLike[str], *, regions: str = Definition.CURRENT, only: Sequence[str] = ()
) -> list[Structure]:
    """The structure of each function of a `.ll` or `.bc` file, or of those that the patterns `only` match.
    `regions` is `current`, `2016` or `dead-ends`. Raises `InputError` on bad input."""
    definition, options, module = Definition(regions), Options(only), load_module(Path(path)).module
    names = [name for name in module.bodies if options.selects(unescaped(name))]
    if not names:
        cause = (
            f"no function's name matches {' or '.join(options.only)}" if only else "it defines no function"
        )
        raise InputError(f"nothing to show: {cause}", os.fspath(path))
    return [_structure(module, name, definition) for name in names]
