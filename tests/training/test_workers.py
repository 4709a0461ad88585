"""Real worker processes, and a real Dask scheduler with its workers on loopback."""

import os
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import replace

import psutil
import pytest

from tests.serving.processes import free_port, running, wait_until
from tests.training.problems import every_kind
from toeboard_core.errors import ToeboardError
from toeboard_training import dask_session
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


class Cluster:
    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder
        command = (*DASK, "scheduler", "--port", free_port(), *LOOPBACK)
        server = self._start(command, ready=r"tcp://127\.0\.0\.1:\d+")
        self.address, self.scheduler = server.url, server.process

    def add_worker(self, **env):
        command = (*DASK, "worker", self.address, "--no-nanny", "--nthreads", 1, *LOOPBACK)
        return self._start(command, ready="Registered to", env=env).process

    def _start(self, command, **options):
        server = self._stack.enter_context(running(*command, cwd=self._folder, **options))
        # A frozen process would sit out the polite request to stop.
        self._stack.callback(kill, server.process)
        return server


def kill(process):
    with suppress(psutil.NoSuchProcess):
        process.kill()
    process.wait()


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path)


@pytest.fixture
def impatient(monkeypatch):
    """Call it to shorten the wait for a cluster that has failed."""
    return lambda: monkeypatch.setattr(dask_session, "_GRACE_SECONDS", 1)


def test_a_cluster_survives_one_worker_and_resumes_after_the_last(cluster, tmp_path, impatient):
    table, options = every_kind(60), Options(trials=12, families=["linear", "catboost"])
    remote = replace(options, scheduler=cluster.address, checkpoints=tmp_path / "searches")
    first, last = cluster.add_worker(), cluster.add_worker()

    def kill_in_turn(stage, share):
        if share > 0.1:
            kill(first)
        if share > 0.6:
            impatient()
            kill(last)

    with pytest.raises(ToeboardError, match="has no workers"):
        fit_model(table, remote, kill_in_turn)
    resumed = fit_model(table, replace(remote, scheduler=None))
    assert sum(trial.resumed for trial in resumed.trials) == 7
    assert resumed.model.graph == fit_model(table, options).model.graph


def test_a_cluster_gives_the_local_model(cluster):
    table, options = every_kind(60), Options(trials=4, families=["linear", "catboost"])
    cluster.add_worker()
    remote = fit_model(table, replace(options, scheduler=cluster.address))
    assert remote.model.graph == fit_model(table, options).model.graph


@pytest.mark.parametrize("fault", ["kill", "terminate", "suspend"])
def test_losing_the_scheduler_ends_the_wait_with_a_message(cluster, impatient, caplog, fault):
    cluster.add_worker()
    with open_workers(cluster.address) as workers:
        results = workers.map(time.sleep, [(0,), (600,)])
        next(results)
        impatient()
        getattr(cluster.scheduler, fault)()
        with pytest.raises(ToeboardError, match="then run the same command again"):
            next(results)
    assert not any(record.exc_info for record in caplog.records)
    with pytest.raises(ToeboardError, match="No Dask scheduler"), open_workers(cluster.address):
        pass


def test_a_worker_without_our_version_is_named_whenever_it_joins(cluster, tmp_path):
    # Each folder hides the installed toeboard from a worker that has it on its path.
    (lacking := tmp_path / "lacking").mkdir()
    (lacking / "toeboard_training.py").touch()
    (other := tmp_path / "other" / "toeboard-0.0.1.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Name: toeboard\nVersion: 0.0.1\n", encoding="utf-8")

    cluster.add_worker()
    with open_workers(cluster.address) as workers:
        with pytest.raises(ZeroDivisionError):
            list(workers.map(divmod, [(1, 0)]))
        late = cluster.add_worker(PYTHONPATH=str(other.parent))
        with pytest.raises(ToeboardError, match=r"worker tcp://\S+ has toeboard 0\.0\.1"):
            list(workers.map(abs, [(1,)]))
    kill(late)
    cluster.add_worker(PYTHONPATH=str(lacking))
    with pytest.raises(ToeboardError, match="lacks this toeboard"), open_workers(cluster.address):
        pass
