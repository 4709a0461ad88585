"""Train on the first rows of a seeded shuffle, and test on all the rest."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.accuracy.r_tasks import R_TASKS
from toeboard_core.arrays import Floats
from toeboard_core.codebook import load_codebook
from toeboard_core.inference.predictor import Predictor
from toeboard_stats import metrics
from toeboard_training.data import TrainingData
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_validation.dataset import Dataset

TASKS = (
    "work-injury",
    "work-strain",
    "personality-risk",
    "personality-items",
    "accident-fatal",
    "accident-type",
)

SIZES = {
    300: TASKS,
    3000: (
        *("accident-fatal", "accident-type", "weeks-off", "churn", "computer-price", "job-length"),
        *("work-strain", "credit", "spam", "crash-death", "hotel-price", "taxi-tip"),
        *("check-time", "doctor-visits"),
    ),
    30_000: ("flight-delay", "diamond-price", "income", "police-search"),
}


def tasks_folder() -> Path:
    if "TOEBOARD_REAL_DATA" not in os.environ:
        sys.exit("Set TOEBOARD_REAL_DATA to the folder of public data sets.")
    return Path(os.environ["TOEBOARD_REAL_DATA"], "tasks")


@cache
def load(task: str) -> Dataset:
    if task in R_TASKS:
        return R_TASKS[task].load()
    frame = pd.read_csv(tasks_folder() / f"{task}.csv", dtype=str, keep_default_na=False)
    return Dataset.from_frame(frame, load_codebook(tasks_folder() / f"{task}.toml"))


@dataclass(frozen=True)
class Split:
    task: str
    seed: int
    rows: int = 300

    @property
    def order(self) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(len(load(self.task)))

    @property
    def train(self) -> Dataset:
        return load(self.task).take(self.order[: self.rows])

    @property
    def test(self) -> Dataset:
        return load(self.task).take(self.order[self.rows :])

    def score(self, predictions: dict[str, Floats], cpu_seconds: float) -> pd.DataFrame:
        train, test = TrainingData.from_dataset(self.train), TrainingData.from_dataset(self.test)
        rows = []
        for target, span in zip(test.targets, test.spans, strict=True):
            truth, predicted = test.truth[:, span], predictions[target.name]
            categorical = target.is_categorical
            rows.append(
                {
                    "task": self.task,
                    "target": target.name,
                    "seed": self.seed,
                    "skill": metrics.skill(truth, predicted, train.baseline[span]),
                    "auc": metrics.auc(truth, predicted) if categorical else np.nan,
                    "miscalibration": _miscalibration(truth, predicted) if categorical else np.nan,
                    "cpu_s": cpu_seconds / len(test.targets),
                }
            )
        return pd.DataFrame(rows)


def _miscalibration(truth: Floats, predicted: Floats) -> float:
    """The mean gap between predicted and observed shares, over ten equal bands of each class."""
    gaps = [
        abs((truth[band, level] - predicted[band, level]).mean())
        for level in range(truth.shape[1])
        for band in np.array_split(np.argsort(predicted[:, level]), 10)
    ]
    return float(np.mean(gaps))


def _processor_seconds() -> float:
    """Of this process and its workers, living or ended."""
    me = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (me, *me.children(recursive=True)))


@cache
def _load_the_workers_libraries() -> None:
    """Imports are left out of the peers' times too."""
    fit_model(Split(TASKS[0], 0).train, Options(trials=4))


def run_toeboard(split: Split, options: Options) -> pd.DataFrame:
    """Times everything from the table to the checked ONNX graph, and scores that graph."""
    _load_the_workers_libraries()
    dataset, started = split.train, _processor_seconds()
    fitted = fit_model(dataset, options)
    model, spent = fitted.model, _processor_seconds() - started
    answers = split.test.values[list(model.manifest.encoding.features)].to_numpy()
    cards = model.manifest.targets.values()
    return split.score(Predictor(model).score(answers), spent).assign(
        estimate=[card.estimate for card in cards],
        low=[card.low for card in cards],
        high=[card.high for card in cards],
        trials=len(fitted.trials),
        from_portfolio=sum(trial.from_portfolio for trial in fitted.trials),
        unconditional=sum(t.from_portfolio and not t.conditional for t in fitted.trials),
    )


def run_defaults(seeds: Iterable[int], **options: object) -> pd.DataFrame:
    return pd.concat(
        run_toeboard(Split(task, seed), Options(seed=seed, **options))
        for seed in seeds
        for task in TASKS
    )


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (headers, ["---"] * len(headers), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
