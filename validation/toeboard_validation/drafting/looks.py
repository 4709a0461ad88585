"""What a single answer looks like: ordinary words, a name, or something unknown."""

import re
from collections import Counter
from enum import Enum, auto
from functools import lru_cache

from toeboard_core import languages
from toeboard_core.languages import (
    UNSPACED,
    mentions,
    pattern,
    plain,
    unaccented,
)
from toeboard_validation.drafting.lexicon import Lexicon, commonest_surnames, names

_LONGEST_ABBREVIATION, _LONGEST_ACRONYM, _WORDS_IN_A_PHRASE = 3, 5, 3
_LONGEST_UNSPACED_NAME = 5
TOKENS = re.compile(rf"[{UNSPACED}]+|(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0e7f])+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_POSSESSIVE = re.compile(r"(?i)(?<=\w)['’]s\b|n['’]t\b")
INITIALS = re.compile(r"(?:[^\W\d_]\.? ?){2,3}")
_WITH_INITIALS = re.compile(r"(?:[^\W\d_]\. ?)+[^\W\d][\w'’-]{2,}|[^\W\d][\w'’-]{2,},? (?:\w\. ?)+")
_OF_PEOPLE = ("headers.person", "headers.team", "headers.category")
_ANY_LIST = (
    *("answers.vocabulary", "answers.yes", "answers.no", "answers.no_opinion", "answers.other"),
    *("headers.person", "headers.trade", "headers.team", "headers.site", "headers.harm"),
    *("answers.title", "headers.firm", "headers.place"),
)


class Look(Enum):
    """What one answer looks like, from the safest to the least safe."""

    WORDS = auto()
    """Ordinary words, a code, or a firm or place that says it is one."""
    EITHER = auto()
    """Ordinary words that are names too, as Baker is."""
    PARTLY = auto()
    """Ordinary words beside an unknown one."""
    UNKNOWN = auto()
    NAME = auto()
    """One known name, which could also be a firm's or a town's."""
    PERSON = auto()


@lru_cache(maxsize=1 << 14)
def look(answer: str, lexicon: Lexicon) -> Look:
    said = plain(answer)
    if lexicon.is_listed(said):
        return Look.WORDS
    tokens = TOKENS.findall(re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", _POSSESSIVE.sub("", answer)))
    is_long = len(tokens) > 1 or (len(said) > 3 and _IS_UNSPACED(said))
    is_named = is_long and pattern("answers.named").search(said)
    if is_named and not (_POSSESSIVE.search(answer) and mentions(answer, *_OF_PEOPLE)):
        # "Peter Voss Roofing" is a sole trader, unless it is a company in law.
        start = [token for token in tokens[:2] if not _IS_UNSPACED(token)]
        is_full = _spaced_look(" ".join(start), start, lexicon) is Look.PERSON
        return Look.PERSON if is_full and not has_a_legal_form(answer) else Look.WORDS
    if answer.isupper() and INITIALS.fullmatch(answer):
        return Look.NAME if "." in answer or said in names("en") else Look.UNKNOWN
    unspaced = [_unspaced_look(token) for token in tokens if _IS_UNSPACED(token)]
    spaced = [token for token in tokens if not _IS_UNSPACED(token)]
    return max([_spaced_look(answer, spaced, lexicon), *unspaced], key=lambda one: one.value)


def has_a_legal_form(answer: str) -> bool:
    said, forms = plain(answer), languages.words("answers.legal_forms")
    has_form = any(said.endswith(f" {one}") or said.startswith(f"{one} ") for one in forms)
    return has_form and not ("," in answer and _WITH_INITIALS.fullmatch(answer))


def has_a_word(answer: str, lexicon: Lexicon) -> bool:
    """Whether any part of it is an ordinary word and no name."""
    spaced = (token for token in TOKENS.findall(answer) if not _IS_UNSPACED(token))
    looks = (_token_look(token, lexicon, answer.isupper()) for token in spaced)
    return Look.WORDS in looks or look(answer, lexicon) is Look.WORDS


def _spaced_look(answer: str, tokens: list[str], lexicon: Lexicon) -> Look:
    looks = [_token_look(token, lexicon, answer.isupper()) for token in tokens]
    kinds, keys = Counter(looks), list(map(unaccented, tokens))
    if set(looks) <= {Look.WORDS, None}:
        return Look.WORDS
    is_phrase = kinds[Look.WORDS] >= _WORDS_IN_A_PHRASE
    could_name = {Look.EITHER, Look.UNKNOWN, Look.NAME}
    for at in range(len(tokens) - 1):
        (first, second), (one, other) = looks[at : at + 2], keys[at : at + 2]
        if second in could_name and one in languages.words("answers.title"):
            return Look.PERSON
        if first in could_name and second in could_name:
            is_sentence = tokens[at + 1].islower() and (is_phrase or not answer.islower())
            if first is second is Look.EITHER:
                is_full = any(
                    lexicon.is_given_name(a) and lexicon.is_family_name(b)
                    for a, b in ((one, other), (other, one))
                )
                is_full &= not tokens[at + 1].islower() and not is_phrase
            else:
                is_full = not is_sentence and (one in names().given or other in names().given)
                is_full |= first is second is Look.NAME
            if is_full:
                return Look.PERSON
    owners = map(unaccented, re.findall(r"\b([A-Z]\w+)['’]s\b", answer))
    if any(owner in names() and not lexicon.is_listed(owner) for owner in owners):
        return Look.PERSON
    strange = kinds[Look.NAME] + kinds[Look.UNKNOWN]
    has_initial = len(tokens) <= 3 and not kinds[Look.WORDS] and min(map(len, tokens)) == 1
    if _WITH_INITIALS.fullmatch(answer) or (has_initial and kinds[Look.NAME]):
        return Look.PERSON
    is_someones = _POSSESSIVE.search(answer) or mentions(answer, "headers.person", "headers.team")
    is_capital = any(
        one is Look.NAME and not t.islower() for t, one in zip(tokens, looks, strict=True)
    )
    is_capitalised = all(t.istitle() or one is None for t, one in zip(tokens, looks, strict=True))
    starts_as_one = looks[0] in could_name and is_capitalised and keys[0] in names().given
    if kinds[Look.NAME] and (is_capital or not is_phrase):
        is_whole = is_someones or (starts_as_one and kinds[Look.EITHER] > 0)
        return Look.PERSON if is_whole and not is_phrase else Look.NAME
    if not kinds[Look.WORDS] or ((is_someones or starts_as_one) and not is_phrase):
        return Look.UNKNOWN if strange else Look.EITHER
    return Look.PARTLY if strange and not is_phrase else Look.WORDS


def _token_look(token: str, lexicon: Lexicon, is_shouted: bool) -> Look | None:
    """None for an initial or an abbreviation."""
    key = unaccented(token)
    if len(key) < _LONGEST_ABBREVIATION:
        return (
            Look.EITHER
            if token.istitle() and len(key) == 2 and _is_a_surname(key, lexicon)
            else None
        )
    if lexicon.is_listed(key):
        return Look.WORDS
    if lexicon.is_word(token):
        is_name_too = lexicon.is_given_name(key) or lexicon.is_family_name(key)
        # Other languages' dictionaries hold many names, and Faker files them under any locale.
        is_name_too = is_name_too or (not Lexicon().is_word(token) and key in names().given)
        return Look.EITHER if is_name_too else Look.WORDS
    if token.isupper() and not is_shouted and len(key) <= _LONGEST_ACRONYM - 1:
        return None
    if is_shouted and len(key) > 2 and key.isascii() and not re.search("[aeiou]", key):
        return None if key not in names("en") else Look.NAME  # Such as RSTR for restricted.
    if key in names():
        return Look.NAME
    return None if len(key) <= _LONGEST_ABBREVIATION else Look.UNKNOWN


def _is_a_surname(key: str, lexicon: Lexicon) -> bool:
    """Such as Li, Wu and Ng."""
    is_english = Lexicon().is_word(key) and lexicon.spoken == ("en",)
    return (key in names("zh").family or key in names("vi")) and not is_english


def _unspaced_look(token: str) -> Look:
    """Chinese, Japanese and Korean names are short, and start with one of few surnames."""
    parts = [part for part in _unspaced_words().split(token) if part]
    looks = [_unspaced_part(part, len(part) < len(token)) for part in parts]
    worst = max(looks, key=lambda one: one.value, default=Look.WORDS)
    if (
        len(token) == 3
        and len(parts) == len(parts[0] if parts else "") == 1
        and token[0] in commonest_surnames()
    ):
        return Look.NAME if token[0] == parts[0] else Look.EITHER
    if parts and token.endswith(tuple(languages.words("answers.title"))):
        return Look.PERSON if token[0] in commonest_surnames() else Look.UNKNOWN
    is_someones = mentions(token, "answers.title", "headers.person", "headers.team")
    if is_someones and parts and len(parts[0]) <= 3 and token[0] in commonest_surnames():
        return Look.PERSON if token.startswith(parts[0]) else worst
    return worst


@lru_cache(maxsize=1)
def _unspaced_words() -> re.Pattern[str]:
    """Our lists' words of two characters or more. A single one may be part of a name."""
    listed = {one.replace(" ", "") for key in _ANY_LIST for one in languages.words(key)}
    listed |= {one.replace(" ", "") for one in languages.scale_words()}
    long = sorted((one for one in listed if len(one) > 1 and _IS_UNSPACED(one)), key=len)
    return re.compile("|".join(reversed(long)) or "(?!)")


def _unspaced_part(part: str, is_leftover: bool) -> Look:
    if len(part) == 1 and not is_leftover and (part in names("zh") or part in names("ko")):
        return Look.NAME if part in commonest_surnames() else Look.EITHER
    if len(part) == 1 or len(part) > _LONGEST_UNSPACED_NAME:
        is_foreign = len(part) > 1 and not is_leftover and re.fullmatch("[\u30a0-\u30ff]+", part)
        return Look.UNKNOWN if is_foreign else Look.WORDS
    japanese, others = names("ja"), (names("zh"), names("ko"))
    if any(part[:size] in japanese.family for size in (2, 3)):
        return Look.PERSON
    if len(part) <= 3 and part[0] in commonest_surnames():
        is_hangul_word = part[0] >= "가" and (len(part) == 2 or is_leftover)
        return Look.EITHER if is_hangul_word else Look.PARTLY if is_leftover else Look.PERSON
    has_surname = len(part) <= 3 and any(part[0] in one.family for one in others)
    is_nickname = len(part) == 2 and part[1] in commonest_surnames() and part[1] < "가"
    is_given = any(part in one.given or part[-2:] in one.given for one in (japanese, *others))
    is_japanese = pattern("answers.surname_characters").search(part[:3]) or re.fullmatch(
        "[\u3040-\u30ff]+", part
    )
    if is_leftover:
        return Look.PARTLY if is_given or has_surname else Look.WORDS
    if is_given and (has_surname or len(part) == 2):
        return Look.PERSON if has_surname else Look.NAME
    return Look.EITHER if has_surname or is_nickname or is_japanese else Look.WORDS
