"""What each operation of a term computes, as a Python expression over its operands.

Every operation is total. A bit-vector of width w is an integer in [0, 2^w).
"""

from collections.abc import Callable
from math import factorial, prod
from typing import Any

MAX_EXPONENT = 1 << 16


def power_of_two(exponent: int) -> int:
    if exponent > MAX_EXPONENT:
        raise OverflowError("exponent too large to evaluate")
    return 1 << max(exponent, 0)


def choose(top: int, bottom: int) -> int:
    """The binomial coefficient as a polynomial in `top`, which may be negative."""
    return prod(top - i for i in range(bottom)) // factorial(bottom)


TEMPLATES = {
    "div": "({0} // {1} if {1} else 0)",
    "mod": "({0} % {1} if {1} else {0})",
    # The residue in [-m/2, m/2). The modulus is a power of two, 2 or more.
    "smod": "(({0} + ({1} >> 1)) % {1} - ({1} >> 1))",
    "pow2": "power_of_two({0})",
    "log2": "(max({0}, 1).bit_length() - 1)",
    "ctz": "(max({0} & -{0}, 1).bit_length() - 1)",
    "choose": "choose({0}, {1})",
    # The third operand is a modulus that both others are below.
    "bitand": "({0} & {1})",
    "bitor": "({0} | {1})",
    "bitxor": "({0} ^ {1})",
    "ite": "({1} if {0} else {2})",
    "le": "({0} <= {1})",
    "eq": "({0} == {1})",
    "fits": "((0 <= {0}) & ({0} < {1}))",
    "sfits": "((-{1} <= 2 * {0}) & (2 * {0} < {1}))",
    "not": "(not {0})",
}
JOINED = {"product": "({})", "and": "({})", "or": "({})", "min": "min({})", "max": "max({})"}
SEPARATORS = {"product": " * ", "and": " and ", "or": " or ", "min": ", ", "max": ", "}
HELPERS: dict[str, Any] = {"power_of_two": power_of_two, "choose": choose}

FUNCTIONS: dict[str, Callable[..., int]] = {
    op: eval(f"lambda a, b=0, c=0: {template.format('a', 'b', 'c')}", HELPERS)
    for op, template in TEMPLATES.items()
} | {"product": lambda *factors: prod(factors), "min": min, "max": max}
