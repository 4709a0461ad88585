"""Evidence in a log whose records share a site or an id, and so are not independent."""

import numpy as np

from toeboard_analysis.incidents.fields import MISSING, Field, cross
from toeboard_analysis.survey.chance import Clusters, agreement
from toeboard_core.parsing import Floats
from toeboard_training.problem import Rows

# A few duplicates change no test, and the exact ones are sharper.
_MOST_UNITS_PER_RECORD = 0.9


def shared_units(units: Rows) -> Clusters | None:
    is_shared = 1 < len(np.unique(units)) < _MOST_UNITS_PER_RECORD * len(units)
    return Clusters.of(units) if is_shared else None


def excess_p(first: Field, second: Field, clusters: Clusters) -> Floats:
    """For each pair of levels, the chance of so many records, by the survey report's test."""
    counts = cross(first, second)[1:, 1:].astype(np.float64)
    x, y = (np.where(f.codes == MISSING, len(f.levels), f.codes) for f in (first, second))
    test = agreement(counts, (np.eye(len(counts)), np.eye(counts.shape[1])), (x, y), clusters)
    return test.tail(np.ones(counts.shape))
