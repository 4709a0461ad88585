"""Levels that look like one term spelt two ways, to be joined by an alias in the codebook."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import tomlkit

from toeboard_analysis.logs.incidents.log import Log
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.codebook.spelling import spelling_key
from toeboard_stats.factor import Factor, factor_from

MOST_STANDARD_TERMS = 200
MOST_SPELLINGS = 2_000
SIMILAR_WORDS = 0.8
SHORTEST_MISSPELT_WORD = 4


@dataclass(frozen=True)
class Respelling:
    column: str
    spelling: str
    standard: str
    """The commoner of the two."""


def suggest_respellings(log: Log, spellings: Callable[[str], pd.Categorical]) -> list[Respelling]:
    """`spellings` gives a column's answers as written. Only a listed one can be the standard."""
    found: list[Respelling] = []
    for name in (each.name for each in log.fields):
        if (column := log.codebook.columns.get(name)) and column.type == "nominal":
            listed = {spelling_key(spelling) for _, spelling, _ in column.spellings()}
            found += _within(factor_from(name, spellings(name)), listed)
    return found


def as_aliases(respellings: Sequence[Respelling]) -> str:
    """As TOML for the codebook."""
    columns: dict[str, dict[str, dict[str, list[str]]]] = {}
    for each in respellings:
        aliases = columns.setdefault(each.column, {"aliases": {}})["aliases"]
        aliases.setdefault(each.standard, []).append(each.spelling)
    return tomlkit.dumps({"columns": columns})


def _within(column: Factor, listed: Collection[str]) -> Iterator[Respelling]:
    standards: dict[str, list[str]] = {}
    spellings = min(int(np.count_nonzero(column.counts)), MOST_SPELLINGS)
    for level in np.argsort(-column.counts, kind="stable")[:spellings]:
        spelling = column.levels[level]
        if not any(map(str.isalpha, spelling)):
            continue
        # Signs and numbers are kept, since they tell "<5 m" from ">5 m".
        words = re.findall(r"[^\W\d_]+|\d+|[<>≤≥+%]", spelling_key(spelling))
        match = next((term for term, known in standards.items() if _alike(words, known)), None)
        if match:
            yield Respelling(column.name, spelling, match)
        elif (
            spelling_key(spelling) in listed
            and column.counts[level] >= SMALLEST_GROUP
            and len(standards) < MOST_STANDARD_TERMS
        ):
            standards[spelling] = words


def _alike(words: list[str], known: list[str]) -> bool:
    if "".join(words) == "".join(known):
        return True
    return len(words) == len(known) and all(map(_same_word, words, known))


def _same_word(first: str, second: str) -> bool:
    if first == second:
        return True
    if min(len(first), len(second)) < SHORTEST_MISSPELT_WORD or not first.isalpha():
        return False
    # Slips seldom touch the first letter, whereas opposites do: internal and external.
    return first[0] == second[0] and SequenceMatcher(None, first, second).ratio() >= SIMILAR_WORDS
