"""Guess claims of every kind about a generated function, each with its own test on a step of a run.

An expression is a literal, a name, `(op, left, right)`, or `("rec", loop, *operands)`.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from math import comb, prod
from typing import NamedTuple

from .arithmetic import EXTREMES, PREDICATES, Undefined, binary, cast, compare, fits, signed
from .functions import LITERALS

INFIX = {"add": "+", "sub": "-", "mul": "*", "udiv": "/u", "urem": "urem", "umin_seq": "umin_seq"}
INFIX |= {op: op for op in EXTREMES}
ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
WRONG, NO_VALUE = "wrong", "no value"


class Claim(NamedTuple):
    """`test` says how a step in one of `blocks` fails the claim, if it does."""

    text: str
    blocks: set
    test: Callable
    is_about_scope: bool = False

    def failure(self, step):
        return step.block in self.blocks and self.test(step)

    def failures(self, steps):
        """How each step that fails the claim does so. A test reads only the values that its text names."""
        distinct = steps.distinct(self.blocks, re.findall(r"%\w+", self.text))
        return [(outcome, step) for step in distinct if (outcome := self.test(step))]


def show(expr, flag=""):
    if not isinstance(expr, tuple):
        return str(expr)
    if expr[0] == "rec":
        typed = [f"iN {each}" if isinstance(each, int) else show(each) for each in expr[2:]]
        return f"{{{',+,'.join(typed)}}}{flag}<{expr[1]}>"
    return f"({show(expr[1])} {INFIX[expr[0]]} {show(expr[2])}){flag}"


def show_comparison(predicate, left, right):
    spelling = {"eq": "==", "ne": "!="}.get(predicate) or ORDERS[predicate[1:]] + predicate[0]
    return f"{show(left)} {spelling} {show(right)}"


def names(expr):
    if isinstance(expr, tuple):
        return [name for part in expr[1:] for name in names(part)]
    return [expr] if isinstance(expr, str) else []


class Guesser:
    def __init__(self, function, width, random):
        self._function, self._width, self._random = function, width, random
        # Once the runs are known, bounds are drawn tightly around what they show.
        self.steps = None

    def claims(self):
        function = self._function
        for loop in function.loops.values():
            yield from self._about_loop(loop)
        for name, (block, instruction) in function.definitions.items():
            if instruction.op in PREDICATES:
                yield from self._relations(*instruction.operands)
            elif instruction.op != "both":
                yield from self._about_value(name, block, self._guess(name, 3))
                yield from self._about_value(name, block, self._guess(name, 1))
                yield from self._about_shape(block, self._guess(name, 2))

    def assumptions(self):
        """Flags and ranges, which say the same of poison whether they are assumed or claimed."""
        found = [claim for claim in self.claims() if claim.is_about_scope]
        found += [claim for claim in found if claim.text.startswith("{") and " in " not in claim.text] * 3
        for name in self._function.arguments:
            found += self._about_value(name, None, name)
        return found

    def _value(self, expr, values):
        """`None` where it is poison or divides by zero."""
        if not isinstance(expr, tuple):
            return expr % (1 << self._width) if isinstance(expr, int) else values[expr]
        if expr[0] == "rec":
            k = values[expr[1]]
            operands = [self._value(each, values) for each in expr[2:][: k + 1]]
            if None in operands:
                return None
            return sum(each * comb(k, i) for i, each in enumerate(operands)) % (1 << self._width)
        left, right = self._value(expr[1], values), self._value(expr[2], values)
        if expr[0] == "umin_seq" and left == 0:
            return 0
        try:
            return binary(expr[0].removesuffix("_seq"), (), left, right, self._width)
        except Undefined:
            return None

    def _guess(self, operand, depth):
        """The expression that a careless analysis would give."""
        if operand not in self._function.definitions or not depth:
            return operand
        block, instruction = self._function.definitions[operand]
        loop = self._function.loops.get(block.label)
        if loop and operand in loop.recurrences:
            start, step = loop.recurrences[operand]
            steps = self._guess(step, 1)[2:] if step in loop.recurrences else [step]
            outer = self._guess(start, 1) if depth > 2 else start
            return ("rec", loop.header, outer if _is_recurrence(outer) else start, *steps)
        if instruction.op == "offset":
            instruction = replace(instruction, op="add")
        if instruction.op not in INFIX:
            fitting = [each for each in instruction.operands if each in block.known or isinstance(each, int)]
            return self._random.choice(fitting) if fitting and depth == 1 else operand
        left, right = (self._guess(each, depth - 1) for each in instruction.operands)
        if instruction.op == "add" and _is_recurrence(left):
            invariants = self._function.loops[left[1]].invariants
            if all(name in invariants for name in names(right)):
                return (*left[:2], ("add", left[2], right), *left[3:])
        return (instruction.op, left, right)

    def _point(self, expr):
        """The block that the expression's scope starts in, and how many instructions have then run."""
        function, points = self._function, [(0, "%entry", 0)]
        for name in names(expr):
            if name in function.loops:
                points.append((int(name.removeprefix("%loop")), name, 0))
            elif name in function.definitions:
                block, instruction = function.definitions[name]
                points.append((int(name[2:]), block.label, block.instructions.index(instruction) + 1))
        return max(points)[1:]

    def _at_point(self, text, expr, test, is_about_scope=False):
        label, done = self._point(expr)
        return Claim(text, {label}, lambda step: step.done >= done and test(step.values), is_about_scope)

    def _differs(self, name, expr, values):
        claimed = self._value(expr, values)
        return (
            values[name] is not None and claimed != values[name] and (NO_VALUE if claimed is None else WRONG)
        )

    def _about_value(self, name, block, expr):
        if expr != name:
            value = self._at_point(
                f"{name} == {show(expr)}", name, lambda values: self._differs(name, expr, values)
            )
            yield value
            yield self._given(value, list(self._function.arguments))
        if not names(expr):
            return
        size = 1 << self._width
        for low, high in self._ranges(expr):

            def outside(values, low=low, high=high):
                value = self._value(expr, values)
                return value is not None and (value - low) % size >= (high - low) % size and WRONG

            yield self._at_point(f"{show(expr)} in [{low},{high})", expr, outside, True)
        if isinstance(expr, tuple) and len(expr) == 3 + (expr[0] == "rec"):
            plain = ("nuw", "nsw") * (expr[0] in ("add", "mul"))
            for flag in ("nuw", "nsw", "nw", "nusw") if expr[0] == "rec" else plain:

                def wraps(values, flag=flag):
                    return self._keeps(expr, flag, values, values.get(expr[1])) is False and WRONG

                yield self._at_point(show(expr, f"<{flag}>"), expr, wraps, True)

        if _is_recurrence(expr) and len(expr) == 4:
            yield self._extension(expr)

    def _ranges(self, expr):
        """The tightest range, and that with one end or the other cut off."""
        if self.steps is None:
            return self._random.sample([(0, -1), (1, 0), (0, 2), (-1, 2), (1, -1), (-2, 0), (0, 1)], 2)
        (label, done), size = self._point(expr), 1 << self._width
        steps = [step for step in self.steps.distinct({label}, names(expr)) if step.done >= done]
        seen = sorted({self._value(expr, step.values) for step in steps} - {None}) or [0]
        last, low = max(zip(seen, seen[1:] + seen[:1]), key=lambda gap: (gap[1] - gap[0] - 1) % size)
        ranges = [(low, last + 1), self._random.choice([(low + 1, last + 1), (low, last)])]
        ends = [[signed(end % size, self._width) for end in pair] for pair in ranges]
        return [(low, high) for low, high in ends if low != high]

    def _extension(self, rec):
        """That a cast can be moved into a recurrence."""
        width, (_, loop, start, step) = self._width, rec
        op, step_op = self._random.choice((("zext", "zext"), ("sext", "sext"), ("zext", "sext")))

        def test(values):
            narrow, first, stride = (self._value(each, values) for each in (rec, start, step))
            if narrow is None:
                return False
            wide = cast(op, (), first, width, width + 1)
            wide += values[loop] and values[loop] * cast(step_op, (), stride, width, width + 1)
            return wide % (2 << width) != cast(op, (), narrow, width, width + 1) and WRONG

        whole, first, stride = (
            f"({how} iN {show(each)} to i(N+1))" for how, each in ((op, rec), (op, start), (step_op, step))
        )
        return self._at_point(f"{whole} == {{{first},+,{stride}}}<{loop}>", rec, test)

    def _about_shape(self, block, expr):
        if not names(expr):
            return
        if isinstance(expr, tuple) and expr[0] in ("add", "mul") and len(names(expr)) > 1:
            yield self._three_operands(expr[0], [*expr[1:], self._random.choice((*names(expr)[-1:], 1, -1))])
        for loop in self._function.loops.values():
            if block.label in loop.blocks and self._random.random() < 0.15:
                yield self._invariant(expr, loop)
        divisor = self._random.choice((expr, ("umax", expr, 1), ("add", expr, 1)))
        quotient = self._random.choice((("udiv", 1, divisor), ("umin_seq", expr, ("udiv", 1, divisor))))

        def test(step):
            return step.done == len(block.instructions) - 1 and self._traps(quotient, step.values) and WRONG

        yield Claim(f"{show(quotient)} expandable at {block.label}", {block.label}, test)

    def _invariant(self, expr, loop):
        """It fails where the values from outside the loop do not settle it."""
        outside, first = [name for name in names(expr) if self._point(name)[0] not in loop.blocks], {}

        def test(values):
            value = self._value(expr, values)
            return first.setdefault(tuple(map(values.get, outside)), value) != value and WRONG

        return self._at_point(f"{show(expr)} invariant in {loop.header}", expr, test)

    def _traps(self, expr, values):
        if not isinstance(expr, tuple) or expr[0] == "rec":
            return False
        if self._traps(expr[1], values):
            return True
        if expr[0] == "umin_seq" and not self._value(expr[1], values):
            return False
        return self._traps(expr[2], values) or (
            expr[0] in ("udiv", "urem") and not self._value(expr[2], values)
        )

    def _three_operands(self, op, operands):
        """A flag covers every subset of them."""
        is_signed, width = self._random.random() < 0.5, self._width
        operands = [1 if each in self._function.loops else each for each in operands]

        def test(values):
            parts = [self._value(each, values) for each in operands]
            if None in parts:
                return False
            parts = [signed(each, width) if is_signed else each for each in parts]
            exact = map(sum if op == "add" else prod, [parts, *combinations(parts, 2)])
            return not all(fits(each, width, is_signed) for each in exact) and WRONG

        text = f"({f' {INFIX[op]} '.join(map(show, operands))})<{'nsw' if is_signed else 'nuw'}>"
        return self._at_point(text, (op, *operands), test, True)

    def _given(self, claim, invariants):
        predicate, left = self._random.choice(PREDICATES), self._random.choice(invariants)
        right = self._random.choice([*invariants, *LITERALS])

        def test(step):
            sides = [self._value(each, step.values) for each in (left, right)]
            return binary(predicate, (), *sides, self._width) and claim.test(step)

        return Claim(f"{claim.text} given {show_comparison(predicate, left, right)}", claim.blocks, test)

    def _keeps(self, expr, flag, values, k):
        """Whether the flag holds, for a recurrence in iteration `k`. `None` if an operand has no value."""
        width = self._width
        a, b = (self._value(each, values) for each in expr[-2:])
        if a is None or b is None:
            return None
        if expr[0] != "rec":
            return binary(expr[0], (flag,), a, b, width) is not None
        if flag == "nw":
            return abs(signed(b, width)) * k < 1 << width
        is_signed = flag in ("nsw", "nssw")
        exact = (signed(a, width) if is_signed else a) + k * (b if flag == "nuw" else signed(b, width))
        return fits(exact, width, is_signed)

    def _relations(self, left, right):
        blocks = [b for b in self._function.blocks.values() if set(names(("", left, right))) <= set(b.known)]
        for block in self._random.sample(blocks, min(3, len(blocks))):
            predicate = self._random.choice(PREDICATES[1:])

            def test(step, block=block, predicate=predicate):
                a, b = self._value(left, step.values), self._value(right, step.values)
                applies = step.done == len(block.instructions) - 1 and None not in (a, b)
                return applies and not compare(predicate, a, b, self._width) and WRONG

            yield Claim(f"at {block.label}: {show_comparison(predicate, left, right)}", {block.label}, test)

    def _counts(self, loop):
        """Each exit's block and tested recurrence, with formulas that might be its count."""
        for label, tested, bound in loop.tests:
            rec = self._guess(tested, 2)
            is_affine = isinstance(rec, tuple) and rec[:2] == ("rec", loop.header) and len(rec) == 4
            if not is_affine or label not in loop.blocks:
                continue
            start, step = rec[2:]
            for sign in "us":
                up = ("sub", (f"{sign}max", bound, start), start), step
                down = ("sub", start, (f"{sign}min", bound, start)), ("sub", 0, step)
                straight = (("sub", bound, start), step) if sign == "u" else (("sub", start, bound), down[1])
                for distance, stride in (up, down, straight):
                    one = ("umin", 1, distance)
                    yield label, rec, ("udiv", distance, stride)
                    yield label, rec, ("add", 1, ("udiv", distance, stride))
                    yield label, rec, ("udiv", ("add", distance, ("sub", stride, 1)), stride)
                    yield label, rec, ("add", one, ("udiv", ("sub", distance, one), stride))

    def _about_loop(self, loop):
        random = self._random
        counts = list(self._counts(loop))
        for label, rec, count in random.sample(counts, min(14, len(counts))):
            joined = (random.choice(("umin", "umin_seq")), count, random.choice(counts)[2])
            yield self._count(loop, random.choice((count, count, joined)), "==")
            yield self._count(loop, count, random.choice(("<=u", "or zero")))
            yield self._count(loop, count, "==", label)
            yield self._predicated(loop, rec, count)
            yield from self._exit_value(loop, count)
        for count in (0, 1, 2, -1, -2, random.choice(loop.invariants)):
            yield self._count(loop, count, random.choice(("<=u", "<=u", "==")))
        if self.steps:
            most = max(
                (s.values[loop.header] for s in self.steps.distinct({loop.header}, [loop.header])), default=0
            )
            for count in (most, most - 1) if 0 < most < 1 << self._width else ():
                yield self._count(loop, signed(count, self._width), "<=u")
        multiple = random.choice((2, 2, 4))
        yield Claim(
            f"{multiple} divides trips({loop.header})",
            loop.blocks,
            lambda step: _leaves(loop, step) and (step.values[loop.header] + 1) % multiple and WRONG,
        )
        for phi in loop.recurrences:
            for place in ("entry", "backedge", "exit"):
                yield self._on(place, loop, random.choice((phi, self._guess(phi, 1))))

    def _on(self, place, loop, left):
        bounds = [bound for _, _, bound in loop.tests] + loop.invariants
        predicate, right = self._random.choice(PREDICATES[1:]), self._random.choice(bounds)

        def test(step):
            applies = {
                "entry": step.block == loop.header and step.values[loop.header] == 0,
                "backedge": step.target == loop.header,
                "exit": _leaves(loop, step),
            }[place]
            sides = [self._value(each, step.values) for each in (left, right)]
            return applies and binary(predicate, (), *sides, self._width) == 0 and WRONG

        return Claim(
            f"on {place} {loop.header}: {show_comparison(predicate, left, right)}", loop.blocks, test
        )

    def _count(self, loop, count, relation, way_out=None):
        def test(step):
            k, claimed = step.values[loop.header], self._value(count, step.values)
            ends = relation != "<=u" and _leaves(loop, step) and way_out in (None, step.block)
            ends = ends and not (relation == "or zero" and k == 0)
            if claimed is None:
                return (ends or k >= 1) and NO_VALUE
            return (k > claimed or (ends and k != claimed)) and WRONG

        subject = f"count({loop.header}, {way_out})" if way_out else f"count({loop.header})"
        typed = show(count) if names(count) else f"iN {show(count)}"
        text = f"{subject} == {typed} or zero" if relation == "or zero" else f"{subject} {relation} {typed}"
        return Claim(text, loop.blocks, test)

    def _predicated(self, loop, rec, count):
        plain, flag = self._count(loop, count, "=="), self._random.choice(("nusw", "nssw", None))
        if flag is None:
            return self._given(plain, loop.invariants)

        def test(step):
            claimed = self._value(count, step.values)
            through = step.values[loop.header] if claimed is None else claimed
            return self._keeps(rec, flag, step.values, through) and plain.test(step)

        return Claim(f"{plain.text} given {show(rec, f'<{flag}>')}", loop.blocks, test)

    def _exit_value(self, loop, count):
        phi, (start, step) = self._random.choice(list(loop.recurrences.items()))
        if step not in loop.recurrences:
            final = ("add", start, ("mul", step, count))
            yield Claim(
                f"exit({phi}) == {show(final)}",
                loop.blocks,
                lambda step: _leaves(loop, step) and self._differs(phi, final, step.values),
            )
            following = self._function.definitions[phi][1].operands[1]
            source = self._function.definitions.get(following)
            if source and [each for each in self._function.loops.values() if source[0].label in each.blocks][
                -1:
            ] == [loop]:
                yield self._would_be(
                    loop, following, ("rec", loop.header, ("add", start, step), step), ("add", final, step)
                )

    def _would_be(self, loop, name, own, final):
        """Where the loop is left before the instruction, its expression stands in for it."""

        def test(step):
            values = {name: self._value(own, step.values)} | step.values
            return _leaves(loop, step) and self._differs(name, final, values)

        return Claim(f"exit({name}, {show(own)}) == {show(final)}", loop.blocks, test)


def _is_recurrence(expr):
    return isinstance(expr, tuple) and expr[0] == "rec"


def _leaves(loop, step):
    return step.target is not None and step.target not in loop.blocks
