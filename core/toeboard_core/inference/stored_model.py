"""A stored model is a folder of data: a manifest, the codebook and one ONNX graph.

One that reads descriptions also has the text model's arrays, and its encoder if it has one.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook, parse_codebook
from toeboard_core.errors import CodebookError, ModelError
from toeboard_core.inference.accuracy import Accuracy
from toeboard_core.inference.encoding import Encoding
from toeboard_core.inference.triage import Triage
from toeboard_core.inference.verdict import why_not_shown
from toeboard_core.listing import shortened
from toeboard_core.text import ENCODER_FILE, TEXT_FILE, TOKENIZER_FILE

MODEL_FORMAT = 2
MANIFEST_FILE, CODEBOOK_FILE, GRAPH_FILE = "manifest.json", "codebook.toml", "graph.onnx"
GRAPH_INPUT, GRAPH_OUTPUT = "terms", "predictions"


class DominantColumn(BaseModel):
    """A column that carries most of a target's skill, and the score without it."""

    model_config = ConfigDict(frozen=True)

    column: str
    related: tuple[str, ...] = ()
    """Columns that would stand in for it, and so were left out with it."""
    estimate: float
    low: float
    high: float
    skill: float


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
    effective_rows: float | None = None
    """If the fit and the scores are weighted, Kish's effective number of those rows."""
    baseline: tuple[float, ...]
    """The class shares, or the mean."""
    threshold: float | None = None
    """Binary: the label is the positive level when its probability reaches this."""
    bounds: tuple[float, float] | None = None
    """Numeric: the possible values, as the codebook states or the training data showed them."""
    members: dict[str, float]
    """The ensemble's weight on each strategy."""
    accuracy: Accuracy | None = None
    """For classes."""
    dominant: DominantColumn | None = None
    triage: Triage | None = None
    """For the classes of a target that descriptions help to predict."""

    @property
    def has_weak_label(self) -> bool:
        """It beats the baseline but not guessing. A triage says so for itself."""
        if self.triage or not (self.beats_baseline and self.accuracy):
            return False
        return not self.accuracy.beats_guessing

    def reliance(self, target: str) -> str | None:
        """What a reader must know if one column does the work, since it may be a leak."""
        if (rest := self.dominant) is None:
            return None
        names = " and ".join(f'"{name}"' for name in (rest.column, *rest.related))
        metric = "AUC" if self.metric == "auc" else "R²"
        skill = f", and the Brier skill {rest.skill:z.2f}, not {self.skill:.2f}"
        them = "them" if rest.related else "it"
        return (
            f'Most of the skill for "{target}" comes from {names}. Without {them}, '
            f"{metric} is {rest.estimate:z.2f} ({rest.low:z.2f} to {rest.high:z.2f}), "
            f"not {self.estimate:.2f}{skill * (self.metric == 'auc')}. "
            "If that only records the outcome, or names the site, set its role in the codebook."
        )


def verdict_notes(cards: Mapping[str, TargetCard]) -> list[str]:
    """Why targets whose intervals are above the baseline are still not shown to beat it."""
    names: dict[str, list[str]] = {}
    for name, card in cards.items():
        if not card.beats_baseline and (why := why_not_shown(card.metric, card.low, card.skill)):
            names.setdefault(why, []).append(f'"{name}"')
    return [f"{shortened(own, 5)}: {why}" for why, own in names.items()]


def label_caution(cards: Mapping[str, TargetCard]) -> str | None:
    names = [f'"{name}"' for name, card in cards.items() if card.has_weak_label]
    if not names:
        return None
    return (
        f"For {shortened(names, 5)}, the model beats the baseline, but is not shown to label "
        "better than always guessing the commonest class. Use its probabilities to compare risks, "
        "and do not rely on a label."
    )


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


class EncoderCard(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    sha256: str
    """Of its ONNX file."""


class TextCard(BaseModel):
    model_config = ConfigDict(frozen=True)

    columns: tuple[str, ...]
    terms: int
    described_share: float
    """The share of training rows that had a description."""
    encoder: EncoderCard | None = None
    carries_model: bool = True
    """Not if the other columns do nearly all the work, for every target."""

    @property
    def files(self) -> list[str]:
        return [TEXT_FILE, ENCODER_FILE, TOKENIZER_FILE] if self.encoder else [TEXT_FILE]

    @property
    def caution(self) -> str:
        names = " and ".join(f'"{name}"' for name in self.columns)
        if not self.carries_model:
            return (
                f"The model also reads {names}, which adds little to the other columns. "
                "If that is written after the outcome, leave it out."
            )
        return (
            f"The model reads a finished report ({names}), which often states the outcome. "
            "It codes what has already happened, and forecasts nothing."
        )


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
    """By numeric target."""
    answer_ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """By numeric feature. An answer beyond is too far from the training data to act on."""
    text: TextCard | None = None
    trials: int | None = None
    """How many strategies the search tried."""
    search: str | None = None
    """In words, why the search ended."""
    software: dict[str, str] = Field(default_factory=dict)
    """The versions that it was trained with."""

    @property
    def text_columns(self) -> tuple[str, ...]:
        return self.text.columns if self.text else ()


@dataclass(frozen=True)
class StoredModel:
    """The graph maps the encoding's terms to each target's numbers, side by side, in order.

    After those terms it takes the text model's predictions, if there is one.
    """

    manifest: Manifest
    codebook: Codebook
    graph: bytes
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """Those that `manifest.text` names."""

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files = {CODEBOOK_FILE: self.codebook.to_toml().encode(), GRAPH_FILE: self.graph}
        files.update(self.files)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        manifest = self.manifest.model_dump(mode="json") | {"format": MODEL_FORMAT}
        manifest["sha256"] = digests | {MANIFEST_FILE: _digest(manifest)}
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
            text = manifest.get("text")
            names = [CODEBOOK_FILE, GRAPH_FILE, *(TextCard(**text).files if text else ())]
            files = {name: (folder / name).read_bytes() for name in names}
            recorded = manifest.pop("sha256")
            digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
            # Format 1 has no checksum of its manifest. If there is one, the "1" is the damage.
            if manifest["format"] != 1 or MANIFEST_FILE in recorded:
                digests[MANIFEST_FILE] = _digest(manifest)
            for name, digest in digests.items():
                if digest != recorded[name]:
                    raise ValueError(f"{name} does not match its checksum")
            codebook = parse_codebook(files.pop(CODEBOOK_FILE).decode())
            graph = files.pop(GRAPH_FILE)
            return cls(
                _migrated(Manifest.model_validate(manifest), codebook), codebook, graph, files
            )
        except (OSError, ValueError, KeyError, TypeError, CodebookError) as error:
            raise ModelError(
                f"The model in {folder} is damaged ({error}). Restore it or train again."
            ) from error


def _digest(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest).encode()).hexdigest()


def _migrated(manifest: Manifest, codebook: Codebook) -> Manifest:
    """Format 1 has no answer ranges, but its encoding's fences come from the same training data."""
    if manifest.format > 1:
        return manifest
    ranges = {}
    for term in manifest.encoding.terms:
        feature = codebook.variables[manifest.encoding.features[term.feature]]
        width = term.high - term.low
        if width and term.level is None and not (feature.is_categorical or feature.is_scale):
            ranges[feature.name] = (term.low - width, term.high + width)
    return manifest.model_copy(update={"answer_ranges": ranges})
