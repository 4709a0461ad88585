"""Severity rates: the share of serious outcomes at each level of a field, and over time."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from toeboard_analysis.logs.clustering import excess_p
from toeboard_analysis.logs.factors import is_vague
from toeboard_analysis.logs.incidents.log import Log
from toeboard_analysis.logs.periods import drifts, periods_of
from toeboard_analysis.suppression import SMALLEST_GROUP, withheld
from toeboard_stats.contingency import by_group
from toeboard_stats.factor import MISSING, Factor, cross
from toeboard_stats.intervals import ALPHA, Estimate, share_among


@dataclass(frozen=True)
class SeverityRate:
    level: int
    label: str
    cases: int
    share: Estimate


def severity_rates(log: Log, column: Factor, severity: Factor) -> list[SeverityRate]:
    """For each level with enough cases to show."""
    known = np.flatnonzero((column.codes != MISSING) & (severity.codes != MISSING))
    groups = by_group(known, column.codes[known], len(column.levels))
    serious = (severity.codes == log.serious_level).astype(np.float64)
    hidden = withheld([len(np.unique(log.design.people[rows])) for rows in groups])
    clusters = log.design_for(column).interval_clusters
    return [
        SeverityRate(i, column.labels[i], len(rows), share_among(serious[rows], clusters[rows]))
        for i, rows in enumerate(groups)
        if len(rows) and not hidden[i]
    ]


def highest_excess(log: Log, column: Factor, severity: Factor) -> tuple[SeverityRate, float] | None:
    """The level with most serious cases beyond the usual share, if that is sure; and that share.

    The test is exact, since serious cases are often few, and corrected for every level in the log.
    Where records share a site, one that allows for that must agree.
    """
    overall = cross(column, severity)[1:, 1:].sum(axis=0)
    usual = float(overall[log.serious_level] / max(overall.sum(), 1))
    tests = sum(len(each.levels) for each in log.fields if each is not severity)
    clustered_p = excess_p(column, severity, log.design_for(column))[:, log.serious_level]
    sure = [
        level
        for level in severity_rates(log, column, severity)
        if (serious := round(level.cases * level.share.value)) >= SMALLEST_GROUP
        and max(stats.binom.sf(serious - 1, level.cases, usual), clustered_p[level.level]) * tests
        < ALPHA
        and not is_vague(level.label)
    ]
    best = max(sure, key=lambda level: level.cases * (level.share.value - usual), default=None)
    return (best, usual) if best else None


def drift(log: Log) -> list[SeverityRate]:
    """The shares by period, if they differ so much that the log's coverage has probably changed."""
    periods = periods_of(log.design.times)
    if periods and log.severity and drifts(log.severity, periods):
        return severity_rates(log, periods, log.severity)
    return []
