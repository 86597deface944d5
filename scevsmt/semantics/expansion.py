"""What `E expandable at %place` asks: that every part of E exists there, and that none traps."""

from ..ir.function import Instruction
from ..ir.regions import preheader
from ..scev.expr import Expr, fail_at
from ..scev.printing import show
from ..scev.scope import Point, Scopes
from ..terms.term import TRUE, Term
from .conditions import value_of
from .state import State

DIVISIONS = frozenset({"udiv", "urem", "sdiv", "srem"})
_PADS = ("`landingpad`", "`catchpad`", "`cleanuppad`", "`catchswitch`")


def must_lead_its_block(instruction: Instruction) -> bool:
    return instruction.op == "phi" or (instruction.op != "call" and instruction.detail in _PADS)


def point_before(place: str, scopes: Scopes, statement: Expr) -> Point:
    """The moment before an instruction, or before the terminator of a block."""
    function = scopes.function
    block = function.blocks.get(place)
    instruction = block.terminator if block else function.definitions.get(place)
    if instruction is None or (
        instruction.block == function.entry and instruction.index < function.prologue_size
    ):
        fail_at(statement, f"{place} is not a block or an instruction of {function.name}")
    if instruction.block not in scopes.flow.rank:
        fail_at(statement, f"{place} cannot be reached")
    if must_lead_its_block(instruction):
        fail_at(statement, f"nothing can come before {place}, which must be at the top of its block")
    return Point(instruction.block, instruction.index)


def _is_defined(name: str, point: Point, scopes: Scopes) -> bool:
    flow, defined = scopes.flow, scopes.after(scopes.function.definitions[name])
    if defined.successor is None:
        return scopes.precedes(defined, point)
    # The result of an `invoke` exists on one edge, which must be the only way into its target.
    others = [each for each in flow.predecessors.get(defined.successor, ()) if each != defined.block]
    return flow.dominates(defined.successor, point.block) and all(
        flow.dominates(defined.successor, each) for each in others
    )


def absence(expr: Expr, point: Point, scopes: Scopes) -> tuple[Expr, str] | None:
    """The first part of the expression that does not exist at the point, and why."""
    flow = scopes.flow
    for part in expr.walk():
        if part.op == "name" and not _is_defined(part.data, point, scopes):
            home = scopes.function.definitions[part.data].block
            if home == point.block:
                return part, f"{part.data} is defined later in {home}, so it does not dominate this point"
            return part, f"{part.data} is defined in {home}, and does not dominate {point.block}"
        if part.op not in ("rec", "iteration"):
            continue
        loop = scopes.loop(part.data, part)
        if not flow.dominates(loop.header, point.block):
            if preheader(loop, flow) == point.block:
                why = f"{point.block} is the preheader of its own loop, which has not started there"
            else:
                why = f"the header of its loop does not dominate {point.block}"
            return part, f"the recurrence {show(part)} does not exist yet: {why}"
        for operand in part.args:
            if not scopes.is_fixed_on_entry(operand, loop):
                return part, f"{show(operand)} is not known on entry to {loop.header}, as {show(part)} needs"
    return None


def hazards(expr: Expr) -> list[Expr]:
    """The parts that are computed whatever their operands are, and might trap; innermost first.

    The later operands of `umin_seq` are computed with harmless divisors, so only the whole counts.
    """
    found: dict[Expr, None] = {}
    seen = set()

    def visit(part: Expr) -> None:
        if part in seen:
            return
        seen.add(part)
        for operand in part.args[:1] if part.op == "umin_seq" else part.args:
            visit(operand)
        if part.op in DIVISIONS or (
            part.op == "umin_seq" and any(each.op in DIVISIONS for each in part.walk())
        ):
            found[part] = None

    visit(expr)
    return list(found)


def obligations_of(statement: Expr, scopes: Scopes) -> tuple[Point, list[Expr]]:
    """One statement for each hazard. Where a part is absent, one with no operand, which any run that
    gets to the point fails; its `data` is the reason."""
    point = point_before(statement.data, scopes, statement)
    if absent := absence(statement.args[0], point, scopes):
        return point, [Expr("expandable", (), absent[1])]
    return point, [statement.with_args((part,)) for part in hazards(statement.args[0])]


def is_absent(statement: Expr, scopes: Scopes) -> str | None:
    """The reason, if the statement asks for an expansion that would be invalid IR even if it never ran."""
    parts = [part for part in statement.walk() if part.op == "expandable"]
    found = (absence(part.args[0], point_before(part.data, scopes, part), scopes) for part in parts)
    return next((absent[1] for absent in found if absent), None)


def fails_to_expand(obligation: Expr, state: State) -> Term:
    return value_of(obligation.args[0], state).traps if obligation.args else TRUE


def describe_failure(obligation: Expr, state: State) -> str:
    """Why the obligation fails, in a concrete state."""
    if not obligation.args:
        return str(obligation.data)
    trapping = obligation.args[0]
    while inner := [arg for arg in trapping.args if value_of(arg, state).traps is TRUE]:
        trapping = inner[0]
    if trapping.op not in DIVISIONS:
        return f"{show(trapping)} traps"
    divisor = value_of(trapping.args[1], state)
    if divisor.poison is not TRUE and divisor.bits.data:
        return f"{show(trapping)} overflows"
    value = "poison" if divisor.poison is TRUE else "zero"
    return f"{show(trapping)} divides by {value}: the divisor {show(trapping.args[1])} may be {value} here"
