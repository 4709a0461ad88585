"""One column's distinct answers and how often each was given."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from toeboard_core.arrays import Floats
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.codebook.variable import Level
from toeboard_core.reading.notation import NO_CONVENTIONS, Conventions, plain_numbers

RARE_BELOW = 5
"""An answer given by fewer respondents could point to them, so no open list spells it out."""

STRAY_SHARE = 0.02
"""Up to this share, answers of another kind than the rest are slips."""

_KEPT = 3000


@dataclass(frozen=True)
class Tally:
    counts: dict[str, int]
    """By the commonest spelling, commonest first. Of a great many answers, only a sample."""
    rows: int
    answered: int
    distinct: int
    conventions: Conventions = NO_CONVENTIONS

    @classmethod
    def of(cls, answers: pd.Categorical, conventions: Conventions = NO_CONVENTIONS) -> Self:
        written = np.bincount(answers.codes, minlength=len(answers.categories))
        order = np.argsort(-written, kind="stable")
        if len(order) > 2 * _KEPT:
            order = np.append(order[:_KEPT], order[_KEPT :: len(order) // _KEPT])
        spellings: dict[str | float, Counter[str]] = {}
        texts = answers.categories.array.take(order).tolist()
        for text, count in zip(texts, written[order].tolist(), strict=True):
            spellings.setdefault(answer_key(text), Counter())[" ".join(text.split())] += count
        blank = spellings.pop("", Counter()).total()
        counts = {
            min(by, key=lambda text: (-by[text], text)): by.total() for by in spellings.values()
        }
        return cls(
            dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
            rows=len(answers),
            answered=len(answers) - blank,
            distinct=len(counts) + len(written) - len(order),
            conventions=conventions,
        )

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(list(self.counts), dtype="str")

    @cached_property
    def numbers(self) -> dict[str, float]:
        """The answers that are numbers, however they are written."""
        keys = map(answer_key, plain_numbers(list(self.counts), self.conventions))
        return {a: key for a, key in zip(self.counts, keys, strict=True) if isinstance(key, float)}

    @cached_property
    def unique_share(self) -> float:
        """The share of those who answered whose answer nobody else gave."""
        repeated = [count for count in self.counts.values() if count > 1]
        return (self.distinct - len(repeated)) / max(self.answered, 1)

    @cached_property
    def values(self) -> Floats:
        """Every numeric answer, as often as it was given, in ascending order."""
        counts = [self.counts[answer] for answer in self.numbers]
        return np.sort(np.repeat(np.array(list(self.numbers.values()), float), counts))

    def without(self, answers: Collection[str]) -> Self:
        if not (unwanted := self.counts.keys() & answers):
            return self
        return replace(
            self,
            counts={answer: n for answer, n in self.counts.items() if answer not in unwanted},
            answered=self.answered - sum(self.counts[answer] for answer in unwanted),
            distinct=self.distinct - len(unwanted),
        )

    def share(self, answers: Sequence[str] | pd.Index) -> float:
        return sum(self.counts[answer] for answer in answers) / max(sum(self.counts.values()), 1)

    def level(self, answer: str) -> Level:
        """As the codebook should spell it: 2 for "2.0", but "007" as it stands."""
        number = answer_key(answer)
        if (
            isinstance(number, str)
            or abs(number) > 1e15
            or (answer[:1] == "0" and answer[1:2].isdigit())
        ):
            return answer
        return int(number) if number.is_integer() else number
