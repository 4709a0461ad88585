"""What the page may show of two variables together.

Figures are offered in an order that the data alone decides, so that pages made from one file
with different breakdowns give nothing away between them either.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from toeboard_analysis.suppression import (
    SMALLEST_GROUP,
    SMALLEST_UNANIMOUS_GROUP,
    is_telling,
    withheld,
    withheld_answers,
)
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.contrast import Contrast
from toeboard_analysis.survey.drivers import Driver, strongest_first
from toeboard_analysis.survey.groups import Grouping, Measure
from toeboard_analysis.survey.ledger import Ledger
from toeboard_core.arrays import Floats, Mask
from toeboard_stats.design import SamplingDesign


class Disclosure:
    def __init__(
        self,
        bands: Mapping[str, Bands],
        measures: Sequence[Measure],
        sites: Grouping | None,
        sample: SamplingDesign,
    ) -> None:
        self._bands, self._measures, self._sample = list(bands.values()), measures, sample
        self.sites = {m.bands: self._pooled(m, sites, m.bands.answered) for m in measures if sites}
        # Five rows may be two people's, so a second ledger is kept of one row for each person.
        self._views: list[slice | Mask] = [slice(None)]
        if not sample.once_each.all():
            self._views.append(sample.once_each)
        self._ledgers = {x: [self._open(x, view) for view in self._views] for x in self._bands}

    def drivers(self, drivers: Sequence[Driver]) -> list[Driver]:
        """The same, each with the figures that can be shown of it. The strongest go first."""
        shown = {d: self._contrast(d) for d in strongest_first(drivers)}
        return [replace(driver, shown=shown[driver]) for driver in drivers]

    def groups(self, by: Bands) -> dict[Bands, Grouping]:
        """Allows for every breakdown that comes before this one, since another page may have it."""
        # A question with answers of its own, such as trade, is likelier than one of a battery.
        alike = Counter(each.variable.levels for each in self._bands)
        order = sorted(self._bands, key=lambda x: (x.variable.is_scale, alike[x.variable.levels]))
        for x in order[: order.index(by) + 1]:
            found = {measure.bands: self._grouping(x, measure) for measure in self._measures}
        return {bands: grouping for bands, grouping in found.items() if grouping}

    def _contrast(self, driver: Driver) -> Contrast | None:
        x, y, contrast = driver.x, driver.y, driver.exact
        rows = None if _gives_away(contrast.counts) else self._rows(x.bands, y.bands)
        # A table of two variables tells as much of the feature's answers as of the target's.
        if rows is None or not (
            self._admit(rows & y.rows, x.bands) and self._admit(rows & x.rows, y.bands)
        ):
            return None
        if np.count_nonzero(rows) < sum(contrast.rows):
            contrast = Contrast.of(x, y, rows, self._sample.interval_shared)
        return None if _gives_away(contrast.counts) else contrast

    def _grouping(self, x: Bands, measure: Measure) -> Grouping | None:
        rows = self._rows(x, measure.bands)
        if rows is None:
            return None
        grouping = self._pooled(measure, Grouping.of_bands(x), rows)
        groups = (grouping.positions == place for place in range(len(grouping.labels)))
        return grouping.without(np.array([not self._admit(g, measure.bands) for g in groups]))

    def _pooled(self, measure: Measure, grouping: Grouping, rows: Mask) -> Grouping:
        """Among these rows, with no group that is small or whose members all answered alike."""
        grouping = grouping.among(rows)
        people = [self._sample.once_each[each].sum() for each in grouping.rows]
        grouping = grouping.without(withheld(people))
        return grouping.without(withheld_answers([measure.numbers[r] for r in grouping.rows]))

    def _rows(self, x: Bands, y: Bands) -> Mask | None:
        """Those who answered both, less five more if the rest could otherwise be singled out."""
        rows = x.answered & y.answered
        if self._admit(rows, x, y):
            return rows
        rng = np.random.default_rng([self._bands.index(x), self._bands.index(y)])
        rows[rng.permutation(np.flatnonzero(rows & self._sample.once_each))[:SMALLEST_GROUP]] = (
            False
        )
        return rows if self._admit(rows, x, y) else None

    def _open(self, x: Bands, view: slice | Mask) -> Ledger:
        sites = self.sites[x].positions[view] if x in self.sites else None
        return Ledger(x.answered[view], sites)

    def _admit(self, rows: Mask, *variables: Bands) -> bool:
        return all(
            ledger.admit(rows[view])
            for x in variables
            for ledger, view in zip(self._ledgers[x], self._views, strict=True)
        )


def _gives_away(fourfold: Floats) -> bool:
    """Whether a side of either variable is small, or all gave one answer to the other."""
    counts = fourfold.astype(np.intp)
    return any(
        side.sum() < SMALLEST_GROUP
        or is_telling(np.repeat([1.0, 0.0], side), np.repeat([1.0, 0.0], table.sum(axis=0)))
        for table in (counts, counts.T)
        for side in table[table.sum(axis=1) < SMALLEST_UNANIMOUS_GROUP]
    )
