"""Choose the facts about a run that bear on one goal.

Every fact holds of every run without undefined behaviour that meets the assumptions, so any choice is
sound. A good choice is only quicker.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..ir.flow import Loop
from ..ir.function import Instruction
from ..scev.scope import Point
from ..semantics.calls import has_last_iteration
from ..semantics.probes import Probe
from ..terms.term import (
    TRUE,
    ZERO,
    Role,
    Term,
    all_of,
    conjuncts,
    const,
    eq,
    implies,
    serial_of,
    variables,
)
from .crossings import crossings, periods_before
from .facts import Fact, FactIndex, Facts, Kind, Passed, always, facts_of
from .frames import Activation, Frame, same
from .knowledge import Knowledge, probe_facts

# Looking ahead in a large function takes in only this many of the loops around the goal.
NEAREST_LOOPS = 8


@dataclass(frozen=True)
class Scope:
    """How widely to look. Each of `hops` rounds takes the facts that share a variable with what is
    already there; one last round takes those that add no variable. A fact is left out if more than
    `distance` tests stand between it and the goal, or unless `any_guard`, tests of other variables.
    `reach` limits the facts about one variable to the nearest. With `own_loop`, no other
    iterations are looked at than those of the goal's loop."""

    hops: int = 0
    induction: bool = False
    unfolds_phis: bool = True
    exact_merges: bool = True
    follows_tests: bool = True
    follows_definedness: bool = False
    looks_ahead: bool = False
    own_loop: bool = False
    only_branches: bool = False
    periodic: bool = False
    unrolled: int = 0
    reach: int = 24
    distance: int = 8
    any_guard: bool = False
    max_facts: int = 60
    max_variables: int = 120
    takes_all: bool = False


class _Source(NamedTuple):
    """Facts, to be used where `condition` holds. It implies the set of tests `known`."""

    facts: Facts
    condition: Term
    known: int


class Premises:
    """The facts for a goal at `point` in `frame`. The probes of `hypothesis` are taken to hold in
    earlier iterations, which is sound when the goal is that one of them fails for the first time."""

    def __init__(
        self,
        knowledge: Knowledge,
        frame: Frame,
        point: Point,
        scope: Scope,
        hypothesis: Sequence[Probe],
        horizon: Term,
    ) -> None:
        self._horizon = horizon
        self._knowledge, self._run, self._scope, self._hypothesis = (
            knowledge,
            knowledge.run,
            scope,
            hypothesis,
        )
        self._chain = frame.outwards()
        self._tests, self._place = knowledge.tests, knowledge.run.place(point)
        known = self._tests.of(frame.passes(point))
        self._here = _Source(Passed(self._tests, known), TRUE, known)
        self._sources = [self._here]
        self._opened: dict[Frame, None] = {}
        self._stays: dict[Frame, _Source] = {}
        self._earlier: set[Frame] = set()
        self._surveyed: set[Activation] = set()
        self._relevant: dict[Term, None] = {}
        self._defined: set[tuple[Frame, Instruction]] = set()
        self._chosen: dict[Term, None] = {}
        self._taken: set[tuple[Term, Term]] = set()
        self._axioms: list[Term] = []
        if scope.looks_ahead and point.successor is not None:
            # The test that leads here may share no variable with the goal, and still be why it holds.
            self._choose(frame.branch(point.block, point.successor))

    def select(self, goal: Term) -> Term:
        for frame in self._chain:
            self._open(frame)
        self._note(goal)
        for hop in range(self._scope.hops + 1):
            before = len(self._chosen), len(self._sources)
            has_room = self._scope.takes_all or not hop or len(self._relevant) < self._scope.max_variables
            may_grow = has_room and hop < self._scope.hops
            if may_grow:
                self._expand()
            self._gather(may_grow)
            if not may_grow or before == (len(self._chosen), len(self._sources)):
                break
        return all_of([*self._axioms, *self._chosen])

    def _note(self, term: Term) -> None:
        self._relevant.update(
            dict.fromkeys(sorted(variables(term).difference(self._relevant), key=serial_of))
        )

    def _choose(self, formula: Term) -> None:
        if formula is not TRUE:
            self._chosen[formula] = None

    def _context(self, frame: Frame) -> _Source:
        """The nearest iteration around the frame that is known to take its backedge, or else the goal."""
        return next((self._stays[each] for each in frame.outwards() if each in self._stays), self._here)

    def _residue(self, guard: Term, source: _Source) -> Term:
        return source.condition & all_of(self._tests.terms(self._tests.of(guard) & ~source.known))

    def _open(self, frame: Frame) -> None:
        if frame in self._opened:
            return
        self._opened[frame] = None
        context = self._context(frame)
        self._sources.append(_Source(self._knowledge.about(frame), context.condition, context.known))
        if self._earlier.intersection(frame.outwards()):
            own = [
                probe
                for probe in self._hypothesis
                if self._run.flow.innermost[probe.point.block] is frame.loop
            ]
            index = FactIndex(fact for probe in own for fact in probe_facts(probe, frame))
            self._sources.append(_Source(index, context.condition, context.known))
        activation = frame.activation
        if activation and any(
            probe.first_iteration_of == activation.loop.header for probe in self._knowledge.assumptions
        ):
            self._open(activation.at(ZERO))

    def _stay(self, frame: Frame, condition: Term, is_earlier: bool = False) -> None:
        """Use that the frame takes its backedge wherever `condition` holds."""
        if frame in self._stays or frame in self._chain:
            return
        assert frame.activation is not None
        outer = self._context(frame.activation.parent)
        known = self._tests.of(frame.takes_backedge)
        # That the frame is reached follows from the condition, and would only add its bounds.
        own = Passed(self._tests, known & ~self._tests.of(frame.is_reached))
        self._stays[frame] = _Source(own, self._residue(condition, outer), known | outer.known)
        self._sources.append(self._stays[frame])
        if is_earlier:
            self._earlier.add(frame)
        self._opened.pop(frame, None)
        self._open(frame)

    def _expand(self) -> None:
        """Bring in the frames and definitions that the relevant variables belong to."""
        scope = self._scope
        for term in list(self._relevant):
            frame, instruction = self._run.origins[term]
            self._open(frame)
            if instruction is not None and self._should_unfold(frame, instruction):
                self._defined.add((frame, instruction))
                residue = partial(self._residue, source=self._here)
                self._choose(frame.definition(instruction, residue, scope.exact_merges))
            if instruction is not None and instruction.op == "load" and self._run.has_constants:
                self._look_up_last(frame, instruction)
            if scope.induction and frame.k.op == "var" and (frame is self._chain[0] or not scope.own_loop):
                self._step_back(frame)
        for frame in self._chain[: 1 if scope.own_loop else None] if scope.looks_ahead else ():
            if frame.activation is not None:
                self._survey(frame.activation, frame)
        surveys_others = scope.looks_ahead and not scope.own_loop
        for frame in sorted(self._opened, key=lambda each: each.k.serial) if surveys_others else ():
            if frame in self._chain or (scope.takes_all and frame not in self._stays):
                for loop in self._nearest_loops(frame.loop):
                    self._survey_if_relevant(frame.child(loop))
        for term in list(self._chosen):
            self._note(term)
        if scope.looks_ahead and scope.own_loop:
            self._leave_inner_loops()

    def _leave_inner_loops(self) -> None:
        """That each loop within the last iteration is left, if it must be, with nothing about how."""
        activation = self._chain[0].activation
        frames = [activation.last] if activation else []
        for frame in frames:
            for inner in map(frame.child, frame.loop.children if frame.loop else ()):
                if has_last_iteration(inner.loop, self._run.function):
                    self._choose(~inner.endless)
                    entered = self._residue(inner.entered, self._here)
                    self._choose(implies(entered, ~self._rest(inner.last)))
                    frames.append(inner.last)

    def _look_up_last(self, frame: Frame, load: Instruction) -> None:
        """A loop with a constant count ends at a known place in a table."""
        activation = frame.activation
        if activation and frame is activation.last and activation.loop.header in self._knowledge.bounds:
            other = activation.at(const(self._knowledge.bounds[activation.loop.header]))
            if other.value(str(load.name)).bits.op == "const":
                self._choose(self._agree(frame, other, [load]))

    def _should_unfold(self, frame: Frame, instruction: Instruction) -> bool:
        scope = self._scope
        if self._run.is_supplied(instruction) or (frame, instruction) in self._defined:
            return False
        if instruction.op != "phi" or not scope.unfolds_phis:
            return instruction.op != "phi"
        if instruction.block not in self._run.flow.loops:
            return True
        # A header's phi leads to the iteration before, and that to another without end.
        return frame.k.op == "var" or (scope.looks_ahead and frame in self._earlier)

    def _nearest_loops(self, parent: Loop | None) -> list[Loop]:
        """The loops just inside the parent that come first around the goal, or that it has values of."""
        flow = self._run.flow
        loops = parent.children if parent else [loop for loop in flow.loops.values() if loop.parent is None]
        if self._scope.takes_all or len(loops) <= NEAREST_LOOPS:
            return list(loops)
        nearest = sorted(loops, key=lambda loop: abs(flow.rank[loop.header] - self._place[0]))[:NEAREST_LOOPS]
        used = {frame.loop for term in self._relevant for frame in self._run.origins[term].frame.outwards()}
        return [loop for loop in loops if loop in nearest or loop in used]

    def _step_back(self, frame: Frame) -> None:
        assert frame.activation is not None
        if frame.activation.at(frame.k - 1) not in self._stays:
            self._stay(
                frame.activation.at(frame.k - 1), frame.is_reached & (frame.k >= 1), frame in self._chain
            )
            self._note(frame.k)

    def _survey_if_relevant(self, activation: Activation) -> None:
        if activation in self._surveyed:
            return
        frames = (activation.at(ZERO), activation.last)
        touches = (
            term in self._relevant for frame in frames for term in self._knowledge.about(frame).by_variable
        )
        if self._scope.takes_all or activation.endless in self._relevant or any(touches):
            self._survey(activation, None)

    def _survey(self, activation: Activation, current: Frame | None) -> None:
        """How the activation starts and ends. `current` is the goal's frame in it, if it has one."""
        if activation in self._surveyed:
            return
        self._surveyed.add(activation)
        last, entered = activation.last, activation.entered
        context = self._context(activation.parent)
        self._axioms.append(implies(activation.endless, last.k >= self._horizon))
        if has_last_iteration(activation.loop, self._run.function):
            self._axioms.append(~activation.endless)
        if current is not None and current is not last:
            self._axioms.append(activation.goes_past(current.k - 1))
        numbers = [const(i) for i in range(self._scope.unrolled + 1)]
        numbers += crossings(current or last)
        numbers += periods_before(last) if self._scope.periodic else []
        for k in numbers:
            self._stay(activation.at(k), entered & (k >= 0) & activation.goes_past(k))
            self._sources.append(
                _Source(self._knowledge.about(activation.at(k)), context.condition, context.known)
            )
            self._opened[activation.at(k)] = None
        for frame in dict.fromkeys((last, current or last)) if self._scope.unrolled else ():
            shared = self._carried_values(activation.loop)
            self._axioms += [self._agree(frame, activation.at(k), shared) for k in numbers if k.op == "const"]
        self._open(last)
        self._step_back(last)
        ending = [Fact(lambda: entered & ~activation.endless, ~self._rest(last), Kind.CONTROL)]
        ending += facts_of(lambda: entered & activation.endless, self._rest(last), Kind.CONTROL)
        if current is not None and current is not last and activation.loop not in self._run.flow.irreducible:
            goes_on = activation.goes_past(current.k)
            ending.append(Fact(always, implies(self._rest(current), goes_on), Kind.CONTROL))
            ending += facts_of(lambda: goes_on, self._rest(current), Kind.CONTROL)
            self._open(activation.at(current.k + 1))
        self._sources.append(_Source(FactIndex(ending), context.condition, context.known))
        self._note(last.k)
        self._note(activation.endless)

    def _carried_values(self, loop: Loop) -> list[Instruction]:
        """The phis and the table look-ups of the loop."""
        run = self._run
        own = [run.function.blocks[label] for label in loop.blocks if run.flow.innermost[label] is loop]
        loads = [each for block in own for each in block.instructions if each.op == "load"]
        return [*run.function.blocks[loop.header].phis, *(loads if run.has_constants else ())]

    def _agree(self, frame: Frame, other: Frame, shared: list[Instruction]) -> Term:
        """Two frames with one number are one iteration, so their values are the same."""
        if frame.loop in self._run.flow.irreducible:
            return TRUE
        names = [str(each.name) for each in shared if each.width]
        equal = all_of(same(frame.value(name), other.value(name)) for name in names)
        return implies(self._residue(frame.is_reached, self._here) & eq(frame.k, other.k), equal)

    def _rest(self, frame: Frame) -> Term:
        """That a frame which is reached takes its backedge."""
        return all_of(conjuncts(frame.takes_backedge, (frame.is_reached,)))

    def _gather(self, may_grow: bool) -> None:
        scope, relevant = self._scope, self._relevant.keys()
        keys: list[Term | None] = [None, *relevant]
        found: list[Term] = []
        for source in self._sources:
            if scope.takes_all and may_grow:
                facts = source.facts.all()
            else:
                facts = [fact for key in keys for fact in source.facts.about(key, self._place, scope.reach)]
            for fact in facts:
                if len(self._chosen) >= scope.max_facts:
                    break
                if scope.only_branches and fact.kind is Kind.DEFINEDNESS:
                    continue
                grows = may_grow and (
                    scope.follows_tests if fact.kind is Kind.CONTROL else scope.follows_definedness
                )
                if not (grows or relevant >= variables(fact.statement)):
                    continue
                formula = self._guarded(fact, source)
                if formula is not TRUE and formula not in self._chosen:
                    self._chosen[formula] = None
                    found.append(formula)
        for formula in found:
            self._note(formula)

    def _guarded(self, fact: Fact, source: _Source) -> Term:
        """The fact with what is left of its guard, or `TRUE` if it is not worth having."""
        scope, key = self._scope, (source.condition, fact.statement)
        if key in self._taken:
            return TRUE
        missing = self._tests.of(fact.guard()) & ~source.known
        if not missing:
            self._taken.add(key)
            return implies(*key)
        if not scope.takes_all and missing.bit_count() > scope.distance:
            return TRUE
        tests = self._tests.terms(missing)
        if not scope.any_guard and not all(map(self._is_plain, (source.condition, *tests))):
            return TRUE
        return implies(source.condition & all_of(tests), fact.statement)

    def _is_plain(self, guard: Term) -> bool:
        """Whether a guard could follow from what is already there."""
        return all(term in self._relevant or term.data.role is Role.ITERATION for term in variables(guard))
