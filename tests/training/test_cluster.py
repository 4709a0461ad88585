"""A real Dask scheduler and two workers on loopback."""

import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest

from tests.serving.processes import free_port, running
from tests.training.problems import every_kind
from toeboard_core.errors import ToeboardError
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options

DASK = (sys.executable, "-m", "dask")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def test_a_cluster_gives_the_local_model_even_when_a_worker_is_killed(tmp_path):
    table, options = every_kind(100), Options(trials=12, families=["linear", "catboost"])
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
