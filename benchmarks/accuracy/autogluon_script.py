"""Runs in AutoGluon's own environment: FOLDER SECONDS, with the job described in FOLDER."""

import json
import os
import sys
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor


def processor_seconds() -> float:
    return sum(os.times()[:4])


def main(folder: Path, seconds: int) -> None:
    job = json.loads((folder / "job.json").read_text(encoding="utf-8"))
    train, test = (pd.read_csv(folder / f"{name}.csv") for name in ("train", "test"))
    for frame in (train, test):
        frame[job["nominal"]] = frame[job["nominal"]].astype("category")
    # Its limit is on the clock, so on a busy machine it would get less than its due.
    epoch = time.time()
    time.time = lambda: epoch + time.process_time()
    predictions, spent = {}, 0.0
    for number, (target, width) in enumerate(job["targets"].items()):
        kind = {1: "regression", 2: "binary"}.get(width, "multiclass")
        predictor = TabularPredictor(
            target,
            problem_type=kind,
            eval_metric="mean_squared_error" if width == 1 else "log_loss",
            path=str(folder / f"model{number}"),
            verbosity=0,
        )
        labelled = train[[*job["features"], target]].astype({target: float if width == 1 else int})
        started = processor_seconds()
        predictor.fit(labelled, num_cpus=1, presets="best_quality", time_limit=seconds)
        spent += processor_seconds() - started
        predicted = (
            predictor.predict(test).to_frame()
            if width == 1
            else predictor.predict_proba(test).reindex(columns=range(width), fill_value=0)
        )
        predictions[target] = predicted.to_numpy().tolist()
    result = {"predictions": predictions, "cpu_seconds": spent}
    (folder / "result.json").write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
