"""A reader who knows who is in every group tries to work out a few people's answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.surveys import FLAG, NUMBER, findings_of, nominal, table_of, target
from toeboard_analysis.survey.ledger import Ledger
from toeboard_analysis.survey.sections import drivers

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
    averages = [(score.rows, score.estimate.value) for score in scores]
    for driver in findings.shown:
        averages += zip(driver.shown.rows, driver.shown.means, strict=True)
    return [people_behind(*average) for average in averages]


def pages(columns, *breakdowns, sites=None):
    table = table_of(columns | {"strain": (target(NUMBER), 2.0**PLACE)}, sites=sites)
    return [findings_of(table, by) for by in breakdowns or [None]]


def test_a_chain_of_three_subtractions_is_broken():
    a, b, c = PLACE % 4 == 0, PLACE % 4 == 1, PLACE % 8 == 2
    sides = {"a": a, "b": b, "c": c, "all three": a | b | c | (PLACE == 3)}
    assert isolates_a_few(list(sides.values()))
    (findings,) = pages({name: (FLAG, side) for name, side in sides.items()})
    assert len(findings.shown) == 3
    assert not isolates_a_few(published(findings))


def test_a_question_that_two_people_skipped_is_shown_without_giving_them_away():
    (findings,) = pages({"x": (FLAG, np.where(PLACE < 2, np.nan, PLACE % 2))})
    (lines,) = drivers.section(findings).blocks[-1].blocks
    assert lines.frame["Rows"].tolist() == [PEOPLE - 7]
    assert lines.frame["Comparison"][0].endswith("‡")
    assert sum(findings.to_json()["drivers"][0]["rows"]) == PEOPLE - 2
    assert not isolates_a_few(published(findings))


def test_the_other_answers_of_one_who_skipped_the_target_cannot_be_read_off():
    hurt = np.where(PLACE == 0, np.nan, PLACE % 3 == 0)
    columns = {"x": (FLAG, PLACE % 2), "hurt": (target(FLAG), hurt)}
    (driver,) = findings_of(table_of(columns)).shown
    assert PEOPLE - sum(driver.shown.rows) >= 5


def test_two_outcomes_that_differ_by_a_few_people_do_not_give_their_other_answers():
    columns = {"hurt": (target(FLAG), PLACE < 22), "off work": (target(FLAG), PLACE < 20)}
    findings = findings_of(table_of(columns | {"trust": (FLAG, PLACE % 3 == 0)}))
    assert (len(findings.drivers), len(findings.shown)) == (2, 1)


def test_two_breakdowns_of_one_file_give_nothing_away_between_them():
    trade, crew = PLACE // 8, np.digitize(PLACE, [9, 16, 24, 32, 40])
    columns = {"trade": (nominal(*"abcdef"), trade), "crew": (nominal(*"uvwxyz"), crew)}
    by_trade, by_crew = pages(columns, "trade", "crew")
    assert len(by_trade.breakdowns[0].groups) == 6
    assert len(by_crew.breakdowns[0].groups) == 5
    assert not isolates_a_few(published(by_trade) + published(by_crew))


@pytest.mark.parametrize("seed", range(20))
def test_no_page_of_a_firm_whose_groups_nearly_nest_gives_anyone_away(seed):
    rng = np.random.default_rng(seed)
    sites = np.sort(rng.choice(6, PEOPLE, p=rng.dirichlet([2] * 6)))

    def nearly_by_site(levels):
        answers = rng.integers(0, levels, 6)[sites].astype(float)
        answers[rng.choice(PEOPLE, rng.integers(0, 8))] = rng.integers(0, levels)
        answers[rng.choice(PEOPLE, rng.integers(0, 3))] = np.nan
        return answers

    columns = {f"flag{n}": (FLAG, nearly_by_site(2)) for n in range(6)}
    columns |= {name: (nominal(*"abc"), nearly_by_site(3)) for name in ("trade", "shift")}
    found = pages(columns, None, "trade", "shift", sites=sites)
    assert not isolates_a_few([people for findings in found for people in published(findings)])


@given(st.integers(0, 10**6), st.sampled_from([1, 4]))
def test_the_ledger_refuses_just_the_sets_that_isolate_a_few(seed, count):
    rng, sites = np.random.default_rng(seed), PLACE % count
    ledger = Ledger(PLACE >= 0, sites if count > 1 else None)
    sets = [sites == site for site in range(count)]
    for _ in range(10):
        rows = sets[rng.integers(len(sets))] if rng.random() < 0.7 else rng.random(PEOPLE) < 0.4
        rows = rows ^ np.isin(PLACE, rng.choice(PEOPLE, rng.integers(0, 8)))
        is_safe = not isolates_a_few([*sets, rows])
        assert ledger.admit(rows) == is_safe
        sets += [rows] * is_safe
