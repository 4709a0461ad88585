"""The classical statistics of a questionnaire. An undefined number is None."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from toeboard_core.arrays import Floats, Rows
from toeboard_stats.intervals import Z_95

_SINGULAR = 1e-9


@dataclass(frozen=True)
class Cochran:
    needed: int
    """Respondents for a share to be known to within 5 points, at 95% confidence."""
    margin: float
    """The margin that the respondents at hand give."""


def cochran(rows: float, z: float = Z_95) -> Cochran:
    spread = z * 0.5
    return Cochran(math.ceil((spread / 0.05) ** 2), spread / math.sqrt(max(rows, 1)))


def cronbach_alpha(covariance: Floats) -> float | None:
    items, total = len(covariance), covariance.sum()
    if items < 2 or total < _SINGULAR:
        return None
    return float(items / (items - 1) * (1 - covariance.trace() / total))


def pairwise_alpha(correlation: Floats, spread: Floats) -> float | None:
    """A pair that nobody answered, whose correlation is NaN, counts as the average pair."""
    known = np.isfinite(correlation) & ~np.eye(len(correlation), dtype=bool)
    if not known.any():
        return None
    filled = np.where(known, correlation, correlation[known].mean())
    np.fill_diagonal(filled, 1)
    return cronbach_alpha(filled * np.outer(spread, spread))


def item_total(covariance: Floats, item: int) -> float | None:
    """The item's correlation with the sum of the others."""
    own = covariance[item, item]
    shared = covariance[item].sum() - own
    spread = own * (covariance.sum() - 2 * shared - own)
    return float(shared / math.sqrt(spread)) if spread > _SINGULAR else None


def first_loadings(covariance: Floats) -> Floats:
    """On the first principal component, signed so that most items load positively."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), _SINGULAR))
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    loadings = axes[:, -1] * math.sqrt(max(variances[-1], 0))
    return np.asarray(loadings * (np.sign(np.sign(loadings).sum()) or np.sign(loadings[0])))


def pairwise_correlation(values: Floats, weights: Floats | None = None) -> tuple[Floats, int]:
    """Each pair over the rows that answered both, and the fewest rows that any pair had."""
    given = (~np.isnan(values)).astype(np.float64)
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    with np.errstate(invalid="ignore", divide="ignore"):
        # One product in place of four, and no other table of pairs.
        if weights is None and given.all():
            centred -= centred.mean(axis=0)
            centred /= np.linalg.norm(centred, axis=0)
            return centred.T @ centred, len(values)
        rows = totals = given.T @ given
        if weights is not None:
            root = np.sqrt(weights)[:, None]
            given, centred = given * root, centred * root
            totals = given.T @ given
        sums = centred.T @ given
        squares = np.square(centred).T @ (given > 0) - np.square(sums) / totals
        correlation = (centred.T @ centred - sums * sums.T / totals) / np.sqrt(squares * squares.T)
    return correlation, int(rows.min())


def heterotrait_monotrait(correlation: Floats, scales: Sequence[Rows]) -> Floats:
    """HTMT of each pair of scales, from absolute correlations (Henseler, Ringle and Sarstedt).

    NaN where two share an item, one has a single item, or a correlation is unknown.
    """
    members = np.zeros((len(scales), len(correlation)))
    for row, items in zip(members, scales, strict=True):
        row[items] = 1
    strength = np.abs(correlation)
    np.fill_diagonal(strength, 0)
    by_scale = np.array([strength[items].sum(axis=0) for items in scales])
    sums = np.column_stack([by_scale[:, items].sum(axis=1) for items in scales])
    sizes = members.sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        own = sums.diagonal() / (sizes * (sizes - 1))
        within = np.outer(own, own)
        ratios = sums / np.outer(sizes, sizes) / np.sqrt(within)
    return np.where((within > _SINGULAR) & (members @ members.T == 0), ratios, np.nan)


def is_invertible(correlation: Floats) -> bool:
    """Whether every eigenvalue is clearly above zero, which Cholesky's factor shows soonest."""
    try:
        factor = np.linalg.cholesky(correlation - _SINGULAR * np.eye(len(correlation)))
    except np.linalg.LinAlgError:
        return False
    return bool(np.isfinite(factor).all())


def bartlett(correlation: Floats, rows: int) -> tuple[float, int, float]:
    """The test of sphericity: chi-square, degrees of freedom and p."""
    items = len(correlation)
    chi2 = -(rows - 1 - (2 * items + 5) / 6) * np.linalg.slogdet(correlation)[1]
    df = items * (items - 1) // 2
    return float(chi2), df, float(chdtrc(df, max(chi2, 0)))


def kmo(correlation: Floats) -> float:
    """The Kaiser-Meyer-Olkin measure of sampling adequacy."""
    inverse = np.linalg.inv(correlation)
    partial = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    pairs = np.triu_indices(len(correlation), 1)
    plain = np.square(correlation[pairs]).sum()
    return float(plain / max(plain + np.square(partial[pairs]).sum(), _SINGULAR))


def variance_inflation(values: Floats) -> list[float | None]:
    """With a missing answer at its column's mean. None where the others fix a column exactly."""
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    standard = centred / np.linalg.norm(centred, axis=0)
    variances, axes = np.linalg.eigh(standard.T @ standard)
    flat = variances < _SINGULAR
    factors = (np.square(axes[:, ~flat]) / variances[~flat]).sum(axis=1)
    is_fixed = np.square(axes[:, flat]).sum(axis=1) > 1e-6
    return [None if fixed else float(one) for one, fixed in zip(factors, is_fixed, strict=True)]
