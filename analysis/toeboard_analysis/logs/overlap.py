"""Records that are in several exports of one log."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from toeboard_analysis.logs.columns import Columns
from toeboard_core.arrays import Codes, Mask, Rows
from toeboard_validation.times import Times

# Two files are exports of one log if this share of their records for the same days match.
_SAME_LOG = 0.8


def superseded(
    columns: Columns, dated: tuple[str, Times] | None, changing: Collection[str]
) -> Mask:
    """The records of which a later export has a newer copy. None is dropped for its own file's.

    `changing` are the columns that may differ between two copies, such as the status. With
    no dates, only an id can show that two like records are one.
    """
    date, days = dated or (None, np.full(len(columns.dataset), np.datetime64("NaT", "D")))
    is_old, pool, cells = np.zeros(len(days), dtype=bool), columns.pool, columns.dataset.cells
    if pool is None or cells is None or len(cells.sheets) < 2:
        return is_old
    files = pool.files()[cells.accepted]
    numbers = np.where(np.isnat(days), np.nan, days.astype(np.float64))
    # Of two that end on one day, the one given last is the later.
    exports = sorted(
        (np.flatnonzero(files == file) for file in np.unique(files)),
        key=lambda rows: np.nan_to_num(numbers[rows]).max(),
    )
    entries = pool.codebook.columns
    codes = {
        name: pool.identities(name)[cells.accepted]
        for name, entry in entries.items()
        if pool.has(name) and name != date and name not in changing and entry.role != "consequence"
    }
    ids = [
        name
        for name in codes
        if (entries[name].role == "id" or columns.says(name, "headers.id"))
        and all(_is_key(codes[name][rows]) for rows in exports)
    ]
    # A row number is an id too, but says nothing from one export to the next.
    content = _hashed([numbers, *(codes[name] for name in codes if name not in ids)])
    telling = numbers if dated else content
    for place, older in enumerate(exports):
        for newer in exports[place + 1 :]:
            by_id = (_copies_by_id(codes[name], telling, older, newer) for name in ids)
            found = next((each for each in by_id if each is not None), None)
            if found is None and dated:
                found = _copies_by_content(content, numbers, older, newer)
            if found is not None:
                is_old[older[found]] = True
    return is_old


def _is_key(codes: Codes) -> bool:
    return bool(len(pd.unique(codes[codes >= 0])) >= 0.9 * len(codes))


def _hashed(columns: list[np.ndarray]) -> Codes:
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return np.asarray(pd.util.hash_pandas_object(frame, index=False).factorize()[0])


def _numbered(keys: Codes) -> pd.MultiIndex:
    """The second of two like records matches only another second."""
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount()])


def _copies_by_id(ids: Codes, days: np.ndarray, older: Rows, newer: Rows) -> Mask | None:
    """None if the files give one id to different records, as when each numbers from 1."""
    keys = np.where(ids >= 0, ids, -1 - np.nan_to_num(days).astype(np.intp))
    places = _numbered(keys[newer]).get_indexer(_numbered(keys[older]))
    is_copy = np.asarray(places >= 0)
    agree = days[older[is_copy]] == days[newer[places[is_copy]]]
    return is_copy if not is_copy.any() or agree.mean() >= _SAME_LOG else None


def _copies_by_content(content: Codes, days: np.ndarray, older: Rows, newer: Rows) -> Mask:
    is_copy = np.asarray(_numbered(content[older]).isin(_numbered(content[newer])))
    if not is_copy.any() or np.isnan(days[older[is_copy]]).all():
        return is_copy
    first = max(np.nanmin(days[older]), np.nanmin(days[newer]))
    last = np.nanmax(days[older])
    in_older, in_newer = ((days[rows] >= first) & (days[rows] <= last) for rows in (older, newer))
    if is_copy.sum() >= _SAME_LOG * in_older.sum():
        # The few that do not match were edited since. The newer may start part-way through a day.
        return np.asarray(is_copy | (days[older] > first))
    return is_copy if is_copy.sum() >= _SAME_LOG * in_newer.sum() else np.zeros_like(is_copy)
