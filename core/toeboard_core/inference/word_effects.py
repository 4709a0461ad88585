"""Which words of a description mattered, by occlusion. They come from the caller's own text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.text.words import WORD, folded

MOST_WORDS = 8
# Each word tried costs a reading of the whole description.
_MOST_WORDS_READ = 200_000
_SMALLEST_SHARE = 0.05
"""Of the largest effect."""

Spans = list[tuple[int, int]]


@dataclass(frozen=True)
class WordEffect:
    word: str
    effect: float
    """The prediction, less what it would be without this word."""
    spans: Spans
    """Where it starts and ends, each time that it occurs, in characters from 0."""


def without_each_word(text: str) -> tuple[list[Spans], list[str]]:
    """Where each distinct word occurs, and the description without it."""
    places: dict[str, Spans] = {}
    for word in WORD.finditer(text):
        places.setdefault(folded(word[0]), []).append(word.span())
    length = max(sum(map(len, places.values())), 1)
    tried = list(places.values())[: _MOST_WORDS_READ // length]
    return tried, [_without(text, spans) for spans in tried]


def _without(text: str, spans: Spans) -> str:
    starts, ends = zip(*spans, strict=True)
    return " ".join(text[a:b] for a, b in zip((0, *ends), (*starts, None), strict=True))


def strongest_words(text: str, spans: Sequence[Spans], effects: Floats) -> list[WordEffect]:
    smallest = max(_SMALLEST_SHARE * np.abs(effects).max(initial=0), 1e-5)
    return [
        WordEffect(text[slice(*spans[at][0])], float(effects[at]), spans[at])
        for at in np.argsort(-np.abs(effects), kind="stable")[:MOST_WORDS].tolist()
        if abs(effects[at]) > smallest
    ]
