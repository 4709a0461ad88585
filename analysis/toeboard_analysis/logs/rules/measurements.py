"""Measurements as bands, since a single age or height is too rare to be in any rule."""

from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from toeboard_analysis.logs.bands import band_starts, banded, needs_bands
from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.items import Item
from toeboard_analysis.logs.subjects import Subject
from toeboard_stats.factor import Factor, cross, sampled
from toeboard_stats.redundancy import FEWEST_ERRORS, MOST_LEVELS, RESTATEMENT_LAMBDA, determines
from toeboard_validation.drafting.doubts import quoted


def with_bands(cases: Cases, exact: Collection[str]) -> Cases:
    """Codes, a look-up's key and the `exact` columns keep a level for each number."""
    names = cases.numbers - {*exact, *(key for key, _ in cases.joined)}
    measured = [
        each
        for each in cases.fields
        if each.name in names
        and cases.subjects.get(each.name) is not Subject.CODE
        and needs_bands(each)
    ]
    if not measured:
        return cases
    fields, subjects = {each.name: each for each in cases.fields}, dict(cases.subjects)
    renamed: dict[Item, Item] = {}
    for column in measured:
        levels = _items(column) if column.name in cases.targets else []
        # No band may mix serious records with minor ones.
        turns = np.flatnonzero(np.diff([item in cases.graded_serious for item in levels])) + 1
        starts = sorted({*band_starts(column), *turns.tolist()})
        fields[column.name] = banded(column, starts)
        bands = _items(fields[column.name])
        renamed |= {item: bands[bisect(starts, at)] for at, item in enumerate(levels)}
        if subjects.get(column.name) is Subject.NUMBER:
            subjects[column.name] = Subject.EVENT
    listed = quoted([each.name for each in measured])
    return replace(
        cases,
        fields=list(fields.values()),
        serious=frozenset(renamed.get(item, item) for item in cases.serious),
        graded_serious=frozenset(renamed.get(item, item) for item in cases.graded_serious),
        subjects=subjects,
        derived=frozenset(_derived(measured, list(fields.values()))),
        notes=[*cases.notes, f"Numbers are in bands of like size: {listed}."],
    )


def _items(column: Factor) -> list[Item]:
    return [Item(column.name, level, level) for level in column.levels]


def _derived(measured: Sequence[Factor], fields: Sequence[Factor]) -> Iterator[tuple[str, str]]:
    """As an age group is from an age, which its bands no longer show if they are cut elsewhere."""
    others = [each.pool(MOST_LEVELS) for each in sampled(fields)]
    for source in (each.keep(each.counts > 0) for each in sampled(measured)):
        for other in others:
            if other.name != source.name and determines(
                cross(source, other)[1:, 1:],
                RESTATEMENT_LAMBDA,
                fewest_errors=FEWEST_ERRORS,
                leave_one_out=True,
                is_ordered=True,
            ):
                yield source.name, other.name
