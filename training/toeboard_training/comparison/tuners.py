"""Tunes one strategy in several ways, at one budget and on the same folds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler, RandomSampler, TPESampler

from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.evaluation.folds import make_folds
from toeboard_training.families import FAMILIES
from toeboard_training.sampler import SlimeMouldSampler
from toeboard_training.strategy import Settings, Strategy
from toeboard_training.workers import Workers, in_this_process

TUNERS = ("untuned", "grid", "random", "tpe", "mosma", "screened")
"""`mosma` is the slime mould as published; `screened` is the variant that training uses."""

INNER_FOLDS = 3
# All samplers begin at the same random settings, so that they differ only in what they do next.
COMMON_STARTS = 4

Space = Mapping[str, BaseDistribution]


def tune(data: TrainingData, base: Strategy, trials: int, seed: int) -> dict[str, Strategy]:
    """What each of `TUNERS` picks, having seen only these rows. The settings of `base` stay."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # Only a choice comes out of these folds, never a score, so they need not be in time order.
    data = replace(data, times=None)
    validation = CrossValidation(data, make_folds(data, INNER_FOLDS, seed), seed)
    space = {k: v for k, v in FAMILIES[base.family].space.items() if k not in base.settings}

    with in_this_process() as workers:
        judge = _Judge(validation, base, workers)
        starts = _sample(RandomSampler(seed), space, judge, min(COMMON_STARTS, trials), [])
        tried = {"untuned": [base.settings], "grid": grid(space, trials)}
        for name, sampler in _samplers(trials, seed + 1).items():
            tried[name] = _sample(sampler, space, judge, trials, starts)
        return {name: judge.best(settings) for name, settings in tried.items()}


def grid(space: Space, most: int) -> list[Settings]:
    """The finest even grid of at most `most` points."""
    sizes = dict.fromkeys(space, 1)
    growing = list(space)
    while growing:
        name = min(growing, key=lambda each: sizes[each])
        size = sizes[name] + 1
        points = math.prod({**sizes, name: size}.values())
        if points <= most and len(set(_levels(space[name], size))) == size:
            sizes[name] = size
        else:
            growing.remove(name)
    levels = [_levels(space[name], size) for name, size in sizes.items()]
    return [dict(zip(space, point, strict=True)) for point in itertools.product(*levels)]


def _levels(distribution: BaseDistribution, count: int) -> Sequence[Any]:
    """The centres of `count` equal parts of the range."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[:count]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    spaced = np.geomspace if distribution.log else np.linspace
    centres = spaced(distribution.low, distribution.high, 2 * count + 1)[1::2].tolist()
    return [round(c) for c in centres] if isinstance(distribution, IntDistribution) else centres


def _samplers(trials: int, seed: int) -> dict[str, BaseSampler]:
    return {
        "random": RandomSampler(seed),
        "tpe": TPESampler(seed=seed, n_startup_trials=COMMON_STARTS),
        "mosma": SlimeMouldSampler(
            seed=seed, variant="published", population=COMMON_STARTS, n_trials=trials
        ),
        "screened": SlimeMouldSampler(seed=seed, population=COMMON_STARTS),
    }


class _Judge:
    """Scores settings by cross-validation, once however many tuners ask."""

    def __init__(self, validation: CrossValidation, base: Strategy, workers: Workers) -> None:
        self._validation, self._base, self._workers = validation, base, workers
        everything = range(len(validation.data.targets))
        self.targets = [target for target in everything if len(validation.scored_rows(target))]
        self._known: dict[object, list[float]] = {}

    def _strategy(self, settings: Settings) -> Strategy:
        return replace(self._base, settings={**self._base.settings, **settings})

    def scores(self, tried: Sequence[Settings]) -> list[list[float]]:
        """For each of `tried`, the AUC or R2 of each target."""
        keys = [tuple(sorted(settings.items())) for settings in tried]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        results = self._validation.evaluate([self._strategy(dict(k)) for k in new], self._workers)
        for key, result in zip(new, results, strict=True):
            values = [self._validation.score(t, result.deviations).value for t in self.targets]
            self._known[key] = np.nan_to_num(values).tolist()
        return [self._known[key] for key in keys]

    def best(self, tried: Sequence[Settings]) -> Strategy:
        """The highest mean score, which always lies on the Pareto front."""
        return self._strategy(tried[int(np.mean(self.scores(tried), axis=1).argmax())])


def _sample(
    sampler: BaseSampler, space: Space, judge: _Judge, trials: int, starts: Sequence[Settings]
) -> list[Settings]:
    study = optuna.create_study(directions=["maximize"] * len(judge.targets), sampler=sampler)
    for settings in starts:
        study.enqueue_trial(dict(settings))
    for _ in range(trials):
        trial = study.ask(dict(space))
        study.tell(trial, judge.scores([trial.params])[0])
    return [trial.params for trial in study.trials]
