"""GitHub's Markdown, short enough for one review comment."""

import re
from typing import NamedTuple

from ..results import Trace, Verdict
from .templating import load_template
from .text import is_numeric, side_by_side
from .view import Listing, View, urgency
from .wording import clipped, one_line, printable, with_quotes

# GitHub refuses a comment of more than 65,536 characters. The rest is left for the reviewer's own words.
MAX_BYTES = 60_000
MAX_COMMAND = 20_000
# Up to this many claims, the proved ones are shown as fully as the others.
FEW = 12


class Room(NamedTuple):
    """The most sections, rows of a table, lines of a listing and characters of a line."""

    sections: int
    rows: int
    lines: int
    characters: int


# Tried in turn, until the comment fits.
_ROOMS = [
    *(Room(12, rows, 80, 1000) for rows in (1000, 300, 100)),
    *(Room(6, 30, 40, 300), Room(3, 10, 25, 160), Room(1, 3, 12, 100), Room(0, 0, 0, 100)),
]
# `@name` would notify someone, and `#12` link to an issue.
_MARKUP = re.compile(r"(?P<mention>[@#](?=\w))|[\\`*_\[\]<>&|~$#]|^[-+=]|^\d+[.)](?!\S)")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, max(map(len, re.findall("`+", text)), default=0) + 1)


class _Spelling:
    """Users' text as Markdown that shows it unchanged."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def text(self, text: str) -> str:
        def escaped(match: re.Match[str]) -> str:
            found = match[0]
            return (
                f"{found}&#8288;" if match["mention"] else _ENTITIES.get(found, f"{found[:-1]}\\{found[-1]}")
            )

        return _MARKUP.sub(escaped, clipped(one_line(text), self._limit))

    def code(self, text: str) -> str:
        text = clipped(one_line(text), self._limit)
        ticks, space = _ticks(text, 1), " " * ("`" in text)
        return f"{ticks}{space}{text}{space}{ticks}" if text else ""

    def prose(self, text: str) -> str:
        return with_quotes(clipped(text, self._limit), self.text, self.code)

    def cell(self, text: str) -> str:
        return self.code(text).replace("|", "\\|")

    def fenced(self, text: str, language: str, lines: int, width: int = 0) -> str:
        every = printable(text).rstrip("\n").split("\n")
        shown = [clipped(line, width or self._limit) for line in every[:lines]]
        text = "\n".join(shown + [f"... {len(every) - lines} more lines"] * (len(every) > lines))
        return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"

    def trace(self, trace: Trace) -> str:
        count = len(trace.columns)
        rows = [[self.cell(column) for column in trace.columns]]
        rows.append(["--:" if is_numeric(trace, column) else ":--" for column in range(count)])
        rows += [[*map(self.text, row), *[""] * (count - len(row))] for row in trace.rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _pointed(listing: Listing) -> str:
    """A code block cannot be highlighted, so a comment points at the claim's subject."""
    return "\n".join(
        line + "  ; <-- the claim is about this" * (index in listing.marked and not line.startswith("claim"))
        for index, line in enumerate(listing.lines)
    )


def _render(view: View, room: Room) -> str:
    is_short = len(view.entries) <= FEW
    sections = sorted(view.sections, key=lambda section: urgency(section.lead))
    if view.of_rules and not is_short:
        sections = [section for section in sections if section.lead.status or section.lead.explanation]
    sections = sections[: room.sections]
    shown = {entry for section in sections for entry in (*section.entries[: room.rows], *section.followers)}
    rest = sorted((entry for entry in view.entries if entry not in shown), key=urgency)
    lists_proved = view.of_rules or view.everything or len(view.entries) <= 3 * FEW
    spelling = _Spelling(room.characters)
    filters = {name: getattr(spelling, name) for name in ("text", "prose", "code", "cell", "fenced", "trace")}
    return load_template(
        "review.md.j2", filters | {"side_by_side": side_by_side, "pointed": _pointed}
    ).render(
        view=view,
        room=room,
        is_short=is_short,
        sections=sections,
        pressing=[entry for entry in rest if entry.status],
        others=[
            entry
            for entry in rest
            if not entry.status and (lists_proved or entry.result.verdict is not Verdict.PROVED)
        ],
        max_command=MAX_COMMAND,
    )


def render_markdown(view: View) -> str:
    for room in _ROOMS:
        text = _render(view, room)
        if len(text.encode()) <= MAX_BYTES:
            break
    return text
