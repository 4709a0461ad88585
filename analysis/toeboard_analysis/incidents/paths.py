"""Combinations of a few fields: the bands of an alluvial diagram, the dots of a component plot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.incidents.fields import MISSING, Field
from toeboard_analysis.privacy import SMALLEST_GROUP
from toeboard_core.parsing import Floats


@dataclass(frozen=True, eq=False)
class Paths:
    """Only combinations that enough cases share, so that no one case can be read off a figure."""

    columns: Sequence[str]
    labels: Sequence[Sequence[str]]
    levels: NDArray[np.intp]
    """A row per combination and a column per field."""
    cases: NDArray[np.intp]
    share_shown: float


def paths_through(fields: Sequence[Field]) -> Paths:
    codes = np.array([each.codes for each in fields])
    shape = [len(each.levels) for each in fields]
    counts = np.bincount(np.ravel_multi_index(codes[:, (codes != MISSING).all(axis=0)], shape))
    shared = np.flatnonzero(counts >= SMALLEST_GROUP)
    return Paths(
        columns=[each.name for each in fields],
        labels=[each.labels for each in fields],
        levels=np.column_stack(np.unravel_index(shared, shape)),
        cases=counts[shared],
        share_shown=float(counts[shared].sum() / codes.shape[1]),
    )


@dataclass(frozen=True, eq=False)
class Components:
    paths: Paths
    """The last field only colours the plot."""
    points: Floats
    """Each path's place on the first two components."""
    levels: dict[str, tuple[float, float]]
    """The mean place of the cases at each level."""
    explained: tuple[float, float]


def components(paths: Paths) -> Components | None:
    """Principal components of the levels' indicators, so the order of the levels is immaterial."""
    names, indicators = [], []
    for place, column in enumerate(paths.columns[:-1]):
        for level in np.unique(paths.levels[:, place]):
            names.append(f"{column}: {paths.labels[place][level]}")
            indicators.append(paths.levels[:, place] == level)
    if len(names) < len(paths.columns) + 1:
        return None
    present, weights = np.column_stack(indicators), paths.cases / paths.cases.sum()
    centred = present - weights @ present
    variances, axes = np.linalg.eigh(centred.T * weights @ centred)
    points = centred @ axes[:, [-1, -2]]
    centres = (present.T * weights) @ points / (weights @ present)[:, np.newaxis]
    first, second = variances[[-1, -2]] / variances.sum()
    places = {name: (x, y) for name, (x, y) in zip(names, centres.tolist(), strict=True)}
    return Components(paths, points, places, (float(first), float(second)))
