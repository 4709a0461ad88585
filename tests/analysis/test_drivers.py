import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.analysis.surveys import (
    FLAG,
    LIKERT,
    NUMBER,
    coin,
    findings_of,
    from_cells,
    nominal,
    table_of,
    target,
)
from toeboard.demos.behaviours import demo
from toeboard_analysis.survey.sections import compose
from toeboard_validation.dataset import Dataset

# Paper 001, Table 4: cells, chi-square, p, and the odds ratio with its interval.
TABLE_4 = {
    "GC1": ([66, 80, 48, 98], 4.66, 0.031, [1.68, 1.05, 2.71]),
    "SSRP3": ([34, 13, 80, 165], 26.10, 0, [5.39, 2.70, 10.78]),
    "CI3": ([78, 74, 36, 104], 20.07, 0, [3.04, 1.86, 4.99]),
    "LMX1": ([21, 14, 93, 164], 7.34, 0.007, [2.65, 1.28, 5.45]),
    # The paper prints no ratio for this row; these are worked out from its cells.
    "TMX1": ([43, 54, 71, 124], 1.71, 0.191, [1.39, 0.85, 2.28]),
    "TMX4": ([46, 43, 68, 135], 8.60, 0.003, [2.12, 1.28, 3.53]),
    "SC2": ([36, 18, 78, 160], 21.25, 0, [4.10, 2.19, 7.68]),
    "SM2": ([80, 64, 34, 114], 32.56, 0, [4.19, 2.53, 6.94]),
}


def drivers_of(dataset):
    return findings_of(dataset).drivers


@pytest.fixture(scope="module")
def demo_drivers():
    return drivers_of(Dataset.from_frame(*demo()))


@pytest.mark.parametrize("name", TABLE_4)
def test_table_4_from_its_cells_and_from_the_demo(name, demo_drivers):
    cells, chi2, p, ratio = TABLE_4[name]
    in_demo = [d for d in demo_drivers if (d.feature.name, d.target.name) == (name, "SB1")]
    for (driver,) in (drivers_of(table_of(from_cells(cells))), in_demo):
        row = driver.to_json()
        assert row["chi2"] == pytest.approx(chi2, abs=0.01)
        assert row["p"] == pytest.approx(p, abs=0.001)
        assert [row["odds_ratio"], row["low"], row["high"]] == pytest.approx(ratio, abs=0.01)


def test_the_demos_page_has_table_4():
    tables = {t.title: t.frame for t in compose(findings_of(Dataset.from_frame(*demo()))).tables}
    variables = demo()[1].variables
    lines = tables["Drivers"].set_index(["Outcome", "Question"])
    for name, (_, chi2, p, ratio) in TABLE_4.items():
        line = lines.loc[f"{variables['SB1'].wording} (yes)", variables[name].wording]
        shown = line[["Chi-square", "Plain p", "Odds ratio", "Low", "High"]].tolist()
        assert shown == pytest.approx([chi2, p, *ratio], abs=0.01)


def test_every_pair_of_the_demo_is_covered(demo_drivers):
    assert len(demo_drivers) == (50 + 11) * 5


def test_the_ratio_is_of_the_targets_positive_level():
    columns = from_cells([30, 10, 10, 30])
    columns["y"] = (target(FLAG) | {"positive": 0}, columns["y"][1])
    assert drivers_of(table_of(columns))[0].odds.value == pytest.approx(1 / 9)


def test_a_nominal_question_is_compared_on_the_answer_that_stands_out():
    rng = np.random.default_rng(0)
    trade = rng.integers(0, 4, 600)
    columns = {
        "trade": (nominal("mason", "joiner", "roofer", "welder"), trade),
        "hurt": (target(FLAG), coin(rng, 1.8 * (trade == 2) - 1)),
    }
    assert drivers_of(table_of(columns))[0].x.label == "roofer, against anything else"


def test_numeric_and_multi_class_targets():
    rng = np.random.default_rng(2)
    x = rng.integers(0, 2, 500)
    strain = x + rng.normal(size=500)
    kind = np.where(rng.random(500) < 0.5 * x, 2, rng.integers(0, 3, 500))
    columns = {
        "x": (FLAG, x),
        "strain": (target(NUMBER), strain),
        "kind": (target(nominal("cut", "burn", "fall")), kind),
    }
    by_number, by_class = drivers_of(table_of(columns))
    assert by_number.to_json()["means"] == pytest.approx(
        (strain[x == 1].mean(), strain[x == 0].mean())
    )
    assert by_number.odds.low > 1
    assert by_class.y.exposed.label == "fall"
    counts = stats.contingency.crosstab(x, kind).count
    assert by_class.pearson.chi2 == pytest.approx(stats.chi2_contingency(counts).statistic)


answer = st.one_of(st.integers(0, 2), st.just(np.nan))


@settings(max_examples=40)
@given(st.lists(st.tuples(answer, answer, answer, st.integers(0, 9)), min_size=1, max_size=60))
def test_any_small_table_gives_finite_json(rows):
    a, b, c, clusters = np.array(rows, dtype=float).T
    kinds = {"ordinal": LIKERT, "nominal": nominal("p", "q", "r"), "numeric": NUMBER}
    columns = {f"x {name}": (kind, a) for name, kind in kinds.items()} | {"z": (NUMBER, c)}
    columns |= {f"y {name}": (target(kind), b) for name, kind in kinds.items()}
    findings = findings_of(table_of(columns, clusters=clusters.astype(np.intp)))
    json.dumps(findings.to_json(), allow_nan=False)
    for driver in findings.drivers:
        assert 0 < driver.odds.low < driver.odds.value < driver.odds.high
        assert driver.withheld or driver.counts.sum(axis=1).min() >= 5
    for effect in findings.effects.each:
        assert effect.adjusted.estimate.low <= effect.adjusted.value
        assert effect.adjusted.p <= effect.p_corrected * (1 + 1e-9)
