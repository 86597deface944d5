"""Evaluate terms by turning them into straight-line Python.

The generated source holds only operators, integers and generated names: never text from an input.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .operations import FUNCTIONS, HELPERS, JOINED, SEPARATORS, TEMPLATES
from .term import Term, postorder


class Emitter:
    """Collects the statements that compute terms. `names` holds the source for what is already known."""

    def __init__(
        self,
        names: Mapping[Term, str],
        templates: Mapping[str, str] = TEMPLATES,
        separators: Mapping[str, str] = SEPARATORS,
    ) -> None:
        self.names = dict(names)
        self.lines: list[str] = []
        self._templates, self._separators = templates, separators

    def source(self, term: Term) -> str:
        for part in postorder((term,), self.names):
            if part.op == "truth":
                self.names[part] = str(part.data)
            elif part.op == "const":
                self.names[part] = f"({part.data:#x})"
            else:
                self.names[part] = self.temporary(self._expression(part))
        return self.names[term]

    def temporary(self, expression: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def _expression(self, term: Term) -> str:
        args = [self.names[arg] for arg in term.args]
        if term.op == "sum":
            return " + ".join(arg if c == 1 else f"{c:#x} * {arg}" for arg, c in zip(args, term.data))
        if term.op in JOINED:
            return JOINED[term.op].format(self._separators[term.op].join(args))
        if term.op in ("div", "mod") and term.args[1].op == "const" and term.args[1].data:
            return f"{args[0]} {'//' if term.op == 'div' else '%'} {args[1]}"
        return self._templates[term.op].format(*args)

    def function(self, parameters: str, helpers: Mapping[str, Any] = HELPERS) -> Callable[..., Any]:
        scope = dict(helpers)
        exec("\n ".join([f"def run({parameters}):", *self.lines]), scope)
        run: Callable[..., Any] = scope["run"]
        return run


def compile_term(term: Term, inputs: Sequence[Term]) -> Callable[..., int]:
    """A function from the values of `inputs`, in order, to the value of `term`."""
    emitter = Emitter({variable: f"x{i}" for i, variable in enumerate(inputs)})
    emitter.lines.append(f"return {emitter.source(term)}")
    return emitter.function(", ".join(f"x{i}" for i in range(len(inputs))))


def evaluate(term: Term, values: Mapping[Term, int]) -> int:
    """The value of `term`, once. A variable without a value takes its lowest."""
    return _value(term, dict(values))


def _value(term: Term, done: dict[Term, int]) -> int:
    value = done.get(term)
    if value is None:
        op = term.op
        if not term.args:
            value = (term.data.low or 0) if op in ("var", "flag") else term.data
        elif op in ("and", "or"):
            value = op == "and"
            for arg in term.args:
                if bool(_value(arg, done)) is not value:
                    value = not value
                    break
        elif op == "sum":
            value = sum([_value(arg, done) * c for arg, c in zip(term.args, term.data)])
        else:
            value = FUNCTIONS[op](*[_value(arg, done) for arg in term.args])
        done[term] = value
    return value
