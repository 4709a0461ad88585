"""The covariance matrix that a factor model implies, and its derivatives."""

import math
from contextlib import suppress

import numpy as np
from scipy import linalg

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.incomplete import NotConverged, invert
from toeboard_stats.psychometrics import first_loadings

_HALVINGS = 30
# Keeps a step finite where the likelihood is flat.
_DAMPING = 1e-10


class FactorStructure:
    """Sigma = Lambda Phi Lambda' + Theta, with factors of unit variance.

    The parameters are the free loadings, the factors' correlations and the residual variances.
    """

    def __init__(self, pattern: Mask) -> None:
        self.pattern = pattern
        self._items, self._factors = np.nonzero(pattern)
        self._pairs = np.triu_indices(pattern.shape[1], 1)
        self._ends = np.cumsum([len(self._items), len(self._pairs[0])])
        items = len(pattern)
        self.df = items * (items + 1) // 2 - int(self._ends[-1]) - items

    def matrices(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        free, pairs, residuals = np.split(parameters, self._ends)
        loadings, phi = np.zeros(self.pattern.shape), np.eye(self.pattern.shape[1])
        loadings[self.pattern] = free
        phi[self._pairs] = phi[self._pairs[::-1]] = pairs
        return loadings, phi, residuals

    def implied(self, parameters: Floats) -> Floats:
        loadings, phi, residuals = self.matrices(parameters)
        return loadings @ phi @ loadings.T + np.diag(residuals)

    def start(self, covariance: Floats) -> Floats:
        """From each factor's first principal component."""
        loadings = np.zeros(self.pattern.shape)
        for factor, own in enumerate(self.pattern.T):
            loadings[own, factor] = 0.8 * first_loadings(covariance[np.ix_(own, own)])
        loadings /= self.pattern.sum(axis=1, keepdims=True)
        shared = loadings.T @ covariance @ loadings
        phi = shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()))
        residuals = 1 - np.square(loadings).sum(axis=1)
        return np.concatenate([loadings[self.pattern], phi[self._pairs], residuals])

    def _directions(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Sigma's derivative by any one parameter is a b' + b a'. These have a column for each."""
        loadings, phi, _ = self.matrices(parameters)
        unit, (first, second) = np.eye(len(loadings)), self._pairs
        a = np.hstack([unit[:, self._items], loadings[:, first], unit])
        b = np.hstack([(loadings @ phi)[:, self._factors], loadings[:, second], unit / 2])
        return a, b

    def derivatives(self, parameters: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """Half of the discrepancy's gradient, and one row's expected information."""
        a, b = self._directions(parameters)
        precision = invert(self.implied(parameters))[1]
        weighted_a, weighted_b = precision @ a, precision @ b
        gradient = (weighted_a * (b - covariance @ weighted_b)).sum(axis=0)
        mixed = a.T @ weighted_b
        return gradient, (a.T @ weighted_a) * (b.T @ weighted_b) + mixed * mixed.T

    def scores(self, parameters: Floats, centred: Floats) -> Floats:
        """Each row's derivatives of its log-likelihood, but for a constant in each column."""
        a, b = self._directions(parameters)
        weighted = np.linalg.solve(self.implied(parameters), centred.T).T
        return np.asarray((weighted @ a) * (weighted @ b))

    def loading_errors(self, parameters: Floats, covariance: Floats) -> Floats:
        """Of the standardised loadings, by the delta method from the parameters' covariance."""
        (a, b), count = self._directions(parameters), len(self._items)
        variances = self.implied(parameters).diagonal()[self._items, None]
        through_variance = parameters[:count, None] * (a * b)[self._items] / variances
        jacobian = (np.eye(count, len(parameters)) - through_variance) / np.sqrt(variances)
        errors = np.zeros(self.pattern.shape)
        errors[self.pattern] = np.sqrt((jacobian @ covariance * jacobian).sum(axis=1))
        return errors

    def discrepancy(self, parameters: Floats, covariance: Floats) -> float:
        with suppress(np.linalg.LinAlgError):
            log_determinant, precision = invert(self.implied(parameters))
            return log_determinant + float(np.vdot(precision, covariance))
        return math.inf

    def improve(self, parameters: Floats, covariance: Floats) -> Floats:
        """One step of Fisher scoring, halved until it helps."""
        gradient, information = self.derivatives(parameters, covariance)
        information[np.diag_indices_from(information)] += _DAMPING
        step = linalg.cho_solve(linalg.cho_factor(information), gradient)
        before = self.discrepancy(parameters, covariance)
        for halvings in range(_HALVINGS):
            moved: Floats = parameters - step / 2**halvings
            if self.discrepancy(moved, covariance) <= before + 1e-12:
                return moved
        raise NotConverged
