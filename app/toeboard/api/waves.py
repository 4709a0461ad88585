"""Comparing two waves of a survey."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from toeboard.api import intake
from toeboard.api.models import open_store
from toeboard.api.pages import checked_outputs
from toeboard_analysis.waves.checkup import check_up
from toeboard_analysis.waves.comparison import Comparison, compare_waves
from toeboard_analysis.waves.people import Wave
from toeboard_analysis.waves.report import wave_report
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError, ModelError
from toeboard_core.stored_model import StoredModel
from toeboard_registry import versions
from toeboard_validation.intake import MAX_BAD_SHARE, Checked

Source: TypeAlias = intake.PathLike | pd.DataFrame


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    page: Path

    def to_json(self) -> dict[str, Any]:
        return self.comparison.to_json() | {"report": str(self.page)}


def compare(
    old: Source,
    new: Source,
    codebook: intake.PathLike | Codebook | None = None,
    *,
    old_codebook: intake.PathLike | Codebook | None = None,
    target: str | Sequence[str] = (),
    model: str | None = None,
    sheet: str | None = None,
    max_bad_share: float = MAX_BAD_SHARE,
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    on_checked: Callable[[Checked], None] = lambda _: None,
) -> Compared:
    """What changed beyond noise, and whether `model` (by default the champion) needs retraining.

    Either wave may lack some of the codebook's questions. `old_codebook` is for when the
    answers themselves were coded differently then.
    """

    def gated(data: intake.Data, own: intake.PathLike | Codebook | None) -> Checked:
        checked = intake.checked(
            data,
            own,
            targets=target,
            sheet=sheet,
            for_training=False,
            drop_absent=True,
            max_bad_share=max_bad_share,
        )
        on_checked(checked)
        return checked

    inputs = old, new, codebook, old_codebook
    if model and not (codebook or old_codebook or target):
        codebook = StoredModel.open(versions.resolve(open_store(), model).folder).codebook
    # Drafted from both at once, so that an answer has the same place in each.
    codebook = codebook or old_codebook or gated(_pooled(old, new), None).table.codebook
    before, after = gated(old, old_codebook or codebook), gated(new, codebook)
    name = f"{after.table.codebook.name}-waves"
    outputs = checked_outputs(name, inputs, output, workbook, figures)
    waves = map(Wave, (before.table, after.table), before.identities_beside(after))
    comparison = _with_champion(compare_waves(*waves), before, after, model)
    outputs.write(wave_report(comparison))
    return Compared(comparison, outputs.page)


def _pooled(old: Source, new: Source) -> intake.Data:
    if isinstance(old, pd.DataFrame) and isinstance(new, pd.DataFrame):
        return pd.concat([old, new], ignore_index=True)
    if isinstance(old, pd.DataFrame) or isinstance(new, pd.DataFrame):
        raise DataError("To compare a file with a DataFrame, give a codebook.")
    return [old, new]


def _with_champion(
    comparison: Comparison, old: Checked, new: Checked, model: str | None
) -> Comparison:
    store = open_store()
    try:
        entry = (
            versions.find(store, model) if model else versions.champion_of(store, comparison.name)
        )
        return replace(comparison, champion=check_up(store, entry, new, old) if entry else None)
    except ModelError as error:
        if model:
            raise
        return replace(comparison, notes=[*comparison.notes, f"No model was scored. {error}"])
