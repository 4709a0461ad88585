import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import apriori, association_rules
from scipy.stats import binomtest, fisher_exact

from tests.analysis.logs import (
    noise,
    planted_log,
    table_of,
)
from toeboard.demos import observations
from toeboard_analysis.logs.rules import mining, report
from toeboard_analysis.logs.rules.analysis import analyse
from toeboard_analysis.logs.rules.baskets import read_baskets
from toeboard_analysis.logs.rules.cases import cases_of
from toeboard_analysis.logs.rules.lookup import join
from toeboard_analysis.logs.rules.mining import Thresholds
from toeboard_analysis.logs.rules.reliability import Reliability, accuracy
from toeboard_analysis.page import render
from toeboard_core.codebook import parse_codebook
from toeboard_core.errors import DataError
from toeboard_validation.dataset import Dataset
from toeboard_validation.loading import load
from toeboard_validation.selection import Selection


def rules_of(frame, outcomes=(), **thresholds):
    return analyse(cases_of(table_of(frame)), Thresholds(**thresholds), outcomes)


def keyed(analysis):
    return {
        (frozenset(map(str, rule.given)), frozenset(map(str, rule.then))): rule
        for rule in analysis.rules
    }


def find(analysis, given, then):
    return keyed(analysis)[frozenset(given), frozenset(then)]


def demo_cases(ignore=()):
    frame, codebook = observations.demo()
    dataset = Dataset.from_frame(frame, Selection(ignore=ignore).applied(codebook))
    return join(cases_of(dataset, counts=["UB*"]), observations.lookup())


@given(
    seed=st.integers(0, 1000),
    rows=st.integers(20, 200),
    support=st.sampled_from([0.02, 0.05, 0.1]),
    length=st.sampled_from([2, 3, None]),
)
def test_the_rules_are_those_of_mlxtend(seed, rows, support, length):
    frame = noise(rows, 4, seed, "aaabc").replace("c", None)
    itemsets = apriori(pd.get_dummies(frame, prefix_sep="="), support, True, length)
    reference = association_rules(itemsets, min_threshold=0.5 - 1e-9).query("lift > 1.000000001")

    ours = keyed(rules_of(frame, support=support, max_length=length))

    assert set(ours) == set(zip(reference.antecedents, reference.consequents, strict=True))
    for row in reference.itertuples():
        rule = ours[row.antecedents, row.consequents]
        expected = row.support * rows, row.support, row.confidence, row.lift
        assert (rule.count, rule.support, rule.confidence, rule.lift) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("support", "confidence", "rules"), [(0.001, 0.8, 410), (0.006, 0.25, 463)]
)
def test_groceries_gives_the_rule_counts_of_arules(real_data, support, confidence, rules):
    cases = read_baskets(real_data / "reference/groceries.basket.csv")
    thresholds = Thresholds(support, confidence, lift=0, max_length=None, max_then=1)
    assert len(analyse(cases, thresholds).rules) == rules


def test_the_demo_has_the_totals_of_table_3():
    counts = {
        level: count
        for each in demo_cases().fields
        for level, count in zip(each.levels, each.counts, strict=True)
    }
    behaviours = sorted((name for name in counts if name.startswith("UB")), key=counts.get)
    assert sum(counts[name] for name in behaviours) == 2503
    assert behaviours[:-4:-1] == ["UB7", "UB2", "UB8"]
    assert (counts["fall"], counts["hit or cut"]) == (558, 545)
    assert counts["Reg. 12/2015 (electricity)"] == 521


def test_the_rules_that_follow_from_table_3_are_all_true_by_definition():
    analysis = analyse(demo_cases(ignore=["sector", "project", "contract"]), Thresholds())

    assert (analysis.itemsets, len(analysis.rules)) == (34, 31)
    assert sum(rule.confidence == 1 for rule in analysis.rules) == 26
    headline = {
        rule.given[0].level: (round(rule.support, 4), round(rule.lift, 4))
        for rule in analysis.rules
        if len(rule.then) == 2 and rule.given[0].column == "behaviour"
    }
    assert headline == {
        "UB1": (0.0507, 6.6747),
        "UB2": (0.0559, 6.6747),
        "UB7": (0.0619, 6.4344),
        "UB8": (0.0547, 6.4344),
    }
    assert all(rule.by_definition for rule in analysis.rules)
    assert not analysis.leading(5)


@pytest.mark.parametrize(
    ("support", "lift", "printed"),
    [
        (0.067, 5.34, 0.87),
        (0.065, 5.34, 0.86),
        (0.055, 5.34, 0.82),
        (0.069, 6.212, 0.93),
        (0.053, 6.212, 0.86),
    ],
)
def test_accuracy_matches_table_5(support, lift, printed):
    assert accuracy(support, 1, lift) == pytest.approx(printed, abs=0.005)


def test_reliability_matches_the_paper():
    paper = Reliability(174, 232, 91, accuracy=0.665, data_consistency=0.68)
    figures = paper.completeness, paper.result_consistency, paper.consistency
    assert figures == pytest.approx((0.43, 0.52, 0.60), abs=0.005)


def test_halves_agree_on_a_real_pattern_and_not_on_noise():
    real = rules_of(planted_log(4000).drop(columns=["x0", "x1"])).reliability
    chance = rules_of(noise(4000, 8, 0, "ab")).reliability
    assert real.jaccard > 0.8 > 0.5 > chance.jaccard


def test_planted_rules_lead_and_needless_conditions_do_not():
    analysis = rules_of(planted_log())
    leading = [{item.level for item in rule.given + rule.then} for rule in analysis.leading(9)]
    assert {"roof", "fall"} in leading
    assert {"fall", "fatal"} in leading
    assert not any(levels & set("abc") for levels in leading)


def test_a_rule_is_redundant_exactly_when_a_simpler_one_is_as_confident():
    rules = keyed(rules_of(planted_log(), confidence=0, lift=0))
    for (given_, then), rule in rules.items():
        simpler = [rules[frozenset([one]), then] for one in given_ if len(given_) == 2]
        assert rule.redundant == any(each.confidence >= rule.confidence for each in simpler)


def test_the_test_and_interval_match_scipy():
    frame = planted_log(90)
    rule = find(rules_of(frame), ["place=roof"], ["event=fall"])
    dataset = pd.crosstab(frame["place"] == "roof", frame["event"] == "fall")
    wilson = binomtest(rule.count, int(dataset.loc[True].sum())).proportion_ci(method="wilson")
    assert rule.p == pytest.approx(fisher_exact(dataset, alternative="greater").pvalue)
    assert rule.confidence_interval == pytest.approx(tuple(wilson))


def test_the_lift_interval_covers_the_truth():
    truth = 0.85 / (0.85 / 3 + 0.1 * 2 / 3)
    frames = (planted_log(300, seed)[["place", "event"]] for seed in range(150))
    intervals = [find(rules_of(f), ["place=roof"], ["event=fall"]).lift_interval for f in frames]
    assert 0.9 < np.mean([low < truth < high for low, high in intervals]) < 0.99


def test_shuffled_columns_give_no_significant_rule():
    frame, rng = planted_log(), np.random.default_rng(0)
    for _ in range(10):
        analysis = rules_of(frame.apply(rng.permutation))
        assert analysis.rules
        assert not any(rule.significant for rule in analysis.rules)


def test_the_demo_leads_with_what_was_planted():
    leading = analyse(demo_cases(), Thresholds()).leading(5)
    assert {"building", "fall"} in [{i.level for i in rule.given + rule.then} for rule in leading]


def test_a_code_beside_its_label_is_listed_but_never_leads():
    frame = planted_log()
    frame["code"] = frame["event"].map({"fall": 5, "cut": 0, "shock": 7})
    frame["event"] = frame["event"].replace("cut", None)
    analysis = rules_of(frame)

    assert analysis.redundancy.repeats == {"code": "event"}
    assert find(analysis, ["code=5"], ["event=fall"]).by_definition
    assert find(analysis, ["code=5"], ["outcome=fatal"]).repeats_column
    assert all(i.column != "code" for rule in analysis.leading(9) for i in rule.given + rule.then)


@pytest.mark.parametrize(
    ("outcome", "ends"),
    [("Outcome", {"outcome=fatal", "outcome=hurt"}), ("outcome=FATAL", {"outcome=fatal"})],
)
def test_an_outcome_keeps_exactly_the_rules_that_end_in_it(outcome, ends):
    everything = keyed(rules_of(planted_log()))
    expected = {key for key in everything if key[1] <= ends}
    assert set(keyed(rules_of(planted_log(), [outcome]))) == expected


def test_cleaning_says_what_it_removed():
    frame = pd.DataFrame({"site": ["a", "b"] * 10, "n1": [2] * 19 + [90], "n2": [1] * 20})
    cases = cases_of(table_of(frame), counts=["n1", "n2"], z_limit=3)
    assert (cases.cleaning.cases_before, cases.cleaning.removed) == (148, {"n1": 90})
    assert (cases.cleaning.respondents_affected, len(cases.design)) == (1, 58)
    assert "90 of 148 cases (60.8%), from under 5 respondents" in cases.cleaning.summary


def test_one_count_column_gives_the_rules_of_the_rows_it_stands_for():
    frame = planted_log()
    counted = cases_of(table_of(frame.value_counts().reset_index()), counts=["count"])
    ours, expected = keyed(analyse(counted, Thresholds())), keyed(rules_of(frame))
    assert ours == expected


def test_only_the_ticked_options_of_a_multi_select_are_items():
    codebook = parse_codebook(
        'name = "kit"\n[columns.worn]\ntype = "multi"\nlevels = ["hat", "vest"]'
    )
    frame = pd.DataFrame({"worn": ["hat, vest"] * 6 + ["hat"] * 2 + [None] * 4})
    analysis = analyse(cases_of(Dataset.from_frame(frame, codebook)), Thresholds())
    assert {str(rule.then[0]) for rule in analysis.rules} == {"worn=hat", "worn=vest"}


def test_no_frequent_answer_is_an_explained_empty_result():
    analysis = rules_of(noise(100, 3, 0), support=0.9)
    assert analysis.to_json()["rules"] == []
    assert "90 cases" in analysis.why_no_finding()


def test_too_many_rules_are_refused(monkeypatch):
    monkeypatch.setattr(mining, "MOST_RULES", 10)
    with pytest.raises(DataError, match="Raise --support"):
        rules_of(planted_log())


@pytest.mark.parametrize("count", [-1, 1.5])
def test_counts_must_be_counts(count):
    with pytest.raises(DataError, match='"n" must hold counts'):
        cases_of(table_of(pd.DataFrame({"n": [count, 2]})), counts=["n"])


def test_a_join_reports_gaps_and_refuses_contradictions():
    cases = cases_of(table_of(pd.DataFrame({"act": ["a", "b", "b", "c"]})))
    joined = join(cases, pd.DataFrame({"Act": ["A", "b"], "law": ["x", "y"]}))
    assert list(joined.fields[1].codes) == [0, 1, 1, -1]
    assert "lacks" in joined.notes[0]
    with pytest.raises(DataError, match="two different rows"):
        join(cases, pd.DataFrame({"act": ["a", "a"], "law": ["x", "y"]}))


def test_an_answer_that_a_drafted_codebook_pools_is_still_an_item():
    tools = ["ladder"] * 30 + ["saw"] * 25 + ["auger"] * 4 + ["winch"] + ["kim@example.com"] * 5
    frame = pd.DataFrame({"tool": tools, "event": ["fall"] * 30 + ["cut"] * 25 + ["caught"] * 10})
    dataset = load(frame).for_analysis()
    assert "auger" not in dataset.codebook.columns["tool"].levels
    analysis = analyse(cases_of(dataset, spellings=dataset.spellings), Thresholds())
    rule = find(analysis, ["tool=auger"], ["event=caught"])
    assert rule.count == 4
    assert rule not in analysis.shown
    assert "kim@" not in str(analysis.to_json())


def test_a_typed_answer_stays_off_the_page_however_many_cases_it_counts_for():
    frame = planted_log(200)[["place", "event"]].assign(n=1)
    frame.loc[0] = "the shed where I slept", "cut", 150
    dataset = load(frame, kind="log").for_analysis()
    cases = cases_of(dataset, counts=["n"], spellings=dataset.spellings)
    analysis = analyse(cases, Thresholds())
    assert find(analysis, ["place=the shed where I slept"], ["event=cut"]).stands
    assert "slept" not in render(report.build(analysis, ()))
    assert "Only the JSON result has" in analysis.notes[0]


def test_a_look_up_table_brings_no_names_or_contact_details():
    lookup = pd.DataFrame(
        {
            "place": ["roof", "yard", "trench"],
            "Supervisor": ["Okonjo", "Bergkamp", "Tuilagi"],
            "law": ["Reg. 4", "ask kim@example.com", "Reg. 9"],
        }
    ).reindex(range(5))
    lookup.loc[3:, ["place", "law"]] = [["shed", "Reg. 1"], ["gate", "Reg. 2"]]
    cases = join(cases_of(table_of(planted_log())), lookup)
    assert [each.name for each in cases.fields[:3]] == ["place", "law", "x0"]
    assert cases.fields[1].levels == ("Reg. 1", "Reg. 2", "Reg. 4", "Reg. 9")
    assert cases.notes == ['Set aside (names): "Supervisor" of the look-up table.']


@pytest.mark.parametrize("by_outcome", [False, True])
def test_the_page_says_when_a_leading_outcome_shifts_over_time(by_outcome):
    frame = planted_log()
    frame = frame.sort_values("outcome") if by_outcome else frame
    frame["Date"] = pd.date_range("2020-01-01", periods=len(frame)).astype(str)
    cases = cases_of(load(frame, kind="log").for_analysis())
    page = render(report.build(analyse(cases, Thresholds(), ["outcome"]), ()))
    assert ("shifts sharply over time" in page) == by_outcome
