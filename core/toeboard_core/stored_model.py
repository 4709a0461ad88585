"""A stored model is a folder of data: a manifest, the codebook and one ONNX graph."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from toeboard_core.codebook import Codebook, parse_codebook
from toeboard_core.encoding import Encoding
from toeboard_core.errors import CodebookError, ModelError
from toeboard_core.parsing import Floats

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
    """Numeric: nine errors in ten lie between these, over all rows."""
    bounds: tuple[float, float] | None = None
    """Numeric: the possible values, where the codebook states them."""
    members: dict[str, float]
    """The ensemble's weight on each strategy."""


class Interval(BaseModel):
    """How far a numeric target's 90% prediction interval reaches below and above a prediction."""

    model_config = ConfigDict(frozen=True)

    knots: tuple[float, ...]
    """The predictions at which `below` and `above` are given."""
    below: tuple[float, ...]
    above: tuple[float, ...]
    widening: tuple[float, ...]
    """Per feature, what a missing answer adds to the square of each reach."""
    usual_widening: float
    """The training rows' mean, which the reaches already allow for."""

    @cached_property
    def _arrays(self) -> list[Floats]:
        return [np.array(each) for each in (self.knots, self.below, self.above, self.widening)]

    def margins(self, predicted: Floats, values: Floats) -> tuple[Floats, Floats]:
        knots, below, above, widening = self._arrays
        extra = np.sqrt(np.maximum(np.isnan(values) @ widening - self.usual_widening, 0))
        down, up = (np.hypot(np.interp(predicted, knots, side), extra) for side in (below, above))
        return -down, up


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = MODEL_FORMAT
    rows: int
    seed: int
    validation: str
    """In words, how the scores were estimated."""
    targets: dict[str, TargetCard]
    encoding: Encoding
    intervals: dict[str, Interval] = Field(default_factory=dict)
    """A numeric target without one has its card's margins for every row."""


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
