"""The numbers of a model card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.importance import importance
from toeboard_analysis.survey.performance import Performance, measure
from toeboard_analysis.survey.priorities import topic_of
from toeboard_core.arrays import Floats, Rows
from toeboard_core.inference.stored_model import StoredModel
from toeboard_stats.factor import Factor
from toeboard_validation.dataset import Dataset

_BACKGROUND_QUESTIONS = 4
_MOST_SUBGROUPS = 8


@dataclass(frozen=True, eq=False)
class Evidence:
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


def model_card(evidence: Evidence, findings: Findings) -> ModelCard:
    model, groupings = evidence.model, _subgroupings(findings)
    performances = [
        measure(
            model.codebook.variables[name],
            card.threshold,
            evidence.dataset.values[name].to_numpy(),
            evidence.held_out[name],
            findings.sample.clusters,
            groupings,
            findings.sample.people,
            evidence.periods,
        )
        for name, card in model.manifest.targets.items()
        if name in evidence.dataset.values
    ]
    return ModelCard(
        evidence.name,
        model,
        evidence.cross_validated,
        [performance for performance in performances if performance],
        importance(model, evidence.dataset),
    )


def _subgroupings(findings: Findings) -> list[Factor]:
    """The groups, then questions likely to describe who people are: lone ones, yes-or-no last."""
    lone = [
        bands
        for bands in findings.bands.values()
        if bands.variable.role == "feature"
        and bands.variable.kind in ("nominal", "binary")
        and topic_of(bands.variable, findings.codebook).wording == bands.variable.wording
        and bands.can_be_shown
        and 1 < len(bands.members) <= _MOST_SUBGROUPS
    ]
    lone.sort(key=lambda bands: bands.variable.levels == ("no", "yes"))
    questions = [bands.factor for bands in lone[:_BACKGROUND_QUESTIONS]]
    groupings = filter(None, [findings.by, findings.sites, *questions])
    return list({grouping.name: grouping for grouping in groupings}.values())
