"""What a function's surroundings answer in one run: its inputs, its callees and its memory."""

from dataclasses import dataclass, replace
from random import Random

from ..ir.function import Function, Instruction
from ..results import Witness
from ..semantics.calls import intrinsic_of
from .memory import Memory, Unmodelled
from .reach import Reach

MAX_BLOCK_BYTES = 1 << 16
Answer = tuple[int, bool]  # bits, and whether they are poison
_FREE_INTRINSICS = frozenset({"", "experimental.widenable.condition", "threadlocal.address"})


@dataclass(frozen=True)
class Improviser:
    """Makes up what a witness leaves open. Seed 0 gives the plainest values."""

    seed: int = 0

    def values(self, name: str, width: int) -> list[int | None]:
        if not self.seed:
            return [0]
        random = Random(f"{self.seed} {name}")
        return [random.choice(corner_values(width)) for _ in range(random.choice((1, 1, 2, 4)))]


def corner_values(width: int) -> list[int]:
    half = 1 << width - 1
    return list(
        dict.fromkeys(value % (2 * half) for value in (0, 1, 2, -1, half, half - 1, 3, -2, half + 1, 4, 7))
    )


class World:
    """What is not modelled, and `undef`, is given as poison, and `taint` names it. A run that needs no
    poison to show a failure is then a real run whatever those values are."""

    def __init__(self, function: Function, witness: Witness, improviser: Improviser) -> None:
        self.function, self.given, self._improviser = function, witness, improviser
        self.memory = Memory(witness.memory, function.big_endian)
        self.inputs: dict[str, int | None] = {}
        self.choices: dict[str, list[int | None]] = {}
        self.cursors: dict[str, int] = {}
        self.taint: str | None = None
        self.dropped: set[str] = set()
        self.gave_poison = False
        # Whether anything but the arguments has been chosen.
        self.is_open = False

    def witness(self) -> Witness:
        """The part of the witness that the run used, with all that was made up."""
        definitions = self.function.definitions
        choices = {
            name: values[: self.cursors[name]]
            for name, values in self.choices.items()
            if name not in definitions or definitions[name].op != "load"
        }
        return replace(self.given, inputs=self.inputs, choices=choices, memory=self.memory.read_first)

    def unmodelled(self, what: str) -> Answer:
        self.taint = self.taint or what
        return 0, True

    def _answer(self, value: int | None, width: int | None) -> Answer:
        self.gave_poison |= value is None
        return (0, True) if value is None else (value if width is None else value % (1 << width), False)

    def _made_up(self, instruction: Instruction, width: int) -> list[int | None]:
        if instruction.is_pointer:
            size = instruction.detail.size or 0 if instruction.op in ("global", "alloca") else 0
            return [self.memory.fresh_address(width, size, instruction.op == "alloca")]
        values = self._improviser.values(str(instruction.name), width)
        for union in instruction.promises.ranges:
            low, high = union[0]
            span = (high - low) % (1 << width) or 1
            values = [(low + ((value or 0) - low) % (1 << width) % span) % (1 << width) for value in values]
        return values

    def _choose(self, instruction: Instruction, width: int) -> int | None:
        name = str(instruction.name)
        self.is_open = True
        if name not in self.choices:
            self.choices[name] = self.given.choices.get(name) or self._made_up(instruction, width)
        self.cursors[name] = min(self.cursors.get(name, 0) + 1, len(self.choices[name]))
        return self.choices[name][self.cursors[name] - 1]

    def note_answer(self, call: Instruction, answer: Answer, is_constant: bool = False) -> Answer:
        """Put in the witness what a call gave that was not chosen for it."""
        name, value = str(call.name), None if answer[1] else answer[0]
        values = self.choices[name] = [] if is_constant else self.choices.get(name, [])
        values.append(value)
        self.cursors[name] = len(values)
        return answer

    def settled(self, instruction: Instruction) -> int | None:
        """The value that the instruction will give from now on, if it no longer changes."""
        values = self.choices.get(str(instruction.name))
        is_over = values is not None and self.cursors[str(instruction.name)] == len(values)
        return values[-1] if values is not None and is_over and instruction.op == "call" else None

    def unknown(self, instruction: Instruction, width: int, *inputs: int) -> Answer:
        op, name = instruction.op, str(instruction.name)
        if op in ("argument", "global", "alloca"):
            is_first = name not in self.inputs
            given = is_first and name in self.given.inputs
            value = self.given.inputs[name] if given else self._made_up(instruction, width)[0]
            self.inputs.setdefault(name, value)
            if op != "argument":
                self.is_open = True
                self.memory.allocate(name, (value or 0) % (1 << width), instruction.detail, op == "alloca")
            if op == "alloca" and self._is_known_to_caller(value or 0):
                raise Unmodelled("an argument would point into the function's own stack")
            return self._answer(value, width)
        if op == "load":
            return self._load(instruction, width, inputs[0])
        if op == "trips":
            return self._answer(self._choose(instruction, 2) or 0, None)
        if op == "freeze":
            if inputs[0] and self.taint:
                raise Unmodelled(self.taint)
            return self._answer(self._choose(instruction, width) or 0 if inputs[0] else 0, width)
        if op in ("call", "invoke") and intrinsic_of(instruction) in _FREE_INTRINSICS:
            return self._answer(self._choose(instruction, width), width)
        if instruction.labels:
            raise Unmodelled(f"`{op}`")
        return self.unmodelled(str(instruction.detail) if op != "extractvalue" else "an aggregate")

    def _is_known_to_caller(self, address: int) -> bool:
        found, definitions = self.memory.object_at(address), self.function.definitions
        pointers = [
            value
            for name, value in self.inputs.items()
            if definitions[name].op == "argument" and definitions[name].is_pointer
        ]
        return any(value is not None and self.memory.object_at(value) is found for value in pointers)

    def unwinds(self, instruction: Instruction) -> bool:
        if "nounwind" in instruction.flags or "noreturn" in instruction.flags:
            return "nounwind" not in instruction.flags
        return bool(self._choose(Instruction("call", f"unwinding in {instruction.block}"), 1))

    def _load(self, instruction: Instruction, width: int, address: int) -> Answer:
        def supply() -> int | None:
            if instruction.is_pointer and instruction.name not in self.given.choices:
                return self.memory.fresh_address(width)
            value = self._choose(instruction, width)
            return None if value is None else value % (1 << width)

        self.is_open = True
        value = self.memory.join(self.memory.read(address, instruction.detail, supply))
        if self.memory.read_undef:
            self.taint = self.taint or "memory whose content is not known"
        self.gave_poison |= value is None and None in self.memory.read_first.values()
        return (0, True) if value is None else (value % (1 << width), False)

    def in_bounds(self, width: int, base: int, address: int) -> bool:
        self.is_open = True
        return self.memory.in_bounds(base, address, width)

    def accessible(
        self, instruction: Instruction, width: int, address: int, base: int | None, reach: Reach
    ) -> bool:
        self.is_open = True
        if instruction.detail is None:
            raise Unmodelled("an access whose size is not fixed")
        aligned = address % instruction.operand_promises[0].align == 0
        return (
            aligned
            and reach.covers(self.memory.object_at(address))
            and self.memory.accessible(address, instruction.detail, width, instruction.op == "store", base)
        )

    def store(self, instruction: Instruction, address: int, value: int, poison: bool) -> None:
        if instruction.operands[1].width is None:
            value, poison = self.unmodelled("a stored vector, float or aggregate")
        self.memory.write(address, self.memory.split(None if poison else value, instruction.detail))

    def transfer(self, instruction: Instruction, width: int, operands: list[Answer]) -> bool:
        """`memset`, `memcpy` or `memmove`. False if it is undefined behaviour."""
        (target, bad_target), (source, bad_source), (size, bad_size) = operands[:3]
        self.is_open = True
        if size > MAX_BLOCK_BYTES:
            raise Unmodelled(f"a `{intrinsic_of(instruction)}` of more than {MAX_BLOCK_BYTES} bytes")
        if bad_size or not size:
            return not bad_size
        if bad_target or not self.memory.accessible(target, size, width, True):
            return False
        if intrinsic_of(instruction).startswith("memset"):
            self.memory.write(target, [None if bad_source else source] * size)
            return True
        overlaps = intrinsic_of(instruction) != "memmove" and 0 < abs(target - source) < size
        if bad_source or overlaps or not self.memory.accessible(source, size, width, False):
            return False
        self.memory.write(target, self.memory.read(source, size, lambda: 0))
        return True
