"""Finds listed phrases as whole words, in any script."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts whose words run together, or take their particles with no space."""


class Finder:
    """A regular expression for any of the phrases, the longest first, within a `template`.

    With every script in it, it takes milliseconds to compile, and a draft needs a hundred. So
    ASCII text gets one of the ASCII phrases alone.
    """

    def __init__(self, phrases: Collection[str], template: str = "{0}") -> None:
        self._phrases = sorted(phrases, key=lambda one: (-len(one), one))
        self._template = template

    def search(self, text: str) -> re.Match[str] | None:
        return self._for(text).search(text)

    def match(self, text: str) -> re.Match[str] | None:
        return self._for(text).match(text)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._for(text).fullmatch(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._for(text).finditer(text)

    def sub(self, replacement: str, text: str) -> str:
        return self._for(text).sub(replacement, text)

    def _for(self, text: str) -> re.Pattern[str]:
        return self._in_ascii if text.isascii() else self._in_any_script

    @cached_property
    def _in_ascii(self) -> re.Pattern[str]:
        words = _whole_words(list(filter(str.isascii, self._phrases)), "[A-Za-z_]")
        return re.compile(self._template.format(words))

    @cached_property
    def _in_any_script(self) -> re.Pattern[str]:
        is_unspaced = re.compile(f"[{UNSPACED}]").search
        unspaced = [one.replace(" ", " ?") for one in self._phrases if is_unspaced(one)]
        spaced = [one for one in self._phrases if not is_unspaced(one)]
        words = _whole_words(spaced, f"[^\\W\\d{UNSPACED}]")
        return re.compile(self._template.format("|".join([*unspaced, words])))


def _whole_words(phrases: list[str], letter: str) -> str:
    return f"(?<!{letter})(?:{'|'.join(phrases) or '(?!)'})(?!{letter})"
