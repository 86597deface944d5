"""A function before or after a pass. What is not modelled is compared by its text."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..ir.function import Function, Instruction, Operand
from ..ir.module import NAME, TOKEN, Module, integers_in
from ..ir.reader import read_function, statements
from ..source import Line, without_comment

_INCOMING = re.compile(rf"\[ (.*?), %{NAME} \](?=,|$)")
_LOOP_ID = re.compile(r", !llvm\.loop !\d+")


def spelled_out(text: str, module: Module) -> list[str]:
    """The tokens of a line, with no numbers of attribute groups or metadata, since those shift."""
    tokens = TOKEN.findall(_LOOP_ID.sub(", !llvm.loop", without_comment(text)))
    return [
        re.sub(r"!\d+", "!", " ".join(module.metadata(token)))
        if token[0] in "#!" and token[1:].isdigit()
        else token
        for token in tokens
    ]


def is_unchanged(before: list[Line], after: list[Line]) -> bool:
    """Whether two extracts say the same."""
    texts = [
        [line.text for line in lines if line.text[0] != "!" and not line.text.startswith("attributes")]
        for lines in (before, after)
    ]
    if len(texts[0]) != len(texts[1]):
        return False
    old, new = Module(before), Module(after)
    return all(
        (one == other and "#" not in one and "!" not in one)
        or spelled_out(one, old) == spelled_out(other, new)
        for one, other in zip(*texts)
    )


@dataclass
class Version:
    module: Module
    function: Function

    @staticmethod
    def read(lines: list[Line], name: str) -> "Version":
        module = Module(lines)
        version = Version(module, read_function(module, name, is_verified=True))
        for block in version.function.blocks.values():
            for phi in [phi for phi in block.phis if phi.width is None]:
                phi.operands = tuple(Operand(text, None) for text in _INCOMING.findall(version.text(phi)))
        return version

    @cached_property
    def _statements(self) -> dict[int, str]:
        return {line.number: line.text for line in statements(self.module.bodies[self.function.name])}

    def text(self, instruction: Instruction) -> str:
        return _LOOP_ID.sub("", self._statements.get(instruction.line, "")).strip()

    def quoted(self, instruction: Instruction) -> str:
        return f"`{self.text(instruction)}` in {instruction.block}"

    def entity(self, name: str) -> list[str]:
        """A global's, a type's or a function's own line."""
        return spelled_out(self.module.entities[name].text, self.module)

    def tokens(self, instruction: Instruction) -> list[str]:
        """Without its name and its labels, and with each constant expression as one token."""
        tokens = spelled_out(self.text(instruction), self.module)[2 * bool(instruction.name) :]
        tokens = [token for previous, token in zip(["", *tokens], tokens) if previous != "label"]
        for name in [each.name for each in instruction.operands if each.name and each.name[0] not in "%@"]:
            whole = TOKEN.findall(name)
            while starts := [
                i for i in range(len(tokens)) if whole[1:] and tokens[i : i + len(whole)] == whole
            ]:
                tokens[starts[0] : starts[0] + len(whole)] = [name]
        return tokens

    def uses(self, instruction: Instruction) -> list[Instruction]:
        """The definitions of all its operands, modelled or not."""
        is_read = (
            instruction.op != "opaque" and instruction.op not in ("call", "invoke") and instruction.operands
        )
        names = [each.value for each in instruction.operands] if is_read else self.tokens(instruction)
        return [self.function.definitions[str(name)] for name in names if name in self.function.definitions]

    def incoming(self, phi: Instruction) -> dict[str, Operand]:
        reachable = self.function.flow.rank
        return {label: operand for label, operand in zip(phi.labels, phi.operands) if label in reachable}

    @cached_property
    def copies(self) -> dict[str | int, Operand]:
        """The phis that have only one value to give."""
        copies: dict[str | int, Operand] = {}
        phis = [phi for label in self.function.flow.order for phi in self.function.blocks[label].phis]
        known = -1
        while known != len(copies):
            known = len(copies)
            for phi in phis:
                sources = {_followed(each, copies) for each in self.incoming(phi).values()}
                sources.discard(Operand(str(phi.name), phi.width))
                if len(sources) == 1 and phi.name not in copies and sources != {Operand("undef", phi.width)}:
                    copies[str(phi.name)] = sources.pop()
        return copies

    def source_of(self, operand: Operand) -> Operand:
        """The operand, seen through phis that only copy."""
        return _followed(operand, self.copies)


def _followed(operand: Operand, copies: dict[str | int, Operand]) -> Operand:
    while operand.value in copies:
        operand = copies[operand.value]
    if isinstance(operand.value, int) and isinstance(operand.width, int):
        return Operand(operand.value % (1 << operand.width), operand.width)
    return operand


def paired_operands(
    before: Version, old: Instruction, after: Version, new: Instruction
) -> list[tuple[Operand, Operand]] | None:
    """The operands of two instructions side by side, if nothing else in their text differs."""
    tokens = before.tokens(old), after.tokens(new)
    if len(tokens[0]) != len(tokens[1]):
        return None
    pairs = []
    for one, other in zip(*tokens):
        sources = [before.function.definitions.get(one), after.function.definitions.get(other)]
        widths = {source.width for source in sources if source is not None}
        if len(widths) > 1 or (not widths and one != other):
            return None
        for width in widths:
            left, right = (_operand(token, source, width) for token, source in zip((one, other), sources))
            if left is None or right is None:
                return None
            pairs.append((left, right))
    return pairs


def _operand(token: str, source: Instruction | None, width: object) -> Operand | None:
    assert width is None or isinstance(width, int)
    if source is not None or width is None or token in ("poison", "undef"):
        return Operand(token, width)
    numbers = [0] if token == "null" else integers_in([token])
    return Operand(numbers[0], width) if numbers else None
