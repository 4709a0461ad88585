"""Clusters and drift are found by the data, whatever the header."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from benchmarks.accuracy.messy import KINDS, clustered, drifting, noise
from tests.validation.builders import likert_codebook
from toeboard_core.codebook import parse_codebook
from toeboard_validation.drafting import draft_codebook
from toeboard_validation.loading import load, read_files

HURT = '[columns.hurt]\nrole = "target"\ntype = "binary"\nlevels = ["no", "yes"]\n'
TRADES = ("mason", "roofer", "welder", "joiner", "painter", "plumber", "glazier", "rigger", "tiler")
PLACES = ["Harbour", "Meadow", "Quarry", "Orchard", "Viaduct", "Library", "Reservoir", "North Yard"]
MESES = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
MESES = MESES.split()


def rng(seed=0):
    return np.random.default_rng(seed)


def roles(dataset):
    columns = dataset.codebook.columns.items()
    return {n: c.role for n, c in columns if c.role not in ("feature", "background")}


def is_split_by(dataset, labels):
    return pd.Series(dataset.design.clusters).groupby(labels.to_numpy()).nunique().max() > 1


@pytest.mark.parametrize(
    ("header", "label", "is_private"),
    [
        ("Address", "{} Mill Road".format, True),
        ("Reply to", "boss{}@example.org".format, True),
        ("工地", "{}号".format, False),
        ("Budowa", lambda site: site * 7 % 20 + 1, False),
    ],
)
def test_a_column_along_which_the_target_clusters_becomes_the_group(header, label, is_private):
    frame = clustered(header, label, 20, rng())
    dataset = load(frame, targets=["hurt"]).for_training()
    assert not is_split_by(dataset, frame[header])
    drafted = parse_codebook(dataset.report.draft).columns[header]
    assert (drafted.role, drafted.private) == ("group", is_private)
    assert any(f'"{header}" is the group. Rows that share one' in note for note in dataset.notes)
    is_known_header = header in ("工地", "Budowa")
    assert any(header in one.columns for one in dataset.report.doubts) != is_known_header
    assert "Mill" not in dataset.report.draft + dataset.codebook.to_toml()


def test_numbered_labels_are_sites_even_where_only_the_target_clusters():
    frame = clustered("Obra", "Obra {}".format, 12, rng())
    frame.iloc[:, :12] = noise(rng(), 300).iloc[:, :12]
    assert roles(load(frame, targets=["hurt"]).for_training())["Obra"] == "group"


def test_good_predictors_stay_features_and_idle_columns_stay_aside():
    frame, draws = noise(rng(), 600), rng(1)
    trade, age = draws.integers(9, size=600), draws.integers(18, 60, 600)
    frame.iloc[:, :12] = (frame.iloc[:, :12] + (age[:, None] - 40) // 8).clip(1, 5)
    frame = frame.assign(
        trade=np.array(TRADES)[trade],
        age=age,
        hurt=np.where(draws.random(600) < trade / 14 + age / 150, "yes", "no"),
        Address=[f"{n} Mill Road" for n in draws.integers(30, size=600)],
        Timestamp=pd.date_range("2024-01-01", periods=600),
    )
    frame["Date of birth"] = pd.Timestamp("2024-01-01") - pd.to_timedelta(365 * age, unit="D")
    frame["Comments"] = np.where(frame["hurt"] == "yes", draws.choice(["sore", "cut"], 600), "fine")
    aside = dict.fromkeys(["Address", "Timestamp", "Date of birth", "Comments"], "ignore")
    assert roles(load(frame, targets=["hurt"]).for_training()) == {"hurt": "target"} | aside


@pytest.mark.parametrize("entry", ["", '[columns.Foreman]\nrole = "ignore"\n'])
def test_a_users_codebook_is_tested_too_unless_it_vouches_for_the_column(entry):
    frame = KINDS["Sites as foremen"](rng())
    dataset = load(frame, likert_codebook(12, HURT + entry)).for_training()
    assert not is_split_by(dataset, frame["Foreman"])
    assert any("trusted = true" in note for note in dataset.notes)
    vouched = HURT + '[columns.Foreman]\nrole = "ignore"\ntrusted = true\n'
    assert is_split_by(load(frame, likert_codebook(12, vouched)).for_training(), frame["Foreman"])


def test_sites_above_the_declared_crews_are_kept_whole_too():
    frame = clustered("Address", "{} Mill Road".format, 12, rng())
    frame["Crew"] = frame["Address"].factorize()[0] * 3 + rng(1).integers(3, size=300)
    dataset = load(frame, targets=["hurt"]).for_training()
    assert roles(dataset)["Crew"] == "group"
    assert not is_split_by(dataset, frame["Address"])


def test_a_header_gives_way_to_the_column_that_the_data_points_to():
    frame = KINDS["Sites as foremen"](rng()).assign(Company=rng(1).choice(list("ABCDEF"), 300))
    found = roles(load(frame, targets=["hurt"]).for_training())
    assert (found["Foreman"], found["Company"]) == ("group", "ignore")


@pytest.mark.parametrize(
    "written",
    [
        lambda dates: dates.dt.strftime("%d/%m/%Y"),
        lambda dates: dates.dt.strftime("%Y-%m"),
        lambda dates: dates.dt.strftime("01/%m/%Y"),
        lambda dates: dates.astype("datetime64[s]").astype("int64"),
    ],
)
def test_any_date_along_which_the_target_drifts_orders_the_rows(written):
    frame = drifting(rng(1)).rename(columns={"Marca temporal": "Timestamp"})
    dates, header = frame["Timestamp"], "Timestamp"
    frame[header] = written(dates)
    if frame[header].astype(str).str.len().max() == 7:
        frame, header = frame.rename(columns={header: "Enviado"}), "Enviado"
    dataset = load(frame, targets=["hurt"]).for_training()
    assert pd.Series(dataset.design.times).corr(dates, method="spearman") > 0.98
    assert any(f'"{header}" is the time. "hurt" drifts along it' in note for note in dataset.notes)


@pytest.mark.parametrize(
    "written",
    [
        lambda day: f"{day.year}年{day.month}月{day.day}日",
        lambda day: f"{day.year}. {day.month}. {day.day}",
        lambda day: f"{day.day} de {MESES[day.month - 1]} de {day.year}",
        lambda day: f"{day:%Y%m%d}",
        lambda day: f"{day:%b-%y}",
        lambda day: f"{day:%m/%Y}",
        lambda day: f"Q{day.quarter} {day.year}",
        lambda day: f"{day:%Y-%m-%d}" * (day.day > 9),
    ],
)
def test_drift_is_found_in_any_spelling_of_a_date(written):
    frame = drifting(rng(1))
    dates = frame.pop("Marca temporal")
    dataset = load(frame.assign(Fecha=dates.map(written)), targets=["hurt"]).for_training()
    assert pd.Series(dataset.design.times).dropna().corr(dates, method="spearman") > 0.9


def test_a_persons_trade_grade_and_hire_date_are_not_the_design():
    frame = clustered("Trade", lambda site: TRADES[site], 9, rng())
    assert roles(load(frame, targets=["hurt"]).for_training()) == {"hurt": "target"}
    frame = clustered("Pay", "Grade {}".format, 10, rng())
    assert roles(load(frame, targets=["hurt"]).for_training()) == {"hurt": "target"}
    frame = drifting(rng(1)).rename(columns={"Marca temporal": "Hire date"})
    assert load(frame, targets=["hurt"]).for_training().design.times is None


def test_a_column_that_fixes_unrelated_numbers_names_sites():
    frame = clustered("Ort", lambda site: MESES[site], 7, rng())
    frame.iloc[:, :12] = noise(rng(), 300).iloc[:, :12]
    sites = frame["Ort"].factorize()[0]
    frame["floors"] = rng(1).permutation(40)[sites] + 12
    assert "Ort" not in roles(load(frame, targets=["hurt"]).for_training())
    frame["budget"] = rng(2).permutation(900)[sites]
    assert not is_split_by(load(frame, targets=["hurt"]).for_training(), frame["Ort"])


def only_the_target_clusters(names):
    frame = clustered("Bygge", names.__getitem__, len(names), rng())
    frame.iloc[:, :12] = noise(rng(), 300).iloc[:, :12]
    return frame


def role_of_the_column(frame):
    return load(frame, targets=["hurt"]).for_training().codebook.columns["Bygge"].role


def test_many_values_of_a_like_size_are_sites_unless_they_are_trades():
    assert role_of_the_column(only_the_target_clusters(PLACES)) == "group"
    assert role_of_the_column(only_the_target_clusters(TRADES)) == "feature"
    assert role_of_the_column(only_the_target_clusters(PLACES + PLACES[:2] * 5)) == "feature"


def test_a_few_values_are_sites_if_their_rows_were_gathered_together():
    frame = only_the_target_clusters(PLACES[:6])
    visits = frame["Bygge"].map(PLACES.index)
    assert role_of_the_column(frame) == "feature"
    assert role_of_the_column(frame.sort_values("Bygge")) == "feature"
    assert role_of_the_column(frame.iloc[visits.argsort()]) == "group"
    sent = pd.Timestamp("2024-03-01") + pd.to_timedelta(24 * visits + frame.index % 9, unit="h")
    assert role_of_the_column(frame.assign(Timestamp=sent)) == "group"


@pytest.mark.parametrize("header", ["Baustelle", "Chantier", "工地"])
def test_a_foreign_word_for_a_site_makes_the_group(header):
    frame = clustered(header, lambda site: MESES[site], 12, rng())
    frame.iloc[:, :12] = noise(rng(), 300).iloc[:, :12]
    assert roles(load(frame, targets=["hurt"]).for_training())[header] == "group"


def test_a_foreign_word_for_a_trade_keeps_it_a_feature():
    frame = clustered("Oficio", lambda site: TRADES[site], 9, rng())
    assert roles(load(frame, targets=["hurt"]).for_training()) == {"hurt": "target"}


@pytest.mark.parametrize(("rounded_share", "settled"), [(0, 1), (0.7, 2)])
def test_a_quantity_that_settles_another_answer_is_no_group(rounded_share, settled):
    draws = rng()
    hours = draws.integers(10, 70, 600)
    hours = np.where(draws.random(600) < rounded_share, hours // 5 * 5, hours)
    frame = pd.DataFrame(draws.integers(1, 4, (600, 3)), columns=[*"abc"])
    for item in "ab"[:settled]:
        frame[item] = np.where(hours < 20, 3, np.where(draws.random(600) < 0.95, 1, 2))
    frame = frame.assign(hrs1=hours, pay=hours + draws.normal(0, 20, 600))
    assert roles(load(frame, targets=["pay"]).for_training()) == {"pay": "target"}


def test_repeated_answers_across_groups_are_not_blamed_on_ids():
    frame = clustered("Site", "Site {}".format, 6, rng())
    copies = frame.drop_duplicates("Site")
    frame = pd.concat([frame, copies.assign(Site=np.roll(copies["Site"], 1))])
    notes = " ".join(load(frame, targets=["hurt"]).for_training().notes)
    assert 'different people where they differ in "Site"' in notes
    assert "numbers its people" not in notes


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([0] * 400 + [8870] * 7 + [1900] * 5 + [560, 170, 2037, "L130"], "nominal"),
        ([*range(20, 60)] * 10 + ["L30"], "numeric"),
    ],
)
def test_a_lettered_code_among_scattered_numbers_makes_them_codes(values, kind):
    draft = draft_codebook(read_files(pd.DataFrame({"hazsub": list(map(str, values))})))
    assert draft.codebook.columns["hazsub"].type == kind


@pytest.mark.parametrize(
    ("wording", "role"), [("Star sign at birth", "feature"), ("Building being worked on", "group")]
)
def test_a_files_own_description_outweighs_the_looks_of_the_answers(tmp_path, wording, role):
    frame = only_the_target_clusters(PLACES)
    pyreadstat.write_sav(
        frame.assign(Bygge=frame["Bygge"].map(PLACES.index)),
        tmp_path / "a.sav",
        column_labels={"Bygge": wording},
        variable_value_labels={"Bygge": dict(enumerate(PLACES))},
    )
    assert role_of_the_column(tmp_path / "a.sav") == role


def test_numbers_that_few_rows_give_do_not_make_a_question_a_group():
    frame = only_the_target_clusters(PLACES[:6])
    one_each = frame.drop_duplicates("Bygge").index
    frame.loc[one_each, "floors"] = [31, 12, 44, 27, 19, 38]
    frame.loc[one_each, "budget"] = [500, 731, 612, 150, 890, 333]
    assert role_of_the_column(frame) == "feature"
