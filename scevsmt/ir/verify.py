"""LLVM itself, through llvmlite. It crashes on some invalid IR and some triples, so a child runs it."""

import os
import re
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, partial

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
    if is_trusted:
        return _printed(source)
    seconds = BASE_SECONDS + len(source) // BYTES_A_SECOND
    try:
        return _in_child(partial(_printed_as_written, source), seconds)
    except Stopped as stopped:
        if stopped.status is None:
            raise Rejected(f"LLVM's parser passed the limit of {seconds} s on it") from None
        raise Rejected(f"it crashes LLVM's parser with {stopped.status}") from None


@cache
def layout_for(triple: str) -> str | None:
    """The target's data layout, if LLVM can generate code for it."""
    with suppress(RuntimeError, Stopped):
        return _in_child(partial(_layout_for, triple), BASE_SECONDS)
    return None


def _in_child(work: Callable[[], str], seconds: float) -> str:
    import llvmlite.binding  # noqa: F401 (loaded once, for every child)

    with closing(Child()) as child:
        return child.call(partial(_quietly, work), seconds)


def _quietly(work: Callable[[], str]) -> str:
    """A crash here is the input's fault, and is reported as that."""
    import faulthandler
    import resource

    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    return work()


def _layout_for(triple: str) -> str:
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    return str(llvm.Target.from_triple(triple).create_target_machine().target_data)


def _printed_as_written(source: str | bytes) -> str:
    """LLVM's upgrade of debug information aborts on invalid IR, where the verifier would say what is wrong.
    Bitcode keeps the upgrade, since nothing else could drop debug information that is out of date."""
    import llvmlite.binding as llvm

    if isinstance(source, str):
        llvm.set_option("", "-disable-auto-upgrade-debug-info")
    return _printed(source)


def _printed(source: str | bytes) -> str:
    import llvmlite.binding as llvm

    if isinstance(source, str) and "\0" in source:
        raise Rejected("it holds a NUL character, at which llvmlite would stop reading")
    parse = llvm.parse_assembly if isinstance(source, str) else llvm.parse_bitcode
    try:
        # In a shared context, the second module to name a type %S would have it renamed.
        module = parse(source, llvm.create_context())
        module.verify()
        return str(module)
    except RuntimeError as error:
        raise Rejected(str(error)) from None
    except UnicodeDecodeError as error:
        # The complaint quotes a name that is not UTF-8.
        raise Rejected(error.object.decode(errors="backslashreplace")) from None
    except UnicodeEncodeError:
        raise Rejected("it is not valid Unicode") from None
