"""Labels for groups whose names are not shown.

A label is a keyed hash of the name, and the key is a hash of the data. So the same rows always get
the same labels, and knowing the names is not enough to tell which is whose.
"""

import hmac
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from toeboard_core.arrays import Mask
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.reading.sheet import Sheet
from toeboard_validation.drafting import names, private
from toeboard_validation.mending import FILE, ROW
from toeboard_validation.pool import Pool

NAME_HIDDEN = "(name hidden)"

_FEWEST_DIGITS, _MOST_DIGITS = 3, 20


def shows_names(
    header: str, labels: Collection[str], is_private: bool, is_trusted: bool = False
) -> bool:
    """Crews are often known by their foreman."""
    if is_private or any(map(private.is_contact, labels)):
        return False
    return is_trusted or names.judge(header, labels) is names.Verdict.WORDS


def secret_of(sheets: Sequence[Sheet]) -> bytes:
    return str(sum(sheet.content_hash for sheet in sheets)).encode()


def pseudonyms(labels: Sequence[str], secret: bytes) -> list[str]:
    """As short as tells them apart. They are no ranks, which would pass for another export's."""
    keys = (str(answer_key(label)).encode(errors="replace") for label in labels)
    hashes = [int.from_bytes(hmac.digest(secret, key, "sha256")) for key in keys]
    codes = [f"{one % 10**_MOST_DIGITS:0{_MOST_DIGITS}}" for one in hashes]
    digits = _FEWEST_DIGITS
    while len({code[:digits] for code in codes}) < len(set(codes)):
        digits += 1
    return [f"No. {code[:digits]} {NAME_HIDDEN}" for code in codes]


def group_key(pool: Pool, accepted: Mask, groups: pd.Categorical | None) -> pd.DataFrame | None:
    """Each hidden group's first row, by which only someone with the file can find its name."""
    name = pool.codebook.column_with_role("group")
    if name is None or groups is None:
        return None
    column, labels = pool.codebook.columns[name], list(map(str, groups.categories))
    headers = {name, column.wording or name}
    if all(shows_names(header, labels, column.private, column.trusted) for header in headers):
        return None
    codes, firsts = np.unique(groups.codes, return_index=True)
    key = pd.DataFrame(pool.places(np.flatnonzero(accepted)[firsts[codes >= 0]]), None, [FILE, ROW])
    key.insert(0, "Label", pseudonyms(labels, secret_of(pool.sheets)))
    return key.sort_values("Label")
