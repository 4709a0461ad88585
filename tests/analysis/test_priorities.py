"""What the first screen names, which way it points, and how it says so."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013

from tests.analysis.surveys import (
    FLAG,
    LIKERT,
    NUMBER,
    coin,
    findings_of,
    nominal,
    table_of,
    target,
)
from tests.analysis.test_effects import BACKGROUND, HARM, effects_of, likert, named
from toeboard_analysis.page import DataTable, Figures, render
from toeboard_analysis.survey.bands import band
from toeboard_analysis.survey.publication import survey_pack
from toeboard_analysis.survey.sections import compose
from toeboard_analysis.survey.sections.summary import in_brief
from toeboard_stats.selection import added_f

YES_NO = {"type": "binary", "levels": ["no", "yes"]}


def brief(findings):
    return " ".join(in_brief(findings))


def items_of_one_trait(rng, count, rows=400, noise=0.6):
    trait = rng.normal(size=rows)
    return trait, {f"c{n}": likert(trait + rng.normal(0, noise, rows)) for n in range(count)}


def survey(answers, y, **keys):
    columns = {name: (LIKERT, values) for name, values in answers.items()}
    return findings_of(table_of(columns | {"y": (HARM, y)}, **keys))


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_questions_that_move_together_but_pull_opposite_ways_are_both_named(seed, count):
    rng = np.random.default_rng(seed)
    _, items = items_of_one_trait(rng, count, 600)
    findings = survey(items, coin(rng, items["c0"] - items["c1"] - 1))
    found = {each["column"]: each["higher_where"] for each in findings.to_json()["priorities"]}
    assert found == {"c0": "nearer “4”", "c1": "nearer “0”"}


@pytest.mark.parametrize("proposed", [True, False])
def test_a_proposed_scale_loses_its_bystanders_and_a_declared_one_stays_whole(proposed):
    rng = np.random.default_rng(0)
    _, items = items_of_one_trait(rng, 3)
    scales = {"all": {"items": list(items), "proposed": proposed}}
    findings = survey(items, coin(rng, 1.2 * items["c1"] - 3), scales=scales)
    assert named(findings) == ["c1" if proposed else "all"]


def test_questions_that_share_an_effect_are_seldom_divided():
    rng, divided = np.random.default_rng(0), []
    for _ in range(30):
        trait, items = items_of_one_trait(rng, 4, 300)
        findings = survey(items, coin(rng, trait - 1))
        assert findings.priorities
        divided.append(bool(findings.terms.taken_apart))
    assert np.mean(divided) < 0.3


def test_a_cause_of_a_rare_outcome_is_named_with_its_direction_and_no_figure():
    x = np.arange(300) % 5
    findings = survey({"training": x}, (x < 2) & (np.arange(300) < 33))
    (priority,) = findings.to_json()["priorities"]
    assert (priority["higher_where"], priority["withheld"]) == ("nearer “0”", True)
    page = render(compose(findings))
    assert "where “training” is nearer “0”. The figures are left out" in page
    assert not any(text in page for text in ("Now, by", "in 100", "No priority"))


@pytest.mark.parametrize(
    ("name", "column", "better"),
    [
        ("injured", YES_NO, "lower"),
        ("injured", FLAG, "lower"),
        ("injured", YES_NO | {"positive": "no"}, "higher"),
        ("injured", {"type": "binary", "levels": [1, 2]}, None),
        ("Injury free this year", YES_NO, None),
        ("I report every injury", YES_NO, None),
        ("Always wears harness", YES_NO, None),
    ],
)
def test_a_good_end_is_assumed_only_for_plain_harm_with_plain_answers(name, column, better):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 600)
    findings = findings_of(table_of({"x": (FLAG, x), name: (target(column), coin(rng, 2 * x - 3))}))
    assert findings.outcomes[0].better == better
    assert ("If the" in brief(findings)) == bool(better)
    assert "say which end is better" in brief(findings)


def test_a_number_with_no_known_good_end_is_described_and_not_advised_on():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 400)
    counts = rng.poisson(np.exp(x - 0.5)) * 1.0
    columns = {name: (target(NUMBER), counts) for name in ("Days since last injury", "injuries")}
    findings = findings_of(table_of({"x": (FLAG, x)} | columns))
    assert [outcome.better for outcome in findings.outcomes] == [None, "lower"]
    findings = findings_of(table_of({"x": (FLAG, x), "stress": (target(NUMBER), counts)}))
    gap = counts[x == 1].mean() - counts[x == 0].mean()
    assert f"averages {gap:.2f} higher" in brief(findings)
    assert "among those who answered 1 than among those who answered 0" in brief(findings)
    assert "on the average" in render(compose(findings))
    assert not any("share" in flag for flag in findings.quality.flags)


def test_declaring_one_background_column_leaves_the_others_judged_by_name():
    rng = np.random.default_rng(0)
    sex, trade = rng.integers(0, 2, (2, 600))
    columns = {
        "years": (BACKGROUND, rng.normal(size=600)),
        "sex": (FLAG, sex),
        "Trade": (nominal("Mason", "Roofer"), trade),
        "y": (HARM, coin(rng, 1.5 * (sex + trade) - 2)),
    }
    findings = findings_of(table_of(columns))
    assert all(e.is_firm for e in findings.effects.each if e.term.variable.name != "years")
    assert not findings.priorities


@pytest.mark.parametrize("rates", [(0.02, 0.27, 0.32, 0.23), (0, 0, 0.9, 0.85)])
def test_the_scenario_cuts_where_the_outcome_steps(rates):
    sizes = 110, 100, 80, 50
    x = np.repeat(range(4), sizes)
    y = np.concatenate([np.arange(n) < n * rate for n, rate in zip(sizes, rates, strict=True)])
    hours = {"type": "ordinal", "levels": ["0-5 hours", "6-20 hours", "21-40 hours", "40+ hours"]}
    findings = findings_of(table_of({"x": (hours, x), "y": (HARM, y)}))
    (priority,) = findings.priorities
    scenario = priority.effects[0].scenario
    sides = scenario.split.exposed.label, scenario.split.reference.label
    expected = (
        ("6 hours or more", "0-5 hours") if rates[0] else ("21 hours or more", "0 to 20 hours")
    )
    assert sides == expected
    assert scenario.then.value == approx(rates[0], abs=0.01)
    assert " 0 in 100" not in brief(findings)


def test_the_f_to_enter_is_the_square_of_a_regressions_t():
    rng = np.random.default_rng(0)
    given, extra = sm.add_constant(rng.normal(size=(80, 2))), rng.normal(size=(80, 2))
    y, weights = extra[:, 0] + rng.normal(size=80), rng.uniform(0.5, 2, 80)
    fits = [sm.WLS(y, np.column_stack([given, x]), weights).fit() for x in extra.T]
    assert added_f(given, extra, y, weights) == approx([fit.tvalues[-1] ** 2 for fit in fits])


def test_a_card_says_which_way_a_score_runs_and_quotes_an_item_that_runs_with_it():
    rng = np.random.default_rng(0)
    trait, items = items_of_one_trait(rng, 4)
    items["c0"] = 4 - items["c0"]
    scales = {"climate": {"items": list(items), "reverse": ["c0"]}}
    page = render(compose(survey(items, coin(rng, -trait), scales=scales)))
    assert "by answer to “c1”" in page
    assert "means answers nearer “0” for “c0”, and answers nearer “4” for “c1”" in page


@pytest.mark.parametrize(
    ("counts", "label"),
    [((170, 126, 2), "b or a rarer answer"), ((170, 4, 3), "all other answers")],
)
def test_a_pool_is_named_after_the_answer_that_makes_up_most_of_it(counts, label):
    values = np.repeat([0.0, 1, 2], counts)
    variable = table_of({"x": (nominal("a", "b", "c"), values)}).codebook.variables["x"]
    assert band(variable, values).labels == ["a", label]


def test_the_pack_has_the_effects_in_its_main_text_and_counts_the_rows_analysed():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 400) * 1.0
    y = coin(rng, 1.5 * x - 1)
    x[:9] = np.nan
    dataset = table_of({"x": (FLAG, x), "y": (HARM, y)}, sites=np.arange(400) % 8)
    findings = findings_of(dataset)
    page = compose(findings)
    assert "†" not in render(page)
    sections = {each.title: each.blocks for each in survey_pack(page, findings, dataset).sections}
    (table,) = (block for block in sections["Effects"] if isinstance(block, DataTable))
    ratios = np.exp([effects_of(findings)["x"][key] for key in ("estimate", "low", "high")])
    assert table.frame["Adjusted"].tolist() == ["{:.2f} ({:.2f} to {:.2f})".format(*ratios)]
    assert sections["Participants"][1].frame["Analysed"].tolist() == ["391"]
    assert not any(isinstance(block, Figures) for block in sections["Scores by site"])


def test_a_catch_all_answer_is_neither_the_reference_nor_a_priority():
    rng, levels = np.random.default_rng(0), ["Other", "Ladder", "Scaffold"]
    used = rng.choice(3, 1500, p=[0.5, 0.3, 0.2])
    columns = {"access": ({"type": "nominal", "levels": levels}, used)}
    hurt = target(FLAG), coin(rng, 2 * (used == 0) - 2)
    findings = findings_of(table_of(columns | {"injured": hurt}))
    firm = [effect for effect in findings.effects.each if effect.is_firm]
    assert [effect.regressor.split.label for effect in firm] == ["Other, against Ladder"]
    assert not findings.priorities


def test_no_threshold_is_advised_whose_good_side_has_the_worst_plain_figures():
    rng = np.random.default_rng(0)
    x = rng.choice(4, 6000, p=[0.42, 0.5, 0.05, 0.03])
    strain = likert(rng.normal(size=len(x)) + 2 * (x > 1))
    y = coin(rng, -3.4 + 0.6 * (x == 0) + 0.5 * strain)
    assert y[x > 1].mean() > y[x == 0].mean() > y[x == 1].mean()
    assert named(survey({"x": x, "strain": strain}, y)) == ["strain"]


def test_an_answer_that_a_follow_up_question_fixes_is_listed_as_not_estimated():
    rng = np.random.default_rng(0)
    used = rng.integers(3, size=400)
    how = np.where(used == 1, rng.integers(1, 3, size=400), 0)
    columns = {
        "how": (nominal("not asked", "alone", "in pairs"), how),
        "used": (nominal("never", "a hoist", "a trolley"), used),
        "y": (HARM, coin(rng, used - 2.0)),
    }
    page = render(compose(findings_of(table_of(columns))))
    assert "other questions fix the answer: “used”: “" in page


def test_a_contrast_names_the_one_end_of_a_scale_and_not_the_range_beside_it():
    rng = np.random.default_rng(0)
    steps = {"type": "ordinal", "levels": ["top", "high", "low", "bottom"]}
    x = rng.choice(4, 600, p=[0.5, 0.3, 0.1, 0.1])
    y = coin(rng, 3.0 * (x > 0) - 1.5) * rng.integers(1, 4, size=600)
    said = brief(findings_of(table_of({"x": (steps, x), "y": (target(steps), y)})))
    assert "“y” is “top” for" in said
    assert "those who answered “top” than among those who answered anything but “top”" in said
