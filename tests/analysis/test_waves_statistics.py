import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from tests.samples import with_design
from toeboard_analysis.page.output import render
from toeboard_analysis.waves import report
from toeboard_analysis.waves.comparison import compare_waves
from toeboard_analysis.waves.people import LeftOut, Wave
from toeboard_analysis.waves.report import wave_report
from toeboard_analysis.waves.wording import headline
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_stats.design import SamplingDesign
from toeboard_stats.shift import Answers, shift
from toeboard_validation.dataset import Dataset

QUESTIONS = [f"q{number}" for number in range(10)]
LIKERT = {"type": "ordinal", "levels": [1, 2, 3, 4, 5]}


def plain(old, new):
    return shift(*(Answers.plain(np.array(wave, float)) for wave in (old, new)))


def paired(old, new, count=None):
    """The first `count` of each wave are the same people."""
    waves = [Answers.plain(np.array(wave, float)) for wave in (old, new)]
    for wave in waves:
        wave.pairs[:count] = np.arange(count or len(old))
    return shift(*waves)


def compared(old, new, old_ids=None, new_ids=None):
    if old_ids is None:
        old_ids, new_ids = np.full(len(old), -1), np.full(len(new), -1)
    return compare_waves(Wave(old, old_ids), Wave(new, new_ids))


def dataset(frame, sites=None, scales=None, **columns):
    document = {"name": "waves", "columns": dict.fromkeys(frame, LIKERT) | columns}
    parsed = Dataset.from_frame(frame, Codebook.from_document(document | {"scales": scales or {}}))
    if sites is None:
        return parsed
    groups = pd.Categorical(sites)
    return Dataset(
        parsed.codebook,
        parsed.values,
        SamplingDesign(groups.codes.astype(np.intp), np.arange(len(groups)), groups),
    )


def answers(rng, rows, centre=3.0):
    noise = rng.normal(size=(rows, len(QUESTIONS)))
    return pd.DataFrame((noise + centre).round().clip(1, 5).astype(int), columns=QUESTIONS)


def test_it_is_the_mantel_haenszel_test_for_a_yes_no_question_within_sites():
    counts = np.array([[[300, 500], [340, 460]], [[900, 300], [620, 180]]])
    old, new = (np.repeat([1.0, 0, 1, 0], counts[:, wave].ravel()) for wave in (0, 1))
    sites = (np.repeat([0, 1], counts[:, wave].sum(axis=1)) for wave in (0, 1))
    reference = StratifiedTable(list(counts)).test_null_odds(correction=False).pvalue
    waves = (replace(Answers.plain(w), strata=s) for w, s in zip((old, new), sites, strict=True))
    assert shift(*waves).p == pytest.approx(reference, rel=0.02)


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
    pairs = ((dataset(answers(rng, 300)), dataset(answers(rng, 120))) for _ in range(150))
    assert np.mean([bool(compared(*pair).findings) for pair in pairs]) < 0.09


def test_a_change_is_traced_to_its_question_scale_and_site():
    rng = np.random.default_rng(1)
    sites = np.repeat(["East", "North", "South", "Yard"], [40, 150, 150, 3])
    old, new = answers(rng, len(sites)), answers(rng, len(sites))
    new.loc[sites == "North", "q0"] = (new.q0[sites == "North"] + 2).clip(1, 5)
    scales = {"climate": {"items": ["q0", "q1"]}}
    found = compared(dataset(old, sites, scales), dataset(new, np.char.lower(sites), scales))
    assert [change.name for change in found.findings] == ["q0", "climate"]
    assert {change.site for change in found.sites if change.changed} == {"north"}
    # East is hidden with Yard, whose three people would otherwise be the total less the rest.
    assert {change.site for change in found.sites} == {"north", "south"}


def test_a_different_mix_of_sites_is_not_a_change():
    rng = np.random.default_rng(2)
    mixes = [np.repeat(["good", "poor"], sizes) for sizes in ([300, 60], [60, 300])]
    waves = [answers(rng, 360, np.where(sites == "good", 4, 2)[:, None]) for sites in mixes]
    assert len(compared(*map(dataset, waves)).findings) == len(QUESTIONS)
    assert compared(*map(dataset, waves, mixes)).findings == []


def test_waves_from_different_sites_are_judged_by_how_much_sites_differ():
    rng, alarms = np.random.default_rng(3), []
    for _ in range(20):
        sites = [np.repeat([f"{wave}{k}" for k in range(5)], 40) for wave in "ab"]
        waves = [answers(rng, 200, rng.normal(3, 0.6, 5).repeat(40)[:, None]) for _ in "ab"]
        found = compared(*map(dataset, waves, sites))
        alarms.append(bool(found.findings))
    assert found.basis == "site means"
    assert sum(alarms) <= 2


def test_questions_and_answers_are_matched_by_name_not_position():
    rng = np.random.default_rng(4)
    old = answers(rng, 200).assign(trade=["mason", "roofer"] * 100).drop(columns="q9")
    new = answers(rng, 200).assign(trade=["mason", "welder"] * 100).drop(columns="q8")
    found = compared(
        dataset(old, trade={"type": "nominal", "levels": ["mason", "roofer"]}),
        dataset(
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
    cumulative = compared(dataset(old), dataset(pd.concat([old, new])))
    assert cumulative.changes == compared(dataset(old), dataset(new)).changes
    assert "200 of its 300 rows" in cumulative.notes[0]


def test_a_crew_who_all_gave_one_answer_is_not_shown():
    rng, sites = np.random.default_rng(0), np.repeat(["a", "b", "c", "crew"], [60, 50, 30, 6])
    old, new = answers(rng, 146), answers(rng, 146)
    new.loc[sites == "crew", "q0"] = 1
    changes = compared(dataset(old, sites), dataset(new, sites)).sites
    assert {change.site for change in changes if change.name == "q0"} == {"a", "b"}
    assert len({change.site for change in changes if change.name == "q1"}) == 4


def test_an_export_that_repeats_the_first_wave_in_another_order_is_recognised():
    rng = np.random.default_rng(5)
    old, new = answers(rng, 200), answers(rng, 100, 3.5)
    old, new = (pd.concat([w, answers(rng, len(w)).add_prefix("r")], axis=1) for w in (old, new))
    assert compared(dataset(old), dataset(pd.concat([old, new]).sort_values("q0"))).new_rows == 100


def test_when_everyone_answered_twice_it_is_the_paired_t_test_or_mcnemars():
    rng = np.random.default_rng(6)
    old = rng.normal(size=200)
    new = old + rng.normal(0.05, 0.5, 200)
    moved, reference = paired(old, new), stats.ttest_rel(new, old)
    assert (moved.low, moved.high) == pytest.approx(reference.confidence_interval(), abs=1e-3)
    old, new = np.repeat([[0, 1], [1, 0], [1, 1], [0, 0]], [9, 1, 90, 100], axis=0).T
    assert paired(old, new).p == pytest.approx(stats.binomtest(9, 10).pvalue, rel=0.15)


def test_an_answer_that_nobody_or_everybody_changed_has_a_plain_result():
    ages = np.arange(20.0, 60)
    assert paired(ages, ages).p == 1
    assert paired(ages, ages + 1).p < 0.001


def test_with_some_in_both_waves_pairing_holds_its_level_and_finds_more():
    rng, found = np.random.default_rng(7), []
    for _ in range(400):
        traits = rng.normal(size=260)
        old, new = traits[:200], np.append(traits[:140], traits[200:])
        old, new = (wave + rng.normal(0, 0.5, 200) for wave in (old, new))
        found.append(
            [paired(old, new, 140).p, paired(old, new + 0.2, 140).p, plain(old, new + 0.2).p]
        )
    level, power, unpaired_power = (np.array(found) < 0.05).mean(axis=0)
    assert 0.025 < level < 0.075
    assert power > unpaired_power + 0.2


def test_ids_that_only_number_the_rows_of_sorted_files_pair_nobody():
    rng, ids = np.random.default_rng(8), np.arange(300)
    waves = [answers(rng, 300, rng.normal(3, 1, (300, 1))).sort_values("q0") for _ in "ab"]
    found = compared(*map(dataset, waves), ids, ids)
    assert not found.paired
    assert "not paired" in found.notes[0]
    assert found.changes == compared(*map(dataset, waves)).changes


def test_people_numbered_from_one_at_each_site_are_paired_within_it():
    rng, sites = np.random.default_rng(9), np.repeat(["a", "b", "c"], 40)
    traits, ids, order = rng.normal(3, 1, (120, 10)), np.arange(120) % 40, rng.permutation(120)
    old, new = (answers(rng, 120, traits).iloc[rows] for rows in (slice(None), order))
    waves = dataset(old, sites), dataset(new, sites[order])
    found, unpaired = compared(*waves, ids, ids[order]), compared(*waves)
    assert found.paired == 120
    widths = [
        np.mean([c.shift.high - c.shift.low for c in each.sites]) for each in (found, unpaired)
    ]
    assert widths[0] < 0.85 * widths[1]


def test_someone_who_answered_twice_at_a_site_counts_once():
    rng, sites = np.random.default_rng(10), np.tile(["a", "b"], 50)
    old, new = (dataset(answers(rng, 100), sites) for _ in "ab")
    assert compared(old, with_design(new, people=np.arange(100) % 80)).new_rows == 80


def test_a_cumulative_export_sorted_by_id_is_not_compared_with_itself():
    rng, ids = np.random.default_rng(0), np.arange(200)
    old, new = (pd.DataFrame(rng.integers(1, 4, (200, 3)), columns=QUESTIONS[:3]) for _ in "ab")
    new["q0"] += 2
    both = pd.concat([old, new[:150]]).sort_index(kind="stable")
    found = compared(dataset(old), dataset(both.reset_index(drop=True)), ids, both.index.to_numpy())
    assert found.new_rows == 150
    assert found.findings[0].shift.change == pytest.approx(2, abs=0.3)


def test_a_shuffled_cumulative_export_of_a_short_survey_is_not_compared_with_itself():
    rng = np.random.default_rng(0)
    old, new = (answers(rng, rows, centre).iloc[:, :4] for rows, centre in ((200, 3), (150, 3.5)))
    both = pd.concat([old, new]).sample(frac=1, random_state=0, ignore_index=True)
    assert compared(dataset(old), dataset(both)).new_rows == 150


@pytest.mark.parametrize("questions", [1, 2, 3])
def test_a_larger_wave_that_holds_every_old_pattern_by_chance_is_kept_whole(questions):
    rng = np.random.default_rng(questions)
    old, new = answers(rng, 60).clip(2, 4), answers(rng, 900)
    assert compared(*(dataset(one.iloc[:, :questions]) for one in (old, new))).new_rows == 900


def test_a_few_people_who_kept_their_answers_do_not_prove_that_nobody_changes():
    answers = [0] * 20 + [1] * 10
    assert paired(answers, answers).high > 0.09


def test_weights_undo_a_change_in_who_was_sampled_and_suppression_counts_people():
    rng, sites = np.random.default_rng(0), np.repeat(["a", "b", "c", "crew"], [200, 200, 197, 3])
    old, everyone = answers(rng, 600), answers(rng, 6000)
    new = everyone[rng.random(6000) < np.where(everyone.q0 > 3, 0.5, 0.1)][:600]
    weights = np.where(new.q0 > 3, 100.0, 500.0)
    waves = dataset(old, sites), dataset(new, sites)
    assert [change.name for change in compared(*waves).findings] == ["q0"]
    found = compared(
        with_design(waves[0], weights=np.ones(600)), with_design(waves[1], weights=weights)
    )
    assert found.findings == []
    assert found.changes[0].new == pytest.approx(np.average(new.q0, weights=weights))
    assert found.changes[0].new_rows == 600
    assert {change.site for change in found.sites} == {"a", "b"}
    with pytest.raises(DataError, match="Only the new wave has weights"):
        compared(waves[0], with_design(waves[1], weights=weights))


def test_a_logs_records_all_count_even_when_they_are_alike():
    rng, days = np.random.default_rng(0), np.datetime64("2024-01-01") + np.arange(100)
    logs = (dataset(answers(rng, 100)[["q0"]]) for _ in "ab")
    found = compared(*(with_design(log, times=days, people=np.arange(100) % 80) for log in logs))
    assert (found.is_log, found.new_rows) == (True, 100)


def test_every_row_left_out_has_one_reason():
    rng, rows = np.random.default_rng(0), np.arange(100)
    old, new = (with_design(dataset(answers(rng, 100)), weights=np.ones(100)) for _ in "ab")
    new = with_design(new, people=rows % 90, weights=1.0 * (rows // 3 != 10))
    found = compared(old, new, rows + 1000, np.where(rows < 94, rows % 90, rows))
    assert found.left_out["new"] == LeftOut(0, 0, zero_weight=3, same_id=4, same_answers=6)
    assert found.new_rows == 87
    assert "13 of its 100 rows" in found.notes[0]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, "rose."),
        ({"better": "lower"}, "rose, which is worse."),
        ({"better": "higher"}, "rose, which is better."),
        ({"better": "higher", "levels": [5, 4, 3, 2, 1]}, "rose, which is worse."),
    ],
)
def test_the_headline_says_which_way_the_outcome_went(keys, said):
    rng, target = np.random.default_rng(0), LIKERT | {"role": "target"} | keys
    waves = (dataset(answers(rng, 200, centre), q0=target) for centre in (3, 3.6))
    assert headline(compared(*waves)) == f"The outcome changed: “q0” {said}"


def test_a_share_has_one_unit_in_its_card_chart_and_table():
    hurt = {"role": "target", "type": "binary", "levels": [0, 1]}
    frames = (pd.DataFrame({"hurt": 1 * (np.arange(400) < cases)}) for cases in (40, 100))
    page = render(wave_report(compared(*(dataset(frame, hurt=hurt) for frame in frames))))
    card, chart, table = re.split("<svg|</svg>", page)
    assert "+15 points" in card
    assert ">+15<" in chart
    assert ">+15<" in table


@pytest.mark.parametrize("rows", [slice(None), slice(120, None), slice(None, None, -2)])
def test_a_new_wave_that_holds_nobody_new_is_refused(rows):
    everyone = answers(np.random.default_rng(0), 200)
    with pytest.raises(DataError, match="nobody new"):
        compared(dataset(everyone), dataset(everyone[rows]))


def test_banded_answers_are_shown_as_a_share_and_their_mean_is_called_a_score():
    levels = ["0 to 2", "3 to 5", "6 or more"]
    old, new = (
        dataset(
            pd.DataFrame({"Injuries": np.repeat(levels, counts)}),
            Injuries={"type": "ordinal", "levels": levels, "role": "target"},
        )
        for counts in ([160, 30, 10], [70, 20, 10])
    )
    found = compared(old, new)
    assert (found.changes[0].old, found.changes[0].new) == pytest.approx((1.25, 1.4))
    (card,) = wave_report(found).sections[0].blocks[1].cards
    assert (card.label, card.headline) == ("Injuries: 3 or more", "20.0% → 30.0%")
    assert "in mean score" in card.lines[0]
    assert "1 for “0 to 2” to 3 for “6 or more”" in card.lines[1]


def test_an_answer_that_a_few_gave_is_not_compared():
    trade = {"type": "nominal", "levels": ["mason", "roofer", "diver"], "role": "background"}
    codebook = Codebook(name="waves", columns={"trade": trade})
    frames = (pd.DataFrame({"trade": np.repeat([0.0, 1, 2], [n, 60 - n, 2])}) for n in (20, 40))
    found = compared(*(Dataset(codebook, each, SamplingDesign.independent(62)) for each in frames))
    assert [change.answer for change in found.changes] == ["mason", "roofer"]


@pytest.mark.parametrize("sites", [None, ["a", "b"] * 750])
def test_a_chart_is_as_exact_as_the_card_or_more(sites, monkeypatch):
    drawn, yes_no = [], {"type": "binary", "levels": [0, 1], "role": "target"}
    monkeypatch.setattr(report, "forest", lambda rows, *_, **__: drawn.extend(rows))
    rare, common = (np.arange(1500) % 1499 < np.array([[[167], [148]], [[700], [741]]])) * 1
    frames = (pd.DataFrame({"hurt": a, "pain": b}) for a, b in zip(rare, common, strict=True))
    found = compared(*(dataset(each, sites, hurt=yes_no, pain=yes_no) for each in frames))
    wave_report(found)
    moved = found.changes[0].shift
    (row,) = (row for row in drawn if row.label.startswith("hurt"))
    exact = [100 * moved.change, 100 * moved.low, 100 * moved.high]
    assert [row.value, row.low, row.high] == pytest.approx(np.round(exact, 1 if sites else 9))
    assert row.text == "-1.3"
