"""The base learners. Each scores every class, and is linear in one block of a row's inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from toeboard_core.arrays import Floats, Rows, Singles
from toeboard_core.text.model import IS_OPENING, Head
from toeboard_core.text.terms import TermFrequencies
from toeboard_training.corpus import Corpus, Documents
from toeboard_training.ridge import fit_ridge
from toeboard_training.text.sparse_ridge import sparse_ridge

WHOLE, OPENING, SUPERVISED, EMBEDDING, COLUMNS = range(5)
"""The blocks: the terms under each weighting, the encoder's features and the encoded columns."""

# Weights learnt from fewer, for a class or for a term, would tell of one or two reports.
FEWEST_ROWS = 3
_PENALTY = 1.5
_PRIOR_ROWS = 5

Matrix = Any
"""Sparse or dense, with a row per description."""


@dataclass(frozen=True, eq=False)
class Inputs:
    documents: Documents
    encoded: Singles

    @property
    def dense(self) -> Singles:
        return np.hstack([self.documents.embeddings, self.encoded])

    def take(self, rows: Rows) -> Self:
        if len(rows) == len(self.encoded):  # In order, so there is nothing to copy.
            return self
        return type(self)(self.documents.take(rows), self.encoded[rows])


@dataclass(frozen=True, eq=False)
class Scorer:
    block: int
    weights: Singles
    bias: Singles


@dataclass(frozen=True, eq=False)
class Scorers:
    scales: Singles
    scorers: Sequence[Scorer]
    baseline: Floats
    """The log of each class's share, or the mean."""

    def scores(self, inputs: Inputs) -> Singles:
        """Rows by classes by scorers. The last is the baseline."""
        dense = inputs.documents.embeddings, inputs.encoded
        blocks = [*_term_blocks(inputs.documents.frequencies, self.scales), *dense]
        scores = [blocks[one.block] @ one.weights + one.bias for one in self.scorers]
        baseline = np.broadcast_to(self.baseline, scores[0].shape)
        return np.stack([*scores, baseline], axis=-1, dtype=np.float32)

    def combined(self, mixture: Floats, intercept: float, inputs: Inputs) -> Head:
        """A weighted sum of linear scorers is one linear model."""
        dense = inputs.documents.embeddings, inputs.encoded
        sizes = [*map(len, self.scales), *(block.shape[1] for block in dense)]
        blocks = [np.zeros((size, len(self.baseline)), np.float32) for size in sizes]
        bias = mixture[-1] * self.baseline + intercept
        for share, scorer in zip(mixture[:-1].tolist(), self.scorers, strict=True):
            blocks[scorer.block] += share * scorer.weights
            bias += share * scorer.bias
        return Head(self.scales, np.stack(blocks[:EMBEDDING]), np.vstack(blocks[EMBEDDING:]), bias)


def fit_scorers(
    corpus: Corpus, inputs: Inputs, truth: Floats, weights: Floats, span: slice
) -> Scorers:
    """`truth` is one target's, which lies at `span` among all the targets' numbers."""
    frequencies, is_categorical = inputs.documents.frequencies, truth.shape[1] > 1
    totals = weights @ truth
    baseline = np.log(totals + 0.5) if is_categorical else totals / weights.sum()
    if is_categorical:
        weights = weights * (truth @ (truth.sum(axis=0) >= FEWEST_ROWS))
    # If no class is large enough, only the names of the classes are left to go by.
    outputs = truth.astype(np.float32) * weights.any()
    counts = (weights if weights.any() else np.ones(len(truth))).astype(np.float32)

    terms = len(corpus.vocabulary)
    presence = _matrix(frequencies, np.ones(len(frequencies.terms), np.float32), terms)
    documents = (counts > 0).astype(np.float32) @ presence
    is_common = (documents >= FEWEST_ROWS) & corpus.is_own_term
    # A rare term keeps no trace of its rows. It counts only if it is in a class's name.
    idf = np.log((len(truth) + FEWEST_ROWS) / (documents + 1).clip(FEWEST_ROWS)) + 1
    idf *= is_common | corpus.is_class_term
    relevance = _relevance(presence, outputs, counts, is_common) if is_categorical else 1
    scales = np.array([idf, idf, idf * relevance], dtype=np.float32)
    whole, opening, supervised = _term_blocks(frequencies, scales)

    def common(block: int, coefficients: Singles, matrix: Matrix) -> Scorer:
        return _centred(block, coefficients * is_common[:, None], matrix, counts)

    scorers, unexplained = [], outputs
    if inputs.encoded.size:
        # What the other columns explain would be noise to the words.
        scorers.append(_dense_ridge(COLUMNS, inputs.encoded, outputs, counts, standardise=True))
        unexplained = outputs - (inputs.encoded @ scorers[0].weights + scorers[0].bias)
    ridge = common(SUPERVISED, sparse_ridge(supervised, unexplained, counts, _PENALTY), supervised)
    learnt = [
        replace(ridge, bias=ridge.bias + is_categorical * (counts @ outputs) / counts.sum()),
        common(WHOLE, _centroids(whole, outputs, counts), whole),
    ]
    scorers += [*learnt, common(OPENING, _centroids(opening, outputs, counts), opening)]
    if is_categorical:
        own = corpus.class_names.take(np.arange(span.start, span.stop))
        names = _matrix(own, own.weighted(scales[WHOLE], opening=False), terms).toarray().T
        scorers += [_shared(one, names) for one in learnt]
        scorers += [
            _likeness(WHOLE, names, whole, counts),
            _likeness(OPENING, names, opening, counts),
        ]
    if corpus.anchors.size:
        scorers += _embedding_scorers(
            inputs.documents.embeddings, corpus.anchors, outputs, counts, span
        )
    return Scorers(scales, scorers, baseline)


def _matrix(frequencies: TermFrequencies, cells: Singles, width: int) -> csr_array:
    starts = frequencies.starts.astype(np.int32)
    return csr_array((cells, frequencies.terms, starts), (len(frequencies), width))


def _term_blocks(frequencies: TermFrequencies, scales: Singles) -> list[csr_array]:
    return [
        _matrix(frequencies, frequencies.weighted(scale, opening), len(scale))
        for scale, opening in zip(scales, IS_OPENING, strict=True)
    ]


def _relevance(
    presence: csr_array, truth: Singles, counts: Singles, is_common: NDArray[np.bool_]
) -> Singles:
    """Supervised term weights: the root of each term's chi-square per row, beyond chance."""
    observed = presence.T @ (truth * counts[:, None])
    totals = observed.sum(axis=1)
    expected = np.outer(totals, counts @ truth / counts.sum())
    excess = (((observed - expected) ** 2 - expected) / (expected + 0.5)).sum(axis=1).clip(0)
    return np.asarray(np.sqrt(is_common * excess / (totals + _PRIOR_ROWS) + 0.1))


def _centroids(matrix: Matrix, truth: Singles, counts: Singles) -> Singles:
    """Rocchio's: the direction from the mean description to each class's mean."""
    means = counts @ truth / counts.sum()
    if truth.shape[1] == 1:
        directions = matrix.T @ ((truth - means) * counts[:, None])
    else:
        directions = matrix.T @ (truth * counts[:, None]) - np.outer(counts @ matrix, means)
    return np.asarray(directions / np.linalg.norm(directions, axis=0).clip(1e-3))


def _centred(block: int, weights: Singles, matrix: Matrix, counts: Singles) -> Scorer:
    return Scorer(block, weights, -(counts @ matrix / counts.sum()) @ weights)


def _shared(scorer: Scorer, names: Singles) -> Scorer:
    """Classes with similar names lend each other their scores."""
    similarity = names.T @ names
    return Scorer(scorer.block, scorer.weights @ similarity, scorer.bias @ similarity)


def _likeness(block: int, names: Singles, matrix: Matrix, counts: Singles) -> Scorer:
    """How like each class's name a description is, against how like it they usually are."""
    return _centred(block, names / ((matrix @ names).std(axis=0) + 0.02), matrix, counts)


def _dense_ridge(
    block: int, matrix: Singles, outputs: Singles, counts: Singles, *, standardise: bool = False
) -> Scorer:
    """An indicator is not standardised, so that a rare level is shrunk harder."""
    rows, scale = counts > 0, np.ones(matrix.shape[1], np.float32)
    if standardise:
        is_indicator = ((matrix == 0) | (matrix == 1)).all(axis=0)
        scale = np.where(is_indicator, 0.5, matrix.std(axis=0).clip(1e-6)).astype(np.float32)
    inputs = (matrix[rows] - matrix[0]) / scale
    ridge = fit_ridge(inputs, outputs[rows].astype(np.float64), counts[rows].astype(np.float64))
    weights = ridge.coefficients / scale[:, None]
    bias = ridge.intercept - matrix[0] @ weights
    return Scorer(block, weights.astype(np.float32), bias.astype(np.float32))


def _embedding_scorers(
    matrix: Singles, anchors: Singles, outputs: Singles, counts: Singles, span: slice
) -> Iterator[Scorer]:
    size = anchors.shape[1]

    def padded(weights: Singles) -> Singles:
        return np.pad(weights, ((0, len(anchors)), (0, 0)))

    ridge = _dense_ridge(EMBEDDING, matrix[:, :size], outputs, counts)
    ridge = replace(ridge, weights=padded(ridge.weights))
    yield ridge
    yield _centred(EMBEDDING, padded(_centroids(matrix[:, :size], outputs, counts)), matrix, counts)
    if outputs.shape[1] > 1:
        names = anchors[span].T
        nearest_token = np.eye(matrix.shape[1], dtype=np.float32)[:, size:][:, span]
        yield _shared(ridge, names)
        yield _likeness(EMBEDDING, padded(names), matrix, counts)
        yield _likeness(EMBEDDING, nearest_token, matrix, counts)
