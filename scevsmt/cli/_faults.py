"""How every command ends on a signal or a fault: with a message, and a status that no verdict has."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from ..isolation import STOP_SIGNALS
from ..jobs.workers import ALWAYS_IN_WORKERS
from ..source import InputError

INTERNAL_ERROR = 70


def _by_signal(number: int) -> int:
    """The status that a shell gives."""
    return 128 + number


def _end(message: object, status: int) -> NoReturn:
    from ..report.wording import printable

    with suppress(OSError):
        click.echo(printable(str(message)), err=True)
    sys.exit(status)


def _drop_unwritten_output() -> None:
    """Python would try it again on the way out, complain, and exit with 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """SIGTERM and SIGHUP act as Ctrl-C does, unless the caller had them ignored."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    heeded = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, interrupt) for number in heeded}
    token = ALWAYS_IN_WORKERS.set(True)
    try:
        yield
    except SystemExit as ending:
        if not received:
            raise
        if ending.code == _by_signal(signal.SIGINT):
            sys.exit(_by_signal(received[0]))
        # The command took the signal in its stride, but its status must not pass for that of a whole run.
        _end("Interrupted.", _by_signal(received[0]))
    except KeyboardInterrupt:
        _end("Interrupted.", _by_signal(received[0] if received else signal.SIGINT))
    except BrokenPipeError:
        _end(InputError("cannot write the output: the pipe was closed"), _by_signal(signal.SIGPIPE))
    except InputError as error:
        _end(error, 2)
    except MemoryError:
        _end(InputError("out of memory"), 2)
    except OSError as error:
        _end(InputError(error.strerror or str(error), str(error.filename or "")), 2)
    except (click.ClickException, click.exceptions.Exit):
        raise
    except Exception:
        import traceback

        _end(f"{traceback.format_exc()}error: an internal error, please report it", INTERNAL_ERROR)
    finally:
        _drop_unwritten_output()
        ALWAYS_IN_WORKERS.reset(token)
        for number, handler in handlers.items():
            signal.signal(number, handler)
