"""One interface over local worker processes and a Dask cluster."""

import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import closing
from functools import partial
from typing import Any

from ..source import InputError
from .options import Options
from .workers import Lost, Outcome, Task

CONNECT_SECONDS, WORKER_SECONDS = 5, 30


class Executor(ABC):
    @abstractmethod
    def workers(self) -> int:
        """How many tasks can run at once, as things stand."""

    @abstractmethod
    def submit(self, work: Callable[[Task], Outcome], task: Task, seconds: float) -> Future[Outcome]: ...

    @abstractmethod
    def outcome(self, future: Future[Outcome]) -> Outcome | Lost: ...

    @abstractmethod
    def close(self) -> None:
        """Drop the tasks that are unfinished."""


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Unwinding on the way out stops any `opt` that the worker has started.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


class _Local(Executor):
    """A worker is killed when its task's seconds have passed."""

    def __init__(self, workers: int) -> None:
        from pebble import CONSTS, ProcessPool

        CONSTS.sleep_unit = 0.005
        self._workers, self._pool = workers, ProcessPool(workers, initializer=_leave_interrupts_to_parent)

    def workers(self) -> int:
        return self._workers

    def submit(self, work: Callable[[Task], Outcome], task: Task, seconds: float) -> Future[Outcome]:
        return self._pool.schedule(work, [task], timeout=min(seconds, 1e6))

    def outcome(self, future: Future[Outcome]) -> Outcome | Lost:
        from pebble import ProcessExpired

        try:
            return future.result()
        except TimeoutError:
            return Lost("the time limit passed, and its worker was stopped")
        except ProcessExpired as error:
            return Lost(f"its worker died with status {error.exitcode}")

    def close(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        self._pool.join()


_ONE_AT_A_TIME = threading.Lock()


def _alone(work: Callable[[Task], Outcome], task: Task) -> Outcome:
    """The terms and the solver belong to the process, so a worker's threads take turns."""
    with _ONE_AT_A_TIME:
        return work(task)


class _Dask(Executor):
    """The scheduler hands a dead worker's tasks to another. Tasks keep to their own time limits."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs Dask: install scevsmt with its `dask` extra") from None
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            self.close()
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        self._executor = self._client.get_executor(pure=False)

    def workers(self) -> int:
        return max(len(self._client.nthreads()), 1)

    def submit(self, work: Callable[[Task], Outcome], task: Task, seconds: float) -> Future[Outcome]:
        # Dask would take a task that is a tuple or a list apart, looking for tasks of its own.
        future: Future[Outcome] = self._executor.submit(partial(_alone, work, task))
        return future

    def outcome(self, future: Future[Outcome]) -> Outcome | Lost:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Lost("each worker that took it died")
        except CancelledError:
            raise InputError("the connection to the Dask scheduler was lost") from None

    def close(self) -> None:
        self._client.close()


def open_executor(options: Options) -> "closing[Executor]":
    """Raises `InputError` if the scheduler cannot be used."""
    return closing(_Dask(options.scheduler) if options.scheduler else _Local(options.workers))
