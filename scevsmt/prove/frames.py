"""A whole run as terms, without unrolling.

Fix any run that has no undefined behaviour. An `Activation` is one stay in a loop, and a `Frame` is one
iteration of it, numbered by a term. What has no closed form is a variable of its frame, so each fact
about a frame is true of the run whatever its number is.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from ..ir.flow import Loop
from ..ir.function import Function, Instruction
from ..ir.widths import Width
from ..scev.scope import Point
from ..semantics.calls import may_not_return
from ..semantics.instructions import Effect, branches, execute
from ..semantics.state import Question, State, Unsupported, Value
from ..solve.normalise import Normaliser
from ..terms.bits import wrap
from ..terms.term import (
    FALSE,
    TRUE,
    ZERO,
    Role,
    Term,
    all_of,
    any_of,
    conjuncts,
    const,
    eq,
    flag,
    implies,
    ite,
    pow2,
    serial_of,
    variable,
    variables,
)
from .closed_forms import ClosedForm, ClosedForms

MAX_UNROLLED = 130


class Origin(NamedTuple):
    frame: "Frame"
    instruction: Instruction | None = None


class Run:
    def __init__(self, function: Function, widths: Mapping[str, Term], normal: Normaliser) -> None:
        self.function, self.flow, self.widths, self.normal = function, function.flow, widths, normal
        self.origins: dict[Term, Origin] = {}
        self.cuts: set[Instruction] = set()
        self.root = Frame(self, None, ZERO)
        self._sure: dict[str, bool] = {}

    @cached_property
    def has_constants(self) -> bool:
        return any(each.op == "global" and each.detail.content for each in self.function.definitions.values())

    @cached_property
    def stoppers(self) -> dict[str, list[Instruction]]:
        """For each block, the instructions in which the run may end."""
        blocks = self.function.blocks.values()
        return {
            b.label: [each for each in b.instructions if may_not_return(each, self.function)] for b in blocks
        }

    def is_supplied(self, instruction: Instruction) -> bool:
        """Whether its variables stand for what comes from outside, and have no `definition`."""
        return instruction.op != "phi" and instruction not in self.cuts

    def place(self, point: Point) -> tuple[int, int]:
        return self.flow.rank[point.block], point.position

    def surely_follows(self, label: str) -> bool:
        """Whether the block runs whenever its immediate dominator finishes."""
        if label not in self._sure:
            flow = self.flow
            above = flow.parent[label]
            level, seen, stack = flow.innermost[above], {label}, list(flow.successors[above])
            sure = level not in flow.irreducible and label in (level.blocks if level else flow.rank)
            while stack and sure:
                block = stack.pop()
                if block not in seen:
                    seen.add(block)
                    stack += flow.successors[block]
                    sure = flow.innermost[block] is level and block not in flow.loops
                    sure = sure and bool(flow.successors[block]) and not self.stoppers[block]
            self._sure[label] = sure
        return self._sure[label]


class Activation:
    """`last` is the frame of the last iteration. If the loop is `endless`, it is any frame at all."""

    def __init__(self, loop: Loop, parent: "Frame") -> None:
        self.loop, self.parent = loop, parent
        self._frames: dict[Term, Frame] = {}
        self.last = self._numbered(f"last {loop.header}")
        self.endless = flag(f"endless {loop.header}", Role.ITERATION)
        parent.run.origins[self.endless] = Origin(self.last)

    def _numbered(self, name: str) -> "Frame":
        frame = self.at(variable(name, role=Role.ITERATION))
        self.parent.run.origins[frame.k] = Origin(frame)
        return frame

    @cached_property
    def current(self) -> "Frame":
        """An arbitrary iteration."""
        return self._numbered(f"k {self.loop.header}")

    def at(self, k: Term) -> "Frame":
        k = self.parent.run.normal(k)
        if k not in self._frames:
            self._frames[k] = Frame(self.parent.run, self, k)
        return self._frames[k]

    @cached_property
    def entered(self) -> Term:
        return self.parent.arrival(self.loop.header)

    def goes_past(self, k: Term) -> Term:
        return self.endless | (k < self.last.k)

    @cached_property
    def closed_forms(self) -> dict[str, ClosedForm]:
        run = self.parent.run
        template = Frame(run, self, variable("iteration", role=Role.ITERATION), is_template=True)
        run.origins[template.k] = Origin(template)
        phis = [phi for phi in run.function.blocks[self.loop.header].phis if phi.width is not None]
        forms = ClosedForms(run.normal, template.k, lambda term: run.origins[term].frame.is_within(template))
        for phi in phis:
            steps = [template.incoming(phi, latch) for latch in self.loop.latches]
            name, width = str(phi.name), template.width(phi.width or 1)
            forms.add(name, template.value(name), self.parent.entering(phi), steps, width)
        return forms.solve()


class Frame(State):
    """One iteration of a loop, or with no activation the function's own level."""

    def __init__(self, run: Run, activation: Activation | None, k: Term, is_template: bool = False) -> None:
        super().__init__(run.function)
        self.run, self.activation, self.k, self._is_template = run, activation, k, is_template
        self.loop = activation.loop if activation else None
        self.unknowns: dict[Instruction, Value] = {}
        self._children: dict[Loop, Activation] = {}
        self._values: dict[str, Value] = {}
        self._effects: dict[Instruction, Effect] = {}
        self._answers: dict[tuple[Question, Instruction], Term] = {}
        self._arrivals: dict[str, Term] = {}
        self._progress: dict[str, list[Term]] = {}
        self._branches: dict[str, dict[str, Term]] = {}

    def outwards(self) -> list["Frame"]:
        return [self, *self.activation.parent.outwards()] if self.activation else [self]

    def is_within(self, other: "Frame") -> bool:
        return other in self.outwards()

    def child(self, loop: Loop) -> Activation:
        if loop not in self._children:
            self._children[loop] = Activation(loop, self)
        return self._children[loop]

    def of_loop(self, loop: Loop | None) -> "Frame":
        """The loop's frame as seen from here: the current one if we are inside it, or else its last."""
        frame = self
        while frame.loop is not loop and frame.activation is not None:
            frame = frame.activation.parent
        return frame if frame.loop is loop or loop is None else self.of_loop(loop.parent).child(loop).last

    def of_block(self, label: str) -> "Frame":
        return self.of_loop(self.run.flow.innermost[label])

    # The state, as the semantics sees it.

    def width(self, width: Width) -> Term:
        if isinstance(width, int):
            return const(width)
        return sum((self.run.widths[name] * c for name, c in width.parts), const(width.offset))

    def value(self, name: str) -> Value:
        value = self._values.get(name)
        if value is None:
            instruction = self.function.definitions[name]
            owner = self.of_block(instruction.block)
            if owner is not self:
                value = owner.value(name)
            elif instruction.op != "phi":
                value = self.effect(instruction).value or Value(ZERO)
                if instruction in self.run.cuts and not self._is_template and value.bits.op != "const":
                    value = self.unknown(instruction)
            elif self.loop is not None and instruction.block == self.loop.header:
                value = self._header_phi(instruction)
            else:
                value = self._merge_phi(instruction)
            self._values[name] = value
        return value

    def iteration(self, loop: str) -> Term:
        return self.of_loop(self.run.flow.loops[loop]).k

    def final_iteration(self, loop: str) -> Term:
        activation = self.of_loop(self.run.flow.loops[loop]).activation
        assert activation is not None
        return activation.last.k

    def ran(self, block: str) -> Term:
        if self.run.flow.innermost[block] in self.run.flow.irreducible:
            raise Unsupported("irreducible control flow")
        return self.reaches(block)

    def _fresh(self, name: str, limit: Term | None, instruction: Instruction | None) -> Value:
        value = Value(variable(name, limit), flag(f"{name} is poison"))
        self.run.origins[value.bits] = self.run.origins[value.poison] = Origin(self, instruction)
        return value

    def _flag(self, name: str, instruction: Instruction | None = None) -> Term:
        term = flag(name)
        self.run.origins[term] = Origin(self, instruction)
        return term

    def _constant_at(self, load: Instruction, address: Term) -> Value | None:
        """What a load gives, if it reads a known place in a constant."""
        offset = self.run.normal(address) if self.run.has_constants and isinstance(load.width, int) else ZERO
        for term in sorted(variables(offset), key=serial_of):
            source = self.run.origins[term].instruction
            if source is not None and source.op == "global" and source.detail.content is not None:
                start = self.run.normal(wrap(address - term, self.width(source.width or 1)))
                found = source.detail.content[start.data :][: load.detail] if start.op == "const" else b""
                if len(found) == load.detail and "volatile" not in load.flags:
                    value = int.from_bytes(found, "big" if self.function.big_endian else "little")
                    return Value(self.literal(value, load.width or 1))
        return None

    def unknown(self, instruction: Instruction, *inputs: Term) -> Value:
        if instruction.op == "load" and (known := self._constant_at(instruction, inputs[0])):
            return known
        limit = (
            pow2(self.width(instruction.width)) if instruction.width and instruction.op != "callbr" else None
        )
        value = self.unknowns[instruction] = self._fresh(
            instruction.name or instruction.op, limit, instruction
        )
        return value

    def undef(self, width: Width) -> Value:
        return Value(self._fresh("undef", pow2(self.width(width)), None).bits)

    def ask(self, question: Question, instruction: Instruction, *inputs: Term) -> Term:
        # Whether memory is there is never needed as a fact, so it is left out of undefined behaviour.
        if question is Question.ACCESSIBLE:
            return TRUE
        if (question, instruction) not in self._answers:
            self._answers[question, instruction] = self._flag(f"{question.value} {instruction.line}")
        return self._answers[question, instruction]

    def effect(self, instruction: Instruction) -> Effect:
        if instruction not in self._effects:
            self._effects[instruction] = execute(instruction, self)
        return self._effects[instruction]

    # Control flow.

    @cached_property
    def is_reached(self) -> Term:
        activation = self.activation
        if activation is None:
            return TRUE
        if self is activation.last or self.k is ZERO:
            return activation.entered
        return activation.entered & (self.k >= 0) & activation.goes_past(self.k - 1)

    @cached_property
    def takes_backedge(self) -> Term:
        assert self.loop is not None
        return self._join(self.loop.header, self.loop.latches)[0]

    def reaches(self, label: str) -> Term:
        owner = self.of_block(label)
        is_first = label == (owner.loop.header if owner.loop else self.function.entry)
        return owner.is_reached if is_first else owner.arrival(label)

    def passes(self, point: Point) -> Term:
        owner = self.of_block(point.block)
        passed = owner._gets_to(point)
        if point.successor is None:
            return passed
        passed &= owner.branch(point.block, point.successor)
        for frame in owner.outwards():
            if frame.activation is not None and frame.loop and point.successor not in frame.loop.blocks:
                passed &= ~frame.activation.endless
        return passed

    def branch(self, label: str, successor: str) -> Term:
        """When the block, if it gets to its end, passes to the successor."""
        owner = self.of_block(label)
        if label not in owner._branches:
            owner._branches[label] = branches(self.function.blocks[label].terminator, owner)
        return owner._branches[label][successor]

    def _gets_to(self, point: Point) -> Term:
        """That the block is reached, and that no call in it ends the run before the point."""
        if point.block not in self._progress:
            self._progress[point.block] = [self.reaches(point.block)]
        progress, stoppers = self._progress[point.block], self.run.stoppers[point.block]
        count = bisect_left(stoppers, point.position, key=lambda each: each.index)
        while len(progress) <= count:
            continues = self.effect(stoppers[len(progress) - 1]).continues
            progress.append(progress[-1] & continues)
        return progress[count]

    def _end(self, label: str, successor: str | None = None) -> Term:
        return self.passes(Point(label, len(self.function.blocks[label].instructions), successor))

    def _forward_sources(self, label: str) -> list[str]:
        flow = self.run.flow
        return [source for source in flow.predecessors[label] if not flow.dominates(label, source)]

    def arrival(self, label: str) -> Term:
        """When control comes to a block of this frame, or to an inner loop from outside."""
        flow, pending = self.run.flow, [label]
        # Dominators come first, so that the depth of the calls does not grow with the function.
        while pending[-1] not in self._arrivals and self._is_inner(flow.parent[pending[-1]]):
            pending.append(flow.parent[pending[-1]])
        for block in reversed(pending):
            if block not in self._arrivals:
                sources = self._forward_sources(block)
                is_sure = len(sources) > 1 and self.run.surely_follows(block)
                self._arrivals[block] = (
                    self._end(flow.parent[block]) if is_sure else self._join(block, sources)[0]
                )
        return self._arrivals[label]

    def _is_inner(self, label: str) -> bool:
        """Whether it is one of this frame's own blocks, and not the first."""
        first = self.loop.header if self.loop else self.function.entry
        return label != first and self.run.flow.innermost[label] is self.loop

    def _join(self, label: str, sources: list[str]) -> tuple[Term, list[Term]]:
        """When one of these edges is taken, and what then tells each from the others."""
        if len(sources) == 1:
            return self._end(sources[0], label), [TRUE]
        flow, above = self.run.flow, sources[0]
        for source in sources:
            above = flow.common(above, source)
        shared = self._end(above)
        if self.loop in flow.irreducible:
            # A block may run many times in one frame here, so nothing says which way was taken.
            return shared & self._flag(f"reaches {label}"), [self._flag(f"from {each}") for each in sources]
        ways = [all_of(conjuncts(self._end(source, label), (shared,))) for source in sources]
        return shared & any_of(ways), ways

    # Phis.

    def incoming(self, phi: Instruction, source: str) -> Value:
        return self.operand(phi.operands[phi.labels.index(source)])

    def _merged(self, phi: Instruction, sources: list[str]) -> Value:
        if len(sources) > 1 and self.loop in self.run.flow.irreducible:
            return self._fresh(str(phi.name), pow2(self.width(phi.width or 1)), None)
        merged = self.incoming(phi, sources[-1])
        for source, way in zip(sources[:-1], self._join(phi.block, sources)[1]):
            merged = Value(*[ite(way, new, old) for new, old in zip(self.incoming(phi, source), merged)])
        return merged

    def _merge_phi(self, phi: Instruction) -> Value:
        """A variable, so that a claim which treats the phi as opaque stays small. See `definition`."""
        sources = self._forward_sources(phi.block)
        if len(sources) == 1:
            return self.incoming(phi, sources[0])
        if self._is_template and self.loop not in self.run.flow.irreducible:
            return self._merged(phi, sources)
        return self.unknown(phi)

    def _start(self, phi: Instruction) -> Value:
        assert self.activation is not None
        return self.activation.parent.entering(phi)

    def entering(self, phi: Instruction) -> Value:
        key = f"start of {phi.name}"
        if key not in self._values:
            self._values[key] = self._merged(phi, self._forward_sources(phi.block))
        return self._values[key]

    def _carried(self, phi: Instruction) -> Value:
        assert self.activation is not None
        return self.activation.at(self.k - 1)._merged(phi, self.activation.loop.latches)

    def _header_phi(self, phi: Instruction) -> Value:
        assert self.activation is not None
        if self._is_template:
            return self.unknown(phi)
        if self.k is ZERO:
            return self._start(phi)
        form = self.activation.closed_forms.get(str(phi.name))
        if form is None:
            is_near = self.k.op == "const" and 0 < self.k.data <= MAX_UNROLLED
            return self._carried(phi) if is_near else self.unknown(phi)
        rest = FALSE if form.is_exact else self._flag(f"{phi.name} is poison", phi)
        return form.at(self._start(phi), self.k, rest)

    def definition(self, phi: Instruction, residue: Callable[[Term], Term], exact: bool) -> Term:
        """What ties the variables of a phi or a cut in this frame to its operands. `residue` gives the part
        of a condition that is not known to hold. Unless `exact`, a merge is only said to be one of them."""
        value = self.value(str(phi.name))
        if phi in self.run.cuts:
            return same(value, self.effect(phi).value or value)
        if self.loop is not None and phi.block == self.loop.header:
            # A closed form goes on past the last iteration, where the step need not agree with it.
            is_carried = (self.k > 0) & residue(self.is_reached)
            start, carried = same(value, self._start(phi)), same(value, self._carried(phi))
            return implies(eq(self.k, 0), start) & implies(is_carried, carried)
        sources = self._forward_sources(phi.block)
        if exact or self.loop in self.run.flow.irreducible:
            return same(value, self._merged(phi, sources))
        return any_of(same(value, self.incoming(phi, source)) for source in sources)


def same(one: Value, other: Value) -> Term:
    return eq(one.bits, other.bits) & eq(one.poison, other.poison)
