"""Puts answers in their natural order: agreement, frequency and other wordings, and bands."""

import re
from collections.abc import Callable, Collection, Sequence

from toeboard_core.codebook.spelling import spelling_key

# Lowest first; answers joined by | share a step.
_LADDERS = (
    "never|not at all|none of the time, almost never|hardly ever, very rarely, rarely|seldom, "
    "a little of the time|not often|infrequently, occasionally|once in a while, "
    "sometimes|some of the time, about half the time, fairly often|quite often, "
    "often|frequently|regularly, very often|very frequently, usually|most of the time|mostly, "
    "almost always|nearly always, always|all the time|all of the time|every time|constantly",
    "never, less often|rarely, yearly|annually|once a year, "
    "a few times a year|several times a year, "
    "quarterly|less than monthly|less than once a month, monthly|once a month, "
    "a few times a month|several times a month|fortnightly, weekly|once a week, "
    "a few times a week|several times a week, most days, daily|every day|once a day, "
    "several times a day|hourly",
    "terrible|very poor|very bad, poor|bad, below average, fair, "
    "average|acceptable|adequate|satisfactory|ok|okay|neutral, above average, good, very good, "
    "excellent, outstanding",
    "none, very low, low, medium|moderate|average, high, very high, extreme|critical",
    "none|no injury, near miss, negligible|insignificant, first aid, minor|mild|slight, "
    "medical treatment|moderate, restricted work, lost time|serious, major|severe, critical, "
    "fatal|fatality|catastrophic",
    "much worse, worse, somewhat worse|slightly worse, same|the same|about the same|no change, "
    "somewhat better|slightly better, better, much better",
    "definitely not, no|false|n, probably not, maybe|possibly|partly|sometimes|occasionally|"
    "might or might not, probably|probably yes, yes|true|y, definitely|definitely yes",
    "not at all|none, very little, a little|slightly, somewhat|some|to some extent, "
    "moderately|a moderate amount, quite a bit|mostly, a lot|very|very much|to a great extent, "
    "a great deal|extremely|absolutely|completely",
    "very difficult, difficult, somewhat difficult, neutral|neither easy nor difficult, "
    "somewhat easy, easy, very easy",
    "unchecked|not selected, checked|selected",
    "no formal education, "
    "primary|primary school|less than high school|less than high school degree, "
    "secondary|secondary school|high school|high school degree, "
    "some college|some college or associate degree|diploma, "
    "tertiary|university|bachelor|bachelor degree|bachelor's degree, "
    "master|master's degree|graduate degree|postgraduate, doctorate|phd",
)
_STEPS = [
    {word: step for step, words in enumerate(ladder.split(", ")) for word in words.split("|")}
    for ladder in _LADDERS
]
_STRENGTHS = {
    "not at all": -4.0, "not": -2.0, "not very": -1.5, "not so": -1.5, "not too": -1.5,
    "a little": 0.8, "slightly": 1.0, "tend to": 1.1, "partly": 1.1, "somewhat": 1.2,
    "rather": 1.3, "fairly": 1.4, "moderately": 1.5, "mostly": 1.7, "quite": 1.8, "": 2.0,
    "very": 3.0, "highly": 3.0, "strongly": 3.0, "very strongly": 3.5, "extremely": 4.0,
    "completely": 4.0, "totally": 4.0,
}  # fmt: skip
_STRENGTH = "|".join(sorted(filter(None, _STRENGTHS), key=len, reverse=True))
_GRADED = re.compile(rf"(?:({_STRENGTH}) )?(\w+(?: \w+)?)")
_MIDDLE = re.compile(r"neutral|undecided|uncertain|unsure|not sure|neither\b.*")
_NO_OPINION = re.compile(
    r"(?:i )?(?:do not|don't|dont) know.*|not applicable.*|does not apply|no opinion|"
    r"(?:i )?prefer not to .*|can't say|refused|no answer|not sure|unsure"
)
_BAND_WORDS = (
    "to or and more less fewer than over under above below up at least most older younger old "
    "plus between times time once per a of about k m years year yrs yr months month weeks week "
    "days day hours hour hrs minutes min workers people employees"
)
_DAYS = {"min": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365, "yr": 365}

Ranks = Sequence[float | tuple[float, ...]]


def in_order(answers: Collection[str]) -> list[str] | None:
    """The answers from lowest to highest, if every one of them is on the same known scale."""
    if len(answers) < 2:
        return None
    keys = [spelling_key(answer).rstrip(".") for answer in answers]
    rankers: tuple[Callable[[list[str]], Ranks | None], ...] = (
        _by_ladder,
        _by_strength,
        _by_number,
    )
    for ranker in rankers:
        if ranks := ranker(keys):
            return [answer for _, answer in sorted(zip(ranks, answers, strict=True))]
    return None


def is_scale_word(answer: str) -> bool:
    key = spelling_key(answer)
    return any(key in steps for steps in _STEPS) or key.endswith("agree")


def is_no_opinion(answer: str) -> bool:
    return bool(_NO_OPINION.fullmatch(spelling_key(answer)))


def negative_first(answers: Collection[str]) -> list[str]:
    """For two answers on no scale: the one that denies the other comes first."""

    def denies(answer: str) -> bool:
        key = spelling_key(answer)
        if any(key in (f"un{other}", f"in{other}") for other in map(spelling_key, answers)):
            return True
        return bool(re.search(r"\b(?:no|not|never|none)\b|^non|n't\b", key))

    return sorted(answers, key=lambda answer: (not denies(answer), spelling_key(answer)))


def _by_ladder(keys: list[str]) -> Ranks | None:
    steps = next((steps for steps in _STEPS if all(key in steps for key in keys)), None)
    return None if steps is None else [steps[key] for key in keys]


def _by_strength(keys: list[str]) -> Ranks | None:
    """Any word graded by adverbs, with its opposite: "very unsafe" ... "somewhat safe"."""
    graded = {}
    for key in keys:
        if _MIDDLE.fullmatch(key):
            continue
        moved = re.sub(rf"^(\w+) ({_STRENGTH})$", r"\2 \1", key)
        moved = re.sub(r"^not (\w+) at all$", r"not at all \1", moved)
        if not (parts := _GRADED.fullmatch(moved)):
            return None
        graded[key] = (_STRENGTHS[parts[1] or ""], parts[2])
    stems = {word for _, word in graded.values()} - {"at all"}
    stem = min(stems, key=len, default="")
    opposites = {prefix + stem for prefix in ("dis", "un", "in", "im")}
    if not stems or not stems <= {stem, *opposites}:
        return None
    if len(stems) == 1 and stem.startswith(("dis", "un")):
        opposites.add(stem)
    signed = {key: -n if word in opposites else n for key, (n, word) in graded.items()}
    return [signed.get(key, 0) for key in keys]


def _by_number(keys: list[str]) -> Ranks | None:
    ranks = [_band_rank(key) for key in keys]
    found = [rank for rank in ranks if rank is not None]
    return found if len(found) == len(keys) == len(set(found)) else None


def _band_rank(key: str) -> tuple[float, ...] | None:
    if key in ("none", "never", "zero", "no experience"):
        return (-1.0,)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", key).replace("once", "1").replace("twice", "2")
    text = (
        re.sub(r"\b(?:a|one) (?=year|month|week|day|hour)", "1 ", text)
        if not re.search(r"\d", text)
        else text
    )
    numbers = [
        float(digits) * {"k": 1e3, "m": 1e6, "million": 1e6}.get(size, 1)
        for digits, size in re.findall(r"(\d+(?:\.\d+)?)(?: ?(k|m|million)\b)?", text)
    ]
    words = set(re.findall(r"[^\W\d]+", text))
    is_numbered = re.match(r"\d+ ?[-=.:)(] ?[^\W\d]|[^\d]+\(\d+\)$", text)
    if not numbers or not (is_numbered or words <= {*_BAND_WORDS.split(), "million"}):
        return None
    unit = None if is_numbered else re.search("|".join(_DAYS), text)
    start = numbers[0] * (_DAYS[unit[0]] if unit else 1)
    if re.search(r"<|≤|less|fewer|under|below|up to|at most|younger", text):
        return (start, -1.0)
    return (
        (start, 1e18) if re.search(r">|≥|\+|more|over|above|older", text) else (start, *numbers[1:])
    )
