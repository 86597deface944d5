"""Lay a control-flow graph out in layers. Units are points, and y grows downwards."""

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

ROW_GAP, COLUMN_GAP, LANE = 30.0, 16.0, 6.0
SELF_LOOP = 44.0
SWEEPS = 8
Point = tuple[float, float]
Edge = tuple[str, str]


@dataclass(eq=False)
class Node:
    """A block, or the place where a long edge crosses a layer. `x` is its middle, and `y` its top."""

    width: float
    height: float
    layer: int = 0
    x: float = 0.0
    y: float = 0.0
    margin: float = 0.0
    above: list["Node"] = field(default_factory=list)
    below: list["Node"] = field(default_factory=list)


def _place(row: list[Node], wanted: dict[Node, float]) -> None:
    """As near to where each is wanted as their order and their widths allow."""
    row.sort(key=wanted.__getitem__)
    row[0].x = wanted[row[0]]
    for left, node in pairwise(row):
        node.x = max(wanted[node], left.x + (left.width + node.width) / 2 + left.margin + COLUMN_GAP)
    drift = fmean(node.x - wanted[node] for node in row)
    for node in row:
        node.x -= drift


def _port(node: Node, chain: list[Node], chains: list[list[Node]], at_start: bool) -> float:
    """Edges leave a side of a block in the order of where they go, so that they do not cross there."""
    end, beside = (0, 1) if at_start else (-1, -2)
    sharing = sorted((each for each in chains if each[end] is node), key=lambda each: each[beside].x)
    rank = next(index for index, each in enumerate(sharing) if each is chain)
    return node.x + (rank - (len(sharing) - 1) / 2) * min(node.width / len(sharing), 44)


def lay_out(sizes: dict[str, Point], edges: list[Edge]) -> tuple[dict[str, Node], dict[Edge, list[Point]]]:
    """The blocks, which are in reverse postorder, and the route of each edge that joins two of them."""
    nodes = {
        label: Node(*size, margin=SELF_LOOP * ((label, label) in edges)) for label, size in sizes.items()
    }
    rank = {label: index for index, label in enumerate(nodes)}
    downward = {edge: sorted(edge, key=rank.__getitem__) for edge in edges if edge[0] != edge[1]}
    for top, bottom in sorted(downward.values(), key=lambda pair: rank[pair[0]]):
        nodes[bottom].layer = max(nodes[bottom].layer, nodes[top].layer + 1)
    rows: list[list[Node]] = [[] for _ in range(1 + max(node.layer for node in nodes.values()))]
    chains: dict[Edge, list[Node]] = {}
    for edge, (top, bottom) in downward.items():
        between = [Node(LANE, 0, layer) for layer in range(nodes[top].layer + 1, nodes[bottom].layer)]
        chains[edge] = [nodes[top], *between, nodes[bottom]]
        for upper, lower in pairwise(chains[edge]):
            upper.below.append(lower)
            lower.above.append(upper)
    for node in dict.fromkeys([*nodes.values(), *[node for chain in chains.values() for node in chain]]):
        rows[node.layer].append(node)
    for sweep in range(SWEEPS + 1):
        for row in rows[:: -1 if sweep % 2 else 1]:
            pulls = {node: (node.below if sweep % 2 else node.above) or [node] for node in row}
            _place(row, {node: fmean(each.x for each in pull) for node, pull in pulls.items()})
    tops, y = [], 0.0
    for row in rows:
        tops.append(y)
        for node in row:
            node.y = y
        y += max(node.height for node in row) + ROW_GAP
    tops.append(y)
    every, routes = list(chains.values()), {}
    for edge, chain in chains.items():
        first, last = chain[0], chain[-1]
        start = _port(first, chain, every, at_start=True)
        points = [(start, first.y + first.height), (start, tops[first.layer + 1] - ROW_GAP)]
        for node in chain[1:-1]:
            points += [(node.x, node.y), (node.x, tops[node.layer + 1] - ROW_GAP)]
        points.append((_port(last, chain, every, at_start=False), last.y))
        routes[edge] = points if nodes[edge[0]] is first else points[::-1]
    return nodes, routes
