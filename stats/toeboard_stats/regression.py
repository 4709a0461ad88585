"""Weighted linear, logistic, Poisson and proportional-odds regression, by Newton's method.

statsmodels has no Firth correction and no weighted ordinal model, and a wide survey needs a
thousand fits, for which its `GLM` is several times slower. The tests hold ours to its results.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from toeboard_core.arrays import Floats, Mask

Family = Literal["linear", "logistic", "ordinal", "poisson"]

# Under separation the linear predictor moves by about 1 at every step, and never settles.
_ML_STEPS, _FIRTH_STEPS = 15, 200
_LONGEST_STEP = 4.0
_TOLERANCE = 1e-5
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
    """Each row's information on its linear predictor."""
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
    return np.square(factor.diagonal()) > _ALIASED_BELOW * np.clip(gram.diagonal(), 1e-3, 1)


def regress(
    family: Family, x: Floats, y: Floats, weights: Floats, *, firth: bool = False
) -> Fit | None:
    """None if there is no finite estimate, as under separation.

    `firth` asks for Firth's (1993) bias reduction, which always has one. It is for the logistic
    and Poisson families.
    """
    weights = weights / weights.mean()
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            if family == "ordinal":
                return _proportional_odds(x, y, weights)
            return _generalised_linear(family, x, y, weights, firth)
    except (np.linalg.LinAlgError, FloatingPointError):
        return None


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
        covariance = inverse = np.linalg.inv(scaled.T @ scaled)
        scores = weights * (y - mean)
        if firth:
            leverages = np.einsum("ij,ij->i", scaled @ covariance, scaled)
            scores += leverages * (0.5 - mean * (family == "logistic"))
            # The penalty's own curvature keeps the steps from overshooting.
            inverse = np.linalg.inv((x.T * ((weights + leverages) * variances)) @ x)
        step = inverse @ (scores @ x)
        moves = x @ step
        longest = np.abs(moves).max()
        if count if family == "linear" else longest < _TOLERANCE:
            return Fit(family, x, weights, coefficients, covariance, y - mean, variances, firth)
        length = 1.0 if family == "linear" else min(1.0, _LONGEST_STEP / longest)
        coefficients, linear = coefficients + length * step, linear + length * moves
    return None


def _proportional_odds(x: Floats, y: Floats, weights: Floats) -> Fit | None:
    """McCullagh (1980). A positive coefficient moves answers up."""
    levels = np.unique(y, return_inverse=True)[1]
    cuts = int(levels.max())
    shares_below = np.bincount(levels, weights).cumsum()[:-1] / weights.sum()
    parameters = np.append(special.logit(shares_below), np.zeros(x.shape[1] - 1))
    # The cut-points above and below a row's answer, less its linear predictor, are linear too.
    above = np.hstack([levels[:, None] == np.arange(cuts), -x[:, 1:]])
    below = np.hstack([levels[:, None] == np.arange(cuts) + 1, -x[:, 1:]])
    for _ in range(_ML_STEPS):
        upper = np.where(levels == cuts, 1.0, special.expit(above @ parameters))
        lower = np.where(levels == 0, 0.0, special.expit(below @ parameters))
        chances = upper - lower
        if chances.min() <= 0:
            return None
        rise, fall = upper * (1 - upper) / chances, lower * (1 - lower) / chances
        scores = above * rise[:, None] - below * fall[:, None]
        information = (scores.T * weights) @ scores
        information -= (above.T * (weights * rise * (1 - 2 * upper))) @ above
        information += (below.T * (weights * fall * (1 - 2 * lower))) @ below
        covariance = np.linalg.inv(information)
        step = covariance @ (weights @ scores)
        longest = max(np.abs(above @ step).max(), np.abs(below @ step).max())
        if longest < _TOLERANCE:
            last = slice(cuts - 1, None)  # The last cut-point stands for the intercept.
            signs = np.append(-1.0, np.ones(x.shape[1] - 1))
            return Fit(
                "ordinal",
                x,
                weights,
                signs * parameters[last],
                covariance[last, last] * np.outer(signs, signs),
                upper + lower - 1,
                (rise + fall) * chances,
            )
        parameters = parameters + step * min(1.0, _LONGEST_STEP / 2 / longest)
    return None
