"""Actual against predicted, in groups of rows."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_stats.curves import calibration_curve

_FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Calibration:
    label: str
    """The class that is drawn; empty for a number."""
    predicted: Floats
    actual: Floats


def calibration(target: Variable, truth: Floats, held_out: Floats) -> Calibration | None:
    """Of the positive class, or else of the first with enough rows. None if it would show a few."""
    if len(truth) < _FEWEST_ROWS:
        return None
    for column in [target.positive] if target.kind == "binary" else range(target.width):
        commonest = np.unique(truth[:, column], return_counts=True)[1].max()
        if len(truth) - commonest >= SMALLEST_GROUP:
            points = int(np.clip(len(truth) // 50, 2, 10))
            curve = calibration_curve(truth[:, column], held_out[:, column], points, SMALLEST_GROUP)
            return Calibration(target.labels[column] if target.is_categorical else "", *curve)
    return None
