"""The meaning of each instruction: its value, when it is undefined, and whether the run goes on."""

from typing import NamedTuple

from ..ir.function import NO_PROMISES, VSCALE, Instruction, Promises
from ..ir.opcodes import BINARY_OPS, CAST_OPS
from ..ir.widths import Width
from ..terms.bits import fits, in_range, is_power_of_two, is_set, signed, to_bit, wrap
from ..terms.term import FALSE, TRUE, ZERO, Term, all_of, any_of, const, eq, ite, pow2
from .arithmetic import binary, cast, compare
from .calls import intrinsic_of, may_not_return
from .conditions import truth_of
from .intrinsics import COMPUTED, WITH_OVERFLOW, compute, overflow_field
from .state import Question, State, Value


class Effect(NamedTuple):
    value: Value | None = None
    undefined: Term = FALSE
    continues: Term = TRUE
    undefined_after: Term = FALSE  # only where it continues


def execute(instruction: Instruction, state: State) -> Effect:
    """Any instruction but a phi, which takes its value from the edge that leads to it."""
    op = instruction.op
    if op in ("call", "invoke", "callbr"):
        return _call(instruction, state)
    operands = [state.operand(operand) for operand in instruction.operands]
    if op in ("br", "switch"):
        return Effect(undefined=operands[0].poison if operands else FALSE)
    if op == "unreachable":
        return Effect(undefined=TRUE)
    if op == "ret":
        may_return = "noreturn" not in state.function.attributes
        return Effect(undefined=_passed(instruction, state)[1] if may_return else TRUE)
    if op in ("load", "store"):
        address = operands[0]
        undefined = address.poison | ~state.ask(Question.ACCESSIBLE, instruction, address.bits)
        if op == "store":
            stops = may_not_return(instruction, state.function)
            return Effect(None, undefined, state.ask(Question.RETURNS, instruction) if stops else TRUE)
        if instruction.width is None:
            return Effect(None, undefined)
        value, broken = _promised(state.unknown(instruction, address.bits), instruction, state)
        return Effect(value, undefined | broken)
    if op == "trips":
        return Effect(Value(state.unknown(instruction).bits))
    if instruction.width is None:
        return Effect()
    if op in ("argument", "global", "alloca"):
        value, broken = _promised(state.unknown(instruction), instruction, state)
        if op != "argument":
            # An address is what the promises say; it is never poison instead.
            return Effect(Value(value.bits), broken | value.poison)
        if instruction.name == VSCALE and instruction.promises.ranges[0] != ((1, 0),):
            broken |= ~is_power_of_two(value.bits)
        return Effect(value, broken)
    value = _pure(instruction, operands, state.width(instruction.width), state)
    return Effect(Value(value.bits, value.poison), value.traps)


def _pure(instruction: Instruction, operands: list[Value], width: Term, state: State) -> Value:
    op, flags = instruction.op, instruction.flags
    if op in BINARY_OPS:
        return binary(op, operands[0], operands[1], width, flags)
    if op in CAST_OPS:
        return cast(op, operands[0], _operand_width(instruction, 0, state), width, flags)
    match op:
        case "icmp":
            (left, right), source = operands, _operand_width(instruction, 0, state)
            poison = left.poison | right.poison
            if "samesign" in flags:
                poison |= ~eq(signed(left.bits, source) < 0, signed(right.bits, source) < 0)
            return Value(to_bit(compare(instruction.detail, left.bits, right.bits, source)), poison)
        case "select":
            condition, then, otherwise = operands
            chosen = is_set(condition.bits)
            poison = condition.poison | ite(chosen, then.poison, otherwise.poison)
            return Value(ite(chosen, then.bits, otherwise.bits), poison)
        case "freeze":
            frozen = operands[0]
            return Value(ite(frozen.poison, state.unknown(instruction, frozen.poison).bits, frozen.bits))
        case "getelementptr":
            return _address(instruction, operands, width, state)
        case "extractvalue":
            pair = state.function.definitions.get(str(instruction.operands[0].value))
            if (
                pair is not None
                and intrinsic_of(pair) in WITH_OVERFLOW
                and pair.operands[0].width is not None
            ):
                left, right = _passed(pair, state)[0]
                source = _operand_width(pair, 0, state)
                return overflow_field(intrinsic_of(pair), instruction.detail[0], left, right, source)
        case "condition":
            holds, fails = truth_of(instruction.detail, state)
            return Value(to_bit(holds), ~holds & ~fails)
        case "enough":
            loop, trips = instruction.detail
            return Value(to_bit(state.iteration(loop) >= state.value(trips).bits))
    return state.unknown(instruction)


def _operand_width(instruction: Instruction, index: int, state: State) -> Term:
    width = instruction.operands[index].width
    assert width is not None
    return state.width(width)


def _address(instruction: Instruction, operands: list[Value], width: Term, state: State) -> Value:
    base, flags = operands[0].bits, instruction.flags
    poison = [operand.poison for operand in operands]
    readings = [True] * bool(flags & {"inbounds", "nusw"}) + [False] * ("nuw" in flags)
    total, totals = ZERO, dict.fromkeys(readings, ZERO)
    moved, addresses = [], []
    for i, (size, scalable) in enumerate(instruction.detail, 1):
        index, source = operands[i].bits, _operand_width(instruction, i, state)
        stride = state.value(VSCALE).bits * size if scalable else const(size)
        narrow = wrap(signed(index, source), width)
        total += narrow * stride
        if instruction.operands[i].value == 0:
            continue
        moved.append(~eq(narrow * stride, 0))
        addresses.append(wrap(base + total, width))
        for is_signed in readings:
            exact = signed(index, source) if is_signed else narrow
            offset = exact * stride
            totals[is_signed] += offset
            cut = exact if is_signed else index
            kept = [fits(part, width, is_signed) for part in (cut, offset, totals[is_signed])]
            poison += [~part for part in (*kept, fits(base + totals[is_signed], width, False))]
    address = wrap(base + total, width)
    if "inbounds" in flags and moved:
        inside = all_of([state.ask(Question.IN_BOUNDS, instruction, base, each) for each in addresses])
        if instruction.null_is_invalid:
            inside &= ~eq(base, 0) & ~eq(address, 0)
        poison.append(any_of(moved) & ~inside)
    return Value(address, any_of(poison))


def _keep(
    value: Value, promises: Promises, width: Width, null_is_invalid: bool, state: State
) -> tuple[Value, Term]:
    """The value, poison where a promise is broken, and when that is undefined behaviour."""
    bits, kept = value.bits, []
    if promises.nonnull or (promises.dereferenceable and null_is_invalid):
        kept.append(~eq(bits, 0))
    if promises.align > 1:
        kept.append(eq(bits % promises.align, 0))
    if size := max(promises.dereferenceable, promises.dereferenceable_or_null):
        kept.append(bits + size < pow2(state.width(width)))
    for union in promises.ranges:
        ends = [(state.literal(low, width), state.literal(high, width)) for low, high in union]
        kept.append(any_of(in_range(bits, low, high, state.width(width)) for low, high in ends))
    poison = value.poison | ~all_of(kept)
    return Value(bits, poison), poison if promises.noundef else FALSE


def _promised(value: Value, instruction: Instruction, state: State) -> tuple[Value, Term]:
    assert instruction.width is not None
    if instruction.promises is NO_PROMISES:
        return value, FALSE
    value, undefined = _keep(
        value, instruction.promises, instruction.width, instruction.null_is_invalid, state
    )
    return Value(value.bits) if instruction.promises.noundef else value, undefined


def _passed(instruction: Instruction, state: State) -> tuple[list[Value], Term]:
    """The operands as a callee or the caller gets them, and when to pass them is undefined behaviour."""
    values, undefined = [state.operand(operand) for operand in instruction.operands], []
    for i, (operand, promises) in enumerate(zip(instruction.operands, instruction.operand_promises)):
        if promises is not NO_PROMISES and operand.width is not None:
            source = state.function.definitions.get(operand.name or "")
            null_is_invalid = source is not None and source.null_is_invalid
            values[i], broken = _keep(values[i], promises, operand.width, null_is_invalid, state)
            undefined.append(broken)
    return values, any_of(undefined)


def _call(instruction: Instruction, state: State) -> Effect:
    name = intrinsic_of(instruction)
    operands, undefined = _passed(instruction, state)
    if name == "assume":
        return Effect(undefined=undefined | operands[0].poison | ~is_set(operands[0].bits))
    continues = TRUE
    if name == "experimental.guard":
        passes = is_set(operands[0].bits)
        return Effect(None, undefined | operands[0].poison, passes & state.ask(Question.RETURNS, instruction))
    never_returns = "noreturn" in instruction.flags or name in (
        "trap",
        "ubsantrap",
        "experimental.deoptimize",
    )
    if may_not_return(instruction, state.function):
        stops = never_returns and instruction.op == "call"
        continues = FALSE if stops else state.ask(Question.RETURNS, instruction)
    elif never_returns and instruction.op == "call":
        undefined = TRUE
    if instruction.width is None:
        return Effect(None, undefined, continues)
    value = None
    if name in COMPUTED and instruction.operands[0].width is not None:
        value = compute(name, operands, _operand_width(instruction, 0, state), state.width(instruction.width))
    for i, argument in enumerate(operands):
        value = argument if f"returned {i}" in instruction.flags else value
    value, broken = _promised(value or state.unknown(instruction), instruction, state)
    if instruction.op == "invoke":
        broken &= ~state.ask(Question.UNWINDS, instruction)
    return Effect(value, undefined, continues, broken)


def branches(instruction: Instruction, state: State) -> dict[str, Term]:
    """For each successor of a terminator, when control passes to it. Exactly one of them holds."""
    labels, op = instruction.labels, instruction.op
    conditions: list[Term]
    if len(set(labels)) < 2:
        return dict.fromkeys(labels, TRUE)
    if op == "br":
        taken = is_set(state.operand(instruction.operands[0]).bits)
        conditions = [taken, ~taken]
    elif op == "switch":
        subject, *cases = (state.operand(operand).bits for operand in instruction.operands)
        conditions = [eq(subject, case) for case in cases]
        conditions.insert(0, ~any_of(conditions))
    elif op == "invoke":
        unwinds = state.ask(Question.UNWINDS, instruction)
        conditions = [~unwinds, unwinds]
    else:
        pick = state.unknown(instruction).bits
        conditions = [eq(pick, i) for i in range(1, len(labels))]
        conditions.insert(0, ~any_of(conditions))
    edges: dict[str, Term] = {}
    for label, condition in zip(labels, conditions):
        edges[label] = edges.get(label, FALSE) | condition
    return edges
