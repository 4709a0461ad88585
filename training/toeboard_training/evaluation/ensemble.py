"""Weights a target's trials, shrunk towards an equal share for each portfolio strategy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from toeboard_core.arrays import Floats

# Each member is shrunk on its own; their average has less noise and can bear a little more.
_TOTAL_WEIGHT, _TOTAL_SPREAD = 1.07, 0.08
# How far one weight may stray from equal, and the log odds of each spread before any data.
_SPREADS, _SPREAD_LOG_ODDS = (0.05, 0.3, 1.0), (0.0, -5.0, -8.0)
_SEARCHED_MEMBERS = 4
_NEGLIGIBLE_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Candidates:
    """One target's out-of-fold results."""

    deviations: Floats
    """Trials by rows by the target's columns."""
    truth: Floats
    """Less the baseline, like the deviations."""
    errors: Floats
    """Squared, trials by rows."""
    from_portfolio: NDArray[np.bool_]


def fit_weights(candidates: Candidates, counts: Floats) -> Floats:
    """A weight per trial, from the rows counted as often as `counts` says.

    This makes every choice that depends on the trials' results, so that repeating it inside a
    resample corrects the score for all of them.
    """
    searched = np.flatnonzero(~candidates.from_portfolio)
    best = searched[np.argsort(candidates.errors[searched] @ counts)[:_SEARCHED_MEMBERS]]
    members = np.r_[np.flatnonzero(candidates.from_portfolio), best]
    prior = candidates.from_portfolio[members] * _TOTAL_WEIGHT / candidates.from_portfolio.sum()

    rows = np.flatnonzero(counts)
    root = np.sqrt(counts[rows])[:, None]
    x = (candidates.deviations[np.ix_(members, rows)] * root).reshape(len(members), -1)
    y = (candidates.truth[rows] * root).ravel()
    # Probabilities sum to one, so a row has one free number fewer than it has classes.
    freedom = counts.sum() * max(candidates.truth.shape[1] - 1, 1)
    noise = max(min((candidates.errors[members] @ counts).min(), y @ y) / freedom, 1e-12)
    found = _shrunk_least_squares(x @ x.T / noise, x @ y / noise, prior)

    kept = found >= min(_NEGLIGIBLE_WEIGHT, found.max())
    weights = np.zeros(len(candidates.deviations))
    weights[members[kept]] = found[kept] * found.sum() / max(found[kept].sum(), 1e-12)
    return weights


def _shrunk_least_squares(gram: Floats, moments: Floats, prior: Floats) -> Floats:
    """The likeliest non-negative weights, under the spread that the evidence favours."""
    spreads = np.array(_SPREADS)[:, None, None]
    covariances = spreads**2 * np.eye(len(prior)) + _TOTAL_SPREAD**2 * np.outer(prior, prior)
    precisions = np.linalg.inv(covariances) + gram
    pull = moments - gram @ prior
    shifts = np.linalg.solve(precisions, pull[:, None])[..., 0]
    evidence = (shifts @ pull - np.linalg.slogdet(covariances @ precisions)[1]) / 2
    chosen = (evidence + _SPREAD_LOG_ODDS).argmax()
    root = np.linalg.cholesky(precisions[chosen]).T
    weights: Floats = nnls(root, root @ (prior + shifts[chosen]), maxiter=1000)[0]
    return weights
