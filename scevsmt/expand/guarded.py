"""Loop-free expressions and conditions as IR that neither traps nor makes poison.

Where a rule's expression has no value, as after a division by zero, a second result says so.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import combinations, count
from math import factorial
from typing import NamedTuple

from ..ir.function import Function
from ..ir.widths import Width, resolve
from ..scev.expr import CASTS, CONNECTIVES, LIMITS, Expr
from ..semantics.arithmetic import EXTREMES
from ..semantics.state import Unsupported
from .editing import Typed
from .emit import literal

YES, NO = Typed("i1", "true"), Typed("i1", "false")
MAX_FLAGGED_OPERANDS = 6
CANNOT_TEST_POISON = "it tells poison from other values in a way that IR cannot"
_SHIFTS = ("shl", "lshr", "ashr")
_NEVER_POISON = frozenset(
    {"add", "sub", "mul", "and", "or", "xor", "udiv", "urem", "sdiv", "srem", "zext", "sext", "trunc"}
    | {"icmp", "select", "phi", "global", "alloca", "ptrtoint"}
)


class Guarded(NamedTuple):
    """`value` means nothing where `undefined` is true."""

    value: Typed
    undefined: Typed = NO


def may_be_poison(expr: Expr, function: Function) -> bool:
    """Whether a variable or an instruction that it names may be."""
    names = [part.data for part in expr.walk() if part.op in ("name", "value")]
    return any(
        not each.promises.noundef
        and (each.op not in _NEVER_POISON or each.flags or any(x.value == "poison" for x in each.operands))
        for each in function.sources_of(names)
    )


class GuardedEmitter:
    """Writes `lines` for one place in a function. `safe` has the divisors that are known not to be zero,
    and as (amount,) the shifts that are known to be in range."""

    def __init__(self, function: Function, widths: Mapping[str, int]) -> None:
        self._function, self._widths = function, widths
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self.safe: set[Expr | tuple[Expr]] = set()
        self._taken = {*function.definitions, *function.blocks}
        self._names: dict[str, Typed] = {}
        self._values: dict[Expr, Guarded] = {}

    def move_on(self) -> list[str]:
        """The lines so far. What follows does not use them."""
        lines, self.lines, self._names, self._values = self.lines, [], {}, {}
        return lines

    def bits(self, width: Width) -> int:
        bits = resolve(width, self._widths)
        assert isinstance(bits, int)
        return bits

    def _add(self, stem: str, type: str, text: str) -> Typed:
        if text not in self._names or stem == "frozen":
            name = next(name for n in count(1) if (name := f"%{stem}.{n}") not in self._taken)
            self._taken.add(name)
            self.lines.append(f"  {name} = {text}")
            self._names[text] = Typed(type, name)
        return self._names[text]

    def _call(self, name: str, result: str, *arguments: Typed) -> Typed:
        callee = f"@llvm.{name}.{arguments[0].type}"
        self.declarations[f"declare {result} {callee}({', '.join(each.type for each in arguments)})"] = None
        return self._add(
            name.split(".")[0], result, f"call {result} {callee}({', '.join(map(str, arguments))})"
        )

    def _binary(self, op: str, left: Typed, right: Typed, flags: str = "") -> Typed:
        return self._add(op, left.type, f"{op}{flags} {left}, {right.value}")

    def _compare(self, predicate: str, left: Typed, right: Typed | int) -> Typed:
        right = _like(left, right) if isinstance(right, int) else right
        return self._add(predicate, "i1", f"icmp {predicate} {left}, {right.value}")

    def _resized(self, value: Typed, bits: int, op: str = "zext") -> Typed:
        op = "trunc" if bits < _bits(value) else op
        return value if bits == _bits(value) else self._add(op, f"i{bits}", f"{op} {value} to i{bits}")

    def freeze(self, value: Typed) -> Typed:
        return self._add("frozen", value.type, f"freeze {value}")

    def select(self, test: Typed, then: Typed, otherwise: Typed) -> Typed:
        if test in (YES, NO) or then == otherwise == NO:
            return then if test == YES else otherwise
        return self._add("select", then.type, f"select {test}, {then}, {otherwise}")

    def negation(self, test: Typed) -> Typed:
        return {YES: NO, NO: YES}.get(test) or self._add("not", "i1", f"xor {test}, true")

    def all_of(self, tests: list[Typed]) -> Typed:
        return self._joined("and", tests, YES, NO)

    def any_of(self, tests: list[Typed]) -> Typed:
        return self._joined("or", tests, NO, YES)

    def _joined(self, op: str, tests: list[Typed], neutral: Typed, decisive: Typed) -> Typed:
        tests = [test for test in dict.fromkeys(tests) if test != neutral] or [neutral]
        return decisive if decisive in tests else reduce(lambda a, b: self._binary(op, a, b), tests)

    def unless(self, test: Typed, exception: Typed) -> Typed:
        return NO if test == NO else self.all_of([test, self.negation(exception)])

    def assume(self, test: Typed) -> None:
        self.declarations["declare void @llvm.assume(i1)"] = None
        line = f"  call void @llvm.assume({test})"
        self.lines += [line] * (test != YES and line not in self.lines)

    def value(self, expr: Expr) -> Guarded:
        """Flags on the expression are put on its instructions."""
        if expr not in self._values:
            self._values[expr] = self._value(expr, self.bits(expr.known_width))
        return self._values[expr]

    def _value(self, expr: Expr, bits: int) -> Guarded:
        op = expr.op
        if not expr.args:
            return self._leaf(expr, bits)
        if op == "select":
            test, then, otherwise = self.truth(expr.args[0]), *map(self.value, expr.args[1:])
            undefined = self.select(test.value, then.undefined, otherwise.undefined)
            value = self.select(test.value, then.value, otherwise.value)
            return Guarded(value, self.any_of([test.undefined, undefined]))
        args = [self.value(arg) for arg in expr.args]
        if op == "umin_seq":
            return reduce(lambda rest, first: self._minimum_in_order(first, rest), reversed(args))
        flags = "".join(f" {flag}" for flag in sorted(expr.flags))
        value, undefined = self._operation(expr, [arg.value for arg in args], bits, flags)
        return Guarded(value, self.any_of([*[arg.undefined for arg in args], undefined]))

    def _leaf(self, expr: Expr, bits: int) -> Guarded:
        if expr.op == "name" and self._function.definitions[expr.data].is_pointer:
            return Guarded(self._add("address", f"i{bits}", f"ptrtoint ptr {expr.data} to i{bits}"))
        if expr.op == "name":
            return Guarded(Typed(f"i{bits}", expr.data))
        if expr.op in LIMITS:
            return Guarded(
                literal({"UMAX": -1, "SMAX": (1 << bits - 1) - 1, "SMIN": 1 << bits - 1}[expr.op], bits)
            )
        if expr.op in ("const", "width"):
            return Guarded(literal(expr.data if expr.op == "const" else self.bits(expr.data), bits))
        if expr.op == "poison":
            return Guarded(literal(0, bits), YES)
        raise Unsupported(f"it depends on `{expr.op}`")

    def _minimum_in_order(self, first: Guarded, rest: Guarded) -> Guarded:
        stops = self._compare("eq", first.value, 0)
        least = self._call("umin", first.value.type, first.value, rest.value)
        undefined = self.any_of([first.undefined, self.select(stops, NO, rest.undefined)])
        return Guarded(self.select(stops, first.value, least), undefined)

    def _operation(self, expr: Expr, args: list[Typed], bits: int, flags: str) -> Guarded:
        op, kind = expr.op, f"i{bits}"
        if op in CASTS:
            return Guarded(self._resized(args[0], bits, "sext" if op == "sext" else "zext"))
        if op in EXTREMES:
            return Guarded(reduce(lambda a, b: self._call(op, kind, a, b), args))
        if op in ("tz", "lz"):
            return Guarded(self._call(f"ct{op}", kind, args[0], NO))
        if op == "binomial":
            divisor = factorial(expr.data)
            top = self._resized(args[0], bits * expr.data + divisor.bit_length() + 1)
            factors = [self._binary("sub", top, _like(top, i)) if i else top for i in range(expr.data)]
            falling = reduce(lambda a, b: self._binary("mul", a, b), factors or [_like(top, 1)])
            return Guarded(self._resized(self._binary("udiv", falling, _like(top, divisor)), bits))
        if op in _SHIFTS:
            amount, too_far = self._amount(expr.args[1], args[1])
            return Guarded(self._binary(op, args[0], amount, flags), too_far)
        if op in ("udiv", "urem", "sdiv", "srem"):
            return self._division(op, expr, args[0], args[1])
        return Guarded(reduce(lambda a, b: self._binary(op, a, b, flags), args))

    def _amount(self, expr: Expr, amount: Typed) -> Guarded:
        bits, known = _bits(amount), _constant(amount)
        if (expr,) in self.safe or (known is not None and known < bits):
            return Guarded(amount)
        too_far = self._compare("uge", amount, bits)
        return Guarded(self.select(too_far, _like(amount, 0), amount), too_far)

    def _division(self, op: str, expr: Expr, left: Typed, right: Typed) -> Guarded:
        known, bits = _constant(right), _bits(right)

        def traps(dividend: Typed, divisor: Typed) -> Typed:
            is_safe = known or expr.args[1].without_flags() in self.safe
            causes = [] if is_safe else [self._compare("eq", divisor, 0)]
            if op[0] == "s" and known in (None, (1 << bits) - 1):
                ends = [self._compare("eq", dividend, 1 << bits - 1), self._compare("eq", divisor, -1)]
                causes.append(self.all_of(ends))
            return self.any_of(causes)

        undefined = is_trap = traps(left, right)
        if undefined == NO:
            return Guarded(self._binary(op, left, right))
        if any(may_be_poison(arg, self._function) for arg in expr.args):
            if op[0] == "s" or expr.op == "divides":
                raise Unsupported(CANNOT_TEST_POISON)
            # A divisor that is poison still shows, since `undefined` is then poison too.
            right = self.freeze(right)
            is_trap = traps(left, right)
        # At i1 the divisor 1 is -1, so the dividend must be harmless too.
        left = self.select(is_trap, _like(left, 0), left) if op[0] == "s" and bits == 1 else left
        return Guarded(self._binary(op, left, self.select(is_trap, _like(right, 1), right)), undefined)

    def truth(self, expr: Expr, settle: Callable[[Typed], Typed] | None = None) -> Guarded:
        """Kleene's logic. `settle` gives a value to a comparison that may be poison."""
        op = expr.op
        if op == "not":
            value, undefined = self.truth(expr.args[0], settle)
            return Guarded(self.negation(value), undefined)
        if op not in CONNECTIVES.values():
            operands = expr.args[0].args if op == "flags" else expr.args
            args = [self.value(arg) for arg in operands]
            value = self._test(expr, [arg.value for arg in args])
            if settle is not None and may_be_poison(expr, self._function):
                value = settle(value)
            return Guarded(value, self.any_of([arg.undefined for arg in args]))
        if settle is None and may_be_poison(expr, self._function):
            raise Unsupported(CANNOT_TEST_POISON)
        parts = [self.truth(arg, settle) for arg in expr.args]
        some_open = self.any_of([part.undefined for part in parts])
        if op == "iff":
            return Guarded(self._compare("eq", parts[0].value, parts[1].value), some_open)
        if op == "all":
            value = self.all_of([self.any_of(list(part)) for part in parts])
            return Guarded(value, self.all_of([value, some_open]))
        if op == "implies":
            parts[0] = Guarded(self.negation(parts[0].value), parts[0].undefined)
        value = self.any_of([self.unless(*part) for part in parts])
        return Guarded(value, self.unless(some_open, value))

    def _test(self, expr: Expr, args: list[Typed]) -> Typed:
        match expr.op:
            case "compare":
                return self._compare(expr.data, *args)
            case "flags":
                return self.all_of(
                    [
                        fits
                        for flag in sorted(expr.args[0].flags)
                        for fits in self._fits(expr.args[0], args, flag)
                    ]
                )
            case "pow2":
                return self._compare("eq", self._call("ctpop", args[0].type, args[0]), 1)
            case "samesign":
                return self._compare("sge", self._binary("xor", args[0], args[1]), 0)
            case "divides":
                rest, is_zero = self._division("urem", expr.with_args(expr.args[::-1]), args[1], args[0])
                return self._compare("eq", self.select(is_zero, args[1], rest), 0)
            case "in" if args[1:]:
                offset, size = (self._binary("sub", each, args[1]) for each in (args[0], args[2]))
                return self._compare("ult", offset, size)
            case "in":
                return self._compare("ne", args[0], args[0])
        raise Unsupported(
            CANNOT_TEST_POISON if expr.op == "is-poison" else f"it holds a `{expr.op}` statement"
        )

    def _fits(self, expr: Expr, args: list[Typed], flag: str) -> Iterator[Typed]:
        """That no order or bracketing of the operands wraps."""
        sign = "s" if flag == "nsw" else "u"
        if expr.op == "shl":
            amount, too_far = self._amount(expr.args[1], args[1])
            back = self._binary(
                "ashr" if sign == "s" else "lshr", self._binary("shl", args[0], amount), amount
            )
            yield self._compare("eq", args[0], self.select(too_far, _like(back, 0), back))
            return
        if len(args) > MAX_FLAGGED_OPERANDS:
            raise Unsupported(f"it has a flag on more than {MAX_FLAGGED_OPERANDS} operands")
        pair = f"{{ {args[0].type}, i1 }}"
        for *first, last in (part for size in range(2, len(args) + 1) for part in combinations(args, size)):
            so_far = reduce(lambda a, b: self._binary(expr.op, a, b), first)
            both = self._call(f"{sign}{expr.op}.with.overflow", pair, so_far, last)
            yield self.negation(self._add("wraps", "i1", f"extractvalue {both}, 1"))


def _bits(value: Typed) -> int:
    return int(value.type[1:])


def _like(other: Typed, value: int) -> Typed:
    return literal(value, _bits(other))


def _constant(value: Typed) -> int | None:
    text = {"true": "1", "false": "0"}.get(value.value, value.value)
    return int(text) % (1 << _bits(value)) if text.lstrip("-").isdigit() else None
