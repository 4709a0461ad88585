import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from toeboard_stats.changepoints import find_shifts, recent_changes
from toeboard_stats.control import control_chart, signal_limits
from toeboard_stats.funnel import expected_counts, fit_funnel
from toeboard_stats.limits import count_limits, share_limits
from toeboard_stats.poisson import Counts, poisson_regression
from toeboard_stats.survival import kaplan_meier
from toeboard_stats.trend import fit_trend, within_groups

SEEDS = st.integers(0, 10_000)
EVERY = np.ones(36, dtype=bool)


def monthly(events):
    return Counts(np.asarray(events, float), np.ones(len(events)), np.arange(len(events)) / 12)


def signals(events):
    counts = monthly(events)
    limits = signal_limits(control_chart(counts, np.ones(len(counts), dtype=bool)), 0.005)
    return np.flatnonzero(limits.sides(counts.events)).tolist()


@given(SEEDS, st.sampled_from([2, 40, 5000]))
def test_the_regression_is_statsmodels_quasi_poisson(seed, mean):
    rng = np.random.default_rng(seed)
    exposure = rng.uniform(0.5, 2, 30)
    events = rng.poisson(mean * exposure * rng.gamma(2, 0.5, 30)) * 1.0
    counts = Counts(events, exposure, np.arange(30) / 12)
    design = counts.design(True, 1)
    ours = poisson_regression(counts, design)
    theirs = sm.GLM(events, design, sm.families.Poisson(), exposure=exposure).fit(scale="X2")
    assert ours.coefficients == pytest.approx(theirs.params, abs=1e-4)
    assert ours.error(1) == pytest.approx(theirs.bse[1] / min(theirs.scale, 1) ** 0.5, rel=1e-3)


def test_a_season_is_no_trend_though_a_plain_fit_finds_one():
    counts = monthly((200 + 60 * np.sin(2 * np.pi * (np.arange(12) + 0.5) / 12)).round())
    plain = poisson_regression(counts, counts.design(True, 0))
    assert abs(plain.coefficients[1] / plain.error(1)) > 3
    trend = fit_trend(counts)
    assert trend.ratio.value == pytest.approx(1, abs=0.02)
    assert trend.p > 0.5
    assert fit_trend(counts.take(np.arange(12) < 8)).may_be_season


def test_the_trends_interval_allows_for_runs_and_agrees_with_its_p():
    rng, months = np.random.default_rng(0), np.arange(36)
    runs = rng.multivariate_normal(np.zeros(36), 0.04 * linalg.toeplitz(0.5**months), 300)
    trends = [fit_trend(monthly(events)) for events in rng.poisson(100 * np.exp(runs))]
    excludes = [not each.ratio.low <= 1 <= each.ratio.high for each in trends]
    assert excludes == [each.p < 0.05 for each in trends]
    assert 0.02 < np.mean(excludes) < 0.09


@given(st.lists(st.sampled_from([0, 0, 1, 30, 10**6]), min_size=4, max_size=40))
def test_any_counts_have_a_trend_with_an_interval_or_none(events):
    trend = fit_trend(monthly(events))
    assert trend is None or trend.ratio.low <= trend.ratio.value <= trend.ratio.high


def test_the_trend_within_groups_is_that_of_a_model_with_an_effect_for_each():
    rng, years = np.random.default_rng(0), np.arange(36) / 12
    exposure = np.ones((3, 36))
    exposure[1, :12] = exposure[2, :24] = 0
    events = rng.poisson(exposure * [[10], [40], [90]] * 0.8**years) * 1.0
    group, period = np.nonzero(exposure)
    design = np.column_stack([years[period], np.eye(3)[group]])
    reference = sm.GLM(events[group, period], design, sm.families.Poisson()).fit()
    trend = within_groups(events, exposure, years, EVERY)[1]
    assert trend.slope == pytest.approx(reference.params[0], abs=1e-3)
    assert 1 < trend.error / reference.bse[0] < 1.4


@given(st.floats(0.1, 5000), st.floats(0, 3))
def test_limits_are_exact_for_chance_and_only_widen_with_spread(expected, spread):
    size, one = np.array([expected]), np.ones(1)
    chance, wide = (count_limits(size, one, each, 0.001) for each in (0, spread))
    assert chance.high[0] == pytest.approx(stats.poisson.ppf(0.999, expected) + 0.5, abs=1.01)
    assert wide.low[0] <= chance.low[0] + 1e-9 <= expected < chance.high[0] <= wide.high[0] + 1e-9
    cases = np.ceil(size)
    shares = share_limits(cases, 0.3, one, 0, 0.001)
    assert stats.binom.sf(np.floor(shares.high[0]), cases[0], 0.3) <= 0.001


def test_spikes_do_not_mask_each_other_and_a_yearly_shutdown_is_no_signal():
    events = np.random.default_rng(1).poisson(100, 36)
    assert signals(events) == []
    assert signals(events + 90 * np.isin(np.arange(36), [5, 20, 33])) == [5, 20, 33]
    assert signals(np.where(np.arange(36) % 12 == 11, events // 3, events)) == []
    assert signals(np.where(np.arange(36) == 11, events // 3, events)) == [11]


def shifts(events):
    return find_shifts(monthly(events), EVERY, 0.01)


@pytest.mark.parametrize(
    ("start", "stop", "ratio"),
    [(30, 36, 1.6), (24, 36, 2), (10, 16, 3), (20, 24, 0.3), (28, 36, 0)],
)
def test_a_shift_does_not_hide_itself(start, stop, ratio):
    means = np.full(36, 100.0)
    means[start:stop] *= ratio
    (found,) = shifts(np.random.default_rng(2).poisson(means))
    assert np.flatnonzero(found.periods).tolist() == [*range(start, stop)]
    assert np.exp(found.log_ratio) == pytest.approx(ratio, rel=0.15, abs=0.01)


def test_a_trend_a_spike_and_a_winter_shutdown_are_no_shift():
    months, rng = np.arange(36), np.random.default_rng(0)
    for means in (1.5 ** (months / 12), 1 + 2 * (months == 20), 1 - 0.6 * ((months + 3) % 12 > 8)):
        assert shifts(rng.poisson(200 * means)) == []


def test_a_group_has_changed_only_if_the_others_did_not_move_with_it():
    hours, rng = np.ones((6, 24)), np.random.default_rng(0)
    means = np.tile(np.arange(4.0, 10)[:, None], 24)
    means[:, -3:] *= 3
    assert recent_changes(rng.poisson(means) * 1.0, hours, 0.01) == []
    means[:, -3:] /= 3
    means[0, -2:], means[5, -6:] = 25, 0
    found = recent_changes(rng.poisson(means) * 1.0, hours, 0.01)
    assert {(each.group, each.length) for each in found} == {(0, 2), (5, 6)}


@pytest.mark.parametrize(("sites", "bad"), [(12, 2), (8, 2), (8, 3)])
def test_several_bad_sites_are_all_outliers_and_leave_the_centre_alone(sites, bad):
    sizes = np.full((sites, 10), 8.0)
    rates = np.where(np.arange(sites) < bad, 3.5, 1)[:, None]
    funnel = fit_funnel(
        np.random.default_rng(0).poisson(sizes * rates) * 1.0, sizes, 0.006, of_shares=False
    )
    sides = funnel.limits(funnel.sizes).sides(funnel.observed)
    assert sides.tolist() == [1] * bad + [0] * (sites - bad)
    assert funnel.typical == pytest.approx(1, abs=0.2)


def test_expected_counts_are_those_of_rs_glm(real_data):
    ships = pd.read_csv(real_data / "reference/ships.csv").query("service > 0")
    factors = [ships[name].factorize()[0] for name in ("year", "period")]
    expected = expected_counts(
        ships.incidents.to_numpy(float), ships.service.to_numpy(float), factors
    )
    by_type = pd.Series(expected).groupby(ships.type.to_numpy()).sum()
    assert by_type.tolist() == pytest.approx([29.90, 280.01, 16.37, 13.28, 16.45], abs=0.006)


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=1, max_size=40))
def test_kaplan_meier_is_the_product_of_the_chances_of_staying_open(cases):
    times, ended = (np.array(each) for each in zip(*cases, strict=True))
    curve = kaplan_meier(times * 1.0, ended)
    staying = np.cumprod(
        [1 - (ended & (times == t)).sum() / (times >= t).sum() for t in np.unique(times)]
    )
    assert curve.surviving == pytest.approx(staying)
    assert curve.median == next(iter(np.unique(times)[staying <= 0.5 + 1e-9]), None)
