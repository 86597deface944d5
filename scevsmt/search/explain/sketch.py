"""A rule as lines of text, and changes to them. Every variant is read by the ordinary reader."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...ir.module import NAME
from ...results import Verdict
from ...rules.outline import RuleText
from ...rules.rule import read_rule
from ...rules.statements import read_draft
from ...scev.notation import NOTATION_TOKEN
from ...source import Line
from .clauses import flattened, keyword, tidied

_ENTITY = re.compile(rf"[@!#%$]{NAME}")


class Splice(NamedTuple):
    """`new` takes the place of some columns of one line, counted from 0. It may hold line breaks."""

    line: int
    start: int
    end: int
    new: str = ""


@dataclass(frozen=True)
class Change:
    """One condition, taken away or added. `text` names the condition."""

    kind: str
    text: str
    splices: tuple[Splice, ...]


class Sketch:
    """`rule` and `draft` are read from `lines`, numbered from 1. `origins` are their numbers in the file."""

    def __init__(self, text: RuleText, widths: Sequence[int] | None = None) -> None:
        self.name, self.file = text.name, text.header.file
        own = [line for line in text.lines if keyword(line.text) not in ("about", "expect")]
        if widths is not None:
            # What is found at some widths must say so when it is pasted.
            own = [line for line in own if keyword(line.text) != "widths"]
            own.insert(0, Line(f"  widths {', '.join(map(str, widths))}", number=text.header.number))
        shared = [Line(f"  {line.text.strip()}", number=line.number) for line in _shared_in_use(text)]
        self.origins = [line.number for line in shared + own]
        self.bindings = read_draft(text).bindings
        self.lines = self._spelled_out([_with_plain_spaces(line.text) for line in shared + own])
        self.draft = read_draft(self.text_of(self.lines))
        self.rule = read_rule(self.text_of(self.lines))

    def _spelled_out(self, lines: list[str]) -> list[str]:
        """Write out each `let` that hides a flag or a conjunct of an assumption, so that it can go alone."""
        hidden: dict[str, str] = {}
        result = []
        for line in lines:
            written = NOTATION_TOKEN.sub(lambda token: hidden.get(token[0], token[0]), line)
            if let := re.match(rf"\s*let\s+(%{NAME})\s*=\s*(?P<body>.*)", written):
                bound = self.bindings[let[1]]
                if bound.op == "all" or any(part.flags for part in bound.walk()):
                    hidden[let[1]] = let["body"] if bound.flags else f"({let['body']})"
            result.append(flattened(written if keyword(line) in ("assume", "exit") else line))
        return result

    def text_of(self, lines: list[str]) -> RuleText:
        numbered = [Line(line, self.file, number) for number, line in enumerate(lines, 1)]
        return RuleText(self.name, Line(f"rule {self.name}", self.file), numbered)

    def changed(self, changes: Iterable[Change]) -> list[str]:
        lines = list(self.lines)
        splices = [splice for change in changes for splice in change.splices]
        splices.sort(key=lambda splice: splice[:3])
        # From the right, so that columns stay valid and what is inserted at one place keeps its order.
        for splice in reversed(splices):
            # What lies inside a larger cut goes with it.
            if not any(_encloses(other, splice) for other in splices):
                line = lines[splice.line]
                lines[splice.line] = line[: splice.start] + splice.new + line[splice.end :]
        for index in {splice.line for splice in splices}:
            lines[index] = "\n".join(tidied(line, self.bindings) for line in lines[index].split("\n"))
        return [line for each in lines for line in each.split("\n") if line.strip()]

    def before(self, index: int, line: str) -> Splice:
        return Splice(index, 0, 0, f"{self.indent(index)}{line}\n")

    def after(self, index: int, line: str) -> Splice:
        return Splice(index, len(self.lines[index]), len(self.lines[index]), f"\n{line}")

    def removal(self, index: int) -> Splice:
        return Splice(index, 0, len(self.lines[index]))

    def indent(self, index: int) -> str:
        return self.lines[index].removesuffix(self.lines[index].lstrip())

    def assumption(self, condition: str) -> Splice:
        """It goes before the claims, unless that could precede a `let` or reorder the loops."""
        first = self.rule.claims[0].line - 1
        if len(self.rule.problem.function.flow.loops) > 1 or "let" in map(keyword, self.lines[first:]):
            return self.after(len(self.lines) - 1, f"{self.indent(first)}assume {condition}")
        return self.before(first, f"assume {condition}")

    def line_of(self, *words: str) -> int | None:
        """The index of the first line that starts with these words."""
        return next(
            (i for i, line in enumerate(self.lines) if tuple(line.split()[: len(words)]) == words), None
        )

    def pasteable(
        self,
        suffix: str,
        about: str,
        lines: list[str],
        expected: Verdict = Verdict.PROVED,
        claims: Collection[int] = (),
    ) -> str:
        """A whole rule. `claims` are the numbers of the only claim lines to keep."""
        head = [f"rule {self.name}-{suffix}", f"  about {about}"]
        head += [f"  expect {expected}"] * (expected is not Verdict.PROVED)
        kept = [
            line
            for number, line in enumerate(lines, 1)
            if not claims or number in claims or keyword(line) != "claim"
        ]
        return "\n".join(head + kept) + "\n"


def _with_plain_spaces(line: str) -> str:
    """Conditions are found in the text, and quoted from it. The indentation stays, since it nests loops."""
    return re.sub(r'("[^"]*")|(?<=\S)\s+', lambda match: match[1] or " ", line)


def _encloses(outer: Splice, inner: Splice) -> bool:
    return outer != inner and outer.line == inner.line and outer.start <= inner.start < inner.end <= outer.end


def _shared_in_use(text: RuleText) -> list[Line]:
    """The file's declarations that the rule's `define` refers to. With them, it can be pasted anywhere."""
    if not any(keyword(line.text) == "define" for line in text.lines):
        return []
    used = [line for line in text.shared if keyword(line.text) == "target"]
    while True:
        names = {name for line in text.lines + used for name in _ENTITY.findall(line.text)}
        more = [line for line in text.shared if line not in used and _declared(line.text) in names]
        if not more:
            return sorted(used, key=lambda line: line.number)
        used += more


def _declared(line: str) -> str | None:
    names = _ENTITY.findall(line)
    return next((name for name in names if name[0] == "@" or keyword(line) != "declare"), None)
