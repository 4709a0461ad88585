"""Which sums of one variable's answers can be shown together.

A share or an average is a sum over a set of rows. A reader can add and subtract such sums, and
so learns every sum in their linear span: a region less its large site is its small one. A set is
refused if the span would then hold a sum over fewer than five rows, by a chain of any length.
"""

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Floats, Mask

_FEW = SMALLEST_GROUP - 1
# Four rows, each counted up to three times, cannot carry a set further than this from the span.
_FAR = _FEW * 3**2
_SUSPECTS, _BEAM = 100, 40
_ZERO = 1e-7


class Ledger:
    def __init__(self, answered: Mask, groups: NDArray[np.intp] | None = None) -> None:
        """Opens with the total, or with each group's. Rows with no answer are a group apart."""
        self._is_whole = groups is None
        self._groups = (~answered).view(np.uint8) if groups is None else groups
        self._sizes = np.maximum(np.bincount(self._groups, minlength=2), 1)
        self._sets = np.empty((0, -(-len(answered) // 8)), np.uint8)
        self._shares = np.empty((0, len(self._sizes)))
        """Of each group's rows, by set. A set less these is what the groups do not tell."""
        self._basis = np.empty((0, 0))
        """Combines the sets, less their shares, into an orthonormal basis."""

    def admit(self, rows: Mask) -> bool:
        """Records the sum over these rows, unless that would give a small group away."""
        bits, counts = np.packbits(rows), self._count(rows)
        shares = counts / self._sizes
        overlaps = np.bitwise_count(self._sets & bits).sum(axis=1) - self._shares @ counts
        known = self._basis @ overlaps
        distance = counts @ (1 - shares) - known @ known
        if distance < _ZERO:
            return True
        nearest = known @ self._basis
        if distance <= _FAR and self._isolates(rows, shares, nearest):
            return False
        step = np.append(-nearest, 1) / np.sqrt(distance)
        self._basis = np.block([[self._basis, np.zeros((len(known), 1))], [step]])
        self._sets, self._shares = np.vstack([self._sets, bits]), np.vstack([self._shares, shares])
        return True

    def _count(self, rows: Mask) -> NDArray[np.intp]:
        if self._is_whole:
            return np.array([np.count_nonzero(rows), 0])
        return np.bincount(self._groups[rows], minlength=len(self._sizes))

    def _isolates(self, rows: Mask, shares: Floats, nearest: Floats) -> bool:
        """Whether the set differs from something in the span by only a few rows."""
        sets = np.unpackbits(self._sets, axis=1, count=len(rows))
        residual = rows - nearest @ sets - (shares - nearest @ self._shares)[self._groups]
        suspects = np.argsort(-np.abs(residual), kind="stable")[:_SUSPECTS]
        groups = self._groups[suspects]
        told = self._basis @ (sets[:, suspects] - self._shares[:, groups])
        within_groups = np.eye(len(groups)) - (groups[:, None] == groups) / self._sizes[groups]
        untold = within_groups - told.T @ told
        return _least_left(untold, residual[suspects], float(residual @ residual)) < _ZERO


def _least_left(untold: Floats, residual: Floats, distance: float) -> float:
    """The squared distance from the span that remains once the best few rows are left out.

    `untold` projects away from the span. Trying every handful would take too long, so this is a
    beam search: each line of it takes one more row at a time, by a step of Cholesky's method.
    """
    left, residuals, steps = np.array([distance]), residual[None], np.empty((1, 0, len(residual)))
    for _ in range(_FEW):
        variances = np.maximum(untold.diagonal() - (steps**2).sum(axis=1), _ZERO)
        after = left[:, None] - residuals**2 / variances
        # Lines that leave the same distance took the same rows, or rows just like them.
        best = np.unique(after.round(9), return_index=True)[1][:_BEAM]
        line, row = np.divmod(best, len(residual))
        spread = np.sqrt(variances[line, row, None])
        step = (untold[row] - np.einsum("ls,lsr->lr", steps[line, :, row], steps[line])) / spread
        left = after[line, row]
        residuals = residuals[line] - step * residuals[line, row, None] / spread
        steps = np.concatenate([steps[line], step[:, None]], axis=1)
    return float(left[0])
