"""Severity rates: the share of serious records at each level of a field."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from toeboard_analysis.logs.clustering import excess_p, sole_sites, yes_or_no
from toeboard_analysis.logs.factors import is_vague
from toeboard_analysis.logs.incidents.log import Log, Outcome
from toeboard_analysis.logs.subjects import Subject, has_words
from toeboard_analysis.suppression import SMALLEST_GROUP, withheld
from toeboard_core.arrays import Mask
from toeboard_stats.contingency import by_group
from toeboard_stats.factor import MISSING, Factor, cross
from toeboard_stats.intervals import ALPHA, Estimate, share_among
from toeboard_validation.pseudonyms import NAME_HIDDEN

# That a head injury is often fatal is no news, and a code says nothing to a reader.
_LAST_RESORT = Subject.HARM, Subject.CODE


@dataclass(frozen=True)
class SeverityRate:
    level: int
    label: str
    cases: int
    serious: int
    share: Estimate
    sole_site: str | None
    """The one site that this firm or place is found on, which may be the real reason."""


@dataclass(frozen=True)
class Contrast:
    """The levels of one field whose share of an outcome is surely not the usual one."""

    column: str
    outcome: str
    usual: float
    high: Sequence[SeverityRate]
    """First the level with most records beyond the usual share; then the highest shares."""
    low: Sequence[SeverityRate]
    """The lowest first."""

    @property
    def strength(self) -> float:
        """In proportion to those levels' part in the chi-square."""
        return sum(r.cases * (r.share.value - self.usual) ** 2 for r in (*self.high, *self.low))


def severity_rates(log: Log, column: Factor, outcome: Outcome) -> list[SeverityRate]:
    """For each level with enough cases to show."""
    known = np.flatnonzero((column.codes != MISSING) & ~np.isnan(outcome.flags))
    groups = by_group(known, column.codes[known], len(column.levels))
    hidden = withheld([len(np.unique(log.design.people[rows])) for rows in groups])
    flags, clusters = outcome.flags, log.design_for(column).interval_clusters
    sites = _sole_sites(log, column)
    return [
        SeverityRate(
            level,
            column.labels[level],
            len(rows),
            int(flags[rows].sum()),
            share_among(flags[rows], clusters[rows]),
            sites[level],
        )
        for level, rows in enumerate(groups)
        if len(rows) and not hidden[level]
    ]


def _sole_sites(log: Log, column: Factor) -> list[str | None]:
    if log.site and column is not log.site and log.subjects[column.name] is Subject.WHERE:
        return sole_sites(column, log.site)
    return [None] * len(column.levels)


def contrast(log: Log, column: Factor, outcome: Outcome) -> Contrast | None:
    """None unless some level is surely above the usual share, or surely below it.

    The test is exact, since serious cases are often few, and corrected for every level in the log.
    Where records share a site, one that allows for that must agree.
    """
    flags = yes_or_no(outcome.flags)
    counts = cross(column, flags)[1:, 1:]
    totals, sizes = counts.sum(axis=0), counts.sum(axis=1)
    levels = sum(len(each.levels) for each in log.fields if each is not log.severity)
    # A column for "surely low", which is an excess of the records that are not serious, and high.
    p = stats.hypergeom.sf(counts - 1, max(totals.sum(), 1), totals, sizes[:, np.newaxis])
    bar = ALPHA / (2 * levels * len(log.outcomes))
    if not (p < bar).any():
        return None
    clustered = excess_p(column, flags, log.design_for(column))
    if (is_confined := np.array([*map(bool, _sole_sites(log, column))])).any():
        clustered[is_confined] = excess_p(column, flags, log.design.by_person)[is_confined]
    is_sure = np.maximum(p, clustered) < bar
    is_sure &= (counts >= SMALLEST_GROUP) & _can_be_named(column)[:, np.newaxis]
    rates, usual = severity_rates(log, column, outcome), float(totals[1] / totals.sum())
    low, high = ([each for each in rates if is_sure[each.level, side]] for side in (0, 1))
    most = max(high, key=lambda each: each.serious - each.cases * usual, default=None)
    high.sort(key=lambda each: (each is not most, -each.share.low))
    low.sort(key=lambda each: each.share.high)
    return Contrast(column.name, outcome.words, usual, high, low) if high or low else None


def _can_be_named(column: Factor) -> Mask:
    """A stray code among words is a blank by another name."""
    worded = np.array([has_words(label) for label in column.labels])
    is_named = [not is_vague(label) and NAME_HIDDEN not in label for label in column.labels]
    return np.asarray(is_named & (worded | column.is_ordered | (worded.mean() <= 0.5)))


def contrasts(log: Log) -> list[Contrast]:
    """One for each field at most, the strongest first."""
    found = []
    for column in log.fields:
        if column is not log.severity and log.subjects[column.name] is not Subject.PRIVATE:
            own = filter(None, (contrast(log, column, each) for each in log.outcomes))
            found += sorted(own, key=lambda each: -each.strength)[:1]
    # Sites differ in nearly everything, and a bare number may be a code.
    later = {*log.subjects.columns(Subject.NUMBER), log.site and log.site.name}
    found.sort(key=lambda each: (each.column in later, -each.strength))
    last = {*log.subjects.columns(*_LAST_RESORT), *log.numbered_areas}
    return [each for each in found if each.column not in last] or found
