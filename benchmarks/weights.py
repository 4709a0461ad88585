"""Sampling weights, on SIMULATED surveys whose population is known.

Those who were hurt, and those on one shift, are likelier to answer, so the sample misleads about
the level of risk and about what predicts it.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.protocol import print_table
from toeboard_core.codebook import Codebook
from toeboard_core.inference.predictor import Predictor
from toeboard_stats import metrics
from toeboard_stats.shift import Answers, shift
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_validation.dataset import Dataset

Slopes = tuple[float, float]
"""Of the risk, by day and by night."""
BOTH, MOSTLY_NIGHT, NEITHER = (1.2, 1.2), (0.4, 2.0), (0.0, 0.0)

_FEATURES = ["trust", "hours", "noise0", "noise1", "noise2"]
_CODEBOOK = Codebook.from_document(
    {
        "name": "simulated",
        "simulated": True,
        "columns": {name: {"type": "numeric"} for name in _FEATURES}
        | {
            "hurt": {"role": "target", "type": "binary", "levels": [0, 1]},
            "strain": {"role": "target", "type": "numeric"},
        },
    }
)


def population(rng: np.random.Generator, rows: int, slopes: Slopes = BOTH) -> pd.DataFrame:
    """A fifth work nights, which no column records. Hours matter by night and trust by day."""
    frame = pd.DataFrame(rng.normal(size=(rows, len(_FEATURES))), columns=_FEATURES)
    is_night = rng.random(rows) < 0.2
    risk = np.where(is_night, slopes[1] * frame.hours, -slopes[0] * frame.trust)
    hurt = risk + rng.logistic(size=rows) > 1.8
    strain = risk + is_night + rng.normal(size=rows) * np.where(is_night, 2, 1)
    chance = np.where(is_night, 4, 1) * np.where(hurt, 2.5, 1)
    return frame.assign(hurt=hurt.astype(int), strain=strain, weight=1 / chance)


def sample(rng: np.random.Generator, rows: int, slopes: Slopes = BOTH) -> pd.DataFrame:
    everyone = population(rng, 20 * rows, slopes)
    return everyone[rng.random(len(everyone)) < 0.1 / everyone.weight][:rows]


def dataset(frame: pd.DataFrame, is_weighted: bool) -> Dataset:
    parsed = Dataset.from_frame(frame, _CODEBOOK)
    weights = frame.weight.to_numpy() if is_weighted else None
    return replace(parsed, design=replace(parsed.design, weights=weights))


def against_population(
    frame: pd.DataFrame, is_weighted: bool, everyone: pd.DataFrame, options: Options
) -> dict[str, float]:
    model = fit_model(dataset(frame, is_weighted), options).model
    predicted = Predictor(model).predict(everyone[_FEATURES])
    hurt, strain = (model.manifest.targets[name] for name in ("hurt", "strain"))
    auc = metrics.auc(np.eye(2)[everyone.hurt], predicted[["hurt:0", "hurt:1"]].to_numpy())
    truth, guess = everyone[["strain"]].to_numpy(), predicted[["strain"]].to_numpy()
    r2 = metrics.skill(truth, guess, truth.mean(axis=0))
    inside = everyone.strain.between(predicted["strain:low"], predicted["strain:high"])
    return {
        "Predicted less true share hurt": predicted["hurt:1"].mean() - everyone.hurt.mean(),
        "Predicted less true mean strain": guess.mean() - truth.mean(),
        "AUC in the population": auc,
        "Reported less true AUC": hurt.estimate - auc,
        "AUC interval covers": hurt.low <= auc <= hurt.high,
        "R2 in the population": r2,
        "Reported less true R2": strain.estimate - r2,
        "R2 interval covers": strain.low <= r2 <= strain.high,
        "90% prediction interval covers": inside.mean(),
    }


def models(runs: int, options: Options, slopes: Slopes) -> None:
    rng = np.random.default_rng(0)
    everyone = population(rng, 20_000, slopes)
    samples = [sample(rng, 500, slopes) for _ in range(runs)]
    weighted, plain = (
        pd.DataFrame([against_population(one, each, everyone, options) for one in samples]).mean()
        for each in (True, False)
    )
    print_table(
        (f"SIMULATED: {runs} surveys of 500, slopes {slopes}", "Weighted", "Unweighted"),
        [(name, f"{weighted[name]:.3f}", f"{plain[name]:.3f}") for name in weighted.index],
    )


def noise(runs: int, options: Options) -> None:
    rng = np.random.default_rng(0)
    surveys = (dataset(sample(rng, 300, NEITHER), is_weighted=True) for _ in range(runs))
    cards = [fit_model(survey, options).model.manifest.targets for survey in surveys]
    wins = sum(any(card.beats_baseline for card in each.values()) for each in cards)
    mean = np.mean([each["hurt"].estimate for each in cards])
    print(f"With no signal, {wins} of {runs} beat the baseline; mean AUC {mean:.3f}.")


def waves(runs: int) -> None:
    """The old wave is a simple random sample, and the population does not change."""
    rng, rows = np.random.default_rng(0), []
    for size in (60, 400):
        found = []
        for _ in range(runs):
            old = Answers.plain(population(rng, size).hurt.to_numpy(float))
            frame = sample(rng, size)
            new = Answers.plain(frame.hurt.to_numpy(float), frame.weight.to_numpy())
            moved, plain = shift(old, new), shift(old, Answers.plain(new.values))
            assert moved
            assert plain
            found.append([moved.p < 0.05, moved.low <= 0 <= moved.high, plain.p < 0.05])
        rows.append((str(size), *(f"{share:.1%}" for share in np.mean(found, axis=0))))
    headers = "False alarms", "Interval covers", "False alarms, unweighted"
    print_table((f"SIMULATED: rows in each of {runs:,} pairs of waves", *headers), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--trials", type=int, default=4)
    arguments = parser.parse_args()
    search = Options(trials=arguments.trials)
    models(arguments.runs, search, BOTH)
    models(arguments.runs, search, MOSTLY_NIGHT)
    noise(arguments.runs, search)
    waves(25 * arguments.runs)
