"""Turn the loop-access printer's entries into claims, each under its loop's SCEV assumptions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from ..ir.flow import Loop
from ..ir.function import Function, Instruction
from ..ir.spelling import unescaped
from ..scev.expr import Expr, conjunction
from ..semantics.calls import may_not_return
from ..semantics.state import Unsupported
from ..source import InputError
from .accesses import accesses_in, address_of, likely_pointers, may_fork, pointers_of
from .printer import AccessEntry, AccessInfo, BoundsEntry, RewriteEntry
from .reading import MAX_READINGS, NEVER, ExpressionReader, Printed, assumption_of

# A bound that LLVM cannot compute is the highest address, a constant that the function does not have.
_FIXED_ADDRESS = re.compile(r"inttoptr \(i(\d{1,4}) (-?\d{1,40}) to ptr(?: addrspace\(\d+\))?\)")


class _Group(NamedTuple):
    """`members` pairs each pointer's name with an expression that it has, always or in some iterations."""

    low: Expr
    high: Expr
    members: list[tuple[str, Expr]]


def access_claims(function: Function, entries: list[AccessEntry], counts: list[Printed]) -> list[Printed]:
    """`counts` are ScalarEvolution's claims about the function's loops, where they are known."""
    by_loop: dict[AccessInfo, list[AccessEntry]] = defaultdict(list)
    for entry in entries:
        by_loop[entry.info].append(entry)
    return [claim for each in by_loop.values() for claim in _LoopReader(function, each, counts).read()]


def _compare(left: Expr, predicate: str, right: Expr) -> Expr:
    return Expr("compare", (left, right), predicate)


def _any_of(conditions: list[Expr]) -> Expr:
    first, *rest = dict.fromkeys(conditions)
    return Expr("any", (first, *rest)) if rest else first


def _is_inside(access: Instruction, group: _Group) -> Expr:
    """The run-time checks compare addresses as unsigned numbers, and `High` is past the last byte."""
    if access.detail is None:
        raise Unsupported("the size of a scalable access is not modelled")
    start = address_of(access)
    end = Expr("add", (start, Expr("const", data=access.detail, width=start.width)), width=start.width)
    return conjunction([_compare(start, "uge", group.low), _compare(end, "ule", group.high)])


def _ends_are_inside(member: Expr, count: Expr, size: int, group: _Group) -> Expr:
    """In a type so wide that nothing wraps."""
    assert isinstance(member.width, int) and isinstance(count.width, int)
    width = member.width + count.width + 2
    first, low, high, last = (
        Expr("zext", (x,), width=width) for x in (member.args[0], group.low, group.high, count)
    )
    distance = Expr("mul", (Expr("sext", member.args[1:], width=width), last), width=width)
    conditions = []
    for address in (first, Expr("add", (first, distance), width=width)):
        end = Expr("add", (address, Expr("const", data=size, width=width)), width=width)
        conditions += [_compare(low, "sle", address), _compare(end, "sle", high)]
    return conjunction(conditions)


class _LoopReader(ExpressionReader):
    def __init__(self, function: Function, entries: list[AccessEntry], counts: list[Printed]) -> None:
        super().__init__(function)
        self._entries, self._info, self._all_counts = entries, entries[0].info, counts
        self._rewrites = [entry for entry in entries if isinstance(entry, RewriteEntry)]
        self._bounds = [entry for entry in entries if isinstance(entry, BoundsEntry)]
        for entry in self._rewrites:
            with suppress(InputError):
                self._values.append(self._typed(entry.before, None))

    def read(self) -> list[Printed]:
        return [self._claim(entry) for entry in self._entries]

    def _claim(self, entry: AccessEntry) -> Printed:
        given = f" given {'; '.join(self._info.assumptions)}" if self._info.assumptions else ""
        if isinstance(entry, RewriteEntry):
            claim = Printed("predicated-value", entry.instruction, "", entry.after + given, entry.line)
        else:
            text = f"Low: {entry.low} High: {entry.high}{given}"
            claim = Printed("access-bounds", "", "", text, entry.line)
        try:
            if isinstance(entry, RewriteEntry):
                return self._under_assumptions(claim, self._rewritten(entry), [])
            claim = replace(claim, subject=self._loop.header)
            group = self._group(entry)
            claim = replace(claim, slot=" ".join(sorted({name for name, _ in group.members})))
            return self._under_assumptions(claim, self._bounded(group), list(self._steady(group)))
        except InputError as error:
            return replace(claim, problem=f"cannot be read: {error.cause}")
        except Unsupported as error:
            return replace(claim, problem=str(error))

    def _expression(self, text: str, name: str | None = None) -> Expr:
        """Flags belong to ScalarEvolution's own claims, which its own printer shows."""
        definition = self._function.definitions.get(name or "")
        text = _FIXED_ADDRESS.sub(lambda match: str(int(match[2]) % (1 << int(match[1]))), text)
        return self._typed(text, definition.width if definition else None).without_flags()

    @cached_property
    def _loop(self) -> Loop:
        """Only innermost loops are analysed. One with no name is told by what is said of it."""
        function, flow = self._function, self._function.flow
        loops = [loop for loop in flow.loops.values() if not loop.children]
        if self._info.header:
            loops = [loop for loop in loops if unescaped(loop.header) == self._info.header]
        inside = [function.definitions.get(entry.instruction) for entry in self._rewrites]
        loops = [loop for loop in loops if all(each.block in loop.blocks for each in inside if each)]
        listed = {name for names in self._info.pointers.values() for name in names} & {*function.definitions}
        texts = [member for entry in self._bounds for member in entry.members]

        def likelihood(loop: Loop) -> tuple[bool, bool, int]:
            used = {
                name for each in accesses_in(loop, function) for name in pointers_of(each, loop, function)
            }
            return listed <= used, any(f"<{loop.header}>" in text for text in texts), flow.rank[loop.header]

        best = max(loops, key=likelihood, default=None)
        if best is None or (loops[1:] and not (likelihood(best)[1] or (listed and likelihood(best)[0]))):
            raise InputError("nothing says which innermost loop it is about")
        return best

    def _rewritten(self, entry: RewriteEntry) -> Expr:
        if entry.instruction not in self._function.definitions:
            raise InputError(
                f"{entry.instruction} is not in the function"
                if entry.instruction
                else "nothing says which instruction it is"
            )
        return Expr("value", (self._expression(entry.after, entry.instruction),), entry.instruction)

    def _group(self, entry: BoundsEntry) -> _Group:
        listed = self._info.pointers.get(entry.group, [])
        is_listed = len(listed) == len(entry.members) and all(name in self._accessed for name in listed)
        members = []
        for i, text in enumerate(entry.members):
            member = self._expression(text, listed[i] if is_listed else None)
            names = [listed[i]] if is_listed else self._pointers_like(member)
            if not names:
                raise Unsupported(f"nothing says which accesses have the address {text}")
            members += [(name, member) for name in names]
        if not members:
            raise InputError("its members are not listed")
        return _Group(
            self._expression(entry.low, members[0][0]), self._expression(entry.high, members[0][0]), members
        )

    @cached_property
    def _accessed(self) -> dict[str, list[Instruction]]:
        found = defaultdict(list)
        for access in accesses_in(self._loop, self._function):
            for name in pointers_of(access, self._loop, self._function):
                found[name].append(access)
        return found

    def _pointers_like(self, member: Expr) -> list[str]:
        rewritten = [
            entry.instruction
            for entry in self._rewrites
            if entry.instruction in self._accessed
            and self._expression(entry.after, entry.instruction) == member
        ]
        return rewritten or likely_pointers(member, self._loop, self._function)

    @cached_property
    def _groups(self) -> list[_Group]:
        groups = []
        for entry in self._bounds:
            with suppress(InputError, Unsupported):
                groups.append(self._group(entry))
        return groups

    def _bounded(self, group: _Group) -> Expr:
        """One pointer can be in several groups, with an entry for each size and for each side of a fork.
        Its access is checked if any of those holds it."""
        conditions: dict[str, list[Expr]] = defaultdict(list)
        for name, member in group.members:
            for access in self._accessed[name]:
                pointers = pointers_of(access, self._loop, self._function)
                sharing = [
                    each for each in self._groups if any(other in pointers for other, _ in each.members)
                ]
                inside = _any_of([_is_inside(access, each) for each in (group, *sharing)])
                if may_fork(access, self._loop, self._function):
                    inside = Expr("implies", (_compare(address_of(access), "eq", member), inside))
                conditions[self._place_after(access)].append(inside)
        placed = [(place, conjunction(list(dict.fromkeys(each)))) for place, each in conditions.items()]
        return conjunction([Expr("at", (condition,), ("block", place)) for place, condition in placed])

    def _place_after(self, access: Instruction) -> str:
        """A place that is reached exactly if the access is made. A store has no name to give one."""
        for each in self._function.blocks[access.block].instructions[access.index : -1]:
            if may_not_return(each, self._function):
                if each.name is None:
                    raise Unsupported("the run may end between an access and the end of its block")
                return each.name
        return access.block

    def _steady(self, group: _Group) -> Iterator[Expr]:
        """LLVM's reasoning, as lemmas: a member does not wrap, so its first and last accesses are the
        outermost."""
        for name, member in group.members:
            if member.op != "rec" or member.args[2:] or member.data != self._loop.header:
                continue
            (start, step), count = member.args, self._count("exact")
            access = max(self._accessed[name], key=lambda each: each.detail)
            top = Expr("const", data=-access.detail, width=start.width)
            place = ("block", self._place_after(access))
            yield Expr("value", (member,), name)
            yield Expr("at", (_compare(member, "ult", top),), place)
            yield member.with_flags(frozenset({"nusw"})).own_flags()
            if step.op != "const" or step.data < 0:
                yield Expr("at", (_compare(start, "ult", top),), place)
            if count is not None:
                yield Expr(
                    "at", (_ends_are_inside(member, count, access.detail, group),), ("exit", member.data)
                )

    def _under_assumptions(self, claim: Printed, statement: Expr, lemmas: list[Expr]) -> Printed:
        likely, unlikely = self._assumptions
        counts = [each.readings[0] for each in self._counts if each.kind != "trip-multiple" and each.readings]
        steps = [self._given(lemma, each) for lemma in lemmas for each in likely]
        return replace(
            claim,
            readings=tuple(self._given(statement, each) for each in likely),
            unlikely=tuple(self._given(statement, each) for each in unlikely),
            lemmas=(*counts, *steps) if steps else (),
        )

    def _given(self, statement: Expr, predicates: list[Expr]) -> Expr:
        if not predicates:
            return statement
        covered = [self._covered] if self._covered and any(each.op == "flags" for each in predicates) else []
        return Expr("given", (statement, assumption_of(predicates), *covered))

    @cached_property
    def _counts(self) -> list[Printed]:
        """What is known of the loop as a whole."""
        own = [each for each in self._all_counts if each.subject == self._loop.header and each.kind != "flag"]
        return [each for each in own if not each.text.startswith("exit ")]

    def _count(self, what: str) -> Expr | None:
        """The predicated count, or else the plain one."""
        for slot in (f"predicated {what}", what):
            for each in self._counts:
                if each.slot.strip() == slot and each.readings:
                    return next(part for part in each.readings[-1].walk() if part.op == "count").args[0]
        return None

    @cached_property
    def _ends_on_count(self) -> bool:
        """Whether the iterations that run are those that the run-time checks of wrapping cover."""
        return len(self._loop.exiting) == 1 or self._count("exact") is not None

    @cached_property
    def _covered(self) -> Expr | None:
        """A loop that may leave early is checked for all the iterations that it might have had."""
        return None if self._ends_on_count else self._count("symbolic max")

    @cached_property
    def _assumptions(self) -> tuple[list[list[Expr]], list[list[Expr]]]:
        """The likely readings of the predicates, and stronger ones that a refutation must meet too."""
        printed = Counter(self._info.assumptions)
        self._is_open = self._every_width = False
        # Equal text that is printed twice is at two widths.
        choices = [
            list(combinations(widths, min(times, len(widths))))
            for text, times in printed.items()
            for widths in [self._predicate(text, self._loop.header)]
        ]
        if prod(map(len, choices)) > MAX_READINGS:
            raise InputError("the widths of its predicates cannot be told")
        likely = [[each for part in choice for each in part] for choice in product(*choices)]
        wraps = any(each.op == "flags" for each in likely[0])
        if not self._info.lists_all_assumptions or (wraps and not (self._ends_on_count or self._covered)):
            return likely, [[NEVER]]
        self._every_width = True
        strongest = [each for text in printed for each in self._predicate(text, self._loop.header)]
        return likely, [strongest] * (strongest not in likely)
