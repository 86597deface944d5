"""Explore every run of a generated function at one width, endless ones included."""

from itertools import product
from typing import NamedTuple

from .arithmetic import Undefined, binary

MAX_STEPS = 25_000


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
    return steps


def _explore(function, width, inputs, budget):
    graph, stack = {}, [("%entry", tuple(inputs.items()), None in inputs.values())]
    while stack:
        state = stack.pop()
        if state is not None and state not in graph:
            label, values, has_poison_input = state
            phis = sum(each.op == "phi" for each in function.blocks[label].instructions)
            start = Step(label, dict(values), phis, None, False, has_poison_input)
            steps = list(_run_block(function.blocks[label], start, width))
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
    return block.label, tuple(kept), step.has_poison_input


def _run_block(block, step, width):
    instruction = block.instructions[step.done]
    op, operands = instruction.op, [_read(each, step.values, width) for each in instruction.operands]
    if op in ("ret", "may_exit"):
        yield step
    if op in ("ret", "unreachable") or (op in ("br", "switch", "assume") and None in operands):
        return
    if op in ("br", "switch"):
        cases = {0: 1} if op == "br" else {0: 1, (1 << width) - 1: 2}
        yield step._replace(target=instruction.labels[cases.get(operands[0], 0) if operands else 0])
        return
    step = step._replace(
        done=step.done + 1, progresses=step.progresses or op in ("may_exit", "print", "read")
    )
    for result in _results(instruction, operands, width):
        after = step._replace(
            values=step.values | {instruction.name: result} if instruction.name else step.values,
            has_poison_input=step.has_poison_input or (op == "read" and result is None),
        )
        yield from _run_block(block, after, width)


def _results(instruction, operands, width):
    match instruction.op, operands:
        case "read", _:
            return [*range(1 << width), None]
        case "freeze", [value]:
            return range(1 << width) if value is None else [value]
        case "assume", [holds]:
            return [None] * holds
        case "select", [condition, then, otherwise]:
            return [None if condition is None else then if condition else otherwise]
        case "both", [first, second]:
            return [first and second]
        case _, []:
            return [None]
    try:
        return [binary(instruction.op, instruction.flags, *operands, width)]
    except Undefined:
        return []


def _closure(stack, neighbours):
    found = set()
    while stack:
        state = stack.pop()
        if state not in found:
            found.add(state)
            stack += neighbours.get(state, ())
    return found


def _reached(graph):
    return _closure([next(iter(graph))], {state: [after for _, after in graph[state]] for state in graph})


def _viable(function, graph):
    """The states from which a run can end, or go on for ever where that is allowed. `None` is the end."""
    marked = {label for loop in function.loops.values() if loop.must_progress for label in loop.blocks}

    def may_repeat(step):
        is_free = not function.attribute and step.block not in marked
        return function.attribute != "willreturn" and (step.progresses or is_free)

    sources = {}
    for state, edges in graph.items():
        for _, after in edges:
            sources.setdefault(after, []).append(state)
    repeatable = [(state, after) for state in graph for step, after in graph[state] if may_repeat(step)]
    viable = {None, *graph}
    while True:
        found = _closure([None, *[state for state, after in repeatable if after in viable]], sources)
        if found == viable:
            return viable
        viable = found
