import json

import numpy as np
import pytest
from hypothesis import given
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
from tests.samples import with_design
from toeboard.demos.behaviours import demo
from toeboard_analysis.page import render
from toeboard_analysis.survey.sections import compose, drivers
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


def test_the_pages_interval_covers_where_woolfs_does_not():
    rng, sites = np.random.default_rng(6), np.repeat(np.arange(12), 30)

    def answers():
        return coin(rng, 1.5 * rng.normal(size=12)[sites])

    columns = {f"x{n}": (FLAG, answers()) for n in range(20)}
    columns |= {f"y{n}": (target(FLAG), answers()) for n in range(10)}
    findings = findings_of(table_of(columns, sites=sites))
    rows = findings.to_json()["drivers"]
    assert np.mean([row["low"] < 1 < row["high"] for row in rows]) < 0.8
    assert 0.93 < np.mean([row["low_robust"] < 1 < row["high_robust"] for row in rows]) < 1
    (lines,) = drivers.section(findings).blocks[-1].blocks
    assert sorted(lines.frame["Low"]) == sorted(row["low_robust"] for row in rows)


@pytest.mark.parametrize("count", [3, 8])
def test_the_page_says_where_an_interval_speaks_for_a_few_sites_alone(count):
    rng, sites = np.random.default_rng(7), np.arange(240) % count
    columns = {"x": (FLAG, rng.integers(0, 2, 240)), "y": (target(FLAG), rng.integers(0, 2, 240))}
    page = render(compose(findings_of(table_of(columns, sites=sites), by="x")))
    assert ("speak for these alone" in page) == ("speaks for those alone" in page) == (count < 5)


def test_a_side_that_comes_from_two_sites_is_marked():
    sites, y = np.arange(240) % 8, np.random.default_rng(7).integers(0, 2, 240)
    findings = findings_of(table_of({"x": (FLAG, sites < 2), "y": (target(FLAG), y)}, sites=sites))
    (lines,) = drivers.section(findings).blocks[-1].blocks
    assert lines.frame["Comparison"][0].endswith("†")
    assert "speaks for those alone" in lines.note


def test_every_pair_of_the_demo_is_covered(demo_drivers):
    assert len(demo_drivers) == (50 + 11) * 5


def test_the_ratio_is_of_the_targets_positive_level():
    columns = from_cells([30, 10, 10, 30])
    columns["y"] = (target(FLAG) | {"positive": 0}, columns["y"][1])
    assert drivers_of(table_of(columns))[0].contrast.odds.value == pytest.approx(1 / 9)


def test_planted_drivers_of_every_kind_are_the_priorities():
    rng = np.random.default_rng(0)
    trust, trade, hours = rng.integers(0, 5, 600), rng.integers(0, 4, 600), rng.normal(40, 5, 600)
    risk = -0.6 * (trust - 2) + 1.8 * (trade == 2) + 0.15 * (hours - 40) - 0.5
    columns = {f"noise{n}": (LIKERT, rng.integers(0, 5, 600)) for n in range(20)} | {
        "trust": (LIKERT, trust),
        "trade": (nominal("mason", "joiner", "roofer", "welder"), trade),
        "hours": (NUMBER, hours),
        "hurt": (target(FLAG), coin(rng, risk)),
    }
    found = {p.feature.name: p.drivers[0] for p in findings_of(table_of(columns)).priorities}
    assert set(found) == {"trust", "trade", "hours"}
    assert found["trust"].contrast.odds.high < 1 < found["hours"].contrast.odds.low
    assert (found["trade"].x.label, found["trade"].x.outside_label) == ("roofer", "anything else")


def test_a_u_shape_is_found():
    rng = np.random.default_rng(1)
    stage = rng.integers(0, 3, 400)
    columns = {"stage": (LIKERT, stage), "y": (target(FLAG), coin(rng, 1 - 2.0 * (stage == 1)))}
    (driver,) = drivers_of(table_of(columns))
    assert (driver.x.label, driver.evidence) == ("1", "strong")
    assert driver.contrast.odds.high < 1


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
    assert by_number.contrast.means == pytest.approx((strain[x == 1].mean(), strain[x == 0].mean()))
    assert by_number.contrast.odds.low > 1
    assert by_class.y.label == "fall"
    counts = stats.contingency.crosstab(x, kind).count
    assert by_class.pearson.chi2 == pytest.approx(stats.chi2_contingency(counts).statistic)


@pytest.mark.parametrize("declared", [True, False])
def test_items_of_one_scale_make_one_priority(declared):
    rng = np.random.default_rng(3)
    climate, ppe = rng.normal(size=800), rng.integers(0, 2, 800)
    items = {
        f"c{n}": (LIKERT, np.clip(np.round(2 + climate + rng.normal(0, 0.6, 800)), 0, 4))
        for n in range(4)
    }
    columns = items | {"ppe": (FLAG, ppe), "y": (target(FLAG), coin(rng, 1.5 * climate + ppe))}
    scales = {"climate": {"items": list(items)}} if declared else {}
    first, second = findings_of(table_of(columns, scales=scales)).priorities
    assert len(first.alike) == 3 + declared
    assert second.feature.name == "ppe"


@pytest.mark.parametrize("seed", range(5))
def test_noise_gives_no_priority(seed):
    frame, codebook = demo(seed)
    outcomes = [variable.name for variable in codebook.targets]
    frame[outcomes] = frame[outcomes].sample(frac=1, random_state=seed).to_numpy()
    findings = findings_of(Dataset.from_frame(frame, codebook))
    assert not findings.priorities
    if not seed:
        assert "No priority was found" in render(compose(findings))


def test_a_copy_of_the_outcome_is_no_priority():
    findings = findings_of(table_of(from_cells([80, 0, 0, 120])))
    assert not findings.priorities
    assert "probably record the same fact" in render(compose(findings))


@pytest.mark.parametrize(
    ("sizes", "likeness", "share"),
    [([1] * 300, 0, 0.03), ([3] * 100, 1, 0.3), ([60] * 5, 0.5, 0.5), (range(1, 40), 0.8, 0.3)],
    ids=["rare", "repeated", "few sites", "unequal sites"],
)
def test_p_values_stay_valid_where_pearsons_do_not(sizes, likeness, share):
    rng = np.random.default_rng(4)
    clusters = np.repeat(np.arange(len(sizes)), sizes)

    def answers():
        shared, own = rng.normal(size=len(sizes))[clusters], rng.normal(size=len(clusters))
        return (likeness**0.5 * shared + (1 - likeness) ** 0.5 * own < stats.norm.ppf(share)) * 1.0

    columns = {f"x{n}": (FLAG, answers()) for n in range(60)}
    columns |= {f"y{n}": (target(FLAG), answers()) for n in range(15)}
    found = drivers_of(table_of(columns, clusters=clusters))
    assert np.mean([d.p_robust < 0.01 for d in found]) <= 0.015
    assert np.mean([d.pearson.p < 0.01 for d in found]) > 0.02


def test_a_driver_within_a_few_sites_is_found():
    rng = np.random.default_rng(5)
    sites, x = np.repeat([0, 1, 2], 100), rng.integers(0, 2, 300)
    columns = {"x": (FLAG, x), "y": (target(FLAG), coin(rng, 1.5 * x + 0.5 * sites - 1))}
    assert drivers_of(table_of(columns, sites=sites))[0].evidence == "strong"


def test_a_ratio_that_is_reversed_within_sites_is_no_finding():
    columns = from_cells([160, 50, 50, 160])
    sites = np.repeat([1, 1, 0, 1, 0, 0], [160, 30, 20, 50, 0, 160])
    sites[210:260] = [1] * 20 + [0] * 30
    (driver,) = drivers_of(table_of(columns, sites=sites))
    assert driver.contrast.odds.low > 1
    assert driver.evidence == "none"


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4))
def test_the_robust_p_is_near_or_above_the_exact_mid_p(cells):
    (driver,) = drivers_of(table_of(from_cells(cells)))
    a, b, c, _ = cells
    exact = stats.hypergeom(sum(cells), a + b, a + c)
    mid_p = 2 * (min(exact.sf(a), exact.cdf(a - 1)) + exact.pmf(a) / 2)
    assert driver.p_robust >= 0.95 * mid_p


answer = st.one_of(st.integers(0, 2), st.just(np.nan))


@given(st.lists(st.tuples(answer, answer, answer, st.integers(0, 9)), min_size=1, max_size=60))
def test_any_small_table_gives_finite_json(rows):
    a, b, c, clusters = np.array(rows, dtype=float).T
    kinds = {"ordinal": LIKERT, "nominal": nominal("p", "q", "r"), "numeric": NUMBER}
    columns = {f"x {name}": (kind, a) for name, kind in kinds.items()} | {"z": (NUMBER, c)}
    columns |= {f"y {name}": (target(kind), b) for name, kind in kinds.items()}
    for driver in drivers_of(table_of(columns, clusters=clusters.astype(np.intp))):
        json.dumps(driver.to_json(), allow_nan=False)
        odds, woolf = driver.contrast.odds, driver.contrast.woolf
        assert 0 < odds.low < woolf.low * 1.001 < odds.value < woolf.high * 0.999 < odds.high
        assert driver.withheld or min(driver.contrast.rows) >= 5


def test_submitting_everyone_three_times_adds_no_evidence():
    once = drivers_of(table_of(from_cells([30, 20, 20, 30])))[0]
    columns = from_cells([90, 60, 60, 90])
    thrice = drivers_of(table_of(columns, clusters=np.arange(300) // 3))[0]
    assert thrice.z == pytest.approx(once.z)


def test_within_pairs_it_is_mcnemars_test():
    x = np.tile([0, 1], 60)
    y = np.repeat([[0, 1], [1, 0], [1, 1], [0, 0]], [25, 5, 10, 20], axis=0).ravel()
    dataset = table_of({"x": (FLAG, x), "y": (target(FLAG), y)}, clusters=np.arange(120) // 2)
    assert drivers_of(dataset)[0].z == pytest.approx((25 - 5) / np.sqrt(25 + 5))


@pytest.mark.parametrize("count", [3, 8])
def test_answering_three_times_at_a_site_adds_no_evidence_or_certainty(count):
    rng, sites = np.random.default_rng(8), np.arange(240) % count
    x = rng.integers(0, 2, 240)
    y = coin(rng, x - 0.5)

    def findings(rows):
        dataset = table_of({"x": (FLAG, x[rows]), "y": (target(FLAG), y[rows])}, sites=sites[rows])
        found = findings_of(with_design(dataset, people=rows))
        (driver,), site = found.drivers, found.breakdowns[0].groups[0].estimate
        return driver.z, site.high - site.low, driver.contrast.odds.high if count < 5 else 0

    once = np.arange(240)
    assert findings(once.repeat(3)) == pytest.approx(findings(once), rel=0.05)
