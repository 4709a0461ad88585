"""AutoGluon's `best_quality` beside toeboard, on the same rows."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.environment import peer_python
from benchmarks.accuracy.protocol import SIZES, Split, load, print_table, run_toeboard
from toeboard_training.options import Options

SECONDS = {300: 60, 3000: 60, 30_000: 150}
"""By training rows, AutoGluon's limit for each target."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def autogluon(split: Split, keep: Path | None) -> pd.DataFrame:
    """A result found in the folder `keep` is reused."""
    if keep is None:
        return _run_autogluon(split)
    path = keep / f"{split.task} - {split.rows} - {split.seed}.csv"
    if not path.exists():
        keep.mkdir(parents=True, exist_ok=True)
        _run_autogluon(split).to_csv(path, index=False)
    return pd.read_csv(path)


def _run_autogluon(split: Split) -> pd.DataFrame:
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
        command = [peer_python(), script, folder, str(SECONDS[split.rows])]
        subprocess.run(command, check=True, env=os.environ | _ONE_THREAD)
        result = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    predictions = {target: np.array(rows) for target, rows in result["predictions"].items()}
    return split.score(predictions, result["cpu_seconds"])


def compare(rows: int, keep: Path | None) -> None:
    splits = [Split(task, 0, rows) for task in SIZES[rows]]
    ours = pd.concat(run_toeboard(split, Options()) for split in splits)
    theirs = pd.concat(autogluon(split, keep) for split in splits)
    both = ours.merge(theirs, on=["task", "target"], suffixes=("", "_peer"))
    print(
        f"\n{rows:,} rows, seed 0, against AutoGluon best_quality with {SECONDS[rows]} s a target"
    )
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
