"""Real worker processes, and a real Dask scheduler with two workers on loopback."""

import os
import sys
from contextlib import ExitStack
from dataclasses import replace

import psutil
import pytest

from tests.serving.processes import free_port, running, wait_until
from tests.training.problems import every_kind
from toeboard_core.errors import ToeboardError
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.workers import open_workers

DASK = (sys.executable, "-m", "dask")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

BUSY = """
import os, time
from toeboard_training.workers import open_workers
with open_workers() as workers:
    print("started", *workers.map(os.getpid, [()]), flush=True)
    list(workers.map(time.sleep, [(600,)] * 2))
"""
needs_two_cores = pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")


@needs_two_cores
def test_two_processes_give_the_model_of_one_even_after_a_worker_has_died(monkeypatch):
    table, options = every_kind(60), Options(trials=8, families=["linear", "catboost"])
    alone = fit_model(table, options).model.graph
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    with pytest.raises(ToeboardError, match="worker process died"), open_workers() as workers:
        list(workers.map(os._exit, [(1,)]))
    assert workers.count == 2
    assert fit_model(table, options).model.graph == alone


@needs_two_cores
def test_workers_do_not_outlive_a_parent_that_is_killed():
    env = {"LOKY_MAX_CPU_COUNT": "2"}
    with running(sys.executable, "-c", BUSY, ready=r"started \d+", env=env) as parent:
        worker = psutil.Process(int(parent.url.split()[1]))
        assert worker.pid != parent.process.pid
        parent.process.kill()

        def is_gone():
            try:
                return worker.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        assert wait_until(is_gone, seconds=30)


def test_a_cluster_gives_the_local_model_even_when_a_worker_is_killed(tmp_path):
    table, options = every_kind(60), Options(trials=8, families=["linear", "catboost"])
    with ExitStack() as stack:
        command = (*DASK, "scheduler", "--port", free_port(), *LOOPBACK)
        address = stack.enter_context(running(*command, ready=r"tcp://127\.0\.0\.1:\d+")).url
        command = (*DASK, "worker", address, "--no-nanny", "--nthreads", 1, *LOOPBACK)
        workers = [
            stack.enter_context(running(*command, ready="Registered to", cwd=tmp_path)).process
            for _ in range(2)
        ]

        def kill_one(stage, share):
            if share > 0.3 and workers[0].poll() is None:
                workers[0].kill()
                workers[0].wait()

        remote = fit_model(table, replace(options, scheduler=address), kill_one)
        assert [worker.poll() is None for worker in workers] == [False, True]
    assert remote.model.graph == fit_model(table, options).model.graph


def test_a_scheduler_that_is_not_there_is_named():
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(ToeboardError, match="No Dask scheduler answers"):
        fit_model(every_kind(50), Options(scheduler=address))
