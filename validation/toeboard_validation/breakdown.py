"""Breaking a report down by a column that is set aside because it holds names or addresses."""

from dataclasses import replace

from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.reading.sheet import Facts
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting.doubts import quoted
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.drafting.questions import guess_question
from toeboard_validation.drafting.tally import RARE_BELOW, Tally
from toeboard_validation.group_evidence import LABELS
from toeboard_validation.loading import Accepted
from toeboard_validation.pool import Pool

_AS_ASKED = Reason("group", "The report is broken down by it. Its values are never shown.")


def for_breakdown(accepted: Accepted, by: str | None) -> Dataset:
    """`for_analysis`, with such a column brought back under hidden labels."""
    dataset = accepted.for_analysis()
    pool = Pool(accepted.pool.sheets, dataset.codebook).with_every_column()
    name = next((n for n in pool.codebook.columns if spelling_key(n) == spelling_key(by or "")), "")
    if not (name and _holds_shared_labels(pool, name)):
        return dataset
    if dataset.codebook.column_with_role("group"):
        return _as_background(dataset, pool, name)
    codebook = accepted.pool.codebook.with_columns({name: {"role": "group", "private": True}})
    draft = accepted.draft and accepted.draft.with_group(name, _AS_ASKED, private=True)
    return replace(accepted, pool=Pool(pool.sheets, codebook), draft=draft).for_analysis()


def _holds_shared_labels(pool: Pool, name: str) -> bool:
    if pool.codebook.columns[name].role != "ignore" or not pool.has(name):
        return False
    tally = Tally.of(pool.labels(name).dropna())
    guess = guess_question(name, tally, Facts(), is_target=False, is_log=False)
    return guess.reason in LABELS and sum(n >= RARE_BELOW for n in tally.counts.values()) > 1


def _as_background(dataset: Dataset, pool: Pool, name: str) -> Dataset:
    """The sites stay the group, since every interval and effect allows for them."""
    keys = {"role": "background", "type": "nominal", "open": True, "private": True}
    filled = Pool(pool.sheets, pool.codebook.with_columns({name: keys})).with_open_lists_filled()
    codebook = dataset.codebook.with_columns({name: filled.columns[name].model_dump()})
    note = f"For this report, {quoted([name])} counts as background, with its values numbered."
    report = replace(dataset.report, notes=[*dataset.notes, note])
    return replace(dataset.under(codebook) or dataset, report=report)
