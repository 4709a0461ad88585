"""The training data: a checked table as arrays, and whether it can support a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats, Rows, Texts
from toeboard_core.codebook import Variable
from toeboard_core.errors import DataError
from toeboard_stats.weights import effective_size, effective_weights, or_ones, subset
from toeboard_training.corpus import Corpus
from toeboard_validation.dataset import Dataset

MIN_ROWS = 20
MIN_EFFECTIVE_ROWS = 10
RARE_CLASS_ROWS = 10
MAX_CLASSES, MAX_TEXT_CLASSES = 50, 500
_MANY_CLASSES = 10


@dataclass(frozen=True, eq=False)
class TrainingData:
    features: tuple[Variable, ...]
    targets: tuple[Variable, ...]
    answers: Floats
    """A column per feature."""
    outcomes: Floats
    """A column per target."""
    clusters: Rows
    times: NDArray[np.datetime64] | None = None
    weights: Floats | None = None
    """Sampling weights, or None if they are equal. A row that weighs nothing has no outcome."""
    texts: Texts | None = None
    corpus: Corpus | None = None
    """The texts as numbers. Without it, they are not used."""
    text_outputs: int = 0
    """How many of the last features are the text model's predictions."""

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        features, targets = tuple(dataset.codebook.features), tuple(dataset.codebook.targets)
        answers = dataset.values[[feature.name for feature in features]].to_numpy(np.float64)
        outcomes = dataset.values[[target.name for target in targets]].to_numpy()
        # A survey of a single site has no other site to be scored on.
        clusters = (
            dataset.design.clusters
            if len(np.unique(dataset.design.clusters)) > 1
            else np.arange(len(dataset))
        )
        weights = dataset.design.weights
        if weights is not None:
            if not weights.any():
                raise DataError("Every weight is zero, so no row counts. Check the weight column.")
            # In 32 bits, so that the weights' unit cannot tip a tie by its rounding.
            weights = (weights / weights.max()).astype(np.float32).astype(np.float64)
            outcomes = np.where(weights[:, None] > 0, outcomes, np.nan)
            weights = weights if len(np.unique(weights[weights > 0])) > 1 else None
        columns, times = dataset.codebook.text_features, dataset.design.times
        texts = dataset.descriptions(columns) if columns else None
        return cls(features, targets, answers, outcomes, clusters, times, weights, texts)

    def __len__(self) -> int:
        return len(self.outcomes)

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(
            self,
            answers=self.answers[rows],
            outcomes=self.outcomes[rows],
            clusters=self.clusters[rows],
            times=None if self.times is None else self.times[rows],
            weights=subset(self.weights, rows),
            texts=None if self.texts is None else self.texts[rows],
            corpus=self.corpus and self.corpus.take(np.arange(len(self))[rows]),
        )

    def weights_of(self, rows: NDArray[Any] | slice) -> Floats | None:
        """Adding up to these rows' effective size, so that a fit shrinks as if it had that many."""
        return None if self.weights is None else effective_weights(self.weights[rows])

    def effective_rows(self, target: int) -> float | None:
        """Kish's effective size of the rows that answer the target, if they are weighted."""
        answered = ~np.isnan(self.outcomes[:, target])
        return None if self.weights is None else effective_size(self.weights[answered])

    def is_confined(self, target: int) -> bool:
        """Whether one cluster alone answers the target, so that no other can score it."""
        return len(np.unique(self.clusters[~np.isnan(self.outcomes[:, target])])) == 1

    @property
    def has_many_classes(self) -> bool:
        """Boosting and kernels then take minutes, as their time grows with the classes."""
        return max(target.width for target in self.targets) > _MANY_CLASSES

    @cached_property
    def softness(self) -> Floats:
        """The text model gives probabilities already, and a sure one should stay sure."""
        return softness(self.baseline, len(self)) / (10 if self.corpus else 1)

    @cached_property
    def spans(self) -> list[slice]:
        """Where each target's columns lie in `truth` and in every prediction."""
        ends = np.cumsum([target.width for target in self.targets]).tolist()
        return [slice(end - t.width, end) for t, end in zip(self.targets, ends, strict=True)]

    @cached_property
    def truth(self) -> Floats:
        """The perfect prediction: an indicator per level, or the value. NaN where unanswered."""
        columns = []
        for target, outcome in zip(self.targets, self.outcomes.T, strict=True):
            value = outcome[:, None]
            perfect = value == np.arange(target.width) if target.is_categorical else value
            columns.append(np.where(np.isnan(value), np.nan, perfect))
        return np.hstack(columns)

    @cached_property
    def baseline(self) -> Floats:
        """The prediction that uses no feature: the class shares, or the mean."""
        return answered_means(self.truth, self.weights)


def softness(baseline: Floats, rows: int) -> Floats:
    """How gently each class's probability levels off above zero: about its own uncertainty."""
    return np.clip(baseline / 4, 0.1 / rows, 0.5 / np.sqrt(rows))


def answered_means(values: Floats, weights: Floats | None = None) -> Floats:
    """Of each column, or 0 where nobody answered it."""
    column = or_ones(weights, len(values))[:, None]
    totals = (~np.isnan(values) * column).sum(axis=0)
    return np.asarray(np.nansum(values * column, axis=0) / np.where(totals > 0, totals, 1))


def check_learnable(data: TrainingData) -> list[str]:
    """Refuses what cannot be trained, and returns what the user should know beforehand."""
    if not data.targets:
        raise DataError('There is no target. Name one with --target, or set role = "target".')
    if not data.features and not (data.texts is not None and (data.texts != "").any()):
        raise DataError(
            "There is no feature to predict from. Declare at least one in the codebook."
        )
    notes, most = [], MAX_CLASSES if data.texts is None else MAX_TEXT_CLASSES
    for position, target in enumerate(data.targets):
        outcome = data.outcomes[:, position]
        answered = outcome[~np.isnan(outcome)]
        if len(answered) < MIN_ROWS:
            raise DataError(
                f'"{target.name}" is answered in {len(answered)} rows, too few to fit and score a '
                f"model. At least {MIN_ROWS} are needed, and a useful model needs far more."
            )
        if (effective := data.effective_rows(position)) and effective < MIN_EFFECTIVE_ROWS:
            raise DataError(
                f"The weights are so unequal that the {len(answered):,} rows which answer "
                f'"{target.name}" are worth {effective:.1f} of equal weight, and at least '
                f"{MIN_EFFECTIVE_ROWS} are needed. Check the largest weights, or trim them."
            )
        if answered.min() == answered.max():
            raise DataError(f'"{target.name}" has one value only, so there is nothing to predict.')
        if target.width > most:
            raise DataError(
                f'"{target.name}" has {target.width} levels; a target may have {most}. '
                "Merge levels with aliases, or declare it numeric."
            )
        if target.is_categorical:
            rare = _rare_class_notes(target, answered)
            if data.texts is not None and rare:
                rare = [
                    f'"{target.name}": classes with fewer than {RARE_CLASS_ROWS} rows, whose '
                    f"probabilities are unreliable: {len(rare)} of {target.width}."
                ]
            notes += rare
        if data.is_confined(position):
            notes.append(
                f'"{target.name}" is answered in one group only, so it cannot be scored on '
                'another. To score it within that group, give the group column role = "ignore".'
            )
    return notes


def _rare_class_notes(target: Variable, answered: Floats) -> list[str]:
    counts = np.bincount(answered.astype(np.intp), minlength=target.width)
    return [
        f'"{target.name}": the class "{label}" has '
        + (
            f"only {count} row{'s' * (count > 1)}. It is kept, but its probability is unreliable."
            if count
            else "no rows, so it is never predicted."
        )
        for label, count in zip(target.labels, counts.tolist(), strict=True)
        if count < RARE_CLASS_ROWS
    ]
