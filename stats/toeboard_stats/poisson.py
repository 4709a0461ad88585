"""Quasi-Poisson regression of counts per period."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.intervals import ALPHA

FEWEST_EVENTS = 10
_MOST_AUTOCORRELATION = 0.85
# Keeps a coefficient finite where some periods have no events.
_RIDGE = 1e-6
# The control chart constants d2 and D4, for ranges of two.
_MEAN_RANGE, _SCREEN = 1.128, 3.267


@dataclass(frozen=True, eq=False)
class Counts:
    events: Floats
    exposure: Floats
    years: Floats
    """The middle of each period, in years from any origin."""

    def __len__(self) -> int:
        return len(self.events)

    def take(self, periods: Mask) -> Self:
        return type(self)(self.events[periods], self.exposure[periods], self.years[periods])

    @property
    def span(self) -> float:
        """The years covered, with half a period at each end."""
        return float(np.ptp(self.years)) * len(self) / max(len(self) - 1, 1)

    def design(self, slope: bool, harmonics: int) -> Floats:
        """An intercept, then the slope, then a sine and cosine for each seasonal harmonic."""
        angles = 2 * np.pi * np.outer(self.years, np.arange(1, harmonics + 1))
        time = [self.years - self.years.mean()] * slope
        return np.column_stack([np.ones(len(self)), *time, np.sin(angles), np.cos(angles)])


@dataclass(frozen=True, eq=False)
class PoissonFit:
    events: Floats
    fitted: Floats
    coefficients: Floats
    covariance: Floats
    """Before any allowance for overdispersion."""

    @property
    def freedom(self) -> int:
        return len(self.events) - len(self.coefficients)

    @property
    def residuals(self) -> Floats:
        return np.asarray((self.events - self.fitted) / np.sqrt(self.fitted))

    @property
    def dispersion(self) -> float:
        """Pearson's estimate, but never below that of a Poisson count."""
        return max(float(self.residuals @ self.residuals) / self.freedom, 1.0)

    @property
    def short_term_dispersion(self) -> float:
        """From screened moving ranges, as in Laney's u' chart. Shifts and spikes hardly move it."""
        ranges = np.abs(np.diff(self.residuals))
        sigma = ranges[ranges <= _SCREEN * ranges.mean()].mean() / _MEAN_RANGE
        return max(float(sigma) ** 2, 1.0)

    @property
    def deviance(self) -> float:
        return 2 * float(special.kl_div(self.events, self.fitted).sum())

    @property
    def autocorrelation(self) -> float:
        """At lag one, corrected for the downward bias that fitting smooth terms gives it."""
        residuals, terms = self.residuals, len(self.coefficients)
        raw = float(residuals[1:] @ residuals[:-1]) / max(float(residuals @ residuals), 1e-12)
        corrected = raw + (terms + (terms + 2) * raw) / len(residuals)
        return min(max(corrected, 0.0), _MOST_AUTOCORRELATION)

    def error(self, term: int) -> float:
        return float(np.sqrt(self.covariance[term, term] * self.dispersion))


def poisson_regression(counts: Counts, design: Floats) -> PoissonFit:
    """By iteratively reweighted least squares.

    One log needs about a hundred fits, and importing statsmodels' GLM alone takes longer.
    """
    events, offset = counts.events, np.log(counts.exposure)
    fitted = (events + events.mean()) / 2 + 0.01
    ridge = _RIDGE * np.diag(np.arange(design.shape[1]) > 0)
    for _ in range(50):
        weighted = design.T * fitted
        covariance = np.linalg.inv(weighted @ design + ridge)
        coefficients = covariance @ weighted @ (np.log(fitted) - offset + events / fitted - 1)
        before, fitted = fitted, np.exp(np.clip(design @ coefficients + offset, -20, 30))
        if np.abs(fitted - before).max() < 1e-7 * (1 + fitted.max()):
            break
    return PoissonFit(events, fitted, coefficients, covariance)


def improvement_p(smaller: PoissonFit, larger: PoissonFit) -> float:
    """The quasi-likelihood F test of nested models."""
    terms = smaller.freedom - larger.freedom
    statistic = max(smaller.deviance - larger.deviance, 0) / terms / larger.dispersion
    return float(special.fdtrc(terms, larger.freedom, statistic))


def evident_harmonics(counts: Counts, alpha: float = ALPHA) -> int:
    """How many seasonal harmonics the counts call for. Each takes a year of them."""
    most = min(int(counts.span + 0.05), 2, (len(counts) - 6) // 4)
    fits = [poisson_regression(counts, counts.design(True, k)) for k in range(max(most, 0) + 1)]
    chosen = 0
    for harmonics in range(1, len(fits)):
        if improvement_p(fits[chosen], fits[harmonics]) < alpha:
            chosen = harmonics
    return chosen


def serial_p(fit: PoissonFit, z: float) -> float:
    """A t test of one smooth term, allowing for first-order autocorrelation (Santer, 2000)."""
    # Too low an estimate costs more than too high a one, so half its standard error is added.
    correlation = min(fit.autocorrelation + 0.5 / np.sqrt(len(fit.events)), _MOST_AUTOCORRELATION)
    inflation = (1 + correlation) / (1 - correlation)
    freedom = max(fit.freedom / inflation, min(fit.freedom, 3))
    return 2 * float(special.stdtr(freedom, -abs(z) / np.sqrt(inflation)))
