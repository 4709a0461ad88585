"""Actual against predicted, in groups of rows."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_stats.curves import calibration_curve

_FEWEST_ROWS = 20
_MOST_CLASSES = 5


@dataclass(frozen=True, eq=False)
class Calibration:
    label: str
    """The class that is drawn; empty for a number."""
    predicted: Floats
    actual: Floats


def calibration(target: Variable, truth: Floats, held_out: Floats) -> list[Calibration]:
    """Of a number, the positive class or the commonest classes. None that shows a few people."""
    if len(truth) < _FEWEST_ROWS:
        return []
    commonest = np.argsort(-truth.sum(axis=0), kind="stable")[:_MOST_CLASSES].tolist()
    points = int(np.clip(len(truth) // 50, 2, 10))
    return [
        Calibration(
            target.labels[column] if target.is_categorical else "",
            *calibration_curve(truth[:, column], held_out[:, column], points, SMALLEST_GROUP),
        )
        for column in ([target.positive] if target.kind == "binary" else sorted(commonest))
        if len(truth) - np.unique(truth[:, column], return_counts=True)[1].max() >= SMALLEST_GROUP
    ]
