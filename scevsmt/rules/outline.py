"""Cut a file into its rules, without yet reading what they say."""

import re
from dataclasses import dataclass, field

from ..source import InputError, Line, split_lines, without_comment
from .forms import Forms

MAX_RULE_TEXT, MAX_LINES, MAX_RULES = 16 << 20, 500_000, 50_000
_ABOUT = re.compile(r"\s*(if\s[^:]*:\s*)?about\s")
IR_ENTITY = re.compile(r"\s*(declare\b|attributes\b|target\b|[%@!$]\S+\s*=)")


@dataclass
class RuleText:
    """`shared` are the IR declarations that stand before the file's first rule."""

    name: str
    header: Line
    lines: list[Line] = field(default_factory=list)
    shared: list[Line] = field(default_factory=list)


def outline(text: str, file: str) -> list[RuleText]:
    """Each form of each rule. The forms of one rule share its `header`."""
    if len(text) > MAX_RULE_TEXT:
        raise InputError(f"larger than the limit of {MAX_RULE_TEXT >> 20} MiB for rules", file)
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise InputError(f"longer than the limit of {MAX_LINES} lines for rules", file)
    written = [(rule, Forms(rule.name, rule.lines)) for rule in _written_rules(text, file)]
    # Before any is written out, since that takes time.
    count = lines = size = 0
    for rule, forms in written:
        count, lines = count + forms.count, lines + forms.count * len(rule.lines)
        size += forms.count * _size(rule.lines)
        _require_room(rule.header, count, lines, size)
    found: dict[str, RuleText] = {}
    for rule, forms in written:
        for name, own in forms:
            if name in found:
                raise rule.header.error(_taken(found[name]))
            found[name] = RuleText(name, rule.header, own, rule.shared)
            size += _size(own) - _size(rule.lines)
            _require_room(rule.header, count, lines, size)
    return list(found.values())


def _size(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _require_room(header: Line, rules: int, lines: int, size: int) -> None:
    for amount, limit, spelled in (
        (rules, MAX_RULES, f"{MAX_RULES} rules"),
        (lines, MAX_LINES, f"{MAX_LINES} lines"),
        (size, MAX_RULE_TEXT, f"{MAX_RULE_TEXT >> 20} MiB"),
    ):
        if amount > limit:
            raise header.error(f"with each form written out, the file passes the limit of {spelled}")


def _taken(rule: RuleText) -> str:
    return f"there is already a rule named {rule.name}, on line {rule.header.number}"


def _written_rules(text: str, file: str) -> list[RuleText]:
    rules: dict[str, RuleText] = {}
    shared: list[Line] = []
    current: RuleText | None = None
    for line in split_lines(text, file):
        code = without_comment(line.text)
        words = code.split()
        if not words:
            continue
        if words[0] == "rule":
            if len(words) != 2:
                raise line.error(
                    "expected one name, with no spaces, after `rule`", len(code.split(None, 2)[0]) + 2
                )
            if words[1] in rules:
                raise line.error(_taken(rules[words[1]]))
            current = rules[words[1]] = RuleText(words[1], line, [], shared)
        elif current is not None:
            # Free text may hold a semicolon.
            current.lines.append(Line(line.text.rstrip() if _ABOUT.match(code) else code, file, line.number))
        elif IR_ENTITY.match(code):
            shared.append(Line(code, file, line.number))
        else:
            raise line.error(f"expected `rule NAME`, found `{words[0][:40]}`")
    if not rules:
        raise InputError("no rules: the file is empty, or holds only comments", file)
    return list(rules.values())
