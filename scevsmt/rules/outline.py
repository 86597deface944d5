"""Cut a file into its rules, without yet reading what they say."""

import re
from dataclasses import dataclass, field

from ..source import InputError, Line, split_lines, without_comment
from .forms import forms_of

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
    forms: dict[str, RuleText] = {}
    for rule in _written_rules(text, file):
        for name, lines in forms_of(rule.name, rule.lines).items():
            if name in forms:
                raise rule.header.error(_taken(forms[name]))
            forms[name] = RuleText(name, rule.header, lines, rule.shared)
    return list(forms.values())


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
