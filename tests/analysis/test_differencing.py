"""A reader who knows who is in every group tries to work out a few people's answers."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.surveys import FLAG, LIKERT, NUMBER, findings_of, nominal, table_of, target
from toeboard_analysis.suppression import differencing_pair
from toeboard_analysis.survey.sections import compose, drivers
from toeboard_stats.factor import factor_from

PEOPLE = 48
PLACE = np.arange(PEOPLE)


def isolates_a_few(sets):
    """Whether any chain of these sums leaves one to four people, each added or taken away.

    Such people's marks cancel, if the marks are random but for adding up to 0 over every set.
    """
    sets = np.array(sets, dtype=float)
    noise = np.random.default_rng(0).normal(size=sets.shape[1])
    marks = np.append(noise - sets.T @ np.linalg.lstsq(sets.T, noise)[0], 0)
    first, second = np.triu_indices(len(marks), 1)
    differences = (marks[first] - marks[second])[second < len(noise)]
    pairs = np.abs([0, *(marks[first] + marks[second]), *differences])
    return np.diff(np.sort(pairs)).min() < 1e-12


def people_behind(rows, mean):
    """Person n answered 2 to the n, so a published average spells out whose answers it holds."""
    total = round(rows * mean)
    people = np.array([total >> n & 1 for n in range(PEOPLE)], dtype=bool)
    assert people.sum() == rows
    return people


def published(findings):
    (breakdown,) = findings.breakdowns
    scores = breakdown.everyone, *breakdown.groups
    return [people_behind(score.rows, score.estimate.value) for score in scores]


def pages(columns, *breakdowns, sites=None):
    table = table_of(columns | {"strain": (target(NUMBER), 2.0**PLACE)}, sites=sites)
    return [findings_of(table, by) for by in breakdowns or [None]]


def test_the_page_and_the_json_use_every_row_that_answered_both():
    (findings,) = pages({"x": (nominal(*"abc"), np.where(PLACE < 6, np.nan, PLACE % 3))})
    (lines,) = drivers.section(findings).blocks[-1].blocks
    (line,), (row,) = lines.frame.to_dict("records"), findings.to_json()["drivers"]
    assert line["Rows"] == sum(row["rows"]) == PEOPLE - 6
    on_page = [line[name] for name in ("Odds ratio", "Low", "Chi-square", "Plain p")]
    assert on_page == [row[key] for key in ("odds_ratio", "low", "chi2", "p")]


def test_the_total_less_a_comparison_does_not_give_the_two_who_gave_no_trade():
    (findings,) = pages({"x": (nominal(*"ab"), np.where(PLACE < 2, np.nan, PLACE % 2))})
    tables = {table.title: table.frame for table in compose(findings).tables}
    assert "Drivers" not in tables
    assert tables["Adjusted effects"]["Alone"].isna().all()
    assert sum(findings.to_json()["drivers"][0]["rows"]) == PEOPLE - 2


def test_a_trade_less_its_crew_does_not_give_the_two_who_differ():
    columns = {"trade": (nominal(*"ab"), PLACE < 20), "crew": (nominal(*"uv"), PLACE < 22)}
    (findings,) = pages(columns)
    assert [driver.withheld for driver in findings.drivers] == [False, True]
    assert [effect.unadjusted_withheld for effect in findings.effects.each][1]


def test_the_outcome_by_answer_counts_the_two_who_skipped_with_the_commonest():
    rating = np.where(PLACE < 2, np.nan, np.digitize(PLACE, [24, 36]))
    columns = {"x": (LIKERT, rating), "strain": (target(NUMBER), PLACE + 15.0 * (PLACE % 3) + 1)}
    ((breakdown,),) = (each.values() for each in findings_of(table_of(columns)).profiles.values())
    shown = {score.group: score.rows for score in breakdown.groups}
    assert shown == {"0 or no answer": 24, "1": 12, "2": 12}


def test_two_who_gave_no_trade_are_pooled_with_the_smallest_trade():
    trade = np.repeat([np.nan, 0, 1, 2], [2, 10, 16, 20])
    (findings,) = pages({"trade": (nominal(*"abc"), trade)}, "trade")
    assert [score.rows for score in findings.breakdowns[0].groups] == [16, 20, 12]
    assert not isolates_a_few(published(findings))


def test_two_breakdowns_of_one_file_give_nothing_away_between_them():
    trade, crew = PLACE // 8, np.digitize(PLACE, [9, 16, 24, 32, 40])
    columns = {"trade": (nominal(*"abcdef"), trade), "crew": (nominal(*"uvwxyz"), crew)}
    by_trade, by_crew = pages(columns, "trade", "crew")
    assert isolates_a_few([trade == 0, crew == 0])
    assert len(by_trade.breakdowns[0].groups) == len(by_crew.breakdowns[0].groups) == 5
    assert not isolates_a_few(published(by_trade) + published(by_crew))


@pytest.mark.parametrize("seed", range(20))
def test_no_two_pages_of_a_firm_whose_groups_nearly_nest_give_anyone_away(seed):
    rng = np.random.default_rng(seed)
    sites = np.sort(rng.choice(6, PEOPLE, p=rng.dirichlet([2] * 6)))

    def nearly_by_site(levels):
        answers = rng.integers(0, levels, 6)[sites].astype(float)
        answers[rng.choice(PEOPLE, rng.integers(0, 8))] = rng.integers(0, levels)
        answers[rng.choice(PEOPLE, rng.integers(0, 3))] = np.nan
        return answers

    columns = {f"flag{n}": (FLAG, nearly_by_site(2)) for n in range(2)}
    columns |= {name: (nominal(*"abc"), nearly_by_site(3)) for name in ("trade", "shift")}
    found = pages(columns, None, "trade", "shift", sites=sites)
    for first, second in combinations(found, 2):
        assert not isolates_a_few(published(first) + published(second))


@given(st.integers(0, 10**6))
def test_the_differencing_check_agrees_with_linear_algebra(seed):
    rng, sites = np.random.default_rng(seed), PLACE % 4
    crews = rng.permutation([0, 1, 2, rng.integers(3)])[sites]
    moved = rng.choice(PEOPLE, rng.integers(0, 8))
    crews[moved] = rng.integers(0, 3, len(moved))
    sets = [each == level for each in (sites, crews) for level in np.unique(each)]
    factors = [factor_from("", pd.Categorical(each)) for each in (sites, crews)]
    assert (differencing_pair(*factors) is not None) == isolates_a_few(sets)
