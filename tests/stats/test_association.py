import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from statsmodels.stats.multitest import multipletests

from toeboard_stats.contingency import chi_square, cross_table, odds_ratio
from toeboard_stats.intervals import share, share_among
from toeboard_stats.multiplicity import holm

tables = arrays(int, st.tuples(st.integers(2, 5), st.integers(2, 5)), elements=st.integers(1, 90))


@given(tables)
def test_chi_square_agrees_with_scipy(table):
    ours, theirs = chi_square(table), stats.chi2_contingency(table, correction=False)
    assert (ours.chi2, ours.df, ours.p) == pytest.approx((theirs[0], theirs.dof, theirs[1]))
    assert ours.cramers_v == pytest.approx(stats.contingency.association(table), abs=1e-9)


def test_a_level_that_nobody_chose_changes_nothing():
    assert chi_square([[5, 0, 9], [0, 0, 0], [8, 0, 2]]) == chi_square([[5, 9], [8, 2]])
    assert chi_square([[5, 9], [0, 0]]).p == 1


def test_an_empty_cell_gives_a_finite_labelled_ratio():
    ratio = odds_ratio([[10, 0], [5, 5]])
    assert ratio.empty_cell
    assert ratio.value == pytest.approx(21)
    assert 0 < ratio.low < ratio.value < ratio.high < np.inf


def test_missing_answers_are_not_counted():
    counts = cross_table(np.array([0, 1, np.nan, 1]), np.array([0, 1, 1, -1]), (2, 2))
    assert counts.tolist() == [[1, 0], [0, 1]]


@given(st.integers(0, 40), st.integers(1, 40))
def test_a_share_has_wilsons_interval(count, others):
    ours = share(count, count + others)
    theirs = stats.binomtest(count, count + others).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-9)


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert len(holm([])) == 0
    p = np.random.default_rng(0).random(40).round(2) ** 4
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_a_share_over_sites_that_differ_has_an_interval_that_covers():
    rng, site = np.random.default_rng(0), np.arange(600) % 12
    samples = [(rng.random(600) < rng.beta(3, 3, 12)[site]).astype(float) for _ in range(200)]
    by_site = [share_among(flags, site) for flags in samples]
    by_row = [share_among(flags, np.arange(600)) for flags in samples]
    assert np.mean([each.low < 0.5 < each.high for each in by_site]) > 0.9
    assert np.mean([each.low < 0.5 < each.high for each in by_row]) < 0.7
