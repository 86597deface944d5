"""Functions for the loop-access printer: the same grammar, with loads and stores in its loops."""

from collections.abc import Sequence
from random import Random

from .generator import Writer, random_for

WIDTHS = (4, 4, 4, 5, 6, 8, 8, 32, 64)
_ELEMENTS = ("i8", "i16", "i32", "i32", "i64")
_INDEX_BITS = 64


class _AccessWriter(Writer):
    """The analysis gives up on a loop that holds a call or another loop, so there are none."""

    def __init__(self, random: Random, width: int, release: int) -> None:
        super().__init__(random, width, release, is_observed=False)
        self.call_rate = self.nest_rate = 0
        self.adds_addresses, self.pointers = False, ["%p", "%q", "%r"][: self.pick((2, 2, 3))]
        self.element = self.pick(_ELEMENTS)

    def pointer_to(self, element: str) -> str:
        return self.pointer if self.pointer == "ptr" else f"{element}*"

    def base(self, name: str, element: str) -> str:
        if self.pointer_to(element) == self.pointer:
            return name
        return self.emit(f"bitcast {self.pointer} {name} to {self.pointer_to(element)}")

    def indexed(self, name: str, element: str, counters: Sequence[str]) -> str:
        index = self.pick(counters)
        index = self.operation(index) if self.chance(0.3) else index
        if self.width < _INDEX_BITS and self.chance(0.8):
            index = f"i{_INDEX_BITS} {self.cast(index, self.width, _INDEX_BITS)}"
        else:
            index = f"{self.type} {index}"
        flags = self.flag("inbounds") or self.flag("nuw", "nusw", feature="nusw")
        return self.emit(
            f"getelementptr{flags} {element}, {self.pointer_to(element)} {self.base(name, element)}, {index}"
        )

    def use(self) -> None:
        counters = [each for each in self.pool if each.startswith("%i")]
        if not (counters and self.block.startswith(("loop", "body"))):
            return
        for i in range(self.pick((2, 2, 3))):
            element = self.element if self.chance(0.8) else self.pick(_ELEMENTS)
            kind = self.pointer_to(element)
            address = self.indexed(self.pointers[i] if i < 2 else self.pick(self.pointers), element, counters)
            if self.chance(0.08):
                other = self.indexed(self.pick(self.pointers), element, counters)
                address = self.emit(
                    f"select i1 {self.condition(counters, self.pool)}, {kind} {address}, {kind} {other}"
                )
            if i == 0 or self.chance(0.3):
                self.lines.append(f"  store {element} 0, {kind} {address}, align 1")
            else:
                self.emit(f"load {element}, {kind} {address}, align 1")


def generate_accesses(seed: int, index: int, widths: Sequence[int], release: int) -> tuple[list[str], str]:
    """As `generate`."""
    random = random_for(seed, index)
    writer = _AccessWriter(random, random.choice(widths or WIDTHS), release)
    definition = writer.function(f"@f{index}")
    return list(writer.declarations), definition
