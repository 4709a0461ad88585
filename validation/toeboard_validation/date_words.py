"""One written day, read with the calendar words that Babel has for each of our languages."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypeAlias

from babel import Locale

from toeboard_core import languages

Phrase: TypeAlias = tuple[str, ...]
Kind: TypeAlias = Literal["filler", "am", "weekday", "pm", "quarter", "month"]

_KINDS: tuple[Kind, ...] = ("filler", "am", "weekday", "pm", "quarter", "month")
"""A phrase with two meanings takes the later: "mar" is March, and not Tuesday."""
# Chinese, Japanese and Korean run their words together, so each character is a token.
_TOKEN = re.compile(r"\d+|[\u3040-\u9fff\uac00-\ud7af]|[^\W\d\u3040-\u9fff\uac00-\ud7af]+")
_LONGEST_PHRASE = 5
_NOON = 12 * 3600
_IN_DIGITS = re.compile(r"\D*\d+ ?[-/.] ?\d+(?: ?[-/.] ?\d+)?\D*")
_ASIDE = re.compile(r"\(\D*\)")


class Day(NamedTuple):
    year: int
    first: int
    other: int
    """With `first`: the month and the day, or the reverse if `could_swap`."""
    could_swap: bool = False
    is_plain: bool = True
    """False for such as "Mar-24", which is a date only where one is expected."""
    half: int = -1
    """0 before noon and 12 after it, if a word says so."""


@lru_cache(maxsize=1 << 16)
def read_day(text: str) -> Day | None:
    text = _ASIDE.sub(" ", text)
    numbers, named, half, unknown = [], [], -1, []
    for at, (phrase, kind, value) in enumerate(_phrases(_tokens(text))):
        if kind in ("month", "quarter"):
            named.append((phrase, kind, value))
        elif kind in ("am", "pm"):
            half = value
        elif kind is None and phrase[0].isdecimal():
            numbers.append(phrase[0])
        elif kind is None:
            unknown.append(at)
    if not named:
        day = _in_digits(numbers) if _IN_DIGITS.fullmatch(text) else None
    else:
        day = _with_month(numbers, *named[-1]) if len(named) == 1 or len(numbers) == 2 else None
    # A full date may hold one word that Babel lacks, as "1er mars 2024" does.
    is_full = named and sorted(map(len, numbers)) in ([1, 4], [2, 4])
    if day is None or len(unknown) > bool(is_full) or 0 in unknown:
        return None
    return day._replace(half=half)


def _in_digits(numbers: list[str]) -> Day | None:
    match [len(number) for number in numbers], [int(number) for number in numbers]:
        case [4, 1 | 2, 1 | 2], [year, month, day]:
            return Day(year, month, day)
        case [1 | 2, 1 | 2, 2 | 4], [first, second, _]:
            return Day(_year(numbers[2]), first, second, could_swap=True)
        case ([4, 1 | 2], [year, month]) | ([1 | 2, 4], [month, year]) if 1900 <= year < 2100:
            return Day(year, month, 1)
    return None


def _with_month(numbers: list[str], phrase: Phrase, kind: str, month: int) -> Day | None:
    # Where months are numbered, as in 3月, the year comes first.
    if len(numbers) == 2 and (len(numbers[0]) == 4 or phrase[0].isdecimal()):
        numbers = numbers[::-1]
    match kind, [len(number) for number in numbers]:
        case "month", [1 | 2, 2 | 4]:
            return Day(_year(numbers[1]), month, int(numbers[0]))
        case "month", [2]:
            return Day(_year(numbers[0]), month, 1, is_plain=False)
        case _, [4] if 1900 <= int(numbers[0]) < 2100:
            return Day(int(numbers[0]), month, 1)
    return None


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year < 69 else 1900)


def _tokens(text: str) -> Phrase:
    return tuple(_TOKEN.findall(languages.plain(text)))


def _phrases(tokens: Phrase) -> Iterator[tuple[Phrase, Kind | None, int]]:
    """The longest known phrase at each place, or else one token."""
    known = {} if "".join(tokens).isdecimal() else _vocabulary()
    keys, at = tuple(token.lstrip("0") for token in tokens), 0
    while at < len(tokens):
        phrases = (keys[at : at + length] for length in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((one for one in phrases if one in known), None)
        yield (phrase, *known[phrase]) if phrase else (tokens[at : at + 1], None, 0)
        at += len(phrase) if phrase else 1


@cache
def _vocabulary() -> Mapping[Phrase, tuple[Kind, int]]:
    names = {name for entry in languages.entries("locales") for name in entry.split("|")}
    words = {word for name in names for word in _calendar_words(Locale.parse(name.strip()))}
    words |= {("filler", word, 0) for word in languages.words("dates.filler")}
    for months in languages.entries("dates.months"):
        words |= {("month", word, month) for word, month in months.items()}
    return {
        phrase: (kind, value)
        for kind, word, value in sorted(words, key=lambda one: (_KINDS.index(one[0]), one[1:]))
        if (phrase := _tokens(word)) and not "".join(phrase).isdecimal()
    }


def _calendar_words(locale: Locale) -> Iterator[tuple[Kind, str, int]]:
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for month, name in locale.months[context][width].items():
                yield "month", name, month
            for quarter, name in locale.quarters[context][width].items():
                yield "quarter", name, 3 * quarter - 2
            for name in locale.days[context][width].values():
                yield "weekday", name, 0
            periods = locale.day_periods[context][width]
            yield "am", periods.get("am", ""), 0
            yield "pm", periods.get("pm", ""), 12
            # Such as 凌晨, the small hours. A night that spans midnight tells nothing.
            for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
                if _NOON <= rule.get("from", 0) < rule.get("before", 0):
                    yield "pm", periods.get(period, ""), 12
                elif rule.get("from", 0) < rule.get("before", 0) <= _NOON:
                    yield "am", periods.get(period, ""), 0
    for formats in (locale.date_formats, locale.datetime_formats, locale.datetime_skeletons):
        for pattern in formats.values():
            # A pattern's own words are in quotes, or outside ASCII.
            for quoted, bare in re.findall(r"'([^']+)'|([^\x00-\x7f]+)", str(pattern)):
                yield "filler", quoted or bare, 0
