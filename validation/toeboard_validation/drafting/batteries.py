"""Questions that share an answer scale lend each other the answers that one lacks."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from toeboard_core.codebook.spelling import answer_key
from toeboard_validation.drafting.guess import Guess
from toeboard_validation.drafting.numbers import RATING
from toeboard_validation.drafting.ordering import is_scale_word, yes_or_no
from toeboard_validation.drafting.tally import Tally

_STEM = re.compile(
    r"(.+?) ?(?:\[[^\]]*\]|(?<=\S)[-_./ ]?\d+[a-zA-Z]?|(?<=\d)[_.]?[a-z]|/\w+)(?:_?[rR])?"
)


def stem_of(header: str) -> str:
    """What `SC1` and `SC2` share, or a grid's `Question [row]`. Empty if it has none."""
    found = _STEM.fullmatch(header)
    return found[1].strip() if found else ""


def rated_like_their_stem(
    guesses: Mapping[str, Guess], tallies: Mapping[str, Tally]
) -> dict[str, Guess]:
    """An item is no count for having "days" in its wording, if it has its neighbours' answers."""
    usual = Counter(
        (stem_of(header), one.column.levels)
        for header, one in guesses.items()
        if one.column.type == "ordinal" and one.reason.code == RATING.code
    )
    changed = {}
    for header, one in guesses.items():
        if one.column.type == "numeric" and not one.column.units and (stem := stem_of(header)):
            given = sorted(set(tallies[header].numbers.values()).difference(one.column.missing))
            if usual[stem, tuple(given)] > 1:
                levels = tuple(map(int, given))
                changed[header] = one.changed(RATING, type="ordinal", levels=levels, range=None)
    return changed


def without_slips(guesses: Mapping[str, Guess], tallies: Mapping[str, Tally]) -> dict[str, Guess]:
    """A lone 7 is a slip where the other items run from 1 to 5. The gate will point to its row."""
    rated = {
        header: one
        for header, one in guesses.items()
        if one.column.type == "ordinal" and one.reason.code == "rating"
    }
    usual = Counter(one.column.levels for one in rated.values())
    changed = {}
    for header, one in rated.items():
        own, values = one.column.levels, tallies[header].values
        for levels, count in usual.most_common():
            if count > max(usual[own], 1) and len(levels) > 2 and {*levels} < {*own}:
                has_ends = all((values == end).sum() > 2 for end in (levels[0], levels[-1]))
                if (
                    has_ends
                    and sum((values == level).sum() for level in {*own} - {*levels})
                    <= 1 + len(values) // 500
                ):
                    changed[header] = one.changed(levels=levels)
                break
    return changed


def completed_scales(guesses: Mapping[str, Guess]) -> dict[str, Guess]:
    """A point that nobody chose on one item is still allowed, if its neighbours use it."""
    ordinal = {
        h: g.column
        for h, g in guesses.items()
        if g.column.type == "ordinal" and not g.column.labels
    }
    usual = Counter(column.levels for column in ordinal.values())
    changed = {}
    for header, guess in guesses.items():
        column = guess.column
        is_worded = column.type == "binary" and all(
            is_scale_word(str(one)) and yes_or_no(str(one)) is None for one in column.levels
        )
        if column.role != "feature" or not (header in ordinal or is_worded):
            continue
        own = set(map(answer_key, column.levels))
        codes = set(map(answer_key, column.missing))
        for levels, count in usual.most_common():
            theirs = set(map(answer_key, levels))
            if own < theirs and codes.isdisjoint(theirs) and count >= usual[column.levels]:
                wider = column.model_copy(update={"type": "ordinal", "levels": levels})
                changed[header] = replace(guess, column=wider)
                break
    return changed


def shared_missing_codes(guesses: Mapping[str, Guess]) -> dict[str, Guess]:
    """Where one item of a battery offers "N/A", so do those on which nobody chose it."""
    ordinal = {h: guess for h, guess in guesses.items() if guess.column.type == "ordinal"}
    codes: dict[object, dict[str | float, str]] = {}
    for column in (guess.column for guess in ordinal.values()):
        words = {answer_key(code): code for code in column.missing if isinstance(code, str)}
        codes.setdefault((column.levels, column.labels), {}).update(words)
    changed = {}
    for header, guess in ordinal.items():
        column = guess.column
        taken = {answer_key(spelling) for _, spelling, _ in column.spellings()}
        more = [
            code for key, code in codes[column.levels, column.labels].items() if key not in taken
        ]
        wider = column.model_copy(update={"missing": (*column.missing, *more)})
        changed[header] = replace(guess, column=wider)
    return changed
