"""LLVM's own parser and verifier, through llvmlite."""

import re
from functools import cache
from typing import Any

_PLACE = re.compile(r"<string>:(\d+):(\d+): error: (.*)")


class Rejected(Exception):
    """LLVM's complaint. `line` and `column` count from 1, and are 0 where it gives none."""

    def __init__(self, message: str) -> None:
        place = _PLACE.search(message)
        self.line, self.column = (int(place[1]), int(place[2])) if place else (0, 0)
        self.details = [part.strip() for part in message.splitlines() if part.strip()]
        self.cause = place[3] if place else self.details[0] if self.details else "invalid IR"
        super().__init__(self.cause)


@cache
def _keep_debug_info_as_written() -> None:
    """LLVM's upgrade of debug information verifies the module itself, and aborts if it is invalid."""
    import llvmlite.binding as llvm

    llvm.set_option("", "-disable-auto-upgrade-debug-info")


def parse_and_verify(source: str | bytes) -> Any:
    """An llvmlite module, from text or bitcode."""
    import llvmlite.binding as llvm

    _keep_debug_info_as_written()
    # In a shared context, the second module to name a type %S would have it renamed.
    parse = llvm.parse_assembly if isinstance(source, str) else llvm.parse_bitcode
    try:
        module = parse(source, llvm.create_context())
        module.verify()
    except RuntimeError as error:
        raise Rejected(str(error)) from None
    return module
