"""Out-of-fold predictions of any strategies, on folds that they all share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from toeboard_core.arrays import Floats, Rows
from toeboard_stats import metrics
from toeboard_stats.weights import or_ones, subset
from toeboard_training.data import TrainingData, answered_means
from toeboard_training.evaluation.folds import Fold, rebalanced
from toeboard_training.evaluation.probabilities import as_predictions
from toeboard_training.families import FAMILIES
from toeboard_training.member import fit_member
from toeboard_training.preprocessing.drift import latest_rows
from toeboard_training.preprocessing.prepared import Preparation, PreparedData
from toeboard_training.strategy import Strategy
from toeboard_training.text.features import with_text_features
from toeboard_training.workers import Workers

_UNLISTED = 1e-9


@dataclass(frozen=True, eq=False)
class Evaluation:
    strategy: Strategy
    deviations: Floats
    """Predictions less their fold's baseline, for every row; NaN if it was not tested."""
    seconds: float
    """Processor time over all folds."""


@dataclass(frozen=True)
class Score:
    value: float
    """AUC, or R2 for a number."""
    squared_error: float
    skill: float


class CrossValidation:
    def __init__(
        self,
        data: TrainingData,
        folds: Sequence[Fold],
        seed: int,
        preparation: Preparation | None = None,
    ) -> None:
        self.data = data
        self.folds = folds
        trainings = rebalanced(data, folds, seed)
        self._sets = [PreparedData(training, seed, preparation) for training in trainings]
        self._tests: list[Floats] = []
        self.text_seconds = 0.0
        """What the folds' text models took, had they been fitted one after another."""
        self.periods = np.zeros(len(data), dtype=np.intp)
        self.baselines = np.full(data.truth.shape, np.nan)
        """For each tested row, the baseline of the rows that predict it."""
        for fold in folds:
            self.periods[fold.test] = fold.period
            self.baselines[fold.test] = answered_means(
                data.truth[fold.train], subset(data.weights, fold.train)
            )
            # Rows that never answer a target say nothing of it, not even its mean.
            unanswered = np.isnan(data.outcomes[fold.train]).all(axis=0)
            for target in np.flatnonzero(unanswered).tolist():
                span = data.spans[target]
                known = data.baseline[span] if data.is_confined(target) else np.nan
                self.baselines[fold.test, span] = known

    def prepare(self, workers: Workers) -> None:
        """Fits each fold's text model, once for all the strategies."""
        if self._tests:
            return
        if not self.data.corpus:
            self._tests = [self.data.answers[fold.test] for fold in self.folds]
            return
        tests = (self.data.take(fold.test) for fold in self.folds)
        started = time.monotonic()
        prepared = list(workers.map(read_texts, zip(self._sets, tests, strict=True)))
        self.text_seconds = (time.monotonic() - started) * min(workers.count, len(self.folds))
        self._sets, self._tests = [each[0] for each in prepared], [each[1] for each in prepared]

    def evaluate(
        self,
        strategies: Sequence[Strategy],
        workers: Workers,
        advance: Callable[[float], None] | None = None,
    ) -> list[Evaluation]:
        """`advance` hears the share of the fits that are done."""
        batches = self._batches(strategies, workers)
        places = [(batch, number) for batch in batches for number in range(len(self.folds))]
        self.prepare(workers)
        tasks = [
            (self._sets[k], self._tests[k], [strategies[i] for i in batch]) for batch, k in places
        ]
        deviations = np.full((len(strategies), *self.baselines.shape), np.nan)
        seconds = np.zeros(len(strategies))
        for done, results in enumerate(workers.map(predict_rows, tasks)):
            batch, number = places[done]
            for index, (predicted, spent) in zip(batch, results, strict=True):
                deviations[index, self.folds[number].test] = predicted
                seconds[index] += spent
            if advance:
                advance((done + 1) / len(tasks))
        return [
            Evaluation(*each) for each in zip(strategies, deviations, seconds.tolist(), strict=True)
        ]

    def _batches(self, strategies: Sequence[Strategy], workers: Workers) -> list[list[int]]:
        """A task prepares its fold afresh, so there are only enough to keep the workers level."""
        if len(self.folds) % workers.count == 0 or len(self.folds) >= 4 * workers.count:
            return [list(range(len(strategies)))]
        groups = _sharing_a_fit(strategies)
        count = min(len(groups), -(-4 * workers.count // len(self.folds)))
        return [[index for group in groups[at::count] for index in group] for at in range(count)]

    def scored_rows(self, target: int) -> Rows:
        """The rows that were tested and that answer the target."""
        column = self.data.spans[target].start
        return np.flatnonzero(~np.isnan(self.data.truth[:, column] + self.baselines[:, column]))

    def scored_weights(self, target: int) -> Floats:
        """What each of those rows counts for: 1, or its share of their effective size."""
        rows = self.scored_rows(target)
        return or_ones(self.data.weights_of(rows), len(rows))

    def reference(self, target: int) -> Floats:
        """For each scored row, the baseline prediction that skill and R2 are measured against."""
        rows, span = self.scored_rows(target), self.data.spans[target]
        truth, baselines = self.data.truth[rows, span], self.baselines[rows, span]
        if self.data.times is None:
            return baselines
        # After a drift the earlier mean is so far off that merely following it would look skilful.
        periods, weights = self.periods[rows], self.scored_weights(target)
        hindsight = np.full_like(truth, np.average(truth, 0, weights))
        guesses = [baselines, hindsight, self._latest_means[rows, span]]
        if not self.data.targets[target].is_categorical:
            sums, sizes = (
                (np.bincount(periods, each)[periods] - each)[:, None]
                for each in (weights * truth[:, 0], weights)
            )
            guesses.append(np.divide(sums, sizes, out=hindsight.copy(), where=sizes > 0))
        return min(guesses, key=lambda guess: metrics.squared_error(truth, guess, weights))

    @cached_property
    def _latest_means(self) -> Floats:
        """Like `baselines`, but of each fold's latest training rows."""
        means = self.baselines.copy()
        for fold in self.folds:
            training = self.data.take(fold.train)
            for target, span in enumerate(training.spans):
                if (latest := latest_rows(training, target)).any():
                    weights = subset(training.weights, latest)
                    means[fold.test, span] = answered_means(training.truth[latest, span], weights)
        return means

    def predictions(self, target: int, rows: Rows, deviations: Floats) -> Floats:
        """What was predicted for these rows, given their deviations for this target."""
        return self._finish(target, self.baselines[rows, self.data.spans[target]] + deviations)

    def rankings(self, target: int, deviations: Floats) -> Floats:
        """Predictions on one common baseline, which is what an AUC over several folds needs.

        A fold's baseline moves against its own test rows: left in, it scores a constant model
        below chance, and at zero under leave-one-out.
        """
        return self._finish(target, self.data.baseline[self.data.spans[target]] + deviations)

    def score(self, target: int, deviations: Floats) -> Score:
        """One strategy's plain score, not corrected for having been chosen."""
        rows, span = self.scored_rows(target), self.data.spans[target]
        truth, own = self.data.truth[rows, span], deviations[rows, span]
        predicted, weights = self.predictions(target, rows, own), self.scored_weights(target)
        value = skill = metrics.skill(truth, predicted, self.reference(target), weights)
        if self.data.targets[target].is_categorical:
            value = metrics.auc(truth, self.rankings(target, own), self.periods[rows], weights)
        return Score(value, metrics.squared_error(truth, predicted, weights), skill)

    def _finish(self, target: int, raw: Floats) -> Floats:
        soft = self.data.softness[self.data.spans[target]]
        return as_predictions(self.data.targets[target], raw, soft)


def read_texts(training: PreparedData, test: TrainingData) -> tuple[PreparedData, Floats]:
    """The training rows and the test rows' answers, each with their text features."""
    stacked, text = with_text_features(training.data, training.seed)
    answers = text.answers(test)
    # A class that only the test rows have could be found from its name. But a drafted codebook
    # took that name from those very rows, and a new row's new class will not be listed.
    is_new = (training.data.baseline == 0) & (test.baseline > 0)
    for target, span in zip(test.targets, test.spans, strict=True):
        if target.is_categorical:
            predicted = answers[:, len(test.features) :][:, span]
            predicted[:, is_new[span]] = _UNLISTED
            predicted /= predicted.sum(axis=1, keepdims=True)
    return PreparedData(stacked, training.seed, training.preparation), answers


def predict_rows(
    training: PreparedData, answers: Floats, strategies: Sequence[Strategy]
) -> list[tuple[Floats, float]]:
    """Each strategy's deviations for new rows, and the processor seconds that they took."""
    encoded = training.encoding.apply(answers)
    results: dict[int, tuple[Floats, float]] = {}
    for sharing in _sharing_a_fit(strategies, training):
        started = time.thread_time()
        length = FAMILIES[strategies[sharing[0]].family].length
        longest = max(sharing, key=lambda i: strategies[i].full_settings[length] if length else 0)
        member = fit_member(training, strategies[longest])
        predicted = [member.deviations(encoded, strategies[i].full_settings) for i in sharing]
        spent = (time.thread_time() - started) / len(sharing)
        results |= {i: (each, spent) for i, each in zip(sharing, predicted, strict=True)}
    return [results[index] for index in range(len(strategies))]


def _sharing_a_fit(
    strategies: Sequence[Strategy], training: PreparedData | None = None
) -> Sequence[Sequence[int]]:
    """Groups strategies that differ only in length, or in switches that change no input."""
    groups: dict[object, list[int]] = {}
    for index, strategy in enumerate(strategies):
        family = FAMILIES[strategy.family]
        settings = {k: v for k, v in sorted(strategy.full_settings.items()) if k != family.length}
        rest = replace(strategy, settings=settings, scaling=strategy.scaling or family.is_tree)
        inputs = b""
        if training:
            rest = replace(rest, selection=False, one_hot=False)
            inputs = training.transformer(strategy).columns.tobytes()
        groups.setdefault((repr(rest), inputs), []).append(index)
    return list(groups.values())
