"""Byte-addressed memory, made up as a run reads it.

Allocas and globals are objects of known size. The rest of each half of the address space counts as
one object, which the caller supplied.
"""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b

from ..ir.globals import Storage

Byte = int | None  # None is poison
STACK_REGION = 0x5A5A


class Unmodelled(Exception):
    """The run depends on something that the interpreter cannot know."""


@dataclass(frozen=True)
class MemoryObject:
    name: str
    start: int
    storage: Storage
    on_stack: bool

    @property
    def end(self) -> int:
        return self.start + (self.storage.size or 0)


def _digest(place: int, byte: Byte) -> int:
    return int.from_bytes(blake2b(f"{place} {byte}".encode(), digest_size=16).digest())


class Memory:
    def __init__(self, initial: dict[int, Byte], big_endian: bool) -> None:
        self.initial = dict(initial)
        self.read_first: dict[int, Byte] = {}
        # Equal contents give equal digests, which is how a run is seen to repeat.
        self.digest = 0
        self.read_undef = False
        self._written: dict[int, Byte] = {}
        self._recent: dict[int, Byte] = {}
        self._forgotten: list[range] = []
        self._objects: list[MemoryObject] = []
        self._order = -1 if big_endian else 1
        self._regions = 0

    @property
    def bytes_written(self) -> int:
        return len(self._written)

    def take_recent(self) -> dict[int, Byte]:
        """What was written since this was last asked."""
        recent, self._recent = self._recent, {}
        return recent

    def is_visible(self, place: int) -> bool:
        """Whether the caller can see the byte, and what it holds is known."""
        found = self.object_at(place)
        return not (found and found.on_stack) and not any(place in region for region in self._forgotten)

    def successor(self) -> "Memory":
        """Memory for another run from the same start. What either run makes up, both see."""
        memory = Memory({}, self._order < 0)
        memory.initial, memory._regions = self.initial, self._regions
        return memory

    def fresh_address(self, width: int, size: int = 0, on_stack: bool = False) -> int:
        """An address far from those given out so far. No round offset leads from others to the stack."""
        gap = 1 << max(min(width - 10, 32), 3)
        self._regions += 1
        address = (self._regions + (STACK_REGION if on_stack and width >= 64 else 0)) * gap
        self._regions += size // gap
        return address % (1 << width)

    def allocate(self, name: str, start: int, storage: Storage, on_stack: bool) -> None:
        new = MemoryObject(name, start, storage, on_stack)
        touched = any(start <= address <= new.end for address in (*self.read_first, *self._written))
        if touched or any(start <= old.end and old.start <= new.end for old in self._objects):
            raise Unmodelled("two objects would overlap")
        self._objects.append(new)

    def object_at(self, address: int) -> MemoryObject | None:
        return next((each for each in self._objects if each.start <= address <= each.end), None)

    def region(self, address: int, width: int) -> range:
        """The bytes of the object at the address, or the caller's memory between the objects around it."""
        if found := self.object_at(address):
            return range(found.start, found.end)
        half = address >> (width - 1) << (width - 1)
        low = max([half, 1, *[each.end + 1 for each in self._objects if each.end < address]])
        ends = [each.start for each in self._objects if each.start > address]
        return range(low, min([half + (1 << width - 1), *ends]) - 1)

    def forget(self, region: range) -> None:
        """Something that is not known has been written there."""
        self._forgotten.append(region)
        for place in [place for place in self._written if place in region]:
            self.digest ^= _digest(place, self._written.pop(place))

    def in_bounds(self, base: int, address: int, width: int) -> bool:
        found = self.object_at(base)
        if found is None and self.object_at(address) is None:
            return base >> (width - 1) == address >> (width - 1)
        return found is not None and found.start <= address <= found.end

    def accessible(self, address: int, size: int, width: int, writes: bool, base: int | None = None) -> bool:
        """`base` is the object that the address is known to come from."""
        found = self.object_at(address if base is None else base)
        if found is None:
            return (
                address > 0 and address + size < 1 << width and self.in_bounds(address, address + size, width)
            )
        return (
            found.start <= address and address + size <= found.end and not (writes and found.storage.constant)
        )

    def read(self, address: int, size: int, supply: Callable[[], int | None]) -> list[Byte]:
        """Bytes in address order. `supply` gives the value to be found where nothing is known yet."""
        found = self.object_at(address)
        made: list[Byte] | None = None
        content: list[Byte] = []
        for offset, place in enumerate(range(address, address + size)):
            if place in self._written:
                content.append(self._written[place])
            elif any(place in region for region in self._forgotten):
                self.read_undef = True
                content.append(None)
            elif found is not None and (found.on_stack or found.storage.constant):
                known = found.storage.content
                self.read_undef |= known is None
                content.append(None if known is None or place >= found.end else known[place - found.start])
            else:
                if place not in self.initial:
                    made = made or self.split(supply(), size)
                    self.initial[place] = made[offset]
                content.append(self.read_first.setdefault(place, self.initial[place]))
        return content

    def write(self, address: int, content: list[Byte]) -> None:
        for place, byte in enumerate(content, address):
            if place not in self._written:
                self.digest ^= _digest(place, byte)
            elif self._written[place] != byte:
                self.digest ^= _digest(place, self._written[place]) ^ _digest(place, byte)
            self._written[place] = self._recent[place] = byte

    def split(self, value: int | None, size: int) -> list[Byte]:
        return [None if value is None else value >> 8 * i & 0xFF for i in range(size)][:: self._order]

    def join(self, content: list[Byte]) -> int | None:
        known = [byte for byte in content if byte is not None]
        return int.from_bytes(known[:: self._order], "little") if len(known) == len(content) else None
