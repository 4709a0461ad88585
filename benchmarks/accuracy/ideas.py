"""What each idea adds: the same splits, with one thing taken away."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.protocol import TASKS, Split, print_table, run_defaults, run_toeboard
from toeboard_core.codebook import Codebook
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.portfolio import PORTFOLIO
from toeboard_training.strategy import Strategy
from toeboard_validation.dataset import Dataset

_SEEDS = range(3)
_PLAIN = {"pooled": False, "linear_start": "none", "selection": False}


def _portfolio_only(portfolio: Sequence[Strategy]) -> pd.DataFrame:
    return run_defaults(_SEEDS, portfolio=portfolio, trials=len(portfolio))


def _best_single(split: Split) -> pd.DataFrame:
    """Each target takes its one best trial of the default search, refitted alone."""
    trials = fit_model(split.train, Options(seed=split.seed)).trials
    rows = []
    for target in range(len(trials[0].scores)):
        best = trials[np.argmax([trial.scores[target].skill for trial in trials])]
        only = [best.evaluation.strategy]
        options = Options(seed=split.seed, trials=1, portfolio=only, families=[only[0].family])
        rows.append(run_toeboard(split, options).iloc[[target]])
    return pd.concat(rows)


class _WithoutScales(Split):
    @property
    def train(self) -> Dataset:
        dataset = super().train
        codebook = Codebook(name=dataset.codebook.name, columns=dataset.codebook.columns)
        return replace(dataset, codebook=codebook)


def report() -> None:
    splits = [Split(task, seed) for seed in _SEEDS for task in TASKS]
    portfolio = _portfolio_only(PORTFOLIO)
    variants = {
        "Defaults: the portfolio and the search": run_defaults(_SEEDS),
        "The best single trial of that search": pd.concat(map(_best_single, splits)),
        "The portfolio alone": portfolio,
        "... without scale scores": pd.concat(
            run_toeboard(_WithoutScales(s.task, s.seed), Options(s.seed, len(PORTFOLIO)))
            for s in splits
        ),
    }
    for switch, off in _PLAIN.items():
        changed = [replace(strategy, **{switch: off}) for strategy in PORTFOLIO]
        variants[f"... with {switch} = {off}"] = _portfolio_only(changed)
    variants["... with all three switches off"] = _portfolio_only(
        [replace(strategy, **_PLAIN) for strategy in PORTFOLIO]
    )

    def row(name: str, result: pd.DataFrame) -> Sequence[str]:
        gains = result.skill.to_numpy() - portfolio.skill.to_numpy()
        by_split = result.assign(gain=gains).groupby(["task", "seed"]).gain.sum()
        error = by_split.std() * np.sqrt(len(by_split)) / len(result)
        change = f"{gains.mean():+.4f} ± {error:.4f}"
        return name, f"{result.skill.mean():.4f}", change, f"{result.cpu_s.mean():.1f}"

    print_table(
        ("Variant", "Skill, seeds 0-2", "Against the portfolio (± s.e.)", "CPU s per target"),
        (row(name, result) for name, result in variants.items()),
    )
