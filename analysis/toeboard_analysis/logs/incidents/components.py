"""Principal components of the levels' indicators, so that the levels' order is immaterial."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_analysis.logs.factors import is_vague
from toeboard_analysis.logs.incidents.paths import Paths, combinations_of
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats
from toeboard_stats.factor import Factor

CELLS_ACROSS = 8


@dataclass(frozen=True, eq=False)
class Components:
    """Neighbouring cases with one outcome make a circle, so that no single case is plotted."""

    circles: Paths
    """Each circle's level of the outcome, and its cases."""
    points: Floats
    levels: dict[str, tuple[float, float]]
    """The mean place of the cases at each level."""
    explained: tuple[float, float]


def components(fields: Sequence[Factor], outcome: Factor) -> Components | None:
    """None when the cases do not spread over two dimensions, or are too few to draw."""
    levels, cases = combinations_of([*fields, outcome])
    columns = [(place, n) for place, each in enumerate(fields) for n in range(len(each.levels))]
    if not cases.sum() or len(columns) < 2:
        return None
    present = np.column_stack([levels[:, place] == level for place, level in columns])
    weights = cases / cases.sum()
    centred = present - weights @ present
    variances, axes = np.linalg.eigh(centred.T * weights @ centred)
    if variances[-2] < 1e-9:
        return None
    points = centred @ axes[:, [-1, -2]]
    centres = {
        f"{fields[place].name}: {label}": tuple(np.average(points[at], 0, cases[at]))
        for (place, level), at in zip(columns, present.T, strict=True)
        if cases[at].sum() >= SMALLEST_GROUP and not is_vague(label := fields[place].labels[level])
    }

    cells = np.rint(points / np.ptp(points, axis=0) * CELLS_ACROSS)
    sums = pd.DataFrame(np.column_stack([points * cases[:, np.newaxis], cases]))
    sums = sums.groupby([levels[:, -1], *cells.T]).sum()
    sums = sums[sums[2] >= SMALLEST_GROUP]
    if sums.empty:
        return None
    circles = Paths(
        columns=[outcome.name],
        labels=[outcome.labels],
        levels=sums.index.get_level_values(0).to_numpy()[:, np.newaxis],
        cases=sums[2].to_numpy(np.intp),
        share_shown=float(sums[2].sum() / len(outcome.codes)),
        is_graded=outcome.is_ordered,
    )
    first, second = (variances[[-1, -2]] / variances.sum()).tolist()
    return Components(
        circles, sums[[0, 1]].div(sums[2], axis=0).to_numpy(), centres, (first, second)
    )
