"""Wall time and peak memory of whole commands, start-up included, on a simulated site survey.

python -m benchmarks.commands [sizes] [training]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import chdir, suppress
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import toeboard
from tests.serving.processes import TOEBOARD, client_for, running
from toeboard_serving.limits import MAX_ROWS

_ANSWERS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
_SIZES = (300, 3_000, 30_000)
_OUTCOMES = ["hurt", "near miss"]
_TARGETS = ("--target", *_OUTCOMES)
_DATA = ("survey.csv", "survey.toml")
_GATED = ("survey.csv", "--codebook", "survey.toml")
_BOTH = ("survey.csv", "later.csv")
# Each command's arguments, and its Python twin.
_COMMANDS = {
    "--help": (("--help",), None),
    "init": (
        ("init", "survey.csv", *_TARGETS, "-o", "survey.toml"),
        lambda: toeboard.init(*_DATA, target=_OUTCOMES),
    ),
    "validate": (("validate", *_GATED), lambda: toeboard.validate(*_DATA)),
    "train": (("train", *_GATED), lambda: toeboard.train(*_DATA)),
    "predict": (
        ("predict", "later.csv", "--model", "survey/1", "-o", "out.csv"),
        lambda: toeboard.predict("later.csv", "out.csv", "survey/1"),
    ),
    "models list": (("models", "list"), lambda: toeboard.list_models()),
    "models show": (("models", "show", "survey/1"), lambda: toeboard.show_model("survey/1")),
    "models promote": (("models", "promote", "survey/2"), lambda: toeboard.promote("survey/1")),
    "models rollback": (("models", "rollback"), lambda: toeboard.rollback()),
    "package": (("package",), lambda: toeboard.package()),
    "report": (("report", *_GATED), lambda: toeboard.report(*_DATA)),
    "compare": (("compare", *_BOTH, *_GATED[1:]), lambda: toeboard.compare(*_BOTH, _DATA[1])),
    "rules": (("rules", *_GATED), lambda: toeboard.rules(*_DATA)),
    "incidents --no-model": (
        ("incidents", *_GATED, "--no-model"),
        lambda: toeboard.incidents(*_DATA, model=False),
    ),
    "study personality": (
        ("study", "personality", *_GATED),
        lambda: toeboard.study_personality(*_DATA),
    ),
    "study behaviours --splits 0": (
        ("study", "behaviours", *_GATED, "--splits", "0"),
        lambda: toeboard.study_behaviours(*_DATA, splits=0),
    ),
}


def _write_survey(path: Path, rows: int, seed: int) -> None:
    """Forty Likert items on four attitudes, a trade, hours and two outcomes."""
    rng = np.random.default_rng(seed)
    attitudes, trade = rng.normal(size=(rows, 4)), rng.integers(0, 12, rows)
    scores = attitudes.repeat(10, axis=1) * 0.7 + rng.normal(2, 0.8, (rows, 40))
    frame = pd.DataFrame(_ANSWERS[scores.round().clip(0, 4).astype(int)]).add_prefix("item ")
    frame["trade"], frame["hours"] = [f"trade {t}" for t in trade], rng.integers(20, 60, rows)
    risk = 0.8 * attitudes[:, 0] + 0.5 * attitudes[:, 1] * attitudes[:, 2] + (trade < 3)
    for name, bar in (("hurt", 2), ("near miss", 0.5)):
        frame[name] = np.where(risk + rng.logistic(size=rows) > bar, "yes", "no")
    frame.to_csv(path, index=False)


def _measure(folder: Path, arguments: Sequence[str]) -> str:
    """Memory is the sum over the command and its workers, so shared libraries count again."""
    homes = {"TOEBOARD_HOME": str(folder / "home"), "BENTOML_HOME": str(folder / "bentoml")}
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as log:
        command = [*TOEBOARD, *arguments]
        process = psutil.Popen(command, cwd=folder, env=os.environ | homes, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(min(0.01 + (time.monotonic() - started) / 50, 0.1))
        if process.returncode:
            log.seek(0)
            sys.stderr.buffer.write(log.read())
            raise subprocess.CalledProcessError(process.returncode, command)
    return _cell(started, peak)


def _seconds(call: Callable[[], object]) -> str:
    started = time.monotonic()
    call()
    return f"{time.monotonic() - started:.2f} s"


def _servers() -> dict[str, str]:
    """Start-up is timed to the first reply. A large file is sent in parts, as it must be."""
    frame, cells = pd.read_csv("later.csv"), {}
    parts = [frame[start : start + MAX_ROWS] for start in range(0, len(frame), MAX_ROWS)]
    bodies = {
        "/predict": [f'{{"rows": {part.to_json(orient="records")}}}' for part in parts],
        "/models/survey/predict-file": [part.to_csv(index=False) for part in parts],
    }
    for command, requests in (("ui", {}), ("serve", bodies)):
        started = time.monotonic()
        with running(*TOEBOARD, command, "--port", 0) as server, client_for(server.url) as client:
            client.get("/").raise_for_status()
            cells[command] = _cell(started, server.process.memory_info().rss)
            for route, contents in requests.items():
                started = time.monotonic()
                for content in contents:
                    client.post(route, content=content).raise_for_status()
                cells[f"POST {route}"] = _cell(started, server.process.memory_info().rss)
    return cells


def _cell(started: float, memory: int) -> str:
    return f"{time.monotonic() - started:.2f} s, {memory / 1e6:,.0f} MB"


def sizes(scratch: Path) -> None:
    """Python is timed in one long session, so that it shows the work without the start-up."""
    for module in (
        "toeboard.workflows.training",
        "toeboard_validation.gate.run",
        "mlflow",
        "bentoml",
    ):
        import_module(module)
    os.environ["BENTOML_HOME"] = str(scratch / "bentoml")
    columns = []
    for rows in _SIZES:
        folder = scratch / str(rows)
        folder.mkdir()
        os.environ["TOEBOARD_HOME"] = str(folder / "home")
        for wave, name in enumerate(_BOTH):
            _write_survey(folder / name, rows, seed=rows + wave)
        with chdir(folder):
            cells = {}
            for name, (words, twin) in _COMMANDS.items():
                cells[name] = _measure(folder, words) + (f" ({_seconds(twin)})" if twin else "")
                if name == "train":  # Later commands need a champion, whatever its score.
                    toeboard.promote("survey/1")
            columns.append(cells | _servers())
    print(f"| Command | {' | '.join(f'{rows:,} rows' for rows in _SIZES)} |\n|---|---|---|---|")
    for name in columns[0]:
        print(f"| `{name}` | {' | '.join(cells[name] for cells in columns)} |", flush=True)


def training(scratch: Path) -> None:
    _write_survey(scratch / "large.csv", 100_000, 0)
    _write_survey(scratch / "medium.csv", 5_000, 0)
    jobs = {
        "The demo, on a new home": ("train",),
        "The demo, `--budget 20`": ("train", "--budget", "20"),
        "5,000 rows, `--budget 40`": ("train", "medium.csv", *_TARGETS, "--budget", "40"),
        "100,000 rows": ("train", "large.csv", *_TARGETS),
    }
    print("\n| `toeboard train` | Measured |\n|---|---|")
    for name, arguments in jobs.items():
        print(f"| {name} | {_measure(scratch, arguments)} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("sizes", "training"):
        with tempfile.TemporaryDirectory() as scratch:
            {"sizes": sizes, "training": training}[part](Path(scratch))
