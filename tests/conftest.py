"""Fixtures and settings that every test file shares."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def llvm_tool():
    """`llvm_tool("opt", 22)` is the path of that release's tool. Without it the test is skipped."""

    def find(name, release):
        variable = f"SCEVSMT_LLVM_{release}"
        if variable in os.environ:
            path = shutil.which(name, path=Path(os.environ[variable], "bin"))
        else:
            path = shutil.which(f"{name}-{release}")
        if path is None:
            pytest.skip(f"needs {name}-{release} on PATH, or {name} in ${variable}/bin")
        return path

    return find


@pytest.fixture(scope="session")
def cli():
    """`cli("check", path)` runs `python -m scevsmt` from this checkout. `env` adds to the environment."""

    def run(*arguments, env=None, cwd=ROOT, **options):
        return subprocess.run(
            [sys.executable, "-m", "scevsmt", *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
            cwd=cwd,
            capture_output=True,
            text=True,
            check=False,
            **options,
        )

    return run
