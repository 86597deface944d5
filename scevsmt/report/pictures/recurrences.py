"""The values of a recurrence in the witness, up to where it wraps and a little beyond."""

from dataclasses import dataclass

from ...interpret.trace import Moment, reads_signed
from ...ir.function import Function, Operand
from ...scev.expr import Expr
from ...scev.printing import show
from ...semantics.conditions import value_of
from ...semantics.flags import RECURRENCE_READINGS, flags_hold, recurrence_at
from ...terms.bits import view
from ...terms.term import FALSE, TRUE, const
from .experiment import MAX_WIDTH, Experiment

MAX_ITERATIONS = 64
# A recurrence of higher degree is searched for its wrap this far.
MAX_SEARCHED = 1024


@dataclass(frozen=True)
class RecurrenceRun:
    """Its `values` in `iterations`, and the `exact` ones, which never wrap. The run ends in `last`."""

    caption: str
    name: str
    width: int
    is_signed: bool
    iterations: list[int]
    values: list[int]
    exact: list[int]
    wraps_at: int
    flag: str | None
    last: int | None
    kind = "recurrence"


def _leaf(operand: Operand) -> Expr:
    return Expr("name" if operand.name else "const", data=operand.value, width=operand.width)


def _counters(function: Function, header: str) -> list[Expr]:
    """The phis of a loop that add the same amount in each iteration."""
    loop, found = function.flow.loops[header], []
    for phi in function.blocks[header].phis:
        if len(phi.operands) != 2 or phi.width is None:
            continue
        start, back = phi.operands[:: -1 if phi.labels[0] in loop.blocks else 1]
        step = function.definitions.get(back.name or "")
        others = (
            [each for each in step.operands if each.name != phi.name] if step and step.op == "add" else []
        )
        if len(others) == 1 and not {start.value, others[0].value} & {"poison", "undef"}:
            amount = function.definitions.get(others[0].name or "")
            if amount is None or amount.block not in loop.blocks:
                found.append(Expr("rec", (_leaf(start), _leaf(others[0])), header, phi.width))
    return found


def _first_wrap(recurrence: Expr, moment: Moment, flag: str, through: int) -> int | None:
    operands = [value_of(arg, moment).bits for arg in recurrence.args]
    flagged, width = recurrence.with_flags(frozenset({flag})), moment.width(recurrence.known_width)

    def wraps(k: int) -> bool:
        return flags_hold(flagged, operands, width, const(k)).total is FALSE

    if len(operands) > 2:
        return next(filter(wraps, range(min(through, MAX_SEARCHED) + 1)), None)
    # A straight line that has left the range stays outside it.
    low, high = 0, through
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if wraps(middle) else (middle + 1, high)
    return low if wraps(low) else None


def _recurrence_run(recurrence: Expr, moment: Moment, is_signed: bool, ahead: int) -> RecurrenceRun | None:
    """`ahead` is how many values the run computes beyond those of its iterations."""
    activation = moment.snapshot.activations.get(recurrence.data)
    operands, width = [value_of(arg, moment) for arg in recurrence.args], moment.width(recurrence.known_width)
    if activation is None or width.data > MAX_WIDTH or any(each.defined is not TRUE for each in operands):
        return None
    last = activation.count
    through = 2 << width.data if last is None else last + ahead
    counts_down = any(step.op == "const" and step.data < 0 for step in recurrence.args[1:])
    flags = sorted(recurrence.flags) or ["nsw" if is_signed else "nusw" if counts_down else "nuw"]
    wraps = [(k, flag) for flag in flags if (k := _first_wrap(recurrence, moment, flag, through)) is not None]
    if not wraps:
        return None
    wraps_at, flag = min(wraps)
    readings = RECURRENCE_READINGS.get(flag, (False, True))
    read = [view(each.bits, width, readings[index > 0]) for index, each in enumerate(operands)]
    end = wraps_at + max(2, wraps_at // 3)
    iterations = sorted({*range(0, end, -(-end // MAX_ITERATIONS)), wraps_at - 1, wraps_at, end})
    exact = [recurrence_at(read, const(k)).data for k in iterations]
    values = [view(const(each % (1 << width.data)), width, readings[0]).data for each in exact]
    name, stated = show(recurrence), flag if recurrence.flags else None
    concrete = ",+,".join(str(each.data) for each in read)
    caption = f"In a witness at i{width.data}, the recurrence is {{{concrete}}}. "
    is_late = last is not None and wraps_at > last
    caption += f"It wraps in iteration {wraps_at}{', just after the last that runs' * is_late}."
    return RecurrenceRun(
        caption, name, width.data, readings[0], iterations, values, exact, wraps_at, stated, last
    )


def recurrence_run(experiment: Experiment) -> RecurrenceRun | None:
    """The first recurrence that wraps: of the claim, of an exit test, or else a counter of the function."""
    machine, function = experiment.replay(), experiment.program.function
    if machine.failure is None:
        return None
    probe = machine.failure.probe
    exprs = [probe.statement, *[each.detail for each in function.instructions() if each.op == "condition"]]
    candidates = [(part, 0) for expr in exprs for part in reversed(expr.walk()) if part.op == "rec"]
    loop = function.flow.innermost[probe.point.block]
    candidates += [(counter, 1) for counter in _counters(function, loop.header)] if loop else []
    moment, is_signed = Moment(machine, machine.failure.snapshot), reads_signed(machine, probe)
    runs = (_recurrence_run(recurrence, moment, is_signed, ahead) for recurrence, ahead in candidates)
    return next(filter(None, runs), None)
