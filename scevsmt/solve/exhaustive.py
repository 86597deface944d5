"""Try every value of a formula's variables."""

from itertools import product
from math import factorial, prod

from ..terms.evaluate import compile_term
from ..terms.term import BOOLEAN_OPS, Term, postorder
from .intervals import Intervals, is_bounded

# Below this many evaluated nodes, plain Python is done before numpy is imported.
SCALAR_WORK = 100_000
LANES_A_CHUNK = 1 << 14


class Space:
    """All the values that the variables of a normal formula can take."""

    def __init__(self, formula: Term, intervals: Intervals) -> None:
        self._formula, self._intervals = formula, intervals
        self._nodes = list(postorder((formula,)))
        self._inputs = [term for term in self._nodes if term.op in ("var", "flag")]
        self._ends = [(0, 1) if term.op == "flag" else intervals.of(term) for term in self._inputs]

    def work(self) -> int | None:
        """How many nodes a full search evaluates, if it is finite."""
        if not all(map(is_bounded, self._ends)) or any(
            term.op == "var" and term.data.limit is not None and term.data.limit.op != "const"
            for term in self._inputs
        ):
            return None
        return prod(int(high - low) + 1 for low, high in self._ends) * len(self._nodes)

    def fits_lanes(self) -> bool:
        from ..terms.lanes import LANE_LIMIT

        def largest(term: Term) -> int | float:
            size = max(map(abs, self._intervals.of(term)))
            if term.op == "sum" and size < LANE_LIMIT:
                return max(size, *map(abs, term.data))
            # A binomial is multiplied out before it is divided.
            return size * factorial(term.args[1].data) if term.op == "choose" and size < LANE_LIMIT else size

        return all(largest(term) < LANE_LIMIT for term in self._nodes if term.op not in BOOLEAN_OPS)

    def search(self) -> dict[Term, int] | None:
        holds = compile_term(self._formula, self._inputs)
        for values in product(*[range(int(low), int(high) + 1) for low, high in self._ends]):
            if holds(*values):
                return dict(zip(self._inputs, values))
        return None

    def search_in_lanes(self) -> dict[Term, int] | None:
        import numpy as np

        from ..terms.lanes import compile_lanes

        holds = compile_lanes(self._formula, self._inputs)
        sizes = [int(high - low) + 1 for low, high in self._ends]
        for start in range(0, prod(sizes), LANES_A_CHUNK):
            offsets = np.unravel_index(np.arange(start, min(start + LANES_A_CHUNK, prod(sizes))), sizes)
            lanes = [
                offset.astype(bool) if term.op == "flag" else offset + int(low)
                for term, offset, (low, _) in zip(self._inputs, offsets, self._ends)
            ]
            for hit in np.flatnonzero(holds(*lanes))[:1]:
                return {term: int(lane[hit]) for term, lane in zip(self._inputs, lanes)}
        return None
