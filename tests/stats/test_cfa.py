"""The reference values are lavaan 0.6.14's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.stats.factors import factor_answers, untidy_answers, weighted_answers
from toeboard_stats.cfa import confirmatory_factor_analysis
from toeboard_stats.psychometrics import heterotrait_monotrait, pairwise_correlation


def indices(fit):
    return [fit.cfi, fit.tli, fit.rmsea, fit.rmsea_low, fit.rmsea_high, fit.srmr]


def test_holzinger_and_swineford_match_lavaan(real_data):
    values = pd.read_csv(real_data / "reference" / "holzinger.csv").to_numpy()
    keys = np.eye(3).repeat(3, axis=0)
    found = confirmatory_factor_analysis(values, keys)
    assert (found.fit.chi2, found.fit.df) == (pytest.approx(85.3055, abs=1e-3), 24)
    expected = [0.9306, 0.8958, 0.0921, 0.0714, 0.1137, 0.0652]
    assert indices(found.fit) == pytest.approx(expected, abs=1e-4)
    loadings = [0.7719, 0.4236, 0.5811, 0.8516, 0.8551, 0.8380, 0.5695, 0.7230, 0.6650]
    assert found.loadings[keys != 0] == pytest.approx(loadings, abs=5e-4)
    errors = [0.0550, 0.0596, 0.0551, 0.0225, 0.0223, 0.0234, 0.0532, 0.0505, 0.0511]
    assert found.errors[keys != 0] == pytest.approx(errors, abs=1e-4)
    assert found.omega == pytest.approx([0.6253, 0.8852, 0.6878], abs=1e-4)
    assert found.ave == pytest.approx(np.square(loadings).reshape(3, 3).mean(axis=1), abs=5e-4)


def test_missing_answers_match_lavaans_full_information_fit():
    values, keys = untidy_answers()
    found = confirmatory_factor_analysis(values, keys)
    assert (found.fit.chi2, found.fit.df) == (pytest.approx(72.4366, abs=1e-3), 23)
    expected = [0.9420, 0.9093, 0.0733, 0.0546, 0.0927, 0.0448]
    assert indices(found.fit) == pytest.approx(expected, abs=1e-4)
    loadings = [0.8242, -0.6165, 0.7028, 0.5763, 0.4092, 0.5855, 0.7885, 0.6428, 0.6833, 0.7258]
    assert found.loadings.T[keys.T != 0] == pytest.approx(loadings, abs=5e-4)
    assert found.correlations[0] == pytest.approx([1, 0.3352, 0.3999], abs=5e-4)
    errors = [0.0313, 0.0441, 0.0367, 0.0444, 0.0508, 0.0490, 0.0444, 0.0477, 0.0755, 0.0794]
    ratios = found.errors.T[keys.T != 0] / errors
    assert ((ratios > 0.99) & (ratios < 1.1)).all()


@pytest.mark.parametrize(
    ("missing", "chi2", "robust", "loadings", "errors"),
    [
        (0, 96.924, [0.946, 0.920, 0.084], [0.7254, 0.6894, 0.7166], [0.0276, 0.0316, 0.0237]),
        (0.1, 95.576, [0.936, 0.906, 0.091], [0.7245, 0.6688, 0.7213], [0.0305, 0.0365, 0.0265]),
    ],
)
def test_weights_give_lavaans_loadings_and_nearly_its_robust_fit(
    missing, chi2, robust, loadings, errors
):
    """lavaan scales by the observed information, and we by the expected."""
    found = confirmatory_factor_analysis(*weighted_answers(missing))
    assert found.loadings[:3, 0] == pytest.approx(loadings, abs=2e-4)
    assert found.errors[:3, 0] == pytest.approx(errors, rel=0.07)
    assert found.fit.chi2 == pytest.approx(chi2, rel=0.06)
    assert indices(found.fit)[:3] == pytest.approx(robust, abs=0.001 + missing / 10)


@settings(max_examples=15)
@given(st.lists(st.integers(3, 5), min_size=2, max_size=3), st.integers(0, 1000))
def test_the_fit_does_not_depend_on_units_direction_or_order(sizes, seed):
    values, keys = factor_answers(sizes, seed=seed)
    rng = np.random.default_rng(seed)
    values[rng.random(values.shape) < 0.05] = np.nan
    order, signs = rng.permutation(len(keys)), rng.choice([-1, 1], (len(keys), 1))
    changed = (values * signs.T * 10 ** rng.uniform(-3, 3, len(keys)) + 50)[:, order]
    first = confirmatory_factor_analysis(values, keys)
    second = confirmatory_factor_analysis(changed, (keys * signs)[order])
    assert second.fit.chi2 == pytest.approx(first.fit.chi2, abs=1e-3)
    assert second.loadings == pytest.approx((first.loadings * signs)[order], abs=1e-3)
    assert first.loadings[keys != 0] == pytest.approx(0.7, abs=0.2)


def test_three_items_alone_have_loadings_but_no_test_of_fit():
    found = confirmatory_factor_analysis(*factor_answers([3], rows=5000))
    assert (found.fit.df, indices(found.fit)) == (0, [None] * 6)
    assert found.omega == pytest.approx([2.1**2 / (2.1**2 + 3 * 0.51)], abs=0.02)


def test_two_items_alone_or_a_copied_item_have_no_solution():
    assert confirmatory_factor_analysis(*factor_answers([2])) is None
    values, keys = factor_answers([4])
    values[:, 1] = values[:, 0]
    assert confirmatory_factor_analysis(values, keys) is None


def test_htmt_is_the_correlation_of_the_factors_when_loadings_are_equal():
    keys = np.eye(2).repeat(3, axis=0)
    correlation = 0.49 * keys @ [[1, -0.6], [-0.6, 1]] @ keys.T + 0.51 * np.eye(6)
    scales = np.r_[:3], np.r_[3:6], np.r_[:4], np.r_[4:5], np.r_[3:5]
    ratios = heterotrait_monotrait(correlation, scales)
    assert ratios[0, 1] == pytest.approx(0.6)
    assert np.isnan([ratios[1, 2], ratios[0, 3]]).all()
    correlation[0, 5] = np.nan
    ratios = heterotrait_monotrait(correlation, scales)
    assert np.isnan(ratios[0, 1])
    assert ratios[0, 4] == pytest.approx(0.6)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_pairwise_correlations_are_those_of_pandas(missing):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((50, 5)) < missing, np.nan, rng.normal(size=(50, 5)))
    values[:, 3], values[:, 4] = 3, 0.1
    correlation, _ = pairwise_correlation(values)
    np.testing.assert_allclose(correlation[:4, :4], pd.DataFrame(values[:, :4]).corr())
    assert not np.isfinite(correlation[4, :3]).any()
    counts = rng.integers(0, 4, 50)
    repeated = pd.DataFrame(values[:, :3].repeat(counts, axis=0))
    np.testing.assert_allclose(pairwise_correlation(values[:, :3], counts)[0], repeated.corr())
