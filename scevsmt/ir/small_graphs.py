"""Over every small control-flow graph: do loops and regions nest, once loops with no exit are rejected?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from .flow import Flow, Graph
from .regions import Definition, crossings, find_regions


@dataclass
class Nesting:
    """How many graphs have a loop and a region that cross, and in how many that region holds no loop
    without exits, so that Polly's test misses it. `example` is a smallest of the latter."""

    definition: Definition
    graphs: int = 0
    crossing: int = 0
    missed: int = 0
    example: Graph | None = None
    unreachable: tuple[str, ...] = ()


def graphs(size: int) -> Iterator[Graph]:
    """Every graph, up to renaming, of `size` reachable blocks with two successors at most, and with no edge
    to the entry. Blocks are numbered breadth first, which may give one graph in several ways."""
    labels = [f"%b{i}" for i in range(size)]

    def extend(rows: list[tuple[str, ...]], found: int) -> Iterator[Graph]:
        if len(rows) == size:
            yield dict(zip(labels, rows))
        elif len(rows) < found:
            for new in range(min(2, size - found) + 1):
                for old in range(3 - new):
                    for targets in combinations(labels[1:found], old):
                        yield from extend([*rows, (*targets, *labels[found : found + new])], found + new)

    return extend([], 1)


def _tally(nesting: Nesting, flow: Flow, unreachable: tuple[str, ...]) -> None:
    nesting.graphs += 1
    if not flow.loops:
        return
    crossed = [region for _, region in crossings(flow, find_regions(flow, nesting.definition, unreachable))]
    endless = [loop.blocks.keys() for loop in flow.loops.values() if not loop.exits]
    nesting.crossing += bool(crossed)
    if any(not any(blocks <= region.blocks.keys() for blocks in endless) for region in crossed):
        nesting.missed += 1
        if nesting.example is None:
            nesting.example, nesting.unreachable = flow.successors, unreachable


def check_nesting(max_blocks: int) -> list[Nesting]:
    """One tally for each definition of a region, over all `graphs` of up to `max_blocks` blocks. Where the
    definition tells `ret` from `unreachable`, each way to end the blocks counts as a graph."""
    tallies = [Nesting(definition) for definition in Definition]
    for graph in (graph for size in range(1, max_blocks + 1) for graph in graphs(size)):
        flow, ends = Flow(graph, "%b0"), [label for label in graph if not graph[label]]
        for nesting in tallies:
            most = len(ends) if nesting.definition is Definition.DEAD_ENDS else 0
            for unreachable in (each for count in range(most + 1) for each in combinations(ends, count)):
                _tally(nesting, flow, unreachable)
    return tallies
