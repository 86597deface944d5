"""The counterexample to a refinement: what each function did, block by block."""

from ..ir.function import Instruction
from ..results import Counterexample, Trace, Verdict, Witness
from ..solve.ladder import Solver
from .accelerate import Accelerator
from .comparison import Comparison, Pair, compare, last_block
from .machine import Ending, Machine
from .replay import REPLAY_FUEL, ending_of

FIRST_ROWS, LAST_ROWS = 6, 5
MAX_VALUES = 4


class _BlockTracer:
    """Keeps the first and the last blocks of a run, each with its phis and what its branch tested."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._rows: list[list[str]] = []
        self._shown: dict[str, list[Instruction]] = {}
        self._steps = 0

    def _values(self, label: str) -> list[Instruction]:
        if label not in self._shown:
            function = self._machine.program.function
            block = function.blocks[label]
            names = [each.name for each in block.terminator.operands[:1]]
            for name in names:
                source = function.definitions.get(name or "")
                if source is not None and source.block == label and source.op != "phi":
                    names += [each.name for each in source.operands if each.name not in names]
            tested = [function.definitions[name] for name in names if name]
            own = [
                each
                for each in tested
                if each.block == label and each.index >= function.prologue_size * (label == function.entry)
            ]
            wanted = [each for each in dict.fromkeys([*own[:2], *block.phis, *own]) if each.width]
            self._shown[label] = sorted(wanted[:MAX_VALUES], key=lambda each: each.index)
        return self._shown[label]

    def leave(self, source: str, target: str | None) -> None:
        if target is None:
            return
        self._add(source, self._values(source))

    def _add(self, label: str, values: list[Instruction]) -> None:
        machine = self._machine
        cells = []
        for each in values:
            slot = machine.program.slots[str(each.name)]
            text = "poison" if machine.poison[slot] else str(int(machine.bits[slot]))
            cells.append(
                f"{each.name} = { {'0': 'false', '1': 'true'}.get(text, text) if each.width == 1 else text }"
            )
        self._rows.append([label, ", ".join(cells)])
        self._steps += 1
        if len(self._rows) > FIRST_ROWS + LAST_ROWS:
            del self._rows[FIRST_ROWS]

    def table(self, last_words: str) -> Trace:
        machine = self._machine
        if machine.ending is not Ending.ENDLESS:
            label = last_block(machine)
            # A block that was cut short has stale values after that point.
            is_whole = machine.ending is Ending.RETURNED
            ran = [
                each
                for each in self._values(label)
                if is_whole or each.op == "phi" or each.index < machine.undefined_at
            ]
            self._add(label, ran)
        rows = self._rows[:]
        if self._steps > len(rows):
            rows.insert(FIRST_ROWS, ["..."])
        rows += [["..."]] * (machine.ending is Ending.ENDLESS)
        return Trace(["block", "values"], [*rows, ["", last_words]])


def replay_both(pair: Pair, witness: Witness, solver: Solver) -> tuple[Verdict, Counterexample] | Comparison:
    """The verdict that the witness earns, or the two runs if it shows nothing."""
    found = compare(pair, witness, REPLAY_FUEL, skip=Accelerator(solver), observe=_BlockTracer)
    before, after, difference = found.before, found.after, found.difference
    if not found.fails or after is None or difference is None:
        return found
    assert isinstance(before.observer, _BlockTracer) and isinstance(after.observer, _BlockTracer)
    counterexample = Counterexample(
        before.witness(),
        difference.changed,
        difference.original,
        "",
        ending_of(before),
        "accelerated" if before.accelerated or after.accelerated else "stepped",
        before.observer.table(difference.original),
        trace_after=after.observer.table(difference.changed),
        blocks_run=frozenset(before.visits),
    )
    needs_poison = before.world.gave_poison or after.world.gave_poison
    return Verdict.POISON_ONLY if needs_poison else Verdict.REFUTED, counterexample
