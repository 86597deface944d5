"""Read one instruction. What is not modelled becomes `opaque`."""

import re
from functools import cache

from ..source import Line, Tokens
from .call_reader import CallReader
from .function import Instruction, Operand, Promises
from .globals import Storage
from .module import NAME, TOKEN, WORD_PROMISES, integer_of, integers_in
from .opcodes import (
    BINARY_OPS,
    CAST_OPS,
    FLAGS,
    OPAQUE_OPS,
    OTHER_CASTS,
    OTHER_TERMINATORS,
    OWN_SYNTAX,
    PREDICATES,
)
from .types import Type, at_type, skip_brackets

_NAMED = re.compile(rf"\s*(?:(%{NAME})\s*=)?")
_MEANINGFUL = re.compile(r"!(range|align|dereferenceable|noundef|nonnull|llvm\.loop)")
# These keep their meaning when an operand is a vector or a float.
_FOR_ANY_TYPE = frozenset(
    {"call", "invoke", "store", "load", "ret", "phi", "opaque", "alloca", "extractvalue"}
)


@cache
def _accessed(alignment: int) -> tuple[Promises]:
    return (Promises(noundef=True, align=alignment),)


class InstructionReader(CallReader):
    def statement(self, line: Line) -> Instruction:
        """The line has no comment."""
        named = _NAMED.match(line.text)
        assert named is not None
        key = (line.text[named.end() :], self.null_is_valid)
        if (known := self.module.instructions.get(key)) is not None:
            return known.copy(named[1], line.number)
        tokens = self.tokens = Tokens(line, TOKEN)
        if named[1] is not None:
            tokens.index = 2
        elif tokens.peek(1) == "=":
            tokens.expected("a name, such as `%x`")
        if tokens.peek() in ("tail", "musttail", "notail"):
            tokens.next()
        self.is_particular = False
        instruction = self._instruction()
        if "!" in line.text and _MEANINGFUL.search(line.text):
            self._read_metadata(instruction)
        if not self.is_particular:
            self.module.instructions[key] = instruction
        return instruction.copy(named[1], line.number)

    def _read_metadata(self, instruction: Instruction) -> None:
        items = self.tokens.items
        for kind, node in zip(items[self.tokens.index :], items[self.tokens.index + 1 :]):
            if kind in ("!range", "!align", "!dereferenceable", "!dereferenceable_or_null"):
                numbers = integers_in(self.module.metadata(node)) or [1]
                instruction.promises |= {
                    "!range": Promises(ranges=(tuple(zip(numbers[::2], numbers[1::2])),)),
                    "!align": Promises(align=numbers[0]),
                    "!dereferenceable": Promises(noundef=True, dereferenceable=numbers[0]),
                    "!dereferenceable_or_null": Promises(noundef=True, dereferenceable_or_null=numbers[0]),
                }[kind]
            elif kind in ("!noundef", "!nonnull"):
                instruction.promises |= WORD_PROMISES[kind[1:]]
            elif kind == "!llvm.loop" and self.module.loop_must_progress(node):
                instruction.flags |= {"mustprogress"}

    def _instruction(self, constant: bool = False) -> Instruction:
        tokens = self.tokens
        start, op = tokens.index, tokens.next()
        flags = set()
        while (word := tokens.items[tokens.index]) in FLAGS or word == "inrange":
            flags.add(tokens.next())
            if "inrange" in flags and tokens.peek() == "(" and tokens.peek(2) == ",":
                skip_brackets(tokens)
        if constant:
            tokens.expect("(")
        if op in BINARY_OPS:
            kind, left = self._typed_value()
            instruction = self.typed(op, kind, left, self._next_value(None if constant else kind))
        elif op in CAST_OPS or op in OTHER_CASTS:
            instruction = self._cast(op)
        elif op in OPAQUE_OPS or op in OTHER_TERMINATORS:
            instruction = self._opaque(op)
        elif op in ("call", "invoke"):
            instruction = self._call(op)
        elif op in OWN_SYNTAX:
            instruction = getattr(self, f"_read_{op}")()
        else:
            tokens.index = start
            tokens.expected("an instruction")
        if constant:
            tokens.expect(")")
        if flags:
            instruction.flags |= flags
        if instruction.op not in _FOR_ANY_TYPE and None in [each.width for each in instruction.operands]:
            instruction.op, instruction.detail = "opaque", f"`{op}` on vectors or floats"
            instruction.flags = frozenset({"effects"} if op in ("udiv", "sdiv", "urem", "srem") else ())
        return instruction

    def _cast(self, op: str) -> Instruction:
        source, value = self._typed_value()
        self.tokens.expect("to")
        target = self._type()
        instruction = self.typed(op, target, value)
        # Only the address of a fat pointer is modelled, and these casts see all of it.
        fat = any(
            kind.kind == "ptr" and self.module.layout.bits(kind) != kind.width for kind in (source, target)
        )
        if op in OTHER_CASTS or target.width is None or (fat and op in ("ptrtoint", "inttoptr")):
            instruction.op, instruction.detail = "opaque", f"`{op}`"
        return instruction

    def _opaque(self, op: str) -> Instruction:
        tokens, kind = self.tokens, Type("void")
        if op in ("fcmp", "atomicrmw"):
            tokens.next()
        if op in ("fcmp", "extractelement", "va_arg", "atomicrmw"):
            kind = self._typed_value()[0]
            if op == "fcmp":
                kind = Type("int", 1) if kind.kind == "float" else kind
            elif op == "extractelement":
                kind = kind.elements[0] if kind.elements else kind
            else:
                tokens.expect(",")
                kind = self._type()
        elif op == "callbr":
            self.module.read_attributes(tokens, until_type=True)
            kind = self._type()
        instruction = self.typed(op if op in OTHER_TERMINATORS else "opaque", kind)
        instruction.detail = f"`{op}`"
        if op in OTHER_TERMINATORS:
            instruction.labels = tuple(b for a, b in zip(tokens.items, tokens.items[1:]) if a == "label")
        elif op in ("va_arg", "atomicrmw", "cmpxchg", "fence"):
            instruction.flags = frozenset({"effects", "atomic"})
        return instruction

    def _read_icmp(self) -> Instruction:
        predicate = self.tokens.expect(*PREDICATES)
        kind, left = self._typed_value()
        width = None if kind.width is None else 1
        return Instruction("icmp", None, width, (left, self._next_value(kind)), detail=predicate)

    def _read_select(self) -> Instruction:
        condition = self._typed_value()[1]
        self.tokens.expect(",")
        kind, then = self._typed_value()
        return self.typed("select", kind, condition, then, self._next_value())

    def _read_freeze(self) -> Instruction:
        return self.typed("freeze", *self._typed_value())

    def _read_phi(self) -> Instruction:
        tokens, kind = self.tokens, self._type()
        operands, labels = [], []
        while tokens.take("["):
            operands.append(self._value(kind))
            tokens.expect(",")
            labels.append(tokens.name("a label, such as `%entry`"))
            tokens.expect("]")
            tokens.take(",")
        phi = self.typed("phi", kind, *operands)
        phi.labels = tuple(labels)
        return phi

    def _read_extractvalue(self) -> Instruction:
        kind, aggregate = self._typed_value()
        path = []
        while self.tokens.peek(1).isdigit() and self.tokens.take(","):
            path.append(self.tokens.number())
            if path[-1] >= (len(kind.elements) if kind.kind == "struct" else kind.count):
                self.tokens.fail("there is no such field", self.tokens.index - 1)
            kind = kind.elements[path[-1] if kind.kind == "struct" else 0]
        instruction = self.typed("extractvalue", kind, aggregate)
        instruction.detail = tuple(path)
        return instruction

    def _read_getelementptr(self) -> Instruction:
        tokens, layout = self.tokens, self.module.layout
        kind = Type("array", elements=(self._type(),))
        tokens.expect(",")
        pointer, base = self._typed_value()
        operands, strides = [base], []
        while tokens.peek() == "," and not tokens.peek(1).startswith("!"):
            index = self._next_value()
            size: int | None
            if kind.kind == "struct":
                offsets = layout.offsets(kind)
                if offsets is None or index.width is None or index.value not in range(len(kind.elements)):
                    index, size, field = Operand(0, None), 0, 0
                else:
                    size, field = offsets[int(index.value)], int(index.value)
                    index = Operand(1, pointer.width)
                scalable, kind = kind.scalable, kind.elements[field] if kind.elements else kind
            else:
                kind = kind.elements[0] if kind.elements else Type("opaque")
                size, scalable = layout.size(kind), kind.scalable
            if size is None:
                tokens.fail("this index steps over a type that has no fixed size", tokens.index - 1)
            if scalable:
                self._vscale()
            operands.append(index)
            strides.append((size, scalable))
        instruction = self.typed("getelementptr", pointer, *operands)
        instruction.detail = tuple(strides)
        if any(operand.width is None for operand in operands):
            instruction.width = None
        return instruction

    def _alignment(self, default: Type) -> int:
        items = self.tokens.items[self.tokens.index :]
        stated = integer_of(items[items.index("align") + 1]) if "align" in items else None
        return stated or self.module.layout.alignment(default)

    def _access(self, instruction: Instruction, kind: Type) -> Instruction:
        instruction.detail = None if kind.scalable else self.module.layout.stored_size(kind)
        instruction.operand_promises = _accessed(self._alignment(kind))
        return instruction

    def _read_load(self) -> Instruction:
        kind = self._type()
        load = self._access(self.typed("load", kind, self._next_value()), kind)
        if "unordered" in self.tokens.items:
            load.flags = frozenset({"unordered"})
        return load

    def _read_store(self) -> Instruction:
        kind, value = self._typed_value()
        return self._access(Instruction("store", operands=(self._next_value(), value)), kind)

    def _read_alloca(self) -> Instruction:
        tokens, kind = self.tokens, self._type()
        size = None if kind.scalable else self.module.layout.size(kind)
        if tokens.take(",") and at_type(tokens):
            count = self._typed_value()[1].value
            size = size * count if size is not None and isinstance(count, int) else None
        rest = tokens.items[tokens.index :]
        space = (integer_of(rest[rest.index("addrspace") + 2]) or 0) if "addrspace" in rest else 0
        promises = Promises(nonnull=not space, align=self._alignment(kind), dereferenceable=size or 0)
        instruction = self.typed("alloca", self.module.layout.pointer(space), promises=promises)
        instruction.detail = Storage(size)
        return instruction

    def _read_br(self) -> Instruction:
        if self.tokens.peek() == "label":
            return Instruction("br", labels=(self._label(),))
        condition = self._typed_value()[1]
        self.tokens.expect(",")
        taken = self._label()
        self.tokens.expect(",")
        return Instruction("br", operands=(condition,), labels=(taken, self._label()))

    def _read_switch(self) -> Instruction:
        operands: list[Operand] = []
        labels: list[str] = []
        while not labels or not self.tokens.take("]"):
            operands.append(self._typed_value()[1])
            self.tokens.expect(",")
            labels.append(self._label())
            if len(labels) == 1:
                self.tokens.expect("[")
        return Instruction("switch", operands=tuple(operands), labels=tuple(labels))

    def _read_ret(self) -> Instruction:
        self.is_particular = True
        if self.tokens.take("void"):
            return Instruction("ret")
        return Instruction("ret", operands=(self._typed_value()[1],), operand_promises=(self.returned,))

    def _read_unreachable(self) -> Instruction:
        return Instruction("unreachable")
