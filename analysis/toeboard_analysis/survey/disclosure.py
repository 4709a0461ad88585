"""Which breakdowns and comparisons the page may show. No figure is ever altered."""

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
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.groups import Measure
from toeboard_analysis.survey.splits import Split
from toeboard_core.arrays import Floats
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor

OR_NO_ANSWER = " or no answer"
_MOST_NAMED_IN_A_POOL = 3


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


def safe_answers(
    measure: Measure, answers: Factor, design: SamplingDesign, sites: Factor | None
) -> Factor:
    """A question's answers as groups. A few who skipped it are counted with the commonest."""
    answers = answers.where(measure.bands.answered)
    skipped = measure.bands.answered & (answers.codes == MISSING)
    if 0 < np.count_nonzero(skipped & design.once_each) < SMALLEST_GROUP:
        usual = int(answers.counts.argmax())
        labels = tuple(x + OR_NO_ANSWER * (at == usual) for at, x in enumerate(answers.labels))
        answers = Factor(answers.name, labels, labels, np.where(skipped, usual, answers.codes))
    groups = safe_groups(measure, answers, design, [sites] if sites else [])
    pooled = np.unique(answers.codes[groups.codes == len(groups.labels) - 1]).tolist()
    names = [answers.labels[at] for at in pooled if at != MISSING]
    if not 0 < len(names) <= _MOST_NAMED_IN_A_POOL:
        return groups
    labels = (*groups.labels[:-1], " or ".join(names) + OR_NO_ANSWER * (MISSING in pooled))
    return Factor(groups.name, labels, labels, groups.codes)


def must_withhold(x: Split, y: Split, sites: Factor | None, design: SamplingDesign) -> bool:
    """`sites` is the breakdown of the target that is shown, if there is one."""
    both = (x.exposed.rows | x.reference.rows) & y.bands.answered
    sides = [both & side.rows for split in (x, y) for side in (split.exposed, split.reference)]
    if min(np.count_nonzero(side & design.once_each) for side in sides) < SMALLEST_GROUP:
        return True
    counts = [[np.count_nonzero(side & outcome) for outcome in sides[2:]] for side in sides[:2]]
    if _has_telling_side(np.array(counts, dtype=np.float64)):
        return True
    if sites is None:
        return False
    names = "the rest", "this side"
    breakdowns = (Factor("side", names, names, side.astype(np.int8)) for side in sides[:2])
    return any(any(_pairs_at_risk(each, sites, design)) for each in breakdowns)


def leaves_out_a_few(x: Bands, y: Bands, design: SamplingDesign) -> bool:
    """Whether the target's total, less its table by `x`, would describe under five people."""
    return 0 < int(np.count_nonzero(y.answered & ~x.answered & design.once_each)) < SMALLEST_GROUP


def nearly_repeated(splits: Sequence[Split], y: Bands, design: SamplingDesign) -> set[Split]:
    """Those with a side that holds the same people as an earlier side, but for under five.

    The one's figure less the other's would describe those few, as with a trade and its crew.
    """
    people = y.answered & design.once_each
    sides = [side.rows[people] for split in splits for side in (split.exposed, split.reference)]
    members = np.array(sides, np.float32).reshape(len(sides), people.sum())
    shared = members @ members.T
    apart = shared.diagonal()[:, None] + shared.diagonal() - 2 * shared
    is_near = np.tril((apart > 0) & (apart < SMALLEST_GROUP)).any(axis=1)
    return {splits[side // 2] for side in np.flatnonzero(is_near).tolist()}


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
    if fourfold.all():
        return False
    counts = fourfold.astype(np.intp)
    return any(
        is_telling(np.repeat([1.0, 0.0], side), np.repeat([1.0, 0.0], table.sum(axis=0)))
        for table in (counts, counts.T)
        for side in table[table.sum(axis=1) < SMALLEST_UNANIMOUS_GROUP]
    )
