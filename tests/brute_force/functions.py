"""Generate small functions of one width, `iN`, with every kind of control flow.

Pointers and other widths occur only inside short sequences, each of which counts as one instruction.
"""

from dataclasses import dataclass, field

from .arithmetic import EXTREMES, PREDICATES, SATURATING

LITERALS = (0, 0, 1, 1, 1, -1, -1, 2, -2, 3)
WRAP_FLAGS = ((), (), ("nuw",), ("nsw",), ("nuw", "nsw"))
OPERATIONS = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), WRAP_FLAGS),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ((), (), ("exact",))),
    **dict.fromkeys(("and", "xor", "urem", "srem", *EXTREMES, *SATURATING), ((),)),
    "or": ((), ("disjoint",)),
}
DECLARATIONS = [
    "declare void @may_exit()",
    "declare void @print() willreturn nounwind",
    "declare iN @read() willreturn nounwind",
    "declare void @ponder() memory(read)",
    "declare void @use(iN noundef) willreturn nounwind memory(none)",
    "!0 = distinct !{!0, !1}",
    '!1 = !{!"llvm.loop.mustprogress"}',
]
ATTRIBUTES = ("", "", "", "", "mustprogress", "mustprogress", "willreturn", "willreturn nounwind")
ADDRESS_FLAGS = ((), ("inbounds",), ("inbounds",), ("nusw",), ("nuw",), ("inbounds", "nuw"))
CELLS, TABLE = 2, (1, 3, 0, 2, 1)
ARRAYS = [
    f"@cells = external global [{CELLS} x iN]",
    f"@table = constant [{len(TABLE)} x iN] [{', '.join(f'iN {each}' for each in TABLE)}]",
]
# `{t}` is a stem for temporary names, and the last line gives the result.
TO_POINTER = "{t}.p = inttoptr iN {a} to ptr\n"
ELEMENT = "{t}.i = zext iN {a} to i64\n{t}.p = getelementptr inbounds iN, ptr @%s, i64 {t}.i\n"
OFFSET = TO_POINTER + "{t}.q = getelementptr{flags} [%d x i8], ptr {t}.p, iN {b}\nptrtoint ptr {t}.q to iN"
SPELLINGS = {
    "select": "select i1 {a}, iN {b}, iN {c}",
    "both": "select i1 {a}, i1 {b}, i1 false",
    "freeze": "freeze iN {a}",
    "abs": "call iN @llvm.abs.iN(iN {a}, i1 true)",
    "zext": "{t}.low = trunc{flags} iN {a} to i1\nzext i1 {t}.low to iN",
    "sext": "{t}.low = trunc{flags} iN {a} to i1\nsext i1 {t}.low to iN",
    "assume": "call void @llvm.assume(i1 {a})",
    "guard": 'call void (i1, ...) @llvm.experimental.guard(i1 {a}) [ "deopt"() ]',
    "may_exit": "call void @may_exit()",
    "ponder": "call void @ponder()",
    "print": "call void @print()",
    "emit": "call void @emit(iN {a})",
    "use": "call void @use(iN {a})",
    "read": "call iN @read()",
    "read_bit": "call{flags} range(iN 0, 2) iN @read()",
    "offset": OFFSET % 1,
    "offset2": OFFSET % 2,
    "load": TO_POINTER + "load{flags} iN, ptr {t}.p",
    "store": TO_POINTER + "store{flags} iN {b}, ptr {t}.p",
    "look_up": ELEMENT % "table" + "load iN, ptr {t}.p",
    "load_cell": ELEMENT % "cells" + "load iN, ptr {t}.p",
    "store_cell": ELEMENT % "cells" + "store iN {b}, ptr {t}.p",
    "ret": "ret void",
    "unreachable": "unreachable",
}


@dataclass
class Instruction:
    """An operand is a name or a literal. `labels` are a phi's sources, or a terminator's targets."""

    op: str
    operands: list = field(default_factory=list)
    name: str | None = None
    flags: tuple = ()
    labels: list = field(default_factory=list)

    def lines(self, stem):
        op, labels = self.op, self.labels
        a, b, c = [*self.operands, None, None, None][:3]
        flags = "".join(f" {flag}" for flag in self.flags)
        if op == "phi":
            text = "phi iN " + ", ".join(f"[ {v}, {label} ]" for v, label in zip(self.operands, labels))
        elif op == "br":
            text = "br " + f"i1 {a}, " * (a is not None) + ", ".join(f"label {each}" for each in labels)
            text += ", !llvm.loop !0" * bool(self.flags)
        elif op == "switch":
            text = f"switch iN {a}, label {labels[0]} [ iN 0, label {labels[1]} iN -1, label {labels[2]} ]"
        elif op in PREDICATES:
            text = f"icmp{flags} {op} iN {a}, {b}"
        elif op in EXTREMES or op in SATURATING:
            text = f"call iN @llvm.{op}.iN(iN {a}, iN {b})"
        else:
            spelling = SPELLINGS.get(op, op + "{flags} iN {a}, {b}")
            text = spelling.format(a=a, b=b, c=c, flags=flags, t=stem)
        *before, last = text.split("\n")
        return [*before, f"{self.name} = {last}" if self.name else last]


@dataclass
class Block:
    """`known` lists the values and loop headers that dominate the block's start, earliest first."""

    label: str
    known: list
    instructions: list = field(default_factory=list)


@dataclass
class Loop:
    """`recurrences` holds each phi's start and step, and `tests` each exit's block and operands."""

    header: str
    invariants: list
    recurrences: dict = field(default_factory=dict)
    tests: list = field(default_factory=list)
    leaving: list = field(default_factory=list)
    blocks: set = field(default_factory=set)
    must_progress: bool = False


class Function:
    """`memory` is "arrays", or "pointers" that are as wide as the integers, or `None`. One that `is_wide`
    has a single argument and more literals, for a width of 4 or 5."""

    def __init__(self, random, memory=None, is_nested=False, is_wide=False):
        self._random, self.memory, self._is_nested, self._is_wide = random, memory, is_nested, is_wide
        self.blocks, self.loops, self.definitions = {}, {}, {}
        self._open, self._cycles, self._serial = [], 0, 0
        self._generate()
        self._emit("ret")
        for loop in self.loops.values():
            self._find_blocks(loop)

    def _generate(self):
        """`arguments` says of each whether it is `noundef`."""
        names = ["%a", "%b"][: 1 if self._is_wide else self._random.choice((1, 2, 2))]
        self.arguments = {name: self._chance(0.3) for name in names}
        self.attribute = self._random.choice(ATTRIBUTES)
        self._enter("%entry", self.arguments)
        self._statements(0, 2)
        self._loop()
        self._statements(0, 2)

    def can_state(self, claim):
        return True

    def __str__(self):
        arguments = ", ".join(f"iN {'noundef ' * sure}{name}" for name, sure in self.arguments.items())
        lines = {"arrays": ARRAYS, "pointers": ['target datalayout = "p:N:8"'], None: []}[self.memory]
        lines = [*lines, *DECLARATIONS, f"define void @f({arguments}) {self.attribute} {{"]
        for block in self.blocks.values():
            lines.append(f"{block.label[1:]}:")
            for i, instruction in enumerate(block.instructions):
                lines += [f"  {line}" for line in instruction.lines(f"{block.label}.{i}")]
        return "\n".join(f"  {line}" for line in [*lines, "}"])

    def _find_blocks(self, loop):
        loop.blocks = {loop.header}
        stack = self.blocks[loop.header].instructions[0].labels[1:]
        while stack:
            label = stack.pop()
            if label not in loop.blocks:
                loop.blocks.add(label)
                stack += [b.label for b in self.blocks.values() if label in b.instructions[-1].labels]

    def _chance(self, probability):
        return self._random.random() < probability

    def _label(self, stem):
        self._cycles += stem in ("loop", "tangle")
        self._serial += 1
        return f"%{stem}{self._serial}"

    def _enter(self, label, known=None):
        self._known = list(self._known if known is None else known)
        self._block = self.blocks[label] = Block(label, list(self._known))

    def _emit(self, op, *operands, flags=(), labels=()):
        instruction = Instruction(op, list(operands), None, flags, list(labels))
        self._block.instructions.append(instruction)
        return instruction

    def _define(self, op, *operands, flags=(), labels=()):
        instruction = self._emit(op, *operands, flags=flags, labels=labels)
        is_condition = op in PREDICATES or op == "both"
        instruction.name = self._label("c" if is_condition else "v")
        self.definitions[instruction.name] = (self._block, instruction)
        self._known += [] if is_condition else [instruction.name]
        return instruction.name

    def _values(self):
        return [name for name in self._known if name not in self.loops]

    def _variable(self):
        values = self._values()
        return self._random.choice(values[-3:] if self._chance(0.5) else values)

    def _operand(self, pool=None, literal=0.45):
        if self._chance(literal):
            is_large = self._is_wide and self._chance(0.5)
            return self._random.randint(-8, 15) if is_large else self._random.choice(LITERALS)
        return self._random.choice(pool or self._values())

    def _condition(self, left=None, right=None):
        left, right = left or self._variable(), self._operand() if right is None else right
        flags = ("samesign",) * self._chance(0.05)
        condition = self._define(self._random.choice([*PREDICATES, "ne", "ult"]), left, right, flags=flags)
        return self._define("both", condition, self._condition()) if self._chance(0.08) else condition

    def _statements(self, least, most):
        kinds = [self._arithmetic] * 5 + [self._call] * 3 + [self._guard] * 2
        kinds += [self._assume, self._select, self._freeze, self._exit, self._unary]
        kinds += {"arrays": [self._array] * 9, "pointers": [self._pointer] * 7, None: []}[self.memory]
        for _ in range(self._random.randint(least, most)):
            has_room = len(self.blocks) < 9
            more = [self._diamond, self._diamond, self._switch] * has_room
            more += [self._loop, self._loop, self._tangle] * (has_room and self._cycles < 2)
            self._random.choice(kinds + more)()

    def _arithmetic(self):
        op = self._random.choice([*OPERATIONS, "add", "add", "sub", "udiv"])
        operands = [self._variable(), self._operand()]
        self._random.shuffle(operands)
        if op[1:] in ("div", "rem") and operands[1] == 0:
            operands.reverse()
        return self._define(op, *operands, flags=self._random.choice(OPERATIONS[op]))

    def _call(self):
        match self._random.choice(("may_exit", "may_exit", "ponder", "print", "read", "read_bit", "use")):
            case "read":
                self._define("read")
            case "read_bit":
                self._define("read_bit", flags=("noundef",) * self._chance(0.5))
            case "use":
                self._emit("use", self._variable())
            case callee:
                self._emit(callee)

    def _unary(self):
        op = self._random.choice(("abs", "zext", "sext"))
        self._define(op, self._variable(), flags=() if op == "abs" else self._random.choice(WRAP_FLAGS))

    def _array(self):
        op = self._random.choice(("look_up", "load_cell", "store_cell"))
        index = self._random.randrange(CELLS) if op != "look_up" and self._chance(0.6) else self._variable()
        if op == "store_cell":
            self._emit(op, index, self._operand(literal=0.2))
        else:
            self._define(op, index)

    def _pointer(self):
        op, flags = self._random.choice(("load", "store", "offset")), ("volatile",) * self._chance(0.25)
        if op == "load":
            self._define(op, self._variable(), flags=flags)
        elif op == "store":
            self._emit(op, self._variable(), self._operand(), flags=flags)
        else:
            self._offset(self._variable(), self._operand())

    def _offset(self, base, index):
        op = self._random.choice(("offset", "offset", "offset2"))
        return self._define(op, base, index, flags=self._random.choice(ADDRESS_FLAGS))

    def _assume(self):
        self._emit(self._random.choice(("assume", "assume", "guard")), self._condition())

    def _select(self):
        self._define("select", self._condition(), self._operand(), self._operand())

    def _freeze(self):
        self._define("freeze", self._variable())

    def _branch(self, condition, away):
        """Go to `away`, or carry on in a new block."""
        labels = [self._label("next"), away]
        self._emit("br", condition, labels=labels if self._chance(0.7) else labels[::-1])
        self._enter(labels[0])

    def _guard(self):
        away = self._label("quit")
        self._branch(self._condition(), away)
        self.blocks[away] = Block(away, [], [Instruction(self._random.choice(("ret", "ret", "unreachable")))])

    def _edge(self):
        return self._block.label, list(self._known), self._operand(literal=0.2)

    def _join(self, label, edges):
        sources, knowns, values = zip(*edges)
        self._enter(label, [name for name in knowns[0] if all(name in known for known in knowns)])
        self._define("phi", *values, labels=sources)

    def _arms(self, op, operand, count):
        labels, join, known, edges = (
            [self._label("arm") for _ in range(count)],
            self._label("join"),
            self._known,
            [],
        )
        self._emit(op, operand, labels=labels)
        for label in labels:
            self._enter(label, known)
            self._statements(0, 1)
            edges.append(self._edge())
            self._emit("br", labels=[join])
        self._join(join, edges)

    def _diamond(self):
        self._arms("br", self._condition(), 2)

    def _switch(self):
        self._arms("switch", self._variable(), 3)

    def _tangle(self):
        """A cycle with two ways in."""
        labels, out = [self._label("tangle"), self._label("tangle")], self._label("out")
        self._emit("br", self._condition(), labels=labels)
        source, known, start = self._edge()
        phis, edges = [], []
        for label, other in (labels, labels[::-1]):
            self._enter(label, known)
            phis.append(self.definitions[self._define("phi", start, labels=[source])][1])
            if self._chance(0.3):
                self._call()
            edges.append((label, list(self._known), self._step(phis[-1].name, self._operand(literal=0.8))))
            self._emit("br", self._condition(edges[-1][2]), labels=[other, out])
        for phi, (label, _, value) in zip(phis, edges[::-1]):
            phi.operands.append(value)
            phi.labels.append(label)
        self._join(out, edges)

    def _step(self, phi, step):
        if self.memory == "pointers" and self._chance(0.6):
            return self._offset(phi, step)
        op = self._random.choice(["add"] * 12 + ["sub", "sub", "mul", "lshr", "shl", "xor"])
        if self._chance(0.1):
            phi = self._define("add", phi, self._operand(literal=0.8), flags=self._random.choice(WRAP_FLAGS))
        return self._define(op, phi, step, flags=self._random.choice(OPERATIONS[op]))

    def _exit(self, loop=None, tested=None):
        if self._open:
            loop = loop or self._random.choice(self._open)
            tested, bound = tested or self._variable(), self._operand(loop.invariants, 0.3)
            condition = self._condition(tested, bound)
            loop.tests.append((self._block.label, tested, bound))
            loop.leaving.append(self._edge())
            self._branch(condition, f"{loop.header}.exit")

    def _loop(self):
        header, preheader = self._label("loop"), self._block.label
        loop = self.loops[header] = Loop(header, self._values())
        self._emit("br", labels=[header])
        self._enter(header, [*self._known, header])
        self._open.append(loop)
        for _ in range(self._random.choice((1, 1, 2, 2, 3))):
            start = self._operand(loop.invariants, 0.6)
            steps = loop.invariants + list(loop.recurrences)
            step = self._operand(steps, 0.7) or 1
            loop.recurrences[self._define("phi", start, labels=[preheader])] = (start, step)
        phis, test_first = list(loop.recurrences), self._chance(0.5)
        self._statements(0, 1)
        if test_first:
            self._exit(loop, self._random.choice(phis))
            self._statements(0, 1)
        if self._is_nested and self._cycles < 2:
            self._loop()
        for latch in reversed(range(1 + self._chance(0.1))):
            nexts = [self._step(phi, step) for phi, (_, step) in loop.recurrences.items()]
            if not test_first or self._chance(0.25):
                self._exit(loop, self._random.choice(nexts + phis))
            self._statements(0, 1)
            condition = self._condition() if latch else None
            for phi, value in zip(phis, nexts):
                self.definitions[phi][1].operands.append(value if self._chance(0.93) else self._operand())
                self.definitions[phi][1].labels.append(self._block.label)
            if latch:
                self._branch(condition, header)
        has_one_latch = len(self.definitions[phis[0]][1].labels) == 2
        loop.must_progress = has_one_latch and self._chance(0.2)
        self._emit("br", labels=[header], flags=("mustprogress",) * loop.must_progress)
        self._open.pop()
        self._join(f"{header}.exit", loop.leaving)
