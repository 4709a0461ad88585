"""Puts answers in their natural order: by their own numbers, or by the word lists' scales."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Self

from toeboard_core import languages
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.languages import UNSPACED, pattern, phrases, plain, words
from toeboard_core.languages.finder import Finder

Ranks = Sequence[float | tuple[float, ...]]
Ranker = Callable[[list[str]], Ranks | None]

_NUMBERED = re.compile(r"\(?(-?\d+) ?[-=.:)(、] ?[^\W\d].*|(-?\d+)|[^\d]+[(=] ?(-?\d+)\)?")
_LETTERED = re.compile(r"^\(?[a-k][.)、] ?")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_SIZES = {"k": 1e3, "m": 1e6, "million": 1e6, "千": 1e3, "万": 1e4, "萬": 1e4, "만": 1e4}
_NUMBER = re.compile(rf"(\d+(?:[.,]\d+)?)(?: ?({'|'.join(_SIZES)})(?![a-z]))?")
# One number, or two with a dash or a word between them. Phone numbers and dates have more.
_BAND = re.compile(r"\D*(?!0\d)\d+(?:[.,]\d+)?(?:\D*?[^\d\s.,:/]\D*(?!0\d)\d+(?:[.,]\d+)?)?\D*")


def in_order(answers: Collection[str]) -> list[str] | None:
    """The answers from lowest to highest, if every one of them is on the same scale."""
    return _ranked(answers, _by_own_number, _by_scale, _by_grade, _by_band, _by_numeral, _by_count)


def in_listed_order(answers: Collection[str]) -> list[str] | None:
    """Only by the lists' scales, whose steps can be nobody's name."""
    return _ranked(answers, _by_scale, _by_band)


def _ranked(answers: Collection[str], *rankers: Ranker) -> list[str] | None:
    ranks = _ranks(tuple(answers), rankers)
    return [answer for _, answer in sorted(zip(ranks, answers, strict=True))] if ranks else None


@lru_cache(maxsize=1 << 10)
def _ranks(answers: tuple[str, ...], rankers: tuple[Ranker, ...]) -> Ranks | None:
    keys = [spelling_key(answer).rstrip(".") for answer in answers]
    if len(keys) < 2:
        return None
    if all(map(_LETTERED.match, keys)):
        keys = [_LETTERED.sub("", key) for key in keys]
    return next(filter(None, (ranker(keys) for ranker in rankers)), None)


def is_scale_word(answer: str) -> bool:
    return plain(answer) in languages.scale_words()


@lru_cache(maxsize=1 << 12)
def is_no_opinion(answer: str) -> bool:
    """Also with an explanation after it, as in "Not applicable, I work alone", or two at once."""
    keys = ("answers.no_opinion", "answers.declined", "answers.skipped")
    start = plain(re.split(r"[,(:;]| - ", answer.strip("( "))[0])
    return bool(start) and not pattern(*keys).sub("", start).strip() and not start.isdigit()


def yes_or_no(answer: str) -> bool | None:
    key = plain(answer)
    return True if key in words("answers.yes") else False if key in words("answers.no") else None


def negative_first(answers: Collection[str]) -> list[str] | None:
    """For two answers on no scale, if one denies the other. A death is always the yes."""
    keys = {answer: plain(answer) for answer in answers}

    def denies(answer: str) -> int:
        key, (other,) = keys[answer], (keys[one] for one in answers if one != answer)
        prefixes = words("grading.opposites") | words("answers.negation")
        is_opposite = any(key in (f"{one}{other}", f"{one} {other}") for one in prefixes)
        stated = yes_or_no(re.split(r"[,，(:]", answer)[0])
        if is_opposite or stated is not None:
            return 2 if is_opposite or not stated else -1
        is_denied = bool(pattern("answers.negation").search(key)) or key.startswith("non")
        return 1 if is_denied else -int(bool(pattern("logs.deaths").search(key)))

    first, second = sorted(answers, key=denies, reverse=True)
    return [first, second] if denies(first) > denies(second) else None


def share_a_stem(answers: Collection[str]) -> bool:
    """In any language, most steps of a graded scale repeat one word: "agree", "同意"."""
    stems = Counter(stem for answer in answers for stem in set(_stems(spelling_key(answer))))
    is_numbered = len({re.sub(r"\d+|\b\w$", "", one) for one in answers}) == 1
    most = max(stems.values(), default=0)
    return 3 <= len(answers) <= 11 and most >= max(2, 0.6 * len(answers)) and not is_numbered


def are_nested(answers: Collection[str]) -> bool:
    """One step holds another, as "strongly agree" does. People's names do not."""
    keys = list(map(spelling_key, answers))
    return any(one != other and one in other for one in keys if one[1:] for other in keys)


def _stems(key: str) -> Iterator[str]:
    size = 2 if re.search(f"[{UNSPACED}]", key) else 4
    for word in key.split():
        yield from (word[at : at + size] for at in range(max(len(word) - size, 0) + 1) if word[1:])


def _by_own_number(keys: list[str]) -> Ranks | None:
    """Such as "1 - Never", "2", "Always (5)". The file's own order wins over any list's."""
    found = [_NUMBERED.fullmatch(key) for key in keys]
    ranks = [float(one[1] or one[2] or one[3]) for one in found if one]
    return ranks if len(set(ranks)) == len(keys) else None


def _by_count(keys: list[str]) -> Ranks | None:
    """Options numbered 1, 2, 3 with only a space, as ① and ② are once normalised."""
    ranks = [int(found[1]) for key in keys if (found := re.match(r"(\d\d?) ?[^\W\d]", key))]
    return ranks if sorted(ranks) == list(range(1, len(keys) + 1)) and len(keys) > 2 else None


@cache
def _scales() -> list[Mapping[str, int]]:
    listed = (steps for scales in languages.entries("scales") for steps in scales.values())
    return [{one: at for at, step in enumerate(steps) for one in phrases(step)} for steps in listed]


@lru_cache(maxsize=1 << 10)
def _scales_with(phrases: frozenset[str]) -> list[Mapping[str, int]]:
    return [steps for steps in _scales() if steps.keys() >= phrases]


def _by_scale(keys: list[str]) -> Ranks | None:
    """A bilingual answer such as "同意 (Agree)", or one that explains itself, goes by a part."""
    whole = [plain(key) for key in keys]
    parts = [[plain(part) for part in re.split(r"[(/:,]| - ", key)] for key in keys]
    for said in (whole, [one[0] for one in parts], [one[-1] for one in parts]):
        if len(set(said)) == len(said) and languages.scale_words().issuperset(said):
            fitting = [[steps[one] for one in said] for steps in _scales_with(frozenset(said))]
            if fitting:
                return max(fitting, key=lambda ranks: len(set(ranks)))
    answers = list(map(yes_or_no, keys))
    return (
        [float(bool(one)) for one in answers]
        if sorted(map(str, answers)) == ["False", "True"]
        else None
    )


@dataclass(frozen=True)
class _Grading:
    """One language's adverbs, by which any word is graded: "very unsafe" ... "somewhat safe"."""

    strengths: Mapping[str, int]
    adverb: Finder
    middles: tuple[str, ...]
    prefixes: Sequence[str]

    @classmethod
    def of(cls, entry: Mapping[str, Any]) -> Self:
        denials = entry.get("denials", ())
        steps = [*enumerate(denials, -len(denials)), *enumerate(entry.get("adverbs", ()), 1)]
        strengths = {one: at for at, step in steps for one in phrases(step) or [""]}
        adverb = Finder(strengths.keys() - {""}, "^(?:{0})|(?:{0})$")
        middles, prefixes = (phrases(entry.get(key, "")) for key in ("middle", "opposites"))
        return cls(strengths, adverb, tuple(middles), prefixes)

    def ranks(self, said: Sequence[str]) -> Ranks | None:
        graded = {}
        for key in (key for key in said if not key.startswith(self.middles)):
            found = self.adverb.search(key)
            word = (key[: found.start()] + key[found.end() :] if found else key).strip()
            graded[key] = self.strengths.get(found[0] if found else "", 0), word
        stems = {word for _, word in graded.values() if word}
        stem = min(stems, key=len, default="")
        opposites = {prefix + gap + stem for prefix in self.prefixes for gap in ("", " ")}
        if not stems or not stems <= {stem, *opposites} or len(stem.split()) > 2 or len(graded) < 2:
            return None
        signed = {key: -n if word in opposites else n for key, (n, word) in graded.items()}
        ranks = [signed.get(key, 0) for key in said]
        return ranks if len(set(ranks)) == len(ranks) else None


@cache
def _gradings() -> list[_Grading]:
    return list(map(_Grading.of, languages.entries("grading")))


def _by_grade(keys: list[str]) -> Ranks | None:
    said = [re.sub(r"^not (\w+) at all$", r"not at all \1", plain(key)) for key in keys]
    return next(filter(None, (grading.ranks(said) for grading in _gradings())), None)


@lru_cache(maxsize=1 << 12)
def has_a_grade(answer: str) -> bool:
    """Whether it holds a word of degree or frequency, as "a few times a year" does."""
    return is_scale_word(answer) or bool(_grade_words().search(plain(answer)))


@cache
def _grade_words() -> Finder:
    adverbs = {one for grading in _gradings() for one in grading.strengths}
    others = words("bands.below") | words("bands.above")
    others = others.union(
        *map(languages.scale_words, ("frequency", "interval", "extent", "agreement"))
    )
    listed = (adverbs | others) - words("answers.yes") - words("answers.negation")
    return Finder({one for one in listed if len(one) > 3 or not one.isascii()})


def _by_numeral(keys: list[str]) -> Ranks | None:
    """Roman or Chinese numerals, alone or as a grade: "IV", "Level 2", "三级"."""
    grade = pattern("headers.graded")
    ranks = [
        _numeral(one if one in _ROMAN else grade.sub("", one).strip()) for one in map(plain, keys)
    ]
    found = [rank for rank in ranks if rank is not None]
    return found if len(set(found)) == len(keys) else None


def _numeral(text: str) -> float | None:
    if text in _ROMAN:
        return _ROMAN.index(text) + 1
    return unicodedata.numeric(text, None) if len(text) == 1 else None


def _by_band(keys: list[str]) -> Ranks | None:
    ranks = [_band_rank(key) for key in keys]
    found = [rank for rank in ranks if rank is not None]
    has_band = any(re.search(r"[^\d\s.,;]", key) for key in keys)
    return found if has_band and len(found) == len(keys) == len(set(found)) else None


@cache
def _time_units() -> Mapping[str, float]:
    """Each language's words for a year, a month and so on, as days."""
    from babel.units import format_unit

    locales = [one for entry in languages.entries("locales") for one in entry.split("|")]
    found = {"yr": 365.0, "yrs": 365.0, "hrs": 1 / 24}
    for locale in locales:
        for unit, days in _DAYS.items():
            for count, length in (
                (1, "long"),
                (1.5, "long"),
                (3, "long"),
                (11, "long"),
                (3, "short"),
            ):
                written = format_unit(count, f"duration-{unit}", length, locale=locale)  # type: ignore[arg-type]
                found.setdefault(plain(re.sub(r"\d", "", written)), days)
    return {unit: days for unit, days in found.items() if unit[1:] or not unit.isascii()}


@cache
def _unit_pattern() -> Finder:
    return Finder(_time_units())


def _with_digits(text: str) -> str:
    """ "三至五年" has its numbers in words, and "less than a year" has none."""
    text = re.sub(
        "(?<![一二三四五六七八九十])[一二三四五六七八九十](?![一二三四五六七八九十])",
        lambda one: f"{unicodedata.numeric(one[0]):g}",
        text,
    )
    is_one = not re.search(r"\d", text) and pattern("bands.below", "bands.above").search(
        plain(text)
    )
    return f"1 {text}" if is_one and _unit_pattern().search(plain(text)) else text


def _band_rank(key: str) -> tuple[float, ...] | None:
    if plain(key) in words("answers.zero"):
        return (-1.0,)
    text = re.sub(r"(?<=\d)[,. ](?=\d{3}\b)", "", key).replace("once", "1").replace("twice", "2")
    if not re.search(r"\d", text):
        text = _with_digits(text)
    if not _BAND.fullmatch(text):
        return None
    numbers = [
        float(n.replace(",", ".")) * _SIZES.get(size, 1) for n, size in _NUMBER.findall(text)
    ]
    said = plain(_NUMBER.sub(" ", text))
    rest = pattern("bands.below", "bands.above", "bands.other").sub(" ", said)
    unit = _unit_pattern().search(rest) if rest.strip() else None
    if rest.strip() and _unit_pattern().sub("", rest).strip():
        return None
    start = numbers[0] * (_time_units().get(unit[0], 1) if unit else 1)
    # In "1年以上3年未满" and "1 to under 3 years" the words only say which end is included.
    if len(numbers) > 1:
        return (start, *numbers[1:])
    if re.search("[<≤]", text) or pattern("bands.below").search(said):
        return (start, -1.0)
    return (
        (start, 1e18)
        if re.search("[>≥+]", text) or pattern("bands.above").search(said)
        else (start,)
    )
