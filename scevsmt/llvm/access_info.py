"""Cut the output of `print<access-info>` into entries. What it says of dependences is passed over."""

import re
from collections.abc import Collection
from dataclasses import replace

from ..ir.module import NAME, TOKEN, Module
from ..ir.spelling import unescaped
from ..source import Line
from .filecheck import Attribution, CheckedRun, directives
from .printer import (
    AccessEntry,
    AccessInfo,
    BoundsEntry,
    Entry,
    Log,
    LoopEntry,
    RewriteEntry,
    Unreadable,
    read_log,
)

_FUNCTION = re.compile(
    r"(?:Printing analysis 'Loop Access Analysis' for|Loop access info in) function '(.*)':"
)
_OTHER_PRINTER = ("Printing analysis ", "Classifying expressions for", "Determining loop execution counts")
_HEADER = re.compile(r"  (\S.*)?:")
_CHECKS, _GROUPS, _ASSUMPTIONS, _REWRITES = _SECTIONS = (
    "Run-time memory checks:",
    "Grouped accesses:",
    "SCEV assumptions:",
    "Expressions re-written:",
)
_COMPARED = re.compile(r"(?:Comparing|Against) group \(?(.*?)\)?:?")
_GROUP = re.compile(r"Group (.*?):?")
_BOUNDS = re.compile(r'\(Low: ((?:[^"]|"[^"]*")*?) High: (.*)\)')
_DEFINITION = re.compile(rf"(?:\[PSE\]\s*)?([%@]{NAME}) =")
_TYPED_VALUE = re.compile(rf".*?(?:ptr|\*|addrspace\(\d+\)) (?:[a-z]+ )*?(%{NAME}|[a-z]+ (?:[a-z]+ )*\(.*)")
_GROUP_VARIABLE = re.compile(r"(?<=[Gg]roup )\(?\[\[(\w+)(?::.*)?\]\]\)?")


def _pointer_name(text: str) -> str:
    """An instruction or a global is printed whole, and anything else after its type."""
    if match := _DEFINITION.match(text):
        return match[1]
    return " ".join(TOKEN.findall(match[1])) if (match := _TYPED_VALUE.fullmatch(text)) else ""


class _AccessReader:
    """Reads the lines of one function, in order."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._start("")

    def _start(self, header: str) -> None:
        self._info, self._section = AccessInfo(header), -1
        self._group = ""
        self._listed: list[str] = []
        self._bounds: BoundsEntry | None = None
        self._rewritten: list[str] = []
        self._is_unbroken = False

    def read(self, line: Line, is_next: bool = True) -> None:
        """Unless `is_next`, lines may have been left out before this one."""
        text = line.text.strip()
        self._is_unbroken &= is_next
        is_assuming = self._section == _SECTIONS.index(_ASSUMPTIONS)
        if is_assuming and text in ("", _REWRITES):
            self._info.lists_all_assumptions |= self._is_unbroken
        if header := _HEADER.fullmatch(line.text.rstrip()):
            self._start(header[1] or "")
        elif text in _SECTIONS:
            if _SECTIONS.index(text) <= self._section:
                self._start("")
            self._section, self._is_unbroken = _SECTIONS.index(text), True
        elif text.startswith("[PSE]"):
            self._section, self._rewritten = _SECTIONS.index(_REWRITES), [_pointer_name(text)]
        elif text.startswith("-->"):
            self._read_rewrite(line, text[3:].strip(), is_next)
        elif self._rewritten:
            self._rewritten = [*self._rewritten, text] * is_next
        elif is_assuming:
            self._info.assumptions += [text] * bool(text)
        else:
            self._read_checks(line, text)

    def _read_rewrite(self, line: Line, after: str, is_next: bool) -> None:
        instruction, before, *_ = *self._rewritten, "", ""
        self._entries.append(RewriteEntry(line, self._info, instruction * is_next, before, after))
        self._rewritten = []

    def _read_checks(self, line: Line, text: str) -> None:
        if match := _COMPARED.fullmatch(text):
            self._listed = self._info.pointers[match[1]] = []
        elif match := _GROUP.fullmatch(text):
            self._group, self._listed, self._bounds = match[1], [], None
        elif match := _BOUNDS.fullmatch(text):
            self._bounds = BoundsEntry(line, self._info, self._group, match[1], match[2])
            self._entries.append(self._bounds)
            self._group = ""
        elif text.startswith("(Low:"):
            self._bounds = None
            self._entries.append(Unreadable(line))
        elif text.startswith("Member: ") and self._bounds is not None:
            self._bounds.members.append(text.removeprefix("Member: "))
        elif text.startswith("Check ") or self._section > _SECTIONS.index(_CHECKS):
            self._listed = []
        elif text:
            self._listed.append(_pointer_name(text))


def _spellings(functions: Collection[str]) -> dict[str, str]:
    """The printer gives names raw, and none for an unnamed function, so it tells only one of those."""
    unnamed = [name for name in functions if name[1:].isdigit()]
    named = {unescaped(name): name for name in functions if name not in unnamed}
    return named | ({"": unnamed[0]} if len(unnamed) == 1 else {})


def read_access_log(lines: list[Line], functions: Collection[str]) -> Log:
    """The log may hold the output of `print<scalar-evolution>` too, whose counts are then noted."""
    log, spellings, reader = Log(), _spellings(functions), None
    others: list[Line] = []
    for line in lines:
        if match := _FUNCTION.fullmatch(line.text.rstrip()):
            name = spellings.get(match[1], f"@{match[1]}")
            if name == "@":
                log.stray.append(replace(line, text="an unnamed function is skipped: give it a name"))
            reader = _AccessReader([] if name == "@" else log.functions.setdefault(name, []))
        elif reader is None or line.text.startswith(_OTHER_PRINTER):
            reader = None
            others.append(line)
        else:
            reader.read(line)
    rest = read_log(others)
    log.stray += rest.stray
    for name, entries in log.functions.items():
        counts = [entry for entry in rest.functions.get(name, ()) if isinstance(entry, LoopEntry)]
        for entry in entries:
            if isinstance(entry, AccessEntry):
                entry.info.counts = counts
    return log


def read_access_checks(lines: list[Line], run: CheckedRun, module: Module) -> Log:
    # A variable stands for a group's address, and its name tells the groups apart just as well.
    lines = [replace(line, text=_GROUP_VARIABLE.sub(r"\1", line.text)) for line in lines]
    empty = re.compile(rf";.*\b({'|'.join(map(re.escape, run.prefixes))})-EMPTY:")
    patterns = directives(lines, run.prefixes)
    patterns += [(replace(line, text=""), "-NEXT") for line in lines if empty.search(line.text)]
    log, attribution = Log(), Attribution(module, lines)
    readers: dict[str, _AccessReader] = {}
    for line, suffix in sorted(patterns, key=lambda each: each[0].number):
        is_label = suffix == "-LABEL"
        if (is_label or re.search(r"function '|^'", line.text)) and attribution.note_label(
            line.text, is_label
        ):
            continue
        if (name := attribution.of(line.number, [])) is None:
            continue
        if name not in readers:
            readers[name] = _AccessReader(log.functions.setdefault(name, []))
        headers = ["", *map(unescaped, attribution.function(name).flow.loops)]
        is_header = line.text.endswith(":") and line.text[:-1] in headers
        readers[name].read(replace(line, text=f"  {line.text}") if is_header else line, suffix == "-NEXT")
    for entries in log.functions.values() if run.earlier is not None else ():
        entries[:] = [
            Unreadable(e.line, f"the RUN line changes the IR first, with {run.earlier}") for e in entries
        ]
    return log
