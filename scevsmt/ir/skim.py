"""The control flow of a function as LLVM prints it, at a tenth of the cost of reading the function."""

import re

from .flow import Flow
from .module import NAME, Module

_LABEL = re.compile(rf"({NAME}):")
_TARGET = re.compile(rf'"[^"]*"|\blabel (%{NAME})')
# A number that follows a type or an attribute. One that comes first is an unnamed type.
_UNNAMED_PARAMETER = re.compile(r'"[^"]*"|(?<!,) %([0-9]+)(?=[,)])')


class Skim:
    """`ends` has the text of each block's terminator."""

    def __init__(self, module: Module, name: str) -> None:
        numbers = [int(number) for number in _UNNAMED_PARAMETER.findall(module.entities[name].text) if number]
        label = f"%{max(numbers, default=-1) + 1}"
        last: dict[str, list[str]] = {}
        for line in module.bodies[name]:
            text = line.text
            if text[0] != " ":
                label = f"%{named[1]}" if (named := _LABEL.match(text)) else label
            elif text[2:3] not in " ]":
                last[label] = [text]
            elif label in last:
                # A `switch` or an `invoke` goes on, further indented.
                last[label].append(text)
        self.ends = {label: "".join(lines) for label, lines in last.items()}
        successors = {label: tuple(filter(None, _TARGET.findall(end))) for label, end in self.ends.items()}
        self.flow = Flow(successors, next(iter(successors)))

    @property
    def dead_ends(self) -> set[str]:
        """The blocks that end in `unreachable`."""
        return {label for label, end in self.ends.items() if end.startswith("  unreachable")}
