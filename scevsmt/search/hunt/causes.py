"""Name the cause of a false claim by the reasoning that it took, with no regard to constants or widths.

LLVM does not say how it reached a claim, so this is read off the function and its failing run.
"""

from ...interpret.machine import Machine
from ...ir.flow import Loop
from ...ir.function import Function, Instruction
from ...llvm.claims import Printed
from ...results import KINDS, Witness
from ...scev.expr import Expr
from ...semantics.calls import intrinsic_of

COUNTS = KINDS[: KINDS.index("trip-multiple")]
_NOUNS = {"add": "a sum", "mul": "a product"}
_DIRECTIONS = {"lt": "less-than", "le": "less-than", "gt": "greater-than", "ge": "greater-than"}
_OPPOSITES = {"less-than": "greater-than", "greater-than": "less-than"}
_COMPOUND = "a compound test"


def _has_poison_twin(claims: list[Printed], machine: Machine) -> bool:
    """Whether two instructions have one recurrence as their expression, and only one ended as poison."""
    states: dict[Expr, set[bool]] = {}
    for claim in claims:
        if claim.kind == "value" and claim.slot == "-->" and claim.readings:
            expr, block = claim.readings[0].args[0], machine.program.function.definitions[claim.subject].block
            if expr.op == "rec" and block in machine.visits:
                states.setdefault(expr, set()).add(bool(machine.poison[machine.program.slots[claim.subject]]))
    return any(len(each) > 1 for each in states.values())


def _moves(name: str | None, loop: Loop, function: Function) -> bool:
    sources = function.sources_of([name] if name else [])
    return any(each.op == "phi" and each.block == loop.header for each in sources)


def _exit_test(label: str, loop: Loop, function: Function) -> str:
    """The test under which the loop goes on, read with the side that moves on the left."""
    branch = function.blocks[label].terminator
    test = function.definitions.get(str(branch.operands[0].value)) if branch.op == "br" else None
    if test is None or test.op != "icmp":
        return _COMPOUND
    direction = _DIRECTIONS.get(test.detail[-2:])
    if direction is None:
        return "an equality test"
    left, right = (_moves(operand.name, loop, function) for operand in test.operands)
    if left and right:
        return "a moving bound"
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


def cause_of(claim: Printed, claims: list[Printed], machine: Machine, witness: Witness) -> str:
    """`claims` are all that were printed about the function, and `machine` is the failing run."""
    function, statement = machine.program.function, claim.readings[0]
    is_of_loop = claim.subject in function.flow.loops and claim.kind != "flag"
    if (is_of_loop or any(part.op == "rec" for part in statement.walk())) and _has_poison_twin(
        claims, machine
    ):
        return "flag shared with a recurrence that is poison"
    if claim.kind in COUNTS:
        test = _test_of(claim.subject, [claim] if claim.text.startswith("exit ") else claims, function)
        ending = ", left through a call" * (witness.stop is not None)
        ending = ending or ", never left" * (machine.history[claim.subject][-1].count is None)
        test += " in an inner loop" * (function.flow.loops[claim.subject].parent is not None)
        return f"{'predicated ' * (statement.op == 'given')}count with {test}{ending}"
    if claim.kind == "flag":
        flagged = statement.args[0]
        own, on_exit, _ = claim.line.text.partition("Exits:")
        if on_exit and claim.text not in own:
            return "flag of a value on exit"
        if flagged.op == "rec":
            return f"flag of a recurrence with {_test_of(flagged.data, claims, function)}"
        is_negation = flagged.op == "mul" and flagged.args[0].op == "const" and flagged.args[0].data == -1
        return f"flag of {'a negation' if is_negation else _NOUNS.get(flagged.op, flagged.op)}"
    return f"{claim.kind} of {_operation(function.definitions.get(claim.subject))}"
