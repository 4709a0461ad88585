"""Permutation importance (Breiman, 2001).

scikit-learn's permutes one column at a time, within the scored rows, and returns one score. We
also need columns that move together, answers from other clusters, and each row's own loss.
"""

from collections.abc import Callable, Sequence

import numpy as np

from toeboard_core.arrays import Floats


def permutation_importance(
    loss: Callable[[Floats], Floats],
    values: Floats,
    permuted: Sequence[Floats],
    groups: Sequence[Sequence[int]] | None = None,
) -> Floats:
    """For each group of columns, the mean rise in `loss` when they are taken from `permuted`.

    Each of `permuted` is one repeat, shaped like `values`. By default each column is a group.
    The result has a first axis for the groups, and then those of the loss.
    """
    if groups is None:
        groups = [[column] for column in range(values.shape[1])]
    losses = []
    for columns in groups:
        is_moved = np.isin(np.arange(values.shape[1]), columns)
        losses.append([loss(np.where(is_moved, other, values)) for other in permuted])
    return np.asarray((np.array(losses) - loss(values)).mean(axis=1))
