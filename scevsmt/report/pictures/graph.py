"""Draw a control-flow graph with the witness's path."""

from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from .layout import Node, Point, lay_out
from .palette import BLUE, GREY, INK, PALE_BLUE, PALE_RED, RED, label
from .paths import WitnessPath

# In points.
FONT, CHARACTER, LINE, PADDING, BORDER = 7.5, 4.55, 10.0, 5.0, 14.0
TITLE, MIN_WIDTH = 26.0, 374.0
MAX_LINES = 7
# A graph with more blocks shows only their names.
MAX_WITH_CODE = 10


def _lines(path: WitnessPath, block: str) -> list[str]:
    title, *code = path.blocks[block]
    if block == path.failing:
        title = f"{label(title, 30)}  (the claim fails here)".strip()
    if len(path.blocks) > MAX_WITH_CODE and title:
        code = []
    if len(code) > MAX_LINES:
        code[3:-3] = [f"... {len(code) - 6} more"]
    return [label(line, 60) for line in (title, *code)]


def _curve(points: list[Point]) -> Path:
    """A line that passes each point vertically."""
    vertices = points[:1]
    for (x0, y0), (x1, y1) in pairwise(dict.fromkeys(points)):
        vertices += [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)]
    return _bezier(vertices)


def _bezier(vertices: list[Point]) -> Path:
    return Path(vertices, [Path.MOVETO, *[Path.CURVE4] * (len(vertices) - 1)])


def _block(axes: Axes, node: Node, lines: list[str], is_visited: bool, fails: bool) -> None:
    edge, face = (RED, PALE_RED) if fails else (BLUE, PALE_BLUE) if is_visited else (GREY, "white")
    left = node.x - node.width / 2
    axes.add_patch(
        FancyBboxPatch(
            (left, node.y), node.width, node.height, "round,pad=0,rounding_size=3", fc=face, ec=edge, lw=1
        )
    )
    for row, line in enumerate(filter(None, lines)):
        weight = "bold" if lines[0] and not row else "normal"
        y = node.y + PADDING + LINE * (row + 0.75)
        axes.text(
            left + PADDING,
            y,
            line,
            family="monospace",
            size=FONT,
            weight=weight,
            color=INK if is_visited else GREY,
        )


def _edge(axes: Axes, curve: Path, at: Point, times: int, is_counted: bool) -> None:
    colour, width = (BLUE, 1.8) if times else (GREY, 0.8)
    axes.add_patch(FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=9, color=colour, lw=width))
    if times > 1 and is_counted:
        backing = {"fc": "white", "ec": "none", "pad": 1}
        axes.text(*at, f"\u00d7{times}", size=FONT, color=BLUE, ha="center", va="center", bbox=backing)


def draw_graph(path: WitnessPath) -> Figure:
    texts = {block: _lines(path, block) for block in path.blocks}
    sizes = {
        block: (
            CHARACTER * max(3, *map(len, lines)) + 2 * PADDING,
            LINE * sum(map(bool, lines)) + 2 * PADDING,
        )
        for block, lines in texts.items()
    }
    nodes, routes = lay_out(sizes, list(path.edges))
    xs = [x for route in routes.values() for point, _ in route for x in (point, point + 24)]
    xs += [
        node.x + side for node in nodes.values() for side in (-node.width / 2, node.width / 2 + node.margin)
    ]
    width = max(max(xs) - min(xs) + 2 * BORDER, MIN_WIDTH)
    bottom = max(node.y + node.height for node in nodes.values()) + BORDER
    figure = Figure(figsize=(width / 72, (bottom + TITLE) / 72))
    axes, left = figure.add_axes((0, 0, 1, 1)), (min(xs) + max(xs) - width) / 2
    axes.set(xlim=(left, left + width), ylim=(bottom, -TITLE))
    axes.set_axis_off()
    axes.text(left + BORDER, -11, "The witness's path", size=10)
    for block, node in nodes.items():
        _block(axes, node, texts[block], block in path.visited, block == path.failing)
    for edge, times in path.edges.items():
        if edge in routes:
            route = list(dict.fromkeys(routes[edge]))
            curve, at = _curve(route), ((route[0][0] + route[1][0]) / 2, (route[0][1] + route[1][1]) / 2)
        else:
            node = nodes[edge[0]]
            x, y, reach = node.x + node.width / 2, node.y + node.height / 2, min(node.height / 3, 16)
            curve = _bezier(
                [(x, y + reach), (x + 26, y + reach + 6), (x + 26, y - reach - 6), (x, y - reach)]
            )
            at = (x + 32, y)
        _edge(axes, curve, at, times, path.is_counted)
    return figure
