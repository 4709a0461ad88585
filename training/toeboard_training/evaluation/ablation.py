"""Finds any column that carries most of a target's skill, and whether text does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from toeboard_core.arrays import Floats
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import DominantColumn
from toeboard_stats.importance import permutation_importance
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation
from toeboard_training.evaluation.scoring import Ensembles, Scorer
from toeboard_training.preprocessing.prepared import FOR_NEW_ROWS
from toeboard_training.strategy import Strategy
from toeboard_training.workers import Workers

STRATEGIES = 4
"""The most that are refitted without a column."""
_SHUFFLED_ROWS = 300
_RELATED, _MOST_COLUMNS = 0.5, 3
_SUSPECT_SHARE = 0.3
"""Of the predictions' variance."""
_CLEARED = 0.55
"""Of the skill: a little over half, as a plain score is not corrected."""
_TEXT_TO_COLUMNS = 0.25


def leading_strategies(strategies: Sequence[Strategy], weights: Floats) -> list[Strategy]:
    """The first, which is cheap, then those that the ensemble rests on.

    Weaker ones would make any column look indispensable.
    """
    shares = weights.max(axis=1)
    order = np.argsort(-shares, kind="stable").tolist()
    heavy = [at for at in order if at and shares[at] >= shares.max() / 3]
    return [strategies[at] for at in (0, *heavy)][:STRATEGIES]


def dominant_columns(
    predictor: Predictor,
    validation: CrossValidation,
    scorer: Scorer,
    strategies: Sequence[Strategy],
    workers: Workers,
) -> dict[str, DominantColumn]:
    """Shuffling points to a suspect, and cross-validation without it gives the score."""
    data, manifest = validation.data, predictor.model.manifest
    cards = {name: card for name, card in manifest.targets.items() if card.beats_baseline}
    suspects = _suspects(predictor, data, list(cards))
    found: dict[str, DominantColumn] = {}
    # A leak can have a stand-in, as days lost has in a claim's cost, so they are tried together.
    for columns in sorted({one for tried in suspects.values() for one in tried}, key=len):
        targets = {
            name: position
            for position, name in enumerate(manifest.targets)
            if columns in suspects.get(name, ()) and name not in found
        }
        rest_of_data = _without(data, columns)
        without = CrossValidation(rest_of_data, validation.folds, manifest.seed, FOR_NEW_ROWS)
        trials: list[Evaluation] = []
        for strategy in strategies:
            if targets:
                trials += without.evaluate([strategy], workers)
                # One model that does well without the columns clears them, and saves the rest.
                targets = {
                    name: at
                    for name, at in targets.items()
                    if scorer.plain_skill(at, trials[-1].deviations) < _CLEARED * cards[name].skill
                }
        for name, position in targets.items():
            ensembles = Ensembles(without, trials, [True] * len(trials))
            rest = scorer.estimate(position, ensembles.chooser(position))
            if rest.skill < cards[name].skill / 2:
                found[name] = DominantColumn(
                    column=columns[0],
                    related=columns[1:],
                    estimate=rest.value,
                    low=rest.low,
                    high=rest.high,
                    skill=rest.skill,
                )
    return found


def _suspects(
    predictor: Predictor, data: TrainingData, targets: Sequence[str]
) -> dict[str, list[tuple[str, ...]]]:
    """Per target, the sets of columns to try without: the strongest, then with its stand-ins."""
    places: dict[str, list[int]] = {}
    for place, feature in enumerate(data.features):
        if not feature.is_scale:
            places.setdefault(feature.sources[0], []).append(place)
    # Beside descriptions, even a single column can be the one that gives the outcome away.
    sources = len(places) + bool(data.corpus)
    if sources < 2 or not targets:
        return {}
    sample = data.take(np.random.default_rng(0).permutation(len(data))[:_SHUFFLED_ROWS])
    answers, texts = sample.answers, sample.texts
    whole = predictor.score(answers, texts)

    def moved(shuffled: Floats) -> Floats:
        after = predictor.score(shuffled, texts)
        return np.array([_share_moved(whole[name], after[name]) for name in targets])

    def shares(columns: Sequence[str]) -> Mapping[str, float]:
        group = [at for name in columns for at in places[name]]
        (found,) = permutation_importance(moved, answers, [np.roll(answers, 1, axis=0)], [group])
        return dict(zip(targets, found.tolist(), strict=True))

    def bisect(columns: Sequence[str]) -> Iterator[tuple[float, str, str]]:
        """Most halves hold no suspect, so a wide survey takes few predictions."""
        large = {
            name: s for name, s in shares(columns).items() if s >= _SUSPECT_SHARE / _MOST_COLUMNS
        }
        if large and len(columns) > 1:
            yield from bisect(columns[: len(columns) // 2])
            yield from bisect(columns[len(columns) // 2 :])
        else:
            yield from ((share, name, columns[0]) for name, share in large.items())

    ranks = pd.DataFrame(
        answers[:, [own[0] for own in places.values()]], columns=list(places)
    ).rank()
    suspects = {}
    for target, column in {name: one for _, name, one in sorted(bisect(list(places)))}.items():
        with np.errstate(invalid="ignore", divide="ignore"):
            likeness = ranks.drop(columns=column).corrwith(ranks[column]).abs()
        together = (column, *likeness.index[likeness >= _RELATED])
        tried = [(column,), together] if len(together) <= _MOST_COLUMNS else [(column,)]
        suspects[target] = [
            one for one in tried if len(one) < sources and shares(one)[target] >= _SUSPECT_SHARE
        ]
    return suspects


def carried_by_text(predictor: Predictor, data: TrainingData) -> list[str]:
    """The targets whose predictions owe a fair part to the descriptions, by shuffling them."""
    names = [target.name for target in data.targets]
    if data.texts is None:
        return []
    if not data.features:
        return names
    rows = np.random.default_rng(0).permutation(len(data))[:_SHUFFLED_ROWS]
    others = np.roll(rows, 1)
    whole = predictor.score(data.answers[rows], data.texts[rows])
    new_text = predictor.score(data.answers[rows], data.texts[others])
    new_answers = predictor.score(data.answers[others], data.texts[rows])
    return [
        name
        for name in names
        if _share_moved(whole[name], new_text[name])
        >= _TEXT_TO_COLUMNS * _share_moved(whole[name], new_answers[name])
    ]


def _share_moved(before: Floats, after: Floats) -> float:
    return float(np.square(after - before).mean() / max(2 * before.var(axis=0).mean(), 1e-30))


def _without(data: TrainingData, columns: Sequence[str]) -> TrainingData:
    kept = [
        at for at, feature in enumerate(data.features) if {*columns}.isdisjoint(feature.sources)
    ]
    features = tuple(data.features[at] for at in kept)
    return replace(data, features=features, answers=data.answers[:, kept])
