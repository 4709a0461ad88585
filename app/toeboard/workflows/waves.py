"""Comparing two waves of a survey."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import pandas as pd

from toeboard.notebook import PageResult
from toeboard.workflows import intake
from toeboard.workflows.models import open_store
from toeboard.workflows.pages import checked_outputs
from toeboard_analysis.waves.checkup import check_up
from toeboard_analysis.waves.comparison import Comparison, compare_waves
from toeboard_analysis.waves.people import Wave
from toeboard_analysis.waves.report import wave_report
from toeboard_core.codebook import Codebook
from toeboard_core.errors import ModelError
from toeboard_core.inference.stored_model import StoredModel
from toeboard_core.reading.sheet import Sheet
from toeboard_registry import versions
from toeboard_validation.dataset import Dataset
from toeboard_validation.design import with_group_of_waves
from toeboard_validation.drafting import Draft, draft_codebook
from toeboard_validation.loading import MAX_BAD_SHARE, only_present, run_gate
from toeboard_validation.targets import with_targets

Source: TypeAlias = intake.PathLike | pd.DataFrame


@dataclass(frozen=True, repr=False)
class Compared(PageResult):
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
    output: intake.PathLike | None = None,
    workbook: intake.PathLike | None = None,
    figures: intake.PathLike | None = None,
    on_checked: Callable[[Dataset], None] = lambda _: None,
    **reading: Unpack[intake.Options],
) -> Compared:
    """What changed beyond noise, and whether `model` (by default the champion) needs retraining.

    Either wave may lack some of the codebook's questions. `old_codebook` is for when the
    answers themselves were coded differently then.
    """
    inputs, targets = (old, new, codebook, old_codebook), intake.listed(target)
    new_book, old_book = intake.opened(codebook), intake.opened(old_codebook)
    if model and not (new_book or old_book or target):
        new_book = StoredModel.open(versions.resolve(open_store(), model).folder).codebook
    new_book, old_book = new_book or old_book, old_book or new_book
    earlier = intake.read(old, old_book, reading, targets)
    later = intake.read(new, new_book, reading, targets)
    selection, limit = intake.selection(reading), reading.get("max_bad_share", MAX_BAD_SHARE)
    draft, is_drafted = None, new_book is None
    if not (new_book and old_book):
        # From both at once, so that an answer has the same place in each.
        both = [*earlier, *later]
        draft = draft_codebook(both, targets, selection=selection).with_few_sites_as_groups()
        new_book = old_book = draft.codebook

    def gated(wave: list[Sheet], book: Codebook) -> Dataset:
        book = with_targets(book, targets) if targets else book
        present = only_present(book if is_drafted else selection.applied(book), wave)
        with intake.page_on_refusal():
            return run_gate(wave, present, max_bad_share=limit).for_analysis()

    def announced(dataset: Dataset, draft: Draft | None = None) -> Dataset:
        if draft:
            report = replace(
                dataset.report,
                notes=[*draft.notes, *dataset.notes],
                draft=draft.text,
                guesses=draft.guesses,
            )
            dataset = replace(dataset, report=report)
        dataset = intake.with_page(dataset)
        on_checked(dataset)
        return dataset

    before, after = gated(earlier, old_book), gated(later, new_book)
    if draft and (grouped := with_group_of_waves(draft, [before.codebook, after.codebook])):
        draft = grouped
        before, after = gated(earlier, draft.codebook), gated(later, draft.codebook)
    before, after = announced(before, draft), announced(after)
    name = f"{after.codebook.name}-waves"
    outputs = checked_outputs(name, inputs, output, workbook, figures)
    waves = map(Wave, (before, after), before.identities_beside(after))
    comparison = _with_champion(compare_waves(*waves), before, after, model)
    document = wave_report(comparison)
    outputs.write(document)
    return Compared(comparison, outputs.page, document=document)


def _with_champion(
    comparison: Comparison, old: Dataset, new: Dataset, model: str | None
) -> Comparison:
    store = open_store()
    try:
        entry = (
            versions.find(store, model) if model else versions.champion_of(store, comparison.name)
        )
        if entry:
            return replace(comparison, champion=check_up(store, entry, new, old))
        why = "This data has no champion. Train a model on the old wave, and compare again."
    except ModelError as error:
        if model:
            raise
        why = str(error)
    return replace(comparison, no_champion=f"No model was judged. {why}")
