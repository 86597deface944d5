"""Run tasks here, or in worker processes that can be killed."""

import gc
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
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


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Unwinding on the way out stops any `opt` that the worker has started.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


def run_tasks(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    options: Options,
    seconds: Callable[[Task], float],
    size: Callable[[Task], int] = lambda _: 0,
) -> list[Outcome | Lost]:
    """One outcome for each task, in order. A worker is killed after `seconds`. The largest start first.
    Work that needs only one worker is done in this process. After Ctrl-C, what was finished is kept."""
    outcomes: list[Outcome | Lost] = [INTERRUPTED] * len(tasks)
    workers = min(options.workers, len(tasks))
    if workers > 1:
        finished = _in_workers(
            work, sorted(enumerate(tasks), key=lambda pair: -size(pair[1])), workers, seconds
        )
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
    workers: int,
    seconds: Callable[[Task], float],
) -> Generator[tuple[int, Outcome | Lost], None, None]:
    from concurrent.futures import Future, as_completed

    from pebble import CONSTS, ProcessExpired, ProcessPool

    CONSTS.sleep_unit = 0.005
    pool = ProcessPool(workers, initializer=_leave_interrupts_to_parent)
    try:
        futures: dict[Future[Outcome], int] = {
            pool.schedule(work, [task], timeout=min(seconds(task), 1e6)): i for i, task in tasks
        }
        for future in as_completed(futures):
            try:
                yield futures[future], future.result()
            except TimeoutError:
                yield futures[future], Lost("the time limit passed, and its worker was stopped")
            except ProcessExpired as error:
                yield futures[future], Lost(f"its worker died with status {error.exitcode}")
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()
