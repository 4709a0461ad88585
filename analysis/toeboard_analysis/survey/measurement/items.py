"""The scored items of every scale, side by side."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from toeboard_core.arrays import Floats, Mask, Rows
from toeboard_core.codebook.derivation import ScaleItems
from toeboard_stats.psychometrics import pairwise_correlation
from toeboard_validation.dataset import Dataset

FEWEST_ROWS = 30
"""For any correlation between two items or two scales."""


class Items:
    """A column per item, however many scales it is in, scored as the first of them scores it."""

    def __init__(self, dataset: Dataset) -> None:
        self.codebook = codebook = dataset.codebook
        scoring = ScaleItems(codebook, list(codebook.scales))
        self.names = list(dict.fromkeys(scoring.names))
        first = [scoring.names.index(name) for name in self.names]
        self.scores = scoring.score(dataset.values[scoring.names].to_numpy())[:, first]
        # The table holds an item with a cut-point only as yes or no, which is not its score.
        self.is_cut = np.array([codebook.columns[name].cut is not None for name in self.names])
        self.weights = dataset.design.weights
        self.answered = ~np.isnan(self.scores)

        place = {name: at for at, name in enumerate(self.names)}
        self.of: dict[str, Rows] = {
            name: np.array([place[item] for item in scale.items])
            for name, scale in codebook.scales.items()
        }
        declared = [(item, scale) for scale in codebook.scales.values() for item in scale.items]
        self._is_reversed = {item: item in scale.reverse for item, scale in reversed(declared)}

    def keys(self, scales: Sequence[str]) -> Floats:
        """All items by these scales: 1 for a member, -1 if its column runs the other way."""
        keys = np.zeros((len(self.names), len(scales)))
        for column, name in zip(keys.T, scales, strict=True):
            scale = self.codebook.scales[name]
            agrees = [(item in scale.reverse) == self._is_reversed[item] for item in scale.items]
            column[self.of[name]] = np.where(agrees, 1, -1)
        return keys

    def columns(self, scales: Sequence[str]) -> Rows:
        return np.unique(np.concatenate([self.of[name] for name in scales]))

    def respondents(self, scales: Sequence[str]) -> Mask:
        """Those who answered any item of these scales."""
        return np.asarray(self.answered[:, self.columns(scales)].any(axis=1))

    @cached_property
    def together(self) -> Floats:
        """How many rows answered each pair of items."""
        answered = self.answered.astype(np.float32)
        return np.asarray(answered.T @ answered)

    @cached_property
    def correlation(self) -> Floats:
        """Pairwise, and NaN where too few rows answered both."""
        usable = (self.together.diagonal() >= FEWEST_ROWS) & ~self.is_cut
        # A constant has no correlation.
        correlation = pairwise_correlation(np.where(usable, self.scores, 0), self.weights)[0]
        correlation[self.together < FEWEST_ROWS] = np.nan
        return correlation
