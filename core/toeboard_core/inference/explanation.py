"""Which answers moved a prediction: each is swapped in turn for the training data's usual ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats, Texts
from toeboard_core.codebook import Variable
from toeboard_core.codebook.variable import Level
from toeboard_core.inference.encoding import MISSING_LEVEL, EncodedFeature
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.word_effects import WordEffect, strongest_words, without_each_word

MOST_INFLUENCES = 5
# The graph works in single precision, so anything smaller is rounding.
_SMALLEST_EFFECT = 1e-5


@dataclass(frozen=True)
class Influence:
    column: str
    wording: str
    answer: str | float | None
    effect: float
    """The prediction, less what it would be with a usual answer in this one's place."""
    level: Level | None
    """The level whose probability moved: the positive one, or the likeliest of several."""


@dataclass(frozen=True)
class TextInfluence(Influence):
    """Its `effect` is against an empty description, and its `answer` is not repeated."""

    words: list[WordEffect]


class Explainer:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        encoding = predictor.model.manifest.encoding
        self._features = [predictor.model.codebook.variables[name] for name in encoding.features]
        terms: dict[int, list[EncodedFeature]] = {}
        for term in encoding.terms:
            terms.setdefault(term.feature, []).append(term)
        swaps = [
            (index, value, weight)
            for index, own in terms.items()
            for value, weight in _usual_answers(self._features[index], own)
            if weight > _SMALLEST_EFFECT
        ]
        swapped, self._values, self._weights = np.reshape(swaps, (-1, 3)).T
        self._swapped = swapped.astype(np.intp)
        self.runs_per_row = len(swaps) + 1

    def explain(self, values: Floats, texts: Texts | None = None) -> dict[str, list[Influence]]:
        """Per target, the strongest influences on one row of parsed values, strongest first."""
        variants = np.tile(values, (self.runs_per_row, 1))
        variants[np.arange(1, self.runs_per_row), self._swapped] = self._values
        repeated = None if texts is None else np.tile(texts, (self.runs_per_row, 1))
        scores = self._predictor.score(variants, repeated)
        found = {
            target.name: self._strongest(target, scores[target.name], values)
            for target in self._predictor.targets
        }
        if texts is None:
            return found
        for column in np.flatnonzero(texts != "").tolist():
            for name, influence in self._text_influences(values, texts, column).items():
                both = sorted([*found[name], influence], key=lambda one: -abs(one.effect))
                found[name] = both[:MOST_INFLUENCES]
        return found

    def _text_influences(
        self, values: Floats, texts: Texts, column: int
    ) -> dict[str, TextInfluence]:
        """The words are left out of the terms only: an encoder would take seconds over them all."""
        spans, shortened = without_each_word(texts[column])
        variants = np.tile(texts, (len(spans) + 2, 1))
        variants[-1, column] = ""
        embedded = variants.copy()
        variants[1:-1, column] = shortened
        scores = self._predictor.score(np.tile(values, (len(variants), 1)), variants, embedded)
        name = self._predictor.model.manifest.text_columns[column]
        wording = self._predictor.model.codebook.columns[name].wording or name
        found = {}
        for target in self._predictor.targets:
            changes, level = _changes(target, scores[target.name])
            words = strongest_words(texts[column], spans, changes[:-1])
            found[target.name] = TextInfluence(
                name, wording, None, float(changes[-1]), level, words
            )
        return found

    def _strongest(self, target: Variable, scores: Floats, values: Floats) -> list[Influence]:
        changes, level = _changes(target, scores)
        effects = np.bincount(self._swapped, changes * self._weights)
        return [
            Influence(
                self._features[index].name,
                self._features[index].wording,
                _as_answer(self._features[index], float(values[index])),
                float(effects[index]),
                level,
            )
            for index in np.argsort(-np.abs(effects), kind="stable")[:MOST_INFLUENCES]
            if abs(effects[index]) > _SMALLEST_EFFECT
        ]


def _changes(target: Variable, scores: Floats) -> tuple[Floats, Level | None]:
    """The first row's prediction less each other row's, and the level that it is about."""
    position = target.positive if target.kind == "binary" else int(scores[0].argmax())
    level = target.levels[position] if target.is_categorical else None
    return scores[0, position] - scores[1:, position], level


def _usual_answers(feature: Variable, terms: Sequence[EncodedFeature]) -> list[tuple[float, float]]:
    """Possible answers, with weights, that average to the terms' training means.

    The means themselves will not do: a tree reads "70% yes" as a plain yes, which would make
    every yes look as if it changed nothing.
    """
    shares = {term.level: term.mean for term in terms if term.level is not None}
    mean = next((term.mean for term in terms if term.level is None), None)
    if mean is not None and shares.keys() <= {MISSING_LEVEL}:
        if not feature.is_categorical:
            return [(mean, 1.0)]
        below = math.floor(mean)
        return [(below, 1 - (mean - below)), (below + 1, mean - below)]
    # One answer that has no term of its own stands for all such.
    rest = next((at for at in range(feature.width) if at not in shares), MISSING_LEVEL)
    weighted = [*shares.items(), (rest, 1 - sum(shares.values()))]
    return [(math.nan if at == MISSING_LEVEL else at, share) for at, share in weighted]


def _as_answer(feature: Variable, value: float) -> str | float | None:
    if math.isnan(value):
        return None
    return feature.labels[int(value)] if feature.is_categorical else value
