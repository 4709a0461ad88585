"""The trend in counts per period, with an error that allows for runs of high or low periods."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, optimize, special

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.intervals import ALPHA, Estimate
from toeboard_stats.poisson import (
    FEWEST_EVENTS,
    Counts,
    PoissonFit,
    evident_harmonics,
    poisson_regression,
)

FEWEST_PERIODS = 4
_FEWEST_FOR_SEASON = 7
# The slope is adjusted for the season if that moves it by this many standard errors.
_MATERIAL_SHIFT = 0.75
# The latent autocorrelation has a Beta(1, 2) prior, as near 1 it cannot be told from a trend.
_CORRELATIONS = np.arange(10) / 10
_PRIOR = 1 - _CORRELATIONS
# Dispersions are tried from Pearson's estimate over this factor to that estimate times it.
_DISPERSION_RANGE, _DISPERSIONS = 12, 40


@dataclass(frozen=True)
class Trend:
    slope: float
    """The logarithm of the ratio per year."""
    error: float
    freedom: float
    dispersion: float
    is_seasonal: bool
    """Whether the slope is adjusted for the season."""
    may_be_season: bool
    """There are too few periods, or under a year of them, to tell the two apart."""

    @property
    def ratio(self) -> Estimate:
        slope = Estimate.student(self.slope, self.error, self.freedom)
        return Estimate(*np.exp(np.clip([slope.value, slope.low, slope.high], -50, 50)).tolist())

    @property
    def p(self) -> float:
        return 2 * float(special.stdtr(self.freedom, -abs(self.slope) / self.error))

    def confirms(self, other: "Trend") -> bool:
        return self.p < ALPHA and self.slope * other.slope > 0


def fit_trend(counts: Counts) -> Trend | None:
    """None if there are too few periods or events."""
    if len(counts) < FEWEST_PERIODS or counts.events.sum() < FEWEST_EVENTS:
        return None
    design = line = counts.design(True, 0)
    fit = plain = poisson_regression(counts, line)
    has_season = len(counts) > 1.5 * counts.span  # Yearly totals have none.
    may_be_season = has_season and (counts.span < 0.95 or len(counts) < _FEWEST_FOR_SEASON)
    is_seasonal = False
    if has_season and not may_be_season:
        design = counts.design(True, max(evident_harmonics(counts), 1))
        fit = poisson_regression(counts, design)
        shift = abs(fit.coefficients[1] - plain.coefficients[1]) / plain.error(1)
        is_seasonal = bool(shift > _MATERIAL_SHIFT)
        if not is_seasonal:
            # Made orthogonal to the line, the season leaves the slope alone but is still no noise.
            design[:, 2:] -= line @ plain.covariance @ (line.T * plain.fitted) @ design[:, 2:]
            fit = poisson_regression(counts, design)
    error, freedom = _slope_error(fit, design)
    slope = float(fit.coefficients[1])
    return Trend(slope, error, freedom, fit.dispersion, is_seasonal, may_be_season)


def _slope_error(fit: PoissonFit, design: Floats) -> tuple[float, float]:
    """The error and degrees of freedom, if the rate follows a latent AR(1) process (Zeger, 1988).

    A few dozen periods say little of that process, and a plug-in estimate of it is too confident.
    So the slope's precision is averaged over the restricted likelihood of the process's variance
    and autocorrelation, and its spread gives Satterthwaite's degrees of freedom. The likelihood is
    Whittle's: in a cosine basis, the Pearson residuals are all but independent.
    """
    periods = len(design)
    columns = np.column_stack([design * np.sqrt(fit.fitted)[:, None], fit.residuals])
    columns = fft.dct(columns, axis=0, norm="ortho")
    rho, cosines = _CORRELATIONS[:, None, None], np.cos(np.pi * np.arange(periods) / periods)
    least, most = max(fit.dispersion / _DISPERSION_RANGE, 1), fit.dispersion * _DISPERSION_RANGE
    latent = np.geomspace(least, most, _DISPERSIONS)[:, None] - 1
    spectra = 1 + latent * (1 - rho**2) / (1 - 2 * rho * cosines + rho**2)

    gram = np.tensordot(1 / spectra, columns[:, :, None] * columns[:, None, :], 1)
    gram += 1e-9 * (gram + 1) * np.eye(columns.shape[1])
    # The last pivot is the root of the generalised residual sum of squares.
    pivots = np.linalg.cholesky(gram).diagonal(axis1=-2, axis2=-1)
    deviances = np.log(spectra).sum(axis=-1) + 2 * np.log(pivots[..., :-1]).sum(axis=-1)
    deviances += pivots[..., -1] ** 2
    weights = _PRIOR[:, None] * np.exp((deviances.min() - deviances) / 2)
    precisions = 1 / (spectra @ np.square(columns[:, :-1] @ fit.covariance[1]))
    mean = float(np.average(precisions, weights=weights))
    spread = float(np.average(np.square(precisions / mean - 1), weights=weights))
    return mean**-0.5, 2 / max(spread, 1e-9)


def within_groups(
    events: Floats, exposure: Floats, years: Floats, usable: Mask
) -> tuple[Floats, Trend | None]:
    """The trend with a fixed effect for each group; tables have a row per group.

    Also gives each period's exposure, weighted by the rates of the groups that were at work.
    """
    counted = (events * exposure)[:, usable].any(axis=1)
    at_work, years = exposure[counted], years[usable]
    events, exposure, time = events[counted][:, usable], at_work[:, usable], years - years.mean()
    totals, by_period = events.sum(axis=1), events.sum(axis=0)

    def shares(slope: float) -> Floats:
        weights = exposure * np.exp(slope * time)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def profile_deviance(slope: float) -> float:
        return -float(special.xlogy(events, shares(slope)).sum())

    steepest = 10 / max(float(np.ptp(time)), 1e-9)
    slope = optimize.minimize_scalar(profile_deviance, bounds=(-steepest, steepest)).x
    spread = shares(slope)
    fitted = totals @ spread
    weighted = totals / (exposure @ np.exp(slope * time)) @ at_work
    trend = fit_trend(Counts(by_period, weighted[usable], years).take(fitted > 0))
    information = float(totals @ (spread @ time**2 - (spread @ time) ** 2))
    if trend is None or information < 1e-9:
        return weighted, None
    pooled = float(fitted @ time**2 - (fitted @ time) ** 2 / fitted.sum())
    return weighted, replace(trend, error=trend.error * float(np.sqrt(pooled / information)))
