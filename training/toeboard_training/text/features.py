"""Turns the descriptions into features: the text model's predictions of each target.

A training row's are cross-fitted, so they are no better than a new row's will be.
"""

from dataclasses import dataclass, replace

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
        dense = np.hstack([data.corpus.embeddings, self.encoding.apply(data.answers)])
        return np.hstack([data.answers, self.model.predict(data.corpus.frequencies, dense)])


def with_text_features(data: TrainingData, seed: int) -> tuple[TrainingData, FittedText]:
    assert data.corpus
    encoding = fit_encoding(data, one_hot_ordinals=False)
    inputs = Inputs(data.corpus, encoding.apply(data.answers))
    fits = [_fit_head(data, inputs, target, seed) for target in range(len(data.targets))]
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


def _fit_head(data: TrainingData, inputs: Inputs, target: int, seed: int) -> tuple[Head, Floats]:
    span, is_answered = data.spans[target], ~np.isnan(data.outcomes[:, target])
    rows = np.flatnonzero(is_answered)
    if len(rows) < _FEWEST_ROWS:
        head = _baseline_head(inputs, data.baseline[span])
        return head, from_scores(np.tile(head.bias, (len(data), 1)))
    truth, weights = data.truth[rows, span], or_ones(data.weights_of(rows), len(rows))
    answered = inputs if is_answered.all() else inputs.take(rows)
    folds = _inner_folds(data.clusters[rows], data.outcomes[rows, target], seed)
    tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]

    def held_out(test: Rows) -> Singles:
        train = np.delete(np.arange(len(rows)), test)
        fitted = fit_scorers(answered.take(train), truth[train], weights[train], span)
        return fitted.scores(answered.take(test))

    order = np.concatenate(tests)
    scores = np.concatenate([held_out(test) for test in tests])
    mixture, intercept = fit_stack(scores, truth[order], weights[order])
    head = fit_scorers(answered, truth, weights, span).combined(mixture, intercept, inputs)

    predictions = np.empty((len(data), truth.shape[1]))
    predictions[rows[order]] = from_scores(np.einsum("rcs,s->rc", scores, mixture) + intercept)
    rest = inputs.take(np.flatnonzero(~is_answered))
    dense = np.hstack([rest.corpus.embeddings, rest.encoded])
    predictions[~is_answered] = head.predict(rest.corpus.frequencies, dense)
    return head, predictions


def _inner_folds(clusters: Rows, outcomes: Floats, seed: int) -> Rows:
    """Whole clusters, dealt in turn in the order of their outcomes."""
    count = _FOLDS if len(clusters) <= _MANY_ROWS else _FOLDS_OF_MANY_ROWS
    codes = pd.factorize(clusters)[0] if np.ptp(clusters) else np.arange(len(clusters))
    typical = np.empty(codes.max() + 1)
    typical[codes] = outcomes
    order = np.lexsort((np.random.default_rng(seed).random(len(typical)), typical))
    return np.asarray(np.argsort(order)[codes] % count)


def _baseline_head(inputs: Inputs, baseline: Floats) -> Head:
    terms = len(IS_OPENING), len(inputs.corpus.vocabulary)
    dense = inputs.corpus.embeddings.shape[1] + inputs.encoded.shape[1]
    return Head(
        np.zeros(terms, np.float32),
        np.zeros((*terms, len(baseline)), np.float32),
        np.zeros((dense, len(baseline)), np.float32),
        np.log(baseline + 1e-6) if len(baseline) > 1 else baseline,
    )
