"""Forward selection on a covariance matrix, and the imputation that is built on it."""

from collections.abc import Callable, Sequence

import numpy as np

from toeboard_core.arrays import Floats

_FLAT = 1e-6


def partial_covariance(x: Floats, given: Floats) -> Floats:
    """Of the columns of `x`, once those of `given`, with an intercept among them, are removed."""
    residuals = x - given @ (np.linalg.pinv(given.T @ given) @ (given.T @ x))
    covariance: Floats = residuals.T @ residuals / len(x)
    return covariance


def forward_selection(
    covariance: Floats, response: int, rows: int, most: int, barred: Sequence[int] = ()
) -> list[int]:
    """The columns that predict `response`, best first.

    One enters while its t² is above both Schwarz's log n and the 2 log p that noise would reach.
    """
    threshold = max(np.log(rows), 2 * np.log(len(covariance)))
    left, shared = covariance.diagonal().copy(), covariance[response].copy()
    is_open = np.ones(len(left), dtype=bool)
    is_open[[response, *barred]] = False
    chosen: list[int] = []
    basis = np.empty((0, len(left)))
    while len(chosen) < most and left[response] > _FLAT:
        gains = np.where(is_open & (left > _FLAT), shared**2 / np.maximum(left, _FLAT), 0)
        best = int(gains.argmax())
        if rows * gains[best] <= threshold * max(left[response] - gains[best], 0):
            break
        direction = (covariance[best] - basis[:, best] @ basis) / np.sqrt(left[best])
        left, shared = left - direction**2, shared - direction[response] * direction
        basis = np.vstack([basis, direction])
        chosen.append(best)
    return chosen


def impute(x: Floats, predictors: Callable[[int], list[int]]) -> Floats:
    """Fills each gap in centred columns by regression on that column's `predictors`.

    No outcome is used, so the filled values add no evidence of their own (Little, 1992).
    """
    is_missing, centred = np.isnan(x), np.nan_to_num(x)
    filled = centred.copy(order="F")
    for column in np.flatnonzero(is_missing.any(axis=0)).tolist():
        gaps, seen = is_missing[:, column], centred[~is_missing[:, column], column]
        others = np.column_stack([np.ones(len(x)), centred[:, predictors(column)]])
        slopes = np.linalg.lstsq(others[~gaps], seen)[0]
        filled[gaps, column] = np.clip(others[gaps] @ slopes, seen.min(), seen.max())
    return filled


def added_f(given: Floats, candidates: Floats, y: Floats, weights: Floats) -> Floats:
    """The F-to-enter of each candidate column, in a weighted linear regression on `given`."""
    root = np.sqrt(weights)[:, None]
    x, both = given * root, np.column_stack([candidates, y]) * root
    rest = both - x @ np.linalg.solve(x.T @ x, x.T @ both)
    squares = np.maximum(np.square(rest).sum(axis=0), 1e-9)
    explained = np.square(rest[:, -1] @ rest[:, :-1]) / squares[:-1] / squares[-1]
    return np.asarray((len(y) - x.shape[1] - 1) * explained / np.maximum(1 - explained, 1e-12))
