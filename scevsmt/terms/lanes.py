"""Evaluate a term on many inputs at once, in numpy's 64-bit lanes.

The caller must know that every intermediate value has magnitude below `LANE_LIMIT`.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from .evaluate import Emitter
from .operations import HELPERS, SEPARATORS, TEMPLATES
from .term import Term

LANE_LIMIT = 1 << 50

LANE_TEMPLATES = TEMPLATES | {
    "div": "np.where({1} == 0, 0, {0} // np.where({1} == 0, 1, {1}))",
    "mod": "np.where({1} == 0, {0}, {0} % np.where({1} == 0, 1, {1}))",
    "pow2": "np.left_shift(1, np.maximum({0}, 0))",
    "log2": "log2({0})",
    "ctz": "log2({0} & -{0})",
    "ite": "np.where({0}, {1}, {2})",
    "not": "np.logical_not({0})",
}
LANE_HELPERS = HELPERS | {
    "np": np,
    "log2": lambda lanes: np.frexp(np.maximum(lanes, 1))[1].astype(np.int64) - 1,
    "min": lambda *args: reduce(np.minimum, args),
    "max": lambda *args: reduce(np.maximum, args),
}


def compile_lanes(term: Term, inputs: Sequence[Term]) -> Callable[..., Any]:
    """A function from one array for each of `inputs` to the array of the term's values."""
    names = {variable: f"x{i}" for i, variable in enumerate(inputs)}
    emitter = Emitter(names, LANE_TEMPLATES, SEPARATORS | {"and": " & ", "or": " | "})
    emitter.lines.append(f"return {emitter.source(term)}")
    return emitter.function(", ".join(names.values()), LANE_HELPERS)
