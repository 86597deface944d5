"""The table that shows a failing run."""

from dataclasses import dataclass

from ..ir.flow import Loop
from ..ir.function import Instruction
from ..ir.widths import Width
from ..results import Trace
from ..scev.expr import Expr
from ..scev.printing import show
from ..semantics.conditions import value_of
from ..semantics.probes import Probe
from ..semantics.state import Question, State, Unsupported, Value
from ..terms.term import TRUE, Term, const, truth
from .machine import Ending, Machine, Snapshot

MAX_ROWS = 8
MAX_COLUMNS = 6


class Moment(State):
    """A snapshot as a state. All its terms are constants."""

    def __init__(self, machine: Machine, snapshot: Snapshot) -> None:
        super().__init__(machine.program.function)
        self._program, self.snapshot = machine.program, snapshot

    def width(self, width: Width) -> Term:
        return const(self._program.bits(width))

    def value(self, name: str) -> Value:
        slot = self._program.slots[name]
        return Value(const(int(self.snapshot.bits[slot])), truth(self.snapshot.poison[slot]))

    def iteration(self, loop: str) -> Term:
        return const(self.snapshot.iterations[self._program.loop_slots[loop]])

    def final_iteration(self, loop: str) -> Term:
        count = self.snapshot.activations[loop].count
        return const(4 * self._program.periods[1] if count is None else count)

    def ran(self, block: str) -> Term:
        loop, visits = self.function.flow.innermost[block], self.snapshot.visits
        return truth(visits.get(block, 0) >= (visits.get(loop.header, 1) if loop else 1))

    def unknown(self, instruction: Instruction, *inputs: Term) -> Value:
        raise Unsupported("a snapshot runs no instruction")

    def undef(self, width: Width) -> Value:
        raise Unsupported("`undef`")

    def ask(self, question: Question, instruction: Instruction, *inputs: Term) -> Term:
        raise Unsupported("a snapshot runs no instruction")


def spell(value: Value, width: int = 0, signed: bool = False) -> str:
    """A constant value. With its width, an i1 is a truth value and a `signed` one shows both readings."""
    if value.traps is TRUE or value.poison is TRUE:
        return "division by zero" if value.traps is TRUE else "poison"
    bits = value.bits.data
    return f"{bits} ({bits - (1 << width)})" if signed and width > 1 and bits >> (width - 1) else str(bits)


def reads_signed(machine: Machine, probe: Probe) -> bool:
    """Whether anything in sight reads values as signed, so that a reader wants that reading too."""
    instructions = machine.program.function.instructions()
    exprs = [*probe.expressions(), *[each.detail for each in instructions if each.op == "condition"]]
    parts = [part for expr in exprs for part in expr.walk()]
    return any(
        part.op in ("smin", "smax", "sext")
        or "nsw" in part.flags
        or (part.op == "compare" and part.data[0] == "s")
        for part in parts
    ) or any(each.op == "icmp" and each.detail[0] == "s" for each in instructions)


@dataclass(frozen=True, eq=False)
class _Row:
    k: int
    snapshot: Snapshot
    remark: str


class Tracer:
    """Records the iterations of the activation in which the probe fails."""

    def __init__(self, machine: Machine, probe: Probe) -> None:
        self._machine, self._probe = machine, probe
        flow = machine.program.function.flow
        self._loop: Loop | None = flow.innermost[probe.point.block]
        if probe.statement.op in ("count", "multiple"):
            self._loop = flow.loops[probe.statement.data[0]]
        self._rows: list[_Row] = []
        self._failed_at: int | None = None
        self._done = False

    def leave(self, source: str, target: str | None) -> None:
        machine, loop = self._machine, self._loop
        if (
            loop is None
            or self._done
            or source not in loop.blocks
            or (target in loop.blocks and target != loop.header)
        ):
            return
        k = machine.iterations[machine.program.loop_slots[loop.header]]
        if self._failed_at is None and machine.failure is not None and machine.failure.probe is self._probe:
            self._failed_at = k
        remark = (
            "" if target == loop.header else f"leaves to {target}" if target else "the call does not return"
        )
        if loop.header in machine.program.open_loops and target is not None:
            remark = ""
        near = range(0) if self._failed_at is None else range(self._failed_at - 1, self._failed_at + 1)
        spare = [row for row in self._rows[3:] if row.k not in near]
        has_jumped = bool(self._rows) and self._rows[-1].k + 1 != k
        for row in spare if has_jumped else spare[: len(self._rows) >= MAX_ROWS]:
            self._rows.remove(row)
        self._rows.append(_Row(k, machine.snapshot(), remark))
        if target != loop.header:
            self._done = self._failed_at is not None
            self._rows = self._rows if self._done else []

    def _columns(self) -> list[Instruction | Expr]:
        """What the claim mentions, then what decides the exits, in the order of the code."""
        function, loop = self._machine.program.function, self._loop
        statement = self._probe.statement
        parts = [part for expr in self._probe.expressions() for part in expr.walk()]
        wanted = [statement.data] if statement.op in ("value", "exit-value") else []
        wanted += [self._probe.shown_by, *[part.data for part in parts if part.op == "name"]]
        for label in loop.exiting if loop else ():
            wanted += [operand.name for operand in function.blocks[label].terminator.operands[:1]]
        found: list[Instruction] = []
        for name in wanted:
            each = function.definitions.get(name or "")
            if each is not None and each not in found and (loop is None or each.block in loop.blocks):
                found.append(each)
                wanted += [operand.name for operand in each.operands]
                parts += each.detail.walk() if each.op == "condition" else []
        shown = [each for each in found if each.width and each.op not in ("argument", "condition", "enough")]
        shown = [each for each in shown if each.block in function.flow.rank]
        recurrences = [
            part.without_flags() for part in parts if part.op == "rec" and loop and part.data == loop.header
        ]
        shown = sorted(shown[:MAX_COLUMNS], key=lambda each: (function.flow.rank[each.block], each.index))
        return [*shown, *list(dict.fromkeys(recurrences))[: max(MAX_COLUMNS - len(shown), 1)]]

    def _cell(self, column: Instruction | Expr, moment: Moment, signed: bool) -> str:
        assert column.width is not None
        width = self._machine.program.bits(column.width)
        if isinstance(column, Expr):
            return spell(value_of(column, moment), width, signed)
        if moment.ran(column.block) is not TRUE:
            return "-"
        text = spell(moment.value(str(column.name)), width, signed)
        return {"0": "false", "1": "true"}.get(text, text) if column.op == "icmp" else text

    def table(self) -> Trace:
        machine, columns = self._machine, self._columns()
        assert machine.failure is not None
        signed = reads_signed(machine, self._probe)
        names = [show(column) if isinstance(column, Expr) else str(column.name) for column in columns]
        if not self._rows:
            moment = Moment(machine, machine.failure.snapshot)
            return Trace(
                names, [[self._cell(column, moment, signed) for column in columns]] if columns else []
            )
        rows: list[list[str]] = []
        for previous, row in zip([None, *self._rows], self._rows):
            if previous is not None and row.k > previous.k + 1:
                rows.append(["..."])
            moment = Moment(machine, row.snapshot)
            fails = row.k == self._failed_at and self._probe.statement.op not in ("count", "multiple")
            remark = ", ".join(filter(None, ["the claim fails" * fails, row.remark]))
            rows.append([str(row.k), *[self._cell(column, moment, signed) for column in columns], remark])
        if machine.ending is Ending.ENDLESS and not self._done:
            rows.append(["..."])
        return Trace(["k", *names, ""], rows)
