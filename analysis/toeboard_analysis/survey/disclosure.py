"""Which breakdowns and drivers the page may show. No figure is ever altered."""

from collections.abc import Iterator, Sequence

import numpy as np

from toeboard_analysis.suppression import (
    NOT_GIVEN,
    SMALLEST_GROUP,
    SMALLEST_UNANIMOUS_GROUP,
    differencing_pair,
    is_telling,
    pool_groups,
    pool_small_groups,
    withheld,
    withheld_answers,
)
from toeboard_analysis.survey.drivers import Driver
from toeboard_analysis.survey.groups import Measure
from toeboard_core.arrays import Floats
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor


def safe_groups(
    measure: Measure, groups: Factor, design: SamplingDesign, others: Sequence[Factor] = ()
) -> Factor:
    """`groups`, pooled until none is small, unanimous, or at risk of differencing with `others`."""
    groups = pool_small_groups(groups, measure.bands.answered)
    groups = pool_groups(groups, withheld([design.once_each[rows].sum() for rows in groups.rows]))
    groups = pool_groups(groups, withheld_answers([measure.numbers[rows] for rows in groups.rows]))
    for other in others:
        while pair := next(_pairs_at_risk(groups, other.fill_missing(NOT_GIVEN), design), None):
            groups = pool_groups(groups, np.isin(np.arange(len(groups.levels)), pair))
    return groups


def must_withhold(driver: Driver, sites: Factor | None, design: SamplingDesign) -> bool:
    """`sites` is the breakdown of the driver's target that is shown, if there is one."""
    if _has_telling_side(driver.contrast.counts):
        return True
    both = driver.x.bands.answered & driver.y.bands.answered
    sides = [both & side for split in (driver.x, driver.y) for side in (split.rows, ~split.rows)]
    if min(np.count_nonzero(side & design.once_each) for side in sides) < SMALLEST_GROUP:
        return True
    if sites is None:
        return False
    names = "the rest", "this side"
    breakdowns = (Factor("side", names, names, side.astype(np.int8)) for side in sides[:2])
    return any(any(_pairs_at_risk(each, sites, design)) for each in breakdowns)


def _pairs_at_risk(
    groups: Factor, other: Factor, design: SamplingDesign
) -> Iterator[tuple[int, int]]:
    if pair := differencing_pair(groups, other):
        yield pair
    # Five rows may be two people's, so people are counted too.
    if not design.once_each.all() and (
        pair := differencing_pair(groups.where(design.once_each), other)
    ):
        yield pair


def _has_telling_side(fourfold: Floats) -> bool:
    """Whether everyone on a side of either variable gave one answer to the other."""
    counts = fourfold.astype(np.intp)
    return any(
        is_telling(np.repeat([1.0, 0.0], side), np.repeat([1.0, 0.0], table.sum(axis=0)))
        for table in (counts, counts.T)
        for side in table[table.sum(axis=1) < SMALLEST_UNANIMOUS_GROUP]
    )
