"""Which words are ordinary and which are names, by simplemma's dictionaries and Faker's lists."""

import pkgutil
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import islice

from toeboard_core import languages
from toeboard_core.languages import plain

_MOST_LANGUAGES = 2
_COMMONEST_SURNAMES = 20
_NAME_LISTS = re.compile(r"(?:\w+_)?(first|last)_\w*names\w*")
_OF_NAMES = ("given_names", "surnames", "surname_characters", "legal_forms")
_SCRIPTS = {"ru": re.compile("[а-я]"), "ar": re.compile("[\u0621-\u064a]")}


@dataclass(frozen=True)
class Names:
    given: frozenset[str]
    family: frozenset[str]

    def __contains__(self, word: str) -> bool:
        return word in self.given or word in self.family


@cache
def names(language: str = "") -> Names:
    """Of one language, or some 60,000 from all that Faker knows."""
    from faker.providers import person

    found: dict[str, set[str]] = {"first": set(), "last": set()}
    for locale in pkgutil.iter_modules(person.__path__):
        if language in ("", locale.name.partition("_")[0]):
            provider = import_module(f"{person.__name__}.{locale.name}").Provider
            for attribute, listed in vars(provider).items():
                if (kind := _NAME_LISTS.fullmatch(attribute)) and isinstance(listed, Collection):
                    whole = (name for name in listed if isinstance(name, str))
                    found[kind[1]].update(
                        name.split()[0] if kind[1] == "first" and name.strip() else name
                        for name in whole
                    )
    for code, lists in languages.languages().items():
        if language in ("", code):
            found["first"].update(languages.phrases(lists["answers"].get("given_names", "")))
            found["last"].update(languages.phrases(lists["answers"].get("surnames", "")))
    given, family = (frozenset(map(languages.unaccented, found[kind])) for kind in found)
    return Names(given, family)


@cache
def commonest_surnames() -> frozenset[str]:
    """Chinese and Korean ones, which Faker lists by frequency."""
    from faker.providers.person import ko_KR, zh_CN, zh_TW

    lists = (one.Provider.last_names for one in (zh_CN, zh_TW, ko_KR))
    return frozenset(name for one in lists for name in islice(one, _COMMONEST_SURNAMES))


@cache
def _listed(language: str) -> frozenset[str]:
    """Every phrase of one of our own lists, which hold trade words that dictionaries lack."""

    def walk(entry: object) -> Iterable[str]:
        if isinstance(entry, str):
            return languages.phrases(entry)
        parts = entry.values() if isinstance(entry, Mapping) else entry
        return (one for part in parts for one in walk(part)) if isinstance(parts, Iterable) else ()

    sections = languages.languages()[language]
    answers = {key: one for key, one in sections["answers"].items() if key not in _OF_NAMES}
    return frozenset(walk([answers, sections.get("scales", {}), sections.get("headers", {})]))


@cache
def _listed_words(language: str) -> frozenset[str]:
    return frozenset(word for phrase in _listed(language) for word in phrase.split())


@cache
def _from_babel(language: str) -> frozenset[str]:
    """Countries, languages, months and days."""
    from babel import Locale

    locale = Locale.parse(languages.languages()[language]["locales"].split("|")[0])
    calendar = (one["format"][width] for one in (locale.months, locale.days) for width in _WIDTHS)
    tables = [locale.territories, locale.languages, *calendar]
    return frozenset(plain(name) for table in tables for name in table.values())


_WIDTHS = ("wide", "abbreviated")


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    try:
        return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)
    except ValueError:  # It has none for Chinese, Japanese, Korean or Vietnamese.
        return {}


@dataclass(frozen=True)
class Lexicon:
    """Somewhere almost any name is a word, so only the languages in evidence count."""

    spoken: tuple[str, ...] = ("en",)

    @classmethod
    def of(cls, texts: Collection[str]) -> "Lexicon":
        said = " ".join(map(plain, texts))
        words = {
            word for word in said.split() if len(word) > 2 or not word.isascii()
        } - _listed_words("en")
        foreign = {w for w in words if not (w.isascii() and w in _dictionary("en"))}
        foreign |= {plain(w) for text in texts for w in text.split() if not w.isascii()}
        asked = languages.languages() if foreign else ()
        votes = Counter({one: len(foreign & _listed_words(one)) for one in asked})
        votes.update(one for one, letters in _SCRIPTS.items() if letters.search(said))
        return cls(("en", *(one for one, n in votes.most_common(_MOST_LANGUAGES) if n)))

    def is_listed(self, words: str) -> bool:
        """Whether it is in our own lists or Babel's, and so no name, even if spelt like one."""
        return any(words in _listed(one) or words in _from_babel(one) for one in self.spoken)

    def is_word(self, word: str) -> bool:
        """Dictionaries give proper nouns a capital, except that German gives one to every noun."""
        lower = word.lower()
        return any(
            plain(word) in _listed_words(one)
            or _dictionary(one).get(lower, "").islower()
            or (one == "de" and lower.capitalize() in _dictionary(one))
            for one in self.spoken
        )

    def is_given_name(self, word: str) -> bool:
        return any(word in names(one).given for one in self.spoken)

    def is_family_name(self, word: str) -> bool:
        return any(word in names(one).family for one in self.spoken)
