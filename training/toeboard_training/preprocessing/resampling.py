"""SMOTE for one categorical target, with the shift in class shares undone."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from toeboard_core.arrays import Floats, Rows
from toeboard_stats.weights import or_ones
from toeboard_training.data import TrainingData, answered_means

_NEIGHBOURS = 5
# A class this large is not short of examples, and finding its neighbours takes quadratic time.
_ENOUGH_ROWS = 2000


def oversample(
    data: TrainingData, target: int, seed: int, *, balanced: bool = False
) -> tuple[Floats, Floats, Floats]:
    """Answers, outcomes and weights of the rows that answer `target`, and of synthetic ones.

    The weights give each class its real total again, so probabilities stay calibrated. A
    synthetic row takes the sampling weight of the real one nearest to it.
    `balanced` is plain SMOTE: every class grows to the size of the largest, and stays so.
    """
    answered = ~np.isnan(data.outcomes[:, target])
    answers, classes = data.answers[answered], data.outcomes[answered, target].astype(np.intp)
    weights = or_ones(data.weights_of(answered), len(classes))
    counts, totals = np.bincount(classes), np.bincount(classes, weights)
    goal = min(counts.max(initial=0), len(classes) if balanced else _ENOUGH_ROWS)
    short = np.flatnonzero((counts > 1) & (counts < goal))
    if len(short):
        neighbours = min(_NEIGHBOURS, counts[short].min() - 1)
        wanted = dict.fromkeys(short.tolist(), int(goal))
        new_answers, new_classes = _synthesise(data, answers, classes, wanted, neighbours, seed)
        new_weights = np.ones(len(new_classes))
        if data.weights is not None:
            new_weights = weights[_nearest(new_answers, new_classes, answers, classes)]
        weights = np.r_[weights, new_weights]
        answers, classes = np.vstack([answers, new_answers]), np.r_[classes, new_classes]
    restored = weights * totals[classes] / np.bincount(classes, weights)[classes]
    return answers, classes.astype(np.float64), weights if balanced else restored


def _nearest(new: Floats, new_classes: Rows, real: Floats, classes: Rows) -> Rows:
    """For each synthetic row, the real row of its class that it is most like."""
    centre = answered_means(real)
    spread = np.sqrt(answered_means((real - centre) ** 2))
    new, real = (
        np.nan_to_num(rows - centre) / np.where(spread > 0, spread, 1) for rows in (new, real)
    )
    nearest = np.empty(len(new), dtype=np.intp)
    for level in np.unique(new_classes):
        own, members = new_classes == level, np.flatnonzero(classes == level)
        nearest[own] = members[pairwise_distances_argmin(new[own], real[members])]
    return nearest


def _synthesise(
    data: TrainingData,
    answers: Floats,
    classes: Rows,
    wanted: dict[int, int],
    neighbours: int,
    seed: int,
) -> tuple[Floats, Rows]:
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    kinds = np.array([feature.kind for feature in data.features])
    unordered = np.isin(kinds, ("binary", "nominal"))
    filled = np.where(np.isnan(answers), np.where(unordered, -1, answered_means(answers)), answers)
    spread = filled.std(axis=0)
    spread[unordered | (spread == 0)] = 1

    common = {"sampling_strategy": wanted, "k_neighbors": neighbours, "random_state": seed}
    if unordered.all():
        smote = SMOTEN(**common)
    elif unordered.any():
        smote = SMOTENC(np.flatnonzero(unordered).tolist(), **common)
    else:
        smote = SMOTE(**common)
    all_answers, all_classes = smote.fit_resample(filled / spread, classes)

    new = all_answers[len(answers) :].astype(np.float64) * spread
    # Off the answer grid, a tree would tell synthetic rows from real ones.
    new = np.where(kinds == "numeric", new, new.round())
    return np.where(unordered & (new < 0), np.nan, new), all_classes[len(answers) :]
