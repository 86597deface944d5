"""The phrases that every view for people shares."""

import re
import shlex
from collections.abc import Callable
from itertools import groupby

from ..results import Counterexample, LostClaim, Report, Result, Verdict, spell_widths

MAX_INPUTS = 12
MAX_RUNS, MAX_BYTES = 3, 8
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Users' text, with what a terminal would act on spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}..."


def with_quotes(sentence: str, text: Callable[[str], str], code: Callable[[str], str]) -> str:
    """Spell one of the checker's own sentences, which quote code in backticks."""
    parts = re.split("`([^`]+)`(?!`)", sentence)
    return "".join(code(part) if index % 2 else text(part) for index, part in enumerate(parts))


def shell_command(words: list[str]) -> str:
    """One line that a shell reads back as these words, with no control character in it."""

    def quoted(word: str) -> str:
        if one_line(word) == word:
            return shlex.quote(word)
        data = word.encode(errors="surrogateescape")
        spelled = [
            chr(byte) if 32 <= byte < 127 and byte not in b"'\\" else f"\\x{byte:02x}" for byte in data
        ]
        return f"$'{''.join(spelled)}'"

    return " ".join(map(quoted, words))


def place(each: Result | LostClaim) -> str:
    return f"{each.file}:{each.line}" if each.line else each.file


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def widths_of(result: Result) -> str:
    """The widths that the verdict is about."""
    found = result.counterexample
    if found is not None and len(found.witness.widths) > 1:
        return ", ".join(f"{name} = {width}" for name, width in found.witness.widths.items())
    if result.widths == "all":
        return f"all widths where {result.where}" if result.where else "all widths"
    return "" if result.verdict is Verdict.UNKNOWN else spell_widths(result.widths)


def headline(result: Result) -> str:
    widths = widths_of(result)
    text = f"{result.verdict} at {widths}" if widths else str(result.verdict)
    if result.vacuous_widths:
        text += f" (vacuous at {spell_widths(result.vacuous_widths)})"
    if result.expected is not Verdict.PROVED:
        text += ", as expected" if result.verdict is result.expected else f", but expected {result.expected}"
    return text


def _value(value: int | None) -> str:
    return "poison" if value is None else str(value)


def _listed(parts: list[str]) -> str:
    return ", ".join(parts[:MAX_INPUTS]) + (
        f" and {len(parts) - MAX_INPUTS} more" if parts[MAX_INPUTS:] else ""
    )


def _memory(memory: dict[int, int | None]) -> str:
    """The first few runs of neighbouring bytes."""
    runs = [list(run) for _, run in groupby(enumerate(sorted(memory)), lambda pair: pair[1] - pair[0])]
    shown = [[address for _, address in run[:MAX_BYTES]] for run in runs[:MAX_RUNS]]
    spelled = [
        f"at {run[0]}: "
        + " ".join("poison" if memory[address] is None else f"{memory[address]:02x}" for address in run)
        for run in shown
    ]
    rest = len(memory) - sum(map(len, shown))
    return "; ".join(spelled + [f"and {plural(rest, 'more byte')}"] * bool(rest))


def account(result: Result, found: Counterexample) -> list[tuple[str, str]]:
    """A counterexample as labelled lines."""
    witness = found.witness
    inputs = [f"{name} = {_value(value)}" for name, value in witness.inputs.items()]
    inputs += [
        f"{name} = {' then '.join(map(_value, values[:6]))}" for name, values in witness.choices.items()
    ]
    lines = [("input", _listed(inputs))] if inputs else []
    lines += [("memory", _memory(witness.memory))] if witness.memory else []
    because = f", because {found.because}" if found.because else ""
    if result.kind == "refinement":
        lines += [("before", found.actual), ("after", found.claimed)] + [("fault", found.because)] * bool(
            because
        )
    elif result.kind == "relation" and found.claimed[0] not in "t<[e":
        lines += [("left", found.claimed), ("right", found.actual)] + [("where", found.because)] * bool(
            because
        )
    elif result.kind in ("flag", "relation", "range"):
        lines += [("says", found.claimed), ("really", found.actual + because)]
    else:
        lines += [("says", found.claimed + because), ("really", found.actual)]
    if found.ending != "returns":
        after = f", after {plural(witness.stop, 'call')} that did" if witness.stop else ""
        lines.append(("ending", found.ending + after))
    if found.replay == "accelerated":
        lines.append(("replay", "accelerated: the middle iterations were skipped on a checked certificate"))
    return lines + [("note", note) for note in found.notes]


def totals(report: Report) -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in report.summary().items())
    return f"{plural(len(report.results), 'claim')}: {counts}" if counts else "No results"
