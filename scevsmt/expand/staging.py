"""Rewrite a function so that its arguments, callees and memory are those of a witness."""

import re
from itertools import groupby

from ..interpret.machine import Machine
from ..interpret.program import can_be_stopped
from ..interpret.world import MAX_BLOCK_BYTES
from ..ir.function import VSCALE, Instruction
from ..ir.module import NAME, Module
from ..ir.opcodes import OTHER_TERMINATORS
from ..ir.types import skip_brackets
from ..semantics.calls import intrinsic_of
from ..semantics.intrinsics import COMPUTED, MARKERS, MEMORY, WITH_OVERFLOW
from ..source import Line, Tokens
from . import runtime
from .editing import Editor
from .emit import literal

_GLOBAL = re.compile(rf'"[^"]*"|(@{NAME})')


class CannotShow(Exception):
    """Why `lli` cannot show a failure."""


def constant_bytes(name: str, content: bytes) -> str:
    spelled = "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in content)
    return f'{name} = internal constant [{len(content)} x i8] c"{spelled}"'


def _address(value: int | None) -> str:
    return f"inttoptr ({literal(value or 0, 64)} to ptr)"


def _move(buffer: str, pointer: str | int, size: str | int, writes: bool) -> str:
    address = _address(pointer) if isinstance(pointer, int) else pointer
    return f"  call void @run.move(ptr {buffer}, ptr {address}, i64 {size}, i1 {str(writes).lower()})"


def _before_second_operand(line: Line) -> str:
    """A load's or a store's address comes second, and its type may be spelled `ptr` or `i8*`."""
    tokens = Module.tokens(line)
    while tokens.peek() != ",":
        skip_brackets(tokens)
    return tokens.text_since(0)


class Stage:
    """`replaced` has new text for lines of the body, `support` the definitions that it uses, and `setup`
    what must run first."""

    def __init__(self, editor: Editor, machine: Machine) -> None:
        self._editor, self._machine, self._witness = editor, machine, machine.witness()
        self._function, self._module = editor.function, editor.module
        self._lines = {line.number: line for line in self._module.bodies[self._function.name]}
        self.replaced: dict[int, str] = {}
        self.support: list[str] = []
        self.setup: list[str] = []
        self._scratch = 0
        self._check_target()
        for each in self._function.instructions():
            if each.op in ("call", "load", "store", "alloca"):
                self.replaced[each.line] = getattr(self, f"_{each.op}")(each)
        if self._witness.stop is not None:
            self.support.append(runtime.CALLING.substitute(stop=self._witness.stop))
        if self._scratch:
            self._fill_memory()

    def _check_target(self) -> None:
        function, layout = self._function, self._module.layout
        if VSCALE in function.definitions:
            raise CannotShow("the witness chooses `vscale`, which the host fixes")
        for each in function.instructions():
            if each.op == "invoke" or each.op in OTHER_TERMINATORS:
                raise CannotShow(f"the function has an `{each.op}`, whose way on the witness chooses")
            if each.op == "freeze" and each.name in self._witness.choices:
                raise CannotShow(f"the witness chooses the value that {each.name} gives for poison")
            if each.is_pointer and each.name and self._editor.type_of(each.name) != "ptr":
                raise CannotShow(f"{each.name} is in an address space that the host may not have")
        if layout.big_endian or layout.pointer(0).width != 64:
            raise CannotShow("the data layout is not that of a 64-bit little-endian host")

    def _spelled_type(self, tokens: Tokens) -> str:
        start = tokens.index
        self._module.read_type(tokens)
        return " ".join(tokens.items[start : tokens.index])

    def _constant(self, definition: Instruction, value: int | None) -> str:
        if definition.is_pointer:
            return _address(value)
        return literal(value or 0, definition.width).value if isinstance(definition.width, int) else "undef"

    def signature(self) -> tuple[str, list[tuple[str, str, str]]]:
        """The result's type, and each parameter's type, name and value in the witness."""
        tokens = self._module.tokens(self._module.entities[self._function.name])
        self._module.read_attributes(tokens, until_type=True)
        result, parameters = self._spelled_type(tokens), []
        tokens.index += 1
        while tokens.next() != ")" and tokens.peek() not in (")", "..."):
            kind = self._spelled_type(tokens)
            self._module.read_attributes(tokens)
            name = tokens.next()
            value = self._constant(self._function.definitions[name], self._witness.inputs.get(name))
            parameters.append((kind, name, value))
        return result, parameters

    def with_addresses(self, text: str) -> str:
        """A line of the body, with the witness's address for each global."""

        def address(match: re.Match[str]) -> str:
            is_used = match[1] in self._function.definitions and not text.startswith("(", match.end())
            return _address(self._witness.inputs.get(match[1])) if is_used else match[0]

        return _GLOBAL.sub(address, text)

    def _alloca(self, instruction: Instruction) -> str:
        address = _address(self._witness.inputs.get(str(instruction.name)))
        return f"  {instruction.name} = bitcast ptr {address} to ptr"

    def _call(self, call: Instruction) -> str:
        line, intrinsic = self._lines[call.line], intrinsic_of(call)
        if intrinsic in COMPUTED | WITH_OVERFLOW or (
            "speculatable" in call.flags and intrinsic and not call.width
        ):
            return line.text
        if intrinsic in MEMORY and call.block in self._machine.visits:
            return self._transfer(call, intrinsic)
        is_staged = intrinsic in MARKERS | {"", "assume", "threadlocal.address"}
        if call.block in self._machine.visits and (
            not is_staged or any(flag.startswith("returned ") for flag in call.flags)
        ):
            raise CannotShow(f"the run calls {call.detail}, and there is no stand-in for that")
        lines = [f"  ; {line.text.strip()}"]
        if self._witness.stop is not None and can_be_stopped(call, self._function):
            lines.append("  call void @run.call()")
        if call.name is not None:
            lines.append(f"  {call.name} = {self._answer(call, line)}")
        return "\n".join(lines)

    def _transfer(self, call: Instruction, intrinsic: str) -> str:
        """`memset`, `memcpy` or `memmove`, by way of the scratch buffer."""
        self._scratch = max(self._scratch, MAX_BLOCK_BYTES)
        (target, source, length), size = call.operands[:3], self._editor.fresh("size")
        lines = [
            f"  {size} = {'bitcast' if length.width == 64 else 'zext'} i{length.width} {length.value} to i64"
        ]
        if intrinsic.startswith("memset"):
            fill = "@llvm.memset.p0.i64"
            self._editor.declarations[fill] = f"declare void {fill}(ptr, i8, i64, i1)"
            lines.append(f"  call void {fill}(ptr @run.scratch, i8 {source.value}, i64 {size}, i1 false)")
        else:
            lines.append(_move("@run.scratch", source.value, size, writes=False))
        return "\n".join([*lines, _move("@run.scratch", target.value, size, writes=True)])

    def _answer(self, call: Instruction, line: Line) -> str:
        tokens = self._module.tokens(line)
        tokens.index = tokens.items.index("call") + 1
        self._module.read_attributes(tokens, until_type=True)
        kind = self._spelled_type(tokens)
        values = [self._constant(call, value) for value in self._witness.choices.get(str(call.name), [0])]
        if len(set(values)) == 1:
            return f"freeze {kind} {values[0]}"
        listed, array = ", ".join(f"{kind} {value}" for value in values), f"[{len(values)} x {kind}]"
        number = len(self.support)
        text = runtime.ANSWERING.substitute(
            n=number, T=kind, array=array, values=listed, last=len(values) - 1
        )
        self.support.append(text.replace("ptr*", "ptr"))
        return f"call {kind} @run.answer{number}()"

    def _access(self, access: Instruction, writes: bool) -> tuple[str, str]:
        """The instruction on a scratch buffer, and the copy between that and the witness's memory."""
        if access.detail is None:
            raise CannotShow("the function accesses memory with a scalable type")
        self._scratch = max(self._scratch, access.detail, 1)
        text, pointer = _before_second_operand(self._lines[access.line]), access.operands[0].value
        move = _move("@run.scratch", pointer, access.detail, writes)
        return f"  {text.replace(' atomic ', ' ', 1)}, ptr @run.scratch", move

    def _load(self, load: Instruction) -> str:
        return "\n".join(reversed(self._access(load, writes=False)))

    def _store(self, store: Instruction) -> str:
        return "\n".join(self._access(store, writes=True))

    def _fill_memory(self) -> None:
        memory = self._witness.memory
        runs = groupby(enumerate(sorted(memory)), lambda pair: pair[1] - pair[0])
        places = [[place for _, place in run] for _, run in runs]
        contents = {each[0]: bytes(memory[place] or 0 for place in each) for each in places}
        for name, address in self._witness.inputs.items():
            definition = self._function.definitions[name]
            if definition.op == "global" and definition.detail.content:
                contents[address or 0] = definition.detail.content
        if (
            sum(map(len, contents.values())) + self._machine.world.memory.bytes_written
            >= runtime.MEMORY_BYTES
        ):
            raise CannotShow(f"the run touches more than {runtime.MEMORY_BYTES} bytes of memory")
        self.support.append(runtime.MEMORY.substitute(size=runtime.MEMORY_BYTES, scratch=self._scratch))
        for i, (address, content) in enumerate(contents.items()):
            self.support.append(constant_bytes(f"@run.initial{i}", content))
            self.setup.append(_move(f"@run.initial{i}", _address(address), len(content), writes=True))
