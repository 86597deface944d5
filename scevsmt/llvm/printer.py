"""Cut the output of `print<scalar-evolution>` into entries. Expressions stay text."""

import re
from dataclasses import dataclass, field

from ..ir.module import NAME
from ..source import Line

_FUNCTION = re.compile(rf"(?:Classifying expressions|Determining loop execution counts) for: (@{NAME})")
_INSTRUCTION = re.compile(rf"(%{NAME}) = ")
_LOOP = re.compile(rf"Loop (%{NAME}): (?:<multiple exits> )?(.*)")
_COUNT = re.compile(r"(Predicated )?((?:constant |symbolic )?max )?backedge-taken count is (.*)")
_EXIT_COUNT = re.compile(r'(predicated )?(symbolic max )?exit count for (.*?): ((?:[^":]|"[^"]*")*)$')
_PREDICATE = re.compile(r"(Equal|Compare) predicate: |.* Added Flags:")
_SILENT = re.compile(r"Printing analysis |Predicates:$|(to label|cleanup$|catch |filter )|$")
OR_ZERO = ", actual taken count either this or zero."
NO_COUNT = "***COULDNOTCOMPUTE***"


@dataclass
class ValueEntry:
    """What follows `-->`. The instruction is unknown where a FileCheck line does not name it."""

    line: Line
    instruction: str | None
    text: str


@dataclass
class LoopEntry:
    """`what` is `exact`, `max`, `symbolic max` or `multiple`. An exit has its name, which may be
    empty, and its position. `predicates` is a list, perhaps empty, for a predicated count."""

    line: Line
    loop: str
    what: str
    text: str
    exit: tuple[str, int | None] | None = None
    predicates: list[str] | None = None
    # A FileCheck line that starts part-way may match a bound as well as the exact count.
    may_be_bound: bool = False


@dataclass
class Unreadable:
    line: Line
    reason: str = "this is not a line that the printer is known to write"

    @property
    def kind(self) -> str:
        """The likeliest kind of claim."""
        marks = {
            "(Low:": "access-bounds",
            "Predicated": "predicated-count",
            "Exits:": "exit-value",
            "max back": "max-count",
            "count": "exact-count",
        }
        return next((kind for mark, kind in marks.items() if mark in self.line.text), "value")


@dataclass(eq=False)
class AccessInfo:
    """What `print<access-info>` says of one loop. `header` is a raw name, and empty for an unnamed block.

    `pointers` has the names of each group's pointers, where a check lists them. `counts` is what
    ScalarEvolution printed about the function's loops, if that is known.
    """

    header: str = ""
    assumptions: list[str] = field(default_factory=list)
    lists_all_assumptions: bool = False
    pointers: dict[str, list[str]] = field(default_factory=dict)
    counts: list[LoopEntry] = field(default_factory=list)


@dataclass
class RewriteEntry:
    line: Line
    info: AccessInfo
    instruction: str
    before: str
    after: str


@dataclass
class BoundsEntry:
    line: Line
    info: AccessInfo
    group: str
    low: str
    high: str
    members: list[str] = field(default_factory=list)


AccessEntry = RewriteEntry | BoundsEntry
Entry = ValueEntry | LoopEntry | AccessEntry | Unreadable


@dataclass
class Log:
    """The entries of each function, and the lines that belong to none."""

    functions: dict[str, list[Entry]] = field(default_factory=dict)
    stray: list[Line] = field(default_factory=list)


class EntryReader:
    """Reads the lines of one function, in order."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.instruction: str | None = None
        self._loop: str | None = None
        self._exit: int | None = None
        self._predicates: list[str] | None = None

    def read(self, line: Line) -> bool:
        """False if the line is not one of the printer's."""
        text = line.text.strip()
        if text.startswith("-->"):
            self.entries.append(ValueEntry(line, self.instruction, text[3:].strip()))
            self.instruction = None
        elif match := _INSTRUCTION.match(text):
            self.instruction = match[1]
        elif match := _LOOP.match(text):
            self._loop, self._exit, self._predicates = match[1], -1, None
            return self._read_loop(line, match[1], match[2])
        elif (match := _EXIT_COUNT.match(text)) and self._loop is not None:
            self._exit = None if self._exit is None else self._exit + (not match[1])
            self._predicates = [] if match[1] else None
            if match[4] != NO_COUNT:
                what, place = "symbolic max" if match[2] else "exact", (match[3], self._exit)
                self.entries.append(LoopEntry(line, self._loop, what, match[4], place, self._predicates))
        elif _PREDICATE.match(text) and self._predicates is not None:
            self._predicates.append(text)
        else:
            return bool(_SILENT.match(text))
        return True

    def lose_place(self) -> None:
        """Lines may have been left out, so neither an exit's position nor a list of predicates goes on."""
        self._exit, self._predicates = None, None

    def _read_loop(self, line: Line, loop: str, text: str) -> bool:
        if match := _COUNT.match(text):
            self._predicates = [] if match[1] else None
            what = {None: "exact", "symbolic max ": "symbolic max"}.get(match[2], "max")
            self.entries.append(LoopEntry(line, loop, what, match[3], None, self._predicates))
        elif text.startswith("Trip multiple is "):
            self.entries.append(LoopEntry(line, loop, "multiple", text.removeprefix("Trip multiple is ")))
        elif text.startswith("Unpredictable"):
            self._predicates = []
        else:
            return False
        return True


def function_named(text: str) -> str | None:
    match = _FUNCTION.search(text)
    return match[1] if match else None


def read_log(lines: list[Line]) -> Log:
    log, reader = Log(), None
    for line in lines:
        if line.text.startswith(("Classifying", "Determining")) and (name := function_named(line.text)):
            reader = EntryReader()
            reader.entries = log.functions.setdefault(name, [])
        elif reader is None:
            log.stray += [] if _SILENT.match(line.text.strip()) else [line]
        elif not reader.read(line):
            if re.match(r"\S*(warning|remark|note):|\S+: (warning|remark|note):", line.text, re.IGNORECASE):
                log.stray.append(line)
            else:
                reader.entries.append(Unreadable(line))
    return log
