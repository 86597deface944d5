"""Single-entry single-exit regions, as LLVM's RegionInfo finds them, and how they nest with loops."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from .flow import Dominators, Flow, Graph, Loop, reverse_postorder

_END = ""  # The node after every end of the function. No label is empty.


class Definition(StrEnum):
    """Which paths from a region's entry must pass its exit."""

    CURRENT = "current"  # all of them
    OF_2016 = "2016"  # those that end, so a region can hold an endless cycle
    DEAD_ENDS = "dead-ends"  # those that do not end in `unreachable` either


@dataclass(eq=False)
class Region:
    """`exit` is the first block after the region, or `None` for the whole function."""

    entry: str
    exit: str | None
    blocks: dict[str, None] = field(default_factory=dict)
    parent: "Region | None" = None
    children: list["Region"] = field(default_factory=list)

    def outwards(self) -> Iterator["Region"]:
        region: Region | None = self
        while region is not None:
            yield region
            region = region.parent

    def nested(self) -> Iterator["Region"]:
        """This region, and then all below it, each before its children."""
        stack = [self]
        while stack:
            yield (region := stack.pop())
            stack += reversed(region.children)


def preheader(loop: Loop, flow: Flow) -> str | None:
    """The only block that enters the loop, if it leads nowhere else. To LLVM, unreachable blocks count."""
    outside = [label for label in flow.sources[loop.header] if label not in loop.blocks]
    return outside[0] if len(outside) == 1 and len(flow.successors[outside[0]]) == 1 else None


def _preorder(successors: Graph, start: str) -> list[str]:
    seen: dict[str, None] = {}
    stack = [start]
    while stack:
        if (label := stack.pop()) not in seen:
            seen[label] = None
            stack += reversed(successors[label])
    return list(seen)


def _bottom_up(flow: Flow) -> list[str]:
    """The dominator tree in postorder, with each block's children in the order that LLVM has them."""
    children: dict[str, list[str]] = {label: [] for label in flow.order}
    for label in reversed(_preorder(flow.successors, flow.order[0])[1:]):
        children[flow.parent[label]].append(label)
    return _preorder(children, flow.order[0])[::-1]


def _endless_roots(successors: Graph, backwards: Graph) -> list[str]:
    """The block of each endless cycle that LLVM treats as an end. Regions depend on this choice."""
    covered = set(reverse_postorder(backwards, _END))
    if len(covered) > len(successors):
        return []
    position = {label: i for i, label in enumerate(successors)}
    late_first = {label: sorted(successors[label], key=lambda to: -position[to]) for label in successors}
    roots = []
    for label in successors:
        if label not in covered:
            roots.append(_preorder(late_first, label)[-1])
            covered.update(reverse_postorder(backwards, roots[-1]))
    return [root for root in roots if set(roots) & set(reverse_postorder(successors, root)) == {root}]


def post_dominators(successors: Graph, definition: Definition, unreachable: Collection[str]) -> Dominators:
    ignored = unreachable if definition is Definition.DEAD_ENDS else ()
    backwards: dict[str, list[str]] = {label: [] for label in successors}
    for label, following in successors.items():
        for target in following:
            backwards[target].append(label)
    backwards[_END] = [label for label in successors if not successors[label] and label not in ignored]
    if definition is Definition.CURRENT:
        backwards[_END] += _endless_roots(successors, backwards)
    return Dominators(backwards, _END)


def _frontiers(flow: Flow) -> dict[str, set[str]]:
    """For each block, where its dominance ends."""
    frontiers: dict[str, set[str]] = {label: set() for label in flow.order}
    for label in flow.order:
        for source in flow.predecessors[label]:
            while source != flow.parent[label] and label not in frontiers[source]:
                frontiers[source].add(label)
                source = flow.parent[source]
    return frontiers


def _is_region(entry: str, exit: str, flow: Flow, frontiers: dict[str, set[str]]) -> bool:
    escapes = frontiers[entry] - {entry, exit}
    if not flow.dominates(entry, exit):
        return not escapes
    leaves = any(
        flow.dominates(entry, source) and not flow.dominates(exit, source)
        for target in escapes
        for source in flow.predecessors[target]
    )
    enters = any(flow.dominates(entry, target) for target in frontiers[exit] - {entry, exit})
    return not (leaves or enters)


def _exits(flow: Flow, after: Dominators) -> dict[str, list[str]]:
    """The exits of the regions that start at each block, nearest first. A run of regions, one after
    another, is not listed as a region of its own."""
    frontiers = _frontiers(flow)
    exits: dict[str, list[str]] = {}
    beyond: dict[str, str] = {}
    for entry in _bottom_up(flow):
        found, exit = [], after.parent.get(entry, _END)
        while exit != _END:
            if _is_region(entry, exit, flow, frontiers):
                found.append(exit)
            if not flow.dominates(entry, exit):
                break
            exit = after.parent[beyond.get(exit, exit)]
        if found:
            beyond[entry] = beyond.get(found[-1], found[-1])
        exits[entry] = [exit for exit in found if list(flow.successors[entry]) != [exit]]
    return exits


def find_regions(
    flow: Flow, definition: Definition = Definition.CURRENT, unreachable: Collection[str] = ()
) -> Region:
    """The top-level region. `unreachable` lists the blocks that end in that instruction."""
    exits = _exits(flow, post_dominators(flow.successors, definition, unreachable))
    top = Region(flow.order[0], None)
    innermost: dict[str, Region] = {}
    for label in flow.order:
        around = innermost.get(flow.parent[label], top)
        region = next(each for each in around.outwards() if each.exit != label)
        for exit in reversed(exits[label]):
            region.children.append(Region(label, exit, parent=region))
            region = region.children[-1]
        innermost[label] = region
        for each in region.outwards():
            each.blocks[label] = None
    return top


def crossings(flow: Flow, top: Region) -> list[tuple[Loop, Region]]:
    """Each loop and region that share a block, though neither holds the other."""
    found = []
    for region in top.nested():
        inside = region.blocks.keys()
        innermost = filter(None, dict.fromkeys(flow.innermost[label] for label in inside))
        for loop in dict.fromkeys(each for inner in innermost for each in inner.outwards()):
            if not (loop.blocks.keys() <= inside or inside <= loop.blocks.keys()):
                found.append((loop, region))
    return found
