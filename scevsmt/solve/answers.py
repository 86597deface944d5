"""What the solver is allowed to spend, and what it gives back."""

from dataclasses import dataclass, field
from enum import IntEnum

from .linear import Model
from .session import Status


class Method(IntEnum):
    """The rungs, cheapest first."""

    NORMALISE = 0
    EXHAUSTIVE = 1
    LINEAR = 2
    NONLINEAR = 3
    BIT_VECTOR = 4

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Budget:
    """Limits that do not depend on the clock. Steps are Z3's resource units; 0 skips that rung."""

    rounds: int
    extensions: int
    linear_steps: int
    nonlinear_steps: int
    bit_vector_steps: int
    evaluations: int
    case_work: int = 0


QUICK = Budget(8, 0, 60_000, 0, 0, 0)
NORMAL = Budget(16, 2, 300_000, 0, 300_000, 3_000, 80_000)
THOROUGH = Budget(120, 4, 1_500_000, 600_000, 6_000_000, 100_000_000, 1_000_000)


@dataclass(frozen=True)
class Answer:
    """`SAT` comes with a model under which the formula was evaluated. With `UNKNOWN`, a model is a guess."""

    status: Status
    method: Method
    model: Model = field(default_factory=dict)
