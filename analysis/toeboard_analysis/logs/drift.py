"""When the mix of a column changes sharply, as when a log starts to cover other records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_analysis.logs.clustering import yes_or_no
from toeboard_analysis.page.text import percent
from toeboard_analysis.suppression import SMALLEST_UNANIMOUS_GROUP
from toeboard_core.arrays import Floats, Mask
from toeboard_core.listing import shortened
from toeboard_stats.changepoints import mix_changes
from toeboard_stats.contingency import chi_square, cross_table
from toeboard_stats.factor import MISSING, Factor
from toeboard_validation.times import Times

DRIFTING_V, _DRIFT_P = 0.2, 0.001
_NAMED = 5


@dataclass(frozen=True, eq=False)
class Drift:
    """The periods between which the share with an outcome changes."""

    outcome: str
    flags: Floats
    periods: Factor

    @property
    def caution(self) -> str:
        shares = [f"{percent(share)} {when}" for when, share in self._shares(self.flags).items()]
        return (
            f"The share where {self.outcome} shifts sharply over time: "
            f"{shortened(shares, _NAMED, '; ')}. Check whether what gets recorded has changed. If "
            "so, shares of the whole log describe the log, and not the risk."
        )

    def by_period(self, flags: Floats, given: Mask) -> list[str]:
        """A finding in each period, if any has enough. `flags` are NaN outside its comparison."""
        usual, own = self._shares(flags), self._shares(np.where(given, flags, np.nan))
        pairs = [f"{percent(own[when])} against {percent(usual[when])} {when}" for when in own]
        return [f"By period: {shortened(pairs, _NAMED, '; ')}."] * bool(pairs)

    def _shares(self, flags: Floats) -> dict[str, float]:
        counts = cross_table(self.periods.codes, flags, (len(self.periods.levels), 2))
        return {
            when: float(row[1] / row.sum())
            for when, row in zip(self.periods.labels, counts, strict=True)
            if row.sum() >= SMALLEST_UNANIMOUS_GROUP
        }


def drift_of(outcome: str, flags: Floats, times: Times | None) -> Drift | None:
    periods = unlike_periods(yes_or_no(flags), times)
    return Drift(outcome, flags, periods) if periods else None


def unlike_periods(column: Factor, times: Times | None) -> Factor | None:
    """Runs of whole months between change points. None unless they differ sharply."""
    if times is None:
        return None
    known = ~np.isnat(times) & (column.codes != MISSING)
    month, months = pd.factorize(times[known].astype("datetime64[M]").astype(np.int64), sort=True)
    if len(months) < 2 or np.count_nonzero(column.counts) < 2:
        return None
    counts = cross_table(month, column.codes[known], (len(months), len(column.levels)))
    starts = mix_changes(
        counts[:, counts.any(axis=0)], _DRIFT_P, DRIFTING_V, SMALLEST_UNANIMOUS_GROUP
    )
    if chi_square(np.add.reduceat(counts, starts)).cramers_v < DRIFTING_V:
        return None
    codes = np.full(len(times), MISSING, np.int32)
    codes[known] = np.searchsorted(starts, month, "right") - 1
    names = pd.DatetimeIndex(months.astype("datetime64[M]")).strftime("%B %Y")
    first, *middle, _ = (
        f"in {run[0]}" if len(run) == 1 else f"from {run[0]} to {run[-1]}"
        for run in np.split(names.to_numpy(), starts[1:])
    )
    labels = (first, *middle, f"from {names[starts[-1]]} on")
    return Factor("Period", labels, labels, codes)
