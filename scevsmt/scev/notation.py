"""Read expressions as `opt` prints them, and the conditions and statements that rules add.

The result has widths only where the text states them; `typing.py` fills in the rest.
"""

import re
from collections.abc import Mapping
from functools import reduce

from ..ir.module import CONSTANT_OPS, NAME, TOKEN
from ..ir.types import skip_brackets
from ..ir.widths import WIDTH_NAME, Width, at_integer_type, named, read_integer_type, type_name
from ..source import Line, Tokens
from .claims import Count
from .expr import (
    BIT_COUNTS,
    CASTS,
    CHAINING,
    COMPARISONS,
    CONNECTIVES,
    FLAGS,
    INFIX,
    LIMITS,
    NO_FLAGS,
    Expr,
    fail_at,
)

NOTATION_TOKEN = re.compile(
    rf'[%@]{NAME}|<(?:u )?n[a-z]*w>|[<>]=?[us]\b|/[us]\b|[=!<>]=|(?:empty|full)-set|[0-9]+|\w+|"[^"]*"|\S'
)
_LEVELS = [
    ("iff",),
    ("implies",),
    ("or",),
    ("and",),
    (*COMPARISONS, "divides", "in", "invariant", "computable", "uniform", "expandable"),
    ("umin", "umax", "smin", "smax", "umin_seq"),
    ("&", "|", "^"),
    ("shl", "lshr", "ashr"),
    ("+", "-"),
    ("*", "/u", "urem", "/s", "srem"),
]
_PRECEDENCE = {token: level for level, tokens in enumerate(_LEVELS) for token in tokens}
_COMPARING = _PRECEDENCE["=="]
_MIRRORED = {"ult": "ugt", "ule": "uge", "ugt": "ult", "uge": "ule", "eq": "eq", "ne": "ne"}
_PSEUDO_VALUES = {"count-of": "count", "trips-of": "trips", "exit-of": "exit"}
_SIZES = frozenset({"sizeof", "alignof", "offsetof"})
_PLAIN_FLAGS = frozenset({"nuw", "nsw", "u nuw", "u nsw"})
_EXTREMES = CHAINING - {"add", "mul"}
_FUNCTIONS = BIT_COUNTS | {"pow2", "poison", "select", "count", "trips", "exit", "iteration"}
_FUNCTIONS |= {"abs", "binomial", "samesign", *_EXTREMES}
_MAX_BINOMIAL = 64
MAX_NODES, MAX_LINE_LENGTH = 20_000, 1_000_000
TOO_LONG = f"this line is longer than the limit of {MAX_LINE_LENGTH} characters"
TOO_LARGE = f"this passes the limit of {MAX_NODES} nodes in one expression"


class Notation:
    """A parser over one line. `bindings` are the names that `let` has given."""

    def __init__(self, line: Line, bindings: Mapping[str, Expr] | None = None) -> None:
        if len(line.text) > MAX_LINE_LENGTH:
            raise line.error(TOO_LONG)
        self.tokens = Tokens(line, NOTATION_TOKEN)
        self._bindings = bindings or {}
        self._mixed_chain: Expr | None = None

    def _node(
        self, op: str, start: int, *args: Expr, data: object = None, width: Width | None = None
    ) -> Expr:
        return Expr(op, args, data, width, NO_FLAGS, (self.tokens, start))

    def statement(self) -> Expr:
        """A condition, perhaps with a place before it or predicates after it."""
        tokens = self.tokens
        start = tokens.index
        if tokens.peek() in ("on", "at"):
            place = tokens.expect("entry", "backedge", "exit") if tokens.next() == "on" else "block"
            label = tokens.name("a block, such as `%exit`" if place == "block" else "a loop, such as `%L`")
            tokens.expect(":")
            return self._node("at", start, self.condition(), data=(place, label))
        condition = self.condition()
        if not tokens.take("given"):
            return condition
        predicates = self.condition()
        covered = [self.expression()] if tokens.take("through") else []
        return self._node("given", start, condition, predicates, *covered)

    def condition(self, level: int = 0) -> Expr:
        return self._as_condition(self._binary(level))

    def expression(self, level: int = _COMPARING + 1) -> Expr:
        return self._as_value(self._binary(level))

    def either(self) -> Expr:
        """An expression or a condition."""
        result = self._binary(0)
        return result if result.is_condition else self._as_value(result)

    def _as_condition(self, expr: Expr) -> Expr:
        if expr.is_condition:
            return expr
        flagged = [part.own_flags() for part in expr.walk() if part.flags]
        if not flagged:
            hint = (
                " (an order needs its sign: `<u` or `<s`)"
                if self.tokens.peek() in ("<", ">", "<=", ">=")
                else ""
            )
            self.tokens.expected(f"a comparison, such as `==` or `<u`{hint}")
        return reduce(lambda left, right: Expr("all", (left, right), token=expr.token), flagged)

    def _as_value(self, expr: Expr) -> Expr:
        if expr.op in _PSEUDO_VALUES:
            fail_at(expr, f"`{_PSEUDO_VALUES[expr.op]}(...)` must stand alone on its side of a comparison")
        if expr.is_condition:
            fail_at(expr, "expected a value here, found a condition")
        return expr

    def _binary(self, least: int) -> Expr:
        tokens = self.tokens
        start, depth = tokens.index, tokens.depth
        left = self._operand()
        previous = ""
        while (level := _PRECEDENCE.get(token := tokens.items[tokens.index], -1)) >= least:
            if level < _COMPARING:
                left = self._as_condition(left)
                tokens.next()
                if token == "implies":
                    tokens.descend()
                left = self._node(
                    CONNECTIVES[token], start, left, self.condition(level + (token != "implies"))
                )
            elif level == _COMPARING:
                left = self._relation(left, start)
            else:
                op, operands = INFIX[token], [self._as_value(left)]
                while (op in CHAINING or len(operands) < 2) and tokens.take(token):
                    operands.append(self._as_value(self._binary(level + 1)))
                    if len(operands) > MAX_NODES:
                        tokens.fail(TOO_LARGE)
                left = self._node(op, start, *operands)
                is_mixed = token != previous and level == _PRECEDENCE.get(previous) and not operands[2:]
                if is_mixed or previous == token == "-":
                    self._mixed_chain = left
            # Each further operation puts those before it a level down.
            if previous:
                tokens.descend()
            previous = token
        tokens.depth = depth
        return left

    def _relation(self, left: Expr, start: int) -> Expr:
        tokens = self.tokens
        token = tokens.next()
        if token == "in":
            return self._node("in", start, self._as_value(left), *self.range())
        if token in ("invariant", "computable", "uniform"):
            tokens.expect("in")
            return self._node(token, start, self._as_value(left), data=tokens.name("a loop, such as `%L`"))
        if token == "expandable":
            tokens.expect("at")
            return self._node(
                token, start, self._as_value(left), data=tokens.name("a block, such as `%entry`")
            )
        right = self._binary(_COMPARING + 1)
        if token == "divides":
            if right.op == "trips-of" and left.op == "const" and left.data > 0:
                return self._node("multiple", start, data=(right.data, left.data))
            return self._node("divides", start, self._as_value(left), self._as_value(right))
        predicate = COMPARISONS[token]
        if right.op in ("count-of", "exit-of") and predicate in _MIRRORED:
            left, right, predicate = right, left, _MIRRORED[predicate]
        if left.op == "count-of":
            if predicate not in _MIRRORED:
                fail_at(left, "a count is unsigned: expected `==`, `<=u` or another unsigned comparison")
            or_zero = predicate == "eq" and (tokens.peek(), tokens.peek(1)) == ("or", "zero")
            tokens.index += 2 * or_zero
            count = Count(left.data[0], predicate, left.data[1], or_zero)
            return self._node("count", start, self._as_value(right), data=count)
        if left.op == "exit-of" and predicate == "eq":
            return self._node("exit-value", start, self._as_value(right), *left.args, data=left.data)
        return self._node("compare", start, self._as_value(left), self._as_value(right), data=predicate)

    def range(self) -> tuple[Expr, ...]:
        if self.tokens.take("empty-set"):
            return ()
        self.tokens.expect("[")
        low = self.expression()
        self.tokens.expect(",")
        high = self.expression()
        self.tokens.expect(")")
        return low, high

    def _operand(self) -> Expr:
        tokens = self.tokens
        start = tokens.index
        token = tokens.items[start]
        if token[:1] in ("%", "@") and len(token) > 1:
            tokens.index += 1
            return self._bindings.get(token) or Expr("name", (), token, None, NO_FLAGS, (tokens, start))
        if token.isdigit() or (token == "-" and tokens.peek(1).isdigit()):
            return Expr("const", (), tokens.number(), None, NO_FLAGS, (tokens, start))
        tokens.descend()
        nested = self._nested(start, token)
        tokens.depth -= 1
        return nested

    def _nested(self, start: int, token: str) -> Expr:
        tokens = self.tokens
        if token == "(":
            tokens.index += 1
            if tokens.peek() == "at":
                placed = self.statement()
                tokens.expect(")")
                return placed
            inner = self._cast() if tokens.peek() in CASTS and tokens.peek(1) != "(" else self._binary(0)
            if not tokens.take(")"):
                tokens.expected("an operator or `)`")
            return self._with_flags(inner) if tokens.peek()[:1] == "<" else inner
        if tokens.take("{"):
            return self._recurrence(start)
        if tokens.take("not"):
            return self._node("not", start, self.condition(_COMPARING))
        if token in ("-", "~"):
            tokens.next()
            minuend = self._node("const", start, data=0 if token == "-" else -1)
            return self._node("sub", start, minuend, self.expression(len(_LEVELS)))
        return self._word(start, token)

    def _word(self, start: int, token: str) -> Expr:
        tokens = self.tokens
        if at_integer_type(tokens):
            width = read_integer_type(tokens)
            return self._stated(self.expression(len(_LEVELS)), width)
        if (token in CONSTANT_OPS and (token not in CASTS or tokens.peek(1) == "(")) or token in _SIZES:
            return self._constant_expression(start)
        if token in CASTS:
            return self._cast()
        if token in ("true", "false", "null"):
            return self._node(
                "const", start, data=int(tokens.next() == "true"), width=None if token == "null" else 1
            )
        if (token in ("poison", "undef", "vscale") and tokens.peek(1) != "(") or token in LIMITS:
            return self._node(tokens.next(), start)
        if WIDTH_NAME.fullmatch(token):
            return self._node("width", start, data=named(tokens.next()))
        if token == "$":
            tokens.fail(f"no `for` line of this rule gives ${tokens.peek(1)} a value")
        if token not in _FUNCTIONS:
            tokens.expected("an expression")
        tokens.next()
        tokens.expect("(")
        result = self._call(token, start)
        tokens.expect(")")
        return result

    def _call(self, function: str, start: int) -> Expr:
        tokens = self.tokens
        if function == "select":
            condition = self.condition()
            tokens.expect(",")
            then = self.expression()
            tokens.expect(",")
            return self._node("select", start, condition, then, self.expression())
        if function in _EXTREMES:
            operands = [self.expression()]
            while len(operands) < 2 or tokens.peek() == ",":
                tokens.expect(",")
                operands.append(self.expression())
            return self._node(function, start, *operands)
        if function == "abs":
            value = self.expression()
            negated = self._node("sub", start, self._node("const", start, data=0), value)
            return self._node("smax", start, value, negated)
        if function == "samesign":
            left = self.expression()
            tokens.expect(",")
            return self._node("samesign", start, left, self.expression())
        if function == "binomial":
            top = self.expression()
            tokens.expect(",")
            index, bottom = tokens.index, tokens.number()
            if not 0 <= bottom <= _MAX_BINOMIAL:
                tokens.fail(f"expected a number from 0 up to the limit of {_MAX_BINOMIAL}", index)
            return self._node("binomial", start, top, data=bottom)
        if function in ("pow2", "poison") or function in BIT_COUNTS:
            return self._node("is-poison" if function == "poison" else function, start, self.expression())
        name = tokens.name("an instruction, such as `%i`" if function == "exit" else "a loop, such as `%L`")
        if function == "count":
            way_out = tokens.name("an exit, such as `%done`") if tokens.take(",") else None
            return self._node("count-of", start, data=(name, way_out))
        if function == "exit":
            return self._node("exit-of", start, *([self.expression()] if tokens.take(",") else []), data=name)
        return self._node("trips-of" if function == "trips" else "iteration", start, data=name)

    def _stated(self, expr: Expr, width: Width | None) -> Expr:
        if width is None or expr.width == width:
            return expr
        if expr.width is not None:
            fail_at(expr, f"expected {type_name(width)} here, found {type_name(expr.width)}")
        return Expr(expr.op, expr.args, expr.data, width, expr.flags, expr.token)

    def _type(self) -> Width | None:
        """An integer type's width, or `None` for a pointer type in any release's spelling."""
        tokens = self.tokens
        if at_integer_type(tokens):
            width = read_integer_type(tokens)
            if tokens.peek() not in ("*", "addrspace") and not self._at_function_pointer():
                return width
        elif tokens.peek() in ("ptr", "[", "{", "<", "void", "float", "double") or (
            tokens.peek()[:1] == "%" and tokens.peek(1) in ("*", "addrspace")
        ):
            skip_brackets(tokens)
        else:
            tokens.expected("a type, such as `iN`")
        while tokens.peek() in ("*", "addrspace") or self._at_function_pointer():
            tokens.take("addrspace")
            skip_brackets(tokens)
        return None

    def _at_function_pointer(self) -> bool:
        tokens = self.tokens
        after = tokens.peek(1)
        return tokens.peek() == "(" and (
            after == ")" or (bool(re.fullmatch(r"i\d+", after)) and tokens.peek(2) in ",)*")
        )

    def _cast(self) -> Expr:
        tokens = self.tokens
        start, op = tokens.index, tokens.next()
        source = self._type()
        operand = self._stated(self.expression(), source)
        tokens.expect("to")
        return self._node(op, start, operand, width=self._type())

    def _constant_expression(self, start: int) -> Expr:
        """An IR constant, named by its tokens as the IR reader names it."""
        tokens = self.tokens
        while tokens.peek() != "(":
            tokens.next()
        skip_brackets(tokens)
        return self._node("name", start, data=" ".join(TOKEN.findall(tokens.text_since(start))))

    def _flags(self) -> frozenset[str]:
        tokens, flags = self.tokens, set()
        if tokens.peek()[:1] != "<":
            return NO_FLAGS
        while (token := tokens.peek()).startswith("<") and token.endswith("w>"):
            if token[1:-1].removeprefix("u ") not in FLAGS:
                tokens.expected("`<nuw>`, `<nsw>`, `<nw>`, `<nusw>` or `<nssw>`")
            flags.add(tokens.next()[1:-1])
        if tokens.peek() == "<" and tokens.peek(1).isalpha() and tokens.peek(2) == ">":
            tokens.fail(f"expected a flag, such as `<nuw>` or `<nsw>`, found `<{tokens.peek(1)}>`")
        return frozenset(flags)

    def _with_flags(self, expr: Expr) -> Expr:
        start, flags = self.tokens.index, self._flags()
        if not flags:
            return expr
        if expr.op not in ("add", "sub", "mul", "shl", "rec") or (expr.op != "rec" and flags - _PLAIN_FLAGS):
            self.tokens.fail(
                "a sum, difference, product or `shl` takes `<nuw>` or `<nsw>`; the rest take none", start
            )
        if expr is self._mixed_chain:
            self.tokens.fail("add parentheses, to show which operation this flag is on", start)
        return expr.with_flags(flags | expr.flags)

    def _recurrence(self, start: int) -> Expr:
        tokens = self.tokens
        operands = [self.expression()]
        while len(operands) < 2 or not tokens.take("}"):
            if tokens.peek() != ",":
                tokens.expected("`,+,` and a step" if len(operands) < 2 else "`}` or `,+,`")
            tokens.next()
            tokens.expect("+")
            tokens.expect(",")
            operands.append(self.expression())
        flags = self._flags()
        if not tokens.take("<"):
            tokens.expected("the recurrence's loop, such as `<%L>`")
        loop = tokens.name("a loop, such as `%L`")
        tokens.expect(">")
        if operands[-1].op == "rec" and operands[-1].data == loop and not operands[-1].flags:
            operands[-1:] = operands[-1].args
        return Expr("rec", tuple(operands), loop, None, flags | self._flags(), (tokens, start))
