"""Fixed strategies, fitted and compared on shared folds: all that an analysis may use of training.

The papers' studies need this beside the estimators, which search and return one ensemble. A study
reports each strategy's own score, and tries families that hold training rows and cannot be stored.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from toeboard_training.comparison.choice import CandidateScores, Choice, choose
    from toeboard_training.comparison.fitted import FittedStrategy, Layer, fit_predict
    from toeboard_training.comparison.grid import GridSearch, grid_search
    from toeboard_training.comparison.rounds import (
        Round,
        best_round,
        revoted_features,
        voting_rounds,
    )
    from toeboard_training.comparison.tuners import COMMON_STARTS, INNER_FOLDS, TUNERS, tune
    from toeboard_training.comparison.vote import METHODS, Vote, vote_on, voted_features
    from toeboard_training.data import TrainingData, check_learnable
    from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation
    from toeboard_training.evaluation.estimate import verdicts
    from toeboard_training.evaluation.folds import Fold, make_folds, sample_rows
    from toeboard_training.families.network import ACTIVATIONS
    from toeboard_training.preprocessing.prepared import Preparation
    from toeboard_training.strategy import Settings, Strategy

# Loaded on first use, so that a process which leaves the fits to its workers loads no learner.
_HOMES = {
    "comparison.choice": ("CandidateScores", "Choice", "choose"),
    "comparison.fitted": ("FittedStrategy", "Layer", "fit_predict"),
    "comparison.grid": ("GridSearch", "grid_search"),
    "comparison.rounds": ("Round", "best_round", "revoted_features", "voting_rounds"),
    "comparison.tuners": ("COMMON_STARTS", "INNER_FOLDS", "TUNERS", "tune"),
    "comparison.vote": ("METHODS", "Vote", "vote_on", "voted_features"),
    "data": ("TrainingData", "check_learnable"),
    "evaluation.cross_validation": ("CrossValidation", "Evaluation"),
    "evaluation.estimate": ("verdicts",),
    "evaluation.folds": ("Fold", "make_folds", "sample_rows"),
    "families.network": ("ACTIVATIONS",),
    "preprocessing.prepared": ("Preparation",),
    "strategy": ("Settings", "Strategy"),
}

__all__ = [
    "ACTIVATIONS",
    "COMMON_STARTS",
    "INNER_FOLDS",
    "METHODS",
    "TUNERS",
    "CandidateScores",
    "Choice",
    "CrossValidation",
    "Evaluation",
    "FittedStrategy",
    "Fold",
    "GridSearch",
    "Layer",
    "Preparation",
    "Round",
    "Settings",
    "Strategy",
    "TrainingData",
    "Vote",
    "best_round",
    "check_learnable",
    "choose",
    "fit_predict",
    "grid_search",
    "make_folds",
    "revoted_features",
    "sample_rows",
    "tune",
    "verdicts",
    "vote_on",
    "voted_features",
    "voting_rounds",
]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"toeboard_training.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
