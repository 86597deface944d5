"""A forked copy of this process, for calls that may crash or hang: the solver's, and LLVM's parser's.

Each child has pipes of its own and shares no lock, so one that is killed at any moment holds up no other.
"""

import gc
import math
import mmap
import os
import pickle
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NoReturn, TypeVar

Answer = TypeVar("Answer")
POLL_SECONDS = 0.2
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# A child's parent can read these even after the child's death: the step that it is at, when that must be
# over, and the process group of a program that it is running.
_STEP, _DEADLINE, _PROGRAM = range(3)
_own_status: Any = [0.0, math.inf, 0.0]
# A child must not inherit another's end of a pipe, or that one's death would go unseen.
_forking = threading.Lock()


class Stopped(Exception):
    """The child is gone. `status` says how, if it was not stopped for being late. `step` is 0 outside any."""

    def __init__(self, status: str | None, step: int) -> None:
        super().__init__(status, step)
        self.status, self.step = status, step


def spell_status(code: int) -> str:
    """An exit code, which is negative for a signal."""
    return signal.Signals(-code).name if -code in set(signal.Signals) else f"status {code}"


def begin_step(step: int, seconds: float) -> None:
    """Have the parent stop this child, unless another step begins in time."""
    _own_status[_DEADLINE] = time.monotonic() + seconds
    _own_status[_STEP] = step


@contextmanager
def running_program(group: int) -> Iterator[None]:
    """If this child is killed meanwhile, that process group goes with it."""
    _own_status[_PROGRAM] = group
    try:
        yield
    finally:
        _own_status[_PROGRAM] = 0


def kill_group(group: float) -> None:
    if group:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(int(group), signal.SIGKILL)


class Child:
    """Takes one call at a time. `interrupt` and `kill` may come from another thread than the calls."""

    def __init__(self) -> None:
        self._status: Any = memoryview(mmap.mmap(-1, 3 * 8)).cast("d")
        self._code: int | None = None
        self._reaping = threading.Lock()
        parent = os.getpid()
        with _forking, signals_held():
            (calls_in, calls_out), (answers_in, answers_out) = os.pipe(), os.pipe()
            self._pid = os.fork()
            if not self._pid:
                _serve(calls_in, answers_out, self._status, parent)
            os.close(calls_in)
            os.close(answers_out)
            self._calls, self._answers = open(calls_out, "wb"), open(answers_in, "rb")  # noqa: SIM115

    @property
    def is_alive(self) -> bool:
        """Between calls, a child's pipe has something to report only if the child has died."""
        return not (self._answers.closed or _is_readable(self._answers, 0))

    def call(self, function: Callable[[], Answer], seconds: float) -> Answer:
        """What the function returns or raises. Raises `Stopped` if the child dies or is late."""
        status, end = self._status, time.monotonic() + seconds
        status[_STEP], status[_DEADLINE] = 0, math.inf
        try:
            _send(function, self._calls)
            while not _is_readable(self._answers, POLL_SECONDS):
                if time.monotonic() > min(end, status[_DEADLINE]):
                    self.close()
                    raise Stopped(None, int(status[_STEP]))
            answer: Answer
            answer, error = pickle.load(self._answers)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise Stopped(spell_status(self.close()), int(status[_STEP])) from None
        if error is not None:
            raise error
        return answer

    def interrupt(self) -> None:
        """Raise `KeyboardInterrupt` in the call that is under way, if there is one."""
        self._signal(signal.SIGINT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        with self._reaping, suppress(ProcessLookupError):
            if self._code is None:
                os.kill(self._pid, number)

    def close(self) -> int:
        """Kill the child and all that it started, and give its exit code."""
        self.kill()
        with self._reaping:
            if self._code is None:
                kill_group(self._pid)
                self._code = 1
                # A caller that ignores SIGCHLD has its children reaped for it.
                with suppress(ChildProcessError):
                    self._code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
                kill_group(self._status[_PROGRAM])
                self._answers.close()
                with suppress(BrokenPipeError):
                    self._calls.close()
            return self._code


@contextmanager
def signals_held() -> Iterator[None]:
    """Ctrl-C waits until the end of the block."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _is_readable(pipe: BinaryIO, seconds: float) -> bool:
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    return bool(poll.poll(1000 * seconds))


def _send(message: object, pipe: BinaryIO) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _serve(calls: int, answers: int, status: Any, parent: int) -> NoReturn:
    global _forking, _own_status
    try:
        _forking, _own_status = threading.Lock(), status
        # What the terminal sends reaches the parent alone, which decides what becomes of its children.
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN if number == signal.SIGINT else signal.SIG_DFL)
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        # The collector would otherwise copy every page that the parent's objects are on.
        gc.freeze()
        with open(calls, "rb") as reader, open(answers, "wb") as writer:
            while True:
                _send(_answer(pickle.load(reader)), writer)
    finally:
        os._exit(1)


def _interrupt(_number: int, _frame: object) -> NoReturn:
    # Z3's objects complain when they are freed half-built.
    sys.unraisablehook = lambda _: None
    raise KeyboardInterrupt


def _answer(function: Callable[[], object]) -> tuple[object, BaseException | None]:
    try:
        signal.signal(signal.SIGINT, _interrupt)
        return function(), None
    except BaseException as error:
        import traceback

        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(POLL_SECONDS)
    kill_group(_own_status[_PROGRAM])
    kill_group(os.getpid())
