"""The share of grave outcomes at each level of a field, and over time."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from toeboard_analysis.association import Estimate, chi_square, share
from toeboard_analysis.incidents.fields import MISSING, Field, cross, is_vague
from toeboard_analysis.incidents.kinds import ALPHA
from toeboard_analysis.incidents.log import Log
from toeboard_analysis.privacy import SMALLEST_GROUP, withheld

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


def gravest(log: Log, column: Field, severity: Field) -> tuple[GraveShare, float] | None:
    """The level with most grave cases beyond the usual share, if that is sure; and that share.

    The test is exact, since grave cases are often few, and corrected for every level in the log.
    """
    overall = cross(column, severity)[1:, 1:].sum(axis=0)
    usual = float(overall[log.grave_level] / max(overall.sum(), 1))
    tests = sum(len(each.levels) for each in log.others)
    sure = [
        level
        for level in grave_shares(column, severity, log.grave_level)
        if (grave := round(level.cases * level.share.value)) >= SMALLEST_GROUP
        and stats.binom.sf(grave - 1, level.cases, usual) * tests < ALPHA
        and not is_vague(level.label)
    ]
    best = max(sure, key=lambda level: level.cases * (level.share.value - usual), default=None)
    return (best, usual) if best else None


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
