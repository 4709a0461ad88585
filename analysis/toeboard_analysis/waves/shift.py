"""One test for every kind of question: did its mean move between the waves?

Within strata it is the Cochran-Mantel-Haenszel mean-score test, which for a yes/no question in
one stratum is the N-1 chi-square test.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from toeboard_core.parsing import Floats

Strata = NDArray[np.intp]

_SHUFFLES = 20_000
_AMPLE = 25
"""With this many expected departures from the commonest answer, the approximation holds."""
_GRID = 32


@dataclass(frozen=True)
class Shift:
    change: float
    low: float
    high: float
    effect: float
    """The change in standard deviations (Cohen's d)."""
    p: float


def shift(old: Floats, new: Floats, old_strata: Strata, new_strata: Strata) -> Shift | None:
    """New minus old, within strata; None when no stratum has answers from both waves."""
    count = max(old_strata.max(initial=0), new_strata.max(initial=0)) + 1
    n_old, mean_old, squares_old = _moments(old, old_strata, count)
    n_new, mean_new, squares_new = _moments(new, new_strata, count)
    n = np.maximum(n_old + n_new, 1)
    weights = n_old * n_new / n
    shared = weights > 0
    freedom = (n - 2)[shared].sum()
    if freedom < 1:
        return None
    gaps = mean_new - mean_old
    change = float(weights @ gaps / weights.sum())
    squares = squares_old + squares_new + weights * gaps**2
    spread = np.sqrt((squares_old + squares_new)[shared].sum() / freedom)
    if np.sqrt(squares[shared].sum()) <= 1e-9 * np.abs(mean_old).max():
        return Shift(0.0, 0.0, 0.0, 0.0, 1.0)
    # The larger of the variance if nothing changed and Welch's, which allows unequal spreads.
    shuffled = weights @ (squares / np.maximum(n - 1, 1))
    welch = weights**2 @ (
        squares_old / np.maximum(n_old * (n_old - 1), 1)
        + squares_new / np.maximum(n_new * (n_new - 1), 1)
    )
    error = np.sqrt(max(shuffled, welch)) / weights.sum()
    p = float(2 * stdtr(freedom, -abs(change) / error))
    if p < 0.05 and _is_sparse(np.concatenate([old, new]), weights.sum()):
        p = max(p, _shuffled_p(old, new, old_strata, new_strata, np.flatnonzero(shared)))
    reach = float(stdtrit(freedom, 0.975) * error)
    effect = change / (spread or np.sqrt(squares[shared].sum() / freedom))
    return Shift(change, change - reach, change + reach, float(effect), p)


def _moments(values: Floats, strata: Strata, count: int) -> tuple[Floats, Floats, Floats]:
    """Per stratum: rows, mean and sum of squared deviations."""
    rows = np.bincount(strata, minlength=count).astype(float)
    means = np.bincount(strata, values, count) / np.maximum(rows, 1)
    return rows, means, np.bincount(strata, (values - means[strata]) ** 2, count).astype(float)


def _is_sparse(values: Floats, weight: float) -> bool:
    commonest = np.unique(values, return_counts=True)[1].max()
    return bool(weight * (1 - commonest / len(values)) < _AMPLE)


def _shuffled_p(
    old: Floats, new: Floats, old_strata: Strata, new_strata: Strata, shared: Strata
) -> float:
    """How often dealing each stratum's answers to the waves at random moves the mean as far."""
    values = np.concatenate([old, new])
    if len(np.unique(values)) > _GRID:
        values = np.round((values - values.min()) / np.ptp(values) * _GRID)
    old, new = values[: len(old)], values[len(old) :]
    rng = np.random.default_rng(0)
    observed, dealt = 0.0, np.zeros(_SHUFFLES)
    for stratum in shared:
        after = new[new_strata == stratum]
        both = np.concatenate([old[old_strata == stratum], after])
        answers, counts = np.unique(both, return_counts=True)
        deviations = answers - both.mean()
        observed += (after - both.mean()).sum()
        dealt += rng.multivariate_hypergeometric(counts, len(after), _SHUFFLES) @ deviations
    return float(np.mean(np.abs(dealt) >= abs(observed) * (1 - 1e-9)))
