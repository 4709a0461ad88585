"""Feature selection by vote: importance, chi-square and Boruta each cast a ballot per target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Variable
from toeboard_stats.binning import quartiles
from toeboard_training.data import TrainingData, answered_means

METHODS = ("importance", "chi_square", "boruta")

_LEVEL = 0.05
_ROUNDS, _TREES, _DEPTH, _MOST_ROWS = 20, 24, 5, 2000
# Small leaves are where a shadow with many values fits noise.
_LEAF_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Vote:
    ballots: Mask
    """Features by targets by `METHODS`."""
    importance: Floats
    """Features by targets; a target's shares sum to one, or are all zero."""

    @classmethod
    def joined(cls, votes: Sequence[Self]) -> Self:
        return cls(np.hstack([v.ballots for v in votes]), np.hstack([v.importance for v in votes]))

    @property
    def votes(self) -> NDArray[np.intp]:
        counts: NDArray[np.intp] = self.ballots.sum(axis=(1, 2))
        return counts

    @property
    def kept(self) -> Mask:
        """By more than half of all ballots."""
        return np.asarray(self.ballots.mean(axis=(1, 2)) > 0.5)

    @property
    def kept_per_target(self) -> Mask:
        return np.asarray(self.ballots.mean(axis=2) > 0.5)

    @property
    def in_common(self) -> Mask:
        return np.asarray(self.kept_per_target.all(axis=1))


def voted_features(data: TrainingData, seed: int) -> Mask:
    """A `Selector`."""
    return Vote.joined([vote_on(data, t, seed) for t in range(len(data.targets))]).kept


def vote_on(data: TrainingData, target: int, seed: int) -> Vote:
    """One target's ballots."""
    data = data.take(~np.isnan(data.outcomes[:, target]))
    outcome, count = data.outcomes[:, target], len(data.features)
    if len(np.unique(outcome)) < 2:
        return Vote(np.zeros((count, 1, len(METHODS)), dtype=bool), np.zeros((count, 1)))

    real, shadow = _importances(data, target, np.random.default_rng([seed, target]))
    # Trees favour features with many values. Each one's own shadow shows by how much.
    real, shadow = real - shadow.mean(axis=0), shadow - shadow.mean(axis=0)
    gain = np.maximum(real.mean(axis=0), 0)
    shares = gain / (gain.sum() or 1)
    hits = (real > shadow.max(axis=1, keepdims=True)).sum(axis=0)
    classes = _classes(data.targets[target], outcome)
    p_values = [
        _chi_square_p(_classes(feature, answers), classes)
        for feature, answers in zip(data.features, data.answers.T, strict=True)
    ]
    ballots = [
        shares >= 1 / count,
        np.array(p_values) < _LEVEL,
        stats.binom.sf(hits - 1, _ROUNDS, 0.5) < _LEVEL,
    ]
    return Vote(np.column_stack(ballots)[:, None], shares[:, None])


def _importances(data: TrainingData, target: int, rng: np.random.Generator) -> list[Floats]:
    """Rounds by features, for the features and for shuffled copies of them, their shadows."""
    answers = np.where(np.isnan(data.answers), answered_means(data.answers), data.answers)
    # A tree needs only the order, and ranks always fit its 32-bit floats.
    answers = stats.rankdata(answers, axis=0).astype(np.float32)
    truth = data.truth[:, data.spans[target]]
    truth = truth[:, -1] if truth.shape[1] <= 2 else truth
    truth = (truth - truth.mean(axis=0)) / truth.std()
    # As in the forest family, the trees are grown directly.
    grower = DecisionTreeRegressor(
        max_depth=_DEPTH,
        min_samples_leaf=_LEAF_SHARE,
        max_features="sqrt",
        random_state=np.random.RandomState(rng.integers(2**31)),
    )
    rounds = np.zeros((_ROUNDS, 2 * answers.shape[1]))
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for total in rounds:
            rows = rng.permutation(len(answers))[:_MOST_ROWS]
            inputs = np.hstack([answers[rows], rng.permuted(answers[rows], axis=0)])
            for drawn in rng.integers(len(rows), size=(_TREES, len(rows))):
                counts = np.bincount(drawn, minlength=len(rows))
                grower.fit(inputs, truth[rows], counts, check_input=False)
                total += grower.tree_.compute_feature_importances()
    return np.hsplit(rounds, 2)


def _classes(variable: Variable, values: Floats) -> Floats:
    """Level positions, or a number's quartile."""
    is_coarse = variable.is_categorical or len(np.unique(values[~np.isnan(values)])) <= 4
    return values if is_coarse else quartiles(values)


def _chi_square_p(answers: Floats, classes: Floats) -> float:
    known = ~np.isnan(answers)
    if not known.any():
        return 1.0
    counts = stats.contingency.crosstab(answers[known], classes[known]).count
    return float(stats.chi2_contingency(counts, correction=False).pvalue)
