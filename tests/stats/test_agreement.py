import numpy as np
import pytest
from scipy import stats

from toeboard_stats.agreement import intraclass_correlation, within_group_agreement


def test_shrout_and_fleiss_example():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    found = intraclass_correlation(np.ravel(ratings).astype(float), np.arange(6).repeat(4))
    assert (found.icc1, found.icc2) == pytest.approx((0.17, 0.44), abs=0.005)
    assert (found.f, found.p) == pytest.approx(tuple(stats.f_oneway(*ratings)))


def test_unequal_groups_give_the_planted_share():
    rng = np.random.default_rng(0)
    groups = np.arange(2000).repeat(rng.choice([1, 2, 30], 2000))
    scores = 0.5 * rng.normal(size=2000)[groups] + rng.normal(size=len(groups))
    assert intraclass_correlation(scores, groups).icc1 == pytest.approx(0.2, abs=0.02)
    assert intraclass_correlation(groups.astype(float), groups) is None


def test_rwg_by_hand():
    items = np.array([[3, 4], [4, 4], [5, 4], [1, 5], [5, 1], [2, 2]], dtype=float)
    found = within_group_agreement(items, np.array([0, 0, 0, 1, 1, 2]), null_variance=2)
    # The first group's mean variance is 0.5, a quarter of the null's.
    assert found == pytest.approx({0: 2 * 0.75 / (2 * 0.75 + 0.25), 1: 0})
