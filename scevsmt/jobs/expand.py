"""`expand`: IR that computes an expression at a point of a function, or the reason that it is unsafe."""

import os
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from ..expand.expansion import Expansion, expand_at
from ..ir.function import Function
from ..ir.globals import read_global
from ..ir.module import Module
from ..ir.reader import read_function
from ..ir.spelling import unescaped
from ..ir.widths import Width, type_name
from ..llvm.modules import load_module
from ..prove.setting import Setting
from ..results import Result
from ..scev.claims import Claim, Problem
from ..scev.expr import Expr, fail_at
from ..scev.notation import Notation
from ..scev.typing import Typer
from ..scev.width_cases import WidthCase
from ..solve.ladder import Solver
from ..source import InputError, Line
from .guarding import finished
from .options import DEFAULT_TIMEOUT, Options
from .outcome import decide_in_time, result_of
from .strip_debug import for_printing
from .workers import run_task, unit_of_work


def _spelled(wanted: str, names: list[str], what: str, file: str) -> str:
    """The IR's spelling of a name, which may be given without its sigil or its quotes."""
    for name in names:
        if wanted in (name, name[1:], unescaped(name), name[0] + unescaped(name)):
            return name
    close = get_close_matches(wanted, names, 1)
    hint = f"did you mean {close[0]}?" if close else f"there are: {', '.join(names[:8]) or 'none'}"
    raise InputError(f"no {what} is named {wanted}; {hint}", file)


def _literal_width(expr: Expr, function: Function) -> Width:
    """For an expression with no typed leaf: the width of the phis that it resembles, or of the arguments."""
    recurrences = [part for part in expr.walk() if part.op == "rec" and part.data in function.blocks]
    phis = [(phi, part) for part in recurrences for phi in function.blocks[part.data].phis]
    alike = [phi for phi, part in phis if any(each.value == part.args[0].data for each in phi.operands)]
    arguments = [each for each in function.instructions() if each.op == "argument"]
    for values in (alike, [phi for phi, _ in phis], arguments):
        widths = list(dict.fromkeys(each.width for each in values if each.width and not each.is_pointer))
        if widths[1:]:
            options = " or ".join(map(type_name, widths))
            fail_at(
                expr, f"this could be {options}: give a literal its type, as in `{type_name(widths[0])} 0`"
            )
        if widths:
            return widths[0]
    return 64


def _with_globals(function: Function, module: Module, expr: Expr) -> Function:
    """The function, with the address of each global that only the expression uses."""
    names = [part.data for part in expr.walk() if part.op == "name" and part.data not in function.definitions]
    width = module.layout.pointer(0).width
    assert isinstance(width, int)
    addresses = [
        read_global(module, name, width) for name in names if name[0] == "@" and name in module.entities
    ]
    # An alias would need its target too.
    addresses = [address for address in addresses if not address.operands]
    function.blocks[function.entry].instructions[:0] = addresses
    return replace(function, prologue_size=function.prologue_size + len(addresses))


def _read_expression(text: str, module: Module, name: str) -> tuple[Expr, Function]:
    """The typed expression, and the function with each global that the expression names."""
    notation = Notation(Line(text, "<expression>", 1))
    expr = notation.expression()
    notation.tokens.expect_end()
    function = _with_globals(read_function(module, name), module, expr)
    typed = Typer(function, lambda part: _literal_width(part, function))(expr)
    for part in typed.walk():
        if part.op == "width" or (part.width is not None and not isinstance(part.width, int)):
            fail_at(part, "expected a concrete type, such as `i32`")
    return typed, function


def expand_expression(
    path: str | os.PathLike[str],
    expression: str,
    *,
    at: str,
    function: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Expansion:
    """Compute `expression` before the terminator of the block `at`, or before the instruction `at`.
    `function` may be left out if the file defines only one. Raises `InputError` on bad input."""
    file, timeout = os.fspath(path), Options(timeout=timeout).timeout
    expansion = run_task(partial(_expand, file, expression, at, function, timeout), file)
    if finished(expansion.results) != expansion.results:
        raise KeyboardInterrupt
    return expansion


def _expand(file: str, expression: str, at: str, function: str | None, timeout: float) -> Expansion:
    loaded = load_module(Path(file))
    names = list(loaded.module.bodies)
    if function is None and len(names) != 1:
        raise InputError(f"it defines {len(names)} functions, so name one with --function", file)
    name = names[0] if function is None else _spelled(function, names, "function with a body", file)
    settings: dict[Function, Setting] = {}

    def decide(subject: Function, claim: Claim) -> Result:
        if subject not in settings:
            settings[subject] = Setting(Problem(subject), Solver(), [WidthCase()])
        decision, seconds = decide_in_time(settings[subject], claim, timeout)
        return result_of(file, unescaped(name), claim, decision, seconds, settings[subject])

    with unit_of_work():
        expr, original = _read_expression(expression, loaded.module, name)
        places = [*original.blocks, *original.definitions]
        statement = Expr("expandable", (expr,), _spelled(at, places, f"block or instruction of {name}", file))
        expansion = expand_at(loaded.text, loaded.module, original, statement, decide)
    return expansion if expansion.ir is None else replace(expansion, ir=for_printing(expansion.ir, file))
