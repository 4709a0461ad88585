"""Paired tests on held-out squared errors, which decide where the search spends its time."""

from collections.abc import Sequence

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_stats.intervals import mean_among
from toeboard_stats.metrics import squared_errors
from toeboard_training.evaluation.cross_validation import CrossValidation, Evaluation
from toeboard_training.evaluation.scoring import Ensembles

# Shares of the error. Two nearly equal predictions can differ significantly, and to no use.
_USEFUL_GAIN, _USEFUL_CURVATURE = 0.002, 0.03
# However small the error already is, a gain counts only if it adds this much to the skill.
_USEFUL_SKILL = 0.0005
_LINEAR_FAMILIES = ("linear", "text")


def ensemble_improved(validation: CrossValidation, before: Ensembles, after: Ensembles) -> bool:
    """Whether any target's ensemble is clearly better than it was."""
    for target in range(len(validation.data.targets)):
        counts = validation.scored_weights(target)
        old, new = (each.chooser(target)(counts) for each in (before, after))
        if _is_better(validation, target, new, old, _USEFUL_GAIN):
            return True
    return False


def is_nonlinear(validation: CrossValidation, trials: Sequence[Evaluation]) -> bool:
    """Whether, for any target, another model clearly beats the baseline and every linear one."""
    linear = [trial for trial in trials if trial.strategy.family in _LINEAR_FAMILIES]
    others = [trial for trial in trials if trial.strategy.family not in _LINEAR_FAMILIES]
    for target, span in enumerate(validation.data.spans if linear else ()):
        rows = validation.scored_rows(target)
        lines, curves = ([t.deviations[rows, span] for t in part] for part in (linear, others))
        lines.append(np.zeros_like(lines[0]))
        for curve in curves:
            if all(_is_better(validation, target, curve, one, _USEFUL_CURVATURE) for one in lines):
                return True
    return False


def _is_better(
    validation: CrossValidation, target: int, new: Floats, old: Floats, margin: float
) -> bool:
    """The error falls by this share, and by at least a third of it in a 95% interval."""
    data, rows = validation.data, validation.scored_rows(target)
    truth, weights = data.truth[rows, data.spans[target]], data.weights_of(rows)
    after, before = (
        squared_errors(truth, validation.predictions(target, rows, each)) for each in (new, old)
    )
    baseline = squared_errors(truth, validation.reference(target))
    useful = np.average([margin * before, _USEFUL_SKILL * baseline], 1, weights).max()
    gain = mean_among(before - after, data.clusters[rows], weights)
    return bool(gain.value >= useful and gain.low > useful / 3)
