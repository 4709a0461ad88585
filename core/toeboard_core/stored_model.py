"""A stored model is a folder of data: a manifest, the codebook and one ONNX graph."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from toeboard_core.codebook import Codebook, parse_codebook
from toeboard_core.encoding import Encoding
from toeboard_core.errors import CodebookError, ModelError

MODEL_FORMAT = 1
MANIFEST_FILE, CODEBOOK_FILE, GRAPH_FILE = "manifest.json", "codebook.toml", "graph.onnx"
GRAPH_INPUT, GRAPH_OUTPUT = "terms", "predictions"


class TargetCard(BaseModel):
    """How well one target is predicted, and how its numbers become a label or an interval."""

    model_config = ConfigDict(frozen=True)

    metric: Literal["auc", "r2"]
    estimate: float
    low: float
    high: float
    beats_baseline: bool
    skill: float
    """1 - squared error / the baseline's squared error."""
    rows: int
    baseline: tuple[float, ...]
    """The class shares, or the mean."""
    threshold: float | None = None
    """Binary: the label is the positive level when its probability reaches this."""
    margins: tuple[float, float] | None = None
    """Numeric: added to a prediction, these bound its 90% prediction interval."""
    bounds: tuple[float, float] | None = None
    """Numeric: the possible values, where the codebook states them."""
    members: dict[str, float]
    """The ensemble's weight on each strategy."""


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = MODEL_FORMAT
    rows: int
    seed: int
    validation: str
    """In words, how the scores were estimated."""
    targets: dict[str, TargetCard]
    encoding: Encoding


@dataclass(frozen=True)
class StoredModel:
    """The graph maps the encoding's terms to each target's numbers, side by side, in order."""

    manifest: Manifest
    codebook: Codebook
    graph: bytes

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files = {CODEBOOK_FILE: self.codebook.to_toml().encode(), GRAPH_FILE: self.graph}
        for name, content in files.items():
            (folder / name).write_bytes(content)
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        manifest = self.manifest.model_dump(mode="json") | {"sha256": digests}
        (folder / MANIFEST_FILE).write_text(json.dumps(manifest), encoding="utf-8")

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            manifest = json.loads((folder / MANIFEST_FILE).read_bytes())
            if manifest["format"] > MODEL_FORMAT:
                raise ModelError(
                    f"The model in {folder} has format {manifest['format']}, and this toeboard "
                    f"reads up to {MODEL_FORMAT}. Upgrade toeboard."
                )
            files = {name: (folder / name).read_bytes() for name in (CODEBOOK_FILE, GRAPH_FILE)}
            for name, content in files.items():
                if hashlib.sha256(content).hexdigest() != manifest["sha256"][name]:
                    raise ValueError(f"{name} does not match its checksum")
            codebook = parse_codebook(files[CODEBOOK_FILE].decode())
            return cls(Manifest.model_validate(manifest), codebook, files[GRAPH_FILE])
        except (OSError, ValueError, KeyError, TypeError, CodebookError) as error:
            raise ModelError(
                f"The model in {folder} is damaged ({error}). Restore it or train again."
            ) from error
