"""The blocks and edges that the witness runs."""

from collections import Counter
from dataclasses import dataclass

from ...interpret.machine import Ending
from ...ir.function import Block, Function
from ...scev.printing import show
from .experiment import Experiment, last_block

MAX_BLOCKS, MAX_TURNINGS = 24, 6


@dataclass(frozen=True)
class WitnessPath:
    """Each block is a title and lines. `edges` says how often each was taken, exactly if `is_counted`."""

    caption: str
    blocks: dict[str, list[str]]
    edges: dict[tuple[str, str], int]
    visited: frozenset[str]
    is_counted: bool
    failing: str | None
    kind = "flow"


class _Edges:
    def __init__(self) -> None:
        self.taken: Counter[tuple[str, str]] = Counter()

    def leave(self, source: str, target: str | None) -> None:
        if target is not None:
            self.taken[source, target] += 1


def _block_lines(block: Block, source: dict[int, str]) -> list[str]:
    """The block as it was written. One that a `loop` line stands for has no text, and maybe no name."""
    lines = []
    for each in block.instructions:
        if each.op == "condition":
            lines.append(f"test {show(each.detail)}")
        elif each.op != "argument" and source.get(each.line, "define").split()[0] != "define":
            lines.append(source[each.line].partition(", !")[0])
        elif each.op in ("call", "ret", "enough"):
            lines.append({"call": "call", "ret": "return", "enough": "may stop"}[each.op])
    title = block.label.removeprefix("%<").removesuffix(">") if block.label.startswith("%<") else block.label
    return ["" if title.isdigit() else title, *dict.fromkeys(lines)]


def _nearest(function: Function, start: str, visited: frozenset[str]) -> set[str]:
    """The part of the path that is nearest to one block, and a few of the turnings that it does not take."""
    flow, path = function.flow, [start]
    for label in path:
        near = dict.fromkeys((*flow.predecessors[label], *function.blocks[label].terminator.labels))
        path += [other for other in near if other in visited and other not in path]
        if len(path) >= MAX_BLOCKS:
            break
    turnings = [other for label in path for other in function.blocks[label].terminator.labels]
    return set(list(dict.fromkeys(path + turnings))[: min(MAX_BLOCKS, len(path) + MAX_TURNINGS)])


def witness_path(experiment: Experiment) -> WitnessPath | None:
    function = experiment.program.function
    order = list(function.flow.rank)
    if len(order) < 2 or (function.flow.loops and set(function.flow.loops) == experiment.program.open_loops):
        return None
    machine = experiment.replay(observe=lambda _: _Edges())
    assert isinstance(machine.observer, _Edges)
    visited = frozenset(machine.visits)
    failing = machine.failure.probe.point.block if machine.failure else None
    caption = "The path of the witness" + " through the original function" * (experiment.statement is None)
    if len(order) > MAX_BLOCKS:
        kept = _nearest(function, failing or last_block(machine), visited)
        caption += f", in {len(kept)} of {len(order)} blocks"
        order = [label for label in order if label in kept]
    source = {line.number: " ".join(line.text.split()) for line in experiment.lines if line.text.strip()}
    blocks = {label: _block_lines(function.blocks[label], source) for label in order}
    # A rule's `loop` has blocks that only pass control on, and are not worth a box.
    onward = {label: function.blocks[label].terminator.labels for label in order}
    bypassed = {
        label: onward[label][0] for label in order if blocks[label] == [""] and len(onward[label]) == 1
    }
    blocks = {label: lines for label, lines in blocks.items() if label not in bypassed}
    taken: Counter[tuple[str, str]] = Counter()
    for label in blocks:
        for target in dict.fromkeys(onward[label]):
            if bypassed.get(target, target) in blocks:
                taken[label, bypassed.get(target, target)] += machine.observer.taken[label, target]
    is_counted = not machine.accelerated and machine.ending is not Ending.ENDLESS
    if failing in bypassed:
        failing = function.flow.predecessors[failing][0]
    return WitnessPath(
        f"{caption}{', which never ends' * (machine.ending is Ending.ENDLESS)}.",
        blocks,
        dict(taken),
        visited,
        is_counted,
        failing,
    )
