"""Confirmatory factor analysis by maximum likelihood, with full information for missing answers.

semopy gives the same fit on complete rows, but has no wheel or SRMR, and with gaps in 70 items it
takes longer than a whole report may. The tests hold this to lavaan's results.
"""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import special

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.incomplete import (
    MOST_STEPS,
    TOLERANCE,
    IncompleteRows,
    Moments,
    NotConverged,
    log_determinant,
)
from toeboard_stats.psychometrics import first_loadings, is_invertible

_HALVINGS = 30
# Keeps a step finite where the likelihood is flat.
_DAMPING = 1e-10


@dataclass(frozen=True)
class Fit:
    """With no degrees of freedom any data fit exactly, so the indices are None."""

    chi2: float
    df: int
    p: float | None = None
    cfi: float | None = None
    tli: float | None = None
    rmsea: float | None = None
    rmsea_low: float | None = None
    rmsea_high: float | None = None
    """With `rmsea_low`, the 90% interval."""
    srmr: float | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """Standardised. Each factor is signed to rise with the score of its items."""

    loadings: Floats
    """Items by factors."""
    errors: Floats
    """The loadings' standard errors, for the fewest rows that answered any pair of items."""
    correlations: Floats
    residuals: Floats
    """Each item's unexplained share. A negative one is a Heywood case."""
    omega: Floats
    """McDonald's: the share of the variance of its items' sum that is due to each factor."""
    ave: Floats
    """The average variance extracted: each factor's mean squared loading."""
    fit: Fit

    @property
    def is_proper(self) -> bool:
        return bool((self.residuals > 0).all()) and is_invertible(self.correlations)


class _Structure:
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
        precision = np.linalg.inv(self.implied(parameters))
        weighted_a, weighted_b = precision @ a, precision @ b
        gradient = (weighted_a * (b - covariance @ weighted_b)).sum(axis=0)
        mixed = a.T @ weighted_b
        return gradient, (a.T @ weighted_a) * (b.T @ weighted_b) + mixed * mixed.T

    def loading_errors(self, parameters: Floats, information: Floats) -> Floats:
        """Standard errors of the standardised loadings, by the delta method."""
        (a, b), count = self._directions(parameters), len(self._items)
        variances = self.implied(parameters).diagonal()[self._items, None]
        through_variance = parameters[:count, None] * (a * b)[self._items] / variances
        jacobian = (np.eye(count, len(parameters)) - through_variance) / np.sqrt(variances)
        errors = np.zeros(self.pattern.shape)
        errors[self.pattern] = np.sqrt(
            (jacobian @ np.linalg.solve(information, jacobian.T)).diagonal()
        )
        return errors

    def discrepancy(self, parameters: Floats, covariance: Floats) -> float:
        implied = self.implied(parameters)
        with suppress(np.linalg.LinAlgError):
            return log_determinant(implied) + float(np.linalg.solve(implied, covariance).trace())
        return math.inf

    def improve(self, parameters: Floats, covariance: Floats) -> Floats:
        """One step of Fisher scoring, halved until it helps."""
        gradient, information = self.derivatives(parameters, covariance)
        information[np.diag_indices_from(information)] += _DAMPING
        step = np.linalg.solve(information, gradient)
        before = self.discrepancy(parameters, covariance)
        for halvings in range(_HALVINGS):
            moved: Floats = parameters - step / 2**halvings
            if self.discrepancy(moved, covariance) <= before + 1e-12:
                return moved
        raise NotConverged


def confirmatory_factor_analysis(values: Floats, keys: Floats) -> Solution | None:
    """None if the model is not identified on these rows, or does not converge.

    `keys` is items by factors: 1 where an item belongs to a factor, -1 if reversed, else 0.
    Every item must vary.
    """
    structure, spread = _Structure(keys != 0), np.nanstd(values, axis=0)
    if structure.df < 0:
        return None
    data = IncompleteRows(values / spread)
    try:
        least_deviance, observed = data.saturated()
        if not is_invertible(observed.covariance):
            return None
        deviance, parameters = _maximise(structure, data, observed)
    except (NotConverged, np.linalg.LinAlgError):
        return None
    information = structure.derivatives(parameters, observed.covariance)[1]
    if not is_invertible(information):
        return None

    implied = structure.implied(parameters)
    chi2, baseline = max(deviance - least_deviance, 0), data.independent() - least_deviance
    fit = _fit(chi2, structure.df, baseline, len(values), observed.covariance, implied)
    loadings, phi, residuals = structure.matrices(parameters)
    # A score adds up answers in their own units, not in standard deviations.
    weights = keys * spread[:, None]
    sums = (weights * loadings).sum(axis=0)
    signs = np.where(sums < 0, -1.0, 1.0)
    standardised = loadings * signs / np.sqrt(implied.diagonal())[:, None]
    answered = (~np.isnan(values)).astype(np.float64)
    return Solution(
        loadings=standardised,
        errors=structure.loading_errors(parameters, (answered.T @ answered).min() * information),
        correlations=phi * np.outer(signs, signs),
        residuals=residuals / implied.diagonal(),
        omega=np.square(sums) / (weights * (implied @ weights)).sum(axis=0),
        ave=np.square(standardised).sum(axis=0) / structure.pattern.sum(axis=0),
        fit=fit,
    )


def _maximise(structure: _Structure, data: IncompleteRows, start: Moments) -> tuple[float, Floats]:
    """The deviance and the parameters, by generalised EM."""
    parameters, mean, last = structure.start(start.covariance), start.mean, math.inf
    for _ in range(MOST_STEPS):
        deviance, filled = data.expect(Moments(mean, structure.implied(parameters)))
        if last - deviance < TOLERANCE:
            return deviance, parameters
        last, mean = deviance, filled.mean
        parameters = structure.improve(parameters, filled.covariance)
    raise NotConverged


def _fit(
    chi2: float, df: int, baseline: float, rows: int, observed: Floats, implied: Floats
) -> Fit:
    if not df:
        return Fit(0.0, 0)
    lower = np.tril_indices(len(observed))
    baseline_df = len(lower[0]) - len(observed)
    residuals = (observed - implied) / np.sqrt(np.outer(observed.diagonal(), observed.diagonal()))
    misfit, baseline_misfit = max(chi2 - df, 0), baseline - baseline_df
    # Where the items are not correlated at all, there is nothing for a model to improve on.
    is_correlated, ratio = baseline_misfit > 0, baseline / baseline_df

    def rmsea_bound(level: float) -> float:
        reachable = special.chdtr(df, chi2) > level
        return math.sqrt(special.chndtrinc(chi2, df, level) / (df * rows)) if reachable else 0.0

    return Fit(
        chi2=chi2,
        df=df,
        p=float(special.chdtrc(df, chi2)),
        cfi=1 - misfit / max(misfit, baseline_misfit) if is_correlated else None,
        tli=(ratio - chi2 / df) / (ratio - 1) if is_correlated else None,
        rmsea=math.sqrt(misfit / (df * rows)),
        rmsea_low=rmsea_bound(0.95),
        rmsea_high=rmsea_bound(0.05),
        srmr=math.sqrt(np.square(residuals[lower]).mean()),
    )
