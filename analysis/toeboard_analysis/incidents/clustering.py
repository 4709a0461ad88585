"""Evidence in a log whose records share a site or an id, and so are not independent."""

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.incidents.fields import MISSING, Field, cross
from toeboard_analysis.survey.chance import Clusters, agreement
from toeboard_core.parsing import Floats

# As when a tenth of the records repeat another. So few change no test, and exact ones are sharper.
_MOST_RECORDS_PER_UNIT = 1.2


def effective_units(sizes: NDArray[np.intp]) -> float:
    """How many units of one size would say as much as these (Kish)."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def is_shared(units: NDArray[np.intp]) -> bool:
    return 1 < effective_units(np.bincount(units)) < len(units) / _MOST_RECORDS_PER_UNIT


def shared_units(units: NDArray[np.intp]) -> Clusters | None:
    return Clusters.of(units) if is_shared(units) else None


def excess_p(first: Field, second: Field, clusters: Clusters) -> Floats:
    """For each pair of levels, the chance of so many records, by the survey report's test."""
    counts = cross(first, second)[1:, 1:].astype(np.float64)
    x, y = (np.where(f.codes == MISSING, len(f.levels), f.codes) for f in (first, second))
    test = agreement(counts, (np.eye(len(counts)), np.eye(counts.shape[1])), (x, y), clusters)
    return test.tail(np.ones(counts.shape))
