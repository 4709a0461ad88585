"""Objective values made fit for a Gaussian process, whatever their scale, offset or tails."""

import numpy as np

from .cube import Floats, Indices

# Box-Cox powers, from no warp to the strongest; 0.001 stands in for the logarithm. The last
# warp starts nearer the best value, for objectives that span orders of magnitude even there.
POWERS = np.array([1, 0.6, 0.3, 0.001, -0.4, -1, 0.001])
WARPS = np.arange(len(POWERS))
# The log-likelihood per trial that a warp must gain to be preferred to a milder one.
RELUCTANCE = 0.07 * WARPS + 0.5 * (WARPS[-1] == WARPS)


def lift(losses: Floats) -> Floats:
    """Each column moved and scaled so that its best is 0 and its best third ends at 1."""
    losses = _tame_windfalls(losses)
    ordered = np.sort(losses, axis=0)
    gaps = ordered - ordered[0]
    row = np.maximum((gaps > 0).argmax(axis=0), len(gaps) // 3)
    unit = gaps[row, np.arange(len(row))]
    return _ratio(losses - ordered[0], unit)


def warp(lifted: Floats, warps: Indices) -> tuple[Floats, Floats]:
    """Standardised Box-Cox values, and the mean log-slope that makes likelihoods comparable."""
    powers, offsets = POWERS[warps], np.ones(1)
    if (warps == WARPS[-1]).any():
        near_best = np.sort(lifted, axis=0)[min(2 + len(lifted) // 20, len(lifted) - 1)]
        offsets = np.where((warps == WARPS[-1]) & (near_best > 1e-100), near_best, 1)
    logs = np.log(lifted + offsets)
    y = np.expm1(powers * logs) / powers
    y -= y.sum(axis=0) / len(y)
    spread = np.sqrt((y * y).sum(axis=0) / len(y))
    spread[spread == 0] = 1
    return y / spread, (powers - 1) * logs.sum(axis=0) / len(y) - np.log(spread)


def limit_margins(constraints: Floats) -> Floats:
    """Constraint values on a common scale with short tails, and zero still the limit."""
    values = np.where(np.isnan(constraints), 0, constraints)
    sizes = np.sort(np.abs(values), axis=0)
    typical = sizes[len(sizes) * 3 // 4]
    scaled = np.arcsinh(_ratio(values, np.where(typical > 0, typical, sizes[-1])))
    # A constraint written as max(0, excess), or as a flag, gives no sign of being safely met.
    return np.where((values == 0) & (values >= 0).all(axis=0), -0.3, scaled)


def _tame_windfalls(losses: Floats) -> Floats:
    """Values far better than the bulk, on a log scale, or one would flatten all the others."""
    ordered = np.sort(losses, axis=0)
    lower, upper = ordered[len(ordered) // 4], ordered[len(ordered) * 3 // 4]
    margin = 3 * (upper - lower)
    fence = lower - margin
    beyond = (losses < fence) & (margin > 0)
    if not beyond.any():
        return losses
    return np.where(
        beyond, fence - margin * np.log1p(np.abs(_ratio(fence - losses, margin))), losses
    )


def _ratio(values: Floats, unit: Floats) -> Floats:
    with np.errstate(over="ignore"):
        ratio: Floats = (values / np.where(unit > 0, unit, 1)).clip(-1e100, 1e100)
    return ratio
