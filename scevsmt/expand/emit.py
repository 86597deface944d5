"""Write the instructions that compute an expression. They carry no flags until one is proved."""

from ..ir.flow import Loop
from ..scev.expr import CASTS, LIMITS, Expr, fail_at
from ..scev.printing import show
from ..scev.scope import Point, Scopes
from ..semantics.arithmetic import EXTREMES
from ..semantics.expansion import absence, hazards, must_lead_its_block
from .editing import Added, Editor, Typed

_PLAIN = frozenset({"sub", "shl", "lshr", "ashr", "and", "or", "xor"})
_KEEPS_LEFT = {"umin": "ult", "umax": "ugt", "smin": "slt", "smax": "sgt"}


def bits(expr: Expr) -> int:
    assert isinstance(expr.width, int)
    return expr.width


def literal(value: int, width: int) -> Typed:
    half = 1 << width - 1
    signed = (value + half) % (2 * half) - half
    return Typed(f"i{width}", str(bool(signed)).lower() if width == 1 else str(signed))


def harmless_division(editor: Editor, name: str, op: str, left: Typed, right: Typed) -> list[tuple[str, str]]:
    """Names and instructions that divide as `op` does, but by something else than zero or poison."""
    frozen, divisor = editor.fresh("frozen"), editor.fresh("divisor")
    return [
        (frozen, f"freeze {right}"),
        (divisor, editor.intrinsic("umax", right.type, Typed(right.type, frozen), Typed(right.type, "1"))),
        (name, f"{op} {left}, {divisor}"),
    ]


class Emitter:
    def __init__(self, editor: Editor, scopes: Scopes) -> None:
        self.editor, self._scopes = editor, scopes
        # The recurrence that each phi stands for.
        self.phis: dict[str, Expr] = {}
        self._done: dict[tuple[Expr, Point, bool], Typed] = {}

    def value(self, expr: Expr, point: Point, lazy: bool = False) -> Typed:
        """With `lazy`, the result may go unused, so computing it must not trap."""
        key = (expr, point, lazy and bool(hazards(expr)))
        if key not in self._done:
            self._done[key] = self._value(*key)
        return self._done[key]

    def integer(self, expr: Expr, point: Point, lazy: bool = False) -> Typed:
        return self._as_integer(self.value(expr, point, lazy), bits(expr), point)

    def _add(self, point: Point, stem: str, type: str, text: str) -> Typed:
        return Typed(type, self.editor.add(point, stem, text))

    def _as_integer(self, value: Typed, width: int, point: Point) -> Typed:
        if not value.is_pointer:
            return value
        return self._add(point, "address", f"i{width}", f"ptrtoint {value} to i{width}")

    def _binary(
        self, op: str, left: Typed, right: Typed, point: Point, flags: frozenset[str] = frozenset()
    ) -> Typed:
        if left.is_pointer:
            return self._add(point, "pointer", left.type, f"getelementptr i8, {left}, {right}")
        result = self._add(point, op, left.type, f"{op} {left}, {right.value}")
        self.editor.added[-1].wishes = flags & {"nuw", "nsw"}
        return result

    def _freeze(self, value: Typed, point: Point) -> Typed:
        if value.value.lstrip("-").isdigit():
            return value
        return self._add(point, "frozen", value.type, f"freeze {value}")

    def _value(self, expr: Expr, point: Point, lazy: bool) -> Typed:
        op, width = expr.op, bits(expr)
        kind = f"i{width}"
        if op == "name":
            return Typed(self.editor.type_of(expr.data), expr.data)
        if op == "const":
            return literal(expr.data, width)
        if op in LIMITS:
            return literal({"UMAX": -1, "SMAX": (1 << width - 1) - 1, "SMIN": 1 << width - 1}[op], width)
        if op in ("poison", "undef"):
            return Typed(kind, op)
        if op == "vscale":
            return self._add(point, "vscale", kind, self.editor.intrinsic("vscale", kind))
        if op in CASTS:
            return self._cast(expr, point, lazy)
        if op == "rec":
            return self._recurrence(expr, point, lazy)
        if op in ("udiv", "urem"):
            return self._division(expr, point, lazy)
        if op in EXTREMES or op == "umin_seq":
            return self._extreme(expr, point, lazy)
        if op == "add":
            return self._sum(expr, point, lazy)
        if op != "mul" and op not in _PLAIN:
            fail_at(expr, f"ScalarEvolution has no expression like {show(expr)}, and it cannot be expanded")
        args = sorted(expr.args, key=lambda arg: arg.op == "const") if op == "mul" else expr.args
        result, *rest = (self.integer(arg, point, lazy) for arg in args)
        for operand in rest:
            result = self._binary(op, result, operand, point, expr.flags)
        return result

    def _cast(self, expr: Expr, point: Point, lazy: bool) -> Typed:
        operand, source, target = self.integer(expr.args[0], point, lazy), bits(expr.args[0]), bits(expr)
        if expr.op in ("zext", "sext", "trunc"):
            op = expr.op
            if source == target or (op == "trunc") != (source > target):
                way = "narrow" if op == "trunc" else "widen"
                fail_at(expr, f"`{op}` must {way}, but goes from i{source} to i{target}")
        elif source == target:
            return operand
        else:
            op = "trunc" if source > target else "zext"
        return self._add(point, op, f"i{target}", f"{op} {operand} to i{target}")

    def _sum(self, expr: Expr, point: Point, lazy: bool) -> Typed:
        terms = [self.value(arg, point, lazy) for arg in sorted(expr.args, key=lambda arg: arg.op == "const")]
        pointers = [term for term in terms if term.is_pointer]
        base = pointers[0] if len(pointers) == 1 else None
        total, *rest = (self._as_integer(term, bits(expr), point) for term in terms if term != base)
        for term in rest:
            total = self._binary("add", total, term, point, expr.flags)
        return self._binary("add", base, total, point) if base else total

    def _division(self, expr: Expr, point: Point, lazy: bool) -> Typed:
        left, right = (self.integer(arg, point, lazy) for arg in expr.args)
        constant = expr.args[1].data % (1 << bits(expr)) if expr.args[1].op == "const" else 0
        if expr.op == "udiv" and constant.bit_count() == 1:
            return self._binary("lshr", left, literal(constant.bit_length() - 1, bits(expr)), point)
        if lazy and not constant:
            steps = harmless_division(self.editor, self.editor.fresh(expr.op), expr.op, left, right)
            self.editor.added += [Added(point, *step) for step in steps]
            result, right = Typed(left.type, steps[-1][0]), Typed(right.type, steps[-2][0])
        else:
            result = self._binary(expr.op, left, right, point)
        if not constant:
            self.editor.added[-1].division = (expr.op, left, right)
        return result

    def _extreme(self, expr: Expr, point: Point, lazy: bool) -> Typed:
        op, in_order = expr.op.removesuffix("_seq"), expr.op == "umin_seq"
        operands = [self.value(arg, point, lazy or (in_order and i > 0)) for i, arg in enumerate(expr.args)]
        if len({operand.type for operand in operands}) > 1:
            operands = [self._as_integer(operand, bits(expr), point) for operand in operands]
        best, *rest = operands
        kind = best.type
        for other in rest:
            other = self._freeze(other, point) if in_order else other
            if best.is_pointer:
                keeps = self._add(point, "keeps", "i1", f"icmp {_KEEPS_LEFT[op]} {best}, {other.value}")
                best = self._add(point, op, kind, f"select {keeps}, {best}, {other}")
            else:
                best = self._add(point, op, kind, self.editor.intrinsic(op, kind, best, other))
        return best

    def _recurrence(self, expr: Expr, point: Point, lazy: bool) -> Typed:
        flow, blocks = self._scopes.flow, self._scopes.function.blocks
        loop = flow.loops[expr.data]
        # The header's immediate dominator serves as a preheader, even where the loop has none.
        above = self.editor.end_of(flow.parent[loop.header])
        if all(arg.op == "const" for arg in expr.args) or not (
            any(
                part.args[-1].op != "const" or not part.args[-1].data % (1 << bits(part))
                for part in hazards(expr)
            )
            or any(absence(arg, above, self._scopes) for arg in expr.args)
            or must_lead_its_block(blocks[above.block].terminator)
        ):
            if (expr, above, False) not in self._done:
                self._done[expr, above, False] = self._phis(expr, loop, above)
            return self._done[expr, above, False]
        # A division may be safe only here, so the operands stay here: the sum of each times (k choose i).
        total = self.value(expr.args[0], point, lazy)
        zero, one = (Expr("const", data=value, width=expr.width) for value in (0, 1))
        for i, operand in enumerate(expr.args[1:], 1):
            binomial = self.value(Expr("rec", (*[zero] * i, one), expr.data, expr.width), point)
            # An operand that is poison must not spoil the iterations before its first use.
            step = self._freeze(self.integer(operand, point, lazy), point)
            total = self._binary("add", total, self._binary("mul", binomial, step, point), point)
        return total

    def _phis(self, expr: Expr, loop: Loop, above: Point) -> Typed:
        """One phi for each operand but the last, which steps by the next."""
        blocks, editor = self._scopes.function.blocks, self.editor
        sources = [label for label in blocks for to in blocks[label].terminator.labels if to == loop.header]
        below = editor.end_of(loop.header if loop.latches[1:] else loop.latches[0])
        *starts, step = [
            self.value(expr.args[0], above),
            *[self.integer(arg, above) for arg in expr.args[1:]],
        ]
        for i, start in reversed(list(enumerate(starts))):
            phi = Typed(start.type, editor.fresh("rec"))
            following = self._binary("add", phi, step, below, frozenset() if i else expr.flags)
            incoming = [
                f"[ {(following if each in loop.blocks else start).value}, {each} ]" for each in sources
            ]
            editor.added.append(
                Added(Point(loop.header, 0), phi.value, f"phi {phi.type} {', '.join(incoming)}")
            )
            self.phis[phi.value], step = expr.without_flags().with_args(expr.without_flags().args[i:]), phi
        return step
