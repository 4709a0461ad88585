import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2
from sklearn.decomposition import PCA
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from tests.analysis.logs import echoed_log, fields_of, noise, planted_log, site_log, table_of
from tests.samples import with_design
from toeboard.demos.incidents import demo
from toeboard_analysis.logs.incidents import report
from toeboard_analysis.logs.incidents.analysis import analyse
from toeboard_analysis.logs.incidents.comparison import try_merges
from toeboard_analysis.logs.incidents.components import components
from toeboard_analysis.logs.incidents.log import log_of
from toeboard_analysis.logs.incidents.merging import like_levels
from toeboard_analysis.logs.incidents.paths import paths_through
from toeboard_analysis.logs.incidents.profiles import Mark
from toeboard_analysis.logs.incidents.selection import agreed, rank_fields
from toeboard_analysis.logs.incidents.severity import contrast
from toeboard_analysis.logs.incidents.study import run_study
from toeboard_analysis.logs.incidents.task import BOOSTING, GRIDS, SVM, Task
from toeboard_analysis.logs.spellings import as_aliases, suggest_respellings
from toeboard_analysis.page import render
from toeboard_analysis.page.text import percent
from toeboard_core.codebook import Codebook, Column
from toeboard_core.errors import DataError
from toeboard_core.progress import silent
from toeboard_stats.classification import Classification
from toeboard_stats.contingency import cramers_v
from toeboard_stats.design import SamplingDesign
from toeboard_training.comparison import Strategy, grid_search
from toeboard_training.workers import open_workers
from toeboard_validation.dataset import Dataset

# Paper 003's Table 3: levels, p, Cramér's V, ranks on importance, p and V, separates the classes.
TABLE_3 = {
    "Accident classification": (3, 7.09e-06, 0.12, (12, 6, 10), False),
    "Headquarter": (3, 0.574, 0.04, (12, 14, 14), True),
    "Process rate": (10, 0.446, 0.1, (6, 12, 12), False),
    "Year": (6, 1.2e-08, 0.17, (5, 5, 5), True),
    "Month": (12, 0.0184, 0.14, (10, 10, 8), False),
    "Day of the week": (7, 0.903, 0.06, (12, 15, 13), False),
    "Hour": (19, 0.0342, 0.17, (7, 11, 6), False),
    "Age": (6, 0.0117, 0.11, (11, 9, 11), False),
    "Gender": (2, 0.000173, 0.13, (9, 7, 9), False),
    "Type of work": (15, 0.00855, 0.16, (4, 8, 7), True),
    "Type of accident": (10, 1.59e-20, 0.27, (2, 2, 2), True),
    "Injured part": (12, 2.36e-78, 0.48, (1, 1, 1), True),
    "Work place": (2, 0.53, 0.04, (12, 13, 15), True),
    "Assailing materials": (21, 1.26e-09, 0.25, (3, 4, 3), True),
    "Cause of accident": (7, 9.76e-11, 0.19, (8, 3, 4), True),
}
# Its Table 5: precision, recall and F1.
TABLE_5 = [
    (41.93, 26.63, 32.57), (16.89, 21.08, 18.75), (30.28, 21.79, 25.34), (23.06, 16.54, 19.26),
    (32.05, 37.12, 34.4), (28.72, 19.44, 23.19), (29.31, 27.1, 28.16), (36.26, 22.71, 27.93),
    (28.63, 33.86, 31.03), (27.25, 15.15, 19.47), (31.47, 24.95, 27.84), (33.51, 21.08, 25.88),
    (68.6, 65.14, 66.82), (52.59, 54.4, 53.48),
]  # fmt: skip
# Its Table 6: cases in the class, cases in the log, and the percentage.
TABLE_6 = [
    (220, 244, 90.16), (217, 250, 86.8), (132, 174, 75.86), (160, 271, 59.04),
    (240, 462, 51.95), (122, 157, 77.71), (92, 128, 71.88), (61, 85, 71.76),
    (148, 337, 43.92), (105, 395, 26.58), (64, 71, 90.14), (91, 109, 83.49),
    (66, 108, 61.11), (143, 395, 36.2), (43, 138, 31.16), (114, 127, 89.76),
    (47, 76, 61.84), (46, 110, 41.82), (88, 254, 34.65), (42, 174, 24.14),
    (45, 54, 83.33), (9, 11, 81.82), (42, 58, 72.41), (25, 111, 22.52),
    (37, 337, 10.98),
]  # fmt: skip


@pytest.fixture(scope="module")
def planted():
    frame = planted_log(400)
    frame.loc[:2, "place"] = "a rare place"
    frame.loc[::9, "event"] = None
    return analyse(log_of(table_of(frame, "outcome")), max_classes=3)


def test_cramers_v_matches_table_3():
    for levels, p, printed, *_ in TABLE_3.values():
        statistic = chi2.isf(p, 2 * (levels - 1))
        assert cramers_v(statistic, 963, levels, 3) == pytest.approx(printed, abs=0.005)


def test_the_selection_rule_gives_the_papers_six():
    *_, ranks, separates = zip(*TABLE_3.values(), strict=True)
    assert list(np.array(list(TABLE_3))[agreed(np.transpose(ranks), separates)]) == [
        "Year",
        "Type of work",
        "Type of accident",
        "Injured part",
        "Assailing materials",
        "Cause of accident",
    ]


def test_f1_and_percentages_match_tables_5_and_6():
    for precision, recall, printed in TABLE_5:
        assert Classification(precision=precision, recall=recall).f1_of_means == pytest.approx(
            printed, abs=0.01
        )
    for in_class, in_log, printed in TABLE_6:
        captured = Mark("", "", in_class, in_log, in_class).captured
        assert 100 * captured == pytest.approx(printed, abs=0.006)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_scores_are_those_of_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    *expected, _ = precision_recall_fscore_support(
        truth, predicted, labels=np.unique(truth), average="macro", zero_division=0
    )
    ours = Classification.of(truth, predicted)
    assert [ours.precision, ours.recall, ours.f1] == pytest.approx(expected)
    assert ours.accuracy == pytest.approx(accuracy_score(truth, predicted))


def test_the_demo_is_labelled_and_its_planted_kinds_show_through_its_idle_columns():
    frame, codebook = demo()
    analysis = analyse(
        log_of(Dataset.from_frame(frame, codebook)), max_classes=4, classes_only=True
    )
    assert codebook.simulated
    assert frame.shape == (963, 16)
    assert "Month" not in [each.name for each in analysis.defining]
    assert {"fall down", "fatal"} <= {profile.marks[0].label for profile in analysis.profiles}


def test_the_planted_driver_is_selected_and_predicts(planted):
    study = planted.study
    assert study.candidates[0].column == "event"
    assert not any(each.selected for each in study.candidates if each.column.startswith("x"))
    for accuracy in study.chosen_merge.accuracy.values():
        assert accuracy.baseline + 0.1 < accuracy.nested.accuracy < 0.92
    assert study.predictions[0].strongest(1) == ["event"]


def test_the_report_leads_with_the_driver_and_hides_small_groups(planted):
    built = report.build(planted, None, (), ())
    page = render(built)
    assert built.sections[0].blocks[2].cards[0].headline.startswith("With event “fall”, ")
    assert "do not forecast" in page
    assert "a rare place" not in page
    titles = " ".join(figure.title for figure in built.figures)
    assert all(word in titles for word in ("Contributions", "helps to", "Flows", "components"))


def test_noise_gives_no_finding():
    analysis = analyse(log_of(table_of(noise(150, 3, 0), "x0")), max_classes=2)
    page = render(report.build(analysis, None, (), ()))
    assert "No variable goes with it" in page
    assert "do not fall into distinct classes" in page
    assert "No variable helps to predict" in page


def test_a_rare_serious_outcome_raises_few_false_alarms():
    alarms = 0
    for seed in range(60):
        frame = noise(400, 5, seed, "abcdefghijkl")
        frame["y"] = np.where(np.random.default_rng(seed + 99).random(400) < 0.08, "fatal", "hurt")
        log = log_of(table_of(frame, "y"))
        alarms += any(contrast(log, each, *log.outcomes) for each in log.others)
    assert alarms <= 5


def test_merging_levels_of_noise_cannot_beat_chance():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"wide": rng.integers(45, size=200), "y": rng.integers(2, size=200)})
    wide, target = fields_of(frame)
    task = Task(target, SamplingDesign(np.arange(200), np.arange(200)), seed=0)
    with open_workers() as workers:
        by_fold = [(fold, [wide]) for fold in task.folds(task.rows, 4)]
        plain, merged = try_merges(task, [wide], by_fold, workers)
    assert merged.accuracy[BOOSTING].nested.accuracy < 0.58
    assert merged.accuracy[BOOSTING].fitted_rows > 0.65
    assert plain.accuracy[SVM].fitted_rows > plain.accuracy[SVM].nested.accuracy + 0.1


def test_levels_with_the_same_risk_are_merged():
    level = np.repeat(np.arange(10), 100)
    frame = pd.DataFrame({"x": level, "y": np.tile(np.arange(100), 10) < 20 * (level % 5)})
    assert sorted(like_levels(*fields_of(frame))) == [[n, n + 5] for n in range(5)]


@given(st.lists(st.integers(0, 12), min_size=5), st.integers(2, 6))
def test_pooling_loses_no_case_and_leaves_no_small_level(answers, most):
    pooled = fields_of(pd.DataFrame({"x": answers}))[0].pool(most, 5)
    assert len(pooled.levels) <= most
    assert pooled.counts.sum() == len(answers)
    assert pooled.counts.min() >= 5


def test_components_are_those_of_one_hot_pca():
    frame = planted_log(3000)[["place", "event", "outcome"]]
    *fields, outcome = fields_of(frame)
    plot = components(fields, outcome)
    reference = PCA(2).fit(pd.get_dummies(frame[["place", "event"]]))
    assert plot.circles.share_shown == 1
    assert plot.explained == pytest.approx(reference.explained_variance_ratio_)


def test_flows_pool_levels_until_little_is_hidden():
    paths = paths_through(fields_of(noise(400, 3, 0, "abcdefgh").assign(x2=["u", "v"] * 200)))
    assert paths.cases.min() >= 5
    assert paths.share_shown == paths.cases.sum() / 400 >= 0.85


def test_one_exception_is_never_rounded_away():
    shown = [percent(n / 5500) for n in (0, 1, 11, 2750, 5499, 5500)]
    assert shown == ["0%", "<0.1%", "0.2%", "50%", ">99.9%", "100%"]


def test_twins_give_aways_and_constants_are_left_out():
    frame = planted_log().sort_values("outcome", ignore_index=True)
    frame["code"] = frame["event"].map({"fall": 5, "cut": 0, "shock": 7})
    frame["funeral"] = frame["outcome"].map({"fatal": "yes", "hurt": "no"})
    frame["record_number"] = np.arange(len(frame)) + 1000
    frame["height"] = 0
    log = log_of(table_of(frame.drop(columns="x1"), "outcome"))
    assert [each.name for each in log.fields] == ["x0", "place", "event", "outcome"]
    assert log.outcomes[0].words == "outcome is “fatal”"


def test_a_measurement_is_banded_without_naming_its_extremes():
    frame = planted_log(100).assign(age=np.random.default_rng(0).permutation(np.arange(1, 101)) / 2)
    age = log_of(table_of(frame)).fields[-1]
    assert list(age.counts) == [20] * 5
    assert (age.labels[0], age.labels[-1]) == ("under 10.5", "40.5 or more")


def test_a_change_in_what_is_recorded_is_noticed():
    frame = planted_log()
    days = np.datetime64("2020-01-01") + np.arange(len(frame))
    steady, changing = (table_of(f, "outcome") for f in (frame, frame.sort_values("outcome")))
    assert not log_of(with_design(steady, times=days)).drift
    assert ": 100% from January 2020" in log_of(with_design(changing, times=days)).drift.caution


def test_more_classes_than_the_log_holds_are_refused():
    frame = pd.DataFrame({name: ["a"] * 20 + ["b"] * 10 for name in "uvw"})
    with pytest.raises(DataError, match="does not hold 4 classes"):
        analyse(log_of(table_of(frame)), classes=4, max_classes=2)


def respellings_in(frame, to_table):
    frame = frame.join(noise(len(frame), 1, 0))
    return suggest_respellings(to_table(frame).codebook, lambda name: pd.Categorical(frame[name]))


@pytest.mark.parametrize(
    ("first", "second", "is_one"),
    [
        ("Ceilings & Partitions", "Partitions & Ceilings", True),
        ("Structural Steel", "Structural Steelwork", True),
        ("Scaffolding", "Scaffolding Package", True),
        ("Van hit cyclist", "Cyclist hit van", False),
        ("Net", "Network", False),
        ("Formwork", "Concrete - Formwork", False),
    ],
)
def test_a_reordered_or_padded_name_is_a_respelling(first, second, is_one):
    frame = pd.DataFrame({"package": [first] * 9 + [second] * 6})
    assert [each.spelling for each in respellings_in(frame, table_of)] == [second] * is_one


def test_a_name_that_the_codebook_withholds_is_never_a_standard_term():
    terms = ["ladder", "saw", "drill", "crane", "hoist", "rope", "van", "pump"] * 9
    terms += ["Maria Lopez"] * 6 + ["Maria Lopes"]
    frame = pd.DataFrame({"tool": [*terms, "laddder"]})
    listed = Column(type="nominal", levels=tuple(terms[:8]), open=True)
    codebook = Codebook(name="log", columns={"tool": listed})
    found = suggest_respellings(codebook, lambda name: pd.Categorical(frame[name]))
    assert [each.standard for each in found] == ["ladder"]


def test_the_worst_site_is_a_finding_and_a_persons_records_count_once():
    log = log_of(site_log(4, 0))
    assert log.site in log.fields
    assert log.site not in log.others
    assert contrast(log, log.site, *log.outcomes)
    logs = [log_of(echoed_log(seed)) for seed in range(20)]
    assert sum(any(contrast(log, f, *log.outcomes) for f in log.fields[1:]) for log in logs) <= 2


def test_folds_keep_sites_whole_and_settings_are_chosen_without_the_scored_rows():
    gaps = []
    for seed in range(4):
        *fields, target = fields_of(noise(120, 5, seed))
        task = Task(target, SamplingDesign(np.arange(120) % 8, np.arange(120)), seed)
        folds = task.folds(task.rows, 4)
        assert not any(set(fold.train % 8) & set(fold.test % 8) for fold in folds)
        accuracy = task.accuracy([(fold, lambda _, own=fields: own) for fold in folds])[SVM]
        gaps.append(accuracy.nested.accuracy - accuracy.unnested)
    assert np.mean(gaps) < 0


def test_misspellings_are_pointed_out_and_opposites_are_not():
    terms = ["Scaffold", "Struck-by", "Fatal", "Nonfatal", "internal", "external", "Level 1"]
    terms += ["Level 2", "<5 m", ">5 m", "Left arm", "Left leg", "male", "female", "Hand", "Head"]
    frame = pd.DataFrame({"term": terms * 5 + ["Scafold", "struck by"]})
    suggested = tomllib.loads(as_aliases(respellings_in(frame, table_of)))
    assert suggested["columns"]["term"]["aliases"] == {
        "Scaffold": ["Scafold"],
        "Struck-by": ["struck by"],
    }


def test_what_only_marks_a_site_is_no_finding_but_a_real_risk_still_is():
    site, alarms = np.arange(1200) % 12, {"sites": 0, "rows": 0}
    for seed in range(15):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame({"client": np.array(list("abc"))[site % 3], "fell": rng.random(1200)})
        frame["fell"] = np.where(frame["fell"] < 0.3, "yes", "no")
        risk = rng.beta(2, 8, 12)[site] + 0.3 * (frame["fell"] == "yes")
        frame["y"] = np.where(rng.random(1200) < risk, "fatal", "hurt")
        plain = log_of(table_of(frame, "y"))
        for name, log in (
            ("rows", plain),
            ("sites", replace(plain, design=SamplingDesign(site, np.arange(1200)))),
        ):
            client, fell = log.others
            ranked = rank_fields(log.others, log.severity, fell, log.design, np.array([0, 1.0]))
            assert contrast(log, fell, *log.outcomes)
            assert ranked[0].selected
            alarms[name] += (
                bool(contrast(log, client, *log.outcomes)) or ranked[1].p_corrected < 0.05
            )
    assert alarms["sites"] <= 2
    assert alarms["rows"] >= 8


def test_severity_is_not_scored_on_variables_that_were_chosen_for_it():
    frame = noise(80, 60, 0, "ab").assign(y=np.random.default_rng(1).choice(["fatal", "hurt"], 80))
    log = log_of(with_design(table_of(frame, "y"), clusters=np.zeros(80, np.intp)))
    # Classes that follow the severity make its chance companions the stand-ins.
    with open_workers() as workers:
        study = run_study(log, replace(log.severity, name="class"), 0, silent, workers)
    severity = study.predictions[0]
    assert severity.column == "y"
    assert max(each.nested.accuracy for each in severity.accuracy.values()) < 0.6


def test_a_folds_own_answers_never_choose_its_setting_though_inner_fits_are_shared():
    *fields, target = fields_of(noise(160, 4, 0))
    design = SamplingDesign(np.arange(160), np.arange(160))
    folds = Task(target, design, 0).folds(np.arange(160), 4)

    def best(codes):
        data = Task(replace(target, codes=codes), design, 0)._data(fields)

        def prepare(_):
            return data

        grid = [Strategy("exact_svm", settings) for settings in GRIDS[SVM]]
        searches = grid_search([(fold, prepare) for fold in folds], grid, 0)
        return [search.best([0, 1]) for search in searches]

    outcomes = []
    for seed in range(8):
        codes = target.codes.copy()
        codes[folds[-1].test] = np.random.default_rng(seed).permutation(codes[folds[-1].test])
        outcomes.append(best(codes))
    assert len({each[-1] for each in outcomes}) == 1
    assert len({tuple(each[:-1]) for each in outcomes}) > 1
