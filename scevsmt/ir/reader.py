"""Read one function of a module. An instruction that is not modelled becomes `opaque`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import prod

from ..source import Line, without_comment
from .function import NO_PROMISES, VSCALE, Block, Function, Instruction, Operand, Promises
from .globals import Storage, read_global
from .module import CONSTANT_OPS, NAME, Module, integers_in
from .types import Type, at_type, skip_brackets

BINARY_OPS = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
)
CAST_OPS = frozenset({"trunc", "zext", "sext", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast"})
OTHER_CASTS = frozenset({"fptoui", "fptosi", "uitofp", "sitofp", "fpext", "fptrunc", "addrspacecast"})
OPAQUE_OPS = frozenset(
    {"fneg", "fadd", "fsub", "fmul", "fdiv", "frem", "insertelement", "shufflevector", "insertvalue"}
    | {
        "landingpad",
        "catchpad",
        "cleanuppad",
        "cmpxchg",
        "fence",
        "fcmp",
        "extractelement",
        "va_arg",
        "atomicrmw",
    }
)
OTHER_TERMINATORS = frozenset({"indirectbr", "callbr", "catchswitch", "catchret", "cleanupret", "resume"})
TERMINATORS = OTHER_TERMINATORS | {"br", "switch", "ret", "unreachable", "invoke"}
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
_FLAGS = frozenset(
    {
        "nuw",
        "nsw",
        "exact",
        "disjoint",
        "nneg",
        "samesign",
        "inbounds",
        "nusw",
        "volatile",
        "atomic",
        "inalloca",
    }
    | {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
)
_OWN_SYNTAX = frozenset(
    {"icmp", "select", "freeze", "phi", "extractvalue", "getelementptr", "load", "store", "alloca"}
    | {"br", "switch", "ret", "unreachable"}
)
_LABEL = re.compile(rf"\s*({NAME}):")
_OPEN_SWITCH = re.compile(r'\s*switch\s(?:[^\]"]|"[^"]*")*')
_CONTINUATION = re.compile(r"\s*(to label|cleanup\s*($|,)|catch\s|filter\s)")


def read_function(module: Module, name: str) -> Function:
    return _Reader(module).function(name)


def statements(lines: list[Line]) -> Iterator[Line]:
    """The lines of a body, with `switch`, `invoke` and `landingpad` joined into one each."""
    pending: Line | None = None
    for line in lines:
        text = without_comment(line.text)
        if pending is not None and (_CONTINUATION.match(text) or _OPEN_SWITCH.fullmatch(pending.text)):
            pending = replace(pending, text=f"{pending.text} {text.strip()}")
            continue
        if pending is not None:
            yield pending
        pending = line if text == line.text else replace(line, text=text)
    if pending is not None:
        yield pending


class _Reader:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.prologue: dict[str, Instruction] = {}
        self.tokens = module.tokens(Line(""))

    def function(self, name: str) -> Function:
        signature = self.module.signature(name)
        assert signature is not None
        header = self.module.entities[name]
        self.returned = signature.returned.promises
        self.null_is_valid = "null_pointer_is_valid" in signature.attributes.words
        self.vscale_range = signature.attributes.vscale
        unnamed = 0
        for kind, attributes, given in signature.parameters:
            argument = given or f"%{unnamed}"
            unnamed += argument[1:].isdigit()
            self.prologue[argument] = self._typed("argument", kind, promises=attributes.promises)
            self.prologue[argument].name, self.prologue[argument].line = argument, header.number
        blocks: dict[str, Block] = {}
        block: Block | None = None
        for line in statements(self.module.bodies[name]):
            if label := _LABEL.match(line.text):
                block = blocks[f"%{label[1]}"] = Block(f"%{label[1]}")
                line = replace(line, text=" " * label.end() + line.text[label.end() :])
            if not line.text.strip() or line.text.lstrip().startswith(("#dbg_", "uselistorder")):
                continue
            if block is None:
                if blocks:
                    raise line.error("expected a label, since the block before this has ended")
                block = blocks[f"%{unnamed}"] = Block(f"%{unnamed}")
            block.instructions.append(self._statement(line))
            if block.terminator.op in TERMINATORS:
                block = None
        for each in blocks.values():
            if not each.instructions or each.terminator.op not in TERMINATORS:
                raise header.error(f"expected a terminator, such as `br` or `ret`, to end block {each.label}")
        if not blocks:
            raise header.error("expected a body with one block or more")
        next(iter(blocks.values())).instructions[:0] = self.prologue.values()
        words = frozenset(signature.attributes.words)
        return Function(name, blocks, words, self.module.layout.big_endian, len(self.prologue), header.number)

    def _statement(self, line: Line) -> Instruction:
        tokens = self.tokens = self.module.tokens(line)
        name = None
        if tokens.peek(1) == "=":
            name = tokens.name("a name, such as `%x`")
            tokens.next()
        if tokens.peek() in ("tail", "musttail", "notail"):
            tokens.next()
        instruction = self._instruction()
        instruction.name, instruction.line = name, line.number
        if "!" in line.text:
            self._read_metadata(instruction)
        return instruction

    def _read_metadata(self, instruction: Instruction) -> None:
        items = self.tokens.items
        for kind, node in zip(items[self.tokens.index :], items[self.tokens.index + 1 :]):
            if kind in ("!range", "!align", "!dereferenceable", "!dereferenceable_or_null"):
                numbers = integers_in(self.module.metadata(node)) or [1]
                instruction.promises |= {
                    "!range": Promises(ranges=(tuple(zip(numbers[::2], numbers[1::2])),)),
                    "!align": Promises(align=numbers[0]),
                    "!dereferenceable": Promises(noundef=True, dereferenceable=numbers[0]),
                    "!dereferenceable_or_null": Promises(dereferenceable_or_null=numbers[0]),
                }[kind]
            elif kind in ("!noundef", "!nonnull"):
                instruction.promises |= Promises(noundef=kind == "!noundef", nonnull=kind == "!nonnull")
            elif kind == "!llvm.loop" and self.module.loop_must_progress(node):
                instruction.flags |= {"mustprogress"}

    def _typed(
        self, op: str, kind: Type, *operands: Operand, promises: Promises = NO_PROMISES
    ) -> Instruction:
        instruction = Instruction(
            op, None, kind.width, operands, promises=promises, is_pointer=kind.kind == "ptr"
        )
        instruction.null_is_invalid = instruction.is_pointer and kind.count == 0 and not self.null_is_valid
        return instruction

    def _type(self) -> Type:
        return self.module.read_type(self.tokens)

    def _typed_value(self) -> tuple[Type, Operand]:
        kind = self._type()
        return kind, self._value(kind)

    def _next_value(self, kind: Type | None = None) -> Operand:
        self.tokens.expect(",")
        return self._value(kind or self._type())

    def _value(self, kind: Type) -> Operand:
        tokens, width = self.tokens, kind.width
        token = tokens.peek()
        if token[:1] in ("%", "@") or token in ("poison", "undef"):
            if token[0] == "@" and isinstance(width, int):
                self._global(token, width)
            return Operand(tokens.next(), width)
        if width is not None and (token in ("null", "zeroinitializer") or integers_in([token])):
            return Operand((integers_in([tokens.next()]) or [0])[0], width)
        start = tokens.index
        if width is not None and token in CONSTANT_OPS:
            tokens.descend()
            expression = self._instruction(constant=True)
            tokens.ascend()
        else:
            if not token or (kind.kind == "int" and tokens.peek(1) != "("):
                tokens.expected("a value, such as `%x` or `1`")
            skip_brackets(tokens)
            while token[0].isalpha() and tokens.peek() not in ("", ",", ")", "]", "to"):
                skip_brackets(tokens)
            if width is None:
                return Operand(0, None)
            expression = self._typed("opaque", kind)
            expression.detail = f"the constant `{token}`"
        expression.name = " ".join(tokens.items[start : tokens.index])
        self.prologue.setdefault(expression.name, expression)
        return Operand(expression.name, width)

    def _global(self, name: str, width: int) -> None:
        if name not in self.prologue:
            address = self.prologue[name] = read_global(self.module, name, width)
            for target in address.operands:
                self._global(str(target.value), width)
                self.prologue[name] = self.prologue.pop(name)

    def _vscale(self) -> Operand:
        low, high = self.vscale_range or (1, 0)
        promises = Promises(noundef=True, ranges=(((low, high + 1 if high else 0),),))
        self.prologue.setdefault(VSCALE, Instruction("argument", VSCALE, 64, promises=promises))
        return Operand(VSCALE, 64)

    def _label(self) -> str:
        self.tokens.expect("label")
        return self.tokens.name("a label, such as `%exit`")

    def _instruction(self, constant: bool = False) -> Instruction:
        tokens = self.tokens
        start, op = tokens.index, tokens.next()
        flags = set()
        while tokens.peek() in _FLAGS or tokens.peek() == "inrange":
            flags.add(tokens.next())
            if "inrange" in flags and tokens.peek() == "(" and tokens.peek(2) == ",":
                skip_brackets(tokens)
        if constant:
            tokens.expect("(")
        if op in BINARY_OPS:
            kind, left = self._typed_value()
            instruction = self._typed(op, kind, left, self._next_value(None if constant else kind))
        elif op in CAST_OPS or op in OTHER_CASTS:
            instruction = self._cast(op)
        elif op in OPAQUE_OPS or op in OTHER_TERMINATORS:
            instruction = self._opaque(op)
        elif op in ("call", "invoke"):
            instruction = self._call(op)
        elif op in _OWN_SYNTAX:
            instruction = getattr(self, f"_read_{op}")()
        else:
            tokens.index = start
            tokens.expected("an instruction")
        if constant:
            tokens.expect(")")
        instruction.flags |= flags
        if instruction.op not in ("call", "invoke", "store", "load", "ret", "phi", "opaque", "alloca") and (
            any(operand.width is None for operand in instruction.operands) and op != "extractvalue"
        ):
            instruction.op, instruction.detail = "opaque", f"`{op}` on vectors or floats"
            instruction.flags = frozenset({"effects"} if op in ("udiv", "sdiv", "urem", "srem") else ())
        return instruction

    def _cast(self, op: str) -> Instruction:
        source, value = self._typed_value()
        self.tokens.expect("to")
        target = self._type()
        instruction = self._typed(op, target, value)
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
        instruction = self._typed(op if op in OTHER_TERMINATORS else "opaque", kind)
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
        return self._typed("select", kind, condition, then, self._next_value())

    def _read_freeze(self) -> Instruction:
        return self._typed("freeze", *self._typed_value())

    def _read_phi(self) -> Instruction:
        tokens, kind = self.tokens, self._type()
        operands, labels = [], []
        while tokens.take("["):
            operands.append(self._value(kind))
            tokens.expect(",")
            labels.append(tokens.name("a label, such as `%entry`"))
            tokens.expect("]")
            tokens.take(",")
        phi = self._typed("phi", kind, *operands)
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
        instruction = self._typed("extractvalue", kind, aggregate)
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
        instruction = self._typed("getelementptr", pointer, *operands)
        instruction.detail = tuple(strides)
        if any(operand.width is None for operand in operands):
            instruction.width = None
        return instruction

    def _alignment(self, default: Type) -> int:
        items = self.tokens.items[self.tokens.index :]
        stated = integers_in(items[items.index("align") + 1 :][:1]) if "align" in items else []
        return stated[0] if stated else self.module.layout.alignment(default)

    def _access(self, instruction: Instruction, kind: Type) -> Instruction:
        instruction.detail = None if kind.scalable else self.module.layout.stored_size(kind)
        instruction.operand_promises = (Promises(noundef=True, align=self._alignment(kind)),)
        return instruction

    def _read_load(self) -> Instruction:
        kind = self._type()
        return self._access(self._typed("load", kind, self._next_value()), kind)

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
        space = integers_in(rest[rest.index("addrspace") :])[0] if "addrspace" in rest else 0
        promises = Promises(nonnull=not space, align=self._alignment(kind), dereferenceable=size or 0)
        instruction = self._typed("alloca", self.module.layout.pointer(space), promises=promises)
        instruction.detail = Storage(size)
        return instruction

    def _call(self, op: str) -> Instruction:
        tokens, module = self.tokens, self.module
        returned = module.read_attributes(tokens, until_type=True).promises
        kind = self._type()
        if tokens.peek() == "(":
            skip_brackets(tokens)
            tokens.take("*")
        callee, target = tokens.next(), []
        if callee[0] == "%":
            target.append(Operand(callee, module.layout.pointer(0).width))
        elif callee[0] != "@":
            callee = "inline assembly" if callee == "asm" else "a constant expression"
            if callee != "inline assembly":
                skip_brackets(tokens)
            while tokens.peek() != "(":
                tokens.next()
        declared = module.signature(callee)
        operands, promises, words = [], [], set()
        tokens.expect("(")
        while not tokens.take(")"):
            argument = self._type()
            if argument.kind == "metadata":
                while tokens.peek() not in (",", ")"):
                    skip_brackets(tokens)
                operands.append(Operand(0, None))
                promises.append(NO_PROMISES)
            else:
                stated = [module.read_attributes(tokens)]
                stated += (
                    [parameter[1] for parameter in declared.parameters[len(operands) :][:1]]
                    if declared
                    else []
                )
                words |= {f"returned {len(operands)}" for each in stated if "returned" in each.words}
                operands.append(self._value(argument))
                promises.append(stated[0].promises | stated[-1].promises)
            if tokens.peek() != ")":
                tokens.expect(",", ")")
        for attributes in (module.read_attributes(tokens), *([declared.attributes] if declared else ())):
            words |= attributes.words
            sizes = [operands[i].value for i in attributes.allocation if i < len(operands)]
            if sizes and all(isinstance(size, int) and size > 0 for size in sizes):
                returned |= Promises(dereferenceable_or_null=prod(map(int, sizes)))
        if callee.startswith("@llvm.vscale"):
            operands, promises = [self._vscale()], [NO_PROMISES]
        call = self._typed(op, kind, *operands, *target, promises=returned)
        call.operand_promises = (*promises, *[Promises(noundef=True) for _ in target])
        call.promises |= declared.returned.promises if declared else NO_PROMISES
        call.detail, call.flags = callee, frozenset(words)
        if tokens.peek() == "[":
            self._read_bundles(call)
        if op == "invoke":
            tokens.expect("to")
            normal = self._label()
            tokens.expect("unwind")
            call.labels = (normal, self._label())
        return call

    def _read_bundles(self, call: Instruction) -> None:
        """An assumption's bundles become further operands, each with its promise."""
        tokens = self.tokens
        if call.detail != "@llvm.assume":
            skip_brackets(tokens)
            return
        while tokens.next() != "]":
            tag, values = tokens.next().strip('"'), []
            while tokens.next() != ")" and tokens.peek() != ")":
                values.append(self._typed_value()[1])
            tokens.take(")")
            amount = values[1].value if len(values) == 2 else None
            if tag in ("nonnull", "noundef") and len(values) == 1:
                promise = Promises(noundef=True, nonnull=tag == "nonnull")
            elif tag == "align" and isinstance(amount, int) and amount.bit_count() == 1:
                promise = Promises(noundef=True, align=amount)
            elif tag == "dereferenceable" and isinstance(amount, int):
                promise = Promises(noundef=True, dereferenceable=amount)
            else:
                call.flags |= {"effects"} if tag != "ignore" else set()
                continue
            call.operands += (values[0],)
            call.operand_promises += (promise,)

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
        if self.tokens.take("void"):
            return Instruction("ret")
        return Instruction("ret", operands=(self._typed_value()[1],), operand_promises=(self.returned,))

    def _read_unreachable(self) -> Instruction:
        return Instruction("unreachable")
