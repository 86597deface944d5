"""Skip the middle of a long loop, on a certificate that the solver checks.

The certificate is the state in iteration k + j, extrapolated from the last few states. The solver finds
the first j at which one step of the real code does anything but pass to the next such state.
"""

from ..ir.flow import Loop
from ..ir.function import Instruction
from ..ir.widths import Width
from ..semantics.calls import intrinsic_of, may_progress
from ..semantics.flags import recurrence_at
from ..semantics.instructions import branches, execute
from ..semantics.intrinsics import MEMORY
from ..semantics.judge import judge
from ..semantics.probes import Probe
from ..semantics.state import Question, State, Value
from ..solve.ladder import THOROUGH, Solver
from ..solve.session import Status
from ..terms.bits import to_bit, wrap
from ..terms.evaluate import evaluate
from ..terms.term import FALSE, TRUE, ZERO, Role, Term, all_of, any_of, const, eq, ite, truth, variable
from .machine import Activation, Machine
from .program import is_beyond_interpreter
from .reach import object_of

MAX_DEGREE = 3
MIN_SKIP = 16
SHOWN_AFTER_SKIP = 2
MAX_PATH = 200


def _extrapolate(samples: list[int], width: int | None) -> list[int] | None:
    """The recurrence that continues the samples from the last one, if their differences die out."""
    rows = [samples]
    while len(rows[-1]) > 1:
        differences = [b - a for a, b in zip(rows[-1], rows[-1][1:])]
        rows.append([d if width is None else d % (1 << width) for d in differences])
        if not any(rows[-1]):
            operands = [row[0] for row in rows[:-1]]
            for _ in samples[1:]:
                operands = [a + b for a, b in zip(operands, [*operands[1:], 0])]
            return operands if len(operands) <= MAX_DEGREE + 1 else None
    return None


class _Iteration(State):
    """One iteration of a loop as terms in j, with everything outside the loop as it stands."""

    def __init__(self, machine: Machine, loop: Loop, j: Term) -> None:
        super().__init__(machine.program.function)
        self._machine, self._loop, self._j = machine, loop, j
        self.values: dict[str, Value] = {}
        # Each is a reason not to skip this iteration.
        self.events: list[Term] = []
        self.calls = self.progress = ZERO
        self._here = TRUE
        self._inner: dict[str, int] = {}
        # Skipped stores leave memory unknown, and skipped loads give poison in place of what they read.
        self.overwritten: list[range] = []
        self.stands_in = False
        blocks = [self.function.blocks[label] for label in loop.blocks]
        self._writes = any(each.op == "store" for block in blocks for each in block.instructions)

    def width(self, width: Width) -> Term:
        return const(self._machine.program.bits(width))

    def value(self, name: str) -> Value:
        slot = self._machine.program.slots[name]
        return self.values.get(name) or Value(
            const(self._machine.bits[slot]), truth(self._machine.poison[slot])
        )

    def iteration(self, loop: str) -> Term:
        k = const(self._inner.get(loop, self._machine.iterations[self._machine.program.loop_slots[loop]]))
        return k + self._j if loop == self._loop.header else k

    def final_iteration(self, loop: str) -> Term:
        self._foresees = True
        return const(self._machine.final_iteration(loop))

    def ran(self, block: str) -> Term:
        return self._cannot_skip()

    def _cannot_skip(self) -> Term:
        self.events.append(self._here)
        return FALSE

    def unknown(self, instruction: Instruction, *inputs: Term) -> Value:
        world, width = self._machine.world, self._machine.program.bits(instruction.width or 1)
        if instruction.op == "freeze":
            self.events.append(self._here & inputs[0])
            return Value(ZERO)
        if instruction.op == "load" and inputs[0].op == "const" and not self._writes:
            bits, poison = world.unknown(instruction, width, inputs[0].data)
            return Value(const(bits), truth(poison))
        if instruction.op in ("load", "opaque"):
            self.stands_in = True
            return Value(ZERO, TRUE)
        settled = world.settled(instruction)
        if settled is None:
            self._cannot_skip()
        return Value(self.literal(settled or 0, width))

    def undef(self, width: Width) -> Value:
        return Value(ZERO, self._cannot_skip())

    def ask(self, question: Question, instruction: Instruction, *inputs: Term) -> Term:
        if question is Question.RETURNS:
            return TRUE
        if question is Question.UNWINDS or (question is Question.ACCESSIBLE and instruction.detail is None):
            return self._cannot_skip()
        # An address may move only within the stretch of memory that it is in now.
        memory, base = self._machine.world.memory, object_of(instruction, self.function)
        start = evaluate(inputs[0] if base is None else self.value(base).bits, {self._j: 0})
        region = memory.region(start, self._machine.program.bits(instruction.operands[0].width or 1))
        size = instruction.detail if question is Question.ACCESSIBLE else 0
        inside = [(address >= region.start) & (address + size <= region.stop) for address in inputs]
        if question is Question.ACCESSIBLE:
            inside.append(eq(inputs[0] % instruction.operand_promises[0].align, 0))
        if instruction.op == "store":
            found = memory.object_at(start)
            inside.append(truth(found is None or not found.storage.constant))
            self.overwritten.append(region)
        self.events.append(self._here & ~all_of(inside))
        return TRUE

    def _probe(self, probe: Probe) -> None:
        machine = self._machine
        self._foresees = False
        fails, weak, _, undecided = judge(probe, self)
        if self._foresees and machine.finals is None:
            return
        if probe in machine.program.assumptions:
            self.events.append(self._here & (fails | undecided))
        elif machine.failure is None or machine.failure.weak:
            self.events.append(self._here & fails & (TRUE if machine.failure is None else ~weak))

    def _merge(self, phi: Instruction, edges: dict[str, Term]) -> Value:
        merged = Value(ZERO)
        for i, (source, taken) in enumerate(edges.items()):
            self._here = taken
            value = self.operand(phi.operands[phi.labels.index(source)])
            merged = Value(*[ite(taken, new, old) for new, old in zip(value, merged)]) if i else value
        return merged

    def step(self, path: list[str] | None) -> dict[str, Value]:
        """Go once round the loop by any way, or along `path` if it has inner loops. Returns the header's
        phis for the next iteration."""
        program, loop = self._machine.program, self._loop
        schedule = path or list(loop.blocks)
        arrivals: dict[str, dict[str, Term]] = {}
        for position, label in enumerate(schedule):
            block, edges = self.function.blocks[label], arrivals.pop(label, {})
            if position and not edges:
                continue
            if position:
                self.values |= {str(phi.name): self._merge(phi, edges) for phi in block.phis}
                if inner := self.function.flow.loops.get(label):
                    self._inner[label] = self._inner[label] + 1 if next(iter(edges)) in inner.blocks else 0
            self.evaluated.clear()
            here = self._here = any_of(edges.values()) if position else TRUE
            for event in program.events(label):
                if isinstance(event, Probe):
                    self._probe(event)
                else:
                    self._execute(event)
            allowed = [schedule[(position + 1) % len(schedule)]] if path else loop.blocks
            for target, condition in branches(block.terminator, self).items():
                self._here = here & condition
                if target not in allowed:
                    self._cannot_skip()
                    continue
                for probe in program.edge_probes(label, target):
                    self._probe(probe)
                arrivals.setdefault(target, {})[label] = self._here
        phis = self.function.blocks[loop.header].phis
        return {str(phi.name): self._merge(phi, arrivals.get(loop.header, {})) for phi in phis}

    def _execute(self, instruction: Instruction) -> None:
        effect = execute(instruction, self)
        self.events.append(self._here & (effect.undefined | ~effect.continues | effect.undefined_after))
        if intrinsic_of(instruction) in MEMORY or is_beyond_interpreter(instruction):
            self._cannot_skip()
        if instruction.op == "opaque":
            self.events += [self._here & self.operand(operand).poison for operand in instruction.operands]
        if self._machine.program.can_be_stopped(instruction):
            self.calls += to_bit(self._here)
        if may_progress(instruction):
            self.progress += to_bit(self._here)
        if instruction.name and effect.value is not None:
            self.values[instruction.name] = effect.value


class Accelerator:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver

    def __call__(self, machine: Machine, activation: Activation) -> None:
        self._solver.session.check_time()
        loop, program = activation.loop, machine.program
        slot = program.loop_slots[loop.header]
        *columns, calls, progress = (list(column) for column in zip(*activation.recent))
        activation.recent = []
        activation.skip_at = machine.iterations[slot] + min(machine.iterations[slot], 1 << 16)
        path, machine.path = machine.path[1:], []
        if any(each in program.function.flow.irreducible for each in loop.nest()) or len(calls) < 2:
            return
        is_one_iteration = (
            path[:1] == [loop.header] and path.count(loop.header) == 1 and len(path) <= MAX_PATH
        )
        if loop.children and (program.looks_ahead or not is_one_iteration):
            return
        j = variable("skipped", role=Role.ITERATION)
        iteration = _Iteration(machine, loop, j)
        phis = [
            (phi, column)
            for phi, column in zip(program.function.blocks[loop.header].phis, columns)
            if phi.width
        ]
        guesses = {
            phi: None if -1 in column else _extrapolate(column, program.bits(phi.width or 1))
            for phi, column in phis
        }

        def state(phi: Instruction, at: Term) -> Value:
            guess = guesses[phi]
            if guess is None:
                return Value(ZERO, TRUE)
            return Value(wrap(recurrence_at(list(map(const, guess)), at), iteration.width(phi.width or 1)))

        iteration.values = {str(phi.name): state(phi, j) for phi in guesses}
        following = iteration.step(path if loop.children else None)
        events = iteration.events
        # A phi with no pattern is given up as poison, which the run must then do without.
        dropped = [phi for phi, column in phis if guesses[phi] is None and column[-1] != -1]
        for phi, guess in guesses.items():
            bits, poison, _ = following[str(phi.name)]
            if guess is not None:
                events.append(poison | ~eq(bits, state(phi, j + 1).bits))
            elif phi not in dropped:
                events.append(~poison)
        calls_each, progress_each = calls[-1] - calls[-2], progress[-1] - progress[-2]
        events += [~eq(iteration.calls, calls_each), ~eq(iteration.progress, progress_each)]
        if machine.stop is not None and calls_each:
            events.append((j + 1) * calls_each + machine.calls > machine.stop)
        status, skipped = self._first(any_of(events), j)
        if status is Status.UNKNOWN or (status is Status.SAT and skipped < MIN_SKIP):
            return
        machine.accelerated = True
        machine.world.dropped.update(str(phi.name) for phi in dropped)
        if dropped or iteration.stands_in:
            machine.world.unmodelled("values in iterations that were skipped")
        for region in dict.fromkeys(iteration.overwritten):
            machine.world.memory.forget(region)
        if status is Status.UNSAT:
            machine.never_ends(activation, progress_each > 0)
            return
        skipped -= SHOWN_AFTER_SKIP
        for phi in guesses:
            bits, poison, _ = state(phi, const(skipped))
            register = program.slots[str(phi.name)]
            machine.bits[register], machine.poison[register] = bits.data, poison.data
        machine.calls += calls_each * skipped
        machine.progress += progress_each * skipped
        activation.count = machine.iterations[slot] = machine.iterations[slot] + skipped
        activation.skip_at = activation.count + MIN_SKIP

    def _first(self, event: Term, j: Term) -> tuple[Status, int]:
        """The least j at which the event happens. `UNSAT` if it never does."""
        answer = self._solver.decide(event, THOROUGH)
        if answer.status is not Status.SAT:
            return answer.status, 0
        clear, hit = 0, answer.model.get(j, 0)
        halve = False
        while clear < hit:
            middle = (clear + hit + 1) // 2 if halve else hit
            answer = self._solver.decide(event & (j >= clear) & (j < middle), THOROUGH)
            if answer.status is Status.UNKNOWN:
                return Status.SAT, clear
            if answer.status is Status.UNSAT:
                clear = middle
            else:
                hit = answer.model.get(j, clear)
            halve = not halve or (answer.status is Status.SAT and hit * 2 > middle + clear)
        return Status.SAT, hit
