"""The groups of people that a model card checks the model on."""

import numpy as np

from toeboard_analysis.suppression import pool_groups
from toeboard_analysis.survey.bands import Bands
from toeboard_analysis.survey.findings import Findings
from toeboard_core.codebook import Variable
from toeboard_core.languages import asks_for, header_words, words
from toeboard_stats.factor import Factor

_QUESTIONS, _MOST_LEVELS, _MOST_RANGES = 6, 8, 4
_WORD_LISTS = "headers.background", "headers.occupation"


def subgroupings(findings: Findings) -> list[Factor]:
    """The groups, then the background. Of much background, age, sex and the like always stay."""
    background = [
        bands
        for bands in findings.bands.values()
        if bands.variable.is_background or bands.variable in findings.terms.assumed_background
        if bands.can_be_shown and len(bands.members) > 1
    ]
    named = [bands for bands in background if _is_named(bands.variable)]
    others = [bands for bands in background if bands not in named]
    others.sort(key=lambda bands: (not _is_asked_for(bands.variable), -bands.answered.sum()))
    chosen = [*named, *others[: max(_QUESTIONS - len(named), 0)]]
    groupings = filter(None, [*map(_coarse, chosen), findings.sites, findings.by])
    return list({grouping.name: grouping for grouping in groupings}.values())


def _is_named(variable: Variable) -> bool:
    texts = {header_words(variable.name), header_words(variable.wording)}
    return any(texts & words(key) for key in _WORD_LISTS)


def _is_asked_for(variable: Variable) -> bool:
    return any(asks_for(variable.wording, key) for key in _WORD_LISTS)


def _coarse(bands: Bands) -> Factor:
    """A score needs more rows than a share does, so the report's bands are joined."""
    factor = bands.factor
    if not bands.is_ordered:
        return pool_groups(factor, (-bands.sizes).argsort().argsort() >= _MOST_LEVELS)
    if not bands.bins and len(bands.members) <= _MOST_LEVELS:
        return factor
    parts = (bands.ranks * _MOST_RANGES).astype(np.intp)
    _, firsts, ranges, counts = np.unique(
        parts, return_index=True, return_inverse=True, return_counts=True
    )
    spans = zip(firsts.tolist(), (firsts + counts - 1).tolist(), strict=True)
    return factor.regroup(ranges, [bands.describe(*span) for span in spans])
