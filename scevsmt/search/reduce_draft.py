"""One function as text that can be cut down. An edit may leave it invalid; LLVM's verifier finds that."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..ir.flow import reverse_postorder
from ..ir.function import Function
from ..ir.module import NAME, Module
from ..ir.reader import read_function, statements
from ..llvm.extract import extract_function
from ..source import split_lines

ZERO = "zeroinitializer"
# Fills the place of text that was cut, so that the rest stays where it is. LLVM prints it only escaped.
CUT = "\0"
UNNAMED = "%unnamed."
_LOCAL = re.compile(rf'(?<![%@])"[^"]*"|@{NAME}|(%{NAME})')
_LABEL = re.compile(rf"({NAME}):")
_TARGET = re.compile(rf"label (%{NAME})")
_PHI = re.compile(rf"(%{NAME}) = (phi .*?) (\[ .* \])")
_INCOMING = re.compile(rf"\[ (.*?), (%{NAME}) \]")
_PARAMETER = re.compile(r'(?:"[^"]*"|\((?:[^()]|\([^()]*\))*\)|\{[^{}]*\}|[^,])+')


def _renamed(text: str, names: dict[str, str]) -> str:
    return _LOCAL.sub(lambda match: names.get(match[1], match[0]), text)


@dataclass
class Draft:
    """`ends` is the header's text before the name, and after the parameters. An edit empties a statement
    rather than removing it, so that the places of the others hold until `tidied`."""

    name: str
    declarations: list[str]
    ends: list[str]
    parameters: list[str]
    blocks: dict[str, list[str]]
    # What stands for each value that is gone, or else its type, so that it can become a parameter.
    substitutes: dict[str, str] = field(default_factory=dict)
    orphans: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def of(module: Module, name: str) -> "Draft":
        """The function alone, with no debug information, and with a name for each numbered value."""
        lines, function = extract_function(module, name), read_function(module, name)
        start = next(i for i, line in enumerate(lines) if line.text.startswith("define"))
        blocks: dict[str, list[str]] = {function.entry: []}
        block = blocks[function.entry]
        for line in statements(lines[start + 1 : -1]):
            if label := _LABEL.fullmatch(line.text):
                block = blocks.setdefault(f"%{label[1]}", [])
            else:
                block.append(line.text.strip())
        opening, rest = lines[start].text.split(f"{name}(", 1)
        end = next(i for i in range(len(rest)) if rest[: i + 1].count(")") > rest[:i].count("("))
        parameters = [each.strip() for each in _PARAMETER.findall(rest[:end])]
        declarations = [line.text for line in lines[:start]]
        draft = Draft(name, declarations, [opening, rest[end + 1 : -1].rstrip()], parameters, blocks)
        numbered = [each for each in (*function.definitions, *blocks) if each[1:].isdigit()]
        return draft.renamed({each: UNNAMED + each[1:] for each in numbered})

    @cached_property
    def text(self) -> str:
        lines = [f"{self.ends[0]}{self.name}({', '.join(self.parameters)}){self.ends[1]} {{"]
        for label, block in self.blocks.items():
            lines += [f"{label[1:]}:", *[f"  {statement}" for statement in block]]
        return "\n".join([*self.declarations, *lines, "}", ""]).replace(CUT, "")

    @cached_property
    def module(self) -> Module:
        return Module(split_lines(self.text, "the reduced function"))

    @cached_property
    def function(self) -> Function:
        return read_function(self.module, self.name)

    @property
    def size(self) -> int:
        return sum(map(len, self.blocks.values()))

    def copy(self) -> "Draft":
        blocks = {label: list(block) for label, block in self.blocks.items()}
        return Draft(self.name, list(self.declarations), list(self.ends), list(self.parameters), blocks)

    def renamed(self, names: dict[str, str]) -> "Draft":
        return replace(
            self,
            declarations=[_renamed(line, names) for line in self.declarations],
            parameters=[_renamed(each, names) for each in self.parameters],
            blocks={
                names.get(label, label): [_renamed(statement, names) for statement in block]
                for label, block in self.blocks.items()
            },
        )

    def successors(self, label: str) -> list[str]:
        return _TARGET.findall(self.blocks[label][-1])

    def predecessors(self, label: str) -> list[str]:
        return [source for source in self.blocks for target in self.successors(source) if target == label]

    def redirect_phis(self, label: str, old: str, new: list[str]) -> None:
        """What came from the block `old` now comes from each of `new`."""

        def redirected(match: re.Match[str]) -> str:
            return ", ".join(f"[ {match[1]}, {each} ]" for each in new) if match[2] == old else match[0]

        block = self.blocks[label]
        block[:] = [_INCOMING.sub(redirected, each) if _PHI.match(each) else each for each in block]

    def _pruned_phi(self, statement: str, sources: list[str]) -> str:
        """The phi with one value for each edge that is left. With one edge it is a mere copy."""
        phi = _PHI.match(statement)
        if phi is None:
            return statement
        values = {source: value for value, source in _INCOMING.findall(phi[3])}
        if len(sources) == 1:
            self.substitutes[phi[1]] = values.get(sources[0], ZERO)
            return ""
        return f"{phi[1]} = {phi[2]} {', '.join(f'[ {values.get(each, ZERO)}, {each} ]' for each in sources)}"

    def _final(self, value: str) -> str:
        for _ in self.substitutes:
            value = self.substitutes.get(value, value)
            if value not in self.substitutes:
                break
        return value

    def tidied(self) -> "Draft":
        """Without unreachable blocks, empty statements and unused parameters, and with every use mended."""
        graph = {label: self.successors(label) for label in self.blocks}
        sources: dict[str, list[str]] = {label: [] for label in reverse_postorder(graph, next(iter(graph)))}
        for label in filter(sources.__contains__, graph):
            for target in graph[label]:
                sources[target].append(label)
        self.blocks = {
            label: list(filter(None, [self._pruned_phi(each, sources[label]) for each in block]))
            for label, block in self.blocks.items()
            if label in sources
        }
        draft = self.renamed({name: self._final(name) for name in self.substitutes}).copy()
        used = set(_LOCAL.findall("\n".join(each for block in draft.blocks.values() for each in block)))
        parameters = self.parameters + [f"{kind} {name}" for name, kind in self.orphans.items()]
        used -= self.substitutes.keys()
        draft.parameters = [each for each in parameters if used & set(_LOCAL.findall(each)[-1:])]
        return draft
