"""Whether a dataset is a log of events or a survey."""

from collections import Counter

import numpy as np

from toeboard_core.codebook import Codebook
from toeboard_core.languages import mentions
from toeboard_validation.dataset import Dataset

# A log may rate likelihood, severity and risk on one scale, so three ratings prove nothing.
_FEWEST_IN_BATTERY = 4
_FEWEST_DAYS = 5
_LONGER_THAN_FIELDWORK = 12
"""In weeks that have a row."""
_FEWEST_LOG_HEADERS = 2


def is_log(dataset: Dataset) -> bool:
    """A log has an event date spread over time, and no battery of ratings.

    Headers decide only what the data leaves open: whether a few weeks of dates are a form's own
    stamps, and what a table without dates is.
    """
    codebook, times = dataset.codebook, dataset.design.times
    if _has_battery(codebook):
        return False
    if times is not None:
        days = np.unique(times[~np.isnat(times)].astype("datetime64[D]"))
        if len(np.unique(days.astype("datetime64[W]"))) >= _LONGER_THAN_FIELDWORK:
            return True
        header = codebook.column_with_role("time") or ""
        if len(days) >= _FEWEST_DAYS and not mentions(header, "headers.submitted"):
            return True
    return sum(mentions(name, "headers.log") for name in codebook.columns) >= _FEWEST_LOG_HEADERS


def _has_battery(codebook: Codebook) -> bool:
    ratings = Counter(one.levels for one in codebook.columns.values() if one.type == "ordinal")
    return bool(codebook.scales) or max(ratings.values(), default=0) >= _FEWEST_IN_BATTERY
