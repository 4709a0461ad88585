"""Standard errors and Wald tests of a regression's coefficients, for weighted or clustered rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse, special

from toeboard_core.arrays import Codes, Floats
from toeboard_stats.intervals import Estimate
from toeboard_stats.regression import Fit
from toeboard_stats.variance import sandwich_variance

MANY_CLUSTERS = 50
# With less, the plain sandwich is too small or too unsteady.
_AMPLE_FREEDOM, _AMPLE_ROWS_PER_PARAMETER = 10, 50

ErrorKind = Literal["model", "sandwich", "corrected sandwich", "jackknife"]


@dataclass(frozen=True)
class Coefficient:
    value: float
    error: float
    freedom: float
    kind: ErrorKind
    least_freedom: float = np.inf
    """Satterthwaite's, where `freedom` is the design's."""

    @property
    def estimate(self) -> Estimate:
        return Estimate.student(self.value, self.error, self.freedom)

    @property
    def z(self) -> float:
        return self.value / self.error

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.freedom, -abs(self.z)))

    @property
    def tail_p(self) -> float:
        """For corrections: far out in the tail, it matters how few clusters hold the evidence."""
        return float(2 * special.stdtr(min(self.freedom, self.least_freedom), -abs(self.z)))

    def per(self, unit: float) -> "Coefficient":
        """For a column that had been divided by `unit`."""
        return replace(self, value=self.value / unit, error=self.error / unit)


def wald_tests(
    fit: Fit, columns: Sequence[int], clusters: Codes, most_freedom: float = np.inf
) -> list[Coefficient]:
    """`clusters` are numbered from 0 without gaps. The error is of the first kind that applies:

    - model: the likelihood's own, for independent and unweighted logistic or ordinal rows;
    - jackknife: CR3, for few clusters (Bell and McCaffrey, 2002);
    - sandwich: CR1 and the design's degrees of freedom, as in R's `svyglm`, for ample data;
    - corrected sandwich: with HC2's correction for leverage, or HC3's for counts, since the rows
      with most leverage are also the most overdispersed.

    The jackknife and the corrected sandwich are never below the model's error, and take
    Satterthwaite's degrees of freedom, from each cluster's share of the information.
    """
    (rows, parameters), count = fit.x.shape, int(clusters.max()) + 1
    values = fit.coefficients[list(columns)].tolist()
    has_ample_rows = rows >= _AMPLE_ROWS_PER_PARAMETER * parameters and not fit.is_firth
    is_likelihood = fit.family == "logistic" or (fit.family == "ordinal" and has_ample_rows)
    if is_likelihood and count == rows and not np.ptp(fit.weights):
        plain = np.sqrt(fit.covariance.diagonal()[list(columns)]).tolist()
        return [Coefficient(*pair, np.inf, "model") for pair in zip(values, plain, strict=True)]

    information, scores = fit.weights * fit.variances, fit.weights * fit.residuals
    loadings = fit.x @ np.linalg.inv((fit.x.T * information) @ fit.x)
    wanted = loadings[:, list(columns)]
    members = sparse.csr_array((np.ones(rows), (clusters, np.arange(rows))))
    expected = members @ (np.square(wanted) * (fit.weights * information)[:, None])
    freedoms = expected.sum(axis=0) ** 2 / np.square(expected).sum(axis=0) - 1
    freedoms = np.clip(freedoms, 1, min(most_freedom, rows - parameters))
    kind: ErrorKind = "corrected sandwich"
    if count < min(MANY_CLUSTERS, rows):
        kind = "jackknife"
        changes = _leave_each_out(fit, clusters)[:, list(columns)]
        corrected = sandwich_variance(changes.T) * (count - 1) / count
    else:
        unexplained = np.maximum(1 - np.einsum("ij,ij->i", loadings, fit.x) * information, 0.01)
        power = 1 if fit.family == "poisson" else 0.5
        totals = members @ (wanted * (scores / unexplained**power)[:, None])
        corrected = sandwich_variance(totals.T, count)
    corrected = np.maximum(corrected, fit.dispersion * expected.sum(axis=0))
    steadiness = freedoms
    if fit.family in ("linear", "poisson"):
        # A few huge outcomes make the sandwich far too small wherever they happen to be absent.
        squares = fit.residuals**2 / fit.variances
        steadiness = freedoms * min(2 * squares.mean() ** 2 / (squares.var() or 1), 1) / 2
    is_ample = (steadiness >= _AMPLE_FREEDOM) & (has_ample_rows and kind != "jackknife")
    sandwich = sandwich_variance((members @ (wanted * scores[:, None])).T, count)
    errors = np.sqrt(np.maximum(np.where(is_ample, sandwich, corrected), 1e-200))
    return [
        Coefficient(value, error, max(count - parameters, freedom), "sandwich", freedom)
        if ample
        else Coefficient(value, error, freedom, kind)
        for value, error, freedom, ample in zip(
            values, errors.tolist(), freedoms.tolist(), is_ample, strict=True
        )
    ]


def departure_z(fit: Fit, line: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Roughly, the score test of adding each of `others` beside `line`, and their correlations.

    It allows for no other column and no clustering, so it only says which models are worth a fit.
    """
    information = fit.weights * fit.variances
    both = np.column_stack([line, others])
    both -= information @ both / information.sum()
    both /= np.sqrt(np.maximum(information @ np.square(both), 1e-12))
    correlations = (information * both[:, 0]) @ both[:, 1:]
    scores = (fit.weights * fit.residuals) @ both
    variances = fit.dispersion * np.maximum(1 - correlations**2, 0) + 1e-9
    return (scores[1:] - correlations * scores[0]) / np.sqrt(variances), correlations


def _leave_each_out(fit: Fit, clusters: Codes) -> Floats:
    """The change in the coefficients without each cluster, by one Newton step."""
    weighted = fit.x.T * (fit.weights * fit.variances)
    whole, scores = weighted @ fit.x, fit.weights * fit.residuals
    # The ridge keeps a column that only one cluster has from making the rest singular.
    whole += 1e-6 * np.diag(whole.diagonal())
    return np.array(
        [
            np.linalg.solve(whole - weighted[:, rows] @ fit.x[rows], scores[rows] @ fit.x[rows])
            for rows in (clusters == each for each in range(clusters.max() + 1))
        ]
    )
