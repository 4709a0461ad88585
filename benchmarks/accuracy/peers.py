"""AutoGluon beside toeboard, on the same rows in the same run."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.protocol import TASKS, Split, load, print_table, run_toeboard
from toeboard_training.options import Options

_AUTOGLUON = ("autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3", "torch==2.13.0")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _peer_python() -> Path:
    """AutoGluon pins libraries of its own, so it lives in `.venv-peers`."""
    folder = Path(".venv-peers")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_AUTOGLUON], check=True)
    return python


def _run_autogluon(python: Path, split: Split, preset: str) -> pd.DataFrame:
    """It gets the file's own columns, as its users would give them, with nominal ones marked."""
    codebook = load(split.task).codebook
    features = [feature for feature in codebook.features if not feature.is_scale]
    job = {
        "features": [feature.name for feature in features],
        "nominal": [feature.name for feature in features if feature.kind == "nominal"],
        "targets": {target.name: target.width for target in codebook.targets},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        split.train.values.to_csv(folder / "train.csv", index=False)
        split.test.values[job["features"]].to_csv(folder / "test.csv", index=False)
        script = Path(__file__).with_name("autogluon_script.py")
        subprocess.run([python, script, folder, preset], check=True, env=os.environ | _ONE_THREAD)
        result = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    predictions = {target: np.array(rows) for target, rows in result["predictions"].items()}
    return split.score(predictions, result["cpu_seconds"])


def compare(rows: int, preset: str) -> None:
    python = _peer_python()
    splits = [Split(task, 0, rows) for task in TASKS if len(load(task)) > rows + 500]
    ours = pd.concat(run_toeboard(split, Options()) for split in splits)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 2)) as pool:
        theirs = pd.concat(pool.map(lambda split: _run_autogluon(python, split, preset), splits))
    both = ours.merge(theirs, on=["task", "target"], suffixes=("", "_peer"))
    print(f"\n{rows} training rows, seed 0, against AutoGluon {preset}")
    print_table(
        ("Task", "Skill", "AutoGluon's", "CPU s per target", "AutoGluon's", "Times faster"),
        (
            (
                task,
                f"{part.skill.mean():.4f}",
                f"{part.skill_peer.mean():.4f}",
                f"{part.cpu_s.mean():.1f}",
                f"{part.cpu_s_peer.mean():.1f}",
                f"{part.cpu_s_peer.sum() / part.cpu_s.sum():.1f}",
            )
            for task, part in [*both.groupby("task", sort=False), ("All targets", both)]
        ),
    )
