"""Turn the printer's entries into claims about one function."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from ..ir.function import Function
from ..ir.module import NAME
from ..ir.widths import Width
from ..scev.claims import Count
from ..scev.expr import Expr, conjunction
from ..scev.printing import show
from ..source import InputError
from .filecheck import WILDCARD
from .open_widths import count_widths
from .printer import OR_ZERO, AccessEntry, Entry, LoopEntry, Unreadable, ValueEntry
from .reading import MAX_READINGS, NEVER, ExpressionReader, assumption_of
from .reading import Printed as Printed

_FIELD = re.compile(r'"[^"]*"|(?:^|(?<=[\s' + WILDCARD + r"]))(U:|S:|-->|Exits:|LoopDispositions:)")
_RANGE = re.compile(r"\[(-?\d+),(-?\d+)\)")
_DISPOSITION = re.compile(rf"(%{NAME}): (\w+)")
_KINDS = {"exact": "exact-count", "max": "max-count", "symbolic max": "symbolic-max"}
_NOTHING = frozenset({"full-set", "<<Unknown>>", "", WILDCARD})


class ClaimReader(ExpressionReader):
    def __init__(self, function: Function, entries: list[Entry]) -> None:
        super().__init__(function)
        self._entries = entries
        self._flagged: dict[Expr, list[tuple[str, Expr]]] = {}

    def read(self) -> list[Printed]:
        claims: list[Printed] = []
        for entry in self._entries:
            if isinstance(entry, Unreadable):
                claims.append(
                    Printed(entry.kind, "", "", entry.line.text.strip(), entry.line, (), entry.reason)
                )
            elif isinstance(entry, ValueEntry):
                claims += self._value_claims(entry)
            elif isinstance(entry, LoopEntry):
                claims += self._loop_claims(entry)
        if accesses := [entry for entry in self._entries if isinstance(entry, AccessEntry)]:
            from .access_claims import access_claims

            counts = ClaimReader(self._function, [*accesses[0].info.counts]).read()
            claims += access_claims(self._function, accesses, counts)
        return claims

    def _flag_claims(
        self, exprs: list[Expr], base: Printed, on_exit: Sequence[int] = ()
    ) -> Iterator[Printed]:
        """One for each flagged subexpression of the line. `on_exit` has the positions of `Exits:`."""
        for expr in exprs:
            if expr not in self._flagged:
                self._flagged[expr] = [(show(part), part.own_flags()) for part in expr.walk() if part.flags]
        for text, flags in dict(pair for expr in exprs for pair in self._flagged[expr]).items():
            claim = Printed("flag", base.subject, "", text, base.line, (flags,))
            if any(flag.startswith("u ") for flag in flags.args[0].flags):
                uses = {i in on_exit for i, expr in enumerate(exprs) if (text, flags) in self._flagged[expr]}
                claim = self._for_one_use(claim, flags.args[0], uses)
            yield claim

    def _for_one_use(self, claim: Printed, expr: Expr, uses: set[bool]) -> Printed:
        """`<u nuw>` holds where its expression is used: at the instruction, on exit, or on entry for a
        count. LLVM does not say what else may excuse it, so only the ordinary flags can refute."""
        own = frozenset(flag for flag in expr.flags if flag.startswith("u "))
        text = claim.text + "".join(f"<{flag}>" for flag in sorted(own))
        holds = expr.with_flags(frozenset(flag[2:] for flag in own)).own_flags()
        parts = [expr.with_flags(expr.flags - own).own_flags()] * (expr.flags != own)
        weakest = parts[0] if parts else Expr("not", (NEVER,))
        instruction = self._function.definitions.get(claim.subject)
        if instruction is None and claim.subject not in self._function.flow.loops:
            return replace(claim, text=text, readings=(), problem="nothing says which use it is about")
        loop = instruction and self._function.flow.innermost[instruction.block]
        for is_on_exit in sorted(uses):
            if instruction is None:
                parts.append(Expr("at", (holds,), ("entry", claim.subject)))
            elif is_on_exit and loop:
                parts.append(Expr("at", (holds,), ("exit", loop.header)))
            else:
                is_poison = Expr("is-poison", (Expr("name", data=claim.subject, width=instruction.width),))
                parts.append(Expr("implies", (Expr("not", (is_poison,)), holds)))
        return replace(claim, text=text, readings=(conjunction(parts),), unlikely=(weakest,))

    def _value_claims(self, entry: ValueEntry) -> Iterator[Printed]:
        name = entry.instruction or ""
        instruction = self._function.definitions.get(name)
        if instruction is not None and instruction.block not in self._function.flow.rank:
            return
        marks = [match for match in _FIELD.finditer(entry.text) if match[1]]
        starts, ends = (
            [0, *[mark.end() for mark in marks]],
            [*[mark.start() for mark in marks], len(entry.text)],
        )
        fields = [
            (label, entry.text[a:b].strip())
            for label, a, b in zip(["-->", *[m[1] for m in marks]], starts, ends)
        ]
        width = instruction.width if instruction else None
        shown: list[Expr] = []
        on_exit: list[int] = []
        current = first = ""
        base = Printed("value", name, "", "", entry.line)
        for label, text in fields:
            text = text.rstrip(f" {WILDCARD}") if label == "-->" and text[-2:-1] in ")> " else text
            if label == "-->":
                current, first = text, first or text
            if text in _NOTHING or (label == "-->" and text == name):
                continue
            kind = {"-->": "value", "Exits:": "exit-value", "LoopDispositions:": "disposition"}.get(
                label, "range"
            )
            slot = label + "'" * (current is not first and kind in ("value", "range"))
            claim = Printed(kind, name, slot, text if label == "-->" else f"{label} {text}", entry.line)
            try:
                if instruction is None and (name or kind in ("value", "exit-value")):
                    raise InputError(
                        f"{name} is not in the function" if name else "nothing says which instruction it is"
                    )
                if kind == "disposition":
                    yield from self._dispositions(claim, text, first, width)
                    continue
                expr = self._typed(current if kind == "range" else text, width)
                shown += [expr] if kind != "range" else []
                on_exit += [len(shown) - 1] if kind == "exit-value" else []
                yield replace(claim, readings=(self._statement(claim, text, expr.without_flags(), first),))
            except InputError as error:
                yield replace(claim, problem=f"cannot be read: {error.cause}")
        self._values += shown[:1]
        yield from self._flag_claims(shown, base, on_exit)

    def _statement(self, claim: Printed, text: str, expr: Expr, first: str) -> Expr:
        if claim.kind == "value":
            return Expr("value", (expr,), claim.subject)
        if claim.kind == "exit-value":
            own = () if WILDCARD in first else (self._typed(first, expr.width).without_flags(),)
            return Expr("exit-value", (expr, *own), claim.subject)
        bounds = _RANGE.fullmatch(text)
        if bounds is None and text != "empty-set":
            raise InputError("expected a range")
        ends = [Expr("const", (), int(end), expr.width) for end in (bounds.groups() if bounds else ())]
        return Expr("in", (expr, *ends))

    def _dispositions(self, claim: Printed, text: str, value: str, width: Width | None) -> Iterator[Printed]:
        for loop, word in _DISPOSITION.findall(text):
            if word != "Variant":
                if word not in ("Invariant", "Computable", "Uniform"):
                    raise InputError(f"{word} is not a disposition")
                statement = Expr(word.lower(), (self._typed(value, width).without_flags(),), loop)
                yield Printed("disposition", claim.subject, loop, f"{loop}: {word}", claim.line, (statement,))

    def _loop_claims(self, entry: LoopEntry) -> list[Printed]:
        self._is_open = self._every_width = False
        likely = list(self._count_claims(entry))
        if not self._is_open or not likely[0].readings:
            return likely
        self._every_width = True
        return [
            replace(
                claim, unlikely=(*claim.unlikely, *[e for e in other.readings if e not in claim.readings])
            )
            if other.readings
            else other
            for claim, other in zip(likely, self._count_claims(entry))
        ]

    def _count_claims(self, entry: LoopEntry) -> Iterator[Printed]:
        kind = (
            "exit-count" if entry.exit and entry.what == "exact" else _KINDS.get(entry.what, "trip-multiple")
        )
        is_predicated = entry.predicates is not None
        slot = f"{'predicated ' * is_predicated}{entry.what} {entry.exit[1] if entry.exit else ''}"
        text = entry.text.removesuffix(OR_ZERO)
        claim = Printed(
            "predicated-count" if is_predicated else kind, entry.loop, slot, entry.text, entry.line
        )
        try:
            if entry.loop not in self._function.flow.loops:
                raise InputError(f"{entry.loop} is not the header of a loop")
            if entry.what == "multiple":
                if not text.isdecimal():
                    raise InputError("expected a number")
                if int(text) > 1:
                    yield replace(claim, readings=(Expr("multiple", (), (entry.loop, int(text))),))
                return
            way_out = self._exit(entry)
            count = Count(
                entry.loop,
                "eq" if entry.what == "exact" or text != entry.text else "ule",
                way_out,
                text != entry.text,
            )
            counts = self._counts(text, entry.loop)
            predicates = [self._predicate(each, entry.loop) for each in dict.fromkeys(entry.predicates or ())]
            readings = [
                self._given(Expr("count", (value.without_flags(),), count), list(rest), entry)
                for value, *rest in product(counts, *predicates)
            ]
            if entry.may_be_bound:
                readings += [Expr("count", each.args, count._replace(predicate="ule")) for each in readings]
            if len(readings) > MAX_READINGS:
                raise InputError("the widths of its predicates cannot be told")
        except InputError as error:
            yield replace(claim, problem=f"cannot be read: {error.cause}")
            return
        place = f"exit {way_out}: " if way_out else ""
        what = f"{entry.what}: " if is_predicated and entry.what != "exact" else ""
        conditions = f" given {'; '.join(dict.fromkeys(entry.predicates))}" if entry.predicates else ""
        yield replace(claim, text=f"{place}{what}{entry.text}{conditions}", readings=tuple(readings))
        alternatives = [counts, *[[self._as_printed(reading) for reading in each] for each in predicates]]
        for options in alternatives:
            for parts in zip(*[list(self._flag_claims([option], claim)) for option in options]):
                readings = [reading for part in parts for reading in part.readings]
                yield replace(parts[0], readings=tuple(readings))

    @staticmethod
    def _as_printed(predicate: Expr) -> Expr:
        """A predicate's expressions with their own flags, which are claims, and without the added ones."""
        if predicate.op != "flags":
            return predicate
        return predicate.args[0].with_flags(predicate.args[0].flags - {"nusw", "nssw"})

    def _given(self, count: Expr, predicates: list[Expr], entry: LoopEntry) -> Expr:
        if not predicates:
            return count
        # LLVM's run-time check covers the predicated symbolic maximum.
        others = [
            e for e in self._entries if isinstance(e, LoopEntry) and e.loop == entry.loop and e.exit is None
        ]
        ranked = [(True, "symbolic max"), (True, "exact"), (False, "symbolic max")]
        covering = [e for key in ranked for e in others if (e.predicates is not None, e.what) == key]
        through = []
        if (
            entry.exit is None
            and covering
            and covering[0].text != entry.text
            and entry.what != "symbolic max"
        ):
            through = [self._counts(covering[0].text.removesuffix(OR_ZERO), entry.loop)[-1].without_flags()]
        return Expr("given", (count, assumption_of(predicates), *through))

    def _exit(self, entry: LoopEntry) -> str | None:
        """Names are printed raw, and are empty for unnamed blocks: then the position tells."""
        if entry.exit is None:
            return None
        (name, position), exiting = entry.exit, self._function.flow.loops[entry.loop].exiting
        named = [label for label in exiting if name and label in (f"%{name}", f'%"{name}"')]
        if named:
            return named[0]
        if position is None or position >= len(exiting) or (name and '"' not in exiting[position]):
            raise InputError(f"nothing says which exiting block of {entry.loop} it is")
        return exiting[position]

    def _counts(self, text: str, loop: str) -> list[Expr]:
        """The count at each width that it could have."""
        parsed = self._parse(text)
        if self._typer.natural_width(parsed) is not None:
            return [self._typed(text, None)]
        if parsed.op == "const" and parsed.data >= 0:
            return [self._typed(text, max(parsed.data.bit_length(), 1))]
        self._is_open = True
        widths = count_widths(parsed, self._function, loop, self._entries, self._every_width)
        return [self._typed(text, width) for width in widths]
