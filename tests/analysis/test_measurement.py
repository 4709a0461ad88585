import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.surveys import LIKERT, NUMBER, findings_of, table_of
from tests.samples import with_design
from tests.stats.factors import factor_answers
from toeboard_analysis.page import Report, render
from toeboard_analysis.survey.measurement import assess_scales
from toeboard_analysis.survey.sections import measurement
from toeboard_analysis.survey.sections.summary import in_brief


def likert(values):
    return np.clip(np.round(values + 2), 0, 4)


def scale(*places, **keys):
    return {"items": [f"q{place}" for place in places], **keys}


def survey(values, column=NUMBER, sites=None, **scales):
    columns = {f"q{place}": (column, answers) for place, answers in enumerate(values.T)}
    return table_of(columns, scales=scales, sites=sites)


def measured(dataset):
    """The JSON, and the section's HTML."""
    findings = findings_of(dataset)
    page = render(Report("", "", False, [measurement.section(findings)]))
    return json.loads(json.dumps(findings.to_json()["measurement"], allow_nan=False)), page


def test_a_reversed_item_is_turned_round_in_each_scale_that_says_so():
    values = factor_answers([4, 4])[0]
    values[:, 0] -= 0.6 * values[:, 4:].mean(axis=1)
    scales = {"a": scale(0, 1, 2, 3), "b": scale(0, 4, 5, 6, 7, reverse=["q0", "q7"])}
    values[:, 7] *= -1
    found, page = measured(survey(likert(values), LIKERT, **scales))
    assert min(loading for each in found["loadings"].values() for loading in each.values()) > 0.2
    assert (found["fit"]["df"], found["confirmatory"]) == (18, True)
    assert found["pairs"][0]["htmt"] is None
    assert "has good fit" in page


def test_wrongly_declared_scales_miss_the_limits():
    found, page = measured(survey(factor_answers([4, 4])[0], a=scale(0, 1, 4, 5), b=scale(2, 3, 6)))
    assert found["fit"]["cfi"] < 0.9
    assert found["pairs"][0]["htmt"] > 0.85
    assert "may measure the same thing (HTMT over" in page
    assert "good fit" not in page


def test_proposed_scales_are_fitted_apart_and_confirm_nothing():
    values = factor_answers([4, 5])[0]
    proposed = scale(4, 5, 6, 7, 8, proposed=True)
    found, _ = measured(survey(values, b=proposed, a=scale(0, 1, 2, 3)))
    assert [(m["scales"], m["confirmatory"]) for m in found["models"]] == [
        (["a"], True),
        (["b"], False),
    ]
    found, page = measured(survey(values, b=proposed))
    assert not found["confirmatory"]
    assert "confirm nothing" in page
    assert "good fit" not in page


def test_each_version_of_a_split_ballot_has_its_own_model():
    values = factor_answers([3, 3, 3, 3])[0]
    values[:200, :6] = values[200:, 6:] = np.nan
    scales = {name: scale(*range(3 * at, 3 * at + 3)) for at, name in enumerate("abcd")}
    found, _ = measured(survey(values, across=scale(0, 1, 6), **scales))
    assert [(m["scales"], m["rows"], m["missing"]) for m in found["models"]] == [
        (["a", "b"], 200, 0),
        (["c", "d"], 200, 0),
    ]
    assert "some pair of its items" in found["scales"][0]["left_out"]


def test_a_total_of_subscales_is_fitted_apart_from_them():
    scales = {"total": scale(*range(6)), "a": scale(0, 1, 2), "b": scale(3, 4, 5)}
    found, _ = measured(survey(factor_answers([3, 3])[0], **scales))
    assert [model["scales"] for model in found["models"]] == [["a", "b"], ["total"]]


def test_a_heywood_case_has_no_omega():
    correlation = [[1, 0.7, 0.7], [0.7, 1, 0.3], [0.7, 0.3, 1]]
    values = np.random.default_rng(0).multivariate_normal(np.zeros(3), correlation, 400)
    found, page = measured(survey(values, a=scale(0, 1, 2)))
    assert (found["scales"][0]["heywood"], found["scales"][0]["omega"]) == (["q0"], None)
    assert not found["models"][0]["proper"]
    assert "Do not rely" in page


def test_one_scale_without_a_solution_does_not_cost_the_others_theirs():
    values = factor_answers([4, 4])[0]
    values[:, 5] = values[:, 4]
    found, page = measured(survey(values, a=scale(0, 1, 2, 3), b=scale(4, 5, 6, 7)))
    assert list(found["loadings"]) == ["a"]
    assert "each is fitted alone" in page


def test_too_few_rows_give_a_reason_and_no_figure():
    found, page = measured(survey(factor_answers([4], rows=20)[0], a=scale(0, 1, 2, 3)))
    assert (found["loadings"], found["fit"]["cfi"], found["scales"][0]["mean"]) == ({}, None, None)
    assert "fewer than 30 people" in page


def test_a_person_counts_once():
    dataset = survey(factor_answers([4])[0], a=scale(0, 1, 2, 3))
    twice = dataset.take(np.tile(np.arange(400), 2))
    assert measured(twice)[0]["fit"] == pytest.approx(measured(dataset)[0]["fit"])


def test_weights_give_the_figures_of_the_population_that_they_stand_for():
    values, counts = factor_answers([3, 3])[0], np.arange(400) % 4
    scales = {"a": scale(0, 1, 2), "b": scale(3, 4, 5)}
    found, page = measured(with_design(survey(values, **scales), weights=counts * 1.0))
    population = measured(survey(values.repeat(counts, axis=0), **scales))[0]
    for key in ("loadings", "omega", "mean"):
        assert found["scales"][0][key] == pytest.approx(population["scales"][0][key], abs=1e-3)
    for key in ("correlation", "factor_correlation", "htmt"):
        assert found["pairs"][0][key] == pytest.approx(population["pairs"][0][key], abs=1e-3)
    assert found["weighted"]
    assert "figures are weighted" in page


def test_agreement_by_site_leaves_out_the_small_sites():
    rng = np.random.default_rng(0)
    sites = np.repeat(list("ABCDEFG"), [60, 60, 60, 60, 60, 3, 4])
    climate = np.linspace(-0.8, 0.8, 7)[pd.factorize(sites)[0], None]
    values = likert(climate + 0.6 * rng.normal(size=(len(sites), 4)))
    found, _ = measured(survey(values, LIKERT, sites, a=scale(0, 1, 2, 3)))
    agreement = found["scales"][0]["agreement"]
    assert (agreement["sites"], list(agreement["rwg_by_site"])) == (7, list("ABCDE"))
    assert 0.4 < agreement["icc1"] < agreement["icc2"]
    ratio = values[:60].var(axis=0, ddof=1).mean() / 2
    assert agreement["rwg_by_site"]["A"] == pytest.approx(1 / (1 + ratio / (4 * (1 - ratio))))


@given(
    st.lists(st.sets(st.integers(0, 8), min_size=1, max_size=6), min_size=1, max_size=4),
    st.sampled_from([3, 35, 150]),
    st.sampled_from([0.0, 0.1, 0.6]),
    st.sampled_from([0.0, 0.7, 0.999]),
)
def test_any_scales_get_loadings_or_a_reason(members, rows, missing, loading):
    values = likert(factor_answers([3, 3, 3], rows, loading=loading)[0])
    values[np.random.default_rng(0).random(values.shape) < missing] = np.nan
    values[:, 8] = 2
    dataset = survey(values, LIKERT, **{f"s{at}": scale(*own) for at, own in enumerate(members)})
    found = assess_scales(dataset, None)
    json.dumps(found.to_json(), allow_nan=False)
    for each in found.scales:
        assert (each.loadings is None) != (each.left_out is None)
    findings = replace(findings_of(survey(values[:, :1], LIKERT)), codebook=dataset.codebook)
    assert measurement.section(replace(findings, measurement=found)).blocks


def test_rmsea_alone_does_not_condemn_a_model_with_two_degrees_of_freedom():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2000, 1)) + rng.normal(0, 0.6, (2000, 4))
    values[:, :2] += rng.normal(0, 0.35, (2000, 1))
    found, page = measured(survey(values, a=scale(0, 1, 2, 3)))
    assert found["fit"]["rmsea"] > 0.08
    assert "has good fit" in page
    assert "RMSEA runs high" in page


def test_a_poor_fit_reaches_the_first_screen():
    dataset = survey(factor_answers([4, 4])[0], a=scale(*range(8)))
    assert "the scales do not fit" in next(in_brief(findings_of(dataset)))
