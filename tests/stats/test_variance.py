import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS, WLS

from toeboard_stats.variance import cluster_error, jackknife, mean_error, weighted_mean


def clustered(seed):
    rng = np.random.default_rng(seed)
    clusters = np.repeat(np.arange(7) * 3, rng.integers(1, 30, 7))
    return rng.normal(size=21)[clusters] + rng.normal(size=len(clusters)), clusters


@pytest.mark.parametrize("seed", range(5))
def test_a_means_error_is_statsmodels_cluster_robust_one(seed):
    values, clusters = clustered(seed)
    fit = OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert mean_error(values, clusters) == pytest.approx((fit.bse[0], 6))


@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_mean_and_its_error_are_those_of_weighted_least_squares(seed):
    values, clusters = clustered(seed)
    weights = np.random.default_rng(seed).uniform(0.2, 5, len(values))
    model = WLS(values, np.ones(len(values)), weights)
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert weighted_mean(values, clusters, weights) == pytest.approx((*fit.params, *fit.bse, 6))


@pytest.mark.parametrize("seed", range(5))
def test_the_leverage_correction_is_leaving_each_cluster_out(seed):
    values, clusters = clustered(seed)
    changes = [values[clusters != each].mean() - values.mean() for each in set(clusters)]
    error, _ = cluster_error((values - values.mean()) / len(values), clusters, leverage=True)
    assert error == pytest.approx(np.sqrt(np.square(changes).sum() * 6 / 7))


def test_the_jackknife_of_a_mean_of_independent_rows_is_its_usual_error():
    values, _ = clustered(0)
    found = jackknife(lambda rows: values[rows].mean(), np.arange(len(values)))
    assert found == pytest.approx((values.mean(), values.std(ddof=1) / np.sqrt(len(values))))
