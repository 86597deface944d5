"""A conversation with Z3 in SMT-LIB text, which is several times cheaper than building its objects."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from functools import cached_property
from typing import Any

_VALUE = re.compile(r"\((\w+)\s+(?:\(-\s+(\d+)\)|([#\w]+))\)")
# Z3 reports a limit that is reached outside its search as an error.
_LIMIT_REACHED = re.compile("cancel|resource|limit|timeout|memory")
_NO_TIMEOUT = 2**32 - 1


class Status(Enum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"


class OutOfTime(Exception):
    """The wall-clock limit has passed."""


def z3_version() -> str:
    import z3

    return str(z3.get_version_string())


def _limits(steps: int = 0, milliseconds: float = _NO_TIMEOUT) -> str:
    return f"(set-option :rlimit {steps})(set-option :timeout {int(min(max(milliseconds, 1), _NO_TIMEOUT))})"


def _number(text: str) -> int:
    if text in ("true", "false"):
        return text == "true"
    return int(text.replace("#", "0"), 0)


class Session:
    """Z3 contexts, made on first use. Work is limited by Z3's step count, so load changes no answer."""

    def __init__(self) -> None:
        self.deadline: float | None = None
        # A limit for searches that may give up early. Unlike the deadline, it does not depend on the load.
        self.turns_left: float = math.inf
        # Given a list, each check adds its answer, and all that was declared and asserted for it.
        self.transcript: list[tuple[Status, tuple[str, ...]]] | None = None
        self._in_force: tuple[str, ...] = ()
        self._contexts: dict[bool, Any] = {}
        self._is_linear = False

    def check_time(self) -> None:
        """Called at each turn of the work: a run, a formula, a case or a query."""
        self.turns_left -= 1
        if self.turns_left < 0 or (self.deadline is not None and time.monotonic() > self.deadline):
            raise OutOfTime

    @cached_property
    def _own_limits(self) -> str:
        """Z3 keeps its limits for the whole process, so a program that calls us must get its own back."""
        import z3

        return "".join(
            f"(set-option :{name} {z3.get_param(name)})" for name in ("rlimit", "timeout", "ctrl_c")
        )

    def send(self, commands: str) -> str:
        import z3

        if self._is_linear not in self._contexts:
            self._contexts[self._is_linear] = z3.Context()
            commands = "(set-logic QF_LIA)" * self._is_linear + commands
        return str(z3.Z3_eval_smtlib2_string(self._contexts[self._is_linear].ref(), commands))

    @contextmanager
    def scope(self, is_linear: bool = False) -> Iterator[None]:
        """One question; scopes do not nest. Z3 is quicker when told that it has only linear integers."""
        self._is_linear, self._in_force = is_linear, ()
        restore = self._own_limits
        try:
            # Left to itself, Z3 takes Ctrl-C as a reason to give up one query, and the program goes on.
            self.send(f"{_limits()}(set-option :ctrl_c false)(push)")
            try:
                yield
            finally:
                self.send("(pop)")
        finally:
            self.send(restore)

    def check(self, commands: str, steps: int, tactic: str = "") -> Status:
        import z3

        self.check_time()
        left = _NO_TIMEOUT if self.deadline is None else (self.deadline - time.monotonic()) * 1000 + 1
        check = f"(check-sat-using {tactic})" if tactic else "(check-sat)"
        try:
            answer = self.send(f"{commands}{_limits(steps, left)}{check}{_limits()}")
        except z3.Z3Exception as error:
            answer = str(error)
            if not _LIMIT_REACHED.search(answer):
                raise
        status = Status.UNKNOWN if _LIMIT_REACHED.search(answer) else Status(answer.strip())
        if self.transcript is not None:
            self._in_force += (commands,)
            self.transcript.append((status, self._in_force))
        if status is Status.UNKNOWN:
            self.check_time()
        return status

    def values(self, names: Sequence[str]) -> dict[str, int]:
        """The last model's values of integer, Boolean and bit-vector constants."""
        text = self.send(f"(get-value ({' '.join(names)}))") if names else ""
        return {name: -int(minus) if minus else _number(plain) for name, minus, plain in _VALUE.findall(text)}
