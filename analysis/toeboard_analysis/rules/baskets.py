"""A basket file: no header, and a case a line with its items between commas, semicolons or tabs."""

import csv
import hashlib
import io
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from toeboard_analysis.rules.cases import Cases
from toeboard_analysis.rules.items import Item
from toeboard_core.errors import DataError
from toeboard_core.spelling import spelling_key
from toeboard_validation.reading import limits
from toeboard_validation.reading.delimited import text_encoding

COLUMN = "item"


def read_baskets(path: Path) -> Cases:
    """Spellings that differ only in case or spacing are one item, under the commonest of them."""
    limits.check_limit(path.name, "bytes", path.stat().st_size, limits.FILE_BYTES)
    try:
        text = path.read_text(encoding=text_encoding(path)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise DataError(f"{path.name} mixes encodings; save it as CSV UTF-8.") from error
    found, baskets = _entries(text, path.name)
    spellings: dict[str, list[str]] = defaultdict(list)
    for entry in sorted(found, key=lambda entry: (-len(found[entry]), entry)):
        spellings[spelling_key(entry)].append(entry)
    ticks = [
        (Item(COLUMN, same[0], same[0]), np.unique(np.concatenate([found[s] for s in same])))
        for same in spellings.values()
    ]
    name = "-".join(re.findall(r"\w+", path.stem)) or "baskets"
    return Cases(name, hashlib.sha256(text.encode()).hexdigest(), np.arange(baskets), ticks=ticks)


def _entries(text: str, name: str) -> tuple[dict[str, list[int]], int]:
    """The baskets that hold each entry, and the number of baskets."""
    declared = re.match(r"sep=(.)\n", text)
    delimiter = declared[1] if declared else max(",;\t", key=text.count)
    body = io.StringIO(text[declared.end() :] if declared else text)
    lines = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    found: dict[str, list[int]] = defaultdict(list)
    baskets = 0
    try:
        for line in lines:
            contents = [entry for entry in map(str.strip, line) if entry]
            if any("\n" in entry for entry in contents):
                raise csv.Error("an item runs over several lines")
            for entry in contents:
                found[entry].append(baskets)
            baskets += bool(contents)
    except csv.Error as error:
        raise DataError(f"{name}, basket {baskets + 1}: {error}; close its quote.") from error
    if not baskets:
        raise DataError(f"{name} holds no baskets.")
    return found, baskets
