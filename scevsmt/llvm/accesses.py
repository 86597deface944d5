"""A loop's loads and stores, and which of them the loop-access printer is speaking of."""

from random import Random

from ..ir.flow import Loop
from ..ir.function import Function, Instruction
from ..prove.frames import Run
from ..scev.expr import Expr
from ..semantics.conditions import value_of
from ..solve.normalise import Normaliser
from ..terms.evaluate import evaluate
from ..terms.term import Role, Term, serial_of, variables

SAMPLES = 6


def accesses_in(loop: Loop, function: Function) -> list[Instruction]:
    """Those whose address has a name."""
    instructions = [each for label in loop.blocks for each in function.blocks[label].instructions]
    return [each for each in instructions if each.op in ("load", "store") and each.operands[0].name]


def address_of(access: Instruction) -> Expr:
    return Expr("name", data=access.operands[0].name, width=access.operands[0].width)


def _is_merge(instruction: Instruction, loop: Loop) -> bool:
    return instruction.op == "phi" and instruction.block in loop.blocks and instruction.block != loop.header


def pointers_of(access: Instruction, loop: Loop, function: Function) -> list[str]:
    """Its address, and what that merges within an iteration. LLVM may list any of these."""
    found = [str(access.operands[0].name)]
    for name in found:
        if _is_merge(function.definitions[name], loop):
            operands = function.definitions[name].operands
            found += [each.name for each in operands if each.name and each.name not in found]
    return found


def may_fork(access: Instruction, loop: Loop, function: Function) -> bool:
    """Whether an iteration chooses among addresses, each of which LLVM then makes a member."""
    sources = function.sources_of([str(access.operands[0].name)], through_loops=False)
    return any(
        _is_merge(each, loop) or (each.op == "select" and each.block in loop.blocks) for each in sources
    )


def likely_pointers(member: Expr, loop: Loop, function: Function) -> list[str]:
    """The pointers that have the member's value in a few early iterations, with inputs that are too small
    to wrap. The printer names a group's pointers only if a check compares it."""
    run = Run(function, {}, Normaliser())
    frame = run.root
    for each in reversed(list(loop.outwards())):
        frame = frame.child(each).current
    wanted, found = value_of(member, frame).bits, []
    for access in [each for each in accesses_in(loop, function) if each.operands[0].width == member.width]:
        for name in pointers_of(access, loop, function):
            agree = [_agree(wanted, frame.value(name).bits, Random(seed)) for seed in range(SAMPLES)]
            found += [name] * (any(agree) if may_fork(access, loop, function) else all(agree))
    return list(dict.fromkeys(found))


def _agree(one: Term, other: Term, random: Random) -> bool:
    def sample(unknown: Term) -> int:
        if unknown.op == "flag":
            return random.randrange(2)
        if unknown.data.role is Role.ITERATION:
            return random.randrange(1, 4)
        limit = unknown.data.limit
        return random.randrange(10, 100) % (limit.data if limit is not None and limit.op == "const" else 100)

    model = {unknown: sample(unknown) for unknown in sorted(variables(one) | variables(other), key=serial_of)}
    return evaluate(one, model) == evaluate(other, model)
