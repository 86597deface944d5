"""The limits on a line of a saved log, or a FileCheck line."""

import re
from pathlib import Path

from ..ir.limits import first_excess
from ..scev.notation import MAX_LINE_LENGTH, MAX_NODES, TOO_LARGE, TOO_LONG
from ..source import MAX_NESTING, Line, read_text, split_lines

# Such a bracket is a comparison, or part of an arrow, as often as not. A comment may be the whole line.
_NOT_NESTING = str.maketrans("<>;", "   ")
_OPERATOR = re.compile(r" (?:[+*]|/u|[us]m(?:in|ax)|umin_seq) |,\+,")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SUSPECT = re.compile(r"i[0-9]{5}")


def require_within_limits(line: Line) -> None:
    if len(line.text) <= MAX_NESTING and not _SUSPECT.search(line.text):
        return
    if excess := first_excess(line.text.translate(_NOT_NESTING)):
        raise line.error(excess[1])
    if len(line.text) > MAX_LINE_LENGTH:
        raise line.error(TOO_LONG)
    if len(_OPERATOR.findall(line.text)) > MAX_NODES:
        raise line.error(TOO_LARGE)


def read_saved_log(path: Path) -> list[Line]:
    """A log is often copied from a web page, or from a terminal with its colours."""
    text = _COLOUR.sub("", read_text(path)).replace("\N{NO-BREAK SPACE}", " ")
    lines = split_lines(text, str(path))
    for line in lines:
        require_within_limits(line)
    return lines
