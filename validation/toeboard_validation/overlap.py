"""Responses that are in two files, as when a form that stayed open is exported again.

Equal answers alone show nothing: strangers share them on a short questionnaire, and so does one
person in two waves. So each test here is about the files as wholes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_core.arrays import Codes, Floats, Mask
from toeboard_core.codebook import Codebook
from toeboard_validation.duplicates import duplicate_codes

_NEARLY_ALL = 0.9
_BUT_FOR_EDITS = 0.98
_FEWEST_SHARED = 10
_LONG_QUESTIONNAIRE = 15
"""With this many answers, few people give every one of them twice."""
_RESAMPLES = 999
_SURPRISE = np.log(1e6)
_MOST_STARTS_TRIED = 100
_DAY = 86_400

Overlap = tuple[Mask, Mask]
"""The rows of each file that are in the other."""


@dataclass(frozen=True, eq=False)
class Responses:
    values: pd.DataFrame
    ids: Codes
    """Numbered alike in both files, and -1 where a row has none."""
    seconds: Floats | None = None

    def __len__(self) -> int:
        return len(self.ids)


def find_overlap(first: Responses, second: Responses, codebook: Codebook) -> Overlap:
    if len(first) > len(second):
        return find_overlap(second, first, codebook)[::-1]
    found = _overlap(first, second, codebook)
    if found and not _are_days_apart(first, second, found):
        return found
    return np.zeros(len(first), dtype=bool), np.zeros(len(second), dtype=bool)


def row_patterns(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Codes, Codes]:
    """A number for each distinct row of answers, alike in both."""
    both = pd.concat([first, second]).fillna(np.inf)
    patterns = pd.factorize(pd.util.hash_pandas_object(both, index=False))[0]
    return patterns[: len(first)], patterns[len(first) :]


def _overlap(small: Responses, large: Responses, codebook: Codebook) -> Overlap | None:
    shared = [name for name in small.values if name in large.values]
    if not (shared and len(small)):
        return None
    few, many = row_patterns(small.values[shared], large.values[shared])
    if found := _as_one_block(few, many):
        return found

    has_id = np.isin(small.ids, large.ids[large.ids >= 0])
    keys = [
        ids * (len(few) + len(many)) + one for ids, one in ((small.ids, few), (large.ids, many))
    ]
    is_unchanged = has_id & np.isin(*keys)
    unchanged = is_unchanged.sum() / max(has_id.sum(), 1)
    has_both_waves = pd.Index(large.ids[large.ids >= 0]).duplicated().sum() >= _FEWEST_SHARED
    # Where most people give the same answers anyway, giving them again shows nothing.
    if has_id.sum() >= _FEWEST_SHARED and np.bincount(few[has_id]).max() < has_id.sum() / 2:
        if has_both_waves and unchanged >= _NEARLY_ALL:
            return is_unchanged, _matched(keys[1], keys[0][is_unchanged])
        is_long = len(shared) >= _LONG_QUESTIONNAIRE
        if unchanged >= (_NEARLY_ALL if is_long else _BUT_FOR_EDITS):
            return has_id, np.isin(large.ids, small.ids[has_id])
    if _is_contained(few, many):
        return np.ones(len(few), dtype=bool), _matched(many, few)
    is_panel = 0.5 < unchanged < _BUT_FOR_EDITS and has_id.sum() >= len(small) / 2
    if is_panel or not codebook.variables.keys() <= {*shared}:
        return None

    # Where some rows were changed or dropped, only answers too many to match by chance tell.
    both = pd.concat([small.values[shared], large.values[shared]], ignore_index=True)
    first, second = np.split(duplicate_codes(both, codebook), [len(small)])
    linked = np.isin(first, second[second >= 0]), np.isin(second, first[first >= 0])
    if linked[0].sum() < min(_FEWEST_SHARED, len(small)):
        return None
    are_exact = np.isin(few[linked[0]], many).mean() >= _NEARLY_ALL
    if linked[0].mean() >= _NEARLY_ALL:
        return linked if are_exact or (len(small) < len(large) and not has_id.any()) else None
    is_telling = len(shared) >= _LONG_QUESTIONNAIRE and are_exact
    # A person whose id is in both files, with other answers, shows that these are two waves.
    return linked if is_telling and not (is_unchanged & linked[0]).any() else None


def _as_one_block(few: Codes, many: Codes) -> Overlap | None:
    """One file's rows in order within the other's, or the end of one as the start of the other."""
    surprises = np.log((len(few) + len(many)) / np.bincount(np.append(few, many)))[few]
    # In a sorted file, a row like the one before it is no surprise.
    surprises *= few != np.roll(few, 1)
    within = np.flatnonzero(many == few[0])
    for row in range(1, min(len(few), _FEWEST_SHARED)):
        within = within[many.take(within + row, mode="clip") == few[row]]
    before = np.flatnonzero(few == many[0])
    for row in range(1, min(len(few), _FEWEST_SHARED)):
        before = before[few.take(before + row, mode="clip") == many[row]]
    for shift in (*within[:_MOST_STARTS_TRIED], *-before[:_MOST_STARTS_TRIED]):
        own = np.arange(max(-shift, 0), min(len(few), len(many) - shift))
        is_surprising = surprises[own].sum() > _SURPRISE + np.log(len(many))
        if is_surprising and np.array_equal(few[own], many[own + shift]):
            return np.isin(np.arange(len(few)), own), np.isin(np.arange(len(many)), own + shift)
    return None


def _is_contained(few: Codes, many: Codes) -> bool:
    """Whether every row is there, in any order, and chance would not do that.

    A short questionnaire has few patterns of answers, so resamples of the rows must not fit.
    """
    totals = np.bincount(many, minlength=few.max() + 1)

    def fits(rows: Codes) -> bool:
        return bool((np.bincount(rows, minlength=len(totals)) <= totals).all())

    rng = np.random.default_rng(0)
    return fits(few) and not any(fits(rng.choice(few, len(few))) for _ in range(_RESAMPLES))


def _matched(keys: Codes, wanted: Codes) -> Mask:
    """One of the `keys` for each that is wanted."""
    earlier_alike = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    counts = pd.Series(wanted).value_counts().reindex(keys, fill_value=0).to_numpy()
    return np.asarray(earlier_alike < counts)


def _are_days_apart(first: Responses, second: Responses, found: Overlap) -> bool:
    """Then they were given twice. A time zone moves a copy's time by less."""
    if first.seconds is None or second.seconds is None:
        return False
    one, other = pd.Series(first.seconds[found[0]]), pd.Series(second.seconds[found[1]])
    return bool(one.min() > other.max() + _DAY or other.min() > one.max() + _DAY)
