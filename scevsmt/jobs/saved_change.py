"""A saved counterexample to a refinement: run it again, and write a file with which `lli` shows it."""

import re
import shlex
from pathlib import Path
from textwrap import wrap

from ..expand.staging import CannotShow
from ..expand.two_runs import two_runs
from ..interpret.accelerate import Accelerator
from ..interpret.comparison import Pair, compare
from ..interpret.replay import REPLAY_FUEL
from ..ir.module import Module
from ..llvm.extract import extract_function
from ..llvm.modules import canonical_text, module_of
from ..refine.version import Version
from ..results import Report, Result, Verdict
from ..solve.ladder import Solver
from ..source import InputError, split_lines
from .refinement import passes_of
from .reproducer import FIRST_WORDS_OF_A_PASS, as_comment, for_opt_alone, inputs_of, is_too_new, unreserved
from .workers import unit_of_work

# Added to the numbers of the changed function's attribute groups and metadata, to keep them apart.
_SECOND_NUMBERS = 500_000


def read_version(text: str, file: str) -> Version:
    """The one function that the text defines. LLVM's parser verifies it."""
    module = module_of(canonical_text(text, file), file)
    if len(module.bodies) != 1:
        raise InputError(f"expected one function, found {len(module.bodies)}", file)
    (name,) = module.bodies
    lines = "\n".join(line.text for line in extract_function(module, name))
    return Version.read(split_lines(lines, file), name)


def _text(module: Module) -> list[str]:
    (name,) = module.bodies
    return [line.text for line in extract_function(module, name)]


def _renumbered(version: Version, file: str) -> Version:
    def shifted(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2]) + _SECOND_NUMBERS}" if found[1] else found[0]

    text = re.sub(r'"[^"]*"|([#!])(\d+)', shifted, "\n".join(_text(version.module)))
    return Version.read(split_lines(text, file), version.function.name)


def _runs(result: Result, before: Version, after: Version) -> str:
    assert result.counterexample is not None
    if result.verdict is Verdict.POISON_ONLY:
        raise CannotShow("the difference needs a poison input, which has no value to pass")
    pair, witness = Pair(before.function, after.function), result.counterexample.witness
    found = compare(pair, witness, REPLAY_FUEL, skip=Accelerator(Solver()))
    if not found.fails:
        raise CannotShow("the witness showed no difference when it was run again")
    own = before.module.entities.keys() | after.module.bodies.keys()
    more = [line.text for name, line in after.module.entities.items() if name not in own]
    return "\n".join(more) + "\n\n" + two_runs(before.module, after.module, found.apart())


def change_reproducer(result: Result, report: Report, name: str) -> str:
    """The text of a file called `name`, for a refinement that has a counterexample."""
    found = result.counterexample
    assert found is not None and found.source_after is not None
    with unit_of_work():
        before, after = (
            read_version(unreserved(each), result.file) for each in (found.source, found.source_after)
        )
        function = "\n".join(_text(before.module))
        try:
            runs = _runs(result, before, _renumbered(after, result.file))
            function, showing = for_opt_alone(function), ["To run both:", f"  {shlex.join(['lli', name])}"]
        except CannotShow as obstacle:
            runs, showing = "", wrap(f"lli cannot show this: {obstacle}.", 100)
    program, *arguments = report.opt_command or ["opt"]
    # With a triple of its own, the file would not run on another host.
    arguments += [
        f"-mtriple={triple}" for triple in re.findall(r'^target triple = "(.*)"', found.source, re.M)
    ]
    is_unreadable, version = is_too_new(function, report), report.versions.get("llvm")
    file = Path(result.file).name if is_unreadable else name
    header = [
        f"{FIRST_WORDS_OF_A_PASS[2:]} @{result.unit}{f' in LLVM {version}' if version else ''}. The command",
        f"  {shlex.join([Path(program).name, f'-passes={passes_of(result)}', *arguments, '-S', file])}",
        *["(The original file, since this one has newer syntax than that release reads.)"] * is_unreadable,
        "makes this change:",
        *[f"  {line}" for line in (found.diff or "").split("\n")[2:]],
        "",
        *wrap(f"{inputs_of(found)} {found.actual}. After the pass it {found.claimed}.", 100),
        "",
        *showing,
    ]
    return "\n\n".join(filter(None, (as_comment(header), function, runs.strip()))) + "\n"
