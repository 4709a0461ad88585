"""Our regressions against statsmodels, and against their definitions."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.multitest import multipletests

from toeboard_stats.coefficients import wald_tests
from toeboard_stats.item_clusters import item_clusters
from toeboard_stats.multiplicity import family_penalty, holm
from toeboard_stats.regression import independent_columns, regress
from toeboard_stats.selection import forward_selection, impute

FAMILIES = {
    "linear": sm.families.Gaussian,
    "logistic": sm.families.Binomial,
    "poisson": sm.families.Poisson,
}


def sample(family, rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    x = sm.add_constant(rng.normal(size=(rows, 3)))
    linear = x @ [-0.5, 0.6, -0.3, 0]
    latent = linear + rng.logistic(size=rows)
    answers = {
        "linear": latent,
        "logistic": latent > 0,
        "ordinal": np.digitize(latent, [-1, 0, 2]),
        "poisson": rng.poisson(np.exp(linear)),
    }
    return x, answers[family].astype(float), rng.uniform(0.3, 3, rows)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_weighted_and_clustered_fits_are_statsmodels(family):
    (x, y, weights), clusters = sample(family), np.arange(1500) % 150
    model = sm.GLM(y, x, FAMILIES[family](), var_weights=weights)
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": clusters, "use_correction": False})
    ours = wald_tests(regress(family, x, y, weights), range(4), clusters)
    assert [each.value for each in ours] == approx(theirs.params, abs=1e-4)
    assert [each.error for each in ours] == approx(theirs.bse * np.sqrt(150 / 149), rel=1e-3)


def test_independent_rows_get_the_plain_logistic_test():
    x, y, _ = sample("logistic", 200)
    ours = wald_tests(regress("logistic", x, y, np.ones(200)), range(4), np.arange(200))
    assert [each.p for each in ours] == approx(sm.Logit(y, x).fit(disp=0).pvalues, rel=1e-3)


def test_proportional_odds_is_statsmodels_and_weights_are_repeated_rows():
    x, y, _ = sample("ordinal", 400)
    copies = np.arange(400) % 3 + 1
    rows = np.arange(400).repeat(copies)
    theirs = OrderedModel(y[rows], x[rows, 1:], distr="logit").fit(method="newton", disp=0)
    assert regress("ordinal", x, y, copies * 1.0).coefficients[1:] == approx(
        theirs.params[:3], abs=1e-4
    )
    fit = regress("ordinal", x[rows], y[rows], np.ones(len(rows)))
    assert np.sqrt(fit.covariance.diagonal()[1:]) == approx(theirs.bse[:3], rel=0.03)


def test_few_clusters_get_the_error_of_leaving_each_out():
    (x, y, _), clusters = sample("linear", 240), np.arange(240) % 8
    y += np.random.default_rng(1).normal(0, 3, 8)[clusters]
    fit = regress("linear", x, y, np.ones(240))
    without = [sm.OLS(y[clusters != g], x[clusters != g]).fit().params[0] for g in range(8)]
    (ours,) = wald_tests(fit, [0], clusters)
    assert ours.error**2 == approx(np.square(without - fit.coefficients[0]).sum() * 7 / 8, rel=1e-3)
    assert ours.freedom <= 7


@given(st.lists(st.integers(0, 30), min_size=4, max_size=4))
@pytest.mark.parametrize("family", ["logistic", "ordinal"])
def test_firths_odds_ratio_adds_half_to_each_cell(family, cells):
    a, b, c, d = cells = np.add(cells, [1, 0, 0, 1])
    exposed, y = np.repeat([[1.0, 1], [1, 0], [0, 1], [0, 0]], cells, axis=0).T
    x, weights = np.column_stack([np.ones(len(y)), exposed]), np.ones(len(y))
    expected = np.log((a + 0.5) * (d + 0.5) / (b + 0.5) / (c + 0.5))
    assert regress(family, x, y, weights, firth=True).coefficients[1] == approx(expected, abs=5e-3)
    assert (regress(family, x, y, weights) is None) == (b * c == 0)


def test_bias_reduction_removes_the_inflation_of_a_crowded_ordinal_model():
    rng, found = np.random.default_rng(0), []
    for _ in range(40):
        x = sm.add_constant(rng.normal(size=(150, 30)))
        y = np.digitize(x[:, 1] + rng.logistic(size=150), [-1, 0, 1]).astype(float)
        fits = [regress("ordinal", x, y, np.ones(150), firth=firth) for firth in (False, True)]
        found.append([fit.coefficients[1] for fit in fits])
    plain, reduced = np.mean(found, axis=0)
    assert plain > 1.15
    assert reduced == approx(1, abs=0.08)


def test_a_column_that_earlier_ones_determine_is_dropped():
    x = sample("linear", 100)[0]
    wider = np.column_stack([x[:, :3], x[:, 1] - x[:, 2], np.zeros(100), x[:, 3]])
    assert independent_columns(wider).tolist() == [True, True, True, False, False, True]


def test_forward_selection_takes_the_predictors_and_not_their_proxies():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 60))
    x[:, 2] += x[:, 1]
    x[:, 0] += x[:, 1] - 0.5 * x[:, 7]
    assert forward_selection(np.cov(x.T), 0, 500, 10)[:2] == [1, 7]
    assert 2 not in forward_selection(np.cov(x.T), 0, 500, 10)
    assert forward_selection(np.cov(x.T), 0, 500, 1, barred=[1]) == [2]


def test_imputation_fills_gaps_from_a_related_column_and_changes_no_answer():
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(300, 1)) + rng.normal(0, 0.1, (300, 2))
    gappy = np.where((np.arange(300) < 90)[:, None] & [True, False], np.nan, whole)
    filled = impute(gappy, lambda column: [1 - column])
    assert (filled[90:] == whole[90:]).all()
    assert np.corrcoef(filled[:90, 0], whole[:90, 0])[0, 1] > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_item_clusters_part_two_related_scales_and_leave_lone_questions(seed):
    rng = np.random.default_rng(seed)
    traits = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 600)
    items = traits[:, [0, 0, 0, 0, 1, 1, 1]] + rng.normal(0, 0.7, (600, 7))
    items[:, 2] *= -1
    lone = 0.4 * traits[:, :1] + rng.normal(size=(600, 3))
    assert item_clusters(np.hstack([items, lone])) == [[0, 1, 2, 3], [4, 5, 6]]


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=6))
def test_a_weight_in_holms_test_is_that_many_shares_of_the_error_rate(p):
    weights = np.arange(len(p)) + 1
    assert holm(p, [3] * len(p)) == approx(holm(p))
    assert (holm(p, weights) <= np.multiply(p, weights.sum() / weights) * (1 + 1e-9)).all()
    assert holm(p, weights).min() == approx(min(1, (p / weights).min() * weights.sum()))


@pytest.mark.parametrize("p", [[0.5, 0.02, 0.9], [0.001, 0.03, 0.9], [0.04, 0.03, 0.01]])
def test_families_without_a_finding_make_the_test_of_the_others_stricter(p):
    selected = multipletests(p, 0.05, "fdr_bh")[0].sum()
    assert family_penalty(p, 0.05) == 3 / max(selected, 1)
