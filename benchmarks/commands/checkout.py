"""One commit's source, run from the shell, in a Python session or as a server."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import Self

import pandas as pd
import psutil

from tests.serving.processes import TOEBOARD, client_for, running
from toeboard_serving.limits import MAX_ROWS

ROOT = Path(__file__).parents[2]
_FOLDERS = ("app", "analysis", "training", "registry", "validation", "serving", "stats", "core")
_SINGLE_REQUESTS = 500
_SESSION = """
import os, sys
from pathlib import Path
replies, sys.stdout = sys.stdout, sys.stderr
import toeboard
[getattr(toeboard, name) for name in toeboard.__all__]
import great_expectations, mlflow, matplotlib.figure
for line in sys.stdin:
    exec(line)
    print(file=replies, flush=True)
"""


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    memory: int
    """The peak of a process and its children together, so shared libraries count again."""


class Checkout:
    """Every commit runs on this environment's libraries, from compiled bytecode."""

    def __init__(self, source: Path, scratch: Path) -> None:
        self.source, self.scratch = source, scratch
        folders = [source / name for name in _FOLDERS if (source / name).exists()]
        for folder in folders:
            compileall.compile_dir(folder, quiet=1)
        self.environment = {
            "PYTHONPATH": os.pathsep.join(map(str, folders)),
            "TOEBOARD_HOME": str(scratch / "home"),
            "BENTOML_HOME": str(scratch / "bentoml"),
            "MLFLOW_TRACKING_URI": "",
        }

    @classmethod
    def of_commit(cls, commit: str, scratch: Path) -> Self:
        archive = subprocess.run(
            ["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE
        )
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(scratch / "source", filter="data")
        return cls(scratch / "source", scratch)

    def has(self, command: str) -> bool:
        return command == "--help" or (self.source / f"app/toeboard/commands/{command}.py").exists()

    def shell(self, words: Sequence[str], folder: Path, new_home: bool) -> Timing:
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as log:
            environment = os.environ | self.environment
            environment |= {"TOEBOARD_HOME": home} if new_home else {}
            before, started, peak = os.times(), time.perf_counter(), 0
            process = psutil.Popen(
                [*TOEBOARD, *words], cwd=folder, env=environment, stdout=log, stderr=log
            )
            polls = count()
            while process.poll() is None:
                if next(polls) % 50 == 10:  # Finding the children takes time of its own.
                    peak = max(peak, _usage(process)[1])
                time.sleep(0.005)
            wall, after = time.perf_counter() - started, os.times()
            if process.returncode:
                log.seek(0)
                sys.exit(f"{self.source}: {words} failed.\n{log.read().decode(errors='replace')}")
        return Timing(wall, sum(after[2:4]) - sum(before[2:4]), peak)

    def python(self, statement: str, folder: Path) -> Timing:
        """In one long session with the libraries loaded: the work without the start-up."""
        self._execute(f"os.chdir({str(folder)!r})")
        with _timed(self._session, timings := []):
            self._execute(statement)
        return timings[0]

    def server(self, words: Sequence[str], folder: Path) -> dict[str, Timing]:
        """Start-up is timed to the first reply."""
        started = time.perf_counter()
        start = partial(running, *TOEBOARD, *words, env=self.environment, cwd=folder)
        with start() as server, client_for(server.url) as client:
            client.get("/")
            found = {"shell": Timing(time.perf_counter() - started, *_usage(server.process))}
            for name, (route, bodies) in (_requests(folder) if words[0] == "serve" else {}).items():
                with _timed(server.process, timings := []):
                    for body in bodies:
                        client.post(route, content=body).raise_for_status()
                found[f"HTTP, {name}"] = timings[0]
        return found

    def close(self) -> None:
        if "_session" in vars(self):
            self._session.communicate()

    @cached_property
    def _session(self) -> psutil.Popen:
        return psutil.Popen(
            [sys.executable, "-W", "ignore", "-P", "-c", _SESSION],
            env=os.environ | self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def _execute(self, statement: str) -> None:
        print(statement, file=self._session.stdin, flush=True)
        if not self._session.stdout.readline():
            sys.exit(f"{self.source}: {statement} failed.")


def _requests(folder: Path) -> dict[str, tuple[str, list[str]]]:
    """A large file is sent in parts, as it must be."""
    frame = pd.read_csv(folder / "later.csv")
    parts = [frame[start : start + MAX_ROWS] for start in range(0, len(frame), MAX_ROWS)]
    singles = [frame[at : at + 1] for at in range(min(len(frame), _SINGLE_REQUESTS))]

    def as_json(rows: pd.DataFrame) -> str:
        return f'{{"model": "survey", "rows": {rows.to_json(orient="records")}}}'

    return {
        f"{len(singles)} single rows": ("/predict", list(map(as_json, singles))),
        "JSON": ("/predict", list(map(as_json, parts))),
        "file": ("/models/survey/predict-file", [part.to_csv(index=False) for part in parts]),
    }


@contextmanager
def _timed(process: psutil.Process, timings: list[Timing]) -> Iterator[None]:
    (before, _), started = _usage(process), time.perf_counter()
    yield
    wall, (after, memory) = time.perf_counter() - started, _usage(process)
    timings.append(Timing(wall, after - before, memory))


def _usage(process: psutil.Process) -> tuple[float, int]:
    """Processor seconds so far, and memory now, of a process and its children."""
    seconds, memory = 0.0, 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            seconds += sum(each.cpu_times()[:4])
            memory += each.memory_info().rss
    return seconds, memory
