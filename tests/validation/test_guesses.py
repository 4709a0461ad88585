"""Slips, codes, roles, scales and doubts, with no codebook."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import toeboard
from tests.validation.builders import as_prediction_reads, drafted, drafted_column, likert, picks
from toeboard.commands.validate import validate
from toeboard_core.codebook import parse_codebook
from toeboard_core.errors import DataError
from toeboard_validation.drafting.scales import propose_scales
from toeboard_validation.loading import load
from toeboard_validation.selection import Selection

RNG = np.random.default_rng(0)


@pytest.fixture
def slipped(tmp_path):
    frame = likert(300, 4, loading=0).assign(
        id=range(1000, 1300),
        Country=picks(["Peru", "Australia", "Kenya"], 300),
        Sex=picks(["Male", "Female"], 300, seed=1),
        Weight=RNG.normal(80, 11, 300).round(),
        Foreman=picks(["Ilsa Vastrik", "Zed Obunwe"], 300, seed=2),
    )
    frame.loc[[3, 4], "Sex"] = "Prefer not to say"
    clean = frame.copy()
    slips = {10: ("q0", 44), 20: ("q1", 7), 30: ("Country", "Austrlia"), 40: ("Weight", 1800)}
    for row, (column, value) in (slips | {50: ("Sex", "3")}).items():
        frame.loc[row, column] = value
    frame.to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv", clean


def test_slips_are_named_by_row_and_loosen_nothing(slipped):
    path, clean = slipped
    dataset = load(path).for_analysis()
    found = [(one.row, one.column) for one in dataset.report.problems]
    assert found == [(12, "q0"), (22, "q1"), (32, "Country"), (42, "Weight"), (52, "Sex")]
    assert 'did you mean "Australia"' in dataset.report.problems[2].cause
    for name in ("q0", "q1", "Country", "Sex"):
        assert dataset.codebook.columns[name] == drafted(clean).codebook.columns[name]


def test_mended_rows_take_the_place_of_the_originals(slipped, tmp_path):
    path, clean = slipped
    set_aside = toeboard.validate(path).report.files["set_aside"]
    assert "Vastrik" not in set_aside.read_text()
    rows = pd.read_csv(set_aside)
    names = [name for name in clean if name in rows]
    rows[names] = clean.loc[rows["source row"] - 2, names].to_numpy()
    rows.drop(index=4).to_csv(tmp_path / "mended.csv", index=False)
    report = toeboard.validate([path, tmp_path / "mended.csv"]).report
    assert (report.read, [one.row for one in report.problems]) == (300, [52])

    rows.to_csv(tmp_path / "mended.csv", index=False)
    mended = load([tmp_path / "mended.csv", path]).for_analysis()
    pd.testing.assert_frame_equal(mended.values, load(clean).for_analysis().values)

    pd.read_csv(path)[::-1].to_csv(path, index=False)
    with pytest.raises(DataError, match="that row is another one"):
        load([path, tmp_path / "mended.csv"])


def test_a_log_loses_no_record_to_a_slip(slipped):
    dataset = load(slipped[0], kind="log").for_analysis()
    assert len(dataset) == 300
    assert dataset.codebook.columns["Country"].aliases == {"Australia": ("Austrlia",)}


@pytest.mark.parametrize(("common", "rare"), [("Australia", "Austria"), ("Skilled", "Unskilled")])
def test_a_real_word_is_no_typo(common, rare):
    column = drafted_column([*picks([common, "Other"]), rare], "Category")
    assert (column.open, column.aliases) == (True, {})


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from(["normal", "lognormal", "poisson", "geometric"]))
def test_true_values_of_any_shape_are_within_the_drafted_range(seed, shape):
    rng = np.random.default_rng(seed)
    values = {
        "normal": rng.normal(rng.choice([2.2, 3, 20]), 1, 200),
        "lognormal": rng.lognormal(7, 1.5, 200).round(1),
        "poisson": rng.poisson(0.7, 200),
        "geometric": rng.geometric(0.3, 200),
    }[shape]
    frame = pd.DataFrame({"x": values})
    assert not as_prediction_reads(frame, drafted(frame).codebook)[1]


def test_a_lone_99_in_a_long_tail_is_kept_and_said():
    draft = drafted(pd.DataFrame({"days off": [*RNG.geometric(0.25, 300).clip(max=24) - 1, 99]}))
    assert draft.codebook.columns["days off"].missing == ()
    assert '"days off": 99 is kept' in draft.text


@pytest.mark.parametrize(
    ("header", "usual", "far", "is_kept"),
    [
        ("Fall height", range(2, 7), 24, True),
        ("Near misses", range(4), 12, True),
        ("Employees", range(10, 25), 120, True),
        ("Temperature", range(4, 32), -2, True),
        ("Employees", range(10, 25), 2100, False),
        ("Age", range(18, 62), 144, False),
    ],
)
def test_a_far_value_that_could_be_true_keeps_its_row(header, usual, far, is_kept):
    frame = pd.DataFrame({header: [*picks(list(usual)), far]})
    values, bad = as_prediction_reads(frame, drafted(frame).codebook)
    assert (not bad, values[header].notna().all()) == (is_kept, is_kept)


def test_a_labelled_rating_that_is_left_out_is_no_group(tmp_path):
    effort = np.array(picks(range(1, 6), 400))
    frame = (
        likert(400).clip(upper=effort, axis=0).assign(effort=effort, t=effort > RNG.random(400) * 6)
    )
    labels = dict(enumerate(["Very light", "Light", "Moderate", "Heavy", "Very heavy"], 1))
    pyreadstat.write_sav(
        frame.astype(int), tmp_path / "s.sav", variable_value_labels={"effort": labels}
    )
    accepted = load(tmp_path / "s.sav", targets=["t"], selection=Selection(["q*"]))
    assert accepted.for_training().codebook.column_with_role("group") is None


def test_a_target_coded_0_and_99_is_yes_and_no():
    assert drafted(pd.DataFrame({"t": picks([0, 99])}), "t").codebook.columns["t"].levels == (0, 99)


@pytest.mark.parametrize(
    ("header", "answers", "role", "kind"),
    [
        ("industry", [1521, 1761, 1799, 1622], "feature", "nominal"),
        ("STATE_CD", range(1, 20), "background", "nominal"),
        ("x", [238110, 236220, 238160], "feature", "nominal"),
        ("Risk level", [1, 2, 3, 4], "feature", "ordinal"),
        ("Year", range(2010, 2020), "feature", "numeric"),
        ("Target", range(43_800, 44_100), "ignore", None),
        ("Salary", range(43_800, 44_100), "feature", "numeric"),
        ("user_id", range(1, 20), "id", None),
        ("House Number", range(1, 900), "ignore", None),
        ("x", ["hat vest", "hat", "vest", "mask", "hat mask", "vest mask"], "feature", "multi"),
        ("x", ["帽┋靴", "帽", "靴", "靴┋手套", "手套┋帽"], "feature", "multi"),
        ("x", ["Dust;Noise;Falls;", "Noise;Dust;Falls;", "Falls;Dust;Noise;"], "ignore", None),
        ("E-mail", ["E-mail", ""], "feature", "binary"),
        ("How old are you?", range(18, 60), "background", "numeric"),
        ("Trade", [1, 2, 3, 4], "background", "nominal"),
        ("Did you experience a fall?", ["Yes", "No"], "feature", "binary"),
        ("Experience", ["Poor", "Fair", "Good"], "feature", "ordinal"),
        ("Wage", [f"RM {n}" for n in range(1500, 4000)], "feature", "numeric"),
        ("Oran", [f"%{n}" for n in range(5, 99)], "feature", "numeric"),
        ("Weight", RNG.normal(80, 9, 50), "background", "numeric"),
        ("Weight", RNG.gamma(9, 1 / 9, 50), "weight", None),
        ("Sampling weight", RNG.gamma(9, 500, 50), "weight", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_column_is_taken_for(header, answers, role, kind):
    column = drafted_column(picks(list(answers)), header)
    assert (column.role, column.type) == (role, kind)


def test_skip_codes_are_missing():
    assert set(drafted_column(picks([1, 2, 3, 4, -2, -3, "(跳过)"])).missing) == {-2, -3, "(跳过)"}


def test_numbers_lose_their_unit_but_another_unit_is_a_bad_answer():
    frame = pd.DataFrame({"Drop": ["1 metre", *(f"{n} metres" for n in range(2, 60)), "9 ft"]})
    values, bad = as_prediction_reads(frame, drafted(frame).codebook)
    assert values["Drop"].tolist()[:59] == list(range(1, 60))
    assert [one.answer for one in bad] == ["9 ft"]


def test_labelled_codes_give_the_order_in_any_language(tmp_path):
    labels = {
        "count": {7: "7 or more", 9: "DK"},
        "thai": {1: "ไม่เห็นด้วยอย่างยิ่ง", 2: "ไม่เห็นด้วย", 3: "เห็นด้วย", 4: "เห็นด้วยอย่างยิ่ง"},
        "job": {1: "Roofer", 2: "Welder", 3: "Driver"},
        "lead": {1: "Ilsa Vastrik", 2: "Zed Obunwe", 3: "Peter Quorndale"},
    }
    frame = pd.DataFrame({name: picks(list(codes)) for name, codes in labels.items()})
    frame["count"] = picks([*range(8), 9])
    pyreadstat.write_sav(frame, tmp_path / "s.sav", variable_value_labels=labels)
    draft = drafted(tmp_path / "s.sav")
    count, thai, job, _ = draft.codebook.columns.values()
    assert (count.type, count.levels, count.missing) == ("ordinal", tuple(range(8)), (9,))
    assert (thai.type, thai.labels) == ("ordinal", tuple(labels["thai"].values()))
    assert job.type == "nominal"
    assert "Vastrik" not in draft.text


def two_scales(seed, names):
    rng = np.random.default_rng(seed)
    factors = rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], 300)
    latent = np.column_stack([np.repeat(factors, 4, axis=1), np.zeros((300, 2))])
    latent[:, 1] *= -1
    answers = np.clip(np.rint(latent + 0.8 * rng.normal(size=latent.shape) + 3), 1, 5)
    return pd.DataFrame(answers.astype(int), columns=names)


@pytest.mark.parametrize(
    "names",
    [
        [f"q{n}" for n in range(10)],
        ["SC1", "SC2r", "SC3", "SC4", "WP_1", "WP_2", "WP_3", "WP_4", "x", "y"],
        [f"How far do you agree? [{letter}]" for letter in "abcdefghij"],
    ],
    ids=lambda names: names[0],
)
def test_scales_are_proposed_with_their_reversed_items(names):
    dataset = load(two_scales(0, names)).for_analysis()
    scales = dataset.codebook.scales
    found = {(scale.items, scale.reverse) for scale in scales.values()}
    assert found == {(tuple(names[:4]), (names[1],)), (tuple(names[4:8]), ())}
    again = load(two_scales(0, names), parse_codebook(dataset.report.draft)).for_analysis()
    pd.testing.assert_frame_equal(again.values, dataset.values)


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from([40, 300]))
def test_unrelated_items_make_no_scale(seed, rows):
    frame = likert(rows, 12, seed, loading=0).add_prefix("item_")
    assert propose_scales(drafted(frame).codebook, frame.astype(float)) == {}


def test_features_and_ignore_take_patterns_and_keep_the_design():
    frame = likert(items=12).assign(Site=picks(list("ABCDEF"), 200), t=picks([0, 1], 200, 1))
    selection = Selection(["q1*", "q2,Q3"], ["q11"])
    roles = {
        n: c.role for n, c in drafted(frame, "t", selection=selection).codebook.columns.items()
    }
    features = dict.fromkeys(["q1", "q2", "q3", "q10"], "feature")
    assert roles == features | {"q11": "ignore", "Site": "group", "t": "target"}
    chosen = selection.applied(drafted(frame, "t").codebook)
    assert [one.name for one in chosen.features] == list(features)
    with pytest.raises(DataError, match='no column "z'):
        drafted(frame, selection=Selection(["z*"]))


def test_doubts_lead_the_terminal_the_page_and_the_codebook(tmp_path):
    frame = likert(150, 3, loading=0).assign(rare=[2, 3] * 3 + [None] * 144)
    frame.to_csv(tmp_path / "s.csv", index=False)
    report = toeboard.validate(tmp_path / "s.csv").report
    (doubt,) = report.to_json()["doubts"]
    assert (doubt["columns"], doubt["reason"]) == (["rare"], "mostly_blank")
    assert [one["sure"] for one in report.to_json()["guesses"]] == [True, True, True, False]
    assert '"rare"' in report.draft.splitlines()[1]
    page = report.files["page"].read_text()
    assert page.index(doubt["check"]) < page.index("What was assumed")
    said = CliRunner().invoke(validate, [str(tmp_path / "s.csv"), "--ignore", "q0", "q1"])
    assert said.stderr.startswith('Check these guesses:\n  "rare"')
    assert 'as you asked): "q0", "q1"' in said.stderr


def test_a_file_whose_columns_are_all_set_aside_passes_the_gate():
    assert (
        not load(pd.DataFrame({"Name": ["Zed Obunwe"], "Kind": ["fall"]}))
        .for_analysis()
        .codebook.features
    )


def test_a_word_for_a_count_does_not_take_an_item_from_its_battery():
    frame = likert(300, 5)
    frame.columns = [
        *(f"Stress [{one}]" for one in ("I worry", "I sleep badly", "I feel tense")),
        "Stress [Criticism stays with me for days]",
        "Days worked last week",
    ]
    frame.iloc[:6, 3] = 99
    *_, item, count = drafted(frame).codebook.columns.values()
    assert (item.type, item.levels, item.range) == ("ordinal", (1, 2, 3, 4, 5), None)
    assert count.type == "numeric"


def test_a_large_amount_headed_target_is_no_deadline():
    frame = pd.DataFrame({"target": np.random.default_rng(0).integers(60_000, 230_000, 120)})
    assert drafted(frame, "target").codebook.columns["target"].type == "numeric"
