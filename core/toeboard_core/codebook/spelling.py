"""When two ways of writing an answer or a header count as the same."""

import hashlib
import math
import re
import unicodedata
from functools import lru_cache

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_IS_NUMBER = re.compile(NUMBER).fullmatch
_TYPOGRAPHY = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
# The apostrophe that keeps a spreadsheet from running text, and quotes left around a padded cell.
_WRAPPING = re.compile(r"""'([=+\-@].*)|=?"([^"]*)\"""")
_LONGEST_REMEMBERED = 100


def spelling_key(text: object) -> str:
    """What is left of an answer or header once case, spacing and typography are set aside."""
    written = str(text)
    return _remembered_key(written) if len(written) <= _LONGEST_REMEMBERED else _key(written)


def _key(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    plain = " ".join(plain.casefold().split())
    wrapped = _WRAPPING.fullmatch(plain)
    return (wrapped[1] or wrapped[2]).strip() if wrapped else plain


_remembered_key = lru_cache(maxsize=1 << 13)(_key)


def answer_key(answer: object) -> str | float:
    """Like `spelling_key`, but 2, 2.0 and "2" are one number. True is the word, never 1."""
    text = spelling_key(answer)
    return number if _IS_NUMBER(text) and math.isfinite(number := float(text)) else text


def digest(key: str | float) -> str:
    """Of an `answer_key`. It is short, so that among all possible names many share each one."""
    return hashlib.blake2s(str(key).encode(errors="replace"), digest_size=3).hexdigest()
