"""How widely to look for the premises of a goal, narrowest first."""

from collections.abc import Iterator
from dataclasses import replace

from ..scev.claims import Problem
from ..semantics.calls import has_last_iteration
from ..semantics.probes import Probe
from .frames import MAX_UNROLLED
from .knowledge import Knowledge
from .premises import Scope

FEW_ITERATIONS = 3
MAX_UNROLLED_SIZE = 1500

NEARBY = Scope(distance=0, reach=8)
WIDER = Scope(distance=0, reach=100, max_facts=150)
GUARDED = Scope()
LATER_USES = Scope(hops=1, unfolds_phis=False, follows_tests=False, follows_definedness=True, any_guard=True)
ONE_STEP = Scope(hops=1, induction=True, unfolds_phis=False, own_loop=True)
PHIS = Scope(hops=2, induction=True, exact_merges=False, follows_tests=False)
INDUCTION = Scope(hops=2, induction=True)
LOOK_AHEAD = Scope(
    hops=3,
    induction=True,
    follows_definedness=True,
    looks_ahead=True,
    distance=40,
    any_guard=True,
    max_facts=150,
)
OWN_EXITS = replace(LOOK_AHEAD, hops=2, unfolds_phis=False, own_loop=True, only_branches=True)
EVERYTHING = replace(LOOK_AHEAD, hops=5, max_facts=600, takes_all=True)
# A proof from one of these needs only facts about the claim's own variables.
LOCAL = (NEARBY, WIDER, GUARDED)


def near_scopes(problem: Problem, probe: Probe, is_symbolic: bool) -> Iterator[Scope]:
    """Those that do not look ahead."""
    if not problem.assumptions and not is_symbolic:
        yield from (NEARBY, WIDER)
        if probe.statement.op == "flags" and probe.statement.args[0].op != "rec":
            yield LATER_USES
        yield from (ONE_STEP, PHIS)
    elif not (problem.width_names and probe.test == "bound"):
        yield GUARDED
    yield INDUCTION


def far_scopes(problem: Problem, probe: Probe, knowledge: Knowledge, is_small: bool) -> Iterator[Scope]:
    function = problem.function
    loop = function.flow.innermost[probe.point.block]
    if loop is not None and not problem.assumptions and not problem.width_names:
        yield OWN_EXITS
    yield LOOK_AHEAD
    if is_small:
        yield EVERYTHING
        if any(has_last_iteration(each, function) for each in function.flow.loops.values()):
            yield replace(EVERYTHING, periodic=True)
    # Every iteration up to a count that is being proved, or has been, is a whole proof and no search.
    count = knowledge.bounds.get(loop.header) if loop else None
    if probe.statement.op == "count" and probe.statement.args[0].op == "const":
        count = probe.statement.args[0].data
    if count is None or not 0 <= count < MAX_UNROLLED:
        count = FEW_ITERATIONS if is_small and function.flow.loops else None
    body = sum(len(function.blocks[label].instructions) for label in loop.blocks) if loop else 0
    if count is not None and (is_small or count <= FEW_ITERATIONS or 0 < body * count <= MAX_UNROLLED_SIZE):
        room = 150 + 8 * count
        yield replace(LOOK_AHEAD, unrolled=max(count, 1), max_facts=room, max_variables=room)
