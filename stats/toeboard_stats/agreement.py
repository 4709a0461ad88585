"""Whether the members of a group agree enough for their mean to describe the group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from toeboard_core.arrays import Codes, Floats


@dataclass(frozen=True)
class IntraclassCorrelation:
    icc1: float
    """The share of the variance that lies between groups."""
    icc2: float
    """The reliability of a group's mean."""
    f: float
    p: float


def intraclass_correlation(scores: Floats, groups: Codes) -> IntraclassCorrelation | None:
    """From one-way analysis of variance. None without variance both between and within groups."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    df_between, df_within = len(sizes) - 1, len(scores) - len(sizes)
    if min(df_between, df_within) < 1:
        return None
    means = np.bincount(codes, scores) / sizes
    between = sizes @ np.square(means - scores.mean()) / df_between
    within = np.square(scores - means[codes]).sum() / df_within
    if min(between, within) <= 1e-12 * (between + within):
        return None
    # The group size that unequal groups stand for, which is a little under their mean size.
    size = (len(scores) - sizes @ sizes / len(scores)) / df_between
    f = float(between / within)
    icc1 = float((f - 1) / (f + size - 1))
    return IntraclassCorrelation(icc1, 1 - 1 / f, f, float(fdtrc(df_between, df_within, f)))


def within_group_agreement(items: Floats, groups: Codes, null_variance: float) -> dict[int, float]:
    """rwg(j) of James, Demaree and Wolf, for each group in which two or more answered an item.

    `null_variance` is that of answers given at random. A group that varies more has 0.
    """
    variances = pd.DataFrame(items).groupby(groups).var().dropna(how="all")
    ratio = (variances.mean(axis=1) / null_variance).clip(upper=1)
    agreed = variances.count(axis=1) * (1 - ratio)
    return dict((agreed / (agreed + ratio)).items())
