"""Name the cause of a false claim by the reasoning that it took, with no regard to constants or widths.

LLVM does not say how it reached a claim, so this is read off the function and its failing run.
"""

from collections import Counter, defaultdict
from collections.abc import Callable

from ...interpret.machine import Machine
from ...ir.flow import Loop
from ...ir.function import Function, Instruction, Operand
from ...llvm.claims import Printed
from ...results import KINDS, Witness
from ...scev.expr import Expr
from ...semantics.calls import intrinsic_of
from ...semantics.intrinsics import WITH_OVERFLOW

COUNTS = KINDS[: KINDS.index("trip-multiple")]
ACCESSES = ("predicated-value", "access-bounds")
_NOUNS = {"add": "a sum", "mul": "a product"}
_DIRECTIONS = {"lt": "less-than", "le": "less-than", "gt": "greater-than", "ge": "greater-than"}
_OPPOSITES = {"less-than": "greater-than", "greater-than": "less-than"}
_COMPOUND, _MOVING = "a compound test", "a moving bound"
_CALL, _HANG = "left through a call", "stuck in an inner loop"


def _has_poison_twin(claims: list[Printed], machine: Machine) -> bool:
    """Whether two instructions have one recurrence, or two phis one stride, and only one became poison."""
    assert machine.failure is not None
    states: dict[object, set[bool]] = defaultdict(set)
    for claim in claims:
        if claim.kind == "value" and claim.slot == "-->" and claim.readings:
            expr, subject = claim.readings[0].args[0], machine.program.function.definitions[claim.subject]
            slot, at_failure = machine.program.slots[claim.subject], machine.failure.snapshot
            if expr.op == "rec" and subject.block in machine.visits:
                states[expr].add(bool(machine.poison[slot]))
            if expr.op == "rec" and subject.op == "phi" and subject.block in at_failure.visits:
                states[expr.data, expr.args[1:], "at the end"].add(bool(machine.poison[slot]))
                states[expr.data, expr.args[1:], "at the failure"].add(bool(at_failure.poison[slot]))
    return any(len(each) > 1 for each in states.values())


def _moves(name: str | None, loop: Loop, function: Function) -> bool:
    sources = function.sources_of([name] if name else [])
    return any(each.op == "phi" and each.block == loop.header for each in sources)


def _comparison(test: Instruction, function: Function) -> tuple[str, tuple[Operand, ...]] | None:
    """A predicate and its operands. LLVM reads the overflow bit of a step by a constant as one too."""
    if test.op == "icmp":
        return test.detail[-2:], test.operands
    pair = function.definitions.get(str(test.operands[0].value)) if test.op == "extractvalue" else None
    if pair is None or (name := intrinsic_of(pair)) not in WITH_OVERFLOW:
        return None
    step = pair.operands[1]
    if not (isinstance(step.value, int) and isinstance(step.width, int)):
        return None
    is_negative = name[0] == "s" and bool(step.value >> (step.width - 1) & 1)
    falls = name[1:4] == ("add" if is_negative else "sub")
    return "lt" if falls else "gt", pair.operands


def _exit_test(label: str, loop: Loop, function: Function) -> str:
    """The test under which the loop goes on, read with the side that moves on the left."""
    branch = function.blocks[label].terminator
    test = function.definitions.get(str(branch.operands[0].value)) if branch.op == "br" else None
    comparison = _comparison(test, function) if test else None
    if comparison is None:
        return _COMPOUND
    direction = _DIRECTIONS.get(comparison[0])
    if direction is None:
        return "an equality test"
    left, right = (_moves(operand.name, loop, function) for operand in comparison[1])
    if left and right:
        return _MOVING
    return f"a {direction if left == (branch.labels[0] in loop.blocks) else _OPPOSITES[direction]} test"


def _test_of(header: str, claims: list[Printed], function: Function) -> str:
    """The test of the exits that the claims have counts for, or else of all exits."""
    loop = function.flow.loops[header]
    parts = [part for each in claims for reading in each.readings for part in reading.walk()]
    counted = {part.data.exit for part in parts if part.op == "count"} & set(loop.exiting)
    tests = {_exit_test(label, loop, function) for label in counted or loop.exiting}
    return "no test" if not tests else _COMPOUND if len(tests) > 1 else tests.pop()


def _operation(each: Instruction | None) -> str:
    return "a loop" if each is None else intrinsic_of(each).partition(".")[0] or each.op


def _strides(loop: Loop, claims: list[Printed]) -> set[object]:
    values = [each.readings[0].args[0] for each in claims if each.kind == "value" and each.readings]
    return {each.args[1].data for each in values if (each.op, each.data) == ("rec", loop.header)}


def _count_cause(claim: Printed, claims: list[Printed], machine: Machine, witness: Witness) -> str:
    function = machine.program.function
    loop = function.flow.loops[claim.subject]
    test = _test_of(claim.subject, [claim] if claim.text.startswith("exit ") else claims, function)
    if test == _MOVING and claim.kind in ("max-count", "symbolic-max"):
        # With no exact count, LLVM has used only the bound's range.
        test = "a bound that varies"
    histories = [(each, machine.history.get(each.header)) for each in loop.nest() if witness.stop is None]
    endless = [each for each, history in histories if history and history[-1].count is None]
    circumstances = {
        "predicated": claim.readings[0].op == "given",
        _CALL: witness.stop is not None,
        _HANG: bool(endless) and loop not in endless,
    }
    head = f"count with {test}"
    # Only a count with another stride needs rounding, which is reasoning of its own.
    head += " and a stride of one" * ("-than" in test and _strides(loop, claims) in ({1}, {-1}))
    head += " that never ends the loop" * (loop in endless)
    return ", ".join([head, *[name for name, holds in circumstances.items() if holds]])


def _is_part_of_value(flagged: Expr, subject: str, claims: list[Printed]) -> bool:
    values = [each for each in claims if (each.kind, each.subject) == ("value", subject) and each.readings]
    return any(flagged.without_flags() in each.readings[0].walk() for each in values)


def _parts(cause: str) -> tuple[str, set[str]]:
    head, *circumstances = cause.split(", ") if cause.startswith(("count ", "access-bounds")) else [cause]
    # Whatever fails when a call stops the loop also fails when an inner loop does, but not the reverse.
    return head, {*circumstances, *[_CALL] * (_HANG in circumstances)}


def explains(simpler: str, cause: str) -> bool:
    """Whether `cause` is the same false reasoning as `simpler`, at most in more circumstances."""
    (head, needed), (other_head, present) = _parts(simpler), _parts(cause)
    return head == other_head and needed <= present


def cause_of(claim: Printed, claims: list[Printed], machine: Machine, witness: Witness) -> str:
    """`claims` are all that were printed about the function, and `machine` is the failing run."""
    function, statement = machine.program.function, claim.readings[0]
    if claim.kind == "access-bounds":
        # LLVM puts a fixed address where it cannot compute a bound.
        head = "access-bounds" + " with a fixed address" * ("inttoptr" in claim.text)
        return head + ", under assumptions" * (statement.op == "given")
    is_of_loop = claim.subject in function.flow.loops and claim.kind != "flag"
    if (is_of_loop or any(part.op == "rec" for part in statement.walk())) and _has_poison_twin(
        claims, machine
    ):
        return "flag shared with a recurrence that is poison"
    if claim.kind in COUNTS:
        return _count_cause(claim, claims, machine, witness)
    if claim.kind == "flag":
        flagged = statement.args[0]
        if "Exits:" in claim.line.text and not _is_part_of_value(flagged, claim.subject, claims):
            return "flag of a value on exit"
        if flagged.op == "rec":
            return f"flag of a recurrence with {_test_of(flagged.data, claims, function)}"
        is_negation = flagged.op == "mul" and flagged.args[0].op == "const" and flagged.args[0].data == -1
        return f"flag of {'a negation' if is_negation else _NOUNS.get(flagged.op, flagged.op)}"
    return f"{claim.kind} of {_operation(function.definitions.get(claim.subject))}"


def cause_of_change(before: Function, after: Function) -> str:
    """The most drastic thing that a pass did, for a miscompile that no printed claim accounts for."""

    def grew(measure: Callable[[Instruction], object]) -> bool:
        old, new = (Counter(filter(None, map(measure, each.instructions()))) for each in (before, after))
        return bool(new - old)

    signs = {
        "removes a loop": len(after.flow.loops) < len(before.flow.loops),
        "copies a loop": len(after.flow.loops) > len(before.flow.loops),
        "adds a counter": grew(
            lambda each: each.op == "phi" and each.block in after.flow.loops and each.width
        ),
        "folds a branch": grew(lambda each: each.op == "br" and each.operands and not each.operands[0].name),
        "rewrites a test": grew(lambda each: each.op == "icmp" and (each.name, each.detail, each.flags)),
        "adds a flag": grew(
            lambda each: each.flags and each.name in before.definitions and (each.name, each.flags)
        ),
    }
    return f"miscompile that {next((name for name, holds in signs.items() if holds), 'rewrites a value')}"
