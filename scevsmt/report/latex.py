"""LaTeX for a paper. The fragment needs only `booktabs`, and `graphicx` if it has pictures."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from textwrap import wrap
from typing import TYPE_CHECKING, TypeVar

from ..results import UNDECIDED, Result, Trace
from ..rules.outline import IR_ENTITY
from . import tex
from .templating import load_template
from .text import is_numeric
from .view import Entry, Listing, View
from .wording import clipped, one_line, widths_of, with_quotes

if TYPE_CHECKING:
    from .pictures import Picture

Item = TypeVar("Item")

# A plain `tabular` works in two columns, where `longtable` does not, so long tables come in pieces.
ROWS_IN_A_PIECE = 32
# A longer audit gets a row for each function, not for each claim.
MAX_CLAIMS = 40
MAX_LISTING = 44
MAX_OPEN = 40
# In characters, for a line of a page.
CODE_WIDTH, PREMISES_WIDTH, TRACE_WIDTH, MAX_CELL = 96, 105, 90, 44
# TeX cannot measure a line much longer than this.
MAX_MEASURED = 1200


def _batched(items: Sequence[Item], size: Callable[[Item], int], limit: int) -> list[list[Item]]:
    """Runs of items whose sizes add up to at most `limit`."""
    batches: list[list[Item]] = []
    room = 0
    for item in items:
        if size(item) > room:
            room = limit
            batches.append([])
        batches[-1].append(item)
        room -= size(item)
    return batches


def _pieces(rows: Sequence[Item], is_whole: bool = False) -> list[list[Item]]:
    return _batched(rows, lambda _: 1, len(rows) if is_whole else ROWS_IN_A_PIECE)


def _code_lines(listing: Listing, limit: int = MAX_LISTING) -> list[str]:
    excerpt, lines = listing.excerpt(limit), []
    for index, line in enumerate(excerpt.lines):
        parts = wrap(clipped(one_line(line), 3 * CODE_WIDTH), CODE_WIDTH, subsequent_indent=" " * 8)
        mark = r"\scevmark" * (index in excerpt.marked)
        lines += [mark * (not number) + tex.code(part) for number, part in enumerate(parts)]
    return lines


@dataclass
class Inference:
    """A rule as LaTeX. Its IR or its `loops` stand above its other premises, and `side` beside its name."""

    side: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    loops: list[str] = field(default_factory=list)
    premises: list[str] = field(default_factory=list)


def _inference(listing: Listing | None) -> Inference:
    rule, code, premises, in_define = Inference(), [], [], False
    for line in listing.lines if listing else ():
        keyword, _, rest = " ".join(line.split()).partition(" ")
        if in_define or keyword == "define" or IR_ENTITY.match(line):
            in_define = (in_define or keyword == "define") and not keyword.startswith("}")
            code.append(line)
        elif keyword in ("forall", "where", "widths"):
            prefix = {"forall": r"\forall\,", "where": "", "widths": r"\mathsf{widths}\;"}[keyword]
            rule.side.append(f"${prefix}{tex.formula(rest)}$")
        elif keyword in ("loop", "exit", "call"):
            depth = min(len(line) - len(line.lstrip()), 12)
            step = rf"\hspace*{{{depth / 2}em}}$\mathbf{{{keyword}}}\;{tex.formula(rest)}$"
            rule.loops.append(rf"\scevwrapped{{{step}}}" if len(rest) > PREMISES_WIDTH else step)
        elif keyword != "claim":
            premises.append(rest if keyword == "assume" else line.strip())
    rule.code = _code_lines(Listing(code, []))
    rows = _batched(premises, lambda premise: len(premise) + 6, PREMISES_WIDTH)
    rule.premises = [r"\qquad ".join(map(tex.maths, row)) for row in rows]
    return rule


def _line(content: str) -> str:
    return rf"\scev{'line' if len(content) <= MAX_MEASURED else 'longline'}{{{content}}}"


def _trace_tables(trace: Trace) -> list[tuple[str, Trace]]:
    """The trace as LaTeX, in as many tables as the width of a page needs, each with its column types."""
    rows = [row + [""] * (len(trace.columns) - len(row)) for row in trace.rows]
    names = [clipped("%k" if name == "k" else name, 60) for name in trace.columns]
    repeated = [0] * (trace.columns[:1] == ["k"])

    def width(index: int) -> int:
        return 2 + max(len(names[index]), min(max(len(row[index]) for row in rows), MAX_CELL))

    def column_type(index: int) -> str:
        is_long = any(len(row[index]) > MAX_CELL for row in rows)
        return r"p{.33\linewidth}" if is_long else "r" if is_numeric(trace, index) else "l"

    def cell(text: str) -> str:
        spelled = tex.text(clipped(text, 8 * MAX_CELL))
        return (
            r"$\cdots$" if text == "..." else r"\rightskip=0pt plus 1fil " * (len(text) > MAX_CELL) + spelled
        )

    groups = [repeated + group for group in _batched(range(len(repeated), len(names)), width, TRACE_WIDTH)]
    return [
        (
            "".join(map(column_type, group)),
            Trace(
                [names[i] and tex.maths(names[i]) for i in group],
                [[cell(row[i]) for i in group] for row in rows],
            ),
        )
        for group in groups
    ]


def _claim(entry: Entry) -> str:
    """What `opt` prints is partly prose, which mathematics would run together."""
    return tex.maths(entry.result.claim) if entry.of_rule else tex.code(entry.result.claim)


def _numbers(view: View) -> dict[int, str]:
    """What tells apart the claims of a rule that has several."""
    return {
        entry.index: f"~({number})" * (view.of_rules and len(entries) > 1)
        for entries in view.units.values()
        for number, entry in enumerate(entries, 1)
    }


def _functions(view: View) -> list[tuple[str, list[Entry]]]:
    has_several = len({file for file, _ in view.units}) > 1
    return [
        (
            f"{clipped(PurePath(file).name, 24)}: " * has_several + clipped(name, 24 if has_several else 44),
            entries,
        )
        for (file, name), entries in view.units.items()
    ]


def _short_widths(result: Result) -> str:
    if result.widths == "all":
        return f"all {tex.maths(result.where)}" if result.where else "all"
    return tex.text(clipped(widths_of(result), 80))


def _milliseconds(entries: list[Entry]) -> str:
    return f"{1000 * sum(entry.result.seconds for entry in entries):,.1f}"


def _included(pictures: "Sequence[Picture]") -> dict[int, list[str]]:
    """The files of each result. A folder whose name TeX cannot take is left to `\\graphicspath`."""
    files: dict[int, list[str]] = {}
    for picture in pictures:
        if picture.path is not None and picture.format == "pdf":
            is_plain = re.fullmatch(r"[A-Za-z0-9_./ -]+", picture.path.as_posix())
            files.setdefault(picture.index, []).append(
                picture.path.as_posix() if is_plain else picture.path.name
            )
    return files


def render_latex(view: View, standalone: bool, pictures: "Sequence[Picture]") -> str:
    filters = {
        "text": tex.text,
        "prose": lambda text: with_quotes(text, tex.text, tex.code),
        "code": tex.code,
        "claim": _claim,
        "code_lines": _code_lines,
        "listing": lambda text: Listing(text.rstrip("\n").split("\n"), []),
        "inference": _inference,
        "line": _line,
        "trace_tables": _trace_tables,
        "milliseconds": _milliseconds,
        "tally": lambda entries: Counter(entry.result.verdict for entry in entries),
        "short_widths": _short_widths,
        "pieces": _pieces,
    }
    template = load_template(
        "document.tex.j2" if standalone else "fragment.tex.j2",
        filters,
        block_start_string="<%",
        block_end_string="%>",
        comment_start_string="<#",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_end_string="#>",
    )
    kinds: dict[str, list[Entry]] = {}
    for entry in view.entries:
        kinds.setdefault(entry.result.kind, []).append(entry)
    listed = view.entries if view.of_rules or view.everything or len(view.entries) <= MAX_CLAIMS else []
    return template.render(
        view=view,
        kinds=[(kind, kinds[kind]) for kind in view.kinds],
        functions=_functions(view),
        numbers=_numbers(view),
        standalone=standalone,
        results=listed,
        undecided=[]
        if view.of_rules
        else [each for each in view.entries if each.result.verdict in UNDECIDED],
        max_open=len(view.entries) if view.everything else MAX_OPEN,
        pictures=_included(pictures),
    )
