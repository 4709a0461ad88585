"""A small Gaussian process: a Matérn 5/2 kernel on a quadratic trend, shared by its outputs."""

from dataclasses import dataclass

import numpy as np

from .cube import Floats, Indices

STEPS = 12
ARD = 1.3
TREND = (0.0, 0.0, -2.0)
NOISE = -5.0
NSD = 3.0
G0 = 1.0
TSD = 2.5
GSD = 1.5


@dataclass(frozen=True)
class Kernel:
    scales: Floats  # per feature: the inverse of its length
    trend: Floats  # the variances of the slopes, the bowl and each feature's own curvature
    noise: float

    def basis(self, x: Floats) -> Floats:
        squares = x * x
        slope, bowl, curve = np.sqrt(self.trend)
        return np.hstack(
            [
                slope * x,
                curve * squares,
                bowl * squares.sum(axis=1, keepdims=True),
                np.ones((len(x), 1)),
            ]
        )


def _distances(a: Floats, b: Floats) -> Floats:
    squared = a @ (-2 * b.T)
    squared += np.einsum("ij,ij->i", a, a)[:, None]
    squared += np.einsum("ij,ij->i", b, b)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _matern(r: Floats) -> Floats:
    k = r / 3
    k += 1
    k *= r
    k += 1
    k *= np.exp(-r)
    return k


def fit_kernel(x: Floats, axes: Indices, y: Floats) -> Kernel:
    n, m = y.shape
    d = axes[-1] + 1
    prior = np.concatenate(
        [
            [G0 + np.log(12 / d), NOISE],
            np.array(TREND) + np.log(12 / d) * np.array([1, 1, 1]),
            np.zeros(d),
        ]
    )
    spread = np.concatenate([[GSD, NSD], np.full(3, TSD), np.full(d, ARD)])
    theta, step, previous = prior.copy(), spread * 0.4, np.zeros_like(prior)
    squares = x * x
    bowl = squares.sum(axis=1)
    parts = np.stack([np.eye(n), x @ x.T, np.outer(bowl, bowl), squares @ squares.T]).reshape(4, -1)
    for _ in range(STEPS):
        z = x * np.exp((theta[0] + theta[5:]) / 2)[axes]
        r = _distances(z, z)
        variances = np.exp(theta[1:5])
        inverse = np.linalg.inv(_matern(r) + 1 + (variances @ parts).reshape(n, n))
        alpha = inverse @ y
        signal = np.einsum("ij,ij->j", alpha, y) / n + 1e-12
        pull = ((alpha / signal) @ alpha.T / m - inverse) * (m**0.5 / 2)
        slope = pull * (1 + r) * np.exp(-r) / -6
        lengths = np.bincount(
            axes, 2 * (slope.sum(axis=1) @ (z * z) - np.einsum("ij,ij->j", z, slope @ z))
        )
        gradient = np.concatenate([[lengths.sum()], variances * (parts @ pull.ravel()), lengths])
        sign = np.sign(gradient - (theta - prior) / spread**2)
        step *= np.where(sign * previous < 0, 0.5, 1.15)
        theta = np.clip(theta + sign * step, prior - 4 * spread, prior + 4 * spread)
        previous = sign
    return Kernel(np.exp((theta[0] + theta[5:]) / 2)[axes], np.exp(theta[2:5]), np.exp(theta[1]))


class Surrogate:
    def __init__(self, kernel: Kernel, x: Floats, y: Floats) -> None:
        self._kernel = kernel
        self._z, self._basis = x * kernel.scales, kernel.basis(x)
        k = _matern(_distances(self._z, self._z)) + self._basis @ self._basis.T
        k.flat[:: len(x) + 1] += kernel.noise
        self._root = np.linalg.inv(np.linalg.cholesky(k)).T
        self._white = self._root.T @ y
        self._signal = np.sqrt((self._white**2).mean(axis=0) + 1e-12)
        self.fitted = y - kernel.noise * (self._root @ self._white)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        basis = self._kernel.basis(x)
        k = _matern(_distances(x * self._kernel.scales, self._z))
        k += basis @ self._basis.T
        v = k @ self._root
        variance = 1 + np.einsum("ij,ij->i", basis, basis) - np.einsum("ij,ij->i", v, v)
        return v @ self._white, np.sqrt(np.maximum(variance, 1e-12))[:, None] * self._signal
