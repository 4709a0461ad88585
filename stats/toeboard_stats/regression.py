"""Weighted linear, logistic, Poisson and proportional-odds regression, by Fisher scoring.

statsmodels has no Firth correction and no weighted ordinal model, and a wide survey needs a
thousand fits, for which its `GLM` is six times slower. The tests hold ours to its results.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from toeboard_core.arrays import Floats, Mask

Family = Literal["linear", "logistic", "ordinal", "poisson"]

# Under separation the linear predictor moves by about 1 at every step, and never settles.
_ML_STEPS, _FIRTH_STEPS = 20, 200
_LONGEST_STEP = 4.0
_TOLERANCE = 1e-4
# Bias reduction converges slowly, so it stops at a step of this many standard errors.
_FIRTH_TOLERANCE = 5e-4
_ALIASED_BELOW = 0.002


@dataclass(frozen=True, eq=False)
class Fit:
    family: Family
    x: Floats
    """The first column is the intercept's."""
    weights: Floats
    coefficients: Floats
    covariance: Floats
    """The inverse of the information."""
    residuals: Floats
    """The derivative of each row's log-likelihood by its linear predictor."""
    variances: Floats
    """Each row's observed information on its linear predictor."""
    is_firth: bool = False

    @property
    def dispersion(self) -> float:
        """Pearson's estimate, where the family does not fix it."""
        if self.family in ("logistic", "ordinal"):
            return 1.0
        rows, parameters = self.x.shape
        return float(self.weights @ (self.residuals**2 / self.variances) / (rows - parameters))


def mean_response(family: Family, linear: Floats) -> Floats:
    """The inverse link. For an ordinal model it is the share above a cut-point."""
    if family == "linear":
        return linear
    mean: Floats = np.exp(linear) if family == "poisson" else special.expit(linear)
    return mean


def independent_columns(x: Floats) -> Mask:
    """Of columns with variance near 1, those that the earlier ones do not all but determine."""
    gram = x.T @ x / len(x)
    factor = np.linalg.cholesky(gram + 1e-9 * np.eye(len(gram)))
    return np.asarray(factor.diagonal() ** 2 > _ALIASED_BELOW * gram.diagonal().clip(1e-3, 1))


def regress(
    family: Family, x: Floats, y: Floats, weights: Floats, *, firth: bool = False
) -> Fit | None:
    """None if there is no finite estimate, as under separation.

    `firth` asks for Firth's (1993) bias reduction, which has one even then. A linear model has
    no such bias.
    """
    weights = weights / weights.mean()
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            if family == "ordinal":
                return _proportional_odds(x, y, weights, firth)
            return _generalised_linear(family, x, y, weights, firth)
    except (np.linalg.LinAlgError, FloatingPointError):
        return None


def _is_slight(step: Floats, covariance: Floats) -> bool:
    return bool((step**2 < _FIRTH_TOLERANCE**2 * covariance.diagonal()).all())


def _generalised_linear(
    family: Family, x: Floats, y: Floats, weights: Floats, firth: bool
) -> Fit | None:
    coefficients = np.zeros(x.shape[1])
    if family != "linear":
        link = np.log if family == "poisson" else special.logit
        coefficients[0] = link(np.average(y, weights=weights))
    linear = np.full(len(y), coefficients[0])
    for count in range(_FIRTH_STEPS if firth else _ML_STEPS):
        mean = mean_response(family, linear)
        variances = np.ones(len(y)) if family == "linear" else mean
        if family == "logistic":
            variances = mean * (1 - mean)
        scaled = x * np.sqrt(weights * variances)[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled).astype(np.float64)
        scores, inverse = weights * (y - mean), covariance
        if firth:
            leverages = np.einsum("ij,ij->i", scaled @ covariance, scaled)
            scores += leverages * (0.5 - mean * (family == "logistic"))
            # The penalty's own curvature keeps the steps from overshooting.
            inverse = np.linalg.inv((x.T * ((weights + leverages) * variances)) @ x)
        step = inverse @ (scores @ x)
        moves = x @ step
        longest = np.abs(moves).max()
        is_settled = longest < _TOLERANCE or (firth and _is_slight(step, covariance))
        if count if family == "linear" else is_settled:
            return Fit(family, x, weights, coefficients, covariance, y - mean, variances, firth)
        length = 1.0 if family == "linear" else min(1.0, _LONGEST_STEP / longest)
        coefficients, linear = coefficients + length * step, linear + length * moves
    return None


def _proportional_odds(x: Floats, y: Floats, weights: Floats, firth: bool) -> Fit | None:
    """McCullagh (1980), with Kosmidis's (2014) form of the bias reduction.

    A positive coefficient moves answers up. Arrays have a row for each cut-point or each level.
    """
    levels, slopes = np.unique(y, return_inverse=True)[1], np.asfortranarray(x[:, 1:])
    cuts = int(levels.max())
    chosen = (np.arange(cuts + 1)[:, None] == levels).astype(np.float64)
    thresholds = special.logit((chosen @ weights).cumsum()[:-1] / weights.sum())
    coefficients, edge = np.zeros(slopes.shape[1]), np.zeros((1, len(y)))
    for _ in range(_FIRTH_STEPS if firth else _ML_STEPS):
        below = special.expit(thresholds[:, None] - slopes @ coefficients)
        density = below * (1 - below)
        chances = np.maximum(np.diff(below, axis=0, prepend=edge, append=edge + 1), 1e-300)
        # How each level's chance moves with the linear predictor, as a share of that chance.
        moves = -np.diff(density, axis=0, prepend=edge, append=edge) / chances
        variances = (moves**2 * chances).sum(axis=0)
        own = (density**2 * (1 / chances[:-1] + 1 / chances[1:])) @ weights
        shared = -(density[:-1] * density[1:] / chances[1:-1]) @ weights
        across = (-density * np.diff(moves, axis=0) * weights) @ slopes
        scaled = slopes * np.sqrt(weights * variances)[:, None]
        information = np.block(
            [
                [np.diag(own) + np.diag(shared, 1) + np.diag(shared, -1), across],
                [across.T, scaled.T @ scaled],
            ]
        )
        covariance, counts, damping = np.linalg.inv(information), chosen * weights, 1.0
        if firth:
            spread = np.einsum("ij,ij->i", slopes @ covariance[cuts:, cuts:], slopes)
            spread = spread - 2 * covariance[:cuts, cuts:] @ slopes.T
            spread += covariance.diagonal()[:cuts, None]
            shifts = weights * density * (0.5 - below) * spread
            counts = counts + np.diff(shifts, axis=0, prepend=edge, append=edge)
            damping = 1 / (1 + min((weights * density * spread).max(), 1) / 2)
        scores = -density * np.diff(counts / chances, axis=0)
        step = covariance @ np.append(scores.sum(axis=1), -scores.sum(axis=0) @ slopes)
        longest = np.abs(step[:cuts]).max() + np.abs(slopes @ step[cuts:]).max()
        if longest < _TOLERANCE or (firth and _is_slight(step, covariance)):
            last = slice(cuts - 1, None)  # The last cut-point stands for the intercept.
            signs = np.append(-1.0, np.ones(len(coefficients)))
            estimates = np.append(-thresholds[-1], coefficients)
            covariance = covariance[last, last] * np.outer(signs, signs)
            residuals = (chosen * moves).sum(axis=0)
            around = np.vstack([edge, density]) + np.vstack([density, edge])
            observed = (chosen * around).sum(axis=0)
            return Fit("ordinal", x, weights, estimates, covariance, residuals, observed, firth)
        step *= min(damping, _LONGEST_STEP / 2 / longest)
        while (np.diff(thresholds + step[:cuts]) <= 0).any():
            step /= 2
        thresholds, coefficients = thresholds + step[:cuts], coefficients + step[cuts:]
    return None
