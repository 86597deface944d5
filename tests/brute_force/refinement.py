"""Whether one function refines another, by running their text on every input.

It reads only what `changes.py` generates and `indvars` makes of that. Every callee may not return, so
nothing that comes after a call can excuse a difference up to it.
"""

import re
from itertools import product
from typing import NamedTuple

from .arithmetic import Undefined, address, binary, cast, signed
from .functions import TABLE
from .runs import TooManyRuns, closure

POINTER_WIDTH, CELLS = 8, 8
OBJECTS = {"@cells": range(16, 16 + CELLS), "@table": range(64, 64 + len(TABLE))}
FLAGS = frozenset({"nuw", "nsw", "exact", "disjoint", "samesign", "nneg", "inbounds", "nusw"})
UNREAD, MAX_STATES = "unread", 6000
OPERAND = re.compile(r"(?<!label )(?:[%@][\w.]+(?![\w.(])|(?<![\w.!#])(?:-?\d+|true|false|poison)\b)")


class NeedsCell(Exception):
    """A load reads what the caller left in this cell."""


class Instruction(NamedTuple):
    name: str | None
    op: str
    flags: frozenset
    widths: list
    operands: list
    labels: list


class State(NamedTuple):
    block: str
    index: int
    values: tuple
    cells: tuple


class Outcome(NamedTuple):
    """The next thing that the caller can see. After a call, the run goes on from `state`."""

    event: str
    seen: tuple = ()
    state: State | None = None


UNDEFINED, HANGS = Outcome("undefined"), Outcome("hangs")


def _parse(line):
    name, text = re.fullmatch(
        r"\s*(?:(%\S+) = )?(.*?)(?:, align \d+|, !llvm.loop !\d+)?", line, re.S
    ).groups()
    words = text.split()
    op = words[0]
    if op == "call":
        op = re.search(r"@(?:llvm\.)?(.*?)(\.i\d+)?\(", text)[1]
    elif op == "icmp":
        op = words[1 + (words[1] == "samesign")]
    widths = [int(each or POINTER_WIDTH) for each in re.findall(r"(?<![%.\w])(?:i(\d+)|ptr)\b", text)]
    operands, labels = OPERAND.findall(text), re.findall(r"label (%[\w.]+)", text)
    if op == "phi":
        operands, labels = operands[::2], operands[1::2]
    return Instruction(name, op, FLAGS & set(words), widths, operands, labels)


class Program:
    def __init__(self, text):
        header, body = re.search(r"^(define .*?)\{\n(.*?)^\}", text, re.S | re.M).groups()
        self.arguments = re.findall(r"i(\d+) (noundef )?(%\w+)", header)
        self.blocks, marked = {}, set()
        for label, code in re.findall(r"^([\w.]+):.*\n((?:  .*\n)+)", body, re.M):
            self.blocks[f"%{label}"] = [_parse(line) for line in re.split(r"\n(?=  [^ \]])", code.rstrip())]
            marked |= {f"%{label}"} if "!llvm.loop" in code else set()
        group = re.search(r"#\d+", header)
        attributes = re.search(rf"attributes {group[0]} = (.*)", text)[1] if group else ""
        must_end = "mustprogress" in attributes or "willreturn" in attributes
        self._finite = [set(self.blocks)] if must_end else list(self._marked_loops(marked))
        self._outcomes, self._budget = {}, MAX_STATES

    def _marked_loops(self, marked):
        after = {label: code[-1].labels for label, code in self.blocks.items()}
        reached = closure(["%entry"], after)
        for header in reached:
            dominated = reached - closure(["%entry"], after | {header: []}) | {header}
            latches = [label for label in dominated if header in after[label]]
            if latches and marked.issuperset(latches):
                before = {b: [a for a in dominated if b in after[a]] for b in dominated - {header}}
                yield closure([header, *latches], before)

    def outcomes(self, start):
        """There are several only where poison is frozen."""
        if start not in self._outcomes:
            self._outcomes[start] = self._explore(start)
        return self._outcomes[start]

    def _explore(self, start):
        found, done, path = set(), set(), {start: self._run(start)}
        while path:
            state = next(reversed(path))
            after = next(path[state], None)
            if after is None:
                done.add(path.popitem()[0])
            elif isinstance(after, Outcome):
                found.add(after)
            elif after in path:
                cycle = {each.block for each in list(path)[list(path).index(after) :]}
                found.add(UNDEFINED if any(cycle <= loop for loop in self._finite) else HANGS)
            elif after not in done:
                self._budget -= 1
                if self._budget < 0:
                    raise TooManyRuns
                path[after] = self._run(after)
        return found

    def _run(self, state):
        """To the end of the block, or the next call or choice."""
        values, cells = dict(state.values), list(state.cells)
        for index, each in list(enumerate(self.blocks[state.block]))[state.index :]:
            operands = [] if each.op == "phi" else _operands(each, values)

            def following(result, index=index, each=each):
                return State(
                    state.block, index + 1, _frozen(values | {each.name or "": result}), tuple(cells)
                )

            if each.op == "ret":
                yield Outcome("returns", (*operands, *cells))
            elif each.op in ("emit", "read"):
                yield Outcome(each.op, (*operands, *cells), following(None))
            elif each.op == "freeze" and operands[0] is None:
                yield from map(following, range(1 << each.widths[0]))
            elif each.op == "unreachable" or (each.labels and each.op != "phi" and None in operands):
                yield UNDEFINED
            elif each.op in ("br", "switch"):
                yield self._enter(_target(each, operands), state.block, values, tuple(cells))
            else:
                try:
                    if each.op != "phi":
                        values[each.name or ""] = _execute(each, operands, cells)
                    continue
                except Undefined:
                    yield UNDEFINED
            return

    def _enter(self, label, source, values, cells):
        phis = [each for each in self.blocks[label] if each.op == "phi"]
        incoming = {each.name: _operands(each, values)[each.labels.index(source)] for each in phis}
        return State(label, len(phis), _frozen(values | incoming), cells)

    def answered(self, state, answer):
        """The state after a call that returned this."""
        name = self.blocks[state.block][state.index - 1].name
        return state._replace(values=_frozen(dict(state.values) | {name or "": answer}))


def _frozen(values):
    return tuple(sorted(values.items()))


def _operands(instruction, values):
    widths = instruction.widths
    if instruction.op in ("select", "switch", "store"):
        widths = widths[: len(instruction.operands)]
    elif instruction.op in ("getelementptr", "load", "abs"):
        widths = widths[1:]
    else:
        widths = widths[:1] * len(instruction.operands)
    found = []
    for operand, width in zip(instruction.operands, widths, strict=True):
        if operand[0] == "%" or operand == "poison":
            found.append(values.get(operand))
        else:
            known = {"true": 1, "false": 0} | {name: place.start for name, place in OBJECTS.items()}
            found.append(int(known.get(operand, operand)) % (1 << width))
    return found


def _target(branch, operands):
    if branch.op == "br":
        return branch.labels[operands == [0]]
    subject, *cases = operands
    return branch.labels[cases.index(subject) + 1 if subject in cases else 0]


def _execute(instruction, operands, cells):
    op, flags, widths = instruction.op, instruction.flags, instruction.widths
    match op, operands:
        case "trunc" | "zext" | "sext", [value]:
            return cast(op, flags, value, *widths)
        case "freeze", [value]:
            return value
        case "select", [condition, then, otherwise]:
            return None if condition is None else then if condition else otherwise
        case "abs", [value, is_strict]:
            is_poison = value is None or (is_strict and value == 1 << widths[0] - 1)
            return None if is_poison else abs(signed(value, widths[0]))
        case "assume", [1]:
            return None
        case "getelementptr", [base, index]:
            index = cast("sext", (), index, widths[-1], POINTER_WIDTH)
            result = address(flags, base, index, 1, POINTER_WIDTH)
            inside = OBJECTS[instruction.operands[0]]
            return result if result is not None and inside.start <= result <= inside.stop else None
        case "load", [place] if place in OBJECTS["@table"]:
            return TABLE[OBJECTS["@table"].index(place)]
        case "load", [place] if place in OBJECTS["@cells"]:
            cell = OBJECTS["@cells"].index(place)
            if cells[cell] == UNREAD:
                raise NeedsCell(cell)
            return cells[cell]
        case "store", [value, place] if place in OBJECTS["@cells"]:
            cells[OBJECTS["@cells"].index(place)] = value
            return None
        case "assume" | "load" | "store", _:
            raise Undefined
    return binary(op, flags, *operands, widths[0])


def _allows(old, new):
    return old.event == new.event and all(one in (None, other) for one, other in zip(old.seen, new.seen))


def _refines_from(before, after, start, answers):
    """Each run of `after` is followed by all the runs of `before` that have matched it so far."""
    pending = [(frozenset([start]), start)]
    seen = set(pending)
    while pending:
        olds, state = pending.pop()
        allowed = {outcome for old in olds for outcome in before.outcomes(old)}
        for new in () if UNDEFINED in allowed else after.outcomes(state):
            matches = [old for old in allowed if _allows(old, new)]
            if not matches:
                return False
            for answer in {"read": answers, "emit": [None]}.get(new.event, ()):
                pair = (
                    frozenset(before.answered(old.state, answer) for old in matches),
                    after.answered(new.state, answer),
                )
                if pair not in seen:
                    seen.add(pair)
                    pending.append(pair)
    return True


def refines(before, after):
    """Raises `TooManyRuns` for some programs."""
    values = [*range(1 << int(before.arguments[0][0])), None]
    names = [name for _, _, name in before.arguments]
    choices = [values[:-1] if is_sure else values for _, is_sure, _ in before.arguments]
    starts = [State("%entry", 0, tuple(zip(names, each)), (UNREAD,) * CELLS) for each in product(*choices)]
    while starts:
        start = starts.pop()
        try:
            if not _refines_from(before, after, start, values):
                return False
        except NeedsCell as needed:
            (cell,), cells = needed.args, start.cells
            starts += [start._replace(cells=(*cells[:cell], each, *cells[cell + 1 :])) for each in values]
    return True
