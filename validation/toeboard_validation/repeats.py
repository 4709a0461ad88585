"""Pooled survey files, with each response in only one of them."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toeboard_core.arrays import Mask, Rows
from toeboard_core.codebook.answers import UNREADABLE
from toeboard_core.reading.sheet import Sheet
from toeboard_stats.design import SamplingDesign
from toeboard_validation.dataset import Cells, Dataset
from toeboard_validation.kind import is_log
from toeboard_validation.overlap import Responses, find_overlap, row_patterns
from toeboard_validation.pool import Pool

if TYPE_CHECKING:
    from toeboard_validation.gate.run import Outcome


def without_repeats(pool: Pool, outcome: "Outcome") -> list[Sheet]:
    """The larger file keeps a response, as it is the later export. A log's files stay whole."""
    sheets, codebook, is_good = list(pool.sheets), pool.codebook, ~outcome.is_bad
    if len(sheets) < 2 or not len(outcome.values):
        return sheets
    design = SamplingDesign.independent(len(outcome.values))
    if is_log(Dataset(codebook, outcome.values, design, cells=Cells(sheets, is_good))):
        return sheets
    files = np.repeat(np.arange(len(sheets)), list(map(len, sheets)))
    identifier = codebook.column_with_role("id")
    ids = pool.identities(identifier) if identifier else np.full(len(pool), -1)

    def responses(file: int) -> Responses:
        own = files[is_good] == file
        seconds = None if outcome.seconds is None else outcome.seconds[own]
        return Responses(outcome.values[own], ids[is_good][own], seconds)

    kept_in = np.full(len(pool), -1)
    largest_first = sorted(range(len(sheets)), key=lambda file: -len(sheets[file]))
    for large, small in combinations(largest_first, 2):
        is_shared = np.zeros(len(pool), dtype=bool)
        found = find_overlap(responses(small), responses(large), codebook)
        for file, rows in zip((small, large), found, strict=True):
            is_shared[is_good & (files == file)] = rows
        if is_shared.any():
            bad = np.flatnonzero((files == small) & ~is_good)
            others = np.flatnonzero((files == large) & ~is_shared)
            is_shared[bad] = _agree_where_readable(pool, bad, others)
            kept_in[is_shared & (files == small) & (kept_in < 0)] = large
    for file, sheet in enumerate(pool.sheets):
        own = kept_in[files == file]
        names = " or ".join(pool.sheets[one].name for one in np.unique(own[own >= 0]))
        sheets[file] = sheet.without(own >= 0, f"a response that is also in {names}")
    return sheets


def _agree_where_readable(pool: Pool, bad: Rows, others: Rows) -> Mask:
    """A bad row's copy is just as bad, or has been mended."""
    found = np.zeros(len(bad), dtype=bool)
    if not (len(bad) and len(others)):
        return found
    names = [name for name, one in pool.codebook.columns.items() if one.holds_answers]
    own, theirs = (
        pd.DataFrame({name: part.read(name) for name in names})
        for part in (pool.take(bad), pool.take(others))
    )
    gaps, kinds = np.unique((own == UNREADABLE).to_numpy(), axis=0, return_inverse=True)
    for kind, gap in enumerate(gaps):
        if gap.mean() < 0.5:
            rows = kinds == kind
            found[rows] = np.isin(*row_patterns(own.loc[rows, ~gap], theirs.loc[:, ~gap]))
    return found
