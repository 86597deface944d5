"""One function of a canonical module, with only what its meaning depends on. The result is valid IR."""

import re
from dataclasses import replace

from ..ir.module import NAME, Module
from ..source import Line, without_comment

_REFERENCE = re.compile(rf'c?"[^"]*"|([%@]{NAME}|[!#]\d+)')
_ATTACHMENT = re.compile(r",? (![a-zA-Z_][\w.]*) (!\d+|!\{\}|!DIAssignID\(\))")
_MEANINGFUL = frozenset(
    {"!range", "!nonnull", "!noundef", "!align", "!dereferenceable", "!dereferenceable_or_null"}
)
_PLACEMENT = re.compile(r",? (comdat(\(\$[^)]*\))?|section \"[^\"]*\")(?=[ ,]|$)")
_LINKAGE = re.compile(r"^define( (private|internal|available_externally|linkonce(_odr)?|weak(_odr)?))?")
# Numbers that LLVM does not reach, for the loop properties that are written anew.
_PROGRESS, _FIRST_LOOP_ID = "!1000000000", 1_000_000_001


def extract_function(module: Module, name: str) -> list[Line]:
    """Declarations first, then the function. Each line keeps its number in the module."""
    loop_ids: dict[str, str] = {}

    def attachment(match: re.Match[str]) -> str:
        if match[1] == "!llvm.loop" and module.loop_must_progress(match[2]):
            return f", !llvm.loop {loop_ids.setdefault(match[2], f'!{_FIRST_LOOP_ID + len(loop_ids)}')}"
        return match[0] if match[1] in _MEANINGFUL else ""

    def cleaned(line: Line) -> Line:
        text = without_comment(line.text)
        text = _ATTACHMENT.sub(attachment, text) if "!" in text else text
        return line if text == line.text else Line(text, line.file, line.number)

    def entity(line: Line) -> Line:
        return replace(line, text=_unplaced(cleaned(line).text))

    header = entity(module.entities[name])
    body = [cleaned(line) for line in module.bodies[name] if not _is_debug_record(line.text)]
    needed: dict[str, Line] = {}
    pending = [header.text, "\n".join([line.text for line in body])]
    while pending:
        for reference in _references(pending.pop()):
            is_own = reference == name or reference in loop_ids.values()
            if reference in module.entities and not is_own and reference not in needed:
                line = entity(module.entities[reference])
                needed[reference] = _declaration(line) if reference in module.bodies else line
                pending.append(needed[reference].text)
    made = [f'target datalayout = "{module.layout.text}"'] * bool(module.layout.text)
    made += [f"{new} = distinct !{{{new}, {_PROGRESS}}}" for new in loop_ids.values()]
    made += [f'{_PROGRESS} = !{{!"llvm.loop.mustprogress"}}'] * bool(loop_ids)
    declarations = sorted(needed.values(), key=lambda line: line.number)
    return [*[Line(text, header.file) for text in made], *declarations, header, *body, Line("}", header.file)]


def _unplaced(text: str) -> str:
    return _PLACEMENT.sub("", text) if "comdat" in text or "section" in text else text


def _references(text: str) -> dict[str, None]:
    """A table of numbers can be very long, and names nothing but itself."""
    end = max(map(text.rfind, '%@!#"'))
    word_end = text.find(" ", end)
    return dict.fromkeys(_REFERENCE.findall(text if word_end < 0 else text[:word_end]))


def _is_debug_record(text: str) -> bool:
    return "dbg" in text and bool(re.match(r"\s*(#dbg_|(tail )?call void @llvm\.dbg\.)", text))


def _declaration(header: Line) -> Line:
    text = re.sub(r" (personality|prefix|prologue) .*| \{$", "", _LINKAGE.sub("declare", header.text))
    return replace(header, text=text)
