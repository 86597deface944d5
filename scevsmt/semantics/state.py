"""What the semantics needs to know about a moment of a run, whether concrete or symbolic."""

from abc import ABC, abstractmethod
from enum import Enum
from typing import NamedTuple

from ..ir.function import Function, Instruction, Operand
from ..ir.widths import Width
from ..scev.expr import Expr
from ..terms.bits import wrap
from ..terms.term import FALSE, TRUE, ZERO, Term, const


class Unsupported(Exception):
    """Something that is not modelled. The message names it."""


class Value(NamedTuple):
    """`bits` mean nothing where the value is poison, or where computing it `traps`. Only an
    expression traps: an instruction that would is undefined behaviour."""

    bits: Term
    poison: Term = FALSE
    traps: Term = FALSE

    @property
    def defined(self) -> Term:
        return ~self.poison & ~self.traps


class Question(Enum):
    """What the instruction's operands do not settle."""

    RETURNS = "returns"
    UNWINDS = "unwinds"
    IN_BOUNDS = "in bounds"
    ACCESSIBLE = "accessible"


class State(ABC):
    def __init__(self, function: Function) -> None:
        self.function = function
        self.evaluated: dict[Expr, Value] = {}

    @abstractmethod
    def width(self, width: Width) -> Term: ...

    @abstractmethod
    def value(self, name: str) -> Value:
        """The latest value of an instruction."""

    @abstractmethod
    def iteration(self, loop: str) -> Term:
        """The backedges taken so far in the loop's latest activation."""

    @abstractmethod
    def final_iteration(self, loop: str) -> Term:
        """The backedges that the activation will have taken in the end; past every bound if it never ends."""

    @abstractmethod
    def ran(self, block: str) -> Term:
        """Whether the block has run in the current iteration of its loop."""

    @abstractmethod
    def unknown(self, instruction: Instruction, *inputs: Term) -> Value:
        """A result from outside: an argument, a load, a call, a freeze, or what is not modelled."""

    @abstractmethod
    def undef(self, width: Width) -> Value: ...

    @abstractmethod
    def ask(self, question: Question, instruction: Instruction, *inputs: Term) -> Term: ...

    def literal(self, value: int, width: Width) -> Term:
        return wrap(const(value), self.width(width))

    def operand(self, operand: Operand) -> Value:
        if operand.width is None:
            return Value(ZERO)
        if isinstance(operand.value, int):
            return Value(self.literal(operand.value, operand.width))
        if operand.value == "poison":
            return Value(ZERO, TRUE)
        return self.undef(operand.width) if operand.value == "undef" else self.value(operand.value)
