"""Explore every run of a generated function at one width, endless ones included.

Where a pointer comes from an integer, any object may lie there: a load gives anything, and an `inbounds`
offset may always be poison. The two arrays are modelled exactly.
"""

from itertools import product
from typing import NamedTuple

from .arithmetic import Undefined, address, binary, cast, signed
from .functions import CELLS, TABLE

MAX_STEPS = 12_000
UNREAD = ("unread",) * CELLS
WRITING_CALLS = ("may_exit", "print", "read", "read_bit", "guard")


class TooManyRuns(Exception):
    pass


class Step(NamedTuple):
    """One visit to a block, in which `done` instructions ran. With no `target`, the run ends there.

    `values` also holds each loop's iteration number, under its header's name.
    """

    block: str
    values: dict
    done: int
    target: str | None
    progresses: bool
    has_poison_input: bool
    cells: tuple


class Steps(list):
    def __init__(self, steps):
        super().__init__(steps)
        self._by_block, self._distinct = {}, {}
        for step in self:
            self._by_block.setdefault(step.block, []).append(step)

    def distinct(self, blocks, names):
        """One of each set of steps in these blocks that agree on the named values."""
        key = frozenset(blocks), frozenset(names)
        if key not in self._distinct:
            self._distinct[key] = {
                (block, step.done, step.target, step.has_poison_input, *map(step.values.get, key[1])): step
                for block in sorted(blocks)
                for step in self._by_block.get(block, ())
            }.values()
        return self._distinct[key]


def steps_of_valid_runs(function, width, assumptions=()):
    """Every step of a run that has no undefined behaviour and fails no assumption, before it or after."""
    choices = [[*range(1 << width), *[None] * (not sure)] for sure in function.arguments.values()]
    steps, budget = [], MAX_STEPS
    for inputs in product(*choices):
        graph = _explore(function, width, dict(zip(function.arguments, inputs)), budget)
        budget -= sum(map(len, graph.values()))
        for claim in assumptions:
            for edges in graph.values():
                edges[:] = [(step, after) for step, after in edges if not claim.failure(step)]
        viable, reached = _viable(function, graph), _reached(graph)
        steps += [
            step for state in graph if state in reached for step, after in graph[state] if after in viable
        ]
    return Steps(steps)


def _explore(function, width, inputs, budget):
    graph, stack = {}, [("%entry", tuple(inputs.items()), None in inputs.values(), UNREAD)]
    while stack:
        state = stack.pop()
        if state is not None and state not in graph:
            label, values, has_poison_input, cells = state
            phis = sum(each.op == "phi" for each in function.blocks[label].instructions)
            start = Step(label, dict(values), phis, None, False, has_poison_input, cells)
            steps = list(_run_block(function, start, width))
            graph[state] = [(step, step.target and _follow(function, step, width)) for step in steps]
            stack += [after for _, after in graph[state]]
            budget -= len(steps)
            if budget < 0:
                raise TooManyRuns
    return graph


def _read(operand, values, width):
    return operand % (1 << width) if isinstance(operand, int) else values[operand]


def _follow(function, step, width):
    block, values = function.blocks[step.target], dict(step.values)
    if block.label in function.loops:
        k = values[block.label] + 1 if step.block in function.loops[block.label].blocks else 0
        # Every claim reads iteration k as it reads k - period, once both are past every count.
        period = 2 << width
        values[block.label] = k - period if k == 2 * period else k
    kept = [(name, values[name]) for name in block.known]
    for phi in block.instructions:
        if phi.op == "phi":
            kept.append((phi.name, _read(phi.operands[phi.labels.index(step.block)], step.values, width)))
    return block.label, tuple(kept), step.has_poison_input, step.cells


def _may_end(instruction, operands, attribute):
    match instruction.op:
        case "may_exit" | "ponder":
            return attribute != "willreturn nounwind"
        case "guard":
            return None not in operands
        case "store":
            return bool(instruction.flags) and "willreturn" not in attribute and operands[0] is not None
    return instruction.op == "ret"


def _run_block(function, step, width):
    instruction = function.blocks[step.block].instructions[step.done]
    op, operands = instruction.op, [_read(each, step.values, width) for each in instruction.operands]
    if _may_end(instruction, operands, function.attribute):
        yield step
    if op in ("ret", "unreachable") or (op in ("br", "switch") and None in operands):
        return
    if op in ("br", "switch"):
        cases = {0: 1} if op == "br" else {0: 1, (1 << width) - 1: 2}
        yield step._replace(target=instruction.labels[cases.get(operands[0], 0) if operands else 0])
        return
    progresses = step.progresses or op in WRITING_CALLS or "volatile" in instruction.flags
    for result, cells in _outcomes(instruction, operands, step.cells, width):
        is_supplied = op in ("read", "load") or (op == "load_cell" and cells != step.cells)
        values = step.values | {instruction.name: result} if instruction.name else step.values
        has_poison_input = step.has_poison_input or (is_supplied and result is None)
        after = Step(step.block, values, step.done + 1, None, progresses, has_poison_input, cells)
        yield from _run_block(function, after, width)


def _outcomes(instruction, operands, cells, width):
    """Each result that the instruction may have, with what the cells then hold."""
    if instruction.op not in ("load_cell", "store_cell"):
        cells = UNREAD if instruction.op in WRITING_CALLS else cells
        return [(result, cells) for result in _results(instruction, operands, width)]
    index, *contents = operands
    if index not in range(CELLS):
        return []
    contents = contents or ([*range(1 << width), None] if cells[index] == "unread" else [cells[index]])
    return [(each, (*cells[:index], each, *cells[index + 1 :])) for each in contents]


def _results(instruction, operands, width):
    """None at all is undefined behaviour, or a guard that fails."""
    op, flags = instruction.op, instruction.flags
    match op, operands:
        case "read", _:
            return [*range(1 << width), None]
        case "read_bit", _:
            return [0, 1] if flags else [0, 1, None]
        case "load" | "store", [place, *_]:
            # No object holds null or ends past the last address, but a volatile access needs no object.
            if place is None or (place in (0, (1 << width) - 1) and not flags):
                return []
            return [*range(1 << width), None] if op == "load" else [None]
        case "look_up", [index]:
            return [TABLE[index]] if index in range(len(TABLE)) else []
        case "offset" | "offset2", [base, index]:
            result = address(flags, base, index, 1 + (op == "offset2"), width)
            return {result, None} if "inbounds" in flags and index else [result]
        case "freeze", [value]:
            return range(1 << width) if value is None else [value]
        case "abs", [value]:
            return [None if value in (None, 1 << width - 1) else abs(signed(value, width))]
        case "zext" | "sext", [value]:
            return [cast(op, (), cast("trunc", flags, value, width, 1), 1, width)]
        case "assume" | "guard", [holds]:
            return [None] * bool(holds)
        case "use", [value]:
            return [None] * (value is not None)
        case "select", [condition, then, otherwise]:
            return [None if condition is None else then if condition else otherwise]
        case "both", [first, second]:
            return [first and second]
        case _, []:
            return [None]
    try:
        return [binary(op, flags, *operands, width)]
    except Undefined:
        return []


def closure(stack, neighbours):
    found = set()
    while stack:
        state = stack.pop()
        if state not in found:
            found.add(state)
            stack += neighbours.get(state, ())
    return found


def _reached(graph):
    return closure([next(iter(graph))], {state: [after for _, after in graph[state]] for state in graph})


def _viable(function, graph):
    """The states from which a run can end, or go on for ever where that is allowed. `None` is the end."""
    marked = {label for loop in function.loops.values() if loop.must_progress for label in loop.blocks}

    def may_repeat(step):
        is_free = not function.attribute and step.block not in marked
        return "willreturn" not in function.attribute and (step.progresses or is_free)

    sources = {}
    for state, edges in graph.items():
        for _, after in edges:
            sources.setdefault(after, []).append(state)
    repeatable = [(state, after) for state in graph for step, after in graph[state] if may_repeat(step)]
    viable = {None, *graph}
    while True:
        found = closure([None, *[state for state, after in repeatable if after in viable]], sources)
        if found == viable:
            return viable
        viable = found
