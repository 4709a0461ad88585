"""The descriptions of the training rows as numbers. No outcome is looked at here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toeboard_core.arrays import Codes, Mask, Rows, Singles, Texts
from toeboard_core.codebook import Variable
from toeboard_core.text.encoder import Encoder
from toeboard_core.text.terms import Keys, TermFrequencies, occurrences
from toeboard_validation.descriptions import near_duplicate_codes
from toeboard_validation.drafting.name_screen import NameScreen
from toeboard_validation.drafting.tally import RARE_BELOW

# These bound the time that the vocabulary takes, and the size of the stored weights.
_ROWS_SCREENED, _MOST_TERMS, _MOST_WEIGHTS = 20_000, 30_000, 3_000_000
_ROWS_AT_ONCE = 2000
# So that copies of one report cannot make its words common.
_COPIES_COUNTED = 2


@dataclass(frozen=True, eq=False)
class Documents:
    frequencies: TermFrequencies
    embeddings: Singles
    """With no encoder, it has no columns."""

    def take(self, rows: Rows) -> Self:
        return type(self)(self.frequencies.take(rows), self.embeddings[rows])


@dataclass(frozen=True, eq=False)
class Corpus:
    vocabulary: Keys
    class_names: TermFrequencies
    """A row for each of every target's numbers."""
    anchors: Singles
    """Those names' embeddings, if there is an encoder."""
    written: Documents
    """As a prediction will see them, so rows are scored on these."""
    masked: Documents
    """Without names, which would leave a trace in the prefixes that they share with words.

    Weights are learnt from these alone.
    """
    duplicates: Codes

    @classmethod
    def of(cls, texts: Texts, targets: Sequence[Variable], encoder: Encoder | None) -> Self:
        duplicates = near_duplicate_codes(texts)
        copy_number = pd.Series(duplicates).groupby(duplicates).cumcount().to_numpy()
        counted = np.flatnonzero((duplicates < 0) | (copy_number < _COPIES_COUNTED))
        sample = np.random.default_rng(0).permutation(counted)[:_ROWS_SCREENED]
        screen = NameScreen(list(texts[sample].ravel()))
        masked = np.array([list(map(screen.masked, row)) for row in texts], dtype=object)

        labels = list(chain.from_iterable(target.labels or [""] for target in targets))
        names = np.array(labels, dtype=object)[:, None].repeat(texts.shape[1], axis=1)
        common = _common_terms(masked[sample], min(_MOST_TERMS, _MOST_WEIGHTS // len(labels)))
        # The classes' names are in the codebook, so their terms tell nothing about anyone.
        vocabulary = np.union1d(common, occurrences(names)[1])

        anchors = np.empty((0, 0), np.float32)
        embeddings = np.empty((2 * len(texts), 0), np.float32)
        if encoder:
            anchors = _contrasts(np.array([encoder.embed(label) for label in labels]), targets)
            embeddings = encoder.features(np.vstack([texts, masked]), anchors)
        return cls(
            vocabulary,
            TermFrequencies.of(names, vocabulary),
            anchors,
            Documents(TermFrequencies.of(texts, vocabulary), embeddings[: len(texts)]),
            Documents(TermFrequencies.of(masked, vocabulary), embeddings[len(texts) :]),
            duplicates,
        )

    @cached_property
    def is_class_term(self) -> Mask:
        return np.isin(np.arange(len(self.vocabulary)), self.class_names.terms)

    @cached_property
    def is_own_term(self) -> Mask:
        """Whether these rows alone would give the term, so that a fold gains none from its test."""
        documents = np.bincount(self.masked.frequencies.terms, minlength=len(self.vocabulary))
        return np.asarray((documents >= RARE_BELOW) | self.is_class_term)

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.vocabulary, *vars(self.written.frequencies).values(), self.written.embeddings]

    def take(self, rows: Rows) -> Self:
        return replace(
            self,
            written=self.written.take(rows),
            masked=self.masked.take(rows),
            duplicates=self.duplicates[rows],
        )


def _common_terms(masked: Texts, most: int) -> Keys:
    once_a_row = []
    for block in np.array_split(masked, len(masked) // _ROWS_AT_ONCE + 1):
        rows, keys, _ = occurrences(block)
        once_a_row.append(pd.unique(rows << 32 | keys).astype(np.uint32))
    keys, counts = np.unique(np.concatenate(once_a_row), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:most]
    return keys[commonest[counts[commonest] >= RARE_BELOW]]


def _contrasts(embeddings: Singles, targets: Sequence[Variable]) -> Singles:
    """What sets each class's name apart from the others of its target, as a unit vector."""
    parts = np.split(embeddings, np.cumsum([target.width for target in targets])[:-1])
    centred = np.vstack([part - part.mean(axis=0) for part in parts])
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6))
