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


@dataclass(frozen=True)
class Lost:
    """A task that gave no outcome."""

    reason: str


INTERRUPTED = Lost("interrupted")


@contextmanager
def unit_of_work() -> Iterator[None]:
    """One rule or function. Starting afresh makes its results independent of what ran before it."""
    limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    gc.set_threshold(200_000, 20, 20)
    forget_terms()
    try:
        yield
    finally:
        forget_terms()
        gc.set_threshold(*thresholds)
        sys.setrecursionlimit(limit)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def run_tasks(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    options: Options,
    seconds: Callable[[Task], float],
    isolate: bool = False,
) -> list[Outcome | Lost]:
    """One outcome for each task, in order. A worker is killed after `seconds`. Unless `isolate` is set,
    work that needs only one worker is done in this process. After Ctrl-C, what was finished is kept."""
    outcomes: list[Outcome | Lost] = [INTERRUPTED] * len(tasks)
    workers = min(options.workers, len(tasks))
    if workers > 1 or (isolate and tasks):
        finished = _in_workers(work, tasks, workers, seconds)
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
    work: Callable[[Task], Outcome], tasks: Sequence[Task], workers: int, seconds: Callable[[Task], float]
) -> Generator[tuple[int, Outcome | Lost], None, None]:
    from concurrent.futures import Future, as_completed

    from pebble import CONSTS, ProcessExpired, ProcessPool

    CONSTS.sleep_unit = 0.005
    pool = ProcessPool(workers, initializer=_leave_interrupts_to_parent)
    try:
        futures: dict[Future[Outcome], int] = {
            pool.schedule(work, [task], timeout=min(seconds(task), 1e6)): i for i, task in enumerate(tasks)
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
