"""Weights the scorers by how well they did on rows that they had not seen (Wolpert, 1992)."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from toeboard_core.arrays import Floats, Singles

_PENALTY = 5.0
"""On the weights of standardised scores."""
# A dozen weights need no more.
_MOST_CELLS = 500_000


def fit_stack(scores: Singles, truth: Floats, weights: Floats) -> tuple[Floats, float]:
    """A weight for each scorer, the same for every class, and an intercept."""
    most = _MOST_CELLS // truth.shape[1]
    rows = np.random.default_rng(0).permutation(len(truth))[:most]
    fit = _conditional_logit if truth.shape[1] > 1 else _least_squares
    return fit(scores[rows].astype(np.float64), truth[rows], weights[rows])


def _conditional_logit(scores: Floats, truth: Floats, weights: Floats) -> tuple[Floats, float]:
    """McFadden's. With no evidence it keeps to the last scorer, the classes' shares."""
    centred = (scores - scores.mean(axis=1, keepdims=True)).reshape(truth.size, -1)
    spread = centred.std(axis=0).clip(1e-4)
    standard, prior = centred / spread, np.append(np.zeros(len(spread) - 1), spread[-1])
    column = weights[:, None]

    def loss(mixture: Floats) -> tuple[float, Floats]:
        logs = log_softmax((standard @ mixture).reshape(truth.shape), axis=1)
        away = mixture - prior
        gradient = (column * (np.exp(logs) - truth)).ravel() @ standard + _PENALTY * away
        return _PENALTY * away @ away / 2 - (column * truth * logs).sum(), gradient

    return minimize(loss, prior, jac=True, method="L-BFGS-B", tol=1e-7).x / spread, 0.0


def _least_squares(scores: Floats, truth: Floats, weights: Floats) -> tuple[Floats, float]:
    """The last scorer is left out: a fold's mean only moves against the rows that it leaves out."""
    inputs, outcomes = scores[:, 0, :-1], truth[:, 0]
    centre, mean = np.average(inputs, 0, weights), np.average(outcomes, 0, weights)
    spread = inputs.std(axis=0).clip(1e-12)
    standard = (inputs - centre) / spread
    gram = standard.T * weights @ standard + _PENALTY * np.eye(len(spread))
    mixture = np.linalg.solve(gram, standard.T @ (weights * (outcomes - mean))) / spread
    return np.append(mixture, 0), float(mean - centre @ mixture)
