"""Rows that sum up the others, and notes under a table. Neither is a respondent's."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from toeboard_core import languages
from toeboard_core.arrays import Floats, Mask
from toeboard_core.reading.sheet import Sheet, joined

_CELLS_TESTED = 50_000
_ROWS_SAMPLED = 200
_LONGEST_LABEL = 60
_FOOT_ROWS = 3
_EARLIER_TOTALS = 50
# Additions that must come out right, if the row's label says "total" and if it does not.
_WORDED_ADDITIONS, _UNWORDED_ADDITIONS = 2, 4
_TOTAL = "answers.total"


def without_totals(blocks: Iterator[Sheet]) -> Iterator[Sheet]:
    """A long file is tested throughout only if its first block or its foot shows a total."""
    if (held := next(blocks, None)) is None:
        return
    if _is_long(held) and _has_worded_totals(held):
        yield _tested(joined([held, *blocks]), is_part=False)
        return
    is_part, usual_bytes = False, held.cells.nbytes
    for block in blocks:
        if 2 * block.cells.nbytes < usual_bytes:  # The foot needs rows above it to be judged by.
            held = joined([held, block])
        else:
            yield held
            held, is_part = block, True
    if _is_long(held):
        foot = _Grid(_rows(held, max(len(held) - _ROWS_SAMPLED, 0), len(held)))
        if not np.any(foot.summaries(is_part=True)):
            yield held
            return
    yield _tested(held, is_part)


def _is_long(sheet: Sheet) -> bool:
    return bool(sheet.cells.num_columns * len(sheet) > _CELLS_TESTED)


def _has_worded_totals(sheet: Sheet) -> bool:
    """Judged down to the first rows whose label has the word."""
    every = pa.chunked_array([chunk for column in sheet.cells.columns for chunk in column.chunks])
    cells = pc.unique(every)
    cells = cells.filter(pc.less_equal(pc.utf8_length(cells), 2 * _LONGEST_LABEL))
    # Without their digits, a million record numbers are one label.
    labels = pc.replace_substring_regex(cells, r"\S*\d\S*", "").dictionary_encode()
    has_word = _are(labels.dictionary.to_pylist(), _TOTAL, whole=False)
    if not has_word.any():
        return False
    is_worded = pc.is_in(every, cells.filter(has_word[labels.indices])).to_numpy()
    is_labelled = is_worded.reshape(-1, len(sheet)).any(axis=0)
    end = max(np.flatnonzero(is_labelled)[:_WORDED_ADDITIONS][-1] + 1, _ROWS_SAMPLED)
    return bool(_Grid(_rows(sheet, 0, end)).worded_totals().any())


def _tested(sheet: Sheet, is_part: bool) -> Sheet:
    if len(sheet) < 2:
        return sheet
    totals, notes = _Grid(sheet).summaries(is_part)
    return sheet.without(totals, "totals").without(notes[~totals], "a note")


def _rows(sheet: Sheet, start: int, stop: int) -> Sheet:
    return Sheet(sheet.name, sheet.cells[start:stop], sheet.rows[start:stop])


class _Grid:
    def __init__(self, sheet: Sheet) -> None:
        chunks = chain.from_iterable(column.chunks for column in sheet.cells.columns)
        cells = pa.concat_arrays(list(chunks)).dictionary_encode()
        texts = pc.utf8_trim_whitespace(cells.dictionary)
        codes = cells.indices.to_numpy().reshape(-1, len(sheet)).T
        self.numbers = _numbers(texts)[codes]
        self.is_number = ~np.isnan(self.numbers)
        self.is_text = (pc.binary_length(texts).to_numpy() > 0)[codes] & ~self.is_number
        self.text_cells = self.is_text.sum(axis=1)
        # A row's label is its first text. The word may also come second: "Site A, Total, 12".
        self.label_at = self.is_text.argmax(axis=1)
        second = (self.is_text.cumsum(axis=1) == 2).argmax(axis=1)
        rows = np.arange(len(sheet))
        self.labels, others = (
            pc.if_else(self.text_cells > n, texts.take(codes[rows, at]), "").to_pylist()
            for n, at in enumerate((self.label_at, second))
        )
        self.is_named = _are(self.labels, _TOTAL) | _are(others, _TOTAL)
        self.is_mentioned = self.is_named | _are(self.labels, _TOTAL, whole=False)

    def worded_totals(self) -> Mask:
        """The word is not enough: it is also a degree of disability, and in firms' names."""
        is_among_numbers = (self.is_number.mean(axis=0) > 0.5)[self.label_at]
        is_bare = (self.text_cells == 1) & (is_among_numbers | (np.median(self.text_cells) > 1))
        found = self.is_named & is_bare
        if found.sum() < 0.5 * self.is_named.sum():
            found[:] = False
        for rows in (self.is_mentioned, self.is_named):
            if self._add_up(rows & ~found, found, _WORDED_ADDITIONS):
                found |= rows
        return np.asarray(found)

    def summaries(self, is_part: bool) -> tuple[Mask, Mask]:
        """The totals and the notes."""
        totals, places = self.worded_totals(), np.arange(len(self.labels))
        is_lone = (self.text_cells == 1) & ~self.is_number.any(axis=1) & (self.numbers.shape[1] > 2)
        end = len(places)
        while end > 1 and (totals[end - 1] or is_lone[end - 1] or self._is_summary(end - 1)):
            end -= 1
            totals[end] |= self._is_summary(end)
        # In a language that we lack, totals show by their sums, and end at the table's foot.
        for at in range(max(end - _FOOT_ROWS, _UNWORDED_ADDITIONS), end):
            is_alike = (self.is_text == self.is_text[at]) & (self.is_number == self.is_number[at])
            has_label = np.array([label == self.labels[at] for label in self.labels])
            for rows in (is_alike.all(axis=1), has_label, places == at):
                if self._add_up(rows & ~totals, totals, _UNWORDED_ADDITIONS):
                    totals |= rows
        if is_part:
            totals[end - 1] |= self._outweighs(end - 1)
        elif end > _UNWORDED_ADDITIONS:
            totals[0] |= self._heads(totals)
        is_under = totals[end - 1 :].cumsum() > 0
        notes = np.zeros_like(totals)
        notes[end:] = is_lone[end:] & (is_under[1:] | _are_notes(self.labels[end:]))
        return totals, notes & ~totals

    def _is_summary(self, at: int) -> bool:
        """At the foot. "Average" is also an answer, but then others have given it too."""
        label = self.labels[at]
        is_statistic = self.text_cells[at] == 1 and _are([label], "answers.statistic")[0]
        is_first = not self.is_number[at, : self.label_at[at]].any()
        is_worded = is_statistic or _are([label], _TOTAL)[0]
        return bool(is_worded and is_first and self.labels.index(label) == at)

    def _amounts(self, left_out: Mask, columns: Mask) -> Floats:
        """A column of ticks is added up by counting them."""
        numbers, ticks = self.numbers[:, columns], self.is_text[:, columns]
        return np.where(left_out[:, None], 0, np.where(np.isnan(numbers), ticks, numbers))

    def _add_up(self, rows: Mask, known: Mask, fewest: int) -> bool:
        """Whether each of these rows sums those above it, back to an earlier total or the top."""
        if not 0 < rows.sum() <= len(rows) / 2:
            return False
        columns = self.is_number[rows].any(axis=0)
        amounts, totals = self._amounts(rows | known, columns), np.flatnonzero(rows | known)
        sums, terms = (np.insert(a.cumsum(axis=0), 0, 0, axis=0) for a in (amounts, amounts != 0))
        additions = 0
        for at in np.flatnonzero(rows).tolist():
            starts = np.append(0, totals[totals < at][-_EARLIER_TOTALS:])
            stated = self.numbers[at, columns]
            right = _additions(stated, sums[at] - sums[starts], terms[at] - terms[starts])
            if right < 0:
                return False
            additions += right
        return additions >= fewest

    def _heads(self, known: Mask) -> bool:
        """Whether the first row sums those below it."""
        columns = self.is_number[0]
        below = self._amounts(known, columns)[None, 1:]
        right = _additions(self.numbers[0, columns], below.sum(axis=1), (below != 0).sum(axis=1))
        return right >= _UNWORDED_ADDITIONS

    def _outweighs(self, at: int) -> bool:
        """With the top of the file gone by: most of its numbers exceed the sum of all in sight."""
        above, stated = np.nan_to_num(self.numbers[:at]), np.nan_to_num(self.numbers[at])
        is_larger = (stated >= above.sum(axis=0)) & ((above > 0).sum(axis=0) >= 10)
        is_missing_code = np.isin(stated, 10.0 ** np.arange(2, 10) - 1)
        is_unlike = (self.is_text[:at] != self.is_text[at]).all(axis=0).any() or (
            self.labels[at] not in self.labels[:at]
        )
        larger = (is_larger & ~is_missing_code).sum()
        return bool(is_unlike and larger > np.count_nonzero(stated) / 2)


def _additions(row: Floats, sums: Floats, terms: NDArray[np.int64]) -> int:
    """How many the row has right, by the run of rows that fits best. -1 if none fits."""
    stated = np.nan_to_num(row)
    rounding = np.abs(stated) * np.where(stated % 1 == 0, 1e-9, 1e-3)
    is_right = (np.abs(sums - stated) <= rounding) & (stated != 0)
    additions = ((terms - 1) * is_right).sum(axis=1)
    # Beside its sums a total may hold rates and averages, if the sums are beyond doubt.
    needed = np.count_nonzero(stated) * np.where(additions >= 10, 0.33, 0.51)
    return int(additions[is_right.sum(axis=1) >= needed].max(initial=-1))


def _numbers(texts: pa.Array) -> Floats:
    """Near enough for sums: a last mark is a decimal one, unless three digits follow it."""
    bare = pc.replace_substring_regex(texts, r"[\p{Sc}\p{Zs}']", "")
    is_number = pc.match_substring_regex(bare, r"^-?\d[\d.,]{0,30}$").to_numpy(False)
    bare = pc.replace_substring_regex(bare.filter(is_number), r"[.,](\d{3})\b", r"\1")
    numbers = np.full(len(texts), np.nan)
    plain = pc.replace_substring(bare, ",", ".").to_numpy(False)
    numbers[is_number] = pd.to_numeric(plain, errors="coerce")
    return numbers


def _are(labels: list[str], key: str, whole: bool = True) -> Mask:
    find = languages.pattern(key).fullmatch if whole else languages.pattern(key).search
    found = {
        one for one in set(labels) if len(one) <= _LONGEST_LABEL and find(languages.plain(one))
    }
    return np.array([label in found for label in labels], dtype=bool)


def _are_notes(labels: list[str]) -> Mask:
    starts = languages.pattern("answers.footnote").match
    found = [
        re.match(r"\*+ ?\w|\W{3,}$", one) or (" " in one and starts(languages.plain(one)))
        for one in labels
    ]
    return np.array(list(map(bool, found)), dtype=bool)
