"""One interface over local worker processes and a Dask cluster."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from ..isolation import Child, Stopped, signals_held
from ..source import InputError
from .options import Options
from .workers import INTERRUPTED, MAX_LOSSES, Attempt, Lost, Outcome, Task

CONNECT_SECONDS, WORKER_SECONDS = 5, 30


class Executor(ABC):
    def __init__(self) -> None:
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()

    @abstractmethod
    def workers(self) -> int:
        """How many tasks can run at once, as things stand."""

    def submit(self, work: Callable[[Task], Outcome], task: Task, seconds: float) -> Future[Outcome]:
        return self.submit_call(partial(work, task), seconds)

    def submit_call(self, call: Callable[[], Outcome], seconds: float) -> Future[Outcome]:
        with signals_held():
            future = self._start(call, seconds)
            future.add_done_callback(self._ended.put)
        return future

    def ended(self, seconds: float | None = None) -> list[Future[Any]]:
        """The next task to end, if one does in time. Ctrl-C within the waits of `concurrent.futures` can
        leave a future locked for good, but not within this queue's."""
        try:
            return [self._ended.get(timeout=seconds)]
        except Empty:
            return []

    @abstractmethod
    def _start(self, call: Callable[[], Outcome], seconds: float) -> Future[Outcome]: ...

    @abstractmethod
    def outcome(self, future: Future[Outcome]) -> Outcome | Lost: ...

    def wind_up(self, seconds: float) -> None:  # noqa: B027
        """Where that is possible, start no more tasks, and let those under way hand in what they have."""

    @abstractmethod
    def close(self) -> None:
        """Drop the tasks that are unfinished."""


class _Local(Executor):
    """Each thread hands a task to an idle worker, and waits. A worker is killed when it is late."""

    def __init__(self, workers: int) -> None:
        super().__init__()
        self._children = [Child() for _ in range(workers)]
        self._idle: SimpleQueue[int] = SimpleQueue()
        for index in range(workers):
            self._idle.put(index)
        self._threads = ThreadPoolExecutor(workers)
        self._unfinished: set[Future[Any]] = set()
        self._is_ending, self._replacing = False, threading.Lock()

    def workers(self) -> int:
        return len(self._children)

    def _start(self, call: Callable[[], Outcome], seconds: float) -> Future[Outcome]:
        future = self._threads.submit(self._run, call, seconds)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _run(self, call: Callable[[], Any], seconds: float) -> Any:
        index = self._idle.get()
        try:
            while child := self._living(index):
                try:
                    return child.call(call, seconds)
                except Stopped as stopped:
                    lost = Lost(
                        "the time limit passed, and its worker was stopped"
                        if stopped.status is None
                        else f"its worker died with {stopped.status}"
                    )
                    if not (isinstance(call, Attempt) and stopped.step and len(call.losses) < 2 * MAX_LOSSES):
                        return lost
                    call.losses[stopped.step] = lost
            return INTERRUPTED
        finally:
            self._idle.put(index)

    def _living(self, index: int) -> Child | None:
        with self._replacing:
            if self._is_ending:
                return None
            if not self._children[index].is_alive:
                self._children[index].close()
                self._children[index] = Child()
            return self._children[index]

    def outcome(self, future: Future[Outcome]) -> Outcome | Lost:
        return future.result()

    def _end(self, stop: Callable[[Child], None]) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._replacing:
            self._is_ending = True
        for child in self._children:
            stop(child)

    def wind_up(self, seconds: float) -> None:
        self._end(Child.interrupt)
        wait(self._unfinished.copy(), seconds)

    def close(self) -> None:
        self._end(Child.kill)
        self._threads.shutdown()
        for child in self._children:
            child.close()


_ONE_AT_A_TIME = threading.Lock()


def _alone(call: Callable[[], Outcome]) -> Outcome:
    """The terms and the solver belong to the process, so a worker's threads take turns."""
    with _ONE_AT_A_TIME:
        return call()


class _Dask(Executor):
    """The scheduler hands a dead worker's tasks to another. Tasks keep to their own time limits."""

    def __init__(self, address: str) -> None:
        super().__init__()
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

    def _start(self, call: Callable[[], Outcome], seconds: float) -> Future[Outcome]:
        # Dask would take a task that is a tuple or a list apart, looking for tasks of its own.
        future: Future[Outcome] = self._executor.submit(partial(_alone, call))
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
