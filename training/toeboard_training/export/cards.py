"""What travels with a model about each target."""

from collections.abc import Sequence

import numpy as np

from toeboard_core.inference.stored_model import TargetCard
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.estimate import Estimate
from toeboard_training.preprocessing.ranges import target_bounds
from toeboard_training.strategy import Strategy


def target_card(
    data: TrainingData,
    target: int,
    estimate: Estimate,
    beats_baseline: bool,
    members: Sequence[tuple[Strategy, float]],
) -> TargetCard:
    variable = data.targets[target]
    baseline = data.baseline[data.spans[target]]
    weights: dict[str, float] = {}
    for strategy, weight in members:
        if weight:
            weights[strategy.code] = round(weights.get(strategy.code, 0) + weight, 4)
    return TargetCard(
        metric="auc" if variable.is_categorical else "r2",
        estimate=estimate.value,
        low=estimate.low,
        high=estimate.high,
        beats_baseline=beats_baseline,
        skill=estimate.skill,
        rows=int((~np.isnan(data.outcomes[:, target])).sum()),
        effective_rows=data.effective_rows(target),
        baseline=tuple(baseline),
        # For calibrated probabilities this best balances the two kinds of mistake, however rare
        # the outcome is; a half would never flag a rare one.
        threshold=baseline[variable.positive] if variable.kind == "binary" else None,
        bounds=None
        if variable.is_categorical
        else target_bounds(variable, data.outcomes[:, target]),
        members=weights,
    )
