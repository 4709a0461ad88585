"""Tests for a log whose records share a site or an id, and so are not independent."""

import numpy as np

from toeboard_core.arrays import Floats, Mask
from toeboard_core.codebook.column import NO_YES
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor, cross
from toeboard_stats.permutation import stratified_permutation_test

CONFINED = 0.95


def yes_or_no(flags: Floats | Mask) -> Factor:
    """From 1, 0 and NaN."""
    return Factor("", NO_YES, NO_YES, np.nan_to_num(flags, nan=MISSING).astype(np.int8))


def excess_p(first: Factor, second: Factor, design: SamplingDesign) -> Floats:
    """For each pair of levels, the one-sided p-value of the stratified permutation test.

    It is 0 where records are independent, as the caller's own test is then enough.
    """
    is_independent = not design.is_clustered
    if design.has_repeats_within_sites and design.by_person.is_clustered:
        rows = np.flatnonzero(design.once_each)
        first, second, design = first.take(rows), second.take(rows), design.take(rows)
    counts = cross(first, second)[1:, 1:].astype(np.float64)
    if is_independent:
        return np.zeros(counts.shape)
    scores = np.eye(len(counts)), np.eye(counts.shape[1])
    return stratified_permutation_test(counts, scores, (first.codes, second.codes), design).tail(
        np.ones(counts.shape)
    )


def sole_sites(column: Factor, site: Factor) -> list[str | None]:
    """For each level, the one site that it is found on, as a firm with a single contract is."""
    counts = cross(column, site)[1:, 1:]
    is_confined = counts.max(axis=1, initial=0) >= np.maximum(CONFINED * column.counts, 1)
    return [
        site.labels[row.argmax()] if confined else None
        for row, confined in zip(counts, is_confined, strict=True)
    ]
