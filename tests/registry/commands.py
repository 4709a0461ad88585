"""Real `toeboard` processes that start at once, and can be struck at a chosen moment.

Each is forked from one that has already imported the libraries.
"""

import json
import multiprocessing
import os
import pkgutil
import signal
import sys
from dataclasses import dataclass

import pytest

from tests.samples import CODEBOOK_TEXT, survey

needs_fork = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")

_PRELOADED = [
    "toeboard.workflows.training",
    "toeboard.workflows.report",
    "toeboard.workflows.tracking",
    "toeboard_registry.promotion",
    "toeboard_analysis.page.charts",
    "toeboard_validation.gate.run",
    "mlflow.store.tracking.sqlalchemy_store",
    "mlflow.store.model_registry.sqlalchemy_store",
    "catboost",
    __name__,
]


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def kill_9():
    signal.raise_signal(signal.SIGKILL)


def full_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)


class Command:
    """`fault` strikes as the function named by `at` is entered for the `call`th time."""

    def __init__(self, home, *arguments, env=None, fault=None, at=None, call=1):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_PRELOADED)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_TR", "TOEB"))}
        env = inherited | {"TOEBOARD_HOME": str(home)} | (env or {})
        self._outputs, ends = zip(*(context.Pipe(duplex=False) for _ in range(2)), strict=True)
        job = list(map(str, arguments)), env, ends, fault, at, call
        self._process = context.Process(target=_main, args=job)
        self._process.start()
        for end in ends:
            end.close()

    def wait(self):
        texts = []
        for output in self._outputs:
            with output, open(output.fileno(), encoding="utf-8", closefd=False) as pipe:
                texts.append(pipe.read())
        self._process.join()
        return Finished(self._process.exitcode, *texts)


def toeboard(home, *arguments, **options):
    return Command(home, *arguments, **options).wait()


def training(folder, rows, seed):
    """The arguments that train on a simulated wave, which is written to the folder."""
    data, codebook = folder / f"wave-{seed}.csv", folder / "codebook.toml"
    survey(rows, seed).to_csv(data, index=False)
    codebook.write_text(CODEBOOK_TEXT, encoding="utf-8")
    return "train", data, "--codebook", codebook, "--trials", 2, "--family", "linear", "--json"


def _main(arguments, env, ends, fault, at, call):
    from toeboard.cli import main

    for descriptor, end in enumerate(ends, start=1):
        os.dup2(end.fileno(), descriptor)
    # The inherited streams still take themselves for files, which a pipe is not.
    sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, encoding="utf-8") for n in (1, 2))
    # A shell has its background jobs ignore Ctrl-C, and the tests may be one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.clear()
    os.environ.update(env)
    if fault:
        plant(fault, at, call)
    sys.argv = ["toeboard", *arguments]
    main()


def plant(fault, at, call):
    owner, _, name = at.rpartition(".")
    owner, calls = pkgutil.resolve_name(owner), []
    original = getattr(owner, name)

    def struck(*arguments, **options):
        calls.append(None)
        if len(calls) == call:
            fault()
        return original(*arguments, **options)

    setattr(owner, name, struck)
