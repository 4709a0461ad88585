"""Which of a file's headers is which of a codebook's columns."""

import re
from collections.abc import Iterable, Mapping, Sequence

from toeboard_core.codebook.schema import Codebook
from toeboard_core.codebook.spelling import spelling_key


def match_headers(
    headers: Sequence[str], codebook: Codebook, wordings: Mapping[str, str | None] | None = None
) -> dict[str, str]:
    """From a column to its header: by name, then by alias, then by the question's wording.

    `wordings` are those that the file itself gives its headers.
    """
    columns = codebook.columns.items()
    by_header = {spelling_key(header): header for header in reversed(headers)}
    file_worded = _by_wording((wordings or {}).items())
    worded = _by_wording((name, column.wording) for name, column in columns)
    attempts = [
        *((name, by_header.get(spelling_key(name))) for name in codebook.columns),
        *((name, by_header.get(spelling_key(h))) for name, one in columns for h in one.headers),
        *((name, by_header.get(wording)) for wording, name in worded.items()),
        *((name, file_worded.get(spelling_key(name))) for name in codebook.columns),
        *(
            (name, by_header.get(spelling_key(other_repeat(name, codebook))))
            for name in codebook.columns
        ),
    ]
    matched: dict[str, str] = {}
    taken = set()
    for name, header in attempts:
        if header is not None and name not in matched and header not in taken:
            matched[name] = header
            taken.add(header)
    return matched


def other_repeat(name: str, codebook: Codebook) -> str:
    """Our reader calls the second column with one header `Q (2)`, and pandas calls it `Q.1`."""
    if (ours := re.fullmatch(r"(.*) \((\d+)\)", name)) and ours[1] in codebook.columns:
        name = f"{ours[1]}.{int(ours[2]) - 1}"
    elif (theirs := re.fullmatch(r"(.*)\.(\d+)", name)) and theirs[1] in codebook.columns:
        name = f"{theirs[1]} ({int(theirs[2]) + 1})"
    return name


def _by_wording(pairs: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """A wording that two questions share names neither."""
    owners: dict[str, list[str]] = {}
    for owner, wording in pairs:
        if wording:
            owners.setdefault(spelling_key(wording), []).append(owner)
    return {wording: found[0] for wording, found in owners.items() if len(found) == 1}
