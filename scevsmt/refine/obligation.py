"""One of the small claims that a refinement is split into."""

from dataclasses import dataclass
from typing import NamedTuple

from ..ir.function import Instruction
from ..scev.expr import Expr


class Place(NamedTuple):
    """The end of one stretch of a block, or with `successor` an edge."""

    block: str
    stretch: int
    successor: str | None = None


@dataclass(frozen=True)
class Obligation:
    """`statement` holds whenever a run comes to `place`. With `ends`, that loop ends if `statement` holds.

    `about` is in the changed function. If `guess` is set, the obligation only supports a guess about that
    value or loop, and a proof may do without it.
    """

    place: Place
    statement: Expr
    about: Instruction
    guess: str | None = None
    ends: str | None = None
