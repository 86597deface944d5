"""Guess claims of every kind about a generated function, each with its own test on a step of a run.

An expression is a literal, a name, `(op, left, right)`, or `("rec", loop, *operands)`.
"""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

from .arithmetic import EXTREMES, PREDICATES, Undefined, binary, compare, fits, signed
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


def show(expr, flag=""):
    if not isinstance(expr, tuple):
        return str(expr)
    if expr[0] == "rec":
        return f"{{{',+,'.join(map(show, expr[2:]))}}}{flag}<{expr[1]}>"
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
            return ("rec", loop.header, start, *steps)
        if instruction.op not in INFIX:
            fitting = [each for each in instruction.operands if each in block.known or isinstance(each, int)]
            return self._random.choice(fitting) if fitting and depth == 1 else operand
        left, right = (self._guess(each, depth - 1) for each in instruction.operands)
        if instruction.op == "add" and isinstance(left, tuple) and left[0] == "rec":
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
            yield self._at_point(
                f"{name} == {show(expr)}", name, lambda values: self._differs(name, expr, values)
            )
        if not names(expr):
            return
        size = 1 << self._width
        for low, high in self._random.sample([(0, -1), (1, 0), (0, 2), (-1, 2), (1, -1), (-2, 0), (0, 1)], 2):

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
        yield Claim(
            f"2 divides trips({loop.header})",
            loop.blocks,
            lambda step: _leaves(loop, step) and step.values[loop.header] % 2 == 0 and WRONG,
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
        random, plain = self._random, self._count(loop, count, "==")
        flag, predicate = random.choice(("nusw", "nssw", None)), random.choice(PREDICATES)
        left, right = random.choice(loop.invariants), random.choice([*loop.invariants, *LITERALS])

        def test(step):
            values = step.values
            if flag:
                claimed = self._value(count, values)
                holds = self._keeps(rec, flag, values, values[loop.header] if claimed is None else claimed)
            else:
                holds = binary(predicate, (), values[left], self._value(right, values), self._width)
            return holds and plain.test(step)

        condition = show(rec, f"<{flag}>") if flag else show_comparison(predicate, left, right)
        return Claim(f"{plain.text} given {condition}", loop.blocks, test)

    def _exit_value(self, loop, count):
        phi, (start, step) = self._random.choice(list(loop.recurrences.items()))
        if step not in loop.recurrences:
            final = ("add", start, ("mul", step, count))
            yield Claim(
                f"exit({phi}) == {show(final)}",
                loop.blocks,
                lambda step: _leaves(loop, step) and self._differs(phi, final, step.values),
            )


def _leaves(loop, step):
    return step.target is not None and step.target not in loop.blocks
