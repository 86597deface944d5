"""Loops whose iterations a pass has dropped.

A loop with no side effects may test in its first iteration which exit the original takes in the end.
"""

from dataclasses import dataclass

from ..ir.flow import Loop
from ..ir.function import Instruction, Operand
from ..scev.expr import conjunction
from ..semantics.calls import has_last_iteration
from .alignment import Alignment
from .obligation import Obligation, Place
from .roles import Role, may_trap
from .statements import equals, negation


@dataclass(frozen=True)
class EarlyExit:
    """A branch of the changed function that every iteration passes, and whose test never changes."""

    branch: Instruction
    target: str

    @property
    def stays_on(self) -> int:
        return int(self.branch.labels[0] != self.target)


def early_exits(alignment: Alignment, loop: Loop) -> list[EarlyExit]:
    """In the order in which an iteration meets them. There are none if dropping iterations could show."""
    flow, before = alignment.flow, alignment.before
    is_quiet = all(
        len(before.effects[label]) == 1 and before.effects[label][0].op in ("br", "switch")
        for label in loop.blocks
    )
    if not is_quiet or any(each in flow.irreducible for each in loop.nest()):
        return []
    if before.function.blocks[flow.parent[loop.header]].terminator.op not in ("br", "switch"):
        return []
    invariance = _Invariance(alignment, loop)
    exits = []
    for label, target in loop.exits:
        old, new = (side.function.blocks[label].terminator for side in (before, alignment.after))
        is_passed = flow.innermost[label] is loop and all(
            flow.dominates(label, each) for each in loop.latches
        )
        if is_passed and new.op == "br" and invariance.holds(new.operands[0]):
            found = EarlyExit(new, target)
            is_kept = old.operands == new.operands and _Invariance(alignment, loop, True).holds(
                old.operands[0]
            )
            if not is_kept and new.operands[0].value != found.stays_on:
                exits.append(found)
    return exits if exits and invariance.covers_results({each.branch.block for each in exits}) else []


def leaves_alike(
    alignment: Alignment, loop: Loop, exits: list[EarlyExit], tests: list[Operand]
) -> list[Obligation]:
    """The first of the exits that does not stay is where the original leaves, and then it does leave."""
    stays = [equals(test, each.stays_on) for test, each in zip(tests, exits)]
    own = {(each.branch.block, each.target): i for i, each in enumerate(exits)}
    obligations = []
    for edge in loop.exits:
        i = own.get(edge)
        parts = stays if i is None else [*stays[:i], equals(tests[i], 1 - exits[i].stays_on)]
        obligations.append(
            Obligation(alignment.end_of(*edge), conjunction(parts), exits[i or 0].branch, loop.header)
        )
    leaves = negation(conjunction(stays))
    return obligations + [
        Obligation(Place(each.header, 0), leaves, exits[0].branch, loop.header, each.header)
        for each in loop.nest()
        if not has_last_iteration(each, alignment.before.function)
    ]


class _Invariance:
    def __init__(self, alignment: Alignment, loop: Loop, of_original: bool = False) -> None:
        self._side, self._loop = alignment.before if of_original else alignment.after, loop
        self._known: dict[Instruction, bool] = {}

    def holds(self, operand: Operand) -> bool:
        """Whether it can be computed before the loop."""
        operand = self._side.version.source_of(operand)
        source = self._side.function.definitions.get(str(operand.value))
        if source is None or source.block not in self._loop.blocks:
            return operand.value != "undef"
        if source not in self._known:
            is_safe = self._side.roles[source] is Role.COMPUTED and not may_trap(source)
            self._known[source] = is_safe and all(map(self.holds, source.operands))
        return self._known[source]

    def covers_results(self, exiting: set[str]) -> bool:
        """Whether all that is used after these exits is the same in every iteration."""
        side, blocks = self._side, self._loop.blocks
        for user in [each for each in side.roles if each.block not in blocks and not side.is_given(each)]:
            if user.op == "phi":
                incoming = side.version.incoming(user).items()
                used = [operand for label, operand in incoming if label in exiting or label not in blocks]
            else:
                used = [Operand(str(each.name), each.width) for each in side.version.uses(user)]
            for operand in used:
                source = side.function.definitions.get(str(operand.value))
                if source is not None and source.block in blocks and not self.holds(operand):
                    return False
        return True
