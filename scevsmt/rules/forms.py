"""`for` lines: one rule written once for several predicates, operators or signs.

Each form is plain rule text, so nothing after this step knows of them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product

from ..scev.expr import COMPARISONS, INFIX
from ..scev.notation import MAX_LINE_LENGTH, TOO_LONG
from ..source import InputError, Line, Tokens

MAX_FORMS, MAX_FOR_LINES = 1000, 20
MAX_GROWTH = 10_000
_TOO_MANY = f"this passes the limit of {MAX_FORMS} forms of one rule"
SIGNS = ("unsigned", "signed")
_ORDER_WORDS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
# A word with no sign, and its unsigned and signed readings.
SIGNLESS = {
    **{word: (f"{word}u", f"{word}s") for word in (*_ORDER_WORDS, "/")},
    **{word: (f"u{word}", f"s{word}") for word in ("min", "max", "div", "rem", *_ORDER_WORDS.values())},
    "ext": ("zext", "sext"),
    "shr": ("lshr", "ashr"),
    "nowrap": ("nuw", "nsw"),
    "MIN": ("0", "SMIN"),
    "MAX": ("UMAX", "SMAX"),
}
_SETS = {"predicates": list(COMPARISONS), "orders": list(COMPARISONS)[2:]}
_OPERATOR_NAMES = {**INFIX, **COMPARISONS, **_ORDER_WORDS, "/": "div"}
_FOR_TOKEN = re.compile(r"\$\w+|[(){}\[\],:]|[^\s(){}\[\],:]+")
_WORD = re.compile(r'"[^"]*"|(?<=\s)(?:[<>]=?|/)(?=\s)|(?<=@llvm\.)\w+|[%@!](?!llvm\.)[-\w$.]+|\w+(?![\w:])')
_VARIABLE = re.compile(r'"[^"]*"|[%@!][-\w.$]*\w\$[-\w$.]*|\$\w+')
_ICMP_OPERATOR = re.compile(r"(?:(?<=icmp )|(?<=icmp samesign ))[<>=!]=?[us]?(?=\s)")
_CONDITIONAL = re.compile(r"(?<![^\s])if\s+([^:]*):\s*")


@dataclass(slots=True, unsafe_hash=True)
class _FormLine(Line):
    """A line of one form. Errors point into the line as it was written."""

    written: str = ""
    columns: Sequence[int] = ()
    form: str = ""

    def __reduce__(self) -> tuple[type[Line], tuple[object, ...]]:
        return _FormLine, (self.text, self.file, self.number, self.written, self.columns, self.form)

    def error(self, cause: str, column: int = 0) -> InputError:
        column = column and self.columns[min(column, len(self.columns)) - 1]
        return Line(self.written, self.file, self.number).error(f"{cause} (in {self.form})", column)

    def rewritten(self, pattern: re.Pattern[str], spell: Callable[[str], str], count: int = 0) -> "_FormLine":
        pieces, columns, done, growth = [], list[int](), 0, len(self.text) - len(self.written)
        for match in islice(pattern.finditer(self.text), count or None):
            new, (start, end) = spell(match[0]), match.span()
            if new != match[0]:
                if (growth := growth + len(new) - (end - start)) > MAX_GROWTH:
                    raise self.error(
                        f"the values add more than the limit of {MAX_GROWTH} characters to this line"
                    )
                pieces += [self.text[done:start], new]
                columns += [*self.columns[done:start], *[self.columns[start]] * len(new)]
                done = end
        if not pieces:
            return self
        return replace(
            self, text="".join([*pieces, self.text[done:]]), columns=(*columns, *self.columns[done:])
        )


@dataclass(frozen=True)
class _Choice:
    label: str
    values: dict[str, str] = field(default_factory=dict)


class Forms:
    """The `for` lines of a rule. `count` is known before any form is written out."""

    def __init__(self, name: str, lines: list[Line]) -> None:
        self._name, self._lines, self.count = name, lines, 1
        self._tables: list[list[_Choice]] = []
        for header in filter(_is_for, lines):
            if len(self._tables) == MAX_FOR_LINES:
                raise header.error(f"this passes the limit of {MAX_FOR_LINES} `for` lines in one rule")
            self._tables.append(_read_for(header, [choice for table in self._tables for choice in table]))
            self.count *= len(self._tables[-1])
            if self.count > MAX_FORMS:
                raise header.error(_TOO_MANY)

    def __iter__(self) -> Iterator[tuple[str, list[Line]]]:
        """The name and lines of each form. Its name is the rule's, then one label for each `for` line."""
        if not self._tables:
            yield self._name, self._lines
            return
        labels = [choice.label for table in self._tables for choice in table]
        body = [(line, _required_labels(line, labels)) for line in self._lines if not _is_for(line)]
        for choices in product(*self._tables):
            chosen = [choice.label for choice in choices]
            form = ".".join([self._name, *chosen])
            kept = [line for line, required in body if not required or not set(required).isdisjoint(chosen)]
            yield form, [_instantiate(line, choices, form) for line in kept]


def _is_for(line: Line) -> bool:
    return line.text.split(None, 1)[0] == "for"


def _required_labels(line: Line, known: list[str]) -> list[str]:
    """A line that starts `if a, b:` belongs only to the forms with one of those labels."""
    if line.text.split()[0] != "if":
        return []
    tokens = Tokens(line, _FOR_TOKEN)
    tokens.next()
    labels = [tokens.expect(*known)]
    while tokens.expect(",", ":") == ",":
        labels.append(tokens.expect(*known))
    if tokens.peek() in ("", "for", "if"):
        tokens.expected("a line of the rule, such as an `assume`")
    return labels


def _instantiate(line: Line, choices: tuple[_Choice, ...], form: str) -> Line:
    result = _FormLine(line.text, line.file, line.number, line.text, range(1, len(line.text) + 2), form)
    if line.text.split()[0] == "if":
        result = result.rewritten(_CONDITIONAL, lambda _: "", 1)
    # A later `for` may use an earlier one's variables.
    for choice in reversed(choices):
        result = result.rewritten(_VARIABLE, lambda word: choice.values.get(word, word))  # noqa: B023
    if not result.text.strip():
        raise line.error("expected a line of the rule, such as an `assume`")
    if result.text.split()[0] in ("about", "source", "where"):
        return result
    result = result.rewritten(_ICMP_OPERATOR, lambda word: _OPERATOR_NAMES.get(word, word))
    for sign in [SIGNS.index(choice.label) for choice in choices if not choice.values]:
        result = result.rewritten(_WORD, lambda word: SIGNLESS.get(word, (word, word))[sign])  # noqa: B023
    return result


def _read_for(line: Line, earlier: list[_Choice]) -> list[_Choice]:
    if len(line.text) > MAX_LINE_LENGTH:
        raise line.error(TOO_LONG)
    tokens = Tokens(line, _FOR_TOKEN)
    tokens.next()
    has_signs = tokens.peek() in SIGNS
    if has_signs and any(not choice.values for choice in earlier):
        tokens.fail("an earlier `for` already gives this rule its signs")
    names = [] if has_signs else _read_variables(tokens, {name for each in earlier for name in each.values})
    if len(names) == 1 and tokens.peek() in _SETS:
        operators = _SETS[tokens.next()]
        tokens.expect_end()
        return [_Choice(_label(operator), {names[0]: operator}) for operator in operators]
    choices: list[_Choice] = []
    while not choices or tokens.take(","):
        start = tokens.index
        choice = _read_choice(tokens, names) if names else _Choice(tokens.expect(*SIGNS))
        if not re.fullmatch(r"\w[-\w]*", choice.label) or choice.label in [each.label for each in choices]:
            tokens.fail("this needs a label of its own, as in `down: -1`", start)
        choices.append(choice)
        if len(choices) > MAX_FORMS:
            raise line.error(_TOO_MANY)
    tokens.expect_end()
    return choices


def _read_variables(tokens: Tokens, taken: set[str]) -> list[str]:
    is_tuple = tokens.take("(")
    names: dict[str, None] = {}
    while not names or (is_tuple and tokens.expect(",", ")") == ","):
        if tokens.peek() in taken or tokens.peek() in names:
            tokens.fail(f"{tokens.peek()} is already defined")
        names[tokens.name("`unsigned, signed`, or a variable such as `$p`", "$")] = None
    tokens.expect("in")
    return list(names)


def _read_choice(tokens: Tokens, names: list[str]) -> _Choice:
    label = ""
    if tokens.peek(1) == ":":
        label = tokens.next()
        tokens.next()
    values = []
    if len(names) == 1:
        values.append(_read_value(tokens))
    else:
        for separator in "(" + "," * (len(names) - 1):
            tokens.expect(separator)
            values.append(_read_value(tokens))
        tokens.expect(")")
    return _Choice(label or _label(values[0]), dict(zip(names, values)))


def _read_value(tokens: Tokens) -> str:
    """Any text, up to a comma or a closing bracket that is not its own."""
    start, depth = tokens.index, 0
    while tokens.peek() and (depth or tokens.peek() not in ",)}]"):
        token = tokens.next()
        depth += (token in "({[") - (token in ")}]")
    if tokens.index == start or depth:
        tokens.expected("a closing bracket" if depth else "a value, such as `<u`")
    return tokens.text_since(start)


def _label(value: str) -> str:
    return _OPERATOR_NAMES.get(value) or "-".join(re.findall(r"\w+", re.sub(r"^-", "minus ", value)))
