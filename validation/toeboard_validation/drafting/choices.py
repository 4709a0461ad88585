"""Finds the options of a multi-select question in its joined answers."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from toeboard_core.codebook.answers import SEPARATORS
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.languages import mentions
from toeboard_validation.drafting.tally import Tally

_AS_WRITTEN = SEPARATORS + "；，"  # The parser sees these two as their narrow forms.
_CODE_WORD = re.compile(r"[a-z0-9_]+")


def is_ranking(tally: Tally) -> bool:
    """Everyone lists all of three or more options, in an order of their own."""
    separator = next((one for one in _AS_WRITTEN + "→>" if one in next(iter(tally.counts))), None)
    if separator is None or tally.distinct < 3:
        return False
    lists = {frozenset(filter(None, map(str.strip, a.split(separator)))) for a in tally.counts}
    return len(lists) == 1 and len(lists.pop()) > 2


def find_options(header: str, tally: Tally) -> Counter[str] | None:
    """How many chose each option, or None if each answer is one choice."""
    is_asked = mentions(header, "headers.several")
    for separator in _AS_WRITTEN:
        if not any(separator in answer for answer in tally.counts):
            continue
        split = _split(tally.counts, separator)
        spellings: dict[str, str] = {}
        chosen, answers_with = Counter[str](), Counter[str]()
        for answer, parts in split.items():
            options = {spellings.setdefault(spelling_key(part), part) for part in parts}
            split[answer] = list(options)
            chosen.update(dict.fromkeys(options, tally.counts[answer]))
            answers_with.update(options)
        # "Slip, trip" is one answer unless its halves also turn up in other company.
        mixtures = sum(sum(answers_with[o] > 1 for o in parts) > 1 for parts in split.values())
        shared = sum(count for count in chosen.values() if count > 2) / max(chosen.total(), 1)
        is_short = sum(len(option.split()) for option in chosen) < 20 * len(chosen)
        if (
            is_short
            and mixtures >= (1 if is_asked or len(chosen) == 2 else 2)
            and (is_asked or shared > 0.8)
        ):
            return chosen
    return _spaced_options(tally)


def _spaced_options(tally: Tally) -> Counter[str] | None:
    """KoboToolbox and ODK join code words with spaces. Phrases have fewer mixtures than words."""
    split = {answer: answer.split() for answer in tally.counts}
    chosen = Counter[str]()
    for answer, options in split.items():
        chosen.update(dict.fromkeys(options, tally.counts[answer]))
    alone = chosen.keys() & tally.counts.keys()
    is_mixed = len(split) > 1.3 * len(chosen) and len(alone) > 1
    return chosen if is_mixed and all(map(_CODE_WORD.fullmatch, chosen)) else None


def _split(answers: Mapping[str, int], separator: str) -> dict[str, list[str]]:
    """An option may hold the separator, so a cut needs evidence from the other answers."""
    outside_brackets = re.compile(rf"{re.escape(separator)}(?![^(]*\)|\d{{3}}\b)")
    pieces = {answer: outside_brackets.split(answer.strip(separator + " ")) for answer in answers}
    starts = {parts[0].strip() for parts in pieces.values()}
    ends = {parts[-1].strip() for parts in pieces.values()}

    def is_cut(before: str, after: str, option: str) -> bool:
        if separator != "," or after in starts:
            return True
        return before in ends and not (after[:1].islower() and option[:1].isupper())

    split = {}
    for answer, parts in pieces.items():
        options = [parts[0]]
        for before, after in pairwise(parts):
            if is_cut(before.strip(), after.strip(), options[-1].strip()):
                options.append(after)
            else:
                options[-1] += separator + after
        split[answer] = [option.strip() for option in options if option.strip()]
    return split
