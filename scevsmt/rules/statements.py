"""Read the lines of one rule into a draft: what it says, with no widths or function yet."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from ..ir.function import Instruction, Promises
from ..ir.widths import add_widths, read_integer_type, read_width
from ..results import Verdict
from ..scev.claims import Constraint
from ..scev.expr import Expr
from ..scev.notation import MAX_NODES, TOO_LARGE, Notation
from ..source import MAX_NESTING, MAX_WIDTH, TOO_DEEP, Line, Tokens, deep_recursion
from .outline import IR_ENTITY, RuleText
from .skeleton import MAX_LOOPS, Exit, LoopBlock

MAX_STATEMENTS, MAX_VARIABLES, MAX_CONSTRAINTS, MAX_EXITS = 5000, 1000, 100, 1000
# What stands around an expression, as in `on entry %L: not A == B + (...)`.
_LEVELS_OF_A_STATEMENT = 8
_ORDERS = {">=": (1, 0), ">": (1, -1), "<=": (-1, 0), "<": (-1, -1)}


@dataclass
class Draft:
    about: list[str] = field(default_factory=list)
    source: str | None = None
    expected: Verdict = Verdict.PROVED
    arguments: dict[str, Instruction] = field(default_factory=dict)
    constraints: list[Constraint] = field(default_factory=list)
    where: list[Line] = field(default_factory=list)
    listed_widths: list[int] | None = None
    bindings: dict[str, Expr] = field(default_factory=dict)
    loops: list[LoopBlock] = field(default_factory=list)
    ir: list[Line] = field(default_factory=list)
    assumptions: list[tuple[Line, Expr]] = field(default_factory=list)
    claims: list[tuple[Line, Expr]] = field(default_factory=list)
    first_use: dict[str, Line] = field(default_factory=dict)


def after_keyword(line: Line) -> str:
    return " ".join(line.text.split()[1:]) if '"' not in line.text else line.text.split(None, 1)[-1]


def _indent(line: Line) -> int:
    text = line.text.expandtabs()
    return len(text) - len(text.lstrip())


def read_draft(text: RuleText) -> Draft:
    with deep_recursion():
        return _DraftReader(text).read()


class _DraftReader:
    def __init__(self, text: RuleText) -> None:
        self._draft = Draft()
        self._lines: Iterator[Line] = iter(text.lines)
        self._open_loops: list[tuple[int, LoopBlock]] = []
        self._labels: set[str] = set()
        self._measures: dict[Expr, tuple[int, int]] = {}
        self._counts: Counter[str] = Counter()

    def _count(self, what: str, limit: int, more: int = 1) -> None:
        self._counts[what] += more
        if self._counts[what] > limit:
            raise self._line.error(f"this passes the limit of {limit} {what} in one rule")

    def read(self) -> Draft:
        draft = self._draft
        for line in self._lines:
            if IR_ENTITY.match(line.text):
                draft.ir.append(line)
                continue
            self._line, self._notation = line, Notation(line, draft.bindings)
            self._count("statements", MAX_STATEMENTS)
            tokens = self._notation.tokens
            keyword = tokens.peek()
            if keyword == "if":
                tokens.fail("`if` picks among the forms of a rule, and this rule has no `for` line")
            if keyword not in _KEYWORDS:
                close = get_close_matches(keyword[:40], _KEYWORDS, 1)
                hint = f"`{close[0]}`" if close else "a keyword, such as `forall`, `assume` or `claim`"
                tokens.expected(hint)
            if keyword in ("expect", "source", "widths", "define") and keyword in draft.first_use:
                tokens.fail(
                    f"a rule has one `{keyword}`, and this one's is on line {draft.first_use[keyword].number}"
                )
            draft.first_use.setdefault(keyword, line)
            tokens.next()
            getattr(self, f"_{keyword}")(tokens)
            if keyword not in ("about", "source", "define"):
                tokens.expect_end()
        return draft

    def _about(self, tokens: Tokens) -> None:
        self._draft.about.append(after_keyword(self._line))

    def _source(self, tokens: Tokens) -> None:
        self._draft.source = after_keyword(self._line)

    def _expect(self, tokens: Tokens) -> None:
        word = after_keyword(self._line)
        if word not in set(Verdict):
            *others, last = [f"`{verdict}`" for verdict in Verdict]
            found = f"`{word[:40]}`" if word else "the end of the line"
            tokens.fail(f"expected {', '.join(others)} or {last}, found {found}")
        self._draft.expected = Verdict(word)
        tokens.index = len(tokens.items) - 3

    def _new_name(self, tokens: Tokens, what: str) -> str:
        if tokens.peek() in self._draft.arguments or tokens.peek() in self._draft.bindings:
            tokens.fail(f"{tokens.peek()} is already defined")
        return tokens.name(what)

    def _forall(self, tokens: Tokens) -> None:
        self._variables(tokens)
        while tokens.take(","):
            self._variables(tokens)

    def _variables(self, tokens: Tokens) -> None:
        names: list[str] = []
        while not names or tokens.take(","):
            if tokens.peek() in names:
                tokens.fail(f"{tokens.peek()} is already defined")
            self._count("variables", MAX_VARIABLES)
            names.append(self._new_name(tokens, "a variable, such as `%x`"))
        tokens.expect(",", ":")
        width = read_integer_type(tokens)
        promises = Promises(noundef=not (tokens.take("or") and tokens.expect("poison")))
        for name in names:
            self._draft.arguments[name] = Instruction(
                "argument", name, width, promises=promises, line=self._line.number
            )

    def _where(self, tokens: Tokens) -> None:
        self._draft.where.append(self._line)
        left = read_width(tokens)
        while True:
            relation = tokens.expect(*_ORDERS, "==", "!=")
            self._count("constraints on widths", MAX_CONSTRAINTS)
            right = read_width(tokens)
            sign, offset = _ORDERS.get(relation, (1, 0))
            difference = add_widths(offset, add_widths(left, right, -1), sign)
            self._draft.constraints.append(Constraint(difference, ">=" if relation in _ORDERS else relation))
            if not tokens.peek():
                return
            left = read_width(tokens) if tokens.take("and") or tokens.take(",") else right

    def _widths(self, tokens: Tokens) -> None:
        widths: list[int] = []
        while not widths or tokens.take(","):
            start, low = tokens.index, tokens.number()
            high = tokens.number() if tokens.take("to") else low
            if not 1 <= low <= high <= MAX_WIDTH:
                tokens.fail(
                    f"expected widths from 1 up to the limit of {MAX_WIDTH} bits, lowest first", start
                )
            self._count("listed widths", MAX_WIDTH, high + 1 - low)
            widths += range(low, high + 1)
        self._draft.listed_widths = widths

    def _measure(self, expr: Expr) -> tuple[int, int]:
        """The size and depth as a tree, which `let` can make far larger than the text."""
        if not expr.args:
            return 1, 0
        if expr not in self._measures:
            sizes, depths = zip(*[self._measure(arg) for arg in expr.args])
            self._measures[expr] = 1 + sum(sizes), 1 + max(depths)
        return self._measures[expr]

    def _checked(self, expr: Expr) -> Expr:
        size, depth = self._measure(expr)
        if size > MAX_NODES or depth > MAX_NESTING + _LEVELS_OF_A_STATEMENT:
            cause = TOO_LARGE if size > MAX_NODES else f"this is {TOO_DEEP}"
            raise self._line.error(f"with each `let` written out, {cause}" if self._draft.bindings else cause)
        return expr

    def _let(self, tokens: Tokens) -> None:
        name = self._new_name(tokens, "a name, such as `%sum`")
        tokens.expect("=")
        self._draft.bindings[name] = self._checked(self._notation.either())

    def _assume(self, tokens: Tokens) -> None:
        self._draft.assumptions.append((self._line, self._checked(self._notation.statement())))

    def _claim(self, tokens: Tokens) -> None:
        self._draft.claims.append((self._line, self._checked(self._notation.statement())))

    def _label(self, tokens: Tokens, what: str, own: list[str]) -> str:
        if tokens.peek() in self._labels and tokens.peek() not in own:
            tokens.fail(f"{tokens.peek()} already names a loop, or another loop's exit")
        self._labels.add(tokens.peek())
        return tokens.name(what)

    def _enclosing(self, keep: int) -> LoopBlock | None:
        """The innermost loop that is indented less than this line. `keep` loops stay open regardless."""
        while len(self._open_loops) > keep and self._open_loops[-1][0] >= _indent(self._line):
            self._open_loops.pop()
        return self._open_loops[-1][1] if self._open_loops else None

    def _loop(self, tokens: Tokens) -> None:
        self._count("loops", MAX_LOOPS)
        loop = LoopBlock(self._label(tokens, "a loop's name, such as `%L`", []))
        loop.must_progress = bool(tokens.peek() and tokens.expect("mustprogress"))
        outer = self._enclosing(0)
        if outer is None:
            self._draft.loops.append(loop)
        else:
            outer.steps.append(loop)
        self._open_loops.append((_indent(self._line), loop))

    def _body(self) -> LoopBlock:
        loop = self._enclosing(1)
        if loop is None:
            raise self._line.error("expected `loop %NAME` before this line")
        return loop

    def _call(self, tokens: Tokens) -> None:
        self._body().steps.append(None)

    def _exit(self, tokens: Tokens) -> None:
        loop = self._body()
        self._count("exits", MAX_EXITS)
        own = [step.name for step in loop.steps if isinstance(step, Exit)]
        name = self._label(tokens, "the exit's name, such as `%done`", own)
        leaves_when = tokens.expect("when", "unless") == "when"
        loop.steps.append(Exit(name, self._checked(self._notation.condition()), leaves_when))

    def _define(self, tokens: Tokens) -> None:
        header = self._line
        if not header.text.endswith("{"):
            raise header.error("expected `{` to end the line of a `define`", len(header.text) + 1)
        self._draft.ir.append(header)
        for line in self._lines:
            self._draft.ir.append(line)
            if re.match(r"\s*}", line.text):
                return
        raise header.error("this `define` has no closing `}`")


_KEYWORDS = (
    *("about", "source", "expect", "forall", "where", "widths", "let", "assume", "claim"),
    *("loop", "exit", "call", "define"),
)
