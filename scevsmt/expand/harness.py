"""A `main` that runs a witness on a copy of its function, and prints the claimed and the real value.

Both are computed as the program runs. The interpreter only says at which moment to look.
"""

from dataclasses import dataclass

from ..interpret.bounds import broken_bound
from ..interpret.machine import Ending, Failure, Machine
from ..interpret.trace import Moment
from ..ir.module import Module
from ..scev.expr import Expr
from ..scev.printing import show
from ..scev.scope import Point, Scopes
from . import runtime
from .editing import Added, Editor, Typed
from .emit import Emitter, bits
from .staging import CannotShow, Stage, constant_bytes

MAX_ITERATIONS = 1 << 30
# How far past its bound a loop is followed, if it is too long to finish.
OVERRUN = 1000
NEVER = -1


@dataclass(frozen=True)
class _Comparison:
    """`claimed` is text where it is no single number."""

    claimed: Expr | str
    real: Expr
    signed: bool = False


def _iteration(loop: str, start: int = 0) -> Expr:
    return Expr("rec", tuple(Expr("const", data=value, width=64) for value in (start, 1)), loop, 64)


def _without_wrapping(expr: Expr, flag: str) -> _Comparison:
    """A flag says that the operation gives the same in a wider type."""
    if flag not in ("nuw", "nsw") or (expr.op == "rec" and expr.args[2:]):
        raise CannotShow(f"<{flag}> on this recurrence is about its whole run, and not about one value")
    width = bits(expr) * (len(expr.args) if expr.op == "mul" else 1) + 32
    cast = "sext" if flag == "nsw" else "zext"
    exact = Expr(expr.op, tuple(Expr(cast, (arg,), width=width) for arg in expr.args), expr.data, width)
    return _Comparison(exact, Expr(cast, (expr.without_flags(),), width=width), flag == "nsw")


def _comparison(machine: Machine, failure: Failure, claimed: str) -> _Comparison:
    statement, test = failure.probe.statement, failure.probe.test
    match test:
        case "bound" | "count":
            return _Comparison(statement.args[0], _iteration(statement.data.loop))
        case "multiple":
            return _Comparison(f"a multiple of {statement.data[1]}", _iteration(statement.data[0], 1))
        case "value":
            own = Expr("name", data=statement.data, width=statement.args[0].width)
            return _Comparison(statement.args[0], own)
        case "would-be":
            return _Comparison(statement.args[0], statement.args[1])
        case "range":
            span = show(statement).rpartition(" in ")[2]
            return _Comparison(f"in {span}", statement.args[0], "-" in span)
        case "flags":
            return _without_wrapping(statement.args[0], claimed.strip("<>"))
        case "holds" if bound := broken_bound(statement, Moment(machine, failure.snapshot)):
            return _Comparison(bound.args[1], bound.args[0])
        case "subsets":
            raise CannotShow("the whole does not wrap; only some order or bracketing of its operands does")
    raise CannotShow("the instruction is not on every path to the exit, so it cannot be read there")


def _iterations_before(machine: Machine, failure: Failure) -> int:
    snapshot = failure.snapshot
    earlier = [machine.history[header][: each.ordinal] for header, each in snapshot.activations.items()]
    return sum(snapshot.iterations) + sum(each.count or 0 for history in earlier for each in history)


class Harness:
    """`claimed` is what the counterexample says was claimed. Raises `CannotShow`."""

    def __init__(self, module: Module, machine: Machine, claimed: str) -> None:
        assert machine.failure is not None
        self._machine, self._failure, self._function = machine, machine.failure, machine.program.function
        if (needed := _iterations_before(machine, self._failure)) > MAX_ITERATIONS:
            raise CannotShow(f"the claim first fails after {needed} iterations")
        self._editor = Editor(module, self._function)
        self._emitter = Emitter(self._editor, Scopes(self._function))
        self._stage = Stage(self._editor, machine)
        self._compared = _comparison(machine, self._failure, claimed)
        sides = [side for side in (self._compared.claimed, self._compared.real) if isinstance(side, Expr)]
        self._width = max(64, *map(bits, sides))
        self._support = self._observe()

    def _call(self, point: Point, callee: str, *arguments: Typed) -> None:
        self._editor.added.append(Added(point, None, f"call void {callee}({', '.join(map(str, arguments))})"))

    def _wide(self, side: Expr | str, point: Point) -> Typed:
        if isinstance(side, str):
            side = Expr("const", data=0, width=self._width)
        if bits(side) < self._width:
            side = Expr("sext" if self._compared.signed else "zext", (side,), width=self._width)
        # Earlier visits may divide by zero where the claim says nothing.
        return self._emitter.integer(side, point, lazy=True)

    def _top_of(self, label: str) -> Point:
        return Point(label, len(self._function.blocks[label].phis))

    def _observe(self) -> list[str]:
        """Note both values at the failing probe, or for a count at its loop's header."""
        probe, snapshot, flow = self._failure.probe, self._failure.snapshot, self._function.flow
        is_count = probe.statement.op in ("count", "multiple")
        loop = flow.loops[probe.statement.data[0]] if is_count else flow.innermost[probe.point.block]
        point = min(Point(*probe.point[:2]), self._editor.end_of(probe.point.block))
        k, entry, last, support = Typed("i64", "0"), 0, 0, []
        if loop is not None:
            activation, top = snapshot.activations[loop.header], self._top_of(loop.header)
            k, entry = self._emitter.value(_iteration(loop.header), top), activation.ordinal + 1
            last = snapshot.iterations[self._machine.program.loop_slots[loop.header]]
            self._call(top, "@run.header", k)
        if is_count and loop is not None:
            point, final = top, activation.count
            if final is None or final > MAX_ITERATIONS:
                last += OVERRUN
            else:
                # An inner loop may hang in the last iteration.
                last = final if self._machine.ending is Ending.ENDLESS and probe.test == "bound" else NEVER
            for target in dict.fromkeys(target for _, target in loop.exits):
                self._call(self._top_of(target), "@run.left")
            support.append(runtime.LEAVING.substitute(entry=entry))
        values = [self._wide(side, point) for side in (self._compared.claimed, self._compared.real)]
        self._call(point, "@run.observe", k, *values)
        cut_short = str(is_count).lower()
        observing = runtime.OBSERVING.substitute(
            T=f"i{self._width}", entry=entry, last=last, cut_short=cut_short
        )
        return [observing, *support]

    def _printing(self) -> list[str]:
        claimed, kind, signed = self._compared.claimed, f"i{self._width}", str(self._compared.signed).lower()
        texts = {
            "claimed": f"claimed: {claimed if isinstance(claimed, str) else ''}",
            "real": "\nreal: ",
            "at_least": "\nreal: at least ",
        }
        constants, pointers = [], {}
        for name, text in texts.items():
            constants.append(constant_bytes(f"@run.text.{name}", text.encode() + b"\0"))
            pointers[name] = f"i8* bitcast ([{len(text) + 1} x i8]* @run.text.{name} to i8*)"
        lines = [f"  call void @run.text({pointers.pop('claimed')})"]
        lines += [f"  call void @run.number({kind} %claimed, i1 {signed})"] * isinstance(claimed, Expr)
        code = runtime.PRINTING.substitute(pointers, T=kind, signed=signed, print_claimed="\n".join(lines))
        return [code, *constants]

    def text(self) -> str:
        """All that must be added to the module. `optnone` keeps `lli` from acting on the false claim."""
        stage, known = self._stage, self._editor.module.entities
        result, parameters = stage.signature()
        formal = ", ".join(f"{kind} {name}" for kind, name, _ in parameters)
        actual = ", ".join(f"{kind} {value}" for kind, _, value in parameters)
        body = self._editor.body(replaced=stage.replaced)
        lines = [
            "; The function again, in the surroundings of the witness, with the claim computed beside it.",
            f"define internal {result} @run.copy({formal}) noinline optnone {{",
            *[stage.with_addresses(line) for lines in body for line in lines.split("\n")],
            "}\n",
            "define i32 @main() {",
            *stage.setup,
            f"  call {result} @run.copy({actual})",
            "  call void @run.report(i1 false)",
            "  unreachable",
            "}",
            *self._support,
            *stage.support,
            *self._printing(),
            "",
            *[
                text
                for name, text in (runtime.LIBRARY | self._editor.declarations).items()
                if name not in known
            ],
        ]
        return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"
