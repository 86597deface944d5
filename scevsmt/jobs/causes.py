"""Group a function's failed claims by the one that they most likely follow from."""

from dataclasses import replace

from ..llvm.claims import Printed
from ..results import Result
from ..scev.expr import Expr

# A false count or flag spreads to ranges and values, not the other way round.
_DEPTH = (
    "exact-count",
    "exit-count",
    "symbolic-max",
    "max-count",
    "predicated-count",
    "trip-multiple",
    "flag",
    "value",
)


def _topics(claim: Printed) -> set[Expr | str]:
    """The loops and the compound expressions that a claim is about."""
    parts = [part for reading in claim.readings[:1] for part in reading.walk()]
    topics: set[Expr | str] = {part.without_flags() for part in parts if part.args and not part.is_condition}
    return topics | {part.data for part in parts if part.op == "rec"} | {claim.subject}


def _root(claim: Printed) -> Expr | str:
    return claim.readings[0].args[0].without_flags() if claim.kind == "flag" else claim.subject


def with_causes(results: list[Result], claims: list[Printed]) -> list[Result]:
    """Each failed result gets as its `cause` the kind, subject and text of the first in its group."""

    def depth(i: int) -> tuple[object, ...]:
        kind = claims[i].kind
        return (
            results[i].verdict != "refuted",
            _DEPTH.index(kind) if kind in _DEPTH else len(_DEPTH),
            len(claims[i].text),
        )

    roots: dict[Expr | str, str] = {}
    grouped = list(results)
    for i in sorted((i for i, result in enumerate(results) if result.counterexample), key=depth):
        topics = _topics(claims[i])
        cause = next((name for root, name in roots.items() if root in topics), None) or results[i].title
        roots.setdefault(_root(claims[i]), cause)
        grouped[i] = replace(results[i], cause=cause)
    return grouped
