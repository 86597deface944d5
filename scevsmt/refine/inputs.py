"""Inputs on which loop passes tend to go wrong: near their constants, and with overlapping arrays."""

from collections.abc import Iterator, Sequence
from random import Random

from ..ir.function import Function, Instruction
from ..results import Witness

# Enough trips to pass through an unrolled or vectorised body twice, and into its remainder.
SMALL_NUMBERS = range(36)
LOADED_VALUES = 40
FAR = 1 << 40


def likely_inputs(functions: Sequence[Function]) -> Iterator[Witness]:
    """Without end. The first function is the original."""
    instructions = [each for function in functions for each in function.instructions()]
    literals = [operand.value for each in instructions for operand in each.operands]
    near = sorted({each + step for each in literals if isinstance(each, int) for step in (-1, 0, 1)} | {0})
    sizes = sorted(
        {each.detail for each in instructions if each.op in ("load", "store") and each.detail} | {1}
    )
    own = [each for each in functions[0].definitions.values() if isinstance(each.width, int)]
    loads = [each for each in own if each.op == "load" and not each.is_pointer and not each.promises.ranges]
    random = Random(0)

    def number(value: Instruction) -> int:
        assert isinstance(value.width, int)
        chosen = random.choice(near if random.random() < 0.4 else SMALL_NUMBERS)
        return chosen * random.choice((1, 1, 1, 1, -1)) % (1 << value.width)

    while True:
        inputs: dict[str, int | None] = {}
        overlap = random.random() < 0.5
        for each in [each for each in own if each.op == "argument"]:
            if not each.is_pointer:
                inputs[str(each.name)] = number(each)
            elif overlap and each.width == 64:
                inputs[str(each.name)] = FAR + random.choice(sizes[-2:]) * random.randint(-9, 9)
        choices: dict[str, list[int | None]] = {
            str(each.name): [number(each) for _ in range(LOADED_VALUES)] for each in loads[:LOADED_VALUES]
        }
        yield Witness({}, inputs, choices)
