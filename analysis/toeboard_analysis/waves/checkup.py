"""How the champion does on a new wave, and whether to retrain."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from toeboard_core.arrays import Floats
from toeboard_core.errors import DataError
from toeboard_registry.decision import MIN_EVENTS, MIN_ROWS
from toeboard_registry.rescoring import Rescored, rescore
from toeboard_registry.store import Store
from toeboard_registry.versions import Version
from toeboard_stats import metrics
from toeboard_stats.intervals import ALPHA, Z_95, Estimate
from toeboard_stats.score_intervals import scored_classes
from toeboard_stats.variance import jackknife
from toeboard_stats.weights import degrees_of_freedom, effective_size, or_ones
from toeboard_validation.dataset import Dataset

_JACKKNIFE_GROUPS = 30
_SMALLEST_DROP = 0.03
_SMALLEST_BIAS = 0.1
"""In standard deviations of the target: about five points of a share near a half."""
_MOST_UNREADABLE = 0.05


@dataclass(frozen=True)
class TargetScore:
    target: str
    metric: Literal["auc", "r2"]
    rows: int
    trained: Estimate
    now: Estimate | None
    """None when nearly everyone gave one answer."""
    dropped: bool
    """Its AUC or R2 has fallen, beyond noise."""
    biased: bool
    """Its predictions are too high or too low on the whole, beyond noise."""
    answer: str | None
    """The next two are shares of this answer, the worst calibrated; without one, means."""
    predicted: float
    observed: float


@dataclass(frozen=True)
class Checkup:
    model: str
    version: int
    retrain: bool | None
    """None when this wave cannot tell."""
    reason: str
    targets: list[TargetScore] = field(default_factory=list)
    rows: int = 0
    """In the new wave, with those that are `left_out` of every score, by reason."""
    left_out: dict[str, int] = field(default_factory=dict)


def check_up(store: Store, champion: Version, wave: Dataset, earlier: Dataset) -> Checkup:
    try:
        rescored = rescore(store, champion, wave, earlier=earlier)
    except DataError as obstacle:
        return Checkup(champion.name, champion.number, True, f"Retrain: {obstacle}.", [], len(wave))

    def verdict(retrain: bool | None, reason: str, *targets: TargetScore) -> Checkup:
        counts = len(wave), _left_out(rescored)
        return Checkup(champion.name, champion.number, retrain, reason, list(targets), *counts)

    if rescored.seen.all():
        return verdict(False, f"No need to retrain: {champion} was fitted on this wave.")
    cards = rescored.model.manifest.targets
    found = [score for name in cards if (score := _score(rescored, name))]
    if (share := rescored.unreadable.mean()) > _MOST_UNREADABLE:
        reason = f"Retrain: {share:.0%} of rows hold answers that {champion} does not know."
        return verdict(True, reason, *found)
    if not found and rescored.unsure.any():
        reason = (
            f"It cannot be told which of these rows {champion} was fitted on, so it is not scored. "
            "To have it scored, give its training rows, followed by the new ones, as the new wave."
        )
        return verdict(None, reason)
    if not found:
        reason = f"Too few rows that are new to {champion} answer its targets to tell how it does."
        return verdict(None, reason)
    faults = [f'predicts "{s.target}" less well than it did' for s in found if s.dropped]
    faults += [f'misses the overall level of "{s.target}"' for s in found if s.biased]
    if faults:
        more = f", among {len(faults)} such signs" * (len(faults) > 2)
        return verdict(True, f"Retrain: {champion} {' and '.join(faults[:2])}{more}.", *found)
    reason = f"No need to retrain: {champion} does as it did, within noise."
    if len(found) < len(cards):
        reason += f" Only {len(found)} of its {len(cards)} targets could be scored."
    return verdict(False, reason, *found)


def _left_out(rescored: Rescored) -> dict[str, int]:
    """Each row under the first reason that it has."""
    reasons = {
        "seen": rescored.seen,
        "unsure": rescored.unsure,
        "unreadable": rescored.unreadable,
        "zero_weight": ~rescored.fair,
    }
    first = np.argmax(list(reasons.values()), axis=0)[~rescored.fair]
    return dict(zip(reasons, np.bincount(first, minlength=len(reasons)).tolist(), strict=True))


def _without_rare_classes(values: Floats, truth: Floats, weights: Floats) -> Floats:
    """As in the trained score, whose mean AUC gives no share to the luck of a handful of rows."""
    if (width := truth.shape[1]) <= 2:
        return truth
    common = scored_classes(values, width, MIN_EVENTS, weights)
    return truth * np.isin(np.arange(width), common) if len(common) >= 2 else truth


def _score(rescored: Rescored, name: str) -> TargetScore | None:
    if name not in rescored.dataset.values:
        return None
    cards = rescored.model.manifest.targets
    card, target = cards[name], rescored.model.codebook.variables[name]
    rows = rescored.fair & rescored.dataset.values[name].notna().to_numpy()
    weights = or_ones(rescored.dataset.design.weights, len(rows))[rows]
    if effective_size(weights) < MIN_ROWS:
        return None
    values, predicted = rescored.dataset.values[name].to_numpy()[rows], rescored.scores[name][rows]
    truth = np.eye(target.width)[values.astype(int)] if target.is_categorical else values[:, None]
    # The question is how it does at these sites, so respondents are resampled and sites are not.
    people = rescored.dataset.design.people[rows]
    groups = np.unique(people, return_inverse=True)[1] % _JACKKNIFE_GROUPS
    if not groups.any():
        return None

    ranked = _without_rare_classes(values, truth, weights)

    def mean(numbers: Floats, kept: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        return np.asarray(np.average(numbers[kept], axis=0, weights=weights[kept]))

    def deviation(numbers: Floats) -> Floats:
        return np.sqrt(mean((numbers - mean(numbers)) ** 2))

    def metric(kept: NDArray[np.bool_]) -> float:
        if target.is_categorical:
            return metrics.auc(ranked[kept], predicted[kept], weights=weights[kept])
        return metrics.skill(truth[kept], predicted[kept], mean(truth, kept), weights[kept])

    gaps = truth - predicted
    spreads = np.maximum(deviation(truth), deviation(predicted)) + 1e-12
    worst = int(np.argmax(np.abs(mean(gaps)) / spreads))
    worst = target.positive if target.kind == "binary" else worst
    value, error = jackknife(metric, groups)
    gap, gap_error = jackknife(lambda kept: float(mean(gaps[:, worst], kept)), groups)
    if not np.isfinite(value + error):
        return None

    # Each target has two chances of a false alarm, and the worst class was picked from several.
    tail, freedom = ALPHA / (2 * len(cards)), degrees_of_freedom(groups, weights)
    noise = np.hypot(
        stdtrit(freedom, 1 - tail) * error, ndtri(1 - tail) * (card.estimate - card.low) / Z_95
    )
    # The level it was trained to is itself an estimate.
    trained_error = deviation(gaps[:, worst]) / np.sqrt(card.effective_rows or card.rows)
    gap_error = float(np.hypot(gap_error, trained_error))
    gap_noise = stdtrit(freedom, 1 - tail / max(2, 2 * target.width - 2)) * gap_error
    varies = len(values) - np.unique(values, return_counts=True)[1].max() >= MIN_EVENTS
    floor = 0.0 if target.is_categorical else -np.inf
    return TargetScore(
        name,
        card.metric,
        len(values),
        Estimate(card.estimate, card.low, card.high),
        Estimate.student(value, error, freedom).within(floor, 1.0) if varies else None,
        dropped=bool(
            varies and card.beats_baseline and card.estimate - value > max(noise, _SMALLEST_DROP)
        ),
        biased=bool(abs(gap) > max(gap_noise, _SMALLEST_BIAS * spreads[worst])),
        answer=target.labels[worst] if target.is_categorical else None,
        predicted=float(mean(predicted)[worst]),
        observed=float(mean(truth)[worst]),
    )
