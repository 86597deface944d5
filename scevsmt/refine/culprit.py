"""Name the instruction at fault in a run that shows a change."""

from ..interpret.accelerate import Accelerator
from ..interpret.machine import run
from ..interpret.program import Program
from ..interpret.replay import REPLAY_FUEL
from ..ir.function import Instruction
from ..results import Witness
from ..solve.ladder import Solver
from .proof import Round
from .version import Version


def culprit(rounds: list[Round], after: Version, witness: Witness, solver: Solver) -> Instruction | None:
    """A value that goes wrong on the way to an effect that does, or else that effect itself."""

    def first_to_fail(attempt: Round, suspects: set[Instruction]) -> Instruction | None:
        obligations = [each for each in attempt.product.obligations if each.about in suspects]
        probes = {attempt.probe(each): each.about for each in obligations if each.ends is None}
        program = Program(attempt.product.function, {}, list(probes), ())
        failure = run(program, witness, REPLAY_FUEL, skip=Accelerator(solver)).failure if probes else None
        return probes[failure.probe] if failure else None

    if not rounds:
        return None
    needed = {each.about for each in rounds[-1].product.obligations if each.guess is None}
    effect = first_to_fail(rounds[-1], needed)
    if effect is None:
        return None
    values = after.function.sources_of(str(each.name) for each in after.uses(effect) if each.width)
    return next(filter(None, (first_to_fail(each, values) for each in rounds)), effect)
