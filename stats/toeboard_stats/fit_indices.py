"""How well a covariance structure fits, with Satorra and Bentler's scaling for weighted rows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from toeboard_core.arrays import Floats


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


@dataclass(frozen=True)
class ChiSquare:
    value: float
    df: int
    scaling: float = 1.0
    """Its expected value under a true model, per degree of freedom."""

    @property
    def misfit(self) -> float:
        return self.value - self.scaling * self.df


def moment_variance(centred: Floats, weights: Floats, covariance: Floats) -> float:
    """tr(W Γ): the variance of the weighted covariances, in the metric of the normal likelihood.

    Γ, with a row for each pair of items, is never formed. `weights` have a mean of 1.
    """
    white = centred @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    mean = (white.T * weights) @ white / len(white)
    distances = np.square(white).sum(axis=1) ** 2 - 2 * (white @ mean * white).sum(axis=1)
    return float(np.mean(weights**2 * (distances + np.square(mean).sum())) / 2)


def baseline_scaling(centred: Floats, weights: Floats) -> float:
    """For the model of uncorrelated items: the mean variance of a pair's standardised product."""
    variances = np.average(np.square(centred), axis=0, weights=weights)
    fitted = np.mean(weights**2 * np.square(np.square(centred) / variances - 1).sum(axis=1)) / 2
    total = moment_variance(centred, weights, np.diag(variances))
    return float(total - fitted) / math.comb(len(variances), 2)


def fit_indices(
    model: ChiSquare, baseline: ChiSquare, rows: int, observed: Floats, implied: Floats
) -> Fit:
    """With scaling, CFI, TLI and RMSEA are Brosseau-Liard and Savalei's (2014) robust ones."""
    chi2, df = model.value / model.scaling, model.df
    if not df:
        return Fit(0.0, 0)
    lower = np.tril_indices(len(observed))
    residuals = (observed - implied) / np.sqrt(np.outer(observed.diagonal(), observed.diagonal()))
    misfit = max(model.misfit, 0)
    # Where the items are not correlated at all, there is nothing for a model to improve on.
    is_correlated = baseline.misfit > 0

    def rmsea_bound(level: float) -> float:
        if special.chdtr(df, chi2) <= level:
            return 0.0
        return math.sqrt(model.scaling * special.chndtrinc(chi2, df, level) / (df * rows))

    return Fit(
        chi2=chi2,
        df=df,
        p=float(special.chdtrc(df, chi2)),
        cfi=1 - misfit / max(misfit, baseline.misfit) if is_correlated else None,
        tli=1 - model.misfit / df / (baseline.misfit / baseline.df) if is_correlated else None,
        rmsea=math.sqrt(misfit / (df * rows)),
        rmsea_low=rmsea_bound(0.95),
        rmsea_high=rmsea_bound(0.05),
        srmr=math.sqrt(np.square(residuals[lower]).mean()),
    )
