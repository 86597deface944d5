"""Small valid functions, drawn from a grammar. Each uses a random few of the grammar's features."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

Option = TypeVar("Option")

# Raised whenever a seed and an index come to mean another function.
GRAMMAR = 4
# Repeats are weights.
WIDTHS = (*[3] * 12, *[4] * 28, *[5] * 4, 2, 6, 6, 8, 65, 128)
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nuw", "nsw", "nuw nsw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
}
BINARY = (*FLAGS, "urem", "srem", "and", "or", "xor")
# The first release that reads each of these.
_SINCE = {
    "disjoint": 18,
    "nneg": 18,
    "trunc": 19,
    "range": 19,
    "nusw": 19,
    "samesign": 20,
    "ptr": 15,
    "noundef": 11,
}
_EXTREMES = ("umin", "umax", "smin", "smax")
_OVERFLOWS = ("uadd", "sadd", "usub", "ssub", "umul", "smul")
_OPERATIONS = ("binary",) * 5 + ("linear", "linear", "casts", "casts", "extreme", "abs", "select", "overflow")
# Passes widen a counter only to a width that is native.
_LAYOUT = 'target datalayout = "n3:4:5:6:8:16"'
PROGRESS = ("!0 = distinct !{!0, !1}", '!1 = !{!"llvm.loop.mustprogress"}')


def random_for(seed: int, index: int) -> Random:
    return Random(seed << 64 | index)


def constant(random: Random, width: int) -> int:
    """Often a small value or one near a limit, spelled signed as LLVM does."""
    half, roll = 1 << width - 1, random.random()
    if roll < 0.4:
        value = random.choice((0, 1, 1, -1, 2, -2, 3))
    elif roll < 0.55:
        value = half + random.randrange(-2, 2)
    elif roll < 0.8 and width > 8:
        value = random.choice((1, -1)) * (1 << random.choice((min(64, width - 1), random.randrange(width))))
        value += random.randrange(-1, 3)
    else:
        value = random.getrandbits(width)
    return (value + half) % (2 * half) - half


class Writer:
    """`pool` holds the values of the main type that dominate the place being written."""

    def __init__(self, random: Random, width: int, release: int, is_observed: bool) -> None:
        self.is_observed = is_observed
        self.random, self.width, self.release, self.type = random, width, release, f"i{width}"
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self.block, self.serial = "entry", 0
        self.pool: list[str] = []
        self.pointer = "ptr" if release >= _SINCE["ptr"] else "i8*"
        self.noundef = " noundef" * (release >= _SINCE["noundef"])
        self.adds_addresses = self.chance(0.03)
        self.pointers = ["%p"] * self.adds_addresses
        self.flag_rate = self.pick((0.2, 0.7, 0.95))
        self.busy = self.pick((0.0, 0.1, 0.25, 0.5))
        self.call_rate: float = self.pick((0, 0, 0, 0.6))
        self.use_rate = self.pick((0, 0, 0.3, 0.6) if is_observed else (0, 0, 0, 0, 0.5))
        self.nest_rate, self.compound_rate = self.pick((0, 0, 0, 0, 0.4)), self.pick((0.04, 0.04, 0.04, 0.5))
        self.operations = [self.pick(_OPERATIONS) for _ in range(2)]
        # As in real code, the flags, tests and strides of one function mostly agree.
        self.sign, self.rises = self.pick(("s", "u")), self.chance(0.55)
        self.constants = [str(constant(random, width))]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, options: Sequence[Option]) -> Option:
        return options[int(self.random.random() * len(options))]

    def fresh(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}{self.serial}"

    def emit(self, text: str, stem: str = "%v") -> str:
        name = self.fresh(stem)
        self.lines.append(f"  {name} = {text}")
        return name

    def start(self, label: str, terminator: str) -> None:
        self.lines += [f"  {terminator}", f"{label}:"]
        self.block = label

    def literal(self) -> str:
        """Constants recur, since LLVM reasons from expressions that are equal."""
        if self.chance(0.75):
            self.constants.append(str(constant(self.random, self.width)))
            return self.constants[-1]
        return self.pick(self.constants)

    def value(self) -> str:
        return self.pick(self.pool[-3:] if self.chance(0.6) else self.pool) if self.pool else self.literal()

    def operand(self, pool: Sequence[str], rate: float = 0.5) -> str:
        return self.pick(pool) if pool and self.chance(rate) else self.literal()

    def flag(self, *options: str, feature: str = "") -> str:
        allowed = options and self.release >= _SINCE.get(feature, 0)
        if not (allowed and self.chance(self.flag_rate)):
            return ""
        agreeing = f"n{self.sign}w"
        return f" {agreeing if agreeing in options and self.chance(0.6) else self.pick(options)}"

    def arithmetic(self, op: str, left: str, right: str, kind: str = "") -> str:
        flags = self.flag("disjoint", feature="disjoint") if op == "or" else self.flag(*FLAGS.get(op, ()))
        if op == "add" and right[0] == "-" and "nuw" in flags and self.chance(0.7):
            # It would be poison on nearly every input.
            flags = " nsw"
        if op in ("shl", "lshr", "ashr") and right[0] != "%":
            right = str(int(right) % self.width)
        return f"{op}{flags} {kind or self.type} {left}, {right}"

    def intrinsic(self, name: str, result: str, *arguments: str) -> str:
        types = ", ".join(argument.split()[0] for argument in arguments)
        self.declarations[f"declare {result} @llvm.{name}({types})"] = None
        return f"call {result} @llvm.{name}({', '.join(arguments)})"

    def cast(self, value: str, source: int, target: int, extension: str = "") -> str:
        if target < source:
            op = "trunc" + (self.flag("nuw", "nsw", feature="trunc") if self.chance(0.3) else "")
        else:
            op = extension or self.pick(("zext", "sext"))
            op += self.flag("nneg", feature="nneg") if op == "zext" and self.chance(0.2) else ""
        return self.emit(f"{op} i{source} {value} to i{target}")

    def other_width(self) -> int:
        return self.width + self.pick((-1, -2, 1, 2, self.width) if self.width > 2 else (1, 2))

    def with_overflow(self, left: str, right: str, field: int) -> str:
        kind, name = self.type, f"{self.pick(_OVERFLOWS)}.with.overflow.{self.type}"
        pair = self.emit(self.intrinsic(name, f"{{ {kind}, i1 }}", f"{kind} {left}", f"{kind} {right}"))
        self.pool.append(self.emit(f"extractvalue {{ {kind}, i1 }} {pair}, 0"))
        return self.emit(f"extractvalue {{ {kind}, i1 }} {pair}, 1", "%c") if field else self.pool.pop()

    def operation(self, left: str) -> str:
        kind, right = self.type, self.operand(self.pool, 0.35)
        match self.pick(self.operations):
            case "binary":
                return self.emit(self.arithmetic(self.pick(BINARY), left, right))
            case "linear":
                operands = (left, right) if self.chance(0.7) else (right, left)
                return self.emit(self.arithmetic(self.pick(("add", "sub", "mul")), *operands))
            case "casts":
                other = self.other_width()
                value = self.cast(left, self.width, other)
                if self.chance(0.5):
                    op, literal = self.pick(("add", "mul", *BINARY)), str(constant(self.random, other))
                    value = self.emit(self.arithmetic(op, value, literal, f"i{other}"))
                return self.cast(value, other, self.width)
            case "extreme":
                name = f"{self.pick((*_EXTREMES, *_EXTREMES, 'usub.sat', 'uadd.sat'))}.{kind}"
                return self.emit(self.intrinsic(name, kind, f"{kind} {left}", f"{kind} {right}"))
            case "abs":
                poison = self.pick(("i1 true", "i1 false"))
                return self.emit(self.intrinsic(f"abs.{kind}", kind, f"{kind} {left}", poison))
            case "select":
                condition = self.comparison(left, right)
                arms = [self.operand((left, right), 0.75) for _ in range(2)]
                return self.emit(f"select i1 {condition}, {kind} {arms[0]}, {kind} {arms[1]}")
        return self.with_overflow(left, right, 0)

    def compute(self) -> None:
        while self.chance(self.busy):
            self.pool.append(self.operation(self.value()))
        self.use()

    def address(self, index: str, base: str = "%p", element: str = "i8") -> str:
        flags = self.flag("inbounds") or self.flag("nuw", "nusw", feature="nusw")
        return self.emit(f"getelementptr{flags} {element}, {self.pointer} {base}, {self.type} {index}")

    def pass_address(self) -> None:
        """Its base may be younger than its index, and its elements wider than a byte."""
        base = self.emit(f"inttoptr {self.type} {self.value()} to ptr") if self.chance(0.5) else "%p"
        address = self.address(self.pick(self.pool or self.constants), base, self.pick(("i8", "i16", "i32")))
        self.declarations["declare void @use.ptr(ptr noundef) willreturn nounwind"] = None
        self.lines.append(f"  call void @use.ptr(ptr {address})")

    def comparison(self, left: str, right: str, holds_at_first: bool = True) -> str:
        kind, is_less = self.type, self.rises == holds_at_first
        if self.adds_addresses and self.chance(0.7):
            kind, left, right = self.pointer, self.address(left), self.address(right)
        elif self.chance(0.1) and (other := self.other_width()):
            kind, left = f"i{other}", self.cast(left, self.width, other)
            is_name = right[0] == "%"
            right = self.cast(right, self.width, other) if is_name else str(constant(self.random, other))
        if self.chance(0.2):
            left, right, is_less = right, left, not is_less
        agreeing = f"{self.sign}{'l' if is_less else 'g'}{self.pick(('t', 't', 'e'))}"
        unequal = "ne" if holds_at_first else "eq"
        predicate = self.pick((agreeing, agreeing, agreeing, unequal, self.pick(PREDICATES)))
        flag = self.flag("samesign", feature="samesign") if self.chance(0.1) else ""
        return self.emit(f"icmp{flag} {predicate} {kind} {left}, {right}", "%c")

    def condition(
        self, moving: Sequence[str], fixed: Sequence[str], stays: bool = True, is_part: bool = False
    ) -> str:
        left = self.pick(moving) if moving else self.value()
        if self.chance(self.busy / 2):
            left = self.operation(left)
        right = self.operand([each for each in fixed if each != left], 0.75)
        test = (
            self.with_overflow(left, right, 1) if self.chance(0.02) else self.comparison(left, right, stays)
        )
        if is_part or not self.chance(self.compound_rate):
            return test
        form = self.pick(("and i1 {}, {}", "or i1 {}, {}", "select i1 {}, i1 {}, i1 false"))
        form = "select i1 {}, i1 true, i1 {}" if self.chance(0.25) else form
        return self.emit(form.format(test, self.condition(moving, fixed, stays, self.chance(0.8))), "%c")

    def branch(self, condition: str, stay: str, leave: str) -> str:
        first, second = (stay, leave) if self.chance(0.6) else (leave, stay)
        return f"br i1 {condition}, label %{first}, label %{second}"

    def exit(self, moving: Sequence[str], fixed: Sequence[str], stay: str, leave: str) -> str:
        stays = self.chance(0.7)
        first, second = (stay, leave) if stays else (leave, stay)
        return f"br i1 {self.condition(moving, fixed, stays)}, label %{first}, label %{second}"

    def stride(self, fixed: Sequence[str], rises: bool, symbolic_rate: float = 0.3) -> str:
        if self.chance(symbolic_rate):
            return self.operand(fixed)
        size = self.pick((1, self.pick((1, 2, 3)), self.random.randrange(1, 1 << self.width - 1)))
        size = size if self.chance(0.8) else abs(constant(self.random, self.width)) or 1
        self.constants.append(str(size if rises == self.chance(0.85) else -size))
        return self.constants[-1]

    def guard(self) -> None:
        condition = self.condition(self.pool, self.pool)
        if self.chance(0.3):
            self.lines.append(f"  {self.intrinsic('assume', 'void', f'i1 {condition}')}")
        else:
            label = self.fresh("guarded")
            self.start(label, self.branch(condition, label, "done"))

    def call(self) -> None:
        if self.chance(self.call_rate):
            self.declarations["declare void @may_exit()"] = None
            self.lines.append("  call void @may_exit()")

    def use(self) -> None:
        """Poison that is passed on is undefined behaviour, which lets LLVM rely on an instruction's flags."""
        kind = self.type
        if self.adds_addresses and self.pointer == "ptr" and self.chance(0.3):
            self.pass_address()
        while self.chance(self.use_rate):
            if self.is_observed and self.chance(0.3):
                self.declarations[f"@cell.{kind} = global {kind} 0"] = None
                pointer = "ptr" if self.pointer == "ptr" else f"{kind}*"
                self.lines.append(f"  store {kind} {self.value()}, {pointer} @cell.{kind}")
            else:
                self.declarations[f"declare void @use.{kind}({kind}{self.noundef}) willreturn nounwind"] = (
                    None
                )
                self.lines.append(f"  call void @use.{kind}({kind} {self.value()})")

    def diamond(self, fixed: Sequence[str], depth: int) -> None:
        """Code that only some runs reach, and a phi that joins its result."""
        condition, pool = self.condition(self.pool[-3:], fixed), list(self.pool)
        source, skipped = self.block, self.operand(pool, 0.8)
        side, join = self.fresh("side"), self.fresh("join")
        self.start(side, self.branch(condition, side, join))
        if depth < 2 and self.chance(0.25):
            self.loop(depth, may_lack_exit=True)
        self.call()
        value, end = self.operation(self.value()), self.block
        self.start(join, f"br label %{join}")
        self.pool = [*pool, self.emit(f"phi {self.type} [ {skipped}, %{source} ], [ {value}, %{end} ]")]

    def step(self, phi: str, phis: Sequence[str], fixed: Sequence[str], strides: dict[str, str]) -> str:
        roll = self.random.random()
        if roll < 0.8:
            return self.emit(
                self.arithmetic("add" if roll < 0.74 else "sub", phi, strides[phi]), f"{phi}.next"
            )
        if roll < 0.85:
            return self.emit(self.arithmetic("add", phi, self.pick(phis)))
        if roll < 0.91:
            op = self.pick(("shl", "lshr", "ashr", "mul", "udiv"))
            return self.emit(self.arithmetic(op, phi, self.operand(fixed, 0.2)))
        if roll < 0.96:
            return self.emit(self.arithmetic("add", self.operation(phi), self.operand(fixed)))
        return self.value()

    def loop(self, depth: int, may_lack_exit: bool = False) -> None:
        fixed, source, header, after = list(self.pool), self.block, self.fresh("loop"), self.fresh("after")
        self.start(header, f"br label %{header}")
        place = len(self.lines)
        # What a second phi is to the first. LLVM shares what it knows between recurrences that are equal.
        role = self.pick(("none", "none", "none", "bound", "twin", "other"))
        phis = [self.fresh("%i") for _ in range(1 if role == "none" else self.pick((2, 2, 2, 3)))]
        starts = [self.operand(fixed, 0.55) for _ in phis]
        strides = {
            phi: self.stride(fixed, self.rises if phi == phis[0] else self.chance(0.5)) for phi in phis
        }
        if role == "twin":
            strides[phis[1]], starts[1] = strides[phis[0]], starts[0 if self.chance(0.6) else 1]
        elif role == "bound":
            strides[phis[1]] = self.stride(fixed, not self.rises, 0.1)
            # Without flags, little is said about such a loop.
            self.flag_rate = max(self.flag_rate, 0.9)
        self.pool += phis
        early = {phi: self.step(phi, phis, fixed, strides) for phi in phis if self.chance(0.6)}
        self.pool += early.values()
        moving, bounds = [*phis, *early.values()], fixed
        if role == "bound":
            moving, bounds = ([phi, early.get(phi, phi)] for phi in phis[:2])
        elif depth and fixed and self.chance(0.25):
            # Such a loop ends at once or never.
            moving = fixed[-3:]
        elif self.chance(0.1):
            bounds = moving
        leaving: list[str] = []
        exits, at_latch = self.pick((1,) * 16 + (2, 2, 2, 3) + (0,) * 4 * may_lack_exit), self.chance(0.6)
        visible: list[str] | None = None
        for remaining in reversed(range(exits + (not at_latch or not exits))):
            self.compute()
            self.call()
            if self.chance(0.05):
                self.diamond(fixed, depth + 1)
            if depth < 1 and self.chance(self.nest_rate):
                self.loop(depth + 1)
            visible = visible or list(self.pool)
            if remaining:
                body = self.fresh("body")
                leaving.append(f"[ {self.operand(self.pool[-4:], 0.7)}, %{self.block} ]")
                self.start(body, self.exit(moving, bounds, body, after))
        nexts = [early.get(phi) or self.step(phi, phis, fixed, strides) for phi in phis]
        tested = at_latch and exits
        latch = self.exit(moving, bounds, header, after) if tested else f"br label %{header}"
        self.lines[place:place] = [
            f"  {phi} = phi {self.type} [ {start}, %{source} ], [ {following}, %{self.block} ]"
            for phi, start, following in zip(phis, starts, nexts)
        ]
        if self.chance(0.08):
            self.declarations |= dict.fromkeys(PROGRESS)
            latch += ", !llvm.loop !0"
        leaving += [f"[ {self.operand(self.pool[-4:], 0.7)}, %{self.block} ]"] if tested else []
        self.start(after, latch)
        self.pool = visible or fixed
        if leaving and self.chance(0.7 if self.is_observed else 0.04):
            self.pool.append(self.emit(f"phi {self.type} {', '.join(leaving)}"))

    def parameter(self, name: str) -> str:
        low, high = self.literal(), self.literal()
        ranged = self.release >= _SINCE["range"] and low != high and self.chance(0.08)
        promises = self.noundef * self.chance(0.2) + f" range({self.type} {low}, {high})" * ranged
        return f"{self.type}{promises} {name}"

    def function(self, name: str) -> str:
        arguments = ["%a", "%b", "%n"][: self.pick((0, 1, 1, 2, 2, 2, 2, 3, 3))]
        parameters = [*map(self.parameter, arguments), *[f"{self.pointer} {each}" for each in self.pointers]]
        self.pool = list(arguments)
        if arguments:
            self.compute()
            while self.chance(0.25):
                self.guard()
                self.compute()
            if self.chance(0.06):
                self.diamond(arguments, 0)
        self.loop(0)
        self.compute()
        if self.chance(0.05):
            self.loop(0)
        self.start("done", f"ret {self.type} {self.value()}" if self.is_observed else "br label %done")
        self.pool = list(arguments)
        if arguments:
            self.compute()
        attributes = " mustprogress" * self.chance(0.25) + " willreturn" * self.chance(0.04)
        result, value = (self.type, " 0") if self.is_observed else ("void", "")
        header = f"define {result} {name}({', '.join(parameters)}){attributes} {{"
        return "\n".join([header, "entry:", *self.lines, f"  ret {result}{value}", "}", ""])


def generate(
    seed: int, index: int, widths: Sequence[int], release: int, is_observed: bool = False
) -> tuple[list[str], str]:
    """The declarations and the definition of `@f<index>`, in a spelling that this release reads.

    An observed function shows what its loops did: in its result, its calls and its stores.
    """
    random = random_for(seed, index)
    writer = Writer(random, random.choice(widths or WIDTHS), release, is_observed)
    definition = writer.function(f"@f{index}")
    return [_LAYOUT] * is_observed + list(writer.declarations), definition
