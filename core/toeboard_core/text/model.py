"""The text model: linear in a row's terms, its embedding and its encoded columns."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np

from toeboard_core.arrays import Floats, Singles
from toeboard_core.text.terms import Keys, TermFrequencies

IS_OPENING = (False, True, False)
"""For each weighting of the terms: TF-IDF, TF-IDF of the opening, and supervised weights."""


@dataclass(frozen=True, eq=False)
class Head:
    """One target's primal weights. Each has a last axis of classes, or of one for a number."""

    scales: Singles
    """Weightings by terms."""
    term_weights: Singles
    dense_weights: Singles
    """For the encoder's features, then the encoded columns."""
    bias: Floats

    def predict(self, frequencies: TermFrequencies, dense: Singles) -> Floats:
        scores = dense.astype(np.float64) @ self.dense_weights + self.bias
        spans = [slice(*ends) for ends in pairwise(frequencies.starts.tolist())]
        for scale, weights, opening in zip(self.scales, self.term_weights, IS_OPENING, strict=True):
            cells = frequencies.weighted(scale, opening)
            for row, span in enumerate(spans):
                scores[row] += cells[span] @ weights[frequencies.terms[span]]
        return from_scores(scores)


def from_scores(scores: Floats) -> Floats:
    """Probabilities by softmax, or the one number as it is."""
    if scores.shape[1] == 1:
        return scores
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class TextModel:
    vocabulary: Keys
    anchors: Singles
    """With an encoder, the embedding of each class's name."""
    heads: Sequence[Head]

    def predict(self, frequencies: TermFrequencies, dense: Singles) -> Singles:
        """Every target's numbers, side by side."""
        predictions = [head.predict(frequencies, dense) for head in self.heads]
        return np.hstack(predictions).astype(np.float32)

    def to_bytes(self) -> bytes:
        arrays = {
            f"{name}_{number}": array
            for number, head in enumerate(self.heads)
            for name, array in vars(head).items()
        }
        content = io.BytesIO()
        np.savez(content, vocabulary=self.vocabulary, anchors=self.anchors, **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, targets: int) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            heads = [
                Head(*(arrays[f"{field.name}_{number}"] for field in fields(Head)))
                for number in range(targets)
            ]
            return cls(arrays["vocabulary"], arrays["anchors"], heads)
