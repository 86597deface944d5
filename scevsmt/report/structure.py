"""Loops and regions, as trees for a terminal and as JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ..documents import SCHEMA
from ..ir.flow import Loop
from ..ir.regions import Region
from ..ir.small_graphs import Nesting
from ..ir.spelling import unescaped
from ..jobs.loops import Structure
from .wording import printable


def _span(region: Region) -> str:
    return f"{region.entry} => {region.exit or 'the end'}"


def _loop_lines(loop: Loop, structure: Structure) -> Iterator[str]:
    indent, location = "  " * len(list(loop.outwards())), structure.locations[loop.header]
    yield f"{indent}loop {loop.header}{f' at {location}' if location else ''}"
    yield f"{indent}| blocks   {', '.join(loop.blocks)}"
    yield f"{indent}| latches  {', '.join(loop.latches)}"
    exits = ", ".join(f"{source} -> {target}" for source, target in loop.exits)
    yield f"{indent}| exits    {exits or 'none'}"
    for child in loop.children:
        yield from _loop_lines(child, structure)


def _remarks(structure: Structure) -> Iterator[tuple[str, Loop, str]]:
    for loop in structure.endless:
        yield "no-exit", loop, f"loop {loop.header} has no exit"
    for loop, region in structure.crossings:
        yield (
            "not-nested",
            loop,
            (f"loop {loop.header} and region {_span(region)} share a block, but neither contains the other"),
        )


def _lines(structure: Structure) -> Iterator[str]:
    yield f"function {structure.name}"
    for loop in structure.loops:
        yield from _loop_lines(loop, structure) if loop.parent is None else ()
    if structure.flow.irreducible:
        yield "  (it has a cycle with several entries, which is no loop)"
    for region in structure.top.nested():
        inner = {label for child in region.children for label in child.blocks}
        own = ", ".join(label for label in region.blocks if label not in inner)
        yield f"{'  ' * len(list(region.outwards()))}region {_span(region)}{f': {own}' if own else ''}"
    for _, loop, message in _remarks(structure):
        yield f"  remark: {structure.locations[loop.header] or '<unknown>:0:0'}: {message}"
    if structure.loops and not structure.crossings:
        yield "  Loops and regions nest."


def _names(labels: Iterable[str]) -> list[str]:
    return [unescaped(label) for label in labels]


def _document(structure: Structure) -> dict[str, Any]:
    def location(loop: Loop) -> dict[str, Any] | None:
        found = structure.locations[loop.header]
        return found._asdict() if found else None

    def ends(region: Region) -> dict[str, Any]:
        return {"entry": unescaped(region.entry), "exit": region.exit and unescaped(region.exit)}

    return {
        "name": unescaped(structure.name),
        "loops": [
            {
                "header": unescaped(loop.header),
                "blocks": _names(loop.blocks),
                "exiting": _names(loop.exiting),
                "exits": _names(dict.fromkeys(target for _, target in loop.exits)),
                "latches": _names(loop.latches),
                "depth": len(list(loop.outwards())),
                "parent": loop.parent and unescaped(loop.parent.header),
                "location": location(loop),
            }
            for loop in structure.loops
        ],
        "regions": [
            ends(region) | {"blocks": _names(region.blocks), "depth": len(list(region.outwards())) - 1}
            for region in structure.top.nested()
        ],
        "remarks": [
            {"kind": kind, "loop": unescaped(loop.header), "location": location(loop), "message": message}
            for kind, loop, message in _remarks(structure)
        ],
    }


def render_loops(structures: list[Structure], format: str = "text") -> str:
    """What `loops` found, as `text` or `json`."""
    if format == "json":
        return json.dumps({"schema": SCHEMA, "functions": list(map(_document, structures))}, indent=2) + "\n"
    if format != "text":
        raise ValueError(f"format must be text or json, not {format!r}")
    return printable("\n\n".join("\n".join(_lines(each)) for each in structures)) + "\n"


def render_nesting(tallies: list[Nesting], max_blocks: int, format: str = "text") -> str:
    if format == "json":
        document = {"schema": SCHEMA, "max_blocks": max_blocks, "definitions": list(map(vars, tallies))}
        return json.dumps(document, indent=2) + "\n"
    from tabulate import tabulate

    rows = [[each.definition, each.graphs, each.crossing, each.missed] for each in tallies]
    lines = [
        f"Every control-flow graph of up to {max_blocks} blocks, each with two successors at most:\n",
        tabulate(rows, ["regions", "graphs", "not nested", "even after rejecting loops with no exit"]),
    ]
    for each in tallies:
        if each.example is not None:
            lines.append(f"\nA smallest graph that the rejection misses, with `{each.definition}` regions:")
            for label, targets in each.example.items():
                end = "unreachable" if label in each.unreachable else "ret"
                lines.append(f"  {label} -> {', '.join(targets) or end}")
    return "\n".join(lines) + "\n"
