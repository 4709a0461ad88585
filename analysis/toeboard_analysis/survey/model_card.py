"""The numbers of a model card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from toeboard_analysis.survey.importance import importance
from toeboard_analysis.survey.performance import Performance, measure
from toeboard_core.arrays import Floats, Rows
from toeboard_core.inference.stored_model import StoredModel
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import Estimate
from toeboard_validation.dataset import Dataset

# A strategy's code, such as 1011L, is these switches and then its family's letter.
_STEPS = ("feature selection", "SMOTE", "one-hot encoding", "scaling")
_FAMILIES = {
    "L": "ridge or logistic regression",
    "S": "SVM on random features",
    "R": "random forest",
    "C": "CatBoost",
    "H": "histogram boosting",
    "N": "neural network",
    "T": "decision tree",
    "W": "linear text model",
}


@dataclass(frozen=True)
class Member:
    """The fits in one target's ensemble that share a family and their preprocessing."""

    target: str
    code: str
    weight: float

    @property
    def family(self) -> str:
        return _FAMILIES[self.code[-1]]

    @property
    def steps(self) -> list[str]:
        if self.code.endswith("W"):
            return ["TF-IDF"]
        return [step for step, switch in zip(_STEPS, self.code, strict=False) if switch == "1"]


@dataclass(frozen=True, eq=False)
class ModelPredictions:
    """A model, with its predictions for the report's rows."""

    name: str
    model: StoredModel
    dataset: Dataset
    """The rows as the model's own codebook reads them. A target may be absent."""
    held_out: Mapping[str, Floats]
    """NaN for a row that has no prediction made without it."""
    cross_validated: bool
    """The predictions are from the training's folds, not from the finished model."""
    periods: Rows | None = None
    """Where they were made in time order."""


@dataclass(frozen=True, eq=False)
class ModelCard:
    name: str
    model: StoredModel
    cross_validated: bool
    performances: Sequence[Performance]
    importance: pd.DataFrame

    @property
    def members(self) -> list[Member]:
        """By target, the heaviest first."""
        return [
            Member(name, code, weight)
            for name, target in self.model.manifest.targets.items()
            for code, weight in sorted(target.members.items(), key=lambda each: -each[1])
        ]


def model_card(
    predictions: ModelPredictions, design: SamplingDesign, groupings: Sequence[Factor]
) -> ModelCard:
    model = predictions.model
    performances = [
        measure(
            model.codebook.variables[name],
            card.threshold,
            predictions.dataset.values[name].to_numpy(),
            predictions.held_out[name],
            design,
            groupings,
            predictions.periods,
            Estimate(card.estimate, card.low, card.high) if predictions.cross_validated else None,
        )
        for name, card in model.manifest.targets.items()
        if name in predictions.dataset.values
    ]
    return ModelCard(
        predictions.name,
        model,
        predictions.cross_validated,
        [performance for performance in performances if performance],
        importance(model, predictions.dataset),
    )
