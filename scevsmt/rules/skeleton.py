"""The function that a rule's `forall` and `loop` lines describe."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..ir.function import Block, Function, Instruction, Operand
from ..scev.expr import Expr, fail_at

CALLEE = "the call"
MAX_LOOPS = 100


@dataclass
class Exit:
    name: str
    condition: Expr
    leaves_when: bool


@dataclass
class LoopBlock:
    """`steps` happen in order in each iteration; `None` is a call. An `open` loop stops whenever it likes."""

    name: str
    steps: list["Exit | LoopBlock | None"] = field(default_factory=list)
    must_progress: bool = False
    is_open: bool = False

    def nested(self) -> list["LoopBlock"]:
        return [self, *[loop for step in self.steps if isinstance(step, LoopBlock) for loop in step.nested()]]


def parts_of(exprs: Iterable[Expr]) -> list[Expr]:
    """Each distinct subexpression. What `let` shares among them is walked once."""
    return Expr("all", tuple(exprs)).walk()[:-1]


def add_open_loops(declared: list[LoopBlock], exprs: list[Expr]) -> list[LoopBlock]:
    """Add the loops that are only named. They nest, and hold the declared loops, unless their
    recurrences start from a declared loop's: then they lie inside that one."""
    known = {loop.name: loop for top in declared for loop in top.nested()}
    needs: dict[str, list[str]] = {}
    for part in parts_of(exprs):
        name = part.data if part.op in ("rec", "iteration") else None
        name = part.data[0] if part.op in ("count", "multiple") else name
        name = part.data[1] if part.op == "at" and part.data[0] != "block" else name
        if name is not None and name not in known:
            needs.setdefault(name, [])
            if len(needs) + len(known) > MAX_LOOPS:
                fail_at(part, f"this passes the limit of {MAX_LOOPS} loops in one rule")
            needs[name] += [inner.data for inner in part.walk() if inner.op == "rec" and part.op == "rec"]
    ordered: list[str] = []

    def place(name: str, pending: frozenset[str]) -> None:
        if name in needs and name not in ordered and name not in pending:
            for other in needs[name]:
                place(other, pending | {name})
            ordered.append(name)

    for name in needs:
        place(name, frozenset())
    around = []
    for name in ordered:
        host = next((known[other] for other in needs[name] if other in known), None)
        if host is None:
            around.append(name)
        else:
            known[name] = LoopBlock(name, is_open=True)
            host.steps.insert(0, known[name])
    for name in reversed(around):
        declared = [LoopBlock(name, list(declared), is_open=True)]
    return declared


class _Builder:
    def __init__(self, arguments: list[Instruction]) -> None:
        self.blocks: dict[str, Block] = {}
        self.current = self._start("%<entry>")
        self.current.instructions += arguments

    def _start(self, label: str) -> Block:
        self.current = self.blocks[label] = Block(label)
        return self.current

    def _add(self, op: str, name: str | None = None, **fields: object) -> None:
        self.current.instructions.append(Instruction(op, name, **fields))  # type: ignore[arg-type]

    def _leave_if(self, test: str, target: str, when: bool) -> None:
        stay = f"%<{len(self.blocks)}>"
        self._add("br", operands=(Operand(test, 1),), labels=(target, stay) if when else (stay, target))
        self._start(stay)

    def loop(self, loop: LoopBlock) -> None:
        after, trips = f"%<after {loop.name}>", f"backedges of {loop.name}"
        if loop.is_open:
            self._add("trips", trips)
        self._add("br", labels=(loop.name,))
        self._start(loop.name)
        exits = []
        for step in loop.steps:
            if step is None:
                self._add("call", detail=CALLEE)
            elif isinstance(step, LoopBlock):
                self.loop(step)
            else:
                test = f"%<test {len(self.blocks)}>"
                self._add("condition", test, width=1, detail=step.condition)
                self._leave_if(test, step.name, step.leaves_when)
                exits.append(step.name)
        if loop.is_open:
            self._add("enough", f"%<enough {loop.name}>", width=1, detail=(loop.name, trips))
            self._leave_if(f"%<enough {loop.name}>", after, True)
        self._add("br", labels=(loop.name,), flags=frozenset({"mustprogress"} if loop.must_progress else ()))
        for name in dict.fromkeys(exits):
            self._start(name)
            self._add("br", labels=(after,))
        self._start(after)


def build_function(name: str, arguments: list[Instruction], loops: list[LoopBlock]) -> Function:
    """Exits are blocks named as the rule names them, and loops run one after another."""
    builder = _Builder(arguments)
    for loop in loops:
        builder.loop(loop)
    builder.current.instructions.append(Instruction("ret"))
    return Function(f"@{name}", builder.blocks, prologue_size=len(arguments))
