"""Run tasks here, or in worker processes that can be killed."""

import gc
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from ..terms.term import forget_terms
from .options import Options

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# Values and expressions are walked recursively, and a function can chain thousands of them.
RECURSION_LIMIT = 12_000
GRACE_SECONDS = 20


@dataclass(frozen=True)
class Lost:
    """A task that gave no outcome."""

    reason: str


INTERRUPTED = Lost("interrupted")


@contextmanager
def unit_of_work() -> Iterator[None]:
    """One rule or function. Starting afresh makes its results independent of what ran before it."""
    limit, thresholds, digits = sys.getrecursionlimit(), gc.get_threshold(), sys.get_int_max_str_digits()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    sys.set_int_max_str_digits(100_000)
    gc.set_threshold(200_000, 20, 20)
    forget_terms()
    try:
        yield
    finally:
        forget_terms()
        gc.set_threshold(*thresholds)
        sys.set_int_max_str_digits(digits)
        sys.setrecursionlimit(limit)


def run_tasks(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    options: Options,
    seconds: Callable[[Task], float],
    size: Callable[[Task], int] = lambda _: 0,
) -> list[Outcome | Lost]:
    """One outcome for each task, in order. A local worker is killed after `seconds`. The largest start
    first. Work that needs only one worker is done here. After Ctrl-C, what was finished is kept."""
    outcomes: list[Outcome | Lost] = [INTERRUPTED] * len(tasks)
    workers = min(options.workers, len(tasks))
    if workers > 1 or (options.scheduler and tasks):
        largest_first = sorted(enumerate(tasks), key=lambda pair: -size(pair[1]))
        finished = _in_workers(work, largest_first, replace(options, jobs=workers), seconds)
    else:
        finished = ((i, work(task)) for i, task in enumerate(tasks))
    try:
        for done, (i, outcome) in enumerate(finished, 1):
            outcomes[i] = outcome
            if options.progress is not None:
                options.progress(done, len(tasks))
    except KeyboardInterrupt:
        finished.close()
    return outcomes


def _in_workers(
    work: Callable[[Task], Outcome],
    tasks: Sequence[tuple[int, Task]],
    options: Options,
    seconds: Callable[[Task], float],
) -> Generator[tuple[int, Outcome | Lost], None, None]:
    from concurrent.futures import as_completed

    from .executors import open_executor

    with open_executor(options) as executor:
        futures = {executor.submit(work, task, seconds(task)): i for i, task in tasks}
        for future in as_completed(futures):
            yield futures[future], executor.outcome(future)
