"""How a model was fitted and scored, in the words that travel with it."""

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_stats.weights import effective_size
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.preprocessing.drift import latest_rows
from toeboard_validation.dataset import Dataset


def describe_method(
    dataset: Dataset, data: TrainingData, validation: CrossValidation, shifts: Floats, nested: bool
) -> str:
    folds = _folds(validation, len(data), nested)
    return folds + _weighting(dataset, data) + _updating(data, shifts)


def _folds(validation: CrossValidation, fitted_rows: int, nested: bool) -> str:
    data = validation.data
    words = f"{len(validation.folds)}-fold {'nested ' if nested else ''}cross-validation"
    if data.times is not None:
        words += " in time order, each period predicted from earlier ones and scored within itself"
    if len(data) < fitted_rows:
        words += f", on a random {len(data):,} rows"
    if len(np.unique(data.clusters)) < len(data):
        units = "group or repeated respondent"
        if data.corpus and (data.corpus.duplicates >= 0).any():
            units = "set of similar descriptions, and any group,"
        words += f", with each {units} kept on one side"
    return words + ("." if nested else ", corrected by bootstrap for the choice of models.")


def _weighting(dataset: Dataset, data: TrainingData) -> str:
    if data.weights is None:
        return ""
    column = dataset.codebook.column_with_role("weight")
    by = f' by "{column}"' if column else ""
    return (
        f" The fit and the scores are weighted{by}: the {len(data):,} rows are worth "
        f"{effective_size(data.weights):,.0f} of equal weight."
    )


def _updating(data: TrainingData, shifts: Floats) -> str:
    return "".join(
        f' "{target.name}" has drifted, so its predictions are set to the level of the latest '
        f"{latest_rows(data, at).sum():,} rows. They do not suit earlier ones."
        for at, target in enumerate(data.targets)
        if shifts[data.spans[at]].any()
    )
