"""Word lists, one TOML file per language in this folder. `en.toml` explains the keys."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from toeboard_core.codebook.spelling import spelling_key

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655\u0640]")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts whose words run together, or take their particles with no space."""
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]").search
_LETTERS = str.maketrans("ıłđøةى", "ildoهي", "'")


@cache
def languages() -> Mapping[str, Mapping[str, Any]]:
    found = (one for one in files(__name__).iterdir() if one.name.endswith(".toml"))
    return {
        one.name.removesuffix(".toml"): tomllib.loads(one.read_text(encoding="utf-8"))
        for one in sorted(found, key=lambda one: (one.name != "en.toml", one.name))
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
    """Each language's entry under a key such as "headers.site"."""
    for language in languages().values():
        section, _, name = key.rpartition(".")
        if (entry := (language.get(section, {}) if section else language).get(name)) is not None:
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
def pattern(*keys: str) -> re.Pattern[str]:
    return finder({phrase for key in keys for phrase in words(key)})


def finder(wanted: Collection[str]) -> re.Pattern[str]:
    """Finds any of these phrases as whole words, the longest first."""
    listed = sorted(wanted, key=lambda one: (-len(one), one))
    spaced = "|".join(one for one in listed if not _HAS_UNSPACED(one)) or "(?!)"
    unspaced = "|".join(one.replace(" ", " ?") for one in listed if _HAS_UNSPACED(one)) or "(?!)"
    letter = f"[^\\W\\d{UNSPACED}]"
    return re.compile(f"{unspaced}|(?<!{letter})(?:{spaced})(?!{letter})")


def mentions(text: str, *keys: str) -> bool:
    return bool(pattern(*keys).search(header_words(text)))


def asks_for(header: str, key: str, *beside: str) -> bool:
    """Whether a header is a phrase of this list, with only filler or the lists `beside` it."""
    said = header_words(header)
    if not pattern(key).search(said):
        return False
    rest = pattern(key, *beside, "headers.filler").sub(" ", said)
    return not re.sub(r"\bq(?=\d)|[\d ]", "", rest)
