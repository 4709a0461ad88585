"""Proposes scales: items on the same answers that share a stem or a grid, and move together."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from toeboard_core.arrays import Floats
from toeboard_core.codebook import Codebook
from toeboard_core.codebook.schema import Scale
from toeboard_stats.psychometrics import first_loadings, pairwise_correlation
from toeboard_validation.drafting.batteries import stem_of

_ROWS_USED, _FEWEST_ROWS, _FEWEST_ITEMS = 5_000, 30, 3
_LEAST_CORRELATION, _LEAST_ALPHA = 0.25, 0.6
_LEAST_SHARE_OF_TYPICAL = 0.65
"""An item that correlates less, beside the scale's typical item, is a neighbour and no member."""


def propose_scales(codebook: Codebook, values: pd.DataFrame) -> dict[str, Scale]:
    """No target is looked at, so the proposal cannot flatter a score or an effect."""
    batteries: dict[object, list[str]] = {}
    answered = dict(zip(values, (~np.isnan(values.to_numpy())).sum(axis=0), strict=True))
    for one in codebook.features:
        is_rating = one.kind == "ordinal" and 3 <= len(one.levels) <= 11 and not one.is_background
        if is_rating and answered[one.name] >= _FEWEST_ROWS:
            batteries.setdefault((one.levels, one.labels), []).append(one.name)
    sample = values.iloc[:: len(values) // _ROWS_USED + 1]
    scales: dict[str, Scale] = {}
    for battery in batteries.values():
        for stem, items in _by_stem(battery):
            correlation, rows = _correlation(sample[items].to_numpy())
            found = list(_clusters(correlation, rows, is_stem=bool(stem)))
            for members in found:
                loadings = first_loadings(correlation[np.ix_(members, members)])
                chosen = [items[at] for at in members]
                name = (
                    stem
                    if stem and len(found) == 1
                    else f"{chosen[0]} and {len(chosen) - 1} like it"
                )
                while name in codebook.columns or name in scales:
                    name += " scale"
                scales[name] = Scale(
                    items=tuple(chosen),
                    reverse=tuple(
                        one for one, loading in zip(chosen, loadings, strict=True) if loading < 0
                    ),
                    wording=_wording(codebook, chosen, loadings),
                    proposed=True,
                )
    return scales


def _wording(codebook: Codebook, items: Sequence[str], loadings: Floats) -> str | None:
    """Its most typical item's, where the items have any."""
    wording = codebook.columns[items[int(loadings.argmax())]].wording
    return wording and f"{wording}, and {len(items) - 1} like it"


def _by_stem(battery: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """One letter, as `Q`, says nothing."""
    stems: dict[str, list[str]] = {}
    for name in battery:
        stems.setdefault(stem_of(name), []).append(name)
    named = {
        stem: items for stem, items in stems.items() if stem[1:] and len(items) >= _FEWEST_ITEMS
    }
    yield from named.items()
    taken = {name for items in named.values() for name in items}
    if len(rest := [name for name in battery if name not in taken]) >= _FEWEST_ITEMS:
        yield "", rest


def _correlation(answers: Floats) -> tuple[Floats, Floats]:
    """Items that different people were asked count as unrelated."""
    given = (~np.isnan(answers)).astype(np.float32)
    rows = (given.T @ given).astype(float)
    correlation = pairwise_correlation(answers)[0]
    correlation[(rows < _FEWEST_ROWS) | ~np.isfinite(correlation)] = 0
    np.fill_diagonal(correlation, 1)
    return correlation, rows


def _clusters(correlation: Floats, rows: Floats, is_stem: bool) -> Iterator[list[int]]:
    """Down an average-linkage tree until a branch has one dimension, as SAS's VARCLUS stops."""
    from scipy.cluster.hierarchy import linkage, to_tree
    from scipy.spatial.distance import squareform

    strength = np.abs(squareform(correlation, checks=False)).clip(0, 1)
    branches = [to_tree(linkage(1 - strength, "average"))]
    while branches:
        branch = branches.pop()
        if branch.count < _FEWEST_ITEMS:
            continue
        members = sorted(branch.pre_order())
        if _is_one_scale(members, correlation, rows, is_stem):
            yield members
        else:
            branches += [branch.right, branch.left]


def _is_one_scale(members: list[int], correlations: Floats, pairs: Floats, is_stem: bool) -> bool:
    """A shared stem is the author's word that they belong together, so it needs less evidence."""
    count, correlation = len(members), correlations[members].take(members, axis=1)
    likeness = (np.abs(correlation).sum(axis=0) - 1) / (count - 1)
    mean = float(likeness.mean())
    alpha = count * mean / (1 + (count - 1) * mean)
    if mean < _LEAST_CORRELATION * (0.7 if is_stem else 1) or alpha < _LEAST_ALPHA - 0.1 * is_stem:
        return False
    rows = max(float(np.median(pairs[np.ix_(members, members)])), 1)
    if mean < 3 / np.sqrt(rows):
        return False
    if not is_stem and likeness.min() < _LEAST_SHARE_OF_TYPICAL * np.median(likeness):
        return False
    # What is left after one factor has eigenvalues up to Marchenko and Pastur's edge by chance.
    edge = (1 - mean) * (1 + np.sqrt(count / rows)) ** 2
    return bool(np.linalg.eigvalsh(correlation)[-2] < max(1 + 0.2 * is_stem, edge))
