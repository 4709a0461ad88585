"""How far the people of one site agree on a scale."""

from dataclasses import dataclass

import numpy as np

from toeboard_analysis.suppression import withheld_answers
from toeboard_analysis.survey.measurement.items import FEWEST_ROWS, Items
from toeboard_core.arrays import Floats
from toeboard_stats.agreement import intraclass_correlation, within_group_agreement
from toeboard_stats.factor import MISSING, Factor

FEWEST_SITES = 3


@dataclass(frozen=True)
class SiteAgreement:
    sites: int
    rows: int
    icc1: float
    icc2: float
    f: float
    p: float
    rwg: float | None
    """The median site's rwg(j). None unless every item has a fixed list of answers."""
    rwg_by_site: dict[str, float]
    """Without the sites that are too small to show."""


def site_agreement(items: Items, name: str, scores: Floats, sites: Factor) -> SiteAgreement | None:
    rows = ~np.isnan(scores) & (sites.codes != MISSING)
    codes, scores = sites.codes[rows].astype(np.intp), scores[rows]
    present = np.unique(codes)
    if len(present) < FEWEST_SITES or len(scores) < FEWEST_ROWS:
        return None
    icc = intraclass_correlation(scores, codes)
    if icc is None:
        return None
    own = items.of[name]
    options = [items.codebook.item_scores(items.names[at]) for at in own]
    rwg = {}
    if all(options) and not items.is_cut[own].any():
        uniform = float(np.mean([np.var(each) for each in options]))
        rwg = within_group_agreement(items.scores[np.ix_(rows, own)], codes, uniform)
    shown = present[~withheld_answers([scores[codes == site] for site in present])]
    return SiteAgreement(
        len(present),
        len(scores),
        icc.icc1,
        icc.icc2,
        icc.f,
        icc.p,
        float(np.median(list(rwg.values()))) if rwg else None,
        {sites.labels[site]: rwg[site] for site in shown if site in rwg},
    )
