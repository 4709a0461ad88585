"""A sentence encoder in ONNX, with its tokenizer."""

from collections.abc import Mapping

import numpy as np

from toeboard_core.arrays import Singles, Texts
from toeboard_core.runtime import open_session
from toeboard_core.text import ENCODER_FILE, TOKENIZER_FILE

MAX_TOKENS = 256
_SHARPNESS = 20
"""Of the soft maximum over a description's tokens."""


class Encoder:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        # A Bento has this library only if one of its models has an encoder.
        from tokenizers import Tokenizer, Truncation

        self._tokenizer = Tokenizer.from_str(files[TOKENIZER_FILE].decode()).compile()
        self._truncation = Truncation(MAX_TOKENS)
        self._session = open_session(files[ENCODER_FILE])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name

    def embed(self, text: str) -> Singles:
        return _unit(self._tokens(text).mean(axis=0))

    def features(self, texts: Texts, anchors: Singles) -> Singles:
        """Each row's mean-pooled embedding, then how near its nearest token is to each anchor."""
        joined = [" ".join(filter(None, row)) for row in texts]
        found = {}
        for text in set(joined):
            tokens = self._tokens(text)
            nearest = np.log(np.exp(_SHARPNESS * _unit(tokens) @ anchors.T).mean(axis=0))
            found[text] = np.append(_unit(tokens.mean(axis=0)), nearest / _SHARPNESS)
        return np.array([found[text] for text in joined], np.float32).reshape(
            len(texts), sum(anchors.shape)
        )

    def _tokens(self, text: str) -> Singles:
        """One text at a time, so that no padding is computed and no batch alters a result."""
        readable = text.encode(errors="replace").decode()
        encoded = self._tokenizer.encode(readable, padding=None, truncation=self._truncation)
        given = {
            "input_ids": encoded.ids or [0],
            "attention_mask": encoded.attention_mask or [1],
            "token_type_ids": encoded.type_ids or [0],
        }
        inputs = {name: np.array([given[name]], np.int64) for name in self._inputs}
        (output,) = self._session.run([self._output], inputs)
        return np.atleast_2d(output[0]).astype(np.float32)


def _unit(vectors: Singles) -> Singles:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
