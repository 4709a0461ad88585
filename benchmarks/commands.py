"""Wall time and peak memory of whole commands, start-up included, on a simulated site survey.

python -m benchmarks.commands [sizes] [training]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

_ANSWERS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
_TARGETS = ("--target", "hurt", "--target", "near miss")
_WITH_CODEBOOK = ("--codebook", "survey.toml")
_COMMANDS = {
    "--help": ("--help",),
    "init": ("init", "survey.csv", *_TARGETS, "-o", "survey.toml"),
    "validate": ("validate", "survey.csv", *_WITH_CODEBOOK),
    "train": ("train", "survey.csv", *_WITH_CODEBOOK),
    "predict": ("predict", "later.csv", "--model", "survey", "-o", "out.csv"),
    "models list": ("models", "list"),
    "report": ("report", "survey.csv", *_WITH_CODEBOOK, "-o", "report.html"),
    "compare": ("compare", "survey.csv", "later.csv", *_WITH_CODEBOOK),
    "rules": ("rules", "survey.csv", *_WITH_CODEBOOK, "-o", "rules.html"),
    "package": ("package",),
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
        command = [sys.executable, "-m", "toeboard", *arguments]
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
    return f"{time.monotonic() - started:.2f} s, {peak / 1e6:,.0f} MB"


def sizes(scratch: Path) -> None:
    columns = []
    for rows in (300, 10_000):
        folder = scratch / str(rows)
        folder.mkdir()
        for seed, name in enumerate(("survey.csv", "later.csv")):
            _write_survey(folder / name, rows, seed)
        columns.append([_measure(folder, arguments) for arguments in _COMMANDS.values()])
    print("| Command | 300 rows | 10,000 rows |\n|---|---|---|")
    for name, small, large in zip(_COMMANDS, *columns, strict=True):
        print(f"| `{name}` | {small} | {large} |", flush=True)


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
