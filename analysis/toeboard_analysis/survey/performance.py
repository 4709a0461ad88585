"""How a model does on rows that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP, pool_small_groups
from toeboard_analysis.survey.bands import Bands, band
from toeboard_analysis.survey.subgroup_scores import FEWEST_ROWS, SubgroupScore, SubgroupScorer
from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_core.inference.predictor import label_positions
from toeboard_stats.curves import calibration_curve, roc_curve
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import Estimate
from toeboard_stats.metrics import weight_below
from toeboard_stats.weights import or_ones

_MOST_CURVES = 6
_CURVE_POINTS = 60


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Confusion:
    actual: list[str]
    predicted: list[str]
    counts: Floats
    """With weights, the rows are shared out by weight, so the counts need not be whole."""


@dataclass(frozen=True)
class Performance:
    target: Variable
    roc: Sequence[Curve]
    calibration: Sequence[Curve]
    confusion: Confusion | None
    subgroups: Sequence[SubgroupScore]
    """Everyone comes first."""
    is_weighted: bool = False


def measure(
    target: Variable,
    threshold: float | None,
    truth: Floats,
    held_out: Floats,
    design: SamplingDesign,
    groupings: Sequence[Factor],
    periods: Rows | None = None,
    corrected: Estimate | None = None,
) -> Performance | None:
    """A row counts if it has both an answer and a held-out prediction. None if too few have.

    `corrected` is the model's own score, if that was made from these same predictions.
    """
    weights = or_ones(design.weights, len(truth))
    scored = ~np.isnan(truth) & ~np.isnan(held_out).any(axis=1) & (weights > 0)
    bands = band(target, truth[scored])
    if scored.sum() < FEWEST_ROWS or len(bands.members) < 2 or not bands.can_be_shown:
        return None
    groups = [
        (grouping.name, label, rows)
        for grouping in (pool_small_groups(each, scored) for each in groupings)
        for label, rows in zip(grouping.labels, grouping.rows, strict=True)
        if 0 < len(rows) < len(bands.values)
    ]
    outcomes, ranked = truth, held_out
    if periods is not None and periods.any():
        outcomes, ranked = truth.copy(), held_out.copy()
        for period in np.unique(periods[scored]):
            own = scored & (periods == period)
            outcomes[own], ranked[own] = _within_period(
                target, truth[own], held_out[own], weights[own]
            )
    scorer = SubgroupScorer(target, outcomes, ranked, design, np.flatnonzero(scored), corrected)
    subgroups = [scorer.everyone(), *(scorer.of(*group) for group in groups)]
    truth, held_out, weights = truth[scored], held_out[scored], weights[scored]
    is_weighted = bool(np.ptp(weights))
    if not target.is_categorical:
        calibration = _calibration("", truth, held_out[:, 0], weights)
        return Performance(target, [], [calibration], None, subgroups, is_weighted)
    classes = {level: (truth == level).astype(np.float64) for level in _drawn_levels(bands)}
    return Performance(
        target,
        [_roc(target.labels[k], cases, ranked[scored, k], weights) for k, cases in classes.items()],
        [
            _calibration(target.labels[k], cases, held_out[:, k], weights)
            for k, cases in classes.items()
        ],
        _confusion(bands, label_positions(target, threshold, held_out), weights),
        subgroups,
        is_weighted,
    )


def _within_period(
    target: Variable, truth: Floats, predictions: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """So that a drift neither adds to the score nor takes from it, as in the model's own.

    A number loses its period's mean. A probability becomes its placement among the period's
    non-cases, which gives the covariate-adjusted ROC curve (Janes and Pepe, 2009).
    """
    if not target.is_categorical:
        mean = np.average(truth, weights=weights)
        return truth - mean, predictions - mean
    others = (truth[:, None] != np.arange(target.width)) * weights[:, None]
    totals = others.sum(axis=0)
    halves = np.full_like(predictions, 0.5)
    return truth, np.divide(weight_below(predictions, others), totals, halves, where=totals > 0)


def _drawn_levels(bands: Bands) -> list[int]:
    if bands.variable.kind == "binary":
        return [bands.variable.positive]
    unpooled = [cells[0] for cells in bands.members if len(cells) == 1]
    return sorted(sorted(unpooled, key=lambda level: -bands.cells.counts[level])[:_MOST_CURVES])


def _roc(label: str, truth: Floats, predictions: Floats, weights: Floats) -> Curve:
    points = min(_CURVE_POINTS, len(truth) // SMALLEST_GROUP)
    return Curve(label, *roc_curve(truth, predictions, points, SMALLEST_GROUP, weights))


def _calibration(label: str, truth: Floats, predictions: Floats, weights: Floats) -> Curve:
    points = int(np.clip(len(truth) // 50, 2, 10))
    return Curve(label, *calibration_curve(truth, predictions, points, SMALLEST_GROUP, weights))


def _confusion(bands: Bands, predicted: np.ndarray, weights: Floats) -> Confusion:
    target = bands.variable
    counts = np.zeros((len(bands.members), target.width))
    np.add.at(counts, (bands.factor.codes, predicted), weights / weights.mean())
    alone = [cells[0] for cells in bands.members if len(cells) == 1]
    levels = sorted({*alone, *np.flatnonzero(counts.any(axis=0)).tolist()})
    return Confusion(bands.labels, [target.labels[level] for level in levels], counts[:, levels])
