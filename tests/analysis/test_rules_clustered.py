"""Rules among records that share a site or a person."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.logs import (
    at_sites,
    echoed_log,
    noise,
    planted_log,
    site_log,
    table_of,
    unnamed_sites,
)
from tests.analysis.test_rules import find, keyed
from tests.samples import with_design
from toeboard_analysis.logs.rules import report
from toeboard_analysis.logs.rules.analysis import analyse
from toeboard_analysis.logs.rules.cases import cases_of
from toeboard_analysis.logs.rules.mining import Thresholds
from toeboard_analysis.page import render
from toeboard_validation.loading import load


def test_a_respondent_with_many_cases_is_still_one_witness():
    alarms = fooled = 0
    for seed in range(40):
        frame = noise(49, 3, seed, "ab")
        frame[["n1", "n2"]] = np.random.default_rng(seed).poisson(25, (49, 2))
        cases = cases_of(table_of(frame), counts=["n*"])
        alarms += any(rule.significant for rule in analyse(cases, Thresholds()).rules)
        naive = analyse(
            replace(cases, design=replace(cases.design, clusters=np.arange(len(cases.design)))),
            Thresholds(),
        )
        fooled += any(rule.significant for rule in naive.rules)
    assert alarms <= 4
    assert fooled > 30


def site_rules(dataset, **thresholds):
    return analyse(cases_of(dataset), Thresholds(confidence=0, max_length=2, **thresholds))


@pytest.mark.parametrize(
    ("sites", "design"), [(2, {}), (6, {"records_each": 16}), (4, {"blank": 0.2}), (30, {})]
)
def test_a_site_effect_makes_no_rule_and_a_rule_within_sites_is_found(sites, design):
    alarms = fooled = found = 0
    for seed in range(25):
        cases = cases_of(unnamed_sites(site_log(sites, seed, **design)))
        naive = replace(cases, design=replace(cases.design, clusters=np.arange(len(cases.design))))
        ours, theirs = (analyse(each, Thresholds(max_length=2)).rules for each in (cases, naive))
        alarms += any(rule.significant for rule in ours)
        fooled += any(rule.significant for rule in theirs)
        real = keyed(site_rules(site_log(sites, seed, effect=2, **design), lift=0))
        rule = real.get((frozenset(["night=yes"]), frozenset(["hurt=yes"])))
        found += bool(rule and rule.significant and rule.can_be_stored)
    assert alarms <= 1
    assert fooled >= 12
    assert found >= 21


def test_a_persons_repeats_inside_a_site_make_no_rule():
    analyses = [site_rules(echoed_log(seed)) for seed in range(20)]
    assert sum(any(rule.significant for rule in each.rules) for each in analyses) <= 2


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(1, 9)), min_size=1, max_size=90))
def test_sites_and_people_change_no_count_and_never_make_a_rule_surer(people):
    sites, cases = np.array(people).T
    person = np.arange(len(people)).repeat(cases)
    dataset = table_of(noise(len(person), 3, 0, "ab"))
    plain = keyed(analyse(cases_of(dataset), Thresholds()))
    cases = cases_of(unnamed_sites(at_sites(dataset, sites[person], person)))
    ours = keyed(analyse(cases, Thresholds()))
    assert ours.keys() == plain.keys()
    for key, rule in ours.items():
        assert rule.count == plain[key].count >= rule.people
        assert plain[key].p <= rule.p <= 1
        assert rule.lift_interval[0] <= plain[key].lift_interval[0] + 1e-9
        assert rule.confidence_interval[0] <= plain[key].confidence_interval[0] + 1e-9


def test_intervals_from_a_few_sites_cover_what_holds_over_all_sites():
    analyses = (site_rules(site_log(5, seed), lift=0, support=0.001) for seed in range(60))
    rules = [find(each, ["wet=yes"], ["night=yes"]) for each in analyses]
    assert sum(low < 0.5 < high for low, high in (r.confidence_interval for r in rules)) >= 52
    assert sum(low < 1 < high for low, high in (r.lift_interval for r in rules)) >= 54


def test_without_a_codebook_the_worst_site_is_a_finding_and_what_marks_it_is_not():
    rng, site = np.random.default_rng(0), np.arange(900) % 3
    hurt, wet = rng.random((2, 900)) < np.where(site == 0, 0.8, 0.2)
    frame = pd.DataFrame({"Site": np.array(list("ABC"))[site], "hurt": hurt, "wet": wet})
    analysis = site_rules(load(frame.replace({True: "yes", False: "no"})).for_analysis())
    assert find(analysis, ["Site=A"], ["hurt=yes"]) in analysis.leading(9)
    assert not find(analysis, ["wet=yes"], ["hurt=yes"]).significant


def test_what_holds_on_every_site_leads_before_how_sites_differ():
    dataset = site_log(4, 1, effect=1.5)
    assert not site_rules(dataset).leading(1)[0].names_site


def test_crews_named_after_people_are_allowed_for_but_not_named():
    frame = planted_log()
    frame["Crew"] = frame["place"].map({"roof": "Dave Smith", "yard": "Ana Silva", "trench": "Li"})
    cases = cases_of(load(frame).for_analysis())
    assert len(set(cases.design.clusters)) == 3
    crew = cases.fields[-1]
    assert [crew.levels[code] for code in crew.codes] == frame["Crew"].tolist()
    assert list(crew.labels) == sorted(set(crew.labels))
    assert all(label.endswith("(name hidden)") for label in crew.labels)


def test_one_workers_many_records_are_not_many_people():
    frame = noise(400, 2, 0)
    frame.loc[:5, ["x0", "x1"]] = "crutch", "sling"
    people = np.maximum(np.arange(400), 5)
    dataset = with_design(table_of(frame), clusters=people, people=people)
    analysis = analyse(cases_of(dataset), Thresholds(support=0.01))
    assert find(analysis, ["x0=crutch"], ["x1=sling"]).count == 6
    assert "crutch" not in render(report.build(analysis, ()))
