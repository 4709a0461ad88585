"""A registered model's predictions for new data, and which of them are a fair test of it."""

from dataclasses import dataclass

import numpy as np

from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.parsing import Floats
from toeboard_core.predictor import Predictor
from toeboard_core.stored_model import StoredModel
from toeboard_registry import versions
from toeboard_registry.footprint import Footprint, Mask
from toeboard_registry.store import Store
from toeboard_validation.intake import Checked
from toeboard_validation.table import Table


@dataclass(frozen=True, eq=False)
class Rescored:
    model: StoredModel
    table: Table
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
        return ~self.seen & ~self.unsure & ~self.unreadable


def rescore(
    store: Store, version: versions.Version, checked: Checked, *, earlier: Checked | None = None
) -> Rescored:
    """Raises `DataError` if the data lacks one of the model's features.

    If the model was fitted on an `earlier` wave, that settles which rows are new to it.
    """
    predictor = Predictor.open(versions.fetch(store, version))
    model, features = predictor.model, list(predictor.model.manifest.encoding.features)
    targets = [name for name in model.manifest.targets if _has(checked, model.codebook, name)]
    table = checked.under(_part(model.codebook, [*features, *targets]))
    if table is None:
        absent = [name for name in features if not _has(checked, model.codebook, name)]
        raise DataError(f"the champion needs {_listed(absent)}, which this data lacks")
    unreadable = np.zeros(len(table), dtype=bool)
    for name in set(features) & set(checked.table.values):
        unreadable |= (table.values[name].isna() & checked.table.values[name].notna()).to_numpy()
    before = earlier.under(_part(model.codebook, features)) if earlier else None
    recognised = Footprint.open(store, version).recognise(table, features, before)
    scores = predictor.score(table.values[features].to_numpy())
    return Rescored(model, table, scores, recognised.seen, recognised.unsure, unreadable)


def _has(checked: Checked, codebook: Codebook, variable: str) -> bool:
    return checked.under(_part(codebook, [variable])) is not None


def _part(codebook: Codebook, variables: list[str]) -> Codebook:
    """The codebook without the columns that these variables do not need."""
    sources = {source for name in variables for source in codebook.variables[name].sources}
    return Codebook(
        name=codebook.name,
        columns={name: column for name, column in codebook.columns.items() if name in sources},
        scales={name: scale for name, scale in codebook.scales.items() if name in variables},
    )


def _listed(names: list[str]) -> str:
    shown = ", ".join(f'"{name}"' for name in names[:3])
    return shown if len(names) <= 3 else f"{shown} and {len(names) - 3} more"
