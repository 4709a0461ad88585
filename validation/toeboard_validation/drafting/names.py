"""Whether answers could be people's names. They are shown only with a reason to think not."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from enum import Enum, auto
from string import ascii_uppercase

from toeboard_core.languages import (
    UNSPACED,
    asks_for,
    header_words,
    mentions,
    pattern,
    plain,
    unaccented,
)
from toeboard_validation.drafting.lexicon import Lexicon
from toeboard_validation.drafting.looks import (
    INITIALS,
    TOKENS,
    Look,
    has_a_legal_form,
    has_a_word,
    look,
)

_MOST_JUDGED = 400
_PLACES_NAMED_AFTER_PEOPLE, _NEARLY_ALL = 0.1, 0.8


class Verdict(Enum):
    WORDS = auto()
    DOUBTFUL = auto()
    PEOPLE = auto()


def judge(
    header: str, listed: Collection[str], others: Collection[str] = (), *, vouched: bool = False
) -> Verdict:
    """For a whole column. `listed` would be shown, and the rarer `others` only give evidence.

    `vouched` stands for a header that asks for things, where the answers' own form does that.
    """
    listed, others = _unlettered(listed), list(others)[:_MOST_JUDGED]
    lexicon = Lexicon.of([header, *listed])
    asks_who = asks_for_people(header)
    looks = Counter(_looks(listed, lexicon))
    if asks_who:
        looks[Look.UNKNOWN] += sum(_could_be_a_user(answer, lexicon) for answer in listed)
    worst = max((+looks).keys(), key=lambda one: one.value, default=Look.WORDS)
    if worst is Look.WORDS:
        return Verdict.WORDS
    count = len(listed)
    rare_people = sum(look(answer, lexicon) is Look.PERSON for answer in others)
    has_rare_people = rare_people > max(1, 0.05 * (count + len(others)))
    has_people = looks[Look.PERSON] > 0 or has_rare_people
    if asks_who:
        is_full = looks[Look.WORDS] <= count / 2
        return Verdict.PEOPLE if is_full and worst is not Look.EITHER else Verdict.DOUBTFUL
    is_place = mentions(header, "headers.place", "headers.site")
    if mentions(header, "headers.firm"):
        is_doubtful = has_rare_people or _has_sole_traders(listed, lexicon)
        return Verdict.DOUBTFUL if is_doubtful else Verdict.WORDS
    if is_place and not mentions(header, "headers.team"):
        return Verdict.DOUBTFUL if _are_unlike_places(header, listed, lexicon) else Verdict.WORDS
    if has_people or looks[Look.NAME]:
        is_full = looks[Look.PERSON] + looks[Look.NAME] >= count / 2
        return Verdict.PEOPLE if is_full and looks[Look.PERSON] else Verdict.DOUBTFUL
    if vouched or mentions(header, "headers.trade", "headers.background"):
        return Verdict.WORDS
    # Beside "Manager" and "Foreman", Baker is more likely someone than a trade.
    if any(asks_for(answer, "headers.person", "headers.site") for answer in listed):
        return Verdict.DOUBTFUL
    unclear = looks[Look.PARTLY] + looks[Look.EITHER] + looks[Look.UNKNOWN]
    # Classes and machines have abbreviations and model numbers, such as LTI and JCB 3CX.
    coded = sum(bool(INITIALS.fullmatch(one) or re.search(r" \S*\d", one)) for one in listed)
    is_mostly_known = looks[Look.WORDS] + looks[Look.PARTLY] + coded >= count / 2
    if mentions(header, "headers.category", "headers.harm") and is_mostly_known:
        return Verdict.WORDS
    return Verdict.DOUBTFUL if looks[Look.UNKNOWN] or unclear > count / 2 else Verdict.WORDS


def _looks(answers: Sequence[str], lexicon: Lexicon) -> list[Look]:
    """An unknown word that nearly spells one of the column's ordinary answers is a typo of it."""
    looks = [look(answer, lexicon) for answer in answers]
    known = [plain(one) for one, seen in zip(answers, looks, strict=True) if seen is Look.WORDS]
    return [
        Look.WORDS
        if seen is Look.UNKNOWN and get_close_matches(plain(one), known[:50], 1, 0.8)
        else seen
        for one, seen in zip(answers, looks, strict=True)
    ]


def _has_sole_traders(answers: Collection[str], lexicon: Lexicon) -> bool:
    """A surname is a firm's only beside a word that says so, as in "Murphy Roofing"."""
    informal = [one for one in answers if not has_a_legal_form(one)]
    if any(look(one, lexicon) is Look.PERSON for one in informal):
        return True
    bare = [one for one in informal if not pattern("answers.named").search(plain(one))]
    if any(_is_a_lone_name(one, lexicon) for one in bare):
        return True
    full = [one for one in bare if _could_be_a_full_name(one, lexicon)]
    starts = (unaccented(one.split()[0]) for one in bare if one.split()[1:] and not one.isascii())
    if len(bare) < len(answers) and (full or any(map(lexicon.is_given_name, starts))):
        return True
    known = sum(_is_a_known_name(one, lexicon) for one in bare)
    return max(known, len(full)) >= max(3, _NEARLY_ALL * len(answers))


def _are_unlike_places(header: str, answers: Collection[str], lexicon: Lexicon) -> bool:
    """Some places are named after people, and then mostly say what they are: a school, a street."""
    bare = [one for one in answers if not has_a_word(one, lexicon)]
    crews = [one for one in answers if mentions(one, "headers.team", "headers.person")]
    people = sum(look(one, lexicon) is Look.PERSON for one in {*bare, *crews})
    if people > _PLACES_NAMED_AFTER_PEOPLE * len(answers):
        return True
    known = sum(_is_a_known_name(one, lexicon) for one in bare)
    # Many English towns are surnames too, so a header that asks for a site or a town is believed.
    if mentions(header, "headers.site", "headers.locality") and all(map(str.isascii, bare)):
        known = 0
    full = sum(_could_be_a_full_name(one, lexicon) for one in bare)
    is_region = mentions(header, "headers.territory")
    return max(known, full) >= max(3, _NEARLY_ALL * len(answers)) and not is_region


def _is_a_known_name(answer: str, lexicon: Lexicon) -> bool:
    is_long = re.fullmatch(f"[{UNSPACED}]{{4,}}", answer)
    return look(answer, lexicon) in (Look.NAME, Look.PERSON, *[Look.EITHER] * (not is_long))


def _is_a_lone_name(answer: str, lexicon: Lexicon) -> bool:
    """Such as "Murphy", "Baker", "O'Brien" or "Smith-Jones"."""
    return len(answer.split()) == 1 and _is_a_known_name(answer, lexicon)


def _could_be_a_full_name(answer: str, lexicon: Lexicon) -> bool:
    is_strange = look(answer, lexicon) not in (Look.WORDS, Look.PARTLY)
    return is_strange and len(TOKENS.findall(answer)) > 1 and not has_a_word(answer, lexicon)


def asks_for_people(header: str) -> bool:
    """ "Site manager" does. "Worker's trade" and "Managers listen to us" only mention people."""
    if mentions(header, "headers.who"):
        return True
    if not mentions(header, "headers.person"):
        return False
    about = ("headers.trade", "headers.category", "headers.background")
    rest = pattern("headers.person", "headers.filler").sub(" ", header_words(header))
    is_short = len(rest.split()) <= 2 and len(rest.replace(" ", "")) <= 20
    return is_short and not pattern(*about).search(rest)


def asks_for_a_name(header: str) -> bool:
    return asks_for(header, "headers.name", "headers.person", "headers.who")


def is_person(answer: str) -> bool:
    return look(answer, Lexicon()) is Look.PERSON


def _unlettered(answers: Collection[str]) -> list[str]:
    """ "A. Toolbox" and "B. Classroom" are lettered options, not initials."""
    starts = sorted(one[:2] for one in answers)
    is_lettered = starts == [f"{letter}." for letter in ascii_uppercase[: len(starts)]]
    return [one[2:] if is_lettered and len(answers) > 1 else one for one in answers]


def _could_be_a_user(answer: str, lexicon: Lexicon) -> bool:
    """Where people are asked for, "JB" and "u1234" are no harmless codes."""
    is_code = INITIALS.fullmatch(answer.upper()) or re.fullmatch(r"[a-zA-Z]{1,3}\W?\d{2,}", answer)
    return bool(is_code) and answer.isascii() and not lexicon.is_listed(plain(answer))
