"""The command line with a solver that goes wrong: `python faulty.py FAULT MARK COMMAND...`.

It goes wrong on each claim whose text holds MARK, and says `struck` on stderr when it does.
"""

import os
import signal
import sys
import time
from contextlib import suppress

from scevsmt.cli import main
from scevsmt.jobs import workers
from scevsmt.prove import decide
from scevsmt.scev.printing import show


def stick():
    """As native code does, this heeds neither the time limit nor a signal."""
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    time.sleep(600)


def shrug():
    """Go on as if the first interrupt had not come."""
    FAULTS["shrug"] = lambda: None
    with suppress(KeyboardInterrupt):
        os.write(2, b"struck\n")
        time.sleep(600)


FAULTS = {
    "shrug": shrug,
    "crash": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "stick": stick,
    "dawdle": lambda: time.sleep(600),
}

if __name__ == "__main__":
    fault, mark, *arguments = sys.argv[1:]
    sound = decide.decide

    def faulty(setting, statement, *rest):
        if mark in show(statement):
            os.write(2, b"struck\n" * (fault != "shrug"))
            FAULTS[fault]()
        return sound(setting, statement, *rest)

    decide.decide = faulty
    workers.CLAIM_GRACE_SECONDS, workers.WIND_UP_SECONDS = 0.2, 0.5 if fault == "stick" else 30
    main(arguments)
