"""Simulated logs for the monitor, with a known truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.monitor.choices import Choices
from toeboard_analysis.logs.monitor.hours import Hours
from toeboard_analysis.logs.monitor.log import Log
from toeboard_analysis.logs.monitor.review import review_of
from toeboard_analysis.logs.periods import calendar_of
from toeboard_analysis.logs.seriousness import Severity
from toeboard_core.codebook import Codebook
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor
from toeboard_validation.dataset import Dataset

KINDS = ("Fall", "Struck by", "Cut", "Burn", "Shock")
FIRST_MONTH = np.datetime64("2021-01")
EXPECTED_AT_WORST = 20
_NO_COLUMNS = Codebook.from_document({"name": "x", "columns": {"x": {"role": "ignore"}}})


@dataclass(frozen=True)
class Scenario:
    months: int = 36
    sites: int = 10
    per_month: float = 30
    has_hours: bool = True
    month_cv: float = 0
    autocorrelation: float = 0
    site_cv: float = 0
    batch: float = 1
    """The mean number of records that one event leaves."""
    season: float = 0
    shutdown: float = 1
    """December's rate."""
    is_staggered: bool = False
    entered: float = 1
    """The last month's rate."""
    ratio: float = 1
    minor_ratio: float = 1
    worst: float = 1
    """The rate of Site 0, which then has 20 expected records."""
    bad_sites: int = 1
    """How many sites are like Site 0."""
    step: float = 1
    minor_step: float = 1
    site_step: float = 1
    """Of Site 0 alone, which is then of average size."""
    stepped: tuple[int, int] = (0, 0)
    """The steps' first month, and the one after their last."""
    days_unreached: int = 0
    """The export stops this many days before the end of the last month."""

    def draw(self, rng):
        """Hours by site and month; then each record's site, day, kind and seriousness."""
        month = np.arange(self.months)
        hours = rng.lognormal(0, 0.6, (self.sites, 1)) * rng.uniform(
            0.8, 1.2, (self.sites, self.months)
        )
        if self.is_staggered:
            start = rng.integers(-self.months // 2, self.months - 6, (self.sites, 1))
            hours[1:] *= ((month >= start) & (month < start + 2 * self.months // 3))[1:]
        if not self.has_hours and not self.is_staggered:
            hours[:] = hours[:, :1]
        hours *= self.per_month * self.months / hours.sum()
        if self.worst != 1:
            hours *= EXPECTED_AT_WORST / hours.sum(axis=1).mean()
            bad = hours[: self.bad_sites]
            bad *= EXPECTED_AT_WORST / bad.sum(axis=1, keepdims=True)
        if self.site_step != 1:
            hours[0] = hours.mean(axis=0)
        noise = rng.normal(size=self.months)
        for at in month[1:]:
            noise[at] = (
                self.autocorrelation * noise[at - 1]
                + np.sqrt(1 - self.autocorrelation**2) * noise[at]
            )
        by_month = np.exp(self.month_cv * noise - self.month_cv**2 / 2) * self.ratio ** (month / 12)
        by_month *= 1 + self.season * np.sin(2 * np.pi * (month / 12 + rng.random()))
        by_month[11::12] *= self.shutdown
        by_month[-1] *= self.entered
        by_site = rng.lognormal(-(self.site_cv**2) / 2, self.site_cv, (self.sites, 1))
        if self.worst != 1:
            by_site[: self.bad_sites] = self.worst
        by_site, stepped = np.tile(by_site, self.months), slice(*self.stepped)
        by_month[stepped] *= self.step
        by_site[0, stepped] *= self.site_step
        by_severity = np.array([0.8 * self.minor_ratio ** (month / 12), np.full(self.months, 0.2)])
        by_severity[0, stepped] *= self.minor_step
        events = rng.poisson(hours * by_site * by_month * by_severity[:, None] / self.batch)
        cells = np.repeat(np.arange(events.size), events.ravel())
        cells = np.repeat(cells, rng.geometric(1 / self.batch, len(cells)))
        serious, site, at = np.unravel_index(cells, events.shape)
        edges = (FIRST_MONTH + np.arange(self.months + 1)).astype("datetime64[D]")
        days = edges[at] + rng.integers(np.diff(edges).astype(int)[at])
        kind = rng.choice(len(KINDS), len(days), p=[0.4, 0.3, 0.15, 0.1, 0.05])
        kept = days <= self.last_day
        return hours * 10_000, site[kept], days[kept], kind[kept], serious[kept]

    @property
    def last_day(self):
        return (FIRST_MONTH + self.months).astype("datetime64[D]") - 1 - self.days_unreached

    def files(self, rng):
        """The log and the hours, as a user would have them."""
        hours, site, days, kind, serious = self.draw(rng)
        names = np.array([f"Site {at}" for at in range(self.sites)])
        closed = days + rng.geometric(0.05, len(days))
        is_closed = closed <= days.max()
        log = pd.DataFrame(
            {
                "Date": days.astype(str),
                "Site": names[site],
                "Kind": np.array(KINDS)[kind],
                "Severity": np.where(serious, "Lost time", "First aid"),
                "Package": rng.choice(["Roofing", "Scaffolding", "Electrical"], len(days)),
                "Status": np.where(is_closed, "Closed", "Open"),
                "Due date": (days + 28).astype(str),
                "Date closed": np.where(is_closed, closed.astype(str), ""),
                "Description": [
                    f"A worker reported hazard {n} near the east stair" for n in range(len(days))
                ],
            }
        ).sort_values("Date", kind="stable", ignore_index=True)
        log.insert(0, "Report ID", [f"R-{number:07}" for number in range(len(log))])
        months = (FIRST_MONTH + np.arange(self.months)).astype(str)
        worked = pd.MultiIndex.from_product([names, months], names=["Site", "Month"]).to_frame(
            False
        )
        return log, worked.assign(Hours=hours.ravel().round()).query("Hours > 0")


def _factor(name, levels, codes):
    return Factor(name, tuple(levels), tuple(levels), codes)


def reviewed(scenario, rng):
    """Straight from arrays, which is far quicker than through files."""
    worked, site, days, kind, serious = scenario.draw(rng)
    sites = _factor("Site", [f"Site {at}" for at in range(scenario.sites)], site)
    calendar = calendar_of(days, None, scenario.last_day)
    hours = None
    if scenario.has_hours:
        records = np.zeros_like(worked)
        np.add.at(records, (site, (days.astype("datetime64[M]") - FIRST_MONTH).astype(int)), 1)
        at, month = np.nonzero(worked)
        cells = {"site": at, "month": month + FIRST_MONTH.astype(int)}
        cells |= {"hours": worked[at, month], "records": records[at, month]}
        hours = Hours(sites, pd.DataFrame(cells), calendar.codes >= 0, (), ())
    grades = _factor("Severity", ["Minor", "Serious"], serious)
    dataset = Dataset(
        _NO_COLUMNS, pd.DataFrame(index=range(len(days))), SamplingDesign.independent(len(days))
    )
    log = Log(
        columns=Columns(dataset),
        date="Date",
        days=days,
        calendar=calendar,
        kind=_factor("Kind", KINDS, kind),
        severity=Severity(grades, np.array([False, True]), np.array([0.0, 1.0]), "it is serious"),
        groups=[sites],
        hours=hours,
        workflow=None,
        cautions=(),
        notes=(),
    )
    return review_of(log, Choices())
