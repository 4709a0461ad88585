"""A basket file: no header, and a case a line with its items between commas, semicolons or tabs.

It has no columns for the gate to check, so the checks that still apply are made here.
"""

import csv
import hashlib
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.items import Item
from toeboard_analysis.page.text import counted
from toeboard_analysis.personal import personal_kind
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError
from toeboard_core.reading.delimited import sniff_delimiter
from toeboard_core.reading.file import SAMPLE_BYTES, File
from toeboard_stats.contingency import by_group
from toeboard_stats.design import SamplingDesign
from toeboard_validation.drafting.private import could_identify

COLUMN = "item"
MOST_SPELLINGS, MOST_ENTRIES = 1_000_000, 50_000_000
LONGEST_ITEM_WORDS = 8
_TEXT_ENDINGS = ("", ".basket", ".csv", ".tsv", ".txt", ".dat", ".data")
# Who, when and where come at the start or the end of a line.
_FIRST_PLACES = 3


@dataclass(frozen=True, eq=False)
class _Entries:
    items: pd.Categorical
    """Every line's entries in turn. Spellings that differ only in case or spacing are one item."""
    lengths: NDArray[np.intp]


def read_baskets(path: Path, encoding: str | None = None) -> Cases:
    file = File.at(path, encoding)
    if file.suffix not in _TEXT_ENDINGS:
        raise DataError(f"Baskets are read from text; save {file.name} as CSV, a basket a line.")
    entries = _entries(file)
    _refuse_other_shapes(entries, file.name)
    items, baskets = entries.items, np.arange(len(entries.lengths))
    found = by_group(baskets.repeat(entries.lengths), items.codes, len(items.categories))
    private = _personal_items(entries) | set(filter(could_identify, items.categories))
    ticks = [
        (Item(COLUMN, name, name, name in private or _is_prose(name)), np.unique(holders))
        for name, holders in zip(items.categories, found, strict=True)
    ]
    kept_off = f"Kept off the page (names or contact details): {counted(len(private), 'item')}."
    notes = [*file.encoding_notes(file.encoding()), *([kept_off] if private else [])]
    digest = hashlib.sha256()
    for piece in file.pieces():
        digest.update(piece)
    name = "-".join(re.findall(r"\w+", path.stem)) or "baskets"
    return Cases(
        name, digest.hexdigest(), SamplingDesign(baskets, baskets), ticks=ticks, notes=notes
    )


def _entries(file: File) -> _Entries:
    numbers: dict[str, int] = {}
    codes, lengths = array("i"), array("i")
    try:
        for line in _lines(file):
            if "\n" in "".join(line):
                raise csv.Error("an item runs over several lines")
            codes.extend([numbers.setdefault(entry, len(numbers)) for entry in line])
            lengths.append(len(line))
            file.limits.check(file.name, "baskets", len(lengths), file.limits.rows)
            file.limits.check(file.name, "entries", len(codes), MOST_ENTRIES)
            file.limits.check(file.name, "different items", len(numbers), MOST_SPELLINGS)
    except csv.Error as error:
        where = f"{file.name}, basket {len(lengths) + 1}"
        raise DataError(f"{where}: {error}; close its quote.") from error
    except UnicodeError as error:
        raise file.undecodable() from error
    times, commonest = np.bincount(codes).tolist(), dict[str, str]()
    for entry in sorted(numbers, key=lambda entry: (-times[numbers[entry]], entry)):
        commonest.setdefault(spelling_key(entry), entry)
    spelt = [commonest[spelling_key(entry)] for entry in numbers]
    items = pd.Categorical(spelt, list(commonest.values())).take(codes)
    return _Entries(items, np.array(lengths, np.intp))


def _lines(file: File) -> Iterator[list[str]]:
    with file.open_text(file.encoding()) as text:
        head = text.read(SAMPLE_BYTES)
        text.seek(0)
        text.read(head.startswith("\ufeff"))
        delimiter, declared = sniff_delimiter(head.removeprefix("\ufeff"), is_ragged=True)
        text.read(declared)
        for line in csv.reader(text, delimiter=delimiter, skipinitialspace=True):
            if entries := [entry for entry in map(str.strip, line) if entry]:
                yield entries


def _refuse_other_shapes(entries: _Entries, name: str) -> None:
    items, lengths = entries.items, entries.lengths
    if lengths.max(initial=0) < 2:
        raise DataError(
            f"{name} has no line with two items. Put a basket on each line, with commas, "
            "semicolons or tabs between its items."
        )
    times = np.bincount(items.codes)
    is_typed = items.categories.map(_is_prose).to_numpy(bool) & (times < SMALLEST_GROUP)
    if 2 * times[is_typed].sum() > len(lengths):
        raise DataError(f"{name} holds sentences, not items. If it is a table, drop --baskets.")
    is_header = lengths[0] == lengths.max() and (times[items.codes[: lengths[0]]] == 1).all()
    if is_header and len(lengths) > SMALLEST_GROUP:
        raise DataError(
            f"The first line of {name} looks like a header, so this is a table: drop --baskets "
            'and any ".basket" in its name. If these are baskets, delete that line.'
        )


def _is_prose(item: str) -> bool:
    return len(item.split()) > LONGEST_ITEM_WORDS


def _personal_items(entries: _Entries) -> set[str]:
    """Sets of items that the gate would set aside, if they were a column.

    One set is the items that keep to a place in the line; another, the few that have capitals.
    """
    items, lengths = entries.items, entries.lengths
    ends, times, suspects = lengths.cumsum(), np.bincount(items.codes), []
    for places in (ends - 1, *((ends - lengths + n)[lengths > n] for n in range(_FIRST_PLACES))):
        there = np.bincount(items.codes[places], minlength=len(times))
        if 2 * times[there == times].sum() > len(lengths):
            suspects.append(there == times)
    titled = items.categories.str.istitle()
    if titled.sum() > 2 and 2 * times[titled].sum() <= len(items):
        suspects.append(titled)
    personal = (each for each in suspects if personal_kind("", items[each[items.codes]]))
    return {name for each in personal for name in items.categories[each]}
