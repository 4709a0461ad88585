"""Adjusted effects and priorities, on made-up surveys whose causes are known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013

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
from toeboard_analysis.survey.sections import compose, method
from toeboard_analysis.survey.sections.caveats import caveats
from toeboard_analysis.survey.sections.summary import in_brief
from toeboard_core.codebook import Codebook
from toeboard_stats.design import SamplingDesign
from toeboard_validation.dataset import Dataset

HARM = target(FLAG) | {"better": "lower"}
BACKGROUND = NUMBER | {"role": "background"}


def likert(latent):
    return np.clip(np.round(2 + latent), 0, 4)


def named(findings):
    return [priority["column"] for priority in findings.to_json()["priorities"]]


def effects_of(findings):
    return {row["column"]: row for row in findings.to_json()["effects"]}


def confounded(seed, rows=500):
    rng = np.random.default_rng(seed)
    years, cause = rng.normal(size=rows), likert(rng.normal(size=rows))
    return {
        "years": (BACKGROUND, years),
        "cause": (LIKERT, cause),
        "bystander": (LIKERT, likert(years + rng.normal(0, 0.7, rows))),
        "y": (HARM, coin(rng, 0.8 * (cause - 2) + years - 1)),
    }


@pytest.mark.parametrize("seed", range(5))
def test_the_cause_is_named_and_neither_the_confounder_nor_its_bystander(seed):
    columns = confounded(seed)
    findings = findings_of(table_of(columns))
    assert named(findings) == ["cause"]
    assert effects_of(findings)["bystander"]["unadjusted"]["p"] < 0.001
    assert "is allowed for: “bystander”" in " ".join(caveats(findings))


def test_a_row_of_the_json_and_of_the_page_is_one_logistic_regression():
    columns = confounded(0)
    frame = pd.DataFrame({name: values for name, (_, values) in columns.items()})
    fit = sm.Logit(frame.pop("y"), sm.add_constant(frame)).fit(disp=0)
    findings = findings_of(table_of(columns))
    row = effects_of(findings)["cause"]
    expected = [fit.params["cause"], *fit.conf_int().loc["cause"]]
    assert [row["estimate"], row["low"], row["high"]] == approx(expected, abs=1e-3)
    assert row["unit"] == "log odds ratio per scale point"
    (table,) = (t.frame for t in compose(findings).tables if t.title == "Adjusted effects")
    line = table.set_index("Question").loc["cause", ["Estimate", "Low", "High", "p"]]
    assert line.tolist() == [row[key] for key in ("estimate", "low", "high", "p")]


def test_an_effect_has_its_adjusted_direction_when_alone_it_points_the_other_way():
    rng = np.random.default_rng(0)
    danger = rng.normal(size=1000)
    trained = coin(rng, 2 * danger)
    columns = {"danger": (BACKGROUND, danger), "trained": (FLAG, trained)}
    findings = findings_of(table_of(columns | {"y": (HARM, coin(rng, 2 * danger - trained))}))
    row = effects_of(findings)["trained"]
    assert row["high"] < 0 < row["unadjusted"]["low"]
    assert (row["scenario"]["if"], row["scenario"]["like"]) == ("0", "1")
    assert "points the other way" in render(compose(findings))


@pytest.mark.parametrize(("better", "then"), [("lower", 0.1), ("higher", 0.4)])
def test_the_scenario_gives_everyone_the_better_sides_share(better, then):
    columns = from_cells([40, 60, 20, 180])
    columns["y"] = target(FLAG) | {"better": better}, columns["y"][1]
    findings = findings_of(table_of(columns))
    scenario = effects_of(findings)["x"]["scenario"]
    assert (scenario["now"], scenario["then"]) == approx((0.2, then), abs=1e-4)
    assert scenario["low"] < then < scenario["high"]
    low, high = (f"{100 * scenario[end]:.0f}" for end in ("low", "high"))
    sentence = f"for {100 * then:.0f} in 100 ({low} to {high}) rather than 20"
    assert sentence in "".join(in_brief(findings))


def test_the_scenarios_interval_covers_the_true_share_of_cases_that_would_remain():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        x = rng.random(300) < 0.4
        y = rng.random(300) < np.where(x, 0.4, 0.1)
        (effect,) = findings_of(table_of({"x": (FLAG, x), "y": (HARM, y)})).effects.each
        then, now = effect.scenario.then, effect.scenario.now
        covered.append(then.low < now * 0.1 / (0.1 + 0.3 * x.mean()) < then.high)
    assert 0.9 <= np.mean(covered) < 1


def test_the_page_says_how_to_add_wording():
    findings = findings_of(table_of(from_cells([140, 60, 20, 280])))
    assert "only a column name" in " ".join(caveats(findings))


def test_priorities_are_ranked_by_gain_and_not_by_odds_ratio():
    rng = np.random.default_rng(0)
    rare, common = (rng.random(4000) < share for share in (0.03, 0.5))
    y = coin(rng, 3 * rare + 0.7 * common - 2)
    columns = {"rare": (FLAG, rare), "common": (FLAG, common), "y": (HARM, y)}
    assert named(findings_of(table_of(columns))) == ["common", "rare"]


def test_each_kind_of_target_gets_its_own_family():
    rng = np.random.default_rng(2)
    x = rng.integers(0, 2, 1500)
    kind = np.where(rng.random(1500) < 0.5 * x, 2, rng.integers(0, 3, 1500))
    columns = {
        "x": (FLAG, x),
        "strain": (target(NUMBER), x + rng.normal(size=1500)),
        "slips": (target(NUMBER), rng.poisson(0.5 * np.exp(x)) * 1.0),
        "rating": (target(LIKERT), np.digitize(x + rng.logistic(size=1500), [-1, 0, 1, 2])),
        "kind": (target(nominal("cut", "burn", "fall")), kind),
    }
    *ordered, fall, _, _ = findings_of(table_of(columns)).to_json()["effects"]
    scales = [row["unit"].partition(" of")[0] for row in ordered]
    assert scales == ["difference", "log rate ratio", "log cumulative odds ratio"]
    assert [row["estimate"] for row in ordered] == approx([1, 1, 1], abs=0.2)
    assert (fall["outcome"], fall["low"] > 0) == ("fall", True)


@pytest.mark.parametrize("declared", [True, False])
def test_items_that_move_together_make_one_priority(declared):
    rng = np.random.default_rng(3)
    climate, ppe = rng.normal(size=800), rng.integers(0, 2, 800)
    items = {f"c{n}": (LIKERT, likert(climate + rng.normal(0, 0.6, 800))) for n in range(4)}
    items["c3"] = LIKERT, 4 - items["c3"][1]
    columns = items | {"ppe": (FLAG, ppe), "y": (HARM, coin(rng, 1.5 * climate + ppe))}
    scales = {"climate": {"items": list(items), "reverse": ["c3"]}} if declared else {}
    first, second = findings_of(table_of(columns, scales=scales)).to_json()["priorities"]
    assert {first["column"], *first["alike"]} == {*items, *scales}
    assert second["column"] == "ppe"


def test_the_one_question_of_a_group_that_matters_is_named_alone():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=1000)
    proxy, cause = (likert(shared + rng.normal(0, 0.7, 1000)) for _ in range(2))
    columns = {"proxy": (LIKERT, proxy), "cause": (LIKERT, cause)}
    findings = findings_of(table_of(columns | {"y": (HARM, coin(rng, cause - 3))}))
    assert findings.terms.taken_apart
    assert [(p["column"], p["alike"]) for p in findings.to_json()["priorities"]] == [("cause", [])]
    assert effects_of(findings)["cause"]["estimate"] == approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("risky", "side"), [([3, 4], "3 or 4"), ([2], "2")], ids=["threshold", "hump"]
)
def test_an_effect_that_is_no_straight_line_is_found_and_shown_by_answer(risky, side):
    rng = np.random.default_rng(1)
    x = rng.integers(0, 5, 800)
    y = coin(rng, 2.0 * np.isin(x, risky) - 2)
    findings = findings_of(table_of({"x": (LIKERT, x), "y": (HARM, y)}))
    row = effects_of(findings)["x"]
    is_hump = risky == [2]
    assert named(findings) == ["x"] * (not is_hump)
    assert ("no steady direction" in "".join(in_brief(findings))) == is_hump
    assert (row["unit"], row["shape"]["scenario"]["if"]) == ("log odds ratio per scale point", side)
    assert f"{y[x == 2].mean():.1%} for 2; {y[x == 3].mean():.1%} for 3" in render(
        compose(findings)
    )


def test_separation_gives_a_finite_estimate_and_the_method_says_how():
    findings = findings_of(table_of(from_cells([40, 60, 0, 200])))
    assert effects_of(findings)["x"]["estimate"] == approx(np.log(40.5 / 60.5 * 401), abs=0.01)
    assert any("Firth" in line for line in method.section(findings).blocks[0].lines)


def test_more_questions_than_rows_flatter_no_p_value():
    rng = np.random.default_rng(0)
    answers = likert(rng.normal(size=(250, 300)))
    answers[:, 1] = likert(0.5 * (answers[:, 0] - 2) + rng.normal(0, 0.9, 250))
    columns = {f"q{n}": (LIKERT, answers[:, n]) for n in range(300)}
    findings = findings_of(table_of(columns | {"y": (HARM, coin(rng, 1.3 * (answers[:, 0] - 2)))}))
    assert named(findings) == ["q0"]
    assert all(effect.method.is_selected for effect in findings.effects.each)
    assert 0.02 < np.mean([row["p"] < 0.05 for row in effects_of(findings).values()]) < 0.08


def test_questions_put_to_different_people_do_not_empty_the_sample():
    columns, ballot = confounded(1, 900), np.arange(900) % 3
    noise = likert(np.random.default_rng(0).normal(size=900))
    columns |= {f"only{n}": (LIKERT, np.where(ballot == n, noise, np.nan)) for n in range(3)}
    findings = findings_of(table_of(columns))
    rows = {name: row["method"]["rows"] for name, row in effects_of(findings).items()}
    assert (named(findings), rows["cause"], rows["only0"]) == (["cause"], 900, 300)


def test_gaps_in_the_cause_do_not_pass_its_effect_to_a_bystander():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=4000)
    columns = {
        "cause": (NUMBER, np.where(np.arange(4000) % 6, cause, np.nan)),
        "bystander": (NUMBER, cause + rng.normal(0, 1.8, 4000)),
        "y": (target(NUMBER), 2 * cause + rng.normal(size=4000)),
    }
    assert named(findings_of(table_of(columns))) == ["cause"]


@pytest.mark.parametrize("count", [3, 8, 30])
def test_sites_hide_no_cause_and_make_none(count):
    rng, sites = np.random.default_rng(5), np.arange(450) % count
    x, risk = rng.integers(0, 2, 450), np.linspace(-1.5, 1.5, count)[sites]
    columns = {"x": (FLAG, x), "follows": (LIKERT, likert(0.6 * risk + rng.normal(size=450)))}
    findings = findings_of(
        table_of(columns | {"y": (HARM, coin(rng, 1.5 * x + risk))}, sites=sites)
    )
    assert named(findings) == ["x"]
    assert ("speak for these alone" in "".join(in_brief(findings))) == (count < 5)


def test_what_a_whole_site_answers_alike_is_judged_on_the_number_of_sites():
    rng, sites, covered = np.random.default_rng(6), np.arange(360) % 12, []
    for _ in range(40):
        y = coin(rng, rng.normal(size=12)[sites])
        findings = findings_of(table_of({"x": (FLAG, sites < 5), "y": (HARM, y)}, sites=sites))
        (row,), (plain,) = (findings.to_json()[key] for key in ("effects", "drivers"))
        covered.append([row["low"] < 0 < row["high"], plain["low"] < 1 < plain["high"]])
    ours, woolfs = np.mean(covered, axis=0)
    assert woolfs < 0.8 < 0.9 <= ours


def test_a_question_that_drifts_with_the_outcome_is_no_priority():
    rng, days = np.random.default_rng(0), np.arange(600)
    drift = np.where(days > 350, 1.2, -0.8)
    columns = {"x": (LIKERT, likert(drift + rng.normal(size=600))), "y": (HARM, coin(rng, drift))}
    dataset, times = table_of(columns), np.datetime64("2024-01-01", "s") + days * 86400
    assert named(findings_of(dataset)) == ["x"]
    assert not named(findings_of(with_design(dataset, times=times)))


@pytest.mark.parametrize("count", [1, 8])
def test_answering_three_times_adds_no_evidence(count):
    rng, sites = np.random.default_rng(8), np.arange(240) % count
    x = rng.integers(0, 2, 240)
    y = coin(rng, x - 0.5)

    def z(rows):
        dataset = table_of({"x": (FLAG, x[rows]), "y": (HARM, y[rows])}, sites=sites[rows])
        return findings_of(with_design(dataset, people=rows)).effects.each[0].adjusted.z

    assert z(np.arange(240).repeat(3)) == approx(z(np.arange(240)), rel=0.05)


def test_weights_move_shares_and_effects_but_not_counts():
    columns = from_cells([40, 60, 20, 180])
    weights = np.repeat([2.0, 1, 1, 1, 0], [40, 60, 20, 170, 10])
    findings = findings_of(with_design(table_of(columns), weights=weights))
    everyone = findings.breakdowns[0].everyone
    assert (everyone.rows, everyone.estimate.value) == (290, approx(100 / 330))
    assert effects_of(findings)["x"]["estimate"] == approx(np.log(80 / 60 * 170 / 20), abs=1e-3)
    (answers,) = (t.frame for t in compose(findings).tables if t.title.endswith("the outcomes"))
    assert answers[["Responses", "Share"]].iloc[1].tolist() == approx([60, 100 / 330])


@pytest.mark.parametrize(
    ("name", "keys", "is_named"),
    [
        ("back pain", {}, False),
        ("back pain", {"trusted": True}, True),
        ("Gender", {}, False),
        ("Gender", {"trusted": True}, True),
    ],
)
def test_another_outcome_or_a_plain_fact_is_no_priority_unless_vouched_for(name, keys, is_named):
    columns = from_cells([60, 40, 30, 170])
    findings = findings_of(table_of({name: (FLAG | keys, columns["x"][1]), "y": columns["y"]}))
    assert named(findings) == [name] * is_named
    assert (f"“{name}”. To" in " ".join(caveats(findings))) != is_named


def test_numbered_labels_make_no_headline():
    columns = from_cells([60, 40, 30, 170])
    labels = {"levels": ["No. 1", "No. 2"], "digests": ["aaaaaa", "bbbbbb"]}
    firm = {"type": "nominal", "open": True, "private": True} | labels
    codebook = Codebook(name="made-up", columns={"x": firm, "y": HARM})
    values = pd.DataFrame({name: values * 1.0 for name, (_, values) in columns.items()})
    findings = findings_of(Dataset(codebook, values, SamplingDesign.independent(300)))
    assert findings.effects.each[0].is_firm
    assert "No. " not in "".join([*in_brief(findings), *caveats(findings)])


def test_a_copy_of_the_outcome_is_no_priority():
    findings = findings_of(table_of(from_cells([80, 0, 0, 120])))
    assert not findings.priorities
    assert "probably record the same fact" in "".join(in_brief(findings))


@pytest.mark.parametrize("seed", range(5))
def test_noise_gives_no_priority(seed):
    frame, codebook = demo(seed)
    outcomes = [variable.name for variable in codebook.targets]
    frame[outcomes] = frame[outcomes].sample(frac=1, random_state=seed).to_numpy()
    findings = findings_of(Dataset.from_frame(frame, codebook))
    assert "No priority was found" in "".join(in_brief(findings))


def test_a_real_weighted_survey_gives_the_figures_of_rs_survey_package(real_data):
    frame = pd.read_stata(real_data / "surveys" / "gss-2014.dta", convert_categoricals=False)
    items = ["safetywk", "safefrst", "teamsafe", "safehlth"]
    two = {"type": "binary", "levels": [2, 1]}
    columns = {name: {"type": "ordinal", "levels": [1, 2, 3, 4]} for name in items} | {
        "age": BACKGROUND,
        "sex": two | {"role": "background"},
        "degree": LIKERT | {"role": "background"},
        "hvylift": two,
        "handmove": two,
        "hurtatwk": target(NUMBER) | {"cut": 1},
    }
    codebook = Codebook(name="gss", columns=columns, scales={"climate": {"items": items}})
    clusters = frame.groupby(["vstrat", "vpsu"]).ngroup().to_numpy()
    dataset = Dataset.from_frame(frame[list(columns)], codebook)
    findings = findings_of(
        with_design(dataset, clusters=clusters, weights=frame["wtssall"].to_numpy(float))
    )
    found = effects_of(findings)
    reference = {
        "climate": (0.5592, 0.2079),
        "hvylift": (1.8819, 0.3481),
        "handmove": (0.6024, 0.2786),
        "degree": (0.0664, 0.1007),
    }
    for name, figures in reference.items():
        assert (found[name]["estimate"], found[name]["se"]) == approx(figures, abs=1e-4)
    assert findings.breakdowns[0].everyone.estimate.value == approx(0.0885, abs=1e-4)
    assert named(findings)[0] == "hvylift"
    assert "climate" in named(findings)


def test_a_trait_of_many_small_sites_is_not_put_down_to_an_answer():
    rng, sites = np.random.default_rng(0), np.arange(800) % 200
    trait = rng.normal(size=200)[sites]
    bystander, cause = trait + rng.normal(size=800), rng.normal(size=800)
    y = trait + 0.4 * cause + rng.normal(size=800)
    number = {"type": "numeric"}
    columns = {"a": (number, bystander), "b": (number, cause)}
    findings = findings_of(table_of(columns | {"y": (number | {"role": "target"}, y)}, sites=sites))
    assert [each.term.variable.name for each in findings.priorities] == ["b"]
    effect = findings.effects.each[0]
    assert effect.method.has_site_means
    assert effect.adjusted.estimate.low < 0 < effect.adjusted.estimate.high
    assert effect.unadjusted.value > 0.3
