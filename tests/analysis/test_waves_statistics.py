import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from toeboard_analysis.waves.comparison import compare_waves
from toeboard_analysis.waves.shift import shift
from toeboard_core.codebook import Codebook
from toeboard_validation.table import Table

QUESTIONS = [f"q{number}" for number in range(10)]
LIKERT = {"type": "ordinal", "levels": [1, 2, 3, 4, 5]}


def plain(old, new):
    old, new = np.array(old, float), np.array(new, float)
    return shift(old, new, np.zeros(len(old), int), np.zeros(len(new), int))


def table(frame, sites=None, scales=None, **columns):
    document = {"name": "waves", "columns": dict.fromkeys(frame, LIKERT) | columns}
    parsed = Table.from_frame(frame, Codebook.from_document(document | {"scales": scales or {}}))
    if sites is None:
        return parsed
    groups = pd.Categorical(sites)
    return Table(parsed.codebook, parsed.values, groups.codes.astype(np.intp), groups)


def answers(rng, rows, centre=3.0):
    noise = rng.normal(size=(rows, len(QUESTIONS)))
    return pd.DataFrame((noise + centre).round().clip(1, 5).astype(int), columns=QUESTIONS)


def test_it_is_the_mantel_haenszel_test_for_a_yes_no_question_within_sites():
    counts = np.array([[[300, 500], [340, 460]], [[900, 300], [620, 180]]])
    old, new = (np.repeat([1.0, 0, 1, 0], counts[:, wave].ravel()) for wave in (0, 1))
    sites = (np.repeat([0, 1], counts[:, wave].sum(axis=1)) for wave in (0, 1))
    reference = StratifiedTable(list(counts)).test_null_odds(correction=False).pvalue
    assert shift(old, new, *sites).p == pytest.approx(reference, rel=0.02)


def test_a_small_change_has_welchs_interval_and_cohens_effect():
    rng = np.random.default_rng(0)
    old, new = rng.normal(0, 1, 900), rng.normal(0.2, 2, 300)
    moved = plain(old, new)
    welch = stats.ttest_ind(new, old, equal_var=False).confidence_interval()
    assert (moved.low, moved.high) == pytest.approx(welch, abs=0.002)
    spread = np.sqrt((899 * old.var(ddof=1) + 299 * new.var(ddof=1)) / 1198)
    assert moved.effect == pytest.approx((new.mean() - old.mean()) / spread)


def test_two_cases_at_a_small_site_are_judged_as_fishers_test_would():
    exact = stats.fisher_exact([[0, 60], [3, 5]]).pvalue
    assert plain([0] * 60, [1] * 3 + [0] * 5).p >= 0.7 * exact


@given(*[st.lists(st.integers(1, 5), min_size=2, max_size=20)] * 2)
def test_swapping_the_waves_turns_the_change_round(old, new):
    forward, back = plain(old, new), plain(new, old)
    assert (forward.low, forward.effect) == pytest.approx((-back.high, -back.effect))
    assert forward.low <= forward.change <= forward.high
    assert 0 <= forward.p <= 1


def test_noise_alone_seldom_gives_a_finding():
    rng = np.random.default_rng(0)
    pairs = ((table(answers(rng, 300)), table(answers(rng, 120))) for _ in range(150))
    assert np.mean([bool(compare_waves(*pair).findings) for pair in pairs]) < 0.09


def test_a_change_is_traced_to_its_question_scale_and_site():
    rng = np.random.default_rng(1)
    sites = np.repeat(["East", "North", "South", "Yard"], [40, 150, 150, 3])
    old, new = answers(rng, len(sites)), answers(rng, len(sites))
    new.loc[sites == "North", "q0"] = (new.q0[sites == "North"] + 2).clip(1, 5)
    scales = {"climate": {"items": ["q0", "q1"]}}
    found = compare_waves(table(old, sites, scales), table(new, np.char.lower(sites), scales))
    assert [change.name for change in found.findings] == ["q0", "climate"]
    assert {change.site for change in found.sites if change.changed} == {"north"}
    # East is hidden with Yard, whose three people would otherwise be the total less the rest.
    assert {change.site for change in found.sites} == {"north", "south"}


def test_a_different_mix_of_sites_is_not_a_change():
    rng = np.random.default_rng(2)
    mixes = [np.repeat(["good", "poor"], sizes) for sizes in ([300, 60], [60, 300])]
    waves = [answers(rng, 360, np.where(sites == "good", 4, 2)[:, None]) for sites in mixes]
    assert len(compare_waves(*map(table, waves)).findings) == len(QUESTIONS)
    assert compare_waves(*map(table, waves, mixes)).findings == []


def test_waves_from_different_sites_are_judged_by_how_much_sites_differ():
    rng, alarms = np.random.default_rng(3), []
    for _ in range(20):
        sites = [np.repeat([f"{wave}{k}" for k in range(5)], 40) for wave in "ab"]
        waves = [answers(rng, 200, rng.normal(3, 0.6, 5).repeat(40)[:, None]) for _ in "ab"]
        found = compare_waves(*map(table, waves, sites))
        alarms.append(bool(found.findings))
    assert found.basis == "site means"
    assert sum(alarms) <= 2


def test_questions_and_answers_are_matched_by_name_not_position():
    rng = np.random.default_rng(4)
    old = answers(rng, 200).assign(trade=["mason", "roofer"] * 100).drop(columns="q9")
    new = answers(rng, 200).assign(trade=["mason", "welder"] * 100).drop(columns="q8")
    found = compare_waves(
        table(old, trade={"type": "nominal", "levels": ["mason", "roofer"]}),
        table(
            new,
            trade={"type": "nominal", "levels": ["welder", "Mason"]},
            q0=LIKERT | {"levels": [5, 4, 3, 2, 1]},
            q1=LIKERT | {"levels": [1, 2, 3, 4, 5, 6, 7]},
        ),
    )
    assert (found.added, found.dropped, found.redefined) == (["q9"], ["q8"], ["q1"])
    assert {(c.answer, c.old, c.new) for c in found.findings} == {
        ("roofer", 0.5, 0),
        ("welder", 0, 0.5),
    }
    first = found.changes[0]
    assert (first.old, first.new) == pytest.approx((old.q0.mean(), new.q0.mean()))


def test_an_export_that_repeats_the_first_wave_is_compared_on_the_rest():
    rng = np.random.default_rng(5)
    old, new = answers(rng, 200), answers(rng, 100, 3.5)
    cumulative = compare_waves(table(old), table(pd.concat([old, new])))
    assert cumulative.changes == compare_waves(table(old), table(new)).changes
    assert "200 rows" in cumulative.notes[0]


def test_a_crew_who_all_gave_one_answer_is_not_shown():
    rng, sites = np.random.default_rng(0), np.repeat(["a", "b", "c", "crew"], [60, 50, 30, 6])
    old, new = answers(rng, 146), answers(rng, 146)
    new.loc[sites == "crew", "q0"] = 1
    changes = compare_waves(table(old, sites), table(new, sites)).sites
    assert {change.site for change in changes if change.name == "q0"} == {"a", "b"}
    assert len({change.site for change in changes if change.name == "q1"}) == 4
