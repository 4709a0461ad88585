"""Whether a challenger should replace the champion."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Variable
from toeboard_core.errors import DataError
from toeboard_core.inference.stored_model import StoredModel
from toeboard_registry.gain import Gain, mean_gain, squared_errors
from toeboard_registry.rescoring import Rescored
from toeboard_stats.weights import effective_size, or_ones
from toeboard_validation.dataset import Dataset

MIN_ROWS = 30
MIN_EVENTS = 5
"""Rows outside the commonest answer: without any, always predicting that answer would win."""
MARGIN = 0.02
"""The non-inferiority margin: the loss of skill that "no worse" must rule out."""
_UNSURE = (
    "Which of these rows the champion was fitted on cannot be told, so no scores are compared. "
    "To compare them, train on the champion's file followed by the new one."
)


@dataclass(frozen=True)
class Decision:
    promote: bool
    reason: str
    against: str | None = None
    gain: Gain | None = None
    targets: dict[str, Gain] = field(default_factory=dict)


def compare_with_champion(
    challenger: StoredModel,
    dataset: Dataset,
    held_out: Mapping[str, Floats],
    champion: Rescored,
    against: str,
) -> Decision:
    """A paired non-inferiority test of squared error, on rows that neither model was fitted on.

    With too few of those, rows that the champion may have been fitted on are used too. They can
    only favour it, so a win on them counts and a loss is not reported.
    """
    is_held_out = champion.fair.sum() >= MIN_ROWS or not champion.unsure.any()
    if not is_held_out:
        champion = replace(champion, unsure=np.zeros_like(champion.unsure))
    reductions, obstacles = {}, []
    for name, card in champion.model.manifest.targets.items():
        try:
            reductions[name] = _error_reduction(name, challenger, dataset, held_out, champion)
        except DataError as obstacle:
            obstacles.append(obstacle)
            # Nothing is lost with a target that the champion cannot predict anyway.
            if card.beats_baseline:
                return undecided(against, obstacle)
    if not reductions:
        return undecided(against, obstacles[0])
    clusters, weights = dataset.design.clusters, dataset.design.weights
    gain = mean_gain(list(reductions.values()), clusters, weights)
    targets = {name: mean_gain([own], clusters, weights) for name, own in reductions.items()}
    harmed = [name for name, own in targets.items() if own.high < 0 and own.estimate < -MARGIN]
    promote = not harmed and gain.estimate >= 0 and gain.low > -MARGIN
    if not (promote or is_held_out):
        return Decision(False, f"It cannot be shown to be as good as {against}. {_UNSURE}", against)
    quoted = gain
    if promote:
        verdict = f"is {'better' if gain.low > 0 else 'no worse'} than {against}"
    elif gain.high < 0:
        verdict = f"is worse than {against}"
    elif harmed:
        verdict = f'is worse than {against} at "{harmed[0]}"'
        quoted = targets[harmed[0]]
    else:
        verdict = f"cannot be shown to be as good as {against}"
    rows = (
        "that neither was fitted on" if is_held_out else "that can only have favoured the champion"
    )
    measure = "gain in skill" if weights is None else "weighted gain in skill"
    reason = f"It {verdict}: on {quoted.rows:,} rows {rows}, its {measure} is {quoted}."
    return Decision(promote, reason, against, gain, targets)


def undecided(against: str, obstacle: object) -> Decision:
    reason = f"It cannot be compared with {against}: {str(obstacle).rstrip('.')}."
    return Decision(False, reason, against)


def _error_reduction(
    name: str,
    challenger: StoredModel,
    dataset: Dataset,
    held_out: Mapping[str, Floats],
    champion: Rescored,
) -> Floats:
    """Per row, as a share of the baseline's error; NaN on rows that are no fair test."""
    if name not in challenger.manifest.targets:
        raise DataError(f'it does not predict "{name}"')
    if name not in champion.dataset.values:
        raise DataError(f'this data lacks the columns that made the champion\'s "{name}"')
    truth, old_truth = dataset.values[name].to_numpy(), champion.dataset.values[name].to_numpy()
    target = challenger.codebook.variables[name]
    if not _same_outcome(target, truth, champion.model.codebook.variables[name], old_truth):
        raise DataError(f'the two codebooks define "{name}" differently')
    saved = squared_errors(old_truth, champion.scores[name]) - squared_errors(truth, held_out[name])
    rows = champion.fair & ~np.isnan(saved)
    if rows.sum() < MIN_ROWS:
        raise DataError(_why_too_few_rows(int(rows.sum()), champion))
    weights = or_ones(dataset.design.weights, len(rows))[rows]
    if (effective := effective_size(weights)) < MIN_ROWS:
        raise DataError(
            f"the {rows.sum():,} rows that are new to both are worth {int(effective)} of equal "
            f"weight, and {MIN_ROWS} are needed"
        )
    if rows.sum() - np.unique(truth[rows], return_counts=True)[1].max() < MIN_EVENTS:
        raise DataError(f'"{name}" hardly varies in the {rows.sum():,} rows that are new to both')
    if len(np.unique(dataset.design.clusters[rows])) < 2:
        raise DataError("the rows that are new to both come from a single group")
    baseline = np.array([challenger.manifest.targets[name].baseline])
    reference = np.average(squared_errors(truth[rows], baseline), weights=weights)
    return np.where(rows, saved / reference, np.nan)


def _same_outcome(new: Variable, truth: Floats, old: Variable, old_truth: Floats) -> bool:
    """Levels may be renamed, reordered or added, but not merged, split or cut elsewhere."""
    both = ~np.isnan(truth + old_truth)
    if not (new.is_categorical and old.is_categorical):
        return new.kind == old.kind and np.allclose(truth[both], old_truth[both])
    pairs = np.unique(truth[both] * old.width + old_truth[both])
    return len(pairs) == len(np.unique(truth[both])) == len(np.unique(old_truth[both]))


def _why_too_few_rows(rows: int, champion: Rescored) -> str:
    if champion.unreadable.sum() > champion.seen.sum():
        count = champion.unreadable.sum()
        return f"{count:,} rows hold answers that the champion's codebook does not know"
    if champion.seen.all():
        return "the champion was fitted on these same rows, so none is a fair test"
    return f"only {rows} rows are new to both models, and {MIN_ROWS} are needed"
