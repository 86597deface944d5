"""Loop dispositions, which describe an expression's shape."""

from ..ir.flow import Loop
from .expr import Expr
from .scope import Scopes


def has_disposition(disposition: str, expr: Expr, loop: Loop, scopes: Scopes) -> bool:
    """Whether all that changes during one activation of the loop is what the disposition allows."""
    for part in expr.walk():
        if part.op == "name" and scopes.function.definitions[part.data].block in loop.blocks:
            return False
        if part.op in ("rec", "iteration") and part.data in loop.blocks:
            is_own = part.data == loop.header
            if disposition != ("computable" if is_own else "uniform"):
                return False
    return True
