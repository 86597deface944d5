"""Run a witness, and say what the claim got wrong. Every counterexample is made here."""

from math import prod

from ..results import Counterexample, Verdict, Witness
from ..scev.expr import Expr
from ..scev.printing import show
from ..semantics.conditions import truth_of, value_of
from ..semantics.expansion import describe_failure
from ..semantics.flags import RECURRENCE_READINGS, flags_hold
from ..semantics.probes import Probe
from ..solve.ladder import Solver
from ..terms.operations import choose
from ..terms.term import FALSE, TRUE
from .accelerate import Accelerator
from .bounds import BOUNDS, broken_bound
from .machine import Ending, Failure, Machine, run
from .program import Program
from .trace import Moment, Tracer, reads_signed, spell

REPLAY_FUEL = 400_000
_RING = ("add", "sub", "mul", "rec")


def replay(program: Program, witness: Witness, solver: Solver) -> tuple[Verdict, Counterexample] | Machine:
    """The verdict that the witness earns, or the run itself if it shows nothing."""
    skip = Accelerator(solver)
    machine = run(program, witness, REPLAY_FUEL, skip=skip)
    failure = machine.failure
    if failure is None or machine.ending is None or not machine.ending.is_valid:
        return machine
    machine = run(program, witness, REPLAY_FUEL, skip=skip, observe=lambda each: Tracer(each, failure.probe))
    assert isinstance(machine.observer, Tracer) and machine.failure is not None
    moment = Moment(machine, machine.failure.snapshot)
    claimed, actual, because = _Account(moment, reads_signed(machine, failure.probe)).of(failure.probe)
    counterexample = Counterexample(
        machine.witness(),
        claimed,
        actual,
        because,
        ending_of(machine),
        "accelerated" if machine.accelerated else "stepped",
        machine.observer.table(),
        _notes(machine, failure),
        blocks_run=frozenset(machine.visits),
    )
    return (
        Verdict.POISON_ONLY if failure.weak or machine.world.gave_poison else Verdict.REFUTED,
        counterexample,
    )


def ending_of(machine: Machine) -> str:
    if machine.ending is Ending.STOPPED:
        return f"{machine.reason} does not return"
    return "never ends" if machine.ending is Ending.ENDLESS else "returns"


def _notes(machine: Machine, failure: Failure) -> list[str]:
    probe, notes = failure.probe, []
    if probe.test == "subsets":
        notes.append("The whole does not wrap; only some order or bracketing of the operands does.")
    if probe.test == "bound" and machine.ending is Ending.STOPPED:
        notes.append("The run passes the count and then leaves through a call.")
    if probe.shown_by is not None:
        notes.append(f"{probe.shown_by} has this expression, and is not poison there.")
    elif probe.excuses and failure.weak:
        notes.append("It fails only where the loop's phi is poison.")
    return notes


class _Account:
    """What the claim says, what really happens, and why, at the moment of a failure."""

    def __init__(self, moment: Moment, signed: bool) -> None:
        self._moment, self._signed = moment, signed

    def of(self, probe: Probe) -> tuple[str, str, str]:
        statement, moment = probe.statement, self._moment
        if statement.op == "expandable":
            return "safe to compute", describe_failure(statement, moment), ""
        if statement.op in ("count", "multiple"):
            taken = moment.snapshot.activations[statement.data[0]].count
            if statement.op == "multiple":
                return str(statement.data[1]), str((taken or 0) + 1), ""
            return (
                self._spell(statement.args[0]),
                "unbounded" if taken is None else str(taken),
                self._why(statement),
            )
        if statement.op in ("value", "exit-value"):
            actual = (
                self._spell(statement.args[1])
                if probe.test == "would-be"
                else spell(moment.value(statement.data))
            )
            return self._spell(statement.args[0]), actual, self._why(statement)
        if probe.test == "holds" and (bound := broken_bound(statement, moment)):
            address, limit = bound.args
            claimed = f"{show(address)} is {BOUNDS[bound.data]} {self._spell(limit)}"
            return claimed, self._spell(address), self._why(bound)
        return self._condition(statement)

    def _condition(self, condition: Expr) -> tuple[str, str, str]:
        moment, args = self._moment, condition.args
        if condition.op == "implies":
            return self._condition(args[1])
        if condition.op == "all":
            return self._condition(next(arg for arg in args if truth_of(arg, moment).true is FALSE))
        if condition.op == "flags":
            return self._flags(args[0])
        if condition.op == "in":
            return show(condition).rpartition(" in ")[2], self._spell(args[0]), self._why(condition)
        if condition.op == "compare" and condition.data == "eq":
            return self._spell(args[0]), self._spell(args[1]), self._why(condition)
        leaves = [
            arg for part in condition.walk() if part.is_condition for arg in part.args if not arg.is_condition
        ]
        shown = [
            f"{show(leaf)} = {self._spell(leaf, self._signed)}" for leaf in dict.fromkeys(leaves) if leaf.args
        ]
        actual = "false" if truth_of(condition, moment).false is TRUE else "undefined"
        return "true", actual, self._why(condition) or " and ".join(shown[:3])

    def _flags(self, expr: Expr) -> tuple[str, str, str]:
        moment = self._moment
        operands = [value_of(arg, moment).bits for arg in expr.args]
        width = moment.width(expr.known_width)
        for k in (
            (moment.iteration(expr.data), moment.final_iteration(expr.data)) if expr.op == "rec" else (None,)
        ):
            for flag in sorted(expr.flags):
                if flags_hold(expr.with_flags(frozenset({flag})), operands, width, k).every_subset is FALSE:
                    readings = RECURRENCE_READINGS.get(flag, (False, True))
                    first, *rest = (self._read(arg, readings[i > 0]) for i, arg in enumerate(expr.args))
                    if k is not None:
                        terms = [f"{choose(k.data, i)} * {value}" for i, value in enumerate(rest, 1)]
                        sum_text = f"in iteration {k.data} it is {' + '.join([str(first), *terms])}"
                        total = first + sum(choose(k.data, i) * value for i, value in enumerate(rest, 1))
                        return f"<{flag}>", "wraps", f"{sum_text} = {total}"
                    sign = {"add": " + ", "sub": " - ", "mul": " * ", "shl": " shl "}[expr.op]
                    return (
                        f"<{flag}>",
                        "wraps",
                        f"it is {sign.join(map(str, [first, *rest]))} in i{width.data}",
                    )
        return "its flags hold", "undefined", self._why(expr)

    def _spell(self, expr: Expr, signed: bool = False) -> str:
        return spell(value_of(expr, self._moment), self._moment.width(expr.known_width).data, signed)

    def _read(self, expr: Expr, signed: bool) -> int:
        bits, width = value_of(expr, self._moment).bits.data, self._moment.width(expr.known_width).data
        return int(bits - (bits >> (width - 1) << width) if signed else bits)

    def _exact(self, expr: Expr, signed: bool) -> int:
        """The value with no wrapping, where a negative literal means what it says."""
        if expr.op not in _RING:
            return self._read(expr, signed or (expr.op == "const" and expr.data < 0))
        parts = [self._exact(arg, signed) for arg in expr.args]
        if expr.op == "rec":
            return sum(
                part * choose(self._moment.iteration(expr.data).data, i) for i, part in enumerate(parts)
            )
        return prod(parts) if expr.op == "mul" else sum(parts) if expr.op == "add" else parts[0] - parts[1]

    def _why(self, statement: Expr) -> str:
        """The first thing in the claim that has no value, or else the wrap that is most likely at fault."""
        parts = statement.walk()
        for part in parts:
            if not part.is_condition and value_of(part, self._moment).defined is FALSE:
                traps = value_of(part, self._moment).traps is TRUE
                return f"{show(part)} {'divides by zero' if traps else 'is poison'}"
        for user in sorted(parts, key=lambda part: part.op not in ("udiv", "urem")):
            for part in user.args if user.op not in _RING else ():
                if part.op in _RING:
                    signed = user.op in ("smin", "smax", "sext") or (
                        user.op == "compare" and user.data[0] == "s"
                    )
                    wrapped = self._read(part, signed)
                    exact = self._exact(part, signed or (self._signed and user.op not in ("zext", "compare")))
                    if exact != wrapped:
                        return f"{show(part)} = {exact} wraps to {wrapped}"
        return ""
