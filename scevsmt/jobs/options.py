"""The options that the deciding commands share."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

DEFAULT_TIMEOUT = 60.0
Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Options:
    """`only` holds glob patterns for the names of rules or functions. `timeout` is in seconds for each
    claim. `jobs` defaults to the usable cores. `progress` is called with the work done and the total.
    `scheduler` is the address of a Dask scheduler, whose workers then take the place of local ones.
    `smtlib` is a folder for the queries that verdicts rest on, and with `cross_check` cvc5 decides them
    again. Either gives each result its `evidence`."""

    only: Sequence[str] = ()
    timeout: float = DEFAULT_TIMEOUT
    jobs: int | None = None
    progress: Callable[[int, int], None] | None = field(default=None, compare=False)
    scheduler: str | None = None
    smtlib: Folder | None = None
    cross_check: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.only, str):
            object.__setattr__(self, "only", (self.only,))
        if not self.timeout > 0:
            raise ValueError(f"timeout must be positive, not {self.timeout}")
        if self.jobs is not None and self.jobs < 1:
            raise ValueError(f"jobs must be 1 or more, not {self.jobs}")

    def selects(self, name: str) -> bool:
        return not self.only or any(name == pattern or fnmatchcase(name, pattern) for pattern in self.only)

    @property
    def keeps_evidence(self) -> bool:
        return self.smtlib is not None or self.cross_check

    @property
    def workers(self) -> int:
        return self.jobs or (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        )
