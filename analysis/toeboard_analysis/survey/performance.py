"""How a model does on rows that it was not fitted on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special, stats

from toeboard_analysis.suppression import SMALLEST_GROUP, pool_small_groups
from toeboard_analysis.survey.bands import Bands, band
from toeboard_core.arrays import Floats, Rows
from toeboard_core.codebook import Variable
from toeboard_core.inference.predictor import label_positions
from toeboard_stats.contingency import cross_table
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor
from toeboard_stats.intervals import Z_95, Estimate, design_effect
from toeboard_stats.metrics import class_aucs, skill

FEWEST_ROWS = 20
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


@dataclass(frozen=True)
class SubgroupScore:
    grouping: str
    group: str
    estimate: Estimate | None
    """None with too few rows, or too few of a class."""


@dataclass(frozen=True)
class Performance:
    target: Variable
    roc: Sequence[Curve]
    calibration: Sequence[Curve]
    confusion: Confusion | None
    subgroups: Sequence[SubgroupScore]
    """Everyone comes first."""


def measure(
    target: Variable,
    threshold: float | None,
    truth: Floats,
    held_out: Floats,
    units: Rows,
    groupings: Sequence[Factor],
    people: Rows | None = None,
    periods: Rows | None = None,
) -> Performance | None:
    """A row counts if it has both an answer and a held-out prediction. None if too few have."""
    scored = ~np.isnan(truth) & ~np.isnan(held_out).any(axis=1)
    bands = band(target, truth[scored])
    if scored.sum() < FEWEST_ROWS or len(bands.members) < 2 or not bands.can_be_shown:
        return None
    groups = [("", "Everyone", np.flatnonzero(scored))] + [
        (grouping.name, label, rows)
        for grouping in (pool_small_groups(each, scored) for each in groupings)
        for label, rows in zip(grouping.labels, grouping.rows, strict=True)
        if 0 < len(rows) < len(bands.values)
    ]
    sample = SamplingDesign(units, units if people is None else people)
    outcomes, ranked = truth, held_out
    if periods is not None and periods.any():
        # Following a drift from period to period is not telling people apart.
        followed = np.where(
            scored[:, None], held_out if target.is_categorical else truth[:, None], np.nan
        )
        levels = pd.DataFrame(followed).groupby(periods).transform("mean").to_numpy()
        outcomes, ranked = (
            truth if target.is_categorical else truth - levels[:, 0],
            held_out - levels,
        )
    subgroups = [
        SubgroupScore(title, label, _score(target, outcomes[r], ranked[r], sample.take(r)))
        for title, label, r in groups
    ]
    truth, held_out = truth[scored], held_out[scored]
    if not target.is_categorical:
        return Performance(target, [], [_calibration("", truth, held_out[:, 0])], None, subgroups)
    classes = {level: (truth == level).astype(np.float64) for level in _drawn_levels(bands)}
    return Performance(
        target,
        [_roc(target.labels[k], cases, ranked[scored, k]) for k, cases in classes.items()],
        [_calibration(target.labels[k], cases, held_out[:, k]) for k, cases in classes.items()],
        _confusion(bands, label_positions(target, threshold, held_out)),
        subgroups,
    )


def _drawn_levels(bands: Bands) -> list[int]:
    if bands.variable.kind == "binary":
        return [bands.variable.positive]
    unpooled = [cells[0] for cells in bands.members if len(cells) == 1]
    return sorted(sorted(unpooled, key=lambda level: -bands.cells.counts[level])[:_MOST_CURVES])


def _roc(label: str, truth: Floats, predictions: Floats) -> Curve:
    """At evenly spaced quantiles, so that no step is one person."""
    points = min(_CURVE_POINTS, len(truth) // SMALLEST_GROUP)
    steps = _bin(predictions, points)
    cases, others = (np.bincount(steps, weights)[::-1].cumsum() for weights in (truth, 1 - truth))
    return Curve(label, np.append(0, others / others[-1]), np.append(0, cases / cases[-1]))


def _calibration(label: str, truth: Floats, predictions: Floats) -> Curve:
    bins = _bin(predictions, int(np.clip(len(truth) // 50, 2, 10)))
    sizes = np.bincount(bins)
    return Curve(label, np.bincount(bins, predictions) / sizes, np.bincount(bins, truth) / sizes)


def _bin(predictions: Floats, count: int) -> np.ndarray:
    """Each row's place among at most `count` bins, none small, with ties kept together."""
    ordered = np.sort(predictions)
    edges, start = [], 0
    for edge in np.unique(ordered[np.arange(1, count) * len(ordered) // count]):
        below = int(np.searchsorted(ordered, edge))
        if min(below - start, len(ordered) - below) >= SMALLEST_GROUP:
            edges.append(edge)
            start = below
    return np.searchsorted(edges, predictions, "right")


def _confusion(bands: Bands, predicted: np.ndarray) -> Confusion:
    target = bands.variable
    counts = cross_table(bands.factor.codes, predicted, (len(bands.members), target.width))
    alone = [cells[0] for cells in bands.members if len(cells) == 1]
    levels = sorted({*alone, *np.flatnonzero(counts.any(axis=0)).tolist()})
    return Confusion(bands.labels, [target.labels[level] for level in levels], counts[:, levels])


def _score(
    target: Variable, truth: Floats, predictions: Floats, sample: SamplingDesign
) -> Estimate | None:
    if len(truth) < FEWEST_ROWS:
        return None
    return (_auc if target.is_categorical else _r2)(truth, predictions, sample.interval_clusters)


def _auc(truth: Floats, predictions: Floats, units: Rows) -> Estimate | None:
    """With Hanley and McNeil's error; the classes' errors are averaged, which can only widen it."""
    indicators = (truth[:, None] == np.arange(predictions.shape[1])).astype(np.float64)
    aucs = class_aucs(indicators, predictions)
    cases = indicators.sum(axis=0)[-len(aucs) :]
    others = len(truth) - cases
    enough = np.minimum(cases, others) >= SMALLEST_GROUP
    if not enough.any():
        return None
    aucs, cases, others = aucs[enough], cases[enough], others[enough]
    # Drawn in from 0 and 1, where the formula would claim certainty.
    fewer = np.minimum(cases, others)
    a = (aucs * fewer + 0.5) / (fewer + 1)
    spread = 1 + (len(truth) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))
    error = float(np.sqrt(a * (1 - a) * spread / (cases * others)).mean())
    drawn = np.arange(predictions.shape[1])[-len(enough) :][enough]
    influence = np.sum([_influence(truth == k, predictions[:, k]) for k in drawn], axis=0)
    error *= math.sqrt(design_effect(influence, units))
    centre, value = float(a.mean()), float(aucs.mean())
    half = Z_95 * error / (centre * (1 - centre))
    low, high = special.expit(special.logit(centre) + np.array([-half, half])).tolist()
    return Estimate(value, min(low, value), max(high, value))


def _influence(is_case: NDArray[np.bool_], predictions: Floats) -> Floats:
    """How far each row moves the AUC: the share of the other side that it outranks, centred."""
    ranks, influence = stats.rankdata(predictions), np.zeros(len(is_case))
    for side, sign in ((is_case, 1), (~is_case, -1)):
        outranked = (ranks[side] - stats.rankdata(predictions[side])) / (~side).sum()
        influence[side] = sign * (outranked - outranked.mean()) / side.sum()
    return influence


def _r2(truth: Floats, predictions: Floats, units: Rows) -> Estimate | None:
    """Against the subgroup's own mean, with the delta method on the log of the ratio of errors."""
    errors, deviations = (truth - predictions[:, 0]) ** 2, (truth - truth.mean()) ** 2
    if not errors.any() or truth.min() == truth.max():
        return None
    value = skill(truth[:, None], predictions, truth.mean(keepdims=True))
    influence = errors / errors.mean() - deviations / deviations.mean()
    variance = influence.var(ddof=1) * design_effect(influence, units) / len(truth)
    factor = math.exp(Z_95 * math.sqrt(variance))
    return Estimate(value, 1 - (1 - value) * factor, 1 - (1 - value) / factor)
