"""Run tasks here, or in worker processes that can be killed."""

import gc
import math
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from operator import call
from typing import Any, Generic, TypeVar

from ..isolation import begin_step, signals_held
from ..source import InputError, deep_recursion
from ..terms.term import forget_terms
from .options import Options

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# How long a task and a claim may overrun their limits, and how long an interrupted task has to wind up.
GRACE_SECONDS, CLAIM_GRACE_SECONDS, WIND_UP_SECONDS = 20, 5, 2
# Each loss runs the task again, so after this many its remaining claims are given up.
MAX_LOSSES = 3

# Without this, work that needs only one worker is done in the caller's process, where nothing can stop it.
ALWAYS_IN_WORKERS = ContextVar("always_in_workers", default=False)


@dataclass(frozen=True)
class Lost:
    """A task, or one claim of it, that gave no outcome."""

    reason: str


INTERRUPTED = Lost("interrupted")


class Outcomes(list[Outcome | Lost]):
    """After Ctrl-C, even a task that has an outcome may have had claims `INTERRUPTED`."""

    interrupted = False


@contextmanager
def unit_of_work() -> Iterator[None]:
    """One rule or function. Starting afresh makes its results independent of what ran before it."""
    thresholds, digits = gc.get_threshold(), sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(100_000)
    gc.set_threshold(200_000, 20, 20)
    forget_terms()
    try:
        with deep_recursion():
            yield
    finally:
        forget_terms()
        gc.set_threshold(*thresholds)
        sys.set_int_max_str_digits(digits)


@dataclass
class Attempt(Generic[Outcome]):
    """One run of a task. Its guarded calls are numbered, and `losses` has those that cost an earlier run
    its worker. Work is deterministic, so this run comes to the same calls in the same order."""

    work: Callable[[], Outcome]
    losses: dict[int, Lost] = field(default_factory=dict)
    interrupted: bool = False
    _step: int = 0
    _avoided: dict[Hashable, Lost] = field(default_factory=dict)

    def __call__(self) -> tuple[Outcome | Lost, bool]:
        """The outcome, and whether Ctrl-C cut it short."""
        token = _ATTEMPT.set(self)
        try:
            return self.work(), self.interrupted
        except KeyboardInterrupt:
            return INTERRUPTED, True
        except MemoryError:
            return Lost("it ran out of memory"), False
        finally:
            _ATTEMPT.reset(token)

    def guard(self, claim: Hashable, seconds: float, work: Callable[[], Task]) -> Task | Lost:
        self._step += 1
        if self.interrupted:
            return INTERRUPTED
        if self.losses:
            if self._step in self.losses:
                self._avoided[claim] = self.losses[self._step]
            if claim in self._avoided:
                return self._avoided[claim]
            if len(self.losses) >= MAX_LOSSES and self._step > max(self.losses):
                return Lost(f"it was not tried, since {MAX_LOSSES} claims before it lost their workers")
        try:
            begin_step(self._step, seconds + CLAIM_GRACE_SECONDS)
            return work()
        except KeyboardInterrupt:
            self.interrupted = True
            return INTERRUPTED
        finally:
            begin_step(0, math.inf)


_ATTEMPT: ContextVar[Attempt[Any] | None] = ContextVar("attempt", default=None)


def guarded(claim: Hashable, seconds: float, work: Callable[[], Outcome]) -> Outcome | Lost:
    """Work on one claim. Within `run_tasks`, a crash or a hang of it costs the task that claim alone, and
    Ctrl-C only the claims from there on. Such calls do not nest."""
    attempt = _ATTEMPT.get()
    return work() if attempt is None else attempt.guard(claim, seconds, work)


def run_tasks(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    options: Options,
    seconds: Callable[[Task], float],
    size: Callable[[Task], int] = lambda _: 0,
    patience: int = 1,
) -> Outcomes[Outcome]:
    """One outcome for each task, in order. A local worker is killed after `seconds`. The largest start
    first. After Ctrl-C, what was finished is kept, and tasks get `patience` times the usual to wind up."""
    outcomes: Outcomes[Outcome] = Outcomes([INTERRUPTED] * len(tasks))
    attempts = [Attempt(partial(work, task)) for task in tasks]
    workers, done = min(options.workers, len(tasks)), 0

    def keep(index: int, answer: tuple[Outcome | Lost, bool] | Lost) -> None:
        nonlocal done
        outcome, was_interrupted = (answer, False) if isinstance(answer, Lost) else answer
        # One that came from a worker is a copy, and callers tell it by its identity.
        outcomes[index] = INTERRUPTED if isinstance(outcome, Lost) and outcome == INTERRUPTED else outcome
        outcomes.interrupted |= was_interrupted
        done += 1
        if options.progress is not None:
            options.progress(done, len(tasks))

    try:
        if workers > 1 or (tasks and (options.scheduler or ALWAYS_IN_WORKERS.get())):
            order = sorted(range(len(tasks)), key=lambda index: -size(tasks[index]))
            queue = [(index, attempts[index], seconds(tasks[index])) for index in order]
            _in_workers(queue, replace(options, jobs=workers), keep, patience * WIND_UP_SECONDS)
        else:
            for index, attempt in enumerate(attempts):
                if not outcomes.interrupted:
                    keep(index, attempt())
    except KeyboardInterrupt:
        outcomes.interrupted = True
    return outcomes


def run_task(work: Callable[[], Outcome], file: str, seconds: float = math.inf, patience: int = 1) -> Outcome:
    """A job that is one task. Raises `InputError` if it is lost."""
    outcome: Outcome | Lost
    (outcome,) = run_tasks(call, [work], Options(), lambda _: seconds, patience=patience)
    if outcome is INTERRUPTED:
        raise KeyboardInterrupt
    if isinstance(outcome, Lost):
        raise InputError(f"the work on it was lost: {outcome.reason}", file)
    return outcome


def _in_workers(
    queue: list[tuple[int, Attempt[Outcome], float]],
    options: Options,
    keep: Callable[[int, tuple[Outcome | Lost, bool] | Lost], None],
    wind_up_seconds: float,
) -> None:
    from .executors import open_executor

    with open_executor(options) as executor:
        futures = {}
        try:
            for index, attempt, seconds in queue:
                with signals_held():
                    futures[executor.submit_call(attempt, seconds)] = index
            while futures:
                for future in executor.ended():
                    with signals_held():
                        keep(futures.pop(future), executor.outcome(future))
        except KeyboardInterrupt:
            executor.wind_up(wind_up_seconds)
            for future, index in futures.items():
                if future.done() and not future.cancelled():
                    keep(index, executor.outcome(future))
            raise
