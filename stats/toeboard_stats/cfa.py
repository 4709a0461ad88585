"""Confirmatory factor analysis by maximum likelihood, with full information for missing answers.

semopy gives the same fit on complete rows, but has no wheel or SRMR, and with gaps in 70 items it
takes longer than a whole report may. The tests hold this to lavaan's results.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_stats.factor_structure import FactorStructure
from toeboard_stats.fit_indices import (
    ChiSquare,
    Fit,
    baseline_scaling,
    fit_indices,
    moment_variance,
)
from toeboard_stats.incomplete import (
    MOST_STEPS,
    TOLERANCE,
    IncompleteRows,
    Moments,
    NotConverged,
    invert,
)
from toeboard_stats.psychometrics import is_invertible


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


def confirmatory_factor_analysis(
    values: Floats, keys: Floats, weights: Floats | None = None
) -> Solution | None:
    """None if the model is not identified on these rows, or does not converge.

    `keys` is items by factors: 1 where an item belongs to a factor, -1 if reversed, else 0.
    Every item must vary. With sampling `weights` it is pseudo-maximum likelihood, with sandwich
    errors and a scaled chi-square (Satorra and Bentler, 1994).
    """
    structure, spread = FactorStructure(keys != 0), np.nanstd(values, axis=0)
    if structure.df < 0:
        return None
    weights = None if weights is None else weights / weights.mean()
    data = IncompleteRows(values / spread, weights)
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
    model = ChiSquare(max(deviance - least_deviance, 0), structure.df)
    baseline = ChiSquare(data.independent() - least_deviance, math.comb(len(keys), 2))
    covariance = invert(information)[1]
    if weights is not None:
        centred = data.completed(observed)
        scores = structure.scores(parameters, centred)
        scores = (scores - weights @ scores / len(scores)) * weights[:, None]
        inflation = covariance @ (scores.T @ scores) / len(scores)
        unfitted = moment_variance(centred, weights, implied) - inflation.trace()
        model = replace(model, scaling=float(unfitted) / model.df if model.df else 1.0)
        baseline = replace(baseline, scaling=baseline_scaling(centred, weights))
        covariance = inflation @ covariance
    fit = fit_indices(model, baseline, len(values), observed.covariance, implied)
    loadings, phi, residuals = structure.matrices(parameters)
    # A score adds up answers in their own units, not in standard deviations.
    units = keys * spread[:, None]
    sums = (units * loadings).sum(axis=0)
    signs = np.where(sums < 0, -1.0, 1.0)
    standardised = loadings * signs / np.sqrt(implied.diagonal())[:, None]
    answered = (~np.isnan(values)).astype(np.float64)
    return Solution(
        loadings=standardised,
        errors=structure.loading_errors(parameters, covariance / (answered.T @ answered).min()),
        correlations=phi * np.outer(signs, signs),
        residuals=residuals / implied.diagonal(),
        omega=np.square(sums) / (units * (implied @ units)).sum(axis=0),
        ave=np.square(standardised).sum(axis=0) / structure.pattern.sum(axis=0),
        fit=fit,
    )


def _maximise(
    structure: FactorStructure, data: IncompleteRows, start: Moments
) -> tuple[float, Floats]:
    """The deviance and the parameters, by generalised EM."""
    parameters, mean, last = structure.start(start.covariance), start.mean, math.inf
    for _ in range(MOST_STEPS):
        deviance, filled = data.expect(Moments(mean, structure.implied(parameters)))
        if last - deviance < TOLERANCE:
            return deviance, parameters
        last, mean = deviance, filled.mean
        parameters = structure.improve(parameters, filled.covariance)
    raise NotConverged
