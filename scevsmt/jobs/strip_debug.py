"""`strip-debug`: a module without its debug information."""

import os
import re
from pathlib import Path

from ..ir.debug_info import without_debug_info
from ..llvm.modules import canonical_text, read_source

_MADE_UP = re.compile(r'\A(; ModuleID = .*\n)?(source_filename = "<string>"\n)?')


def for_printing(text: str, path: str | os.PathLike[str]) -> str:
    """Edited text, once LLVM has verified it, without the lines that only say it was parsed from a string."""
    text = canonical_text(text, os.fspath(path))
    return _MADE_UP.sub("", text, count=1).lstrip("\n")


def strip_debug(path: str | os.PathLike[str]) -> str:
    """The text of a `.ll` or `.bc` file with no debug information. Loops keep their other properties.
    Raises `InputError` on bad input."""
    return for_printing(without_debug_info(canonical_text(read_source(Path(path)), os.fspath(path))), path)
