"""Selective classification: which predictions are confident enough to be taken unseen."""

import numpy as np
from scipy.special import ndtri

from toeboard_core.arrays import Floats, Mask, Rows

_Z = float(ndtri(0.9))
_SURE, _ODDS = 0.75, 20


def confidence_threshold(
    confidence: Floats, is_right: Mask, precision: float, weights: Floats, copies: Floats
) -> float | None:
    """The lowest from which a one-sided 90% score test shows that `precision` are right.

    The plain share would flatter the threshold that was picked for reaching it. `copies` counts
    the rows that repeat each row, itself included; together they are the evidence of one.
    """
    order = np.argsort(-confidence, kind="stable")
    confidence, is_right, weights = confidence[order], is_right[order], weights[order]
    # Yates's correction: without it, 15 right of 15 would pass, where the exact test needs 22.
    surplus = (weights * (is_right - precision)).cumsum() - (weights * copies[order]).mean() / 2
    variance = precision * (1 - precision) * (weights**2 * copies[order]).cumsum()
    ends_a_tie = np.append(confidence[1:] < confidence[:-1], True)
    passing = np.flatnonzero(ends_a_tie & (surplus > _Z * np.sqrt(variance)))
    return float(confidence[passing[-1]]) if len(passing) else None


def probably_mislabelled(held_out: Floats, labels: Rows, shares: Floats) -> Mask:
    """Rows where another class is far likelier, and their own is less likely than usual.

    Without the second test, most rows of a rare class would be listed.
    """
    own, best = held_out[np.arange(len(labels)), labels], held_out.max(axis=1)
    return np.asarray((best >= _SURE) & (best >= _ODDS * own) & (own <= shares[labels] / 4))
