"""A small Gaussian process: a Matérn 5/2 kernel on a quadratic and an additive trend."""

from dataclasses import dataclass

import numpy as np

from .cube import Floats, Indices

FITTING_STEPS = 8


class Inputs:
    """Rows of features, with the trend's terms. The waves are scaled to a norm of 1."""

    def __init__(self, x: Floats) -> None:
        self.x, self.norms = x, _norms(x)
        # From the tangent of half the angle, which costs a fraction of a sine and a cosine.
        tangent = np.tan(1.75 * x)
        cos = 2 / (1 + tangent * tangent) - 1
        sin = tangent * (1 + cos)
        self.waves = np.hstack([sin, cos, sin * cos, cos * cos - 0.5])
        self.waves *= (1.25 * x.shape[1]) ** -0.5


@dataclass(frozen=True)
class Kernel:
    """Variances are relative to the Matérn term's."""

    scales: Floats  # for each feature, the inverse of its length scale
    noise: float
    slope: float
    bowl: float  # one curvature common to all features
    curvature: float  # any quadratic
    additive: float  # a smooth curve along each axis, which is most of a real tuning job

    def between(self, a: Inputs, b: Inputs) -> Floats:
        k = _matern(_distances(a.x * self.scales, b.x * self.scales))
        dots = a.x @ b.x.T
        k += dots * (self.slope + self.curvature * dots)
        k += 1 + (self.bowl * a.norms)[:, None] * b.norms
        k += self.additive * (a.waves @ b.waves.T)
        return k

    def variance(self, a: Inputs) -> Floats:
        return 2 + self.additive + a.norms * (self.slope + (self.curvature + self.bowl) * a.norms)


class Surrogate:
    """The process given the rows `x` and their outputs `y`, the last `exact` of them noise-free."""

    def __init__(self, kernel: Kernel, x: Floats, y: Floats, exact: int = 0) -> None:
        self._kernel, self._x = kernel, Inputs(x)
        k = kernel.between(self._x, self._x)
        # The second term keeps repeated points from making the matrix singular.
        noise = kernel.noise * (np.arange(len(x)) < len(x) - exact) + 1e-11 * k.max()
        k.flat[:: len(x) + 1] += noise
        self._root = _invert_lower(np.linalg.cholesky(k)).T
        self._white = self._root.T @ y
        self._signal = np.sqrt(_norms(self._white.T) / len(x) + 1e-12)
        alpha = self._root @ self._white
        self.denoised: Floats = y - noise[:, None] * alpha
        # What each row's prediction would miss by if the row were left out.
        self.surprises: Floats = alpha / _norms(self._root)[:, None]

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each output."""
        v = self._kernel.between(new := Inputs(x), self._x) @ self._root
        variance = np.maximum(self._kernel.variance(new) - _norms(v), 1e-12)
        return v @ self._white, np.sqrt(variance)[:, None] * self._signal


def fit_kernel(x: Floats, axes: Indices, versions: Floats, bonus: Floats) -> tuple[Kernel, Indices]:
    """The most probable kernel, and the most probable version of each output.

    `versions` is rows x outputs x versions, and `bonus` is added to a version's log-likelihood
    per row. The ascent uses only the gradient's signs (Rprop), so a few steps go a long way.
    """
    rows, outputs, _ = versions.shape
    dimensions = axes[-1] + 1
    # Normal priors on the logs of: the common squared scale, the kernel's five variances, and
    # each axis's own squared scale.
    size = np.log(12 / dimensions)
    prior = np.array([size + 1.8, -5, size + 1, size + 1, size - 3.5, 2.3, *[0] * dimensions])
    spread = np.array([1.5, 3, 2.5, 2.5, 2.5, 2.2, *[1.2] * dimensions])
    theta, step, last_sign = prior.copy(), 0.4 * spread, np.zeros_like(prior)

    dots, norms, waves = x @ x.T, _norms(x), Inputs(x).waves
    terms = np.array([np.eye(rows), dots, np.outer(norms, norms), dots * dots, waves @ waves.T])
    terms, columns = terms.reshape(5, -1), versions.reshape(rows, -1)

    def scales() -> Floats:
        return np.asarray(np.exp((theta[0] + theta[6:]) / 2)[axes])

    for _ in range(FITTING_STEPS):
        z = x * scales()
        r = _distances(z, z)
        variances = np.exp(theta[1:6])
        k = _matern(r) + 1 + (variances @ terms).reshape(rows, rows)
        k.flat[:: rows + 1] += 1e-11 * k.max()
        root = _invert_lower(np.linalg.cholesky(k))
        white = root @ columns
        signal = _norms(white.T) / rows + 1e-12
        choice = (bonus - np.log(signal).reshape(outputs, -1) / 2).argmax(axis=1)
        chosen = choice + versions.shape[2] * np.arange(outputs)
        alpha = root.T @ white[:, chosen]

        # The likelihood's derivative by k. Outputs are related, so m of them count as sqrt(m).
        pull = ((alpha / signal[chosen]) @ alpha.T / outputs - root.T @ root) * (outputs**0.5 / 2)
        by_distance = pull * (1 + r) * np.exp(-r) / -3
        by_axis = np.bincount(axes, by_distance.sum(axis=1) @ z**2 - (z * (by_distance @ z)).sum(0))
        gradient = np.concatenate([[by_axis.sum()], variances * (terms @ pull.ravel()), by_axis])
        # Rounded, so that an axis with no evidence is not steered by rounding error.
        sign = np.sign((gradient - (theta - prior) / spread**2).round(6))
        step *= np.where(sign * last_sign < 0, 0.5, 1.15)
        theta += sign * step
        last_sign = sign
    return Kernel(scales(), *np.exp(theta[1:6]).tolist()), choice


def _norms(a: Floats) -> Floats:
    """Squared, of each row."""
    norms: Floats = np.einsum("ij,ij->i", a, a)
    return norms


def _distances(a: Floats, b: Floats) -> Floats:
    squared = a @ (-2 * b.T)
    squared += _norms(a)[:, None]
    squared += _norms(b)
    distances: Floats = np.sqrt(np.abs(squared, out=squared), out=squared)
    return distances


def _matern(r: Floats) -> Floats:
    """(1 + r + r²/3) exp(-r), without temporary arrays."""
    k = r * (1 / 3)
    k += 1
    k *= r
    k += 1
    k *= np.exp(-r)
    return k


def _invert_lower(lower: Floats) -> Floats:
    """By halves: NumPy has no triangular solver, and its general one is several times slower."""
    if len(lower) <= 24:
        return np.linalg.inv(lower)
    half = len(lower) // 2
    inverse = np.zeros_like(lower)
    inverse[:half, :half] = top = _invert_lower(lower[:half, :half])
    inverse[half:, half:] = bottom = _invert_lower(lower[half:, half:])
    inverse[half:, :half] = -bottom @ lower[half:, :half] @ top
    return inverse
