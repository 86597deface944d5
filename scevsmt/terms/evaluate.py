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
    done = dict(values)
    for part in postorder((term,), done):
        args = [done[arg] for arg in part.args]
        if not args:
            done[part] = (part.data.low or 0) if part.op in ("var", "flag") else part.data
        elif part.op == "sum":
            done[part] = sum([arg * c for arg, c in zip(args, part.data)])
        elif part.op in ("and", "or"):
            done[part] = all(args) if part.op == "and" else any(args)
        else:
            done[part] = FUNCTIONS[part.op](*args)
    return done[term]
