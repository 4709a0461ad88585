"""Which rules lead, on a simulated export that mixes safety notices with quality snags."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from tests.analysis.logs import noise, planted_log, site_log, table_of
from tests.samples import with_design
from toeboard_analysis.logs.restatement import phi
from toeboard_analysis.logs.rules import report
from toeboard_analysis.logs.rules.analysis import analyse
from toeboard_analysis.logs.rules.cases import cases_of
from toeboard_analysis.logs.rules.fisher import fisher_p
from toeboard_analysis.logs.rules.mining import Thresholds
from toeboard_analysis.page import render
from toeboard_validation.loading import load


@pytest.fixture(scope="module")
def export():
    """Roofers get more warnings and more edge hazards. Tilers only get more snags."""
    rng, rows = np.random.default_rng(0), 3000
    firms = ["Roofers", "Scaffolders", "Tilers", "Joiners", "Glaziers", "Masons"]
    firm = rng.choice(firms, rows, p=[0.04, 0.06, 0.1, 0.3, 0.25, 0.25])
    is_safety = rng.random(rows) < np.where(firm == "Tilers", 0.1, 0.8)
    is_warning = is_safety & (rng.random(rows) < np.where(firm == "Roofers", 0.9, 0.5))
    snag = rng.choice(["Snag", "Defect"], rows)
    cause = rng.choice(["Edge", "Access", "Dust", "Noise", "Storage", "Scaffold tags"], rows)
    cause[(firm == "Roofers") & (rng.random(rows) < 0.35)] = "Edge"
    cause[(firm == "Scaffolders") & (rng.random(rows) < 0.8)] = "Scaffold tags"
    kind = np.where(is_safety, np.where(is_warning, "Warning", "Praise"), snag)
    return pd.DataFrame(
        {
            "Contractor": firm,
            "Type": kind,
            "Cause": np.where(is_safety, cause, None),
            "Stream": np.where(is_safety, "Safety", "Quality"),
            "Finish": np.where(is_safety, None, rng.choice(["Paint", "Grout"], rows)),
            "Progress": np.where(kind == "Praise", "Noted", rng.choice(["Open", "Closed"], rows)),
            "Photos": np.where(rng.random(rows) < np.where(is_warning, 0.9, 0.2), "yes", "no"),
            "Lapse": np.where(is_warning, rng.choice(["Slip", "Shortcut"], rows), None),
        }
    )


def found(frame, *outcomes):
    return analyse(cases_of(table_of(frame)), Thresholds(), outcomes, may_lower=True)


def pairs(analysis):
    return {tuple(i.level for i in f.rule.given + f.rule.then): f for f in analysis.findings}


def test_who_leads_to_what_and_neither_bookkeeping_nor_a_restatement_does(export):
    assert set(pairs(found(export))) == {("Roofers", "Warning"), ("Roofers", "Edge")}


def test_a_finding_is_counted_among_records_of_its_own_form(export):
    finding = pairs(found(export))["Roofers", "Warning"]
    warned = export.query("Stream == 'Safety'").assign(yes=lambda rows: rows["Type"] == "Warning")
    roofers = warned.query("Contractor == 'Roofers'")["yes"]
    assert (finding.count, finding.cases) == (roofers.sum(), len(roofers))
    assert finding.usual == pytest.approx(warned["yes"].mean())


def test_thresholds_are_lowered_only_where_the_usual_ones_find_little(export):
    assert not analyse(cases_of(table_of(export)), Thresholds(), ["Cause"]).findings
    lowered = found(export, "Cause")
    assert ("Roofers", "Edge") in pairs(lowered)
    assert "0.005 and 0.2 were used" in lowered.notes[0]
    rich = pd.concat([planted_log(seed=n).add_suffix(str(n)) for n in (0, 5)], axis=1)
    assert found(rich).thresholds == Thresholds()


def test_a_workflow_column_can_be_asked_for(export):
    assert ("Warning", "yes") in pairs(found(export, "Photos"))


def test_lowering_the_thresholds_finds_nothing_in_noise():
    assert sum(bool(found(noise(800, 5, seed, "abcdefgh")).findings) for seed in range(20)) <= 1


def test_two_answers_on_the_same_records_are_no_finding():
    frame = planted_log()
    frame["filed"] = np.where(frame["event"] == "fall", "tumble", frame["x0"])
    assert not any({"fall", "tumble"} <= set(levels) for levels in pairs(found(frame)))


@given(st.lists(st.tuples(st.booleans(), st.booleans())))
def test_phi_is_the_correlation(answers):
    first, second = np.array([*answers, (True, False), (False, True)]).T
    ours = phi((first & second).sum(), first.sum(), second.sum(), len(first))
    assert ours == pytest.approx(np.corrcoef(first, second)[0, 1], abs=1e-9)


def test_groups_are_counted_as_named_and_a_merger_is_said():
    dataset = site_log(8, 0)
    merged = with_design(dataset, clusters=np.maximum(dataset.design.clusters, 1))
    merged = replace(merged, design=replace(merged.design, groups=dataset.design.groups))
    page = render(report.build(analyse(cases_of(merged), Thresholds()), ()))
    assert "800 records in 8 groups" in page
    assert "count the 8 groups as 7" in page


def test_the_real_observations_lead_with_the_packages_that_stand_out(real_data):
    dataset = load(real_data / "logs/site-observations.csv", kind="log").for_analysis()
    cases = cases_of(dataset, spellings=dataset.spellings)
    assert '"JPC - Safey - Access" and "JPC - Safety - Access"' in cases.notes[0]
    leading = analyse(cases, Thresholds(), may_lower=True).findings[:6]
    counts = {(f.rule.given[0].level, f.count, f.cases) for f in leading}
    assert {("Scaffolding", 183, 211), ("Demolition", 67, 100)} <= counts
    assert {f.rule.then[0].column for f in leading} <= {"Type", "Cause", "Priority"}


@pytest.fixture(scope="module")
def measured():
    """Falls from over 6 m cost days. The class of height is only the height again."""
    rng, rows = np.random.default_rng(0), 600
    height = rng.uniform(0, 10, rows).round(2)
    is_lost = rng.random(rows) < np.where(height > 6, 0.6, 0.1)
    return noise(rows, 1, 1).assign(
        **{
            "Height": height,
            "Reach": np.where(height > 4.7, "tall", "short"),
            "Days lost": is_lost * rng.integers(1, 90, rows),
            "Agent code": rng.integers(40, size=rows),
        }
    )


def test_a_measurement_is_banded_and_its_own_classes_are_no_finding(measured):
    found = analyse(cases_of(table_of(measured)), Thresholds(0.02, 0.2))
    fields = {each.name: each for each in found.cases.fields}
    assert fields["Height"].counts == pytest.approx([120] * 5, abs=2)
    assert len(fields["Agent code"].levels) == 40
    pairs = [{i.column for i in each.rule.given + each.rule.then} for each in found.findings]
    assert {"Height", "Days lost"} in pairs
    assert {"Height", "Reach"} not in pairs
    days = fields["Days lost"]
    serious = [days.levels.index(item.level) for item in found.cases.graded_serious]
    assert (np.isin(days.codes, serious) == (measured["Days lost"] > 0)).all()


def test_an_outcome_may_name_one_number_or_one_band(measured):
    cases = cases_of(table_of(measured))
    for outcome in ("Days lost=0", "Days lost=under 1"):
        rules = analyse(cases, Thresholds(), [outcome]).rules
        assert {str(rule.then[0]) for rule in rules} == {outcome}


@given(st.lists(st.integers(0, 6) | st.integers(0, 20_000), min_size=4, max_size=4))
def test_fishers_p_is_scipys(cells):
    a, b, c, d = cells
    margins = np.array([[a], [a + b], [a + c], [sum(cells)]], dtype=float)
    expected = fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert fisher_p(*margins) == pytest.approx([expected], rel=1e-7, abs=1e-290)


def test_a_rule_about_one_injury_is_headlined_with_the_worse_records_too():
    falls = [(1, 0)] * 80 + [(2, 0)] * 6 + [(0, 1)] * 5 + [(None, 1)] + [(0, 0)] * 8
    others = [(1, 0)] * 30 + [(0, 0)] * 70
    frame = pd.DataFrame(falls + others * 2, columns=["Injured", "Fatalities"])
    frame["Event"] = np.repeat(["Fall", "Cut", "Burn"], 100)
    analysis = found(frame)
    finding = pairs(analysis)["Fall", "1"]
    assert (finding.count, finding.leading.count, finding.serious.deaths) == (80, 92, 6)
    page = render(report.build(analysis, ()))
    assert "Injured is 1 or more or someone died in 92%" in page
    assert "6 records involved a death" in page
    assert pairs(found(frame, "Injured=1"))["Fall", "1"].leading.count == 80


@pytest.mark.parametrize("on_roofs", [0.5, 0.8])
def test_a_finding_is_judged_among_the_records_that_give_all_its_columns(on_roofs):
    """The job is mostly recorded after a fall, which makes every job look like a cause of falls."""
    rng, rows = np.random.default_rng(0), 3000
    job = rng.choice(["Roof", "Road", "Shop", None], rows, p=[0.1, 0.1, 0.1, 0.7])
    fell = rng.random(rows) < np.select([job == "Roof", pd.notna(job)], [on_roofs, 0.5], 0.1)
    event = np.where(fell, "Fall", rng.choice(["Cut", "Burn"], rows))
    analysis = found(pd.DataFrame({"Job": job, "Event": event}), "Event=Fall")
    assert sum(rule.significant for rule in analysis.rules) == 3
    usual = {levels: each.usual for levels, each in pairs(analysis).items()}
    assert usual == ({("Roof", "Fall"): fell[pd.notna(job)].mean()} if on_roofs > 0.5 else {})
    assert ("that give “Job”" in render(report.build(analysis, ()))) == bool(usual)
