"""The semantics of one instruction, one operator or one test, as a function of arrays.

A value is one array, with `POISON` in the lanes where it has none. A kernel knows no name and no constant,
so few are ever compiled, and one with few inputs is run once on all of them and then kept as a table.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ...ir.function import Function, Instruction, Operand
from ...ir.widths import Width
from ...scev.expr import Expr
from ...semantics.conditions import value_of
from ...semantics.instructions import branches, execute
from ...semantics.judge import judge
from ...semantics.probes import Probe
from ...semantics.state import Question, State, Unsupported, Value
from ...terms import lanes
from ...terms.evaluate import Emitter
from ...terms.operations import SEPARATORS
from ...terms.term import BOOLEAN_OPS, FALSE, TRUE, ZERO, Term, const, ite, maximum, variable, variables

Array = Any
# An iteration's number and `POISON` both index a table, the second from its end.
POISON, MAX_ITERATIONS = -1, 66
NARROW_BITS = 24
MAX_TABLE, MAX_KERNELS = 24_000, 10_000


class Kernel(NamedTuple):
    """`run` takes an array or a number for each input whose position is in `reads`. They index
    `table`, if there is one."""

    run: Callable[..., Array]
    reads: list[int]
    table: Array = None


class Step(NamedTuple):
    """`goes_on` is absent where nothing can go wrong. A branch has a kernel for each successor."""

    goes_on: Kernel | None
    value: Kernel | None
    branches: list[Kernel | None]


def array_type(width: Width | None) -> type:
    return object if isinstance(width, int) and width > NARROW_BITS else np.int64


class _Inputs(State):
    """The inputs are operands, expressions or loops' iteration numbers, and last the result from outside.

    Every question is answered yes: the interpreter has the last word on a run.
    """

    def __init__(
        self, function: Function, leaves: Sequence[Operand | Expr | str], width: Width | None
    ) -> None:
        super().__init__(function)
        self._leaves = leaves
        self.widths = [None if isinstance(leaf, str) else leaf.width for leaf in leaves] + [width]
        self.variables = [variable("input") for _ in self.widths]
        self._is_wide = object in map(array_type, self.widths)

    def _value(self, position: int) -> Value:
        return Value(maximum(self.variables[position], ZERO), self.variables[position] < 0)

    def width(self, width: Width) -> Term:
        assert isinstance(width, int)
        return const(width)

    def operand(self, operand: Operand) -> Value:
        # Two operands that are equal here may differ in the next instruction of this shape.
        position = next(i for i, leaf in enumerate(self._leaves) if leaf is operand)
        return Value(ZERO) if operand.width is None else self._value(position)

    def value(self, name: str) -> Value:
        if not name.isdecimal():
            raise Unsupported(name)
        return self._value(int(name))

    def iteration(self, loop: str) -> Term:
        if loop not in self._leaves:
            raise Unsupported(loop)
        return self.variables[self._leaves.index(loop)]

    def final_iteration(self, loop: str) -> Term:
        raise Unsupported("looking ahead")

    def ran(self, block: str) -> Term:
        raise Unsupported("looking back")

    def unknown(self, instruction: Instruction, *inputs: Term) -> Value:
        return Value(self.variables[-1])

    def undef(self, width: Width) -> Value:
        return Value(ZERO, TRUE)

    def ask(self, question: Question, instruction: Instruction, *inputs: Term) -> Term:
        return FALSE if question is Question.UNWINDS else TRUE

    def kernel(self, output: Term, width: Width | None = None) -> Kernel:
        reads = [i for i, each in enumerate(self.variables) if each in variables(output)]
        kind = bool if output.op in BOOLEAN_OPS else array_type(width)
        run = _compiled(output, [self.variables[i] for i in reads], kind, self._is_wide)
        widths = [self.widths[i] for i in reads]
        sizes = [(1 << width if isinstance(width, int) else MAX_ITERATIONS + 1) + 1 for width in widths]
        if not reads or prod(sizes) > MAX_TABLE:
            return Kernel(run, reads)
        axes = np.ix_(*[np.array([*range(size - 1), POISON]) for size in sizes])
        table = np.broadcast_to(run(*axes), sizes).copy()
        return Kernel(table.__getitem__ if len(reads) == 1 else lambda *inputs: table[inputs], reads, table)

    def value_kernel(self, value: Value, width: Width | None) -> Kernel:
        return self.kernel(ite(value.defined, value.bits, const(POISON)), width)


class _LaneEmitter(Emitter):
    def _expression(self, term: Term) -> str:
        # numpy divides far more slowly than it masks.
        if term.op == "mod" and term.args[1].op == "const" and term.args[1].data.bit_count() == 1:
            return f"{self.names[term.args[0]]} & {term.args[1].data - 1}"
        return super()._expression(term)


def _compiled(output: Term, inputs: list[Term], kind: type, is_wide: bool) -> Callable[..., Array]:
    names = {term: f"x{i}" for i, term in enumerate(inputs)}
    if is_wide:
        emitter = Emitter(names)
    else:
        emitter = _LaneEmitter(names, lanes.LANE_TEMPLATES, SEPARATORS | {"and": " & ", "or": " | "})
    emitter.lines.append(f"return {emitter.source(output)}")
    if not is_wide:
        return emitter.function(", ".join(names.values()), lanes.LANE_HELPERS)
    # Python's integers have no limit, so wide lanes are run one by one.
    each = np.frompyfunc(emitter.function(", ".join(names.values())), len(inputs), 1)
    return lambda *arrays: np.asarray(each(*[np.asarray(array).astype(object) for array in arrays]), kind)


_steps: dict[Hashable, Step] = {}
_kernels: dict[Hashable, Kernel] = {}


def trim_kernels() -> None:
    """Keep memory flat, however many shapes a long hunt meets."""
    if len(_steps) + len(_kernels) > MAX_KERNELS:
        _steps.clear()
        _kernels.clear()


def instruction_step(each: Instruction, function: Function) -> tuple[Step, tuple[Operand, ...]]:
    """The kernels, and the operands that are their inputs."""
    operands, detail = each.operands, each.detail
    if each.op == "extractvalue" and operands[0].name:
        pair = function.definitions[operands[0].name]
        operands, detail = operands + pair.operands, (detail, pair.op, repr(pair.detail))
    elif each.op == "getelementptr":
        detail = (detail, *[operand.value == 0 for operand in operands])
    elif each.labels:
        detail = (detail, *map(each.labels.index, each.labels))
    elif each.op in ("global", "alloca"):
        detail = None
    attributes = function.attributes if each.op in ("call", "invoke", "store") else None
    promises = (each.promises, each.operand_promises, each.null_is_invalid, attributes)
    shape = (each.op, each.width, each.flags, detail, promises, *[operand.width for operand in operands])
    step = _steps.get(shape)
    if step is None:
        state = _Inputs(function, operands, each.width)
        effect = execute(each, state)
        goes_on = ~effect.undefined & ~effect.undefined_after & effect.continues
        conditions = branches(each, state).values() if each.labels else ()
        step = _steps[shape] = Step(
            None if goes_on is TRUE else state.kernel(goes_on),
            effect.value and state.value_kernel(effect.value, each.width),
            [None if condition is TRUE else state.kernel(condition) for condition in conditions],
        )
    return step, operands


def _stand_in(leaves: list[Expr | str], expr: Expr) -> Expr:
    """A name for the next input: its position."""
    leaves.append(expr)
    return Expr("name", (), str(len(leaves) - 1), expr.width)


def operator_kernel(expr: Expr, function: Function) -> Kernel:
    """Its inputs are the operands, and then for a recurrence the iteration's number."""
    shape = (expr.op, expr.width, *[arg.width for arg in expr.args])
    if shape not in _kernels:
        leaves: list[Expr | str] = []
        operator = expr.with_args(tuple([_stand_in(leaves, arg) for arg in expr.args]))
        state = _Inputs(function, leaves + [expr.data] * (expr.op == "rec"), expr.width)
        _kernels[shape] = state.value_kernel(value_of(operator, state), expr.width)
    return _kernels[shape]


def _outline(expr: Expr, inputs: list[Expr | str], is_opened: bool = False) -> Hashable:
    """The shape of a statement down to its values, which go into `inputs` with the loops that it names."""
    if not (is_opened or expr.is_condition):
        inputs.append(expr)
        return expr.width
    data = expr.data
    if expr.op in ("value", "exit-value"):
        inputs.append(Expr("name", (), data, expr.args[0].width))
        data = None
    elif expr.op == "rec":
        inputs.append(data)
        data = None
    elif expr.op in ("count", "multiple"):
        inputs.append(data[0])
        data = (data[1], *data[3:])
    args = [_outline(arg, inputs, expr.op == "flags") for arg in expr.args]
    return (expr.op, expr.width, expr.flags, data, *args)


def _with_stand_ins(expr: Expr, leaves: list[Expr | str], is_opened: bool = False) -> Expr:
    """The statement with a name of its own for each of the inputs that `_outline` lists."""
    if not (is_opened or expr.is_condition):
        return _stand_in(leaves, expr)
    data = expr.data
    if expr.op in ("value", "exit-value"):
        data = _stand_in(leaves, expr.args[0]).data
    elif expr.op in ("rec", "count", "multiple"):
        leaves.append(loop := str(len(leaves)))
        data = (
            loop
            if expr.op == "rec"
            else (loop, data[1])
            if expr.op == "multiple"
            else data._replace(loop=loop)
        )
    args = tuple([_with_stand_ins(arg, leaves, expr.op == "flags") for arg in expr.args])
    return Expr(expr.op, args, data, expr.width, expr.flags)


def probe_kernel(probe: Probe, function: Function) -> tuple[Kernel, list[Expr | str]]:
    """Whether the probe fails with no need of poison. Its inputs are expressions, and loops for their
    iterations' numbers."""
    inputs: list[Expr | str] = []
    whole = probe.given or probe.statement
    shape = (probe.test, _outline(whole, inputs))
    if shape not in _kernels:
        leaves: list[Expr | str] = []
        whole = _with_stand_ins(whole, leaves)
        statement, given = (whole.args[0], whole) if probe.given else (whole, None)
        state = _Inputs(function, leaves, None)
        judgement = judge(replace(probe, statement=statement, given=given, shown_by=None), state)
        _kernels[shape] = state.kernel(judgement.fails & ~judgement.weak)
    return _kernels[shape], inputs
