"""Word lists, one TOML file per language in this folder. `en.toml` explains the keys."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.languages.finder import UNSPACED as UNSPACED
from toeboard_core.languages.finder import Finder

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655\u0640]")
_LETTERS = str.maketrans("ıłđøةى", "ildoهي", "'")


@cache
def _sections() -> Mapping[str, Mapping[str, str]]:
    """By language and section, the text. The keys above the first section go under ""."""
    found = (one for one in files(__name__).iterdir() if one.name.endswith(".toml"))
    sections: dict[str, dict[str, str]] = {}
    for file in sorted(found, key=lambda one: (one.name != "en.toml", one.name)):
        top, *rest = re.split(r"\n(?=\[(\w+))", file.read_text(encoding="utf-8"))
        own = sections[file.name.removesuffix(".toml")] = {"": top}
        for name, text in zip(rest[::2], rest[1::2], strict=True):
            own[name] = f"{own.get(name, '')}\n{text}"
    return sections


@cache
def _section(language: str, name: str) -> Mapping[str, Any]:
    """Parsed only when it is needed: a prediction needs one section, and little other time."""
    document = tomllib.loads(_sections()[language].get(name, ""))
    return dict(document.get(name, document))


@cache
def languages() -> Mapping[str, Mapping[str, Any]]:
    return {
        language: {**_section(language, ""), **{n: _section(language, n) for n in names if n}}
        for language, names in _sections().items()
    }


def unaccented(text: str) -> str:
    lower = text.casefold()
    if lower.isascii():
        return lower.replace("'", "")
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", lower))
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)


@lru_cache(maxsize=1 << 16)
def plain(text: str) -> str:
    """Lower-case words without accents or punctuation, as people type them in a hurry."""
    return " ".join(re.findall(r"[^\W_]+|#", unaccented(spelling_key(text))))


@lru_cache(maxsize=1 << 14)
def header_words(header: str) -> str:
    """Also from camelCase."""
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))


def entries(key: str) -> Iterator[Any]:
    """Each language's entry under a key such as "headers.site", or its whole section."""
    section, _, name = key.rpartition(".")
    for language, sections in _sections().items():
        if key in sections:
            yield _section(language, key)
        elif (entry := _section(language, section).get(name)) is not None:
            yield entry


def phrases(entry: str) -> list[str]:
    return [words for phrase in entry.split("|") if (words := plain(phrase))]


@cache
def words(key: str) -> frozenset[str]:
    """A list's phrases in every language, as `plain` writes them."""
    return frozenset(phrase for entry in entries(key) for phrase in phrases(entry))


@cache
def scale_words(name: str | None = None) -> frozenset[str]:
    """The steps of the scales with this name, or of all."""
    named = (one for scales in entries("scales") for one in scales.items())
    steps = (step for key, scale in named if name in (None, key) for step in scale)
    return frozenset(phrase for step in steps for phrase in phrases(step))


@cache
def pattern(*keys: str) -> Finder:
    return Finder({phrase for key in keys for phrase in words(key)})


@lru_cache(maxsize=1 << 14)
def mentions(text: str, *keys: str) -> bool:
    return bool(pattern(*keys).search(header_words(text)))


def asks_for(header: str, key: str, *beside: str) -> bool:
    """Whether a header is a phrase of this list, with only filler or the lists `beside` it."""
    if not mentions(header, key):
        return False
    rest = pattern(key, *beside, "headers.filler").sub(" ", header_words(header))
    return not re.sub(r"\bq(?=\d)|[\d ]", "", rest)
