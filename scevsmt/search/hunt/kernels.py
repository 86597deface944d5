"""The terms of an instruction or a probe, compiled for arrays. All that have one shape share the code."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ir.function import Function, Instruction
from ...ir.widths import Width
from ...scev.expr import Expr
from ...semantics.instructions import branches, execute
from ...semantics.judge import judge
from ...semantics.probes import Probe
from ...semantics.state import Question, State, Unsupported, Value
from ...terms import lanes
from ...terms.bits import wrap
from ...terms.evaluate import Emitter
from ...terms.operations import SEPARATORS
from ...terms.term import BOOLEAN_OPS, FALSE, TRUE, ZERO, Term, const, flag, variable, variables

MAX_KERNELS = 20_000
# What a kernel reads: `bits`, `poison`, `iteration` or `outside` of a name, or a `literal`.
Key = tuple[str, Any]
_TEMPLATES = lanes.LANE_TEMPLATES | {"smod": "(({0} + ({1} >> 1)) & ({1} - 1)) - ({1} >> 1)"}


class Kernel(NamedTuple):
    """`run` takes an array for each of `reads`, which are roles of the leaves at those positions.
    It gives one for each output, or `None` for one that is plainly false."""

    run: Callable[..., Sequence[Any]]
    reads: list[tuple[str, int]]


_kernels: dict[Hashable, Kernel] = {}


class _Inputs(State):
    """Every question is answered yes: the interpreter has the last word on a run."""

    def __init__(self, function: Function, leaves: list[Any], opens_literals: bool) -> None:
        super().__init__(function)
        self._leaves, self._opens_literals = leaves, opens_literals
        self.variables: dict[tuple[str, int], Term] = {}

    def _read(self, role: str, leaf: object) -> Term:
        if leaf not in self._leaves:
            raise Unsupported(str(leaf))
        make = flag if role == "poison" else variable
        return self.variables.setdefault((role, self._leaves.index(leaf)), make(role))

    def width(self, width: Width) -> Term:
        assert isinstance(width, int)
        return const(width)

    def literal(self, value: int, width: Width) -> Term:
        return wrap(self._read("literal", value) if self._opens_literals else const(value), self.width(width))

    def value(self, name: str) -> Value:
        return Value(self._read("bits", name), self._read("poison", name))

    def iteration(self, loop: str) -> Term:
        return self._read("iteration", loop)

    def final_iteration(self, loop: str) -> Term:
        raise Unsupported("looking ahead")

    def ran(self, block: str) -> Term:
        return FALSE

    def unknown(self, instruction: Instruction, *inputs: Term) -> Value:
        return Value(self._read("outside", instruction.name))

    def undef(self, width: Width) -> Value:
        return Value(ZERO, TRUE)

    def ask(self, question: Question, instruction: Instruction, *inputs: Term) -> Term:
        return FALSE if question is Question.UNWINDS else TRUE


class _LaneEmitter(Emitter):
    def _expression(self, term: Term) -> str:
        # numpy divides far more slowly than it masks.
        if term.op == "mod" and term.args[1].op == "const" and term.args[1].data.bit_count() == 1:
            return f"{self.names[term.args[0]]} & {term.args[1].data - 1}"
        return super()._expression(term)


def _compiled(outputs: list[Term], state: _Inputs, is_wide: bool) -> Kernel:
    used = frozenset().union(*map(variables, outputs))
    reads = {key: term for key, term in state.variables.items() if term in used}
    names = {term: f"x{i}" for i, term in enumerate(reads.values())}
    is_wide &= bool(names)
    parameters = ", ".join(names.values())
    if is_wide:
        emitter = Emitter(names)
    else:
        emitter = _LaneEmitter(names, _TEMPLATES, SEPARATORS | {"and": " & ", "or": " | "})
    sources = ["None" if term is FALSE else emitter.source(term) for term in outputs]
    emitter.lines.append(f"return {', '.join(sources)},")
    if not is_wide:
        return Kernel(emitter.function(parameters, lanes.LANE_HELPERS), list(reads))
    # Python's integers have no limit, so wide lanes are run one by one.
    scalar = emitter.function(parameters)
    each = np.frompyfunc(lambda *values: (*scalar(*values), None), len(names), len(outputs) + 1)
    types = [None if term is FALSE else bool if term.op in BOOLEAN_OPS else object for term in outputs]

    def run(*arrays: Any) -> list[Any]:
        columns = each(*[np.asarray(array, object) for array in arrays])
        return [kind and np.asarray(column, kind) for column, kind in zip(columns, types)]

    return Kernel(run, list(reads))


def _remember(shape: Hashable, kernel: Kernel) -> Kernel:
    if len(_kernels) >= MAX_KERNELS:
        _kernels.clear()
    _kernels[shape] = kernel
    return kernel


def _position(leaf: object, leaves: list[Any]) -> int:
    if leaf not in leaves:
        leaves.append(leaf)
    return leaves.index(leaf)


def _instruction_shape(each: Instruction, function: Function, leaves: list[Any]) -> Hashable:
    operands = [(_position(o.value, leaves), o.width) if o.name else o for o in each.operands]
    shape: list[Hashable] = [each.op, each.width, each.flags, repr(each.detail), *operands]
    shape += [
        each.promises,
        each.operand_promises,
        each.null_is_invalid,
        *map(each.labels.index, each.labels),
    ]
    if each.op == "extractvalue" and each.operands[0].name:
        shape.append(_instruction_shape(function.definitions[each.operands[0].name], function, leaves))
    return tuple(shape)


def instruction_kernel(each: Instruction, function: Function, is_wide: bool) -> tuple[Kernel, list[Any]]:
    """Outputs: whether the run goes wrong here, then each branch's condition, or else bits and poison."""
    leaves = [each.name]
    shape = (is_wide, function.attributes, _instruction_shape(each, function, leaves))
    if kernel := _kernels.get(shape):
        return kernel, leaves
    state = _Inputs(function, leaves, opens_literals=False)
    effect = execute(each, state)
    outputs = [effect.undefined | effect.undefined_after | ~effect.continues]
    outputs += branches(each, state).values() if each.labels else effect.value[:2] if effect.value else ()
    return _remember(shape, _compiled(outputs, state, is_wide)), leaves


def _expr_shape(expr: Expr, leaves: list[Any]) -> Hashable:
    data = expr.data
    if expr.op in ("count", "multiple"):
        data = (_position(data[0], leaves), data[1], *data[3:])
    elif expr.op in ("name", "const", "rec", "value", "exit-value"):
        data = _position(data, leaves)
    return (expr.op, expr.width, expr.flags, data, *[_expr_shape(arg, leaves) for arg in expr.args])


def probe_kernel(probe: Probe, function: Function, is_wide: bool) -> tuple[Kernel, list[Any]]:
    """The output is whether the probe fails with no need of poison."""
    leaves: list[Any] = [probe.shown_by]
    exprs = [_expr_shape(each, leaves) for each in probe.expressions()]
    shape = (is_wide, probe.test, probe.shown_by is None, *exprs)
    if kernel := _kernels.get(shape):
        return kernel, leaves
    state = _Inputs(function, leaves, opens_literals=True)
    judgement = judge(probe, state)
    return _remember(shape, _compiled([judgement.fails & ~judgement.weak], state, is_wide)), leaves
