"""A `main` that runs a function and its changed version on one witness, and prints what each does."""

import re
from string import Template

from ..interpret.comparison import UNDEFINED, Comparison
from ..interpret.machine import Machine
from ..interpret.program import is_observable
from ..ir.function import Instruction, Operand
from ..ir.module import Module
from ..scev.scope import Point
from .editing import Added, Editor
from .harness import MAX_ITERATIONS, OVERRUN
from .staging import CannotShow, Stage, constant_bytes

MAX_PRINTED_WIDTH = 128
_LIBRARY = {"@dprintf": "declare i32 @dprintf(i32, ptr, ...)", "@exit": "declare void @exit(i32)"}
_COUNTING = Template("""
@run.$what = internal global i64 0

define internal void @run.count.$what() {
entry:
  %old = load i64, ptr @run.$what
  %new = add i64 %old, 1
  store i64 %new, ptr @run.$what
  %enough = icmp eq i64 %new, $limit
  br i1 %enough, label %stop, label %done
stop:
  $last_words
  call void @run.report(i1 false)
  unreachable
done:
  ret void
}
""")


class _Run:
    """One of the two, with `@run.` in the names of all that is its own."""

    def __init__(self, label: str, module: Module, machine: Machine, place: int | None) -> None:
        self._label, self._machine, self._place = label, machine, place
        self._function = machine.program.function
        self.editor = Editor(module, self._function)
        self._stage = Stage(self.editor, machine)
        self._texts: dict[str, str] = {}
        if place is not None and not any("@run.byte" in each for each in self._stage.support):
            raise CannotShow("one of the two functions does not touch memory at all")
        for each in self._function.instructions():
            if is_observable(each):
                self._report(each, f"calls {each.detail.replace('%', '%%')}({{}})")
                self._add(each, "call void @run.count.calls.made()")
            elif each.op == "ret":
                self._report(each, "returns {}" if each.operands else "returns")
        for header in self._function.flow.loops:
            block = self._function.blocks[header]
            self._add(block.instructions[len(block.phis)], "call void @run.count.iterations()")

    def _add(self, before: Instruction, text: str, stem: str | None = None) -> str:
        name = stem and self.editor.fresh(stem)
        self.editor.added.append(Added(Point(before.block, before.index), name, text))
        return name or ""

    def _print(self, pattern: str, values: list[str]) -> str:
        name = self._texts.setdefault(f"{self._label}: {pattern}\n", f"@run.text{len(self._texts)}")
        return f"call i32 (i32, ptr, ...) @dprintf({', '.join(['i32 1', f'ptr {name}', *values])})"

    def _printed(self, user: Instruction, operand: Operand, values: list[str]) -> str:
        """Adds the operand to `values`, and gives its place in the format."""
        source = self._function.definitions.get(str(operand.value))
        if not isinstance(operand.width, int) or (source and source.name and source.name[0] not in "%@"):
            return "..."
        if operand.width > MAX_PRINTED_WIDTH:
            raise CannotShow(f"it would have to print a value of more than {MAX_PRINTED_WIDTH} bits")
        if source is not None and source.is_pointer:
            wide = self._add(user, f"ptrtoint ptr {operand.value} to i128", "wide")
        else:
            cast = "bitcast" if operand.width == MAX_PRINTED_WIDTH else "zext"
            wide = self._add(user, f"{cast} i{operand.width} {operand.value} to i128", "wide")
        halves = [self._add(user, f"lshr i128 {wide}, 64", "high")] if operand.width > 64 else []
        values += [f"i64 {self._add(user, f'trunc i128 {each} to i64', 'half')}" for each in (*halves, wide)]
        return "%llu * 2^64 + %llu" if halves else "%llu"

    def _report(self, event: Instruction, pattern: str) -> None:
        values: list[str] = []
        shown = ", ".join([self._printed(event, operand, values) for operand in event.operands])
        pattern = shown.join(pattern.rsplit("{}", 1))
        if self._place is not None:
            kept = self._add(event, f"call ptr @run.byte(ptr inttoptr (i64 {self._place} to ptr))", "kept")
            byte = self._add(event, f"load i8, ptr {kept}", "byte")
            values.append(f"i64 {self._add(event, f'zext i8 {byte} to i64', 'half')}")
            pattern += f", with %llu at address {self._place}"
        self._add(event, self._print(pattern, values), "printed")

    def text(self, calls: int, iterations: int, then: str) -> str:
        """It stops after that many calls or iterations. `then` is what runs next."""
        stage = self._stage
        result, parameters = stage.signature()
        formal = ", ".join(f"{kind} {name}" for kind, name, _ in parameters)
        actual = ", ".join(f"{kind} {value}" for kind, _, value in parameters)
        hang = self._print(f"still runs after {iterations} iterations", [])
        body = self.editor.body(replaced=stage.replaced)
        lines = [
            f"; The function {self._label} the pass, in the surroundings of the witness.",
            f"define internal {result} @run.copy({formal}) noinline optnone {{",
            *[stage.with_addresses(line) for lines in body for line in lines.split("\n")],
            "}\n",
            "define internal void @run.start() {",
            *stage.setup,
            f"  call {result} @run.copy({actual})",
            "  call void @run.report(i1 false)",
            "  unreachable",
            "}\n",
            f"define internal void @run.report(i1 %unused) {{\n  call void {then}\n  unreachable\n}}",
            _COUNTING.substitute(what="calls.made", limit=calls, last_words=""),
            _COUNTING.substitute(what="iterations", limit=iterations, last_words=hang),
            *stage.support,
            *[constant_bytes(name, text.encode() + b"\0") for text, name in self._texts.items()],
        ]
        return re.sub(r"\n +\n", "\n", "\n".join(lines)).replace("@run.", f"@{self._label}.")


def two_runs(before: Module, after: Module, found: Comparison) -> str:
    """All that must be added to a module that has both one's declarations. Raises `CannotShow`."""
    difference = found.difference
    assert difference is not None and found.after is not None
    if difference.is_poison or difference.changed == UNDEFINED:
        raise CannotShow(
            "the changed function has poison or undefined behaviour, which have no value to print"
        )
    sides = (("before", before, found.before), ("after", after, found.after))
    taken = [
        sum((stay.count or 0) + 1 for stays in machine.history.values() for stay in stays)
        for _, _, machine in sides
    ]
    if max(taken) > MAX_ITERATIONS:
        raise CannotShow(f"the difference shows only after {max(taken)} iterations")
    first, second = (_Run(*side, difference.place) for side in sides)
    limits = found.calls_that_agree + 1, max(taken) + OVERRUN
    declarations = _LIBRARY | first.editor.declarations | second.editor.declarations
    parts = [
        first.text(*limits, "@after.start()"),
        second.text(*limits, "@exit(i32 0)"),
        "define i32 @main() {\n  call void @before.start()\n  unreachable\n}",
        "\n".join(
            text for name, text in declarations.items() if name not in before.entities | after.entities
        ),
    ]
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(parts)) + "\n"
