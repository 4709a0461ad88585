"""Each statistic against another implementation, or against its definition worked another way."""

import itertools
import json

import numpy as np
import pingouin
import pytest
from pytest import approx  # noqa: PT013
from statsmodels.api import OLS, add_constant
from statsmodels.stats.multivariate import test_cov_diagonal as diagonal_covariance
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.proportion import samplesize_confint_proportion

from tests.samples import with_design
from tests.validation.builders import likert, likert_codebook
from toeboard_stats.psychometrics import cochran, pairwise_correlation
from toeboard_validation.dataset import Dataset
from toeboard_validation.loading import load
from toeboard_validation.quality import assess

SCALE = '[scales.climate]\nitems = ["q0", "q1", "q2", "q3", "q4", "q5"]\n'
FRAME = likert()
GAPPY = FRAME.mask(np.random.default_rng(1).random(FRAME.shape) < 0.05)


def quality(frame, more=SCALE):
    return assess(Dataset.from_frame(frame, likert_codebook(frame.shape[1], more)))


def test_alpha_and_item_totals_match_pingouin():
    (scale,) = quality(GAPPY).scales
    whole = GAPPY.dropna()
    assert (scale.rows, scale.alpha) == (len(whole), approx(pingouin.cronbach_alpha(whole)[0]))
    for item in scale.items:
        rest = whole.drop(columns=item.name)
        assert item.item_total == approx(whole[item.name].corr(rest.sum(axis=1)))
        assert item.alpha_without == approx(pingouin.cronbach_alpha(rest)[0])


def test_alpha_is_that_of_the_population_that_the_weights_stand_for():
    counts = np.arange(len(FRAME)) % 4
    dataset = Dataset.from_frame(FRAME, likert_codebook(FRAME.shape[1], SCALE))
    (scale,) = assess(with_design(dataset, weights=counts * 1.0)).scales
    assert scale.alpha == approx(pingouin.cronbach_alpha(FRAME.loc[FRAME.index.repeat(counts)])[0])


def test_an_undeclared_reversed_item_is_pointed_out_and_alpha_is_as_declared():
    turned = FRAME.assign(q2=6 - FRAME["q2"])
    result = quality(turned)
    assert result.scales[0].alpha == approx(pingouin.cronbach_alpha(turned)[0])
    assert [item.name for item in result.scales[0].items if item.looks_reversed] == ["q2"]
    assert any('"q2" runs against' in flag for flag in result.flags)
    declared = quality(turned, SCALE + 'reverse = ["q2"]').scales[0]
    assert declared.alpha == approx(quality(FRAME).scales[0].alpha)


def test_bartlett_matches_statsmodels():
    factors, theirs = (
        quality(FRAME).factorability,
        diagonal_covariance(FRAME.cov().to_numpy(), len(FRAME)),
    )
    assert (factors.chi2, factors.df) == (approx(theirs.statistic), theirs.df)
    assert factors.p == approx(theirs.pvalue, rel=1e-6, abs=0)


def test_kmo_matches_partial_correlations_from_regressions():
    plain = partial = 0
    for pair in itertools.combinations(FRAME, 2):
        rest = add_constant(FRAME.drop(columns=list(pair)))
        first, second = (OLS(FRAME[name], rest).fit().resid for name in pair)
        partial += first.corr(second) ** 2
        plain += FRAME[pair[0]].corr(FRAME[pair[1]]) ** 2
    assert quality(FRAME).factorability.kmo == approx(plain / (plain + partial))


def test_pairwise_correlations_match_pandas():
    assert pairwise_correlation(GAPPY.to_numpy())[0] == approx(GAPPY.corr().to_numpy())


def test_vif_matches_statsmodels():
    design = add_constant(FRAME).to_numpy()
    theirs = [variance_inflation_factor(design, at) for at in range(1, 7)]
    assert list(quality(FRAME).vif.values()) == approx(theirs)


def test_cochran():
    assert cochran(292).needed == np.ceil(samplesize_confint_proportion(0.5, 0.05)) == 385
    assert cochran(292, z=1.65).needed == 273
    assert cochran(385).margin == approx(0.05, abs=1e-4)


def test_events_per_parameter_count_the_smallest_class():
    target = '[columns.y]\nrole = "target"\ntype = "binary"\nlevels = [0, 1]\n'
    frame = FRAME.assign(y=(FRAME.index < 30).astype(int))
    (events,) = assess(Dataset.from_frame(frame, likert_codebook(6, target))).events
    assert (events.events, events.parameters, events.per_parameter) == (30, 6, 5)


def test_the_margin_of_error_is_for_those_who_answered_the_target_and_their_weights():
    target = '[columns.y]\nrole = "target"\ntype = "binary"\nlevels = [0, 1]\n'
    frame = FRAME.assign(y=np.where(FRAME.index < 100, FRAME.index % 2, np.nan))
    dataset = Dataset.from_frame(frame, likert_codebook(6, target))
    assert assess(dataset).cochran.margin == approx(cochran(100).margin)
    assert any('100 answers to "y"' in flag for flag in assess(dataset).flags)
    weights = np.where(FRAME.index % 4 < 2, 1.0, 3.0)
    (precision,) = assess(with_design(dataset, weights=weights)).precision
    assert (precision.rows, precision.design_effect) == (100, approx(1.25))
    assert precision.margin == approx(cochran(80).margin)


def test_a_numeric_target_has_no_events_and_vif_says_what_it_leaves_out():
    more = '[columns.y]\nrole = "target"\ntype = "numeric"\n'
    frame = FRAME.assign(y=FRAME.index * 1.5, q0=FRAME["q0"].where(FRAME.index < 50))
    result = assess(Dataset.from_frame(frame, likert_codebook(6, more)))
    assert (result.events, len(result.vif), result.vif_out_of) == ([], 5, 6)


def test_straight_lining_and_duplicates_are_flagged_not_deleted():
    frame = likert(items=30, loading=0.3)
    frame.iloc[:6], frame.iloc[10] = 4, frame.iloc[11]
    result = assess(load(frame, likert_codebook(30)).for_analysis())
    assert (result.rows, result.straight_lining, result.duplicates) == (200, 6, 1)


@pytest.mark.parametrize(
    ("frame", "has_alpha", "factored_items", "with_vif", "without_vif"),
    [
        pytest.param(FRAME[:1], False, None, "", "", id="one row"),
        pytest.param(FRAME[:4], True, None, "", "", id="fewer rows than items"),
        pytest.param(FRAME.assign(q0=3), True, 5, "q1 q2 q3 q4 q5", "", id="a constant item"),
        pytest.param(FRAME.assign(q0=FRAME["q1"]), True, None, "q2 q3 q4 q5", "q0 q1", id="a copy"),
        pytest.param(FRAME * 0 + 1, False, None, "", "", id="all constant"),
        pytest.param(FRAME.assign(q0=np.nan), False, 5, "q1 q2 q3 q4 q5", "", id="unanswered"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_data_gives_no_number_rather_than_a_wrong_one(
    frame, has_alpha, factored_items, with_vif, without_vif
):
    result = quality(frame)
    json.dumps(result.to_json(), allow_nan=False)
    alpha = approx(pingouin.cronbach_alpha(frame)[0]) if has_alpha else None
    assert result.scales[0].alpha == alpha
    assert (result.factorability and result.factorability.items) == factored_items
    assert [name for name, vif in result.vif.items() if vif is None] == without_vif.split()
    assert [name for name, vif in result.vif.items() if vif and 1 <= vif < 100] == with_vif.split()
