"""A registered model's predictions for new data, and which of them are a fair test of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import Manifest, StoredModel
from toeboard_core.listing import shortened
from toeboard_registry import versions
from toeboard_registry.fingerprint import (
    Fingerprint,
    Matches,
    feature_table,
    has_distinctive_rows,
)
from toeboard_registry.store import Store
from toeboard_stats.weights import or_ones
from toeboard_validation.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Rescored:
    model: StoredModel
    dataset: Dataset
    """The new rows, as the model's own codebook reads them. A target may be absent."""
    scores: dict[str, Floats]
    seen: Mask
    """The model was fitted on these rows."""
    unsure: Mask
    """It may have been fitted on some of these, so a score on them could flatter it."""
    unreadable: Mask
    """These hold an answer that its codebook does not know, so it would refuse them."""

    @property
    def fair(self) -> Mask:
        counts = or_ones(self.dataset.design.weights, len(self.dataset)) > 0
        return counts & ~self.seen & ~self.unsure & ~self.unreadable


def rescore(
    store: Store, version: versions.Version, dataset: Dataset, *, earlier: Dataset | None = None
) -> Rescored:
    """Raises `DataError` if the data lacks one of the model's features.

    The training rows are also looked for in an `earlier` wave, as if it came first in the file.
    """
    predictor = Predictor.open(versions.fetch(store, version))
    model, features = predictor.model, list(predictor.model.manifest.encoding.features)
    inputs = [*features, *model.manifest.text_columns]
    targets = [name for name in model.manifest.targets if _has(dataset, model.codebook, name)]
    own = dataset.under(_part(model.codebook, [*inputs, *targets]))
    if own is None:
        absent = [name for name in inputs if not _has(dataset, model.codebook, name)]
        raise DataError(f"the champion needs {_listed(absent)}, which this data lacks")
    unreadable = np.zeros(len(own), dtype=bool)
    for name in set(features) & set(dataset.values):
        unreadable |= (own.values[name].isna() & dataset.values[name].notna()).to_numpy()
    before = earlier.under(_part(model.codebook, inputs)) if earlier else None
    matches = _matches(Fingerprint.open(store, version), model.manifest, own, before)
    scores = predictor.score(
        own.values[features].to_numpy(float), own.descriptions(model.manifest.text_columns)
    )
    return Rescored(model, own, scores, matches.seen, matches.unsure, unreadable)


def _matches(
    fingerprint: Fingerprint, manifest: Manifest, dataset: Dataset, earlier: Dataset | None
) -> Matches:
    rows = feature_table(manifest, dataset)
    # Where many rows are alike, training rows could come again in the later wave unnoticed.
    if earlier and has_distinctive_rows(
        both := pd.concat([feature_table(manifest, earlier), rows])
    ):
        found = fingerprint.match(both)
        return Matches(found.seen[len(earlier) :], found.unsure[len(earlier) :])
    found = fingerprint.match(rows)
    # The gate gives a response and its resubmission to one person.
    responses = [dataset.design.people, pd.util.hash_pandas_object(rows, index=False).to_numpy()]
    seen = pd.Series(found.seen).groupby(responses).transform("any").to_numpy()
    return Matches(seen, found.unsure & ~seen)


def _has(dataset: Dataset, codebook: Codebook, variable: str) -> bool:
    return dataset.under(_part(codebook, [variable])) is not None


def _part(codebook: Codebook, variables: list[str]) -> Codebook:
    """The codebook without the columns that these variables and text features do not need."""
    texts = {*variables} & {*codebook.text_features}
    sources = texts.union(*(codebook.variables[name].sources for name in {*variables} - texts))
    return Codebook(
        name=codebook.name,
        columns={name: column for name, column in codebook.columns.items() if name in sources},
        scales={name: scale for name, scale in codebook.scales.items() if name in variables},
    )


def _listed(names: list[str]) -> str:
    return shortened([f'"{name}"' for name in names], 3)
