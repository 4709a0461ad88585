"""Everything that is learnt from a set of training rows before any model is fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_core.inference.encoding import Encoding
from toeboard_training.data import TrainingData
from toeboard_training.families import FAMILIES
from toeboard_training.preprocessing.drift import level_shifts
from toeboard_training.preprocessing.encoding import fit_encoding
from toeboard_training.preprocessing.resampling import oversample
from toeboard_training.preprocessing.selection import Selector, associated_features
from toeboard_training.preprocessing.transformer import Transformer, fit_transformer
from toeboard_training.ridge import Inputs, fit_ridge
from toeboard_training.strategy import Strategy

T = TypeVar("T")


@dataclass(frozen=True)
class Preparation:
    """What the switches mean, where a study differs from the search."""

    selector: Selector = associated_features
    one_hot_ordinals: bool = False
    balanced_smote: bool = False
    """Synthetic rows count in full, which finds more rare cases but inflates probabilities."""
    follows_drift: bool = False


FOR_NEW_ROWS = Preparation(follows_drift=True)
"""A model that is stored will meet later rows than it was fitted on."""


@dataclass(frozen=True, eq=False)
class TargetRows:
    encoded: Inputs
    deviations: Floats
    """The truth less the baseline, for one target or all."""
    outcomes: Floats | None = None
    weights: Floats | None = None


class PreparedData:
    """Sees its training rows only, and does each piece of preparation once."""

    def __init__(
        self, data: TrainingData, seed: int, preparation: Preparation | None = None
    ) -> None:
        self.data = data
        self.seed = seed
        self.preparation = preparation or Preparation()
        self._results: dict[object, Any] = {}

    def once(self, key: object, compute: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = compute()
        result: T = self._results[key]
        return result

    @property
    def encoding(self) -> Encoding:
        ordinals = self.preparation.one_hot_ordinals
        return self.once("encoding", lambda: fit_encoding(self.data, ordinals))

    @property
    def encoded(self) -> Inputs:
        def encode() -> Inputs:
            # In blocks, as encoding takes several times the memory of its result.
            blocks = np.array_split(self.data.answers, len(self.data) // 4096 + 1)
            return np.vstack([self.encoding.apply(block) for block in blocks])

        return self.once("encoded", encode)

    def kept_features(self, selection: bool) -> NDArray[np.bool_]:
        if selection:
            kept = self.once("kept", lambda: self.preparation.selector(self.data, self.seed))
            if kept.any():
                return kept
        return np.ones(len(self.data.features), dtype=bool)

    def transformer(self, strategy: Strategy) -> Transformer:
        switches = {
            "one_hot": strategy.one_hot,
            "scaling": strategy.scaling or FAMILIES[strategy.family].is_tree,
        }
        kept = self.kept_features(strategy.selection)
        return self.once(
            ("transformer", kept.tobytes(), *switches.values()),
            lambda: fit_transformer(self.encoding, self.encoded, kept, **switches),
        )

    @property
    def level_shifts(self) -> Floats:
        if not self.preparation.follows_drift or self.data.times is None:
            return np.zeros(len(self.data.baseline))
        linear = self.transformer(Strategy("linear"))
        return self.once("shifts", lambda: level_shifts(self.data, linear.transform(self.encoded)))

    def text_predictions(self, span: slice) -> Transformer:
        """Picks out the text model's predictions of one target."""
        columns = np.arange(len(self.encoding.terms))[-self.data.text_outputs :][span]
        zeros = np.zeros(len(columns), np.float32)
        return Transformer(columns, zeros, zeros + 1)

    def rows_for(self, target: int, smote: bool) -> TargetRows:
        """The rows that answer one target."""
        data, span = self.data, self.data.spans[target]
        if smote and data.targets[target].is_categorical:
            return self.once(("smote", target), lambda: self._oversampled(target))
        answered = ~np.isnan(data.outcomes[:, target])
        rows = slice(None) if answered.all() else answered
        deviations = data.truth[rows, span] - data.baseline[span]
        outcomes = data.outcomes[rows, target]
        return TargetRows(self.encoded[rows], deviations, outcomes, data.weights_of(rows))

    def pooled_rows(self) -> TargetRows:
        """All rows and targets. A ridge regression on the other rows fills an unanswered one."""
        deviations = self.once("pooled", self._filled_deviations)
        return TargetRows(self.encoded, deviations, weights=self.data.weights_of(slice(None)))

    def _filled_deviations(self) -> Floats:
        deviations = self.data.truth - self.data.baseline
        for span in self.data.spans:
            absent = np.isnan(deviations[:, span.start])
            if absent.all():
                deviations[:, span] = 0
            elif absent.any():
                inputs = self.transformer(Strategy("linear")).transform(self.encoded)
                weights = self.data.weights_of(~absent)
                ridge = fit_ridge(inputs[~absent], deviations[~absent, span], weights)
                deviations[absent, span] = inputs[absent] @ ridge.coefficients + ridge.intercept
        return deviations

    def _oversampled(self, target: int) -> TargetRows:
        balanced = self.preparation.balanced_smote
        answers, outcomes, weights = oversample(self.data, target, self.seed, balanced=balanced)
        truth = outcomes[:, None] == np.arange(self.data.targets[target].width)
        deviations = truth - self.data.baseline[self.data.spans[target]]
        return TargetRows(self.encoding.apply(answers), deviations, outcomes, weights)
