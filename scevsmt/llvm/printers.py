"""The printers whose claims can be audited: how to ask each, and how to read it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ..ir.module import NAME, Module
from ..source import Line, split_lines
from .access_info import read_access_checks, read_access_log
from .filecheck import CheckedRun, read_checks
from .opt import SCEV_PRINTER, Opt, Output
from .printer import Log, read_log

# Before this release the loop-access printer is a loop pass, with another name.
ACCESS_INFO_RENAMED = 16
_DEFINED = re.compile(rf"^define [^@\n]*(@{NAME})\(", re.MULTILINE)


@dataclass(frozen=True)
class Printer:
    """`passes` gives its spelling in a release. `read_log` is also given the names of the functions."""

    name: str
    passes: Callable[[int], str]
    read_log: Callable[[list[Line], Collection[str]], Log]
    read_checks: Callable[[list[Line], CheckedRun, Module], Log]

    def __reduce__(self) -> tuple[Callable[[str], "Printer"], tuple[str]]:
        """A worker is sent the name, and finds the one printer that has it."""
        return printer_named, (self.name,)

    def ask(
        self, opt: Opt, content: str | bytes, arguments: Sequence[str], timeout: float, file: str
    ) -> tuple[Output, Log]:
        passes = self.passes(opt.release)
        if self is ACCESS_INFO:
            # Its assumptions cover as many iterations as a count that it does not print.
            own = f"loop({passes})" if opt.release < ACCESS_INFO_RENAMED else passes
            passes = f"function({own}),function({SCEV_PRINTER})"
        output = opt.run(content, passes, arguments, timeout, file)
        return output, self.read_log(split_lines(output.log, opt.program), _DEFINED.findall(output.module))


SCALAR_EVOLUTION = Printer(
    "scalar-evolution", lambda _: SCEV_PRINTER, lambda lines, _: read_log(lines), read_checks
)
ACCESS_INFO = Printer(
    "access-info",
    lambda release: "print-access-info" if release < ACCESS_INFO_RENAMED else "print<access-info>",
    read_access_log,
    read_access_checks,
)
PRINTERS = {printer.name: printer for printer in (SCALAR_EVOLUTION, ACCESS_INFO)}


def printer_of(kind: str | None) -> Printer:
    """The printer that makes claims of this kind."""
    return ACCESS_INFO if kind in ("predicated-value", "access-bounds") else SCALAR_EVOLUTION


def printer_named(name: str) -> Printer:
    if name not in PRINTERS:
        raise ValueError(f"printer must be {' or '.join(PRINTERS)}, not {name!r}")
    return PRINTERS[name]
