"""Splits a description into words, in any script."""

import re
import unicodedata
from functools import lru_cache

from toeboard_core.languages import UNSPACED

# With Thai, Lao, Tibetan, Myanmar and Khmer.
UNSPACED_SCRIPTS = f"{UNSPACED}\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17d3"
# Accents and vowel signs, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = f"(?:[^\\W_{UNSPACED_SCRIPTS}]|[{_MARKS}])"
_LONGEST_WORD = 25

WORD = re.compile(
    f"(?<!{_LETTER}){_LETTER}{{1,{_LONGEST_WORD}}}+(?!{_LETTER})|[{UNSPACED_SCRIPTS}]|{_LETTER}"
)
"""Where words are run together, each character counts as one."""


@lru_cache(maxsize=1 << 16)
def folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()
