"""Evidence in a log whose records share a site or an id, and so are not independent."""

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import Factor, cross
from toeboard_stats.permutation import agreement

# As when a tenth of the records repeat another. So few change no test, and exact ones are sharper.
_MOST_RECORDS_PER_UNIT = 1.2


def effective_units(sizes: NDArray[np.intp]) -> float:
    """How many units of one size would say as much as these (Kish)."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def is_shared(units: NDArray[np.intp]) -> bool:
    return 1 < effective_units(np.bincount(units)) < len(units) / _MOST_RECORDS_PER_UNIT


def excess_p(first: Factor, second: Factor, sample: SamplingDesign) -> Floats:
    """For each pair of levels, the chance of so many records, by the survey report's test.

    It is nought where records are independent, as the caller's own test is then enough.
    """
    is_independent = not is_shared(sample.clusters)
    if sample.has_repeats_within_sites and is_shared(sample.people):
        rows = np.flatnonzero(sample.once_each)
        first, second, sample = first.take(rows), second.take(rows), sample.take(rows)
    counts = cross(first, second)[1:, 1:].astype(np.float64)
    if is_independent:
        return np.zeros(counts.shape)
    scores = np.eye(len(counts)), np.eye(counts.shape[1])
    return agreement(counts, scores, (first.codes, second.codes), sample.shared).tail(
        np.ones(counts.shape)
    )
