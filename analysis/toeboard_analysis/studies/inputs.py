"""The rows and features that a study works on."""

from dataclasses import replace

import numpy as np

from toeboard_core.codebook import Codebook, Variable
from toeboard_core.errors import DataError, ToeboardError
from toeboard_training.comparison import (
    CrossValidation,
    Preparation,
    TrainingData,
    check_learnable,
    make_folds,
    sample_rows,
)
from toeboard_validation.dataset import Dataset

MOST_ROWS = 10_000
MOST_FOLDS = 500
# Six folds share evenly among two, three or six workers.
FOLDS = 6


def study_data(dataset: Dataset, seed: int, *, scale_scores: bool) -> TrainingData:
    """Either the scales' scores or their items stand as features, never both."""
    data = TrainingData.from_dataset(dataset)
    check_learnable(data)
    covered = {
        source
        for feature in data.features
        if feature.is_scale == scale_scores
        for source in feature.sources
    }

    def stays(feature: Variable) -> bool:
        return feature.is_scale == scale_scores or not covered.issuperset(feature.sources)

    kept = [place for place, feature in enumerate(data.features) if stays(feature)]
    features = tuple(data.features[place] for place in kept)
    data = replace(data, features=features, answers=data.answers[:, kept])
    return data.take(sample_rows(data, MOST_ROWS, seed))


def with_ratings_as_numbers(data: TrainingData, codebook: Codebook) -> TrainingData:
    """Each ordered target becomes the score that its answer would have in a scale."""
    targets, outcomes = list(data.targets), data.outcomes.astype(np.float64)
    for place, target in enumerate(data.targets):
        if target.kind == "ordinal":
            scores = rating_scores(target, codebook)
            answered = ~np.isnan(outcomes[:, place])
            outcomes[answered, place] = np.take(scores, outcomes[answered, place].astype(np.intp))
            bounds = min(scores), max(scores)
            targets[place] = replace(target, kind="numeric", levels=(), labels=(), bounds=bounds)
    return replace(data, targets=tuple(targets), outcomes=outcomes)


def rating_scores(target: Variable, codebook: Codebook) -> tuple[float, ...]:
    """Its own codes if they follow its order, or else 1, 2, 3..., as for the bands of a number."""
    codes = () if target.is_scale else codebook.item_scores(target.sources[0])
    steps = np.diff(codes)
    if len(codes) == len(target.levels) and ((steps > 0).all() or (steps < 0).all()):
        return codes
    return tuple(float(place + 1) for place in range(len(target.levels)))


def cross_validation(
    data: TrainingData, folds: int | None, seed: int, preparation: Preparation | None = None
) -> CrossValidation:
    """With `folds` None, each respondent or group is left out in turn."""
    if folds is None:
        folds = len(set(data.clusters.tolist()))
        if data.times is not None:
            raise DataError(
                "Leave-one-out would predict earlier rows from later ones. Use folds instead, or "
                'give the time column role = "ignore" and trusted = true.'
            )
        if folds > MOST_FOLDS:
            raise DataError(
                f"Leave-one-out would repeat the study {folds:,} times; the limit is "
                f"{MOST_FOLDS}. With this many rows, --folds 10 does as well."
            )
    elif not 2 <= folds <= MOST_FOLDS:
        raise ToeboardError(f"Use 2 to {MOST_FOLDS} folds.")
    validation = CrossValidation(data, make_folds(data, folds, seed), seed, preparation)
    for position, target in enumerate(data.targets):
        if data.is_confined(position):
            raise DataError(
                f'"{target.name}" is answered in one group only, so it cannot be scored on '
                'another. Study the other targets, or give the group column role = "ignore".'
            )
        if len(set(data.outcomes[validation.scored_rows(position), position].tolist())) < 2:
            raise DataError(
                f'"{target.name}" does not vary in the rows that a model could be scored on, such '
                "as the later periods. Study the other targets, with --target."
            )
    return validation


def describe(validation: CrossValidation) -> str:
    data, folds = validation.data, len(validation.folds)
    clusters = len(set(data.clusters.tolist()))
    if data.times is not None:
        return f"{folds} folds in time order, each predicted from earlier rows"
    if clusters == len(data):
        return "leave-one-out" if folds == clusters else f"{folds}-fold cross-validation"
    return f"{folds}-fold cross-validation, with each group or repeated respondent on one side"
