"""Fetches the sentence encoder that the user names, from a folder or from Hugging Face."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from toeboard_core.errors import ToeboardError
from toeboard_core.inference.stored_model import EncoderCard
from toeboard_core.text import ENCODER_FILE, TOKENIZER_FILE
from toeboard_core.text.encoder import Encoder

_ON_THE_HUB = "onnx/model.onnx"
_IN_A_FOLDER = (_ON_THE_HUB, "model.onnx", ENCODER_FILE)
_EXPECTED = f"{TOKENIZER_FILE} and {_ON_THE_HUB}"


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    files: Mapping[str, bytes] = field(repr=False)

    @classmethod
    def fetch(cls, source: str | os.PathLike[str]) -> Self:
        """It is tried out, so that a bad one is refused before any training."""
        folder = Path(source).expanduser()
        if folder.is_dir():
            name, paths = folder.resolve().name, _in_folder(folder)
        else:
            name, paths = str(source), _downloaded(str(source))
        fetched = cls(name, {file: path.read_bytes() for file, path in paths.items()})
        try:
            fetched.encoder.embed("A worker fell.")
        # Neither library's errors have a closer base class.
        except Exception as error:
            raise ToeboardError(
                f'The encoder "{name}" does not run ({error}). It must be one ONNX file that '
                "takes input_ids and gives embeddings."
            ) from error
        return fetched

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.files)

    @property
    def card(self) -> EncoderCard:
        digest = hashlib.sha256(self.files[ENCODER_FILE]).hexdigest()
        return EncoderCard(name=self.name, sha256=digest)


def _in_folder(folder: Path) -> dict[str, Path]:
    graph = next((folder / name for name in _IN_A_FOLDER if (folder / name).is_file()), None)
    if graph is None or not (folder / TOKENIZER_FILE).is_file():
        raise ToeboardError(f"The encoder's folder {folder} must hold {_EXPECTED}, or model.onnx.")
    return {ENCODER_FILE: graph, TOKENIZER_FILE: folder / TOKENIZER_FILE}


def _downloaded(name: str) -> dict[str, Path]:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise ToeboardError(
            f'The encoder "{name}" is neither a folder nor a name on Hugging Face, such as '
            "Xenova/all-MiniLM-L6-v2."
        )
    from huggingface_hub import hf_hub_download

    wanted = {TOKENIZER_FILE: TOKENIZER_FILE, ENCODER_FILE: _ON_THE_HUB}
    try:
        return {file: Path(hf_hub_download(name, remote)) for file, remote in wanted.items()}
    # The hub's errors and its HTTP client's have no closer base class.
    except Exception as error:
        raise ToeboardError(
            f'The encoder "{name}" is not a folder, and its {_EXPECTED} cannot be downloaded from '
            f"Hugging Face ({type(error).__name__}). Check the name and the connection."
        ) from error
