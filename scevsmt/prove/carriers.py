"""Tell a recurrence that really wraps from one whose phi has only become poison."""

from dataclasses import replace

from ..ir.function import Instruction
from ..scev.expr import Expr
from ..scev.scope import Scopes
from ..semantics.conditions import value_of
from ..semantics.probes import Probe
from .obligations import Obligations


def with_carriers(probes: list[Probe], obligations: Obligations, scopes: Scopes) -> list[Probe]:
    """A flag or range of a recurrence is excused where a phi that it comes from is poison, and is
    tested again at each instruction that computes it."""
    result = []
    for probe in probes:
        subject = probe.statement.args[0] if probe.test in ("flags", "subsets", "range") else None
        recurrences = [part for part in subject.walk() if part.op == "rec"] if subject else []
        excuses: dict[str, None] = {}
        for recurrence in recurrences:
            phis = [phi for phi in scopes.function.blocks[recurrence.data].phis if phi.width]
            names = [str(each.name) for each in _carriers(recurrence, obligations, scopes)]
            sources = scopes.function.sources_of(names, through_loops=False)
            excuses |= dict.fromkeys(str(phi.name) for phi in [phi for phi in phis if phi in sources] or phis)
        result.append(replace(probe, excuses=tuple(excuses)))
        if subject is not None and excuses:
            result += [
                replace(probe, point=scopes.after(carrier), shown_by=carrier.name)
                for carrier in _carriers(subject, obligations, scopes)
                if scopes.precedes(probe.point, scopes.after(carrier))
            ]
    return result


def _carriers(expr: Expr, obligations: Obligations, scopes: Scopes) -> list[Instruction]:
    """The instructions of the expression's own loop whose closed form it is."""
    point, normal = scopes.of(expr), obligations.solver.normal
    frame = obligations.frame_at(point)
    wanted = normal(value_of(expr, frame).bits)
    return [
        each
        for label in (frame.loop.blocks if frame.loop else ())
        if scopes.flow.innermost[label] is frame.loop
        for each in scopes.function.blocks[label].instructions
        if each.name and each.width == expr.width and normal(frame.value(each.name).bits) is wanted
    ]
