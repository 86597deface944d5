"""Read types and operands. Globals and constant expressions get definitions in the prologue."""

from abc import ABC, abstractmethod

from ..source import Line
from .function import NO_PROMISES, VSCALE, Instruction, Operand, Promises
from .globals import read_global
from .module import CONSTANT_OPS, Module, Signature, integer_of
from .types import Type, skip_brackets


class OperandReader(ABC):
    def __init__(self, module: Module, signature: Signature) -> None:
        self.module = module
        self.prologue: dict[str, Instruction] = {}
        self.tokens = module.tokens(Line(""))
        # Whether the instruction at hand depends on its function, or adds to the prologue.
        self.is_particular = False
        self.returned = signature.returned.promises
        self.null_is_valid = "null_pointer_is_valid" in signature.attributes.words
        self.vscale_range = signature.attributes.vscale

    @abstractmethod
    def _instruction(self, constant: bool = False) -> Instruction: ...

    def typed(self, op: str, kind: Type, *operands: Operand, promises: Promises = NO_PROMISES) -> Instruction:
        is_pointer = kind.kind == "ptr"
        instruction = Instruction(op, None, kind.width, operands)
        instruction.promises, instruction.is_pointer = promises, is_pointer
        instruction.null_is_invalid = is_pointer and kind.count == 0 and not self.null_is_valid
        return instruction

    def _type(self) -> Type:
        return self.module.read_type(self.tokens)

    def _typed_value(self) -> tuple[Type, Operand]:
        kind = self.module.read_type(self.tokens)
        return kind, self._value(kind)

    def _next_value(self, kind: Type | None = None) -> Operand:
        self.tokens.expect(",")
        return self._value(kind or self._type())

    def _value(self, kind: Type) -> Operand:
        tokens, width = self.tokens, kind.width
        token = tokens.items[tokens.index]
        if token[:1] in ("%", "@") or token in ("poison", "undef"):
            if token[0] == "@" and isinstance(width, int):
                self._global(token, width)
            tokens.index += 1
            return Operand(token, width)
        if width is not None:
            value = 0 if token in ("null", "zeroinitializer") else integer_of(token)
            if value is not None:
                tokens.index += 1
                return Operand(value, width)
            if token.removeprefix("-").isdecimal():
                tokens.number()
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
            expression = self.typed("opaque", kind)
            expression.detail = f"the constant `{token}`"
        expression.name = " ".join(tokens.items[start : tokens.index])
        self.is_particular = True
        self.prologue.setdefault(expression.name, expression)
        return Operand(expression.name, width)

    def _global(self, name: str, width: int) -> None:
        self.is_particular = True
        if name not in self.prologue:
            address = self.prologue[name] = read_global(self.module, name, width)
            for target in address.operands:
                self.tokens.descend()
                self._global(str(target.value), width)
                self.tokens.ascend()
                self.prologue[name] = self.prologue.pop(name)

    def _vscale(self) -> Operand:
        self.is_particular = True
        low, high = self.vscale_range or (1, 0)
        promises = Promises(noundef=True, ranges=(((low, high + 1 if high else 0),),))
        self.prologue.setdefault(VSCALE, Instruction("argument", VSCALE, 64, promises=promises))
        return Operand(VSCALE, 64)

    def _label(self) -> str:
        self.tokens.expect("label")
        return self.tokens.name("a label, such as `%exit`")
