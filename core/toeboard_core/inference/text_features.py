"""From a stored model's descriptions to the inputs that its graph takes for them."""

import numpy as np

from toeboard_core.arrays import Mask, Singles, Texts
from toeboard_core.inference.stored_model import StoredModel
from toeboard_core.text import ENCODER_FILE, TEXT_FILE
from toeboard_core.text.encoder import Encoder
from toeboard_core.text.model import TextModel
from toeboard_core.text.terms import TermFrequencies, word_keys


class TextFeatures:
    def __init__(self, model: StoredModel) -> None:
        self._model = TextModel.from_bytes(model.files[TEXT_FILE], len(model.manifest.targets))
        self._encoder = Encoder(model.files) if ENCODER_FILE in model.files else None
        self._known = frozenset(self._model.vocabulary.tolist())

    def appended(self, encoded: Singles, texts: Texts, embedded: Texts) -> Singles:
        """The encoded columns, then the text model's predictions. The encoder reads `embedded`."""
        dense = encoded
        if self._encoder:
            dense = np.hstack([self._encoder.features(embedded, self._model.anchors), encoded])
        frequencies = TermFrequencies.of(texts, self._model.vocabulary)
        return np.hstack([encoded, self._model.predict(frequencies, dense)])

    def has_known_word(self, texts: Texts) -> Mask:
        def has_one(row: Texts) -> bool:
            keys = (word_keys(text, column) for column, text in enumerate(row))
            return not all(map(self._known.isdisjoint, keys))

        return np.fromiter(map(has_one, texts), bool, len(texts))
