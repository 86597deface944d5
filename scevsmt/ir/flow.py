"""Dominators and natural loops."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

Graph = Mapping[str, Sequence[str]]


def reverse_postorder(successors: Graph, entry: str) -> list[str]:
    order, seen = [], {entry}
    stack = [(entry, iter(successors[entry]))]
    while stack:
        following = next((label for label in stack[-1][1] if label not in seen), None)
        if following is None:
            order.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(successors[following])))
    return order[::-1]


class Dominators:
    """The dominator tree of the nodes that `entry` reaches, by Cooper, Harvey and Kennedy's method."""

    def __init__(self, successors: Graph, entry: str) -> None:
        self.order = reverse_postorder(successors, entry)
        self.rank = {label: i for i, label in enumerate(self.order)}
        self.predecessors: dict[str, list[str]] = {label: [] for label in self.order}
        for label in self.order:
            for following in dict.fromkeys(successors[label]):
                self.predecessors[following].append(label)
        self.parent = {entry: entry}
        changed = True
        while changed:
            changed = False
            for label in self.order[1:]:
                parent, *others = [source for source in self.predecessors[label] if source in self.parent]
                for other in others:
                    parent = self.common(parent, other)
                changed |= self.parent.get(label) != parent
                self.parent[label] = parent
        sizes = dict.fromkeys(self.order, 1)
        for label in reversed(self.order[1:]):
            sizes[self.parent[label]] += sizes[label]
        # Each subtree is one run of numbers, so that `dominates` takes constant time.
        self._spans = {entry: range(sizes[entry])}
        free = {entry: 1}
        for label in self.order[1:]:
            start = free[self.parent[label]]
            free[self.parent[label]] += sizes[label]
            self._spans[label], free[label] = range(start, start + sizes[label]), start + 1

    def common(self, one: str, other: str) -> str:
        while one != other:
            if self.rank[one] > self.rank[other]:
                one = self.parent[one]
            else:
                other = self.parent[other]
        return one

    def dominates(self, above: str, below: str) -> bool:
        return (
            above in self._spans and below in self._spans and self._spans[below].start in self._spans[above]
        )


@dataclass(eq=False)
class Loop:
    """A natural loop. `blocks` is in reverse postorder, and includes the blocks of nested loops."""

    header: str
    blocks: dict[str, None]
    latches: list[str]
    parent: "Loop | None" = None
    children: list["Loop"] = field(default_factory=list)
    exits: list[tuple[str, str]] = field(default_factory=list)

    @property
    def exiting(self) -> list[str]:
        return list(dict.fromkeys(source for source, _ in self.exits))

    def nest(self) -> list["Loop"]:
        """This loop and all that are inside it."""
        return [self, *[inner for child in self.children for inner in child.nest()]]

    def outwards(self) -> Iterator["Loop"]:
        """This loop, and then each that encloses it."""
        loop: Loop | None = self
        while loop is not None:
            yield loop
            loop = loop.parent


class Flow(Dominators):
    """The reachable control flow of a function. `loops` lists each loop before those nested in it."""

    def __init__(self, successors: Graph, entry: str) -> None:
        super().__init__(successors, entry)
        self.successors = successors
        self.loops: dict[str, Loop] = {}
        self.innermost: dict[str, Loop | None] = dict.fromkeys(self.order)
        for header in self.order:
            latches = [source for source in self.predecessors[header] if self.dominates(header, source)]
            if latches:
                self._add_loop(header, latches)
        # The loops, or `None` for the function, that directly hold a cycle which is no natural loop.
        self.irreducible = {
            self.common_loop(source, target)
            for source in self.order
            for target in successors[source]
            if self.rank[target] <= self.rank[source] and not self.dominates(target, source)
        }

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """Each block's predecessors, the unreachable ones too."""
        sources: dict[str, list[str]] = {label: [] for label in self.successors}
        for label, targets in self.successors.items():
            for target in dict.fromkeys(targets):
                sources[target].append(label)
        return sources

    def _add_loop(self, header: str, latches: list[str]) -> None:
        members, stack = {header}, list(latches)
        while stack:
            label = stack.pop()
            if label not in members:
                members.add(label)
                stack.extend(self.predecessors[label])
        blocks = dict.fromkeys(sorted(members, key=self.rank.__getitem__))
        loop = self.loops[header] = Loop(header, blocks, latches, self.innermost[header])
        if loop.parent is not None:
            loop.parent.children.append(loop)
        for label in blocks:
            self.innermost[label] = loop
            loop.exits += [(label, to) for to in dict.fromkeys(self.successors[label]) if to not in members]

    def common_loop(self, one: str, other: str) -> Loop | None:
        """The innermost loop that holds both blocks."""
        loop = self.innermost[one]
        while loop is not None and other not in loop.blocks:
            loop = loop.parent
        return loop
