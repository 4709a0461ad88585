"""Which parameters a point would use, learnt from the trials. Optuna does not say."""

from dataclasses import dataclass

import numpy as np

from .cube import Cube, Flags, Floats, Indices


@dataclass(frozen=True)
class Condition:
    """The axes `children` are used only if the axis `parent` has one of these values."""

    children: Indices
    parent: int
    levels: Floats | None = None
    low: float = -np.inf
    high: float = np.inf

    def holds(self, points: Floats) -> Flags:
        values = points[:, self.parent]
        if self.levels is None:
            return (values >= self.low) & (values <= self.high)
        matches: Flags = (values[:, None] == self.levels).any(axis=1)
        return matches


def learn_conditions(cube: Cube, points: Floats) -> list[Condition]:
    """Conditions that explain the absences, with parents before their children."""
    present = ~np.isnan(points)
    if present.all():
        return []
    counts = present.sum(axis=0)
    groups: dict[bytes, list[int]] = {}
    for axis in np.argsort(-counts, kind="stable").tolist():
        if 0 < counts[axis] < len(points):
            groups.setdefault(present[:, axis].tobytes(), []).append(axis)

    conditions = []
    for axes in groups.values():
        used = present[:, axes[0]]
        parents = np.flatnonzero(present[used].all(axis=0) & (counts > counts[axes[0]]))
        conditions += _explain(cube, np.array(axes), parents, points[used], points[~used])
    return conditions


def mask_unused(conditions: list[Condition], points: Floats) -> Floats:
    """The points with NaN for each parameter that they would not use."""
    points = points.copy()
    for condition in conditions:
        points[np.flatnonzero(~condition.holds(points))[:, None], condition.children] = np.nan
    return points


def _explain(
    cube: Cube, children: Indices, parents: Indices, used: Floats, unused: Floats
) -> list[Condition]:
    # Categories come first and so win ties: a threshold fits a few trials by chance more often.
    options = [
        Condition(children, parent, levels=np.unique(used[:, parent]))
        for parent in parents[cube.categorical[parents]]
    ]
    for parent in parents[~cube.categorical[parents]]:
        options.append(Condition(children, parent, low=used[:, parent].min()))
        options.append(Condition(children, parent, high=used[:, parent].max()))
    explains = np.array([~option.holds(unused) for option in options], ndmin=2)
    chosen = []
    while explains.any():
        best = int(explains.sum(axis=1).argmax())
        chosen.append(options[best])
        explains = explains[:, ~explains[best]]
    # Many absences left over mean that the cause is of another kind, such as a new objective.
    return chosen if explains.shape[1] <= len(unused) / 4 else []
