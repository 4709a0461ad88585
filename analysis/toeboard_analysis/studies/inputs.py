"""The rows and features that a study works on."""

from dataclasses import replace

from toeboard_core.codebook import Variable
from toeboard_core.errors import DataError, ToeboardError
from toeboard_training.evaluation.cross_validation import CrossValidation
from toeboard_training.evaluation.folds import make_folds, sample_rows
from toeboard_training.preprocessing.training_set import Preparation
from toeboard_training.problem import Problem, check_learnable
from toeboard_validation.dataset import Dataset

MOST_ROWS = 10_000
MOST_FOLDS = 500
# Six folds share evenly among two, three or six workers.
FOLDS = 6


def study_problem(dataset: Dataset, seed: int, *, scale_scores: bool) -> Problem:
    """Either the scales' scores or their items stand as features, never both."""
    problem = Problem.from_table(dataset)
    check_learnable(problem)
    covered = {
        source
        for feature in problem.features
        if feature.is_scale == scale_scores
        for source in feature.sources
    }

    def stays(feature: Variable) -> bool:
        return feature.is_scale == scale_scores or not covered.issuperset(feature.sources)

    kept = [place for place, feature in enumerate(problem.features) if stays(feature)]
    features = tuple(problem.features[place] for place in kept)
    problem = replace(problem, features=features, answers=problem.answers[:, kept])
    return problem.take(sample_rows(problem, MOST_ROWS, seed))


def cross_validation(
    problem: Problem, folds: int | None, seed: int, preparation: Preparation | None = None
) -> CrossValidation:
    """With `folds` None, each respondent or group is left out in turn."""
    if folds is None:
        folds = len(set(problem.units.tolist()))
        if problem.times is not None:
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
    validation = CrossValidation(problem, make_folds(problem, folds, seed), seed, preparation)
    for position, target in enumerate(problem.targets):
        if problem.is_confined(position):
            raise DataError(
                f'"{target.name}" is answered in one group only, so it cannot be scored on '
                'another. Study the other targets, or give the group column role = "ignore".'
            )
        if len(set(problem.outcomes[validation.scored_rows(position), position].tolist())) < 2:
            raise DataError(
                f'"{target.name}" does not vary in the rows that a model could be scored on, such '
                "as the later periods. Study the other targets, with --target."
            )
    return validation


def describe(validation: CrossValidation) -> str:
    problem, folds = validation.problem, len(validation.folds)
    units = len(set(problem.units.tolist()))
    if problem.times is not None:
        return f"{folds} folds in time order, each predicted from earlier rows"
    if units == len(problem):
        return "leave-one-out" if folds == units else f"{folds}-fold cross-validation"
    return f"{folds}-fold cross-validation, with each group or repeated respondent on one side"
