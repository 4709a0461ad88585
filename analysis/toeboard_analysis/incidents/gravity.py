"""The share of grave outcomes at each level of a field, and over time."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.association import Estimate, chi_square, share
from toeboard_analysis.incidents.fields import MISSING, Field, cross
from toeboard_analysis.incidents.log import Log
from toeboard_analysis.privacy import withheld

PERIODS = 4
DRIFTING_V = 0.2


@dataclass(frozen=True)
class GraveShare:
    label: str
    cases: int
    share: Estimate


def grave_shares(column: Field, severity: Field, grave_level: int) -> list[GraveShare]:
    """For each level with enough cases to show."""
    counts = cross(column, severity)[1:, 1:]
    cases = counts.sum(axis=1)
    return [
        GraveShare(column.labels[i], int(cases[i]), share(counts[i, grave_level], cases[i]))
        for i in np.flatnonzero((cases > 0) & ~withheld(cases))
    ]


def drift(log: Log) -> list[GraveShare]:
    """The shares by period, if they differ so much that the log's coverage has probably changed."""
    if log.times is None or log.severity is None:
        return []
    dated = ~np.isnat(log.times)
    if not dated.any():
        return []
    months = log.times.astype("datetime64[M]")
    ordered = np.sort(months[dated])
    starts = np.unique(ordered[np.arange(PERIODS) * len(ordered) // PERIODS])
    codes = np.where(dated, np.searchsorted(starts, months, "right") - 1, MISSING)
    names = tuple(f"from {start}" for start in starts)
    periods = Field("Period", names, names, codes.astype(np.int32))
    test = chi_square(cross(periods, log.severity)[1:, 1:])
    drifts = test.cramers_v >= DRIFTING_V and test.p < 0.001
    return grave_shares(periods, log.severity, log.grave_level) if drifts else []
