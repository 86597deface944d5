"""Which object a pointer comes from. Two pointers with one address still differ if their objects do."""

from ..ir.function import Function, Operand

MAX_STEPS = 2000


def have_one_object(one: Operand, other: Operand, function: Function) -> bool:
    walk = _Walk(function)
    return walk.root(one.value) == walk.root(other.value)


class _Walk:
    def __init__(self, function: Function) -> None:
        self._function, self._steps = function, 0
        self._open: set[str | int] = set()

    def root(self, value: str | int) -> str | int:
        """The value that all others on the way are offsets from."""
        source = self._function.definitions.get(str(value))
        self._steps += 1
        if source is None or value in self._open or self._steps > MAX_STEPS:
            return value
        if source.op in ("getelementptr", "bitcast"):
            return self.root(source.operands[0].value)
        if source.op not in ("phi", "select"):
            return value
        self._open.add(value)
        roots = {self.root(each.value) for each in source.operands[source.op == "select" :]} - {value}
        self._open.remove(value)
        return roots.pop() if len(roots) == 1 else value
