"""`strip-debug`: a module without its debug information."""

import os
from pathlib import Path

from ..ir.debug_info import without_debug_info
from ..llvm.modules import canonical_text, load_module


def for_printing(text: str, path: str | os.PathLike[str]) -> str:
    """Edited text, once LLVM has verified it, without the lines that only say it was parsed from a string."""
    lines = canonical_text(text, os.fspath(path)).split("\n")
    made_up = ("; ModuleID = ", 'source_filename = "<string>"')
    return "\n".join(line for line in lines if not line.startswith(made_up)).lstrip("\n")


def strip_debug(path: str | os.PathLike[str]) -> str:
    """The text of a `.ll` or `.bc` file with no debug information. Loops keep their other properties.
    Raises `InputError` on bad input."""
    return for_printing(without_debug_info(load_module(Path(path)).text), path)
