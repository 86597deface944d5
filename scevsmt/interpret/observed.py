"""Worlds that see what a function does to the rest of the program: its calls, and its memory.

The original's world records. The changed function's world gives the same answers, and stops the run at the
first thing that the record does not allow.
"""

from dataclasses import dataclass, replace

from ..ir.function import Function, Instruction
from ..results import Witness
from ..semantics.calls import intrinsic_of
from .memory import Byte, Unmodelled
from .program import is_observable
from .reach import Reach
from .world import Answer, Improviser, World

# A callee with one of these may not see all of memory, so a store can move across it.
_LIMITED_MEMORY = frozenset(
    {"memory", "writeonly", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"}
)
# A pass may change when these fire, or whether they are called at all.
_OPTIONAL = frozenset({"experimental.guard", "experimental.deoptimize", "experimental.widenable.condition"})


class Differs(Exception):
    """The changed function did `changed` where the original did `original`. `place` is the address of
    the byte that differs, if one does."""

    def __init__(
        self, changed: str, original: str, is_poison: bool = False, place: int | None = None
    ) -> None:
        self.changed, self.original, self.is_poison, self.place = changed, original, is_poison, place


@dataclass
class Call:
    """`writes` are those since the last call that sees memory, or nothing if this one does not."""

    instruction: Instruction
    arguments: list[int | None]
    writes: dict[int, Byte] | None = None
    answer: Answer = (0, True)

    @property
    def callee(self) -> str | None:
        """Nothing for an indirect call, whose last argument is its target."""
        return None if self.instruction.detail.startswith("%") else str(self.instruction.detail)

    def __str__(self) -> str:
        shown = [
            "..." if operand.width is None else "poison" if value is None else str(value)
            for operand, value in zip(self.instruction.operands, self.arguments)
        ]
        target = self.callee or f"the function at {shown.pop()}"
        return f"calls {target}({', '.join(shown)})"


def _call(instruction: Instruction, operands: list[Answer], caller: Function) -> Call:
    if instruction.detail == caller.name:
        raise Unmodelled("the function's call of itself, which a pass may inline")
    if intrinsic_of(instruction) in _OPTIONAL or "allockind" in instruction.flags:
        raise Unmodelled(f"{instruction.detail}, which a pass may remove")
    return Call(instruction, [None if poison else bits for bits, poison in operands])


def _is_pure_call(instruction: Instruction) -> bool:
    is_call = instruction.op in ("call", "invoke") and not intrinsic_of(instruction)
    return is_call and not is_observable(instruction)


class Recorder(World):
    def __init__(self, function: Function, witness: Witness, improviser: Improviser) -> None:
        super().__init__(function, witness, improviser)
        self.calls: list[Call] = []
        # A callee that only reads is a constant function, so that its calls can be merged or moved.
        self.constants: dict[str, Answer] = {}
        self.follower: Follower | None = None

    def call(self, instruction: Instruction, operands: list[Answer]) -> None:
        self.calls.append(_call(instruction, operands, self.function))
        if not instruction.flags & _LIMITED_MEMORY:
            self.calls[-1].writes = self.memory.take_recent()

    def unknown(self, instruction: Instruction, width: int, *inputs: int) -> Answer:
        if (instruction.op == "freeze" and inputs[0]) or intrinsic_of(instruction) in _OPTIONAL:
            raise Unmodelled("a choice that the original function is free to make")
        if _is_pure_call(instruction):
            if instruction.detail not in self.constants:
                self.constants[instruction.detail] = super().unknown(instruction, width)
            return self.note_answer(instruction, self.constants[instruction.detail], is_constant=True)
        answer = super().unknown(instruction, width, *inputs)
        if is_observable(instruction):
            self.calls[-1].answer = answer
        return answer

    def unwinds(self, instruction: Instruction) -> bool:
        if "noreturn" in instruction.flags:
            raise Unmodelled("an exception")
        return False

    def witness(self) -> Witness:
        own = super().witness()
        if self.follower is None:
            return own
        other, definitions = self.follower.witness(), self.follower.function.definitions
        frozen = {name: values for name, values in other.choices.items() if definitions[name].op == "freeze"}
        return replace(
            own,
            inputs=own.inputs | other.inputs,
            choices=frozen | own.choices,
            memory=own.memory | other.memory,
        )


class Follower(World):
    """`ending` says what the original did after its last call, or is nothing if it may make more.
    Unless `keeps_stack`, the two functions' allocas do not correspond."""

    def __init__(
        self,
        function: Function,
        record: Recorder,
        improviser: Improviser,
        ending: str | None,
        keeps_stack: bool,
    ) -> None:
        inputs = {name: value for name, value in record.inputs.items() if name in function.definitions}
        super().__init__(function, replace(record.given, inputs=record.given.inputs | inputs), improviser)
        self.memory = record.memory.successor()
        self._record, self._ending, self._keeps_stack = record, ending, keeps_stack
        self._expected: dict[int, Byte] = {}
        self._actual: dict[int, Byte] = {}
        self.calls_made = 0
        record.follower = self

    @property
    def next_call(self) -> Call | None:
        return self._record.calls[self.calls_made] if self.calls_made < len(self._record.calls) else None

    def call(self, instruction: Instruction, operands: list[Answer]) -> None:
        made, due = _call(instruction, operands, self.function), self.next_call
        try:
            self._compare_calls(made, due)
        except Differs:
            self.require_needed(due)
            raise
        self.calls_made += 1
        # A run that is still making calls has not begun to repeat itself.
        self.cursors[""] = self.calls_made

    def require_needed(self, due: Call | None) -> None:
        """A call that returns, and may only write through its arguments, can be as dead as a store."""
        if due is not None and due.writes is None and "willreturn" in due.instruction.flags:
            sources = [
                self._record.function.definitions.get(str(each.value)) for each in due.instruction.operands
            ]
            if any(source is not None and source.is_pointer for source in sources):
                raise Unmodelled(f"what {due.instruction.detail} writes")

    def _compare_calls(self, made: Call, due: Call | None) -> None:
        if due is None:
            if self._ending is None:
                raise Unmodelled("")
            raise Differs(str(made), self._ending)
        if (made.callee is None) != (due.callee is None):
            raise Unmodelled("the target of an indirect call")
        if made.callee != due.callee or len(made.arguments) != len(due.arguments):
            raise Differs(str(made), str(due))
        for operand, value, wanted in zip(due.instruction.operands, made.arguments, due.arguments):
            if wanted is not None and value != wanted and operand.width and not self._is_local(wanted):
                self.report(Differs(str(made), str(due), value is None))
        if due.writes is not None:
            self.compare_memory(due.writes, f"when it {due}")

    def report(self, difference: Differs) -> None:
        """Poison shows nothing where it may stand for a value that is not modelled."""
        if not (difference.is_poison and self.taint):
            raise difference

    def _is_local(self, value: int) -> bool:
        found = self._record.memory.object_at(value)
        return not self._keeps_stack and found is not None and found.on_stack

    def compare_memory(self, writes: dict[int, Byte], when: str) -> None:
        own = self.memory.take_recent()
        self._expected |= writes
        self._actual |= own
        for place in sorted(writes | own) if self._keeps_stack else ():
            if self.memory.is_visible(place) and self._record.memory.is_visible(place):
                self._compare_byte(place, when)

    def _compare_byte(self, place: int, when: str) -> None:
        written = [each[place] for each in (self._actual, self._expected) if place in each]
        start = None
        if len(written) == 1:
            # Where only one of them wrote, the caller's byte is chosen to make that show.
            start = self.memory.initial.setdefault(place, int(not written[0]))
            self.memory.read_first[place] = self._record.memory.read_first[place] = start
        actual, wanted = self._actual.get(place, start), self._expected.get(place, start)
        if wanted is not None and actual != wanted:
            changed, original = (
                f"has {'poison' if byte is None else byte} at address {place} {when}"
                for byte in (actual, wanted)
            )
            self.report(Differs(changed, original, actual is None, place))

    def unknown(self, instruction: Instruction, width: int, *inputs: int) -> Answer:
        if intrinsic_of(instruction) in _OPTIONAL:
            raise Unmodelled(str(instruction.detail))
        if _is_pure_call(instruction):
            known = self._record.constants.get(instruction.detail)
            return (
                self.note_answer(instruction, known, True) if known else self.unmodelled(instruction.detail)
            )
        if is_observable(instruction):
            if self._record.calls[self.calls_made - 1].instruction.width != instruction.width:
                raise Unmodelled(f"the result of {instruction.detail}")
            return self.note_answer(instruction, self._record.calls[self.calls_made - 1].answer)
        answer = super().unknown(instruction, width, *inputs)
        if instruction.op in ("global", "alloca") and answer[0] % instruction.promises.align:
            raise Unmodelled(f"the alignment of {instruction.name}, which a pass may raise")
        return answer

    # Where the caller's memory ends was made up, and a pass may know better from `dereferenceable`.

    def accessible(
        self, instruction: Instruction, width: int, address: int, base: int | None, reach: Reach
    ) -> bool:
        is_there = super().accessible(instruction, width, address, base, reach)
        pointer = self.function.definitions.get(str(instruction.operands[0].value))
        is_null = not address and pointer is not None and pointer.null_is_invalid
        is_plainly_wrong = is_null or base is not None or address % instruction.operand_promises[0].align
        if not (is_there or is_plainly_wrong):
            raise Unmodelled("the extent of the caller's memory")
        return is_there

    def in_bounds(self, width: int, base: int, address: int) -> bool:
        is_inside = super().in_bounds(width, base, address)
        if not is_inside and self.memory.object_at(base) is None:
            self.unmodelled("the extent of the caller's memory")
        return is_inside

    def unwinds(self, instruction: Instruction) -> bool:
        return self._record.unwinds(instruction)
