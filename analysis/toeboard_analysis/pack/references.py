"""The works that a methods section cites by author and year."""

import re
from importlib.resources import files

_AUTHOR_AND_YEAR = re.compile(r"(\w+),.*?\((\d{4})\)")


def references(text: str) -> list[str]:
    """In the alphabetical order of `references.txt`, which has one to a line."""
    works = (files(__package__) / "references.txt").read_text(encoding="utf-8").splitlines()
    return [work for work in works if _is_cited(work, text)]


def _is_cited(work: str, text: str) -> bool:
    """As in "Holm's (1979)" or "(Bell and McCaffrey, 2002)"."""
    author, year = _AUTHOR_AND_YEAR.findall(work)[0]
    return bool(re.search(rf"\b{author}\b[^;\d]{{0,40}}{year}\b", text))
