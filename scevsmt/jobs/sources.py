"""From one IR file to its functions, each with what was printed about it."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..ir.module import Module
from ..llvm.extract import extract_function
from ..llvm.filecheck import checked_runs
from ..llvm.limits import read_saved_log
from ..llvm.modules import (
    canonical_text,
    inferred_layout,
    layout_of,
    module_of,
    read_source,
    with_layout,
    with_triple,
)
from ..llvm.opt import Opt
from ..llvm.passes import OPAQUE_POINTERS
from ..llvm.places import lines_in_file, source_locations
from ..llvm.printer import Entry, Log
from ..llvm.printers import Printer, printer_named
from ..source import InputError, Line, split_lines
from .options import Options

BYTES_FOR_A_TIMEOUT = 100_000


@dataclass(frozen=True)
class Source:
    """Where claims come from: `opt`, or else the log `claims`, or else the file's own FileCheck lines."""

    opt: Opt | None = None
    base: Opt | None = None
    arguments: Sequence[str] = ()
    before: str | None = None
    claims: str | os.PathLike[str] | None = None
    printer: str = "scalar-evolution"


@dataclass
class Unit:
    """One function, standing alone in `ir`. `lines` and `locations` place its names."""

    file: str
    name: str
    ir: list[Line]
    entries: list[Entry]
    base: list[Entry] | None = None
    lines: dict[str, int] | None = None
    locations: dict[str, str] = field(default_factory=dict)
    keeps_evidence: bool = False

    @property
    def title(self) -> str:
        return title_of(self.name)


@dataclass
class Prepared:
    units: list[Unit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)


def opt_seconds(path: Path, options: Options) -> float:
    """One run of `opt` gets a claim's time limit, and as much again for each stretch of a large file."""
    return options.timeout * (1 + os.path.getsize(path) // BYTES_FOR_A_TIMEOUT if path.is_file() else 1)


def title_of(function: str) -> str:
    return function[1:].strip('"')


def optnone_note(module: Module, passed_over: Iterable[str], options: Options, file: str) -> list[str]:
    """Passes skip such functions, and so do the printers of old releases. `clang -O0` marks them all."""
    signatures = [module.signature(name) for name in passed_over if options.selects(title_of(name))]
    count = sum(each is not None and "optnone" in each.attributes.words for each in signatures)
    advice = "compile with `-Xclang -disable-O0-optnone`"
    return [f"{file}: opt skipped {count} `optnone` function{'s' * (count > 1)}; {advice}"] * bool(count)


def prepare(path: Path, source: Source, options: Options) -> Prepared:
    file, content, prepared = str(path), read_source(path), Prepared()
    printer = printer_named(source.printer)
    written = Module(split_lines(content, file)) if isinstance(content, str) and not source.before else None

    def add(module: Module, log: Log, base: Log | None = None, by_check_line: bool = False) -> None:
        prepared.notes += [f"{file}: {line.text.strip()}" for line in log.stray[:5]]
        if source.opt is not None:
            prepared.notes += optnone_note(module, module.bodies.keys() - log.functions.keys(), options, file)
        for name in log.functions | (base.functions if base else {}):
            if name not in module.bodies:
                prepared.errors.append(
                    InputError(f"the claims are about {name}, which this file does not define", file)
                )
            elif options.selects(title_of(name)):
                unit = Unit(file, name, extract_function(module, name), log.functions.get(name, []))
                unit.base = None if base is None else base.functions.get(name, [])
                unit.lines = (
                    None if by_check_line else lines_in_file(written, module, name) if written else {}
                )
                unit.locations = source_locations(module, name)
                unit.keeps_evidence = options.keeps_evidence
                prepared.units.append(unit)

    if source.opt is not None:
        add(*_ask_opt(content, source.opt, printer, source, opt_seconds(path, options), file))
    elif source.claims is not None:
        lines = read_saved_log(Path(source.claims))
        module = module_of(_as_opt_saw_it(content, file), file)
        log = printer.read_log(lines, module.bodies)
        if not log.functions:
            raise InputError(f"no output of `print<{printer.name}>` in this file", os.fspath(source.claims))
        add(module, log)
    elif isinstance(content, bytes):
        raise InputError("bitcode has no FileCheck lines", file)
    else:
        lines = split_lines(content, file)
        for run in checked_runs(lines, printer.name):
            text = _as_opt_saw_it(with_triple(content, run.triple), file)
            module = module_of(with_layout(text, run.layout or layout_of(text)), file)
            if module.bodies:
                add(module, printer.read_checks(lines, run, module), by_check_line=True)
    return prepared


def _as_opt_saw_it(content: str | bytes, file: str) -> str:
    """Recent releases infer a missing layout from the triple. Typed pointers are the mark of an old one."""
    text = canonical_text(content, file)
    if (
        layout_of(text) is None
        and isinstance(content, str)
        and not re.search(r"^[^;\n]*[\w\]}]\*", content, re.MULTILINE)
    ):
        return with_layout(text, inferred_layout(text))
    return text


def _ask_opt(
    content: str | bytes, opt: Opt, printer: Printer, source: Source, timeout: float, file: str
) -> tuple[Module, Log, Log | None]:
    if source.before is not None:
        # A run of its own, so that the printer sees nothing that those passes cached.
        content = opt.run(content, source.before, source.arguments, timeout, file).module
    output, log = printer.ask(opt, content, source.arguments, timeout, file)
    text = (
        output.module
        if opt.release >= OPAQUE_POINTERS
        else canonical_text(output.module, f"{file} (as {opt.program} prints it)")
    )
    module = module_of(text, file)
    if not output.module.strip():
        raise InputError(f"{opt.program} printed no module, so it does not seem to be LLVM's `opt`", file)
    if source.base is None:
        return module, log, None
    return module, log, printer.ask(source.base, content, source.arguments, timeout, file)[1]
