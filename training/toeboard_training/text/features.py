"""Turns the descriptions into features: the text model's predictions of each target.

A training row's are cross-fitted, so they are no better than a new row's will be.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from toeboard_core.arrays import Floats, Rows, Singles
from toeboard_core.codebook import Variable
from toeboard_core.inference.encoding import Encoding
from toeboard_core.text.model import IS_OPENING, Head, TextModel, from_scores
from toeboard_stats.weights import or_ones
from toeboard_training.data import TrainingData
from toeboard_training.preprocessing.encoding import fit_encoding
from toeboard_training.text.scorers import Inputs, fit_scorers
from toeboard_training.text.stacking import fit_stack

_FOLDS, _FOLDS_OF_MANY_ROWS, _MANY_ROWS = 5, 3, 5000
_FEWEST_ROWS = 4


@dataclass(frozen=True, eq=False)
class FittedText:
    model: TextModel
    encoding: Encoding
    """Of the ordinary features."""

    def answers(self, data: TrainingData) -> Floats:
        """New rows' answers, with their text features."""
        assert data.corpus
        inputs = Inputs(data.corpus.written, self.encoding.apply(data.answers))
        predictions = self.model.predict(inputs.documents.frequencies, inputs.dense)
        return np.hstack([data.answers, predictions])


def with_text_features(data: TrainingData, seed: int) -> tuple[TrainingData, FittedText]:
    assert data.corpus
    encoding = fit_encoding(data, one_hot_ordinals=False)
    encoded = encoding.apply(data.answers)
    fits = [_fit_head(data, encoded, target, seed) for target in range(len(data.targets))]
    heads, predictions = zip(*fits, strict=True)
    added = [
        Variable(f"text {number}", "numeric", "feature", "", ())
        for number in range(len(data.baseline))
    ]
    stacked = replace(
        data,
        features=(*data.features, *added),
        answers=np.hstack([data.answers, *predictions]),
        corpus=None,
        texts=None,
        text_outputs=len(added),
    )
    model = TextModel(data.corpus.vocabulary, data.corpus.anchors, heads)
    return stacked, FittedText(model, encoding)


def _fit_head(data: TrainingData, encoded: Singles, target: int, seed: int) -> tuple[Head, Floats]:
    assert data.corpus
    written, masked = Inputs(data.corpus.written, encoded), Inputs(data.corpus.masked, encoded)
    span, is_answered = data.spans[target], ~np.isnan(data.outcomes[:, target])
    rows = np.flatnonzero(is_answered)
    if len(rows) < _FEWEST_ROWS:
        head = _baseline_head(
            len(data.corpus.vocabulary), written.dense.shape[1], data.baseline[span]
        )
        return head, from_scores(np.tile(head.bias, (len(data), 1)))
    truth, weights = data.truth[rows, span], or_ones(data.weights_of(rows), len(rows))
    fit = partial(fit_scorers, data.corpus)
    folds = _inner_folds(data.clusters[rows], data.outcomes[rows, target], seed)
    tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]

    def held_out(test: Rows) -> Singles:
        train = np.delete(np.arange(len(rows)), test)
        fitted = fit(masked.take(rows[train]), truth[train], weights[train], span)
        return fitted.scores(written.take(rows[test]))

    order = np.concatenate(tests)
    scores = np.concatenate([held_out(test) for test in tests])
    mixture, intercept = fit_stack(scores, truth[order], weights[order])
    head = fit(masked.take(rows), truth, weights, span).combined(mixture, intercept, masked)

    predictions = np.empty((len(data), truth.shape[1]))
    predictions[rows[order]] = from_scores(np.einsum("rcs,s->rc", scores, mixture) + intercept)
    rest = written.take(np.flatnonzero(~is_answered))
    predictions[~is_answered] = head.predict(rest.documents.frequencies, rest.dense)
    return head, predictions


def _inner_folds(clusters: Rows, outcomes: Floats, seed: int) -> Rows:
    """Whole clusters, dealt in turn in the order of their outcomes."""
    count = _FOLDS if len(clusters) <= _MANY_ROWS else _FOLDS_OF_MANY_ROWS
    codes = pd.factorize(clusters)[0] if np.ptp(clusters) else np.arange(len(clusters))
    typical = np.empty(codes.max() + 1)
    typical[codes] = outcomes
    order = np.lexsort((np.random.default_rng(seed).random(len(typical)), typical))
    return np.asarray(np.argsort(order)[codes] % count)


def _baseline_head(terms: int, dense: int, baseline: Floats) -> Head:
    return Head(
        np.zeros((len(IS_OPENING), terms), np.float32),
        np.zeros((len(IS_OPENING), terms, len(baseline)), np.float32),
        np.zeros((dense, len(baseline)), np.float32),
        np.log(baseline + 1e-6) if len(baseline) > 1 else baseline,
    )
