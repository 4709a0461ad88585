"""Whether a dataset is a log of events or a survey."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from toeboard_core.codebook import Codebook
from toeboard_core.errors import AnswerError
from toeboard_core.languages import mentions
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting.private import is_personal_date
from toeboard_validation.times import Times, look_like_dates, parse_times

# A log may rate likelihood, severity and risk on one scale, so three ratings prove nothing.
_FEWEST_IN_BATTERY = 4
_FEWEST_DAYS = 5
_LONGER_THAN_FIELDWORK = 12
"""In weeks that have a row."""
_FEWEST_LOG_HEADERS = 2
_SAMPLED_ROWS, _NEARLY_ALL = 200, 0.9


def is_log(dataset: Dataset) -> bool:
    """A log has an event date spread over time, and no battery of ratings.

    Headers decide only what the data leaves open: whether a few weeks of dates are a form's own
    stamps, and what a table without dates is.
    """
    codebook = dataset.codebook
    if _has_battery(codebook):
        return False
    for header, times in _dates(dataset):
        days = np.unique(times[~np.isnat(times)].astype("datetime64[D]"))
        if len(np.unique(days.astype("datetime64[W]"))) >= _LONGER_THAN_FIELDWORK:
            return True
        if len(days) >= _FEWEST_DAYS and not mentions(header, "headers.submitted"):
            return True
    return sum(mentions(name, "headers.log") for name in codebook.columns) >= _FEWEST_LOG_HEADERS


def is_of_reports(dataset: Dataset) -> bool:
    """Most rows have a description and there is no battery: a log, even with no dates."""
    is_described = any((column != "").mean() >= 0.5 for column in dataset.texts.values())
    return is_described and not _has_battery(dataset.codebook)


def _dates(dataset: Dataset) -> Iterator[tuple[str, Times]]:
    """The time column or else, since a month's dates get no role, any that dates every row."""
    if dataset.design.times is not None:
        yield dataset.codebook.column_with_role("time") or "", dataset.design.times
        return
    for sheet in dataset.cells.sheets if dataset.cells else ():
        for header in sheet.headers:
            sample = pd.Index(sheet.cells[header][:_SAMPLED_ROWS].to_pylist(), dtype="str")
            is_dated = len(sample) and look_like_dates(sample).mean() >= _NEARLY_ALL
            if is_dated and not is_personal_date(header):
                with suppress(AnswerError):
                    yield header, parse_times(sheet.answers(header).categories, None)


def _has_battery(codebook: Codebook) -> bool:
    ratings = Counter(one.levels for one in codebook.columns.values() if one.type == "ordinal")
    return bool(codebook.scales) or max(ratings.values(), default=0) >= _FEWEST_IN_BATTERY
