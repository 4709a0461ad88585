"""Levels that look like one term spelt two ways, to be joined by an alias in the codebook."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import tomlkit

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.codebook import Codebook
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.languages import words as listed_words
from toeboard_core.listing import shortened
from toeboard_stats.factor import Factor, factor_from
from toeboard_validation.pseudonyms import shows_names

MOST_STANDARD_TERMS = 200
MOST_SPELLINGS = 2_000
SIMILAR_WORDS = 0.8
SHORTEST_MISSPELT_WORD = 4
_SHORTEST_STEM, _PAIRS_NAMED = 5, 8


@dataclass(frozen=True)
class Respelling:
    column: str
    spelling: str
    standard: str
    """The commoner of the two."""
    is_listed: bool
    """A spelling that the codebook does not list may be one person's, so no page has it."""


def suggest_respellings(
    codebook: Codebook, spellings: Callable[[str], pd.Categorical]
) -> list[Respelling]:
    """`spellings` gives a column's answers as written. Only a listed one can be the standard."""
    found: list[Respelling] = []
    for name, column in codebook.columns.items():
        if column.private:
            continue
        if column.holds_answers and column.type == "nominal":
            listed = [str(spelling) for _, spelling, _ in column.spellings()]
            found += _within(factor_from(name, spellings(name)), set(map(spelling_key, listed)))
        elif column.role == "group":
            sites = factor_from(name, spellings(name))
            is_shown = shows_names(name, sites.levels, False, column.trusted)
            shown = zip(sites.levels, sites.counts * is_shown, strict=True)
            found += _within(sites, {spelling_key(s) for s, n in shown if n >= SMALLEST_GROUP})
    return found


def in_pairs(respellings: Sequence[Respelling]) -> str:
    pairs = [f"“{each.standard}” and “{each.spelling}”" for each in respellings]
    return shortened(pairs, _PAIRS_NAMED, "; ")


def as_aliases(respellings: Sequence[Respelling]) -> str:
    """As TOML for the codebook."""
    columns: dict[str, dict[str, dict[str, list[str]]]] = {}
    for each in respellings:
        aliases = columns.setdefault(each.column, {"aliases": {}})["aliases"]
        aliases.setdefault(each.standard, []).append(each.spelling)
    return tomlkit.dumps({"columns": columns})


def with_aliases(codebook: Codebook, respellings: Sequence[Respelling]) -> Codebook:
    """Joins the spellings that it lists, and opens its lists to the answers of later exports."""
    changes: dict[str, dict[str, object]] = {}
    for name, column in codebook.columns.items():
        joined = [each for each in respellings if each.column == name and each.is_listed]
        aliases = {term: list(others) for term, others in column.aliases.items()}
        gone = {spelling_key(each.spelling) for each in joined}
        if column.private or column.labels or gone & set(map(spelling_key, aliases)):
            continue
        for each in joined:
            aliases.setdefault(each.standard, []).append(each.spelling)
        levels = [level for level in column.levels if spelling_key(level) not in gone]
        is_open = column.open or (column.type == "nominal" and column.role != "target")
        changes[name] = {"aliases": aliases, "levels": levels, "open": is_open}
    return codebook.with_columns(changes)


def words_of(spelling: str) -> list[str]:
    """Signs and numbers are kept, since they tell "<5 m" from ">5 m"."""
    return re.findall(r"[^\W\d_]+|\d+|[<>≤≥+%]", spelling_key(spelling))


def _within(column: Factor, listed: Collection[str]) -> Iterator[Respelling]:
    standards: dict[str, list[list[str]]] = {}
    spellings = min(int(np.count_nonzero(column.counts)), MOST_SPELLINGS)
    for level in np.argsort(-column.counts, kind="stable")[:spellings]:
        spelling = column.levels[level]
        if not any(map(str.isalpha, spelling)):
            continue
        forms = [words_of(spelling), _gist(spelling)]
        is_listed = spelling_key(spelling) in listed and column.counts[level] >= SMALLEST_GROUP
        twins = (term for term, known in standards.items() if any(map(alike, forms, known)))
        match = next(twins, None)
        if match:
            yield Respelling(column.name, spelling, match, bool(is_listed))
        elif is_listed and len(standards) < MOST_STANDARD_TERMS:
            standards[spelling] = forms


def _gist(spelling: str) -> list[str]:
    """The words, less idle endings, with the parts of "A & B" in one order."""
    parts = (words_of(part) for part in re.split(r"[&/]", spelling))
    return [word for part in sorted(map(_without_ending, parts)) for word in part]


def _without_ending(part: list[str]) -> list[str]:
    """A short stem is another word: a network is no net."""
    text = " ".join(part)
    stems = (text.removesuffix(ending).strip() for ending in listed_words("logs.trade_ending"))
    return min((s for s in stems if len(s) >= _SHORTEST_STEM), key=len, default=text).split()


def alike(words: list[str], known: list[str]) -> bool:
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
