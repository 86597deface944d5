"""LLVM's own parser and verifier, through llvmlite. They crash on some invalid IR, so a child runs them."""

import os
import re
from contextlib import closing
from functools import partial

from ..isolation import Child, Stopped

_PLACE = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
# Real modules are read at 10 MB a second or more.
BASE_SECONDS, BYTES_A_SECOND = 20, 200_000


class Rejected(Exception):
    """LLVM's complaint. `line` and `column` count from 1, and are 0 where it gives none."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = _PLACE.search(message)
        self.line, self.column = (int(place[1]), int(place[2])) if place else (0, 0)
        self.details = [part.strip() for part in message.splitlines() if part.strip()]
        self.cause = place[3] if place else self.details[0] if self.details else "invalid IR"


def parse_and_verify(source: str | bytes, is_trusted: bool = False) -> str:
    """The module as LLVM prints it, from text or bitcode. IR that we generated needs no child."""
    import llvmlite.binding  # noqa: F401 (loaded once, for every child)

    if is_trusted:
        return _printed(source)
    seconds = BASE_SECONDS + len(source) // BYTES_A_SECOND
    try:
        with closing(Child()) as child:
            return child.call(partial(_printed_in_child, source), seconds)
    except Stopped as stopped:
        if stopped.status is None:
            raise Rejected(f"LLVM's parser passed the limit of {seconds} s on it") from None
        raise Rejected(f"it crashes LLVM's parser with {stopped.status}") from None


def _printed_in_child(source: str | bytes) -> str:
    import faulthandler

    import llvmlite.binding as llvm

    # A crash here is the input's fault, and is reported as that.
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # LLVM's upgrade of debug information verifies the module itself, and aborts if it is invalid.
    llvm.set_option("", "-disable-auto-upgrade-debug-info")
    return _printed(source)


def _printed(source: str | bytes) -> str:
    import llvmlite.binding as llvm

    # In a shared context, the second module to name a type %S would have it renamed.
    parse = llvm.parse_assembly if isinstance(source, str) else llvm.parse_bitcode
    try:
        module = parse(source, llvm.create_context())
        module.verify()
        return str(module)
    except RuntimeError as error:
        raise Rejected(str(error)) from None
    except UnicodeDecodeError as error:
        raise Rejected(error.object.decode(errors="backslashreplace")) from None
