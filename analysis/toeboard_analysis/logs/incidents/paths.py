"""Combinations of a few fields, which are the bands of an alluvial diagram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_stats.factor import MISSING, Factor

FEWEST_LEVELS = 3
ENOUGH_SHOWN = 0.85


@dataclass(frozen=True, eq=False)
class Paths:
    """Only combinations that enough cases share, so that no one case can be read off a figure."""

    columns: Sequence[str]
    labels: Sequence[Sequence[str]]
    levels: NDArray[np.intp]
    """A row per combination and a column per field."""
    cases: NDArray[np.intp]
    share_shown: float
    is_graded: bool
    """Whether the last field's levels are in order."""


def paths_through(fields: Sequence[Factor]) -> Paths:
    """All but the last field lose levels until few cases are hidden in rare combinations."""
    complete = np.all([each.codes != MISSING for each in fields], axis=0).mean()
    for most in range(max(FEWEST_LEVELS, *(len(f.levels) for f in fields)), FEWEST_LEVELS - 1, -1):
        paths = _paths([*(each.pool(most) for each in fields[:-1]), fields[-1]])
        if paths.share_shown >= ENOUGH_SHOWN * complete:
            break
    return paths


def combinations_of(fields: Sequence[Factor]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The levels of each combination that occurs, and its cases."""
    codes = np.array([each.codes for each in fields])
    shape = [len(each.levels) for each in fields]
    counts = np.bincount(np.ravel_multi_index(codes[:, (codes != MISSING).all(axis=0)], shape))
    return np.column_stack(np.unravel_index(np.flatnonzero(counts), shape)), counts[counts > 0]


def _paths(fields: Sequence[Factor]) -> Paths:
    levels, cases = combinations_of(fields)
    shared = cases >= SMALLEST_GROUP
    return Paths(
        columns=[each.name for each in fields],
        labels=[each.labels for each in fields],
        levels=levels[shared],
        cases=cases[shared],
        share_shown=float(cases[shared].sum() / len(fields[0].codes)),
        is_graded=fields[-1].is_ordered,
    )
