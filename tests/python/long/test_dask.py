"""A sweep on a cluster of processes, which listens on the loopback address alone."""

import concurrent.futures
import multiprocessing
import os
import signal

import epu
import numpy as np
import pytest
from distributed import Client, LocalCluster
from test_cycles import collatz

VARY = {
    "side": [4, 8, 16],
    "most": [100, 1000],
    "ocm_size": ["64K", "4M"],
    "costs.multiply": [2, 5],
}
ARGUMENTS = {"x": np.arange(1, 300_000)}


@pytest.fixture(scope="module")
def serial():
    with concurrent.futures.ThreadPoolExecutor(1) as one:
        table = epu.sweep(collatz, VARY, ARGUMENTS, one)
    assert [bool(row["error"]) for row in table] == [row["ocm_size"] == "64K" for row in table]
    return table


@pytest.fixture
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster) as client:
        yield client


def test_it_equals_the_serial_sweep(serial, client):
    assert epu.sweep(collatz, VARY, ARGUMENTS, client.get_executor()) == serial
    assert epu.sweep(collatz, VARY, ARGUMENTS, client) == serial


def measure_or_die(mark, function, *arguments):
    """The first worker to start this point is killed between its launch and its answer."""
    if mark and not mark.exists():
        mark.write_text(str(os.getpid()))
        launch = epu.session.Session.launch

        def doomed(*parts):
            launch(*parts)
            os.kill(os.getpid(), signal.SIGKILL)

        epu.session.Session.launch = doomed
    return function(*arguments)


def test_it_does_when_a_worker_is_killed_part_way(serial, client, tmp_path):
    mark, before = tmp_path / "killed", set(client.run(os.getpid).values())
    dask_executor, submitted = client.get_executor(), []

    class Executor(concurrent.futures.Executor):
        def submit(self, function, *arguments):
            submitted.append(function)
            chosen = mark if len(submitted) == 11 else None
            return dask_executor.submit(measure_or_die, chosen, function, *arguments)

    assert epu.sweep(collatz, VARY, ARGUMENTS, Executor()) == serial
    killed = int(mark.read_text())
    assert killed in before and killed not in client.run(os.getpid).values()


def test_a_pool_of_processes_does_too(serial):
    with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert epu.sweep(collatz, VARY, ARGUMENTS, pool) == serial
