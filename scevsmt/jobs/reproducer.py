"""A refutation as one `.ll` file: `opt` prints the false line, and `lli` shows that it is false."""

import os
import re
import shlex
from pathlib import Path
from textwrap import wrap

from ..expand.harness import Harness
from ..expand.staging import CannotShow
from ..interpret.accelerate import Accelerator
from ..interpret.machine import run
from ..interpret.replay import REPLAY_FUEL
from ..ir.module import NAME, Module
from ..llvm.opt import SCEV_PRINTER, Opt
from ..llvm.printers import printer_of
from ..prove.setting import Setting
from ..results import Counterexample, Report, Result, Verdict
from ..rules.outline import outline
from ..rules.rule import read_rule
from ..rules.statements import read_draft
from ..scev.width_cases import WidthCase
from ..semantics.probes import probes_of
from ..solve.ladder import Solver
from ..source import InputError, split_lines
from .workers import unit_of_work

FIRST_WORDS = "; ScalarEvolution makes a false claim about"
FIRST_WORDS_OF_A_PASS = "; A pass changes the meaning of"
FIRST_WORDS_OF_A_RULE = "; This function refutes the rule"
_CALL = re.compile(rf"\bcall [^@]*?(\S+) (@{NAME})\((.*)\)")
_LINKAGE = re.compile(r"^define( (private|internal|available_externally|linkonce(_odr)?|weak(_odr)?))?", re.M)
_RESERVED = ("@main", "@exit", "@putchar", "@dprintf")
# Syntax that the function may have gained when it was read, by the first release that knows it.
_NEWER_SYNTAX = {15: r"\bptr\b", 16: r"\bmemory\(", 21: r"\bcaptures\(", 22: r"\bnocreateundeforpoison\b"}


def path_beside(saved: Path) -> Path:
    """Where the reproducer of a saved counterexample goes. Only an earlier reproducer is written over."""
    path = saved.with_suffix(".repro.ll")
    while os.path.lexists(path) and not _is_reproducer(path):
        path = path.with_suffix(".new.ll")
    return path


def _is_reproducer(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(FIRST_WORDS)).startswith(
                (FIRST_WORDS.encode(), FIRST_WORDS_OF_A_PASS.encode(), FIRST_WORDS_OF_A_RULE.encode())
            )
    except OSError:
        return False


def unreserved(source: str) -> str:
    """With a name of its own for a function that `main` would clash with."""
    own = re.search(rf"^ *define [^@]*(@{NAME})\(", source, re.M)
    if own is None or own[1] not in _RESERVED:
        return source
    return re.sub(rf"{own[1]}(?![-\w$.])", f"{own[1]}.original", source)


def for_opt_alone(function: str) -> str:
    """`opt` still works on it, and `lli` neither compiles it nor looks for its callees."""
    return _LINKAGE.sub("define available_externally", function, 1)


def as_comment(lines: list[str]) -> str:
    return "\n".join(f"; {line}".rstrip() for line in re.split("[\r\n]", "\n".join(lines)))


def is_too_new(function: str, report: Report) -> bool:
    """Whether the audited release cannot read the text."""
    release = report.versions.get("llvm", "").partition(".")[0]
    return release.isdigit() and any(
        int(release) < first and re.search(pattern, function) for first, pattern in _NEWER_SYNTAX.items()
    )


def function_text(source: str) -> str:
    """The IR of a rule, each line in its place, then the declarations that a rule may leave out."""
    text = outline(source, "")[0]
    kept = {line.number for line in (*text.shared, *read_draft(text).ir)}
    lines = [line.text.removeprefix("  ") * (line.number in kept) for line in split_lines(source, "")]
    known = Module(split_lines("\n".join(lines), "")).entities
    calls = [call for line in lines if (call := _CALL.search(line)) and call[2] not in known]
    declarations = {
        call[2]: f"declare {call[1]} {call[2]}({', '.join(re.findall(r'(?:^|,) *([^ ,]+)', call[3]))})"
        for call in calls
    }
    return "\n".join([*lines, *declarations.values()])


def has_reproducer(result: Result) -> bool:
    """A rule has one if it is a plain function: a `define` with no symbolic width and no `forall`."""
    found = result.counterexample
    if found is None or result.printed is not None or found.source_after is not None:
        return found is not None
    if found.witness.widths or result.verdict is not Verdict.REFUTED:
        return False
    draft = read_draft(outline(found.source, result.file)[0])
    return "define" in draft.first_use and not draft.arguments


def _harness(source: str, result: Result, found: Counterexample) -> str:
    if result.verdict is Verdict.POISON_ONLY:
        raise CannotShow("the failure needs poison or a division by zero, and neither has a value to print")
    text = outline(source, result.file)[0]
    rule, case = read_rule(text), WidthCase()
    setting = Setting(rule.problem, Solver(), [case])
    program = setting.program(case, probes_of(rule.claims[0].statement, setting.scopes))
    machine = run(program, found.witness, REPLAY_FUEL, skip=Accelerator(setting.solver))
    if machine.failure is None:
        raise CannotShow("the witness did not fail the claim when it was run again")
    # Each line keeps the number that the function's instructions know it by.
    module = Module(split_lines(function_text(source), result.file))
    return Harness(module, machine, found.claimed).text()


def _opt_command(result: Result, report: Report, function: str, name: str) -> list[str]:
    program, *arguments = report.opt_command or ["opt"]
    is_unreadable = is_too_new(function, report)
    file = Path(result.file).name if is_unreadable else name
    passes = printer_of(result.kind).passes(Opt(program, report.versions.get("llvm", "")).release)
    command = shlex.join([Path(program).name, f"-passes={passes}", *arguments, "-disable-output", file])
    remarks = [
        "(The original file, since this one has newer syntax than that release reads.)"
    ] * is_unreadable
    remarks += ["(With the build of opt whose output was audited.)"] * (not report.opt_command)
    return [f"  {command}", *remarks]


def inputs_of(found: Counterexample) -> str:
    inputs = found.witness.inputs.items()
    listed = ", ".join(f"{name} = {'poison' if value is None else value}" for name, value in inputs)
    return f"With {listed}, it" if listed else "It"


def reproducer(result: Result, report: Report, name: str = "reproducer.ll") -> str:
    """The text of a file called `name`, for a result that `has_reproducer`."""
    found = result.counterexample
    if found is not None and found.source_after is not None:
        from .saved_change import change_reproducer

        return change_reproducer(result, report, name)
    if found is None or not has_reproducer(result):
        raise ValueError("only a failed claim about a function has a reproducer")
    source = unreserved(found.source)
    function = re.sub(r"\n{3,}", "\n\n", function_text(source)).strip()
    try:
        with unit_of_work():
            harness = _harness(source, result, found)
        showing = ["To see both values:", f"  {shlex.join(['lli', name])}"]
        function = for_opt_alone(function)
    except (CannotShow, InputError) as obstacle:
        reason = obstacle.cause if isinstance(obstacle, InputError) else obstacle
        harness, showing = "", wrap(f"lli cannot show this: {reason}.", 100)
    version = report.versions.get("llvm")
    because = f" ({found.because})" if found.because else ""
    ending = f" In this run, {found.ending}." if "does not return" in found.ending else ""
    if result.printed is None:
        opening = [
            f"{FIRST_WORDS_OF_A_RULE[2:]} {result.unit}: {result.claim}",
            *wrap(result.about or "", 100),
            "To see what a build of LLVM claims:",
            f"  {shlex.join(['opt', f'-passes={SCEV_PRINTER}', '-disable-output', name])}",
            "",
        ]
    else:
        opening = [
            f"{FIRST_WORDS[2:]} @{result.unit}{f' in LLVM {version}' if version else ''}. The command",
            *_opt_command(result, report, function, name),
            f"prints this line{f' for {result.subject}' * result.printed.startswith('-->')}:",
            f"  {result.printed}",
            "",
            f"The false part is the {result.kind} claim: {result.claim}",
        ]
    header = [
        *opening,
        *wrap(f"{inputs_of(found)} says {found.claimed}{because}; really {found.actual}.{ending}", 100),
        "",
        *showing,
    ]
    return "\n\n".join(filter(None, (as_comment(header), function, harness))).rstrip() + "\n"
