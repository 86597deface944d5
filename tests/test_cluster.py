"""A real Dask scheduler and two workers, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from conftest import ROOT
from test_hunt import fake_opt, summary  # noqa: F401

from scevsmt import Options
from scevsmt.search.hunt.campaign import hunt

distributed = pytest.importorskip("distributed", reason="needs the dask extra")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the workers' processes."""
    folder = tmp_path_factory.mktemp("dask")
    shared = ["--scheduler-file", folder / "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            environment = os.environ | {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(folder)}
            command = [sys.executable, "-m", "dask", *arguments, *shared]
            process = stack.enter_context(
                subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, workers


def verdicts(done):
    return [(each["unit"], each["claim"], each["verdict"]) for each in json.loads(done.stdout)["results"]]


def test_check_gives_the_same_verdicts(cluster, cli):
    command = ["check", "--filter", "count-lt-moving-bound*", "--format", "json"]
    remote = verdicts(cli(*command, "--scheduler", cluster[0]))
    assert remote == verdicts(cli(*command, "-j1"))
    assert {verdict for *_, verdict in remote} == {"proved", "refuted"}


def test_audit_gives_the_same_verdicts(cluster, cli, fake_opt, tmp_path):  # noqa: F811
    from test_hunt import COUNTER

    (tmp_path / "count.ll").write_text(COUNTER)
    command = ["audit", tmp_path / "count.ll", "--opt", fake_opt(bound=2), "--format", "json"]
    assert verdicts(cli(*command, "--scheduler", cluster[0])) == [("count", "i8 2", "refuted")]


def test_a_hunt_survives_a_killed_worker_with_the_same_findings(cluster, fake_opt):  # noqa: F811
    (address, workers), common = cluster, {"opt": fake_opt(on_seventh="os.abort()"), "functions": 4000}
    killed_at = []

    def kill_one(tally, _bugs):
        if tally.functions and not killed_at:
            killed_at.append(tally.functions)
            workers[0].kill()

    remote = hunt(**common, options=Options(scheduler=address), progress=kill_one)
    local = hunt(**common, options=Options(jobs=1))
    assert killed_at[0] < 4000
    assert (summary(remote), remote.tally) == (summary(local), local.tally)
    assert [each.index for each in remote.findings] == [7]


def test_a_bad_address_is_named(cli):
    done = cli("check", "--filter", "stride-127", "--scheduler", "nonsense://127.0.0.1:1")
    assert done.returncode == 2
    assert "cannot reach the Dask scheduler" in done.stderr
