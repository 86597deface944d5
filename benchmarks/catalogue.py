"""Time `check` on the whole catalogue, with two workers and with one: `python -m benchmarks.catalogue`."""

import subprocess
import sys
import time


def seconds(jobs: int) -> float:
    start = time.monotonic()
    command = [sys.executable, "-m", "scevsmt", "check", "--jobs", str(jobs)]
    totals = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
    elapsed = time.monotonic() - start
    print(f"--jobs {jobs}: {elapsed:.1f} s; {totals}")
    return elapsed


if __name__ == "__main__":
    two = seconds(2)
    print(f"two workers are {seconds(1) / two:.2f} times as fast as one")
