import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.surveys import FLAG, NUMBER, findings_of, from_cells, nominal, table_of, target
from tests.samples import with_design
from toeboard_analysis.page import Outputs
from toeboard_analysis.suppression import POOL, is_telling, withheld, withheld_answers
from toeboard_analysis.survey.bands import band
from toeboard_analysis.survey.sections import compose
from toeboard_analysis.survey.sections.summary import in_brief
from toeboard_core.codebook import Variable

sizes = st.lists(st.integers(0, 12), min_size=1, max_size=9).filter(sum)


def everything_written(findings, folder):
    outputs = Outputs(folder / "page.html", folder / "tables.xlsx", folder / "figures")
    outputs.write(compose(findings))
    texts = [path.read_text(encoding="utf-8") for path in [outputs.page, *folder.rglob("*.svg")]]
    sheets = pd.read_excel(outputs.workbook, sheet_name=None, engine="openpyxl")
    return "\n".join([*texts, *(sheet.to_csv() for sheet in sheets.values())])


@given(sizes)
def test_what_is_hidden_never_adds_up_to_a_small_group(counts):
    counts = np.array(counts)
    hidden = withheld(counts)
    assert not ((counts[~hidden] > 0) & (counts[~hidden] < 5)).any()
    assert counts[hidden].sum() in (0, counts.sum()) or counts[hidden].sum() >= 5


@given(sizes, st.sampled_from(["ordinal", "nominal", "numeric"]))
def test_bands_hold_every_answer_and_no_small_group(counts, kind):
    levels = tuple(range(len(counts))) if kind != "numeric" else ()
    variable = Variable("x", kind, "feature", "x", ("x",), levels, tuple(map(str, levels)))
    bands = band(variable, np.repeat(np.arange(len(counts), dtype=float), counts))
    assert bands.sizes.sum() == sum(counts)
    assert np.bincount(bands.factor.codes).tolist() == bands.sizes.tolist()
    assert bands.can_be_shown or sum(count >= 5 for count in counts) < 2


@given(sizes, st.integers(0, 99))
def test_the_groups_shown_add_up_to_everyone_whoever_did_not_answer(counts, seed):
    rng = np.random.default_rng(seed)
    sites = pd.Categorical.from_codes(np.repeat(np.arange(len(counts)) - 1, counts), range(9))
    values = np.where(rng.random(len(sites)) < 0.3, np.nan, rng.normal(size=len(sites)))
    breakdowns = findings_of(table_of({"y": (target(NUMBER), values)}, sites=sites)).breakdowns
    for breakdown in (each for each in breakdowns if each.groups):
        assert min(score.rows for score in breakdown.groups) >= 5
        assert sum(score.rows for score in breakdown.groups) == breakdown.everyone.rows


def test_a_small_site_is_in_no_output_and_is_pooled_with_the_next(tmp_path):
    rng = np.random.default_rng(0)
    sites = np.repeat(["Harbour", "Viaduct", "Depot", "Kiosk"], [60, 50, 20, 3])
    strain = np.where(sites == "Kiosk", 987.654, rng.normal(3, 1, 133))
    trade = np.repeat([0, 1, 2, 3], [2, 31, 50, 50])
    columns = {
        "trade": (nominal("steeplejack", "glazier", "mason", "roofer"), trade),
        "strain": (target(NUMBER), strain),
    }
    findings = findings_of(table_of(columns, sites=sites))
    shown = {score.group: score.rows for score in findings.breakdowns[0].groups}
    assert shown == {"Harbour": 60, "Viaduct": 50, POOL: 23}
    written = everything_written(findings, tmp_path)
    assert "Harbour" in written
    assert "roofer" in written
    assert not [word for word in ("Kiosk", "Depot", "steeplejack", "987.6") if word in written]


@pytest.mark.parametrize("cells", [[3, 0, 40, 60], [2, 50, 1, 50]], ids=["answer", "outcome"])
def test_a_comparison_with_a_small_side_is_in_the_json_alone(cells):
    findings = findings_of(table_of(from_cells(cells)))
    assert findings.to_json()["drivers"][0]["withheld"]
    tables = {table.title: table.frame for table in compose(findings).tables}
    assert "Drivers" not in tables
    counts = pd.concat(frame for title, frame in tables.items() if title.startswith("Answers"))
    assert counts["Responses"].isna().sum() == 1
    assert counts["Responses"].between(5, 98).sum() == 2


def test_a_region_less_its_large_site_does_not_give_the_small_one_away():
    sites = np.repeat(["A", "tiny", "B", "C"], [60, 3, 50, 20])
    hurt = np.random.default_rng(1).integers(0, 2, 133)
    columns = {
        "north": (FLAG, np.isin(sites, ["A", "tiny"])),
        "urban": (FLAG, sites == "B"),
        "hurt": (target(FLAG), hurt),
    }
    north, urban = findings_of(table_of(columns, sites=sites)).drivers
    assert north.withheld
    assert not urban.withheld


@given(st.lists(st.lists(st.sampled_from([0.0, 1.0]), max_size=8), min_size=1, max_size=6))
def test_neither_a_group_shown_nor_the_rest_together_gives_its_answers_away(answers):
    groups = [np.array(each) for each in answers]
    everyone, hidden = np.concatenate(groups), withheld_answers(groups)
    rest = everyone[hidden.repeat([len(each) for each in groups])]
    for told in [rest, *(each for each, hide in zip(groups, hidden, strict=True) if not hide)]:
        assert not is_telling(told, everyone)
        assert len(told) in (0, len(everyone)) or len(told) >= 5


def test_a_crew_who_all_answered_alike_is_shown_neither_by_site_nor_by_trade():
    sites = np.repeat(["Harbour", "Viaduct", "Depot", "Kiosk"], [60, 50, 20, 7])
    hurt = np.where(sites == "Kiosk", 1, np.arange(137) % 3 == 0)
    columns = {"roofer": (FLAG, sites == "Kiosk"), "hurt": (target(FLAG), hurt)}
    findings = findings_of(table_of(columns, sites=sites))
    shown = {score.group: score.rows for score in findings.breakdowns[0].groups}
    assert shown == {"Harbour": 60, "Viaduct": 50, POOL: 27}
    assert findings_of(table_of(columns)).drivers[0].withheld


def test_a_crew_with_no_case_of_a_rare_outcome_is_still_shown():
    sites = np.repeat(["Harbour", "Viaduct", "Kiosk"], [100, 100, 7])
    columns = {"hurt": (target(FLAG), np.arange(207) % 20 == 10)}
    assert len(findings_of(table_of(columns, sites=sites)).breakdowns[0].groups) == 3


def test_the_few_who_were_hurt_do_not_have_their_one_answer_shown():
    findings = findings_of(table_of(from_cells([12, 60, 0, 140])))
    assert findings.effects.each[0].is_firm
    assert findings.effects.each[0].withheld
    assert findings.drivers[0].withheld
    assert not findings.profiles
    assert "where “x” is 1. The figures are left out" in "".join(in_brief(findings))


def test_three_people_who_answered_twice_are_still_a_small_group():
    sites = np.tile(np.repeat(["Harbour", "Viaduct", "Depot", "Kiosk"], [60, 50, 20, 3]), 2)
    strain = np.random.default_rng(3).normal(size=266)
    columns = {"roofer": (FLAG, sites == "Kiosk"), "strain": (target(NUMBER), strain)}
    people = np.arange(266) % 133
    by_site = findings_of(with_design(table_of(columns, sites=sites), people=people))
    assert [score.group for score in by_site.breakdowns[0].groups] == ["Harbour", "Viaduct", POOL]
    assert findings_of(with_design(table_of(columns), people=people)).drivers[0].withheld
