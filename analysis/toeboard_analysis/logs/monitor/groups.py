"""Sites, firms or packages, as observed against expected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from toeboard_analysis.logs.course import SIDES, Side
from toeboard_analysis.logs.factors import spoken
from toeboard_analysis.logs.monitor.hours import Hours
from toeboard_analysis.logs.periods import Calendar
from toeboard_analysis.suppression import POOL, SMALLEST_GROUP, withheld
from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook.column import OTHER
from toeboard_stats.contingency import cross_table
from toeboard_stats.factor import Factor
from toeboard_stats.funnel import Funnel, expected_counts, fit_funnel

# A very large group is beyond chance with a difference too small to act on.
_LEAST_RATIO = 1.2


@dataclass(frozen=True)
class Group:
    name: str
    size: float
    """Its hours or, for shares, its records."""
    observed: int | None
    """None for an outlier with too few records to show."""
    expected: float
    outlier: Side | None
    beyond_chance: Side | None
    """Outside the inner limits, where the groups as a whole clearly differ; or an outlier."""

    @property
    def ratio(self) -> float:
        return np.nan if self.observed is None else self.observed / max(self.expected, 1e-9)

    def rate(self, per: int) -> float | None:
        return None if self.observed is None else self.observed * per / self.size


@dataclass(frozen=True, eq=False)
class Comparison:
    column: str
    counted: str | None
    """What the share is of, such as "serious"; None for rates."""
    mix: Sequence[str]
    labels: Sequence[str]
    sizes: Floats
    expected: Floats
    funnel: Funnel
    sole_sites: Mapping[str, str] = field(default_factory=dict)
    """For a notable firm or package that works on one site alone: which."""

    @cached_property
    def groups(self) -> list[Group]:
        """From the highest ratio down, and last the pool of those too small to show."""
        observed, funnel = self.funnel.observed, self.funnel
        outer = funnel.limits(funnel.sizes).sides(observed)
        inner = outer
        if funnel.is_heterogeneous:
            inner = funnel.chance_limits(funnel.sizes).sides(observed)
        records = self.sizes if self.counted else observed
        hidden = withheld(np.where(outer != 0, np.inf, records))
        hidden |= np.array(self.labels) == OTHER
        groups = [
            Group(
                spoken(self.column, self.labels[at]),
                float(self.sizes[at]),
                None if 0 < records[at] < SMALLEST_GROUP else int(observed[at]),
                float(self.expected[at]),
                SIDES[outer[at]],
                SIDES[inner[at]],
            )
            for at in np.argsort(-observed / self.expected, kind="stable")
            if not hidden[at]
        ]
        if records[hidden].sum() >= SMALLEST_GROUP:
            size, count, expected = (
                each[hidden].sum() for each in (self.sizes, observed, self.expected)
            )
            groups.append(Group(POOL, float(size), int(count), float(expected), None, None))
        return groups

    @property
    def notable(self) -> list[Group]:
        """Those that chance cannot explain: outliers, then the furthest in standard errors."""
        marked = [g for g in self.groups if g.outlier or (g.beyond_chance and self._matters(g))]
        return sorted(
            marked,
            key=lambda g: (not g.outlier, -abs((g.observed or 0) - g.expected) / g.expected**0.5),
        )

    def _matters(self, group: Group) -> bool:
        """A share of over a half is judged by what is left of it."""
        ratio = group.ratio / self.funnel.typical
        if self.counted:
            rest = (group.size - (group.observed or 0)) / (group.size - group.expected)
            ratio = group.ratio if group.expected < group.size / 2 else rest
        return not 1 / _LEAST_RATIO < ratio < _LEAST_RATIO

    @property
    def outliers(self) -> list[Group]:
        return [each for each in self.groups if each.outlier]


def compare_rates(hours: Hours, calendar: Calendar, alpha: float) -> Comparison | None:
    """Expected counts allow for each site's hours, its months and its mix of work."""
    cells = hours.within(calendar)
    events, worked = (cells[name].to_numpy(np.float64) for name in ("records", "hours"))
    if not events.any():
        return None
    factors = [cells[name].to_numpy() for name in cells if name.startswith(("mix", "period"))]
    tables = np.zeros((3, len(hours.sites.levels), len(calendar)))
    for table, values in zip(
        tables, (events, expected_counts(events, worked, factors), worked), strict=True
    ):
        np.add.at(table, (cells["site"], cells["period"]), values)
    present = tables[1].sum(axis=1) > 1e-9
    if present.sum() < 2:
        return None
    observed, expected, worked = tables[:, present]
    return Comparison(
        hours.sites.name,
        None,
        hours.mix,
        [hours.sites.labels[at] for at in np.flatnonzero(present)],
        worked.sum(axis=1),
        expected.sum(axis=1),
        fit_funnel(observed, expected, alpha, of_shares=False),
    )


def compare_shares(
    groups: Factor, flags: Floats, counted: str, calendar: Calendar, rows: Mask, alpha: float
) -> Comparison | None:
    """`flags` are 1, 0 or NaN by record. Groups of under five records are one group."""
    groups = groups.where(rows & ~np.isnan(flags))
    hidden = withheld(groups.counts) | (np.array(groups.labels) == OTHER)
    shown = ~hidden & (groups.counts > 0)
    if shown.sum() < 2:
        return None
    labels = [*(groups.labels[at] for at in np.flatnonzero(shown)), OTHER]
    groups = groups.regroup(np.where(shown, shown.cumsum() - 1, len(labels) - 1), labels)
    groups = groups.keep(groups.counts > 0)
    shape = len(groups.levels), len(calendar) + 1
    sizes, events = (
        cross_table(each.codes, calendar.codes + 1, shape)
        for each in (groups, groups.where(flags == 1))
    )
    if not 0 < events.sum() < sizes.sum():
        return None
    totals = sizes.sum(axis=1)
    expected = totals * events.sum() / sizes.sum()
    funnel = fit_funnel(events, sizes, alpha, of_shares=True)
    return Comparison(groups.name, counted, (), groups.labels, totals, expected, funnel)
