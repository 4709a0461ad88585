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

_MOST, _NEARLY_ALL, _BUT_FOR_EDITS = 0.75, 0.9, 0.98
_FEWEST_SHARED = 10
_SHORT_QUESTIONNAIRE = 8
"""With fewer answers than this, most people may give every one of them twice."""
_LONG_QUESTIONNAIRE = 15
"""With this many, hardly anyone does."""
_MOST_COMPARISONS = 2e9
_RESAMPLES = 999
_FALSE_ALARM_RATE = 1e-5
_ROWS_TO_ALIGN, _MOST_STARTS_TRIED = 100, 100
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
    keys, their_keys = (one.ids * (len(few) + len(many)) for one in (small, large))
    keys, their_keys = keys + few, their_keys + many
    is_unchanged = has_id & np.isin(keys, their_keys)
    unchanged = is_unchanged.sum() / max(has_id.sum(), 1)
    has_both_waves = pd.Index(large.ids[large.ids >= 0]).duplicated().sum() >= _FEWEST_SHARED
    # Where most people give the same answers anyway, giving them again shows nothing.
    if has_id.sum() >= _FEWEST_SHARED and np.bincount(few[has_id]).max() < has_id.sum() / 2:
        if has_both_waves and unchanged >= _NEARLY_ALL:
            return is_unchanged, _matched(their_keys, keys[is_unchanged])
        if unchanged >= (_BUT_FOR_EDITS if len(shared) < _SHORT_QUESTIONNAIRE else _NEARLY_ALL):
            return has_id, np.isin(large.ids, small.ids[has_id])
    if _is_contained(few, many):
        return np.ones(len(few), dtype=bool), _matched(many, few)
    is_panel = 0.5 < unchanged < _BUT_FOR_EDITS and has_id.sum() >= len(small) / 2
    if is_panel or not codebook.variables.keys() <= {*shared}:
        return None
    return _by_close_answers(small.values[shared], large.values[shared], codebook)


def _by_close_answers(
    small: pd.DataFrame, large: pd.DataFrame, codebook: Codebook
) -> Overlap | None:
    """Where some rows were changed or dropped, only answers too many to match by chance tell.

    An edit touches a few rows, or one column. People who answer again differ here and there.
    """
    both = pd.concat([small, large], ignore_index=True)
    first, second = np.split(duplicate_codes(both, codebook), [len(small)])
    linked = np.isin(first, second[second >= 0]), np.isin(second, first[first >= 0])
    if linked[0].sum() < min(_FEWEST_SHARED, len(small)):
        return None

    def share_alike(columns: pd.Index) -> float:
        own, theirs = row_patterns(small.loc[linked[0], columns], large.loc[linked[1], columns])
        return float(np.isin(own, theirs).mean())

    names, is_nearly_all = small.columns, linked[0].mean() >= _NEARLY_ALL
    if is_nearly_all:
        but_one = (names.drop(name) for name in names if len(small) < len(large) and len(names) > 1)
        are_copies = share_alike(names) >= _MOST or any(
            share_alike(columns) >= _NEARLY_ALL for columns in but_one
        )
    else:
        are_copies = len(names) >= _LONG_QUESTIONNAIRE and share_alike(names) >= _NEARLY_ALL
    if not are_copies:
        return None
    # A link may take in a stranger, so a row has one copy at most, and the closest comes first.
    few, many = row_patterns(small, large)
    found = _paired(np.where(linked[0] | is_nearly_all, few, -1), many)
    if is_nearly_all:
        found = _with_edited(both.fillna(np.inf).to_numpy(), found)
    rest = _paired(np.where(found[0], -1, first), np.where(found[1], -1, second))
    return found[0] | rest[0], found[1] | rest[1]


def _paired(first: Codes, second: Codes) -> Overlap:
    """The rows that pair off by their keys. A key of -1 is none."""
    return _matched(first, second[second >= 0]), _matched(second, first[first >= 0])


def _with_edited(answers: Floats, found: Overlap) -> Overlap:
    """Where the rest of a file is copied, so is a row that is one answer from a leftover one."""
    is_found, size = np.concatenate(found), len(found[0])
    own, others = np.flatnonzero(~found[0]), size + np.flatnonzero(~found[1])
    candidates = answers[others]
    if answers.shape[1] >= _SHORT_QUESTIONNAIRE and len(own) * candidates.size <= _MOST_COMPARISONS:
        for row in own:
            near = others[((candidates != answers[row]).sum(axis=1) <= 1) & ~is_found[others]]
            if len(near):
                is_found[[row, near[0]]] = True
    return is_found[:size], is_found[size:]


def _as_one_block(few: Codes, many: Codes) -> Overlap | None:
    """One file's rows in order within the other's, or the end of one as the start of the other."""
    surprises = np.log((len(few) + len(many)) / np.bincount(np.append(few, many)))[few]
    # In a sorted file, a row like the one before it is no surprise.
    surprises *= few != np.roll(few, 1)
    periods = (start for start in _starts(few, few) if 0 < start <= len(few) / 2)
    if any(np.array_equal(few[period:], few[:-period]) for period in periods):
        return None  # Nor is one in a design that cycles through its patterns.
    for shift in (*_starts(few, many), *-_starts(many, few)):
        own = np.arange(max(-shift, 0), min(len(few), len(many) - shift))
        places = 1 if shift in (0, len(many) - len(few)) else len(many)
        is_surprising = surprises[own].sum() > np.log(places / _FALSE_ALARM_RATE)
        # A few people at the end of one wave may really be the first to answer the next.
        is_enough = len(own) >= min(_FEWEST_SHARED, len(few))
        if is_enough and is_surprising and np.array_equal(few[own], many[own + shift]):
            return np.isin(np.arange(len(few)), own), np.isin(np.arange(len(many)), own + shift)
    return None


def _starts(rows: Codes, within: Codes) -> Codes:
    """Where the first of these rows come in order, as far as there is room."""
    starts = np.flatnonzero(within == rows[0])
    for step, row in enumerate(rows[:_ROWS_TO_ALIGN]):
        starts = starts[
            (within.take(starts + step, mode="clip") == row) | (starts + step >= len(within))
        ]
    return starts[:_MOST_STARTS_TRIED]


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
