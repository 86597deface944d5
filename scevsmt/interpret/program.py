"""A function at concrete widths, with its probes, as one Python function for each block and edge.

The code is generated from the terms of the semantics. It works on `V` (bits), `P` (poison), `K`
(iteration numbers) and `m`, the machine.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..ir.function import Function, Instruction
from ..ir.widths import Width, resolve
from ..scev.expr import Expr
from ..semantics.calls import intrinsic_of, may_not_return, may_progress
from ..semantics.instructions import branches, execute
from ..semantics.intrinsics import COMPUTED, MEMORY, QUIET
from ..semantics.judge import judge
from ..semantics.probes import Probe
from ..semantics.state import Question, State, Value
from ..terms.evaluate import Emitter
from ..terms.term import FALSE, TRUE, Term, const, flag, variable
from .reach import Reaches, object_of

Step = Callable[..., Any]
_HARMLESS = frozenset({"", "experimental.guard", "experimental.deoptimize", "trap", "ubsantrap"})
_NAMING = ("name", "value", "exit-value")
_READS_ONLY = frozenset({"readonly", "readnone"})


def can_be_stopped(instruction: Instruction, function: Function) -> bool:
    """Whether a witness may say that this call does not return. It has no such say over intrinsics."""
    is_callee = instruction.op != "store" and intrinsic_of(instruction) in ("", "experimental.guard")
    return is_callee and may_not_return(instruction, function)


def is_observable(instruction: Instruction) -> bool:
    """Whether it is a call that the rest of the program can tell was made."""
    is_call = instruction.op in ("call", "invoke") and intrinsic_of(instruction) in _HARMLESS
    return is_call and not instruction.flags & _READS_ONLY


def is_beyond_interpreter(instruction: Instruction) -> bool:
    """Whether it may change memory, or be undefined, in a way that is not modelled."""
    intrinsic = intrinsic_of(instruction)
    is_known = intrinsic in QUIET or intrinsic in _HARMLESS or bool(instruction.flags & _READS_ONLY)
    return "effects" in instruction.flags or not is_known


def _extra_period_bits(expr: Expr) -> int:
    """Binomials divide, so they repeat later than their width says."""
    return len(expr.args[2:]) if expr.op == "rec" else expr.data.bit_length() if expr.op == "binomial" else 0


class Program:
    """With `is_watched`, the world is told of each observable call, and only those can be stopped."""

    def __init__(
        self,
        function: Function,
        widths: Mapping[str, int],
        claim: Sequence[Probe],
        assumptions: Sequence[Probe],
        is_watched: bool = False,
    ) -> None:
        self.is_watched, self.reaches = is_watched, Reaches(function)
        self.function, self.widths, self.claim, self.assumptions = function, dict(widths), claim, assumptions
        self.slots = {name: slot for slot, name in enumerate(function.definitions)}
        self.loop_slots = {header: slot for slot, header in enumerate(function.flow.loops)}
        self.open_loops = {each.detail[0] for each in function.definitions.values() if each.op == "enough"}
        self.objects: list[Any] = []
        self.looks_ahead = False
        self._probes: dict[tuple[str, int, str | None], list[Probe]] = {}
        for probe in (*assumptions, *claim):
            self._probes.setdefault(probe.point, []).append(probe)
        self._steps: dict[tuple[str, str | None], Step] = {}

    def can_be_stopped(self, instruction: Instruction) -> bool:
        return can_be_stopped(instruction, self.function) and (
            not self.is_watched or is_observable(instruction)
        )

    def bits(self, width: Width) -> int:
        resolved = resolve(width, self.widths)
        assert isinstance(resolved, int)
        return resolved

    @cached_property
    def periods(self) -> tuple[int, int]:
        """After how many iterations all that reads an iteration number repeats itself, or 0 if nothing
        reads one: for the function with its assumptions, and for the claim too."""
        conditions = [each.detail for each in self.function.instructions() if each.op == "condition"]
        own = conditions + [expr for probe in self.assumptions for expr in probe.expressions()]
        periods = []
        for exprs in (own, own + [expr for probe in self.claim for expr in probe.expressions()]):
            parts = [part for expr in exprs for part in expr.walk()]
            reads = any(part.op in ("rec", "iteration", "count") for part in parts)
            sizes = [self.bits(part.width) + _extra_period_bits(part) for part in parts if part.width]
            periods.append(1 << max(sizes) if reads else 0)
        return periods[0], periods[1]

    def is_exact(self, probe: Probe, dropped: set[str]) -> bool:
        """Whether the poison that a probe sees is real, and never a stand-in for an unknown value."""
        names = [part.data for expr in probe.expressions() for part in expr.walk() if part.op in _NAMING]
        sources = self.function.sources_of([*names, *probe.excuses])
        return not any(
            each.name in dropped
            or each.op in ("load", "opaque", "extractvalue")
            or intrinsic_of(each) not in ("", *COMPUTED)
            or any(operand.value == "undef" for operand in each.operands)
            for each in sources
        )

    def events(self, label: str) -> Iterator[Instruction | Probe]:
        """What happens in a block after its phis, in order."""
        for index, instruction in enumerate(self.function.blocks[label].instructions):
            yield from self._probes.get((label, index, None), ())
            if instruction.op != "phi":
                yield instruction

    def edge_probes(self, source: str, target: str) -> list[Probe]:
        return self._probes.get((source, len(self.function.blocks[source].instructions), target), [])

    def step(self, label: str, target: str | None = None) -> Step:
        """A block's code, which returns the next label, or with `target` the code of that edge."""
        step = self._steps.get((label, target))
        if step is None:
            compiler = _Compiler(self)
            if target is None:
                compiler.block(label)
            else:
                compiler.edge(label, target)
            step = self._steps[label, target] = compiler.emitter.function("V, P, K, m")
        return step


class _Compiler(State):
    def __init__(self, program: Program) -> None:
        super().__init__(program.function)
        self._program = program
        self.emitter = Emitter({})
        self._values: dict[str, Value] = {}
        self._foresees = False
        self._unwinds = ""

    def _bind(self, source: str, is_flag: bool = False) -> Term:
        term = flag(source) if is_flag else variable(source)
        self.emitter.names[term] = source
        return term

    def _call(self, method: str, *args: object) -> str:
        return f"m.{method}({', '.join(map(self._argument, args))})"

    def _argument(self, value: object) -> str:
        if isinstance(value, Term):
            return self.emitter.source(value)
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self._argument, value))}]"
        if value is None or isinstance(value, int):
            return str(value)
        self._program.objects.append(value)
        return f"m.objects[{len(self._program.objects) - 1}]"

    def _emit(self, statement: str, when: Term = TRUE) -> None:
        if when is not FALSE:
            self.emitter.lines.append(
                statement if when is TRUE else f"if {self.emitter.source(when)}: {statement}"
            )

    def _answer(self, call: str) -> Value:
        pair = self.emitter.temporary(call)
        return Value(self._bind(f"{pair}[0]"), self._bind(f"{pair}[1]", True))

    def width(self, width: Width) -> Term:
        return const(self._program.bits(width))

    def value(self, name: str) -> Value:
        if name not in self._values:
            slot = self._program.slots[name]
            self._values[name] = Value(self._bind(f"V[{slot}]"), self._bind(f"P[{slot}]", True))
        return self._values[name]

    def iteration(self, loop: str) -> Term:
        return self._bind(f"K[{self._program.loop_slots[loop]}]")

    def final_iteration(self, loop: str) -> Term:
        self._foresees = self._program.looks_ahead = True
        return self._bind(self._call("final_iteration", loop))

    def ran(self, block: str) -> Term:
        return self._bind(self._call("ran", block), True)

    def unknown(self, instruction: Instruction, *inputs: Term) -> Value:
        width = self._program.bits(instruction.width or 1)
        return self._answer(self._call("world.unknown", instruction, width, *inputs))

    def undef(self, width: Width) -> Value:
        return self._answer(self._call("world.unmodelled", "`undef`"))

    def ask(self, question: Question, instruction: Instruction, *inputs: Term) -> Term:
        if question is Question.RETURNS:
            return (
                self._bind("(m.calls != m.stop)", True) if self._program.can_be_stopped(instruction) else TRUE
            )
        if question is Question.UNWINDS:
            # Asked once for the result and once for the branch, with one answer.
            self._unwinds = self._unwinds or self.emitter.temporary(self._call("world.unwinds", instruction))
            return self._bind(self._unwinds, True)
        width = self._program.bits(instruction.operands[0].width or 1)
        if question is Question.IN_BOUNDS:
            call = self._call("world.in_bounds", width, *inputs)
        else:
            base, reach = self._object_of(instruction), self._program.reaches.of(instruction)
            call = self._call("world.accessible", instruction, width, inputs[0], base, reach)
        return self._bind(self.emitter.temporary(call), True)

    def _object_of(self, access: Instruction) -> Term | None:
        name = object_of(access, self.function)
        return None if name is None else self.value(name).bits

    def _assign(self, names: list[str], values: list[Value]) -> None:
        """All at once, as phis need."""
        slots = [self._program.slots[name] for name in names]
        targets = ", ".join(f"V[{slot}], P[{slot}]" for slot in slots)
        sources = ", ".join(self.emitter.source(term) for value in values for term in value[:2])
        self._emit(f"{targets} = {sources}")

    def _probe(self, probe: Probe) -> None:
        self._foresees = False
        fails, weak, _, undecided = judge(probe, self)
        known = self._bind("(m.finals is not None)", True) if self._foresees else TRUE
        if probe in self._program.assumptions:
            self._emit("return m.exclude()", known & fails)
            self._emit(self._call("give_up", "whether an assumed flag holds"), undecided)
        else:
            self._emit(self._call("fail", probe, weak), known & fails)
            self._emit("m.world.is_open = True", undecided)

    def block(self, label: str) -> None:
        for event in self._program.events(label):
            if isinstance(event, Probe):
                self._probe(event)
            else:
                self._instruction(event)
        for target, condition in branches(self.function.blocks[label].terminator, self).items():
            self._emit(f"return {self._argument(target)}", condition)
        self._emit("return None")

    def _instruction(self, instruction: Instruction) -> None:
        if self._program.is_watched and is_observable(instruction):
            self._emit(
                self._call(
                    "world.call", instruction, [self.operand(each)[:2] for each in instruction.operands]
                )
            )
        effect, intrinsic = execute(instruction, self), intrinsic_of(instruction)
        undefined = f"return m.undefined({instruction.index})"
        self._emit(undefined, effect.undefined)
        if instruction.op == "store":
            address, value = map(self.operand, instruction.operands)
            self._emit(self._call("world.store", instruction, address.bits, value.bits, value.poison))
        elif intrinsic in MEMORY:
            operands = [self.operand(operand)[:2] for operand in instruction.operands]
            width = self._program.bits(instruction.operands[0].width or 1)
            self._emit(f"if not {self._call('transfer', instruction, width, operands)}: {undefined}")
        elif is_beyond_interpreter(instruction):
            self._emit(self._call("give_up", str(instruction.detail)))
        elif instruction.op == "opaque":
            for operand in instruction.operands:
                self._emit(
                    self._call("give_up", f"poison passed to {instruction.detail}"),
                    self.operand(operand).poison,
                )
        if self._program.can_be_stopped(instruction):
            continues = self._bind(self.emitter.temporary(self.emitter.source(effect.continues)), True)
            self._emit("m.calls += 1")
        else:
            continues = effect.continues
        self._emit(f"return {self._call('stopped', instruction)}", ~continues)
        self._emit("m.progress += 1", TRUE if may_progress(instruction) else FALSE)
        self._emit(undefined, effect.undefined_after)
        if instruction.name and effect.value is not None:
            self._assign([instruction.name], [effect.value])

    def edge(self, source: str, target: str) -> None:
        for probe in self._program.edge_probes(source, target):
            self._probe(probe)
        self._emit(f"if m.observer: {self._call('observer.leave', source, target)}")
        phis = [phi for phi in self.function.blocks[target].phis if phi.width is not None]
        if phis:
            incoming = [self.operand(phi.operands[phi.labels.index(source)]) for phi in phis]
            self._assign([str(phi.name) for phi in phis], incoming)
