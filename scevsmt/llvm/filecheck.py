"""Read a test's FileCheck lines as if they were the printer's output. RUN lines are read, never run."""

import re
import shlex
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter

from ..ir.function import Function
from ..ir.module import NAME, Module
from ..ir.reader import read_function
from ..source import Line
from .limits import require_within_limits
from .printer import EntryReader, Log, LoopEntry, Unreadable, ValueEntry, function_named

WILDCARD = "\N{HORIZONTAL ELLIPSIS}"
_DIRECTIVE = re.compile(
    r"[^;]*+;.*?(?<![\w-])([A-Za-z][\w-]*?)(-NEXT|-SAME|-LABEL|-DAG|-NOT|-EMPTY|-COUNT-\d+)?(\{LITERAL\})?:(.*)"
)
_RUN = re.compile(r"[^;]*+;.*\bRUN:(.*)")
_PATTERN = re.compile(r"\{\{(.*?\}*)\}\}|\[\[(?:[^]]|\](?!\]))*\]\]+")
_BARE_LOOP_LINE = re.compile(r"((?:constant|symbolic) max |max |Trip multiple)|backedge-taken count is ")
_DEFINE = re.compile(rf"\s*define\b[^@]*(@{NAME})")
_CLAIM_WORDS = re.compile(r"-->|count (is|for)|Trip multiple|Exits:|LoopDispositions:|[US]: \[|<n[us]?w>")
_PRINTING = {
    "scalar-evolution": re.compile(r"print<scalar-evolution>|^(?=.*-analyze).*-scalar-evolution "),
    "access-info": re.compile(r"print<access-info>|print-access-info|^(?=.*-analyze).*-loop-accesses "),
}
_OWN_PASSES = re.compile(r"(print|verify|require)<[\w-]+>|function|loop\(|[(),]")
_HARMLESS_OPTIONS = re.compile(
    r"S|analyze|disable-output|scalar-evolution.*|scev-.*|enable-new-pm|debug.*|verify.*|o|data-layout|mtriple|passes"
    r"|loop-accesses|[\w-]*aa"
)


@dataclass(frozen=True)
class CheckedRun:
    """A RUN line that checks the printer. `earlier` names the passes that change the IR first."""

    prefixes: tuple[str, ...] = ("CHECK",)
    layout: str | None = None
    triple: str | None = None
    earlier: str | None = None


def checked_runs(lines: list[Line], printer: str = "scalar-evolution") -> list[CheckedRun]:
    """With no RUN line at all, the CHECK lines are taken as they are."""
    parts = [match[1].strip() for line in lines if (match := _RUN.match(line.text))]
    commands = "\n".join(parts).replace("\\\n", " ").split("\n")
    printing = _PRINTING[printer]
    runs = [_run(each, printing) for each in commands if "FileCheck" in each and printing.search(each)]
    return list(dict.fromkeys(runs)) if parts else [CheckedRun()]


def _run(command: str, printing: re.Pattern[str]) -> CheckedRun:
    opt, _, check = command.partition("FileCheck")
    opt = re.sub(r"(?<=\s)(--?(?:passes|mtriple|data-layout))\s+", r"\1=", opt)
    try:
        words = shlex.split(opt)
    except ValueError:
        words = opt.split()
    options = {
        word.lstrip("-").partition("=")[0]: word.partition("=")[2] for word in words if word.startswith("-")
    }
    earlier = [
        f"-{name}"
        for name in options
        if name and not _HARMLESS_OPTIONS.fullmatch(name) and "passes" not in options
    ]
    pipeline = "".join(printing.split(options.get("passes", ""))[:-1])
    earlier += [pipeline.strip(",")] if _OWN_PASSES.sub("", pipeline) else []
    listed = re.findall(r"-check-prefix(?:es)?[= ]+['\"]?([\w,-]+)", check)
    prefixes = tuple(prefix for each in listed for prefix in each.split(",")) or ("CHECK",)
    return CheckedRun(prefixes, options.get("data-layout"), options.get("mtriple"), " ".join(earlier) or None)


def _literal(pattern: str) -> str:
    """The text that a pattern fixes, with `WILDCARD` where it leaves something open."""

    def piece(match: re.Match[str]) -> str:
        regex = match[1]
        if regex is None:
            return WILDCARD
        if re.fullmatch(r"[{}]+|(\\\W|\[[][{}]\])+", regex):
            return "".join(a or b or c for a, b, c in re.findall(r"\\(\W)|\[(.)\]|([{}])", regex))
        if re.fullmatch(r"\$|\^|( |\\s|\[\[:space:\]\])[*+]?", regex):
            return " "
        braces = len(regex) - len(regex.lstrip("{"))
        return "{" * braces + (
            " " if re.fullmatch(r" ?U: \S+ S: \S+|\[\^ \]\+ U: .*", regex.replace("[^ ]+", "x")) else WILDCARD
        )

    return _PATTERN.sub(piece, pattern)


class Attribution:
    """Works out which function a FileCheck line is about."""

    def __init__(self, module: Module, lines: list[Line]) -> None:
        self._module = module
        self._functions: dict[str, Function] = {}
        self._starts = [(line.number, match[1]) for line in lines if (match := _DEFINE.match(line.text))]
        self._ends = [line.number for line in lines if line.text.strip().startswith("}")]
        self.labelled: str | None = None

    def function(self, name: str) -> Function:
        if name not in self._functions:
            self._functions[name] = read_function(self._module, name, is_verified=True)
        return self._functions[name]

    def note_label(self, text: str, is_label: bool) -> bool:
        """True if the text only says which function comes next."""
        words = [function_named(text), *[f"@{word}" for word in re.findall(rf"(?:'|@)({NAME})", text)]]
        if is_label or re.fullmatch(r"[\w.]+:?", text):
            words.append(f"@{text.strip(': ')}")
        name = next((word for word in words if word in self._module.bodies), None)
        if name is None or _CLAIM_WORDS.search(text) or (" = " in text and not is_label):
            self.labelled = None if is_label else self.labelled
            return False
        self.labelled = name
        return True

    def around(self, number: int) -> str | None:
        index = bisect_right(self._starts, number, key=itemgetter(0))
        if not index:
            return None
        start, name = self._starts[index - 1]
        return name if bisect_left(self._ends, start) == bisect_left(self._ends, number) else None

    def only_loop(self, number: int) -> str | None:
        name = self.of(number, [])
        loops = list(self.function(name).flow.loops) if name else []
        return loops[0] if len(loops) == 1 else None

    def of(self, number: int, names: list[str]) -> str | None:
        """The labelled function, or the one that the line is in or before, if it has all the names."""
        index = bisect_right(self._starts, number, key=itemgetter(0))
        following = self._starts[index][1] if index < len(self._starts) else None

        def has_all(name: str) -> bool:
            function = self.function(name)
            return all(each in function.definitions or each in function.blocks for each in names)

        near = [self.around(number), self.labelled] if self.labelled else [self.around(number) or following]
        for name in near:
            if name in self._module.bodies and has_all(name):
                return name
        having = list(islice(filter(has_all, self._module.bodies), 2))
        return having[0] if len(having) == 1 else None


def directives(lines: list[Line], prefixes: tuple[str, ...]) -> list[tuple[Line, str]]:
    """Each pattern as a line of output, with its suffix. `-SAME` continues the line before."""
    found: list[tuple[Line, str]] = []
    for line in lines:
        match = _DIRECTIVE.match(line.text)
        if match is None or match[1] not in prefixes or match[2] in ("-NOT", "-EMPTY"):
            continue
        require_within_limits(line)
        text = (match[4] if match[3] else _literal(match[4])).strip()
        if match[2] == "-SAME" and found:
            found[-1] = (replace(found[-1][0], text=f"{found[-1][0].text} {text}"), found[-1][1])
        else:
            found.append((replace(line, text=text), match[2] or ""))
    return found


def read_checks(lines: list[Line], run: CheckedRun, module: Module) -> Log:
    log, attribution, reader = Log(), Attribution(module, lines), EntryReader()
    placed: list[tuple[str | None, int]] = []
    for line, suffix in directives(lines, run.prefixes):
        text = line.text
        if attribution.note_label(text, suffix == "-LABEL"):
            reader.instruction = None
            continue
        before = len(reader.entries)
        if suffix != "-NEXT" and not text.startswith("-->"):
            reader.lose_place()
        if bare := re.fullmatch(rf"(%{NAME})( =)?", text):
            reader.instruction = bare[1]
        elif (bare := _BARE_LOOP_LINE.match(text)) and (loop := attribution.only_loop(line.number)):
            reader.read(replace(line, text=f"Loop {loop}: {text}"))
            for entry in reader.entries[before:]:
                if isinstance(entry, LoopEntry):
                    entry.may_be_bound = not bare[1]
        elif not reader.read(line):
            reader.instruction = None
            if _CLAIM_WORDS.search(text):
                reader.entries.append(Unreadable(line, "the FileCheck line does not say what it is about"))
        for index, entry in enumerate(reader.entries[before:], before):
            names = re.findall(rf"%{NAME}", entry.text) if isinstance(entry, ValueEntry | LoopEntry) else []
            names += [entry.instruction] if isinstance(entry, ValueEntry) and entry.instruction else []
            names += [entry.loop] if isinstance(entry, LoopEntry) else []
            placed.append(
                (attribution.of(line.number, [n for n in names if n not in module.entities]), index)
            )
    for name, index in placed:
        entry = reader.entries[index]
        if run.earlier is not None:
            entry = Unreadable(entry.line, f"the RUN line changes the IR first, with {run.earlier}")
        elif name is None:
            entry = Unreadable(entry.line, "the FileCheck line does not say which function it is about")
        elif isinstance(entry, LoopEntry) and entry.predicates is not None and not _lists_all(entry, lines):
            entry = Unreadable(entry.line, "the FileCheck lines do not list this count's predicates")
        log.functions.setdefault(name or next(iter(module.bodies)), []).append(entry)
    return log


def _lists_all(entry: LoopEntry, lines: list[Line]) -> bool:
    """Whether the next line goes on to the predicates. Without it, an empty list means nothing."""
    return entry.line.number < len(lines) and "Predicates:" in lines[entry.line.number].text
