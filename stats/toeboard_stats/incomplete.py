"""The multivariate normal likelihood of rows with missing answers, and its maximum by EM."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from toeboard_core.arrays import Floats
from toeboard_stats.weights import or_ones

TOLERANCE, MOST_STEPS = 1e-5, 150
"""Iteration ends when a step lowers the deviance by less than this, or fails after so many."""


class NotConverged(ArithmeticError):
    """The likelihood has no maximum within reach."""


@dataclass(frozen=True, eq=False)
class Moments:
    mean: Floats
    covariance: Floats


class IncompleteRows:
    def __init__(self, values: Floats, weights: Floats | None = None) -> None:
        """With `weights`, which have a mean of 1, the likelihood is a pseudo-likelihood."""
        self._values, self._absent = values, np.isnan(values)
        self._weights = or_ones(weights, len(values))
        gaps = self._absent.sum(axis=1)
        # Rows that lack equally many answers are solved in one batch, each pattern once.
        self._batches = []
        for count in np.unique(gaps[gaps > 0]):
            rows = np.flatnonzero(gaps == count)
            columns = np.nonzero(self._absent[rows])[1].reshape(len(rows), count)
            patterns, pattern = np.unique(columns, axis=0, return_inverse=True)
            self._batches.append((rows[:, None], columns, patterns, pattern))

    def expect(self, given: Moments) -> tuple[float, Moments]:
        """The E-step: the deviance of `given`, and the moments with the gaps filled under it.

        The deviance is -2 log-likelihood, less its constant.
        """
        rows, width = self._values.shape
        log_determinant, precision = invert(given.covariance)
        deviance = rows * log_determinant
        centred = np.where(self._absent, 0, self._values - given.mean)
        unexplained = np.zeros(width * width)
        for at, columns, patterns, pattern in self._batches:
            down, across = patterns[:, :, None], patterns[:, None, :]
            conditional = np.linalg.inv(precision[down, across])
            counts = np.bincount(pattern, self._weights[at[:, 0]])
            pulls = np.take_along_axis(centred[at[:, 0]] @ precision, columns, axis=1)
            centred[at, columns] = -np.einsum("rij,rj->ri", conditional[pattern], pulls)
            deviance -= counts @ np.linalg.slogdet(conditional)[1]
            totals = (conditional * counts[:, None, None]).ravel()
            unexplained += np.bincount((down * width + across).ravel(), totals, width * width)
        products, shift = (centred.T * self._weights) @ centred, self._weights @ centred / rows
        covariance = (products + unexplained.reshape(width, width)) / rows - np.outer(shift, shift)
        deviance += np.vdot(precision, products)
        return float(deviance), Moments(given.mean + shift, covariance)

    def saturated(self) -> tuple[float, Moments]:
        """The lowest deviance that any means and covariances reach, and those moments."""
        variances = np.nanvar(self._values, axis=0)
        moments, last = Moments(np.nanmean(self._values, axis=0), np.diag(variances)), np.inf
        for _ in range(MOST_STEPS):
            deviance, moments = self.expect(moments)
            if last - deviance < TOLERANCE:
                return deviance, moments
            last = deviance
        raise NotConverged

    def independent(self) -> float:
        """The lowest deviance that uncorrelated columns reach."""
        given, values = ~self._absent * self._weights[:, None], np.nan_to_num(self._values)
        centred = values - np.average(values, axis=0, weights=given)
        variances = np.average(np.square(centred), axis=0, weights=given)
        return float(given.sum(axis=0) @ (np.log(variances) + 1))

    def completed(self, given: Moments) -> Floats:
        """Centred, with a seeded draw in each gap from its distribution given the row's answers."""
        precision, rng = np.linalg.inv(given.covariance), np.random.default_rng(0)
        centred = np.where(self._absent, 0, self._values - given.mean)
        for at, columns, patterns, pattern in self._batches:
            conditional = np.linalg.inv(precision[patterns[:, :, None], patterns[:, None, :]])
            pulls = np.take_along_axis(centred[at[:, 0]] @ precision, columns, axis=1)
            root, noise = np.linalg.cholesky(conditional), rng.normal(size=columns.shape)
            centred[at, columns] = np.einsum("rij,rj->ri", root[pattern], noise)
            centred[at, columns] -= np.einsum("rij,rj->ri", conditional[pattern], pulls)
        return centred


def invert(covariance: Floats) -> tuple[float, Floats]:
    """The log determinant and the inverse. Raises `LinAlgError` unless it is positive definite."""
    factor = np.linalg.cholesky(covariance)
    root = lapack.dtrtri(factor, lower=True)[0]
    return float(2 * np.log(factor.diagonal()).sum()), root.T @ root
