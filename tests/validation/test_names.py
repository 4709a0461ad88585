"""No name reaches a draft. The names are made up by Faker, or by joining syllables."""

import numpy as np
import pandas as pd
import pytest
from faker import Faker
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.validation.builders import as_prediction_reads, drafted, picks
from toeboard_core.codebook import parse_codebook
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.loading import run_gate

LOCALES = [
    "en_GB", "en_IN", "en_NG", "es_MX", "pt_BR", "fr_FR", "de_DE", "it_IT", "pl_PL", "tr_TR",
    "id_ID", "vi_VN", "ru_RU", "uk_UA", "ar_SA", "fa_IR", "he_IL", "el_GR", "hi_IN", "th_TH",
    "zh_CN", "zh_TW", "ja_JP", "ko_KR",
]  # fmt: skip
STYLES = {
    "full": lambda person: person.name(),
    "surname": lambda person: person.last_name(),
    "given": lambda person: person.first_name(),
    "shouted": lambda person: f"{person.last_name()}, {person.first_name()}".upper(),
    "user": lambda person: person.user_name(),
}
HEADERS = ["Q7", "Foreman", "Signed off", "负责人", "Checked", "Responsable", "Crew"]
COINED = ["Quorndale", "Vastrik", "Obunwe", "Tadmorek"]


def people(locale, style, count=6):
    person = Faker(locale)
    person.seed_instance(len(locale + style))
    return list(dict.fromkeys(STYLES[style](person) for _ in range(count)))


def everything_written(header, answers):
    frame = pd.DataFrame({header: picks(answers, 150), "hurt": picks(["no", "yes"], 150, seed=1)})
    draft = drafted(frame, "hurt")
    return "\n".join([draft.text, draft.codebook.to_toml(), *draft.notes])


@pytest.mark.parametrize("locale", LOCALES)
def test_no_column_of_names_is_written(locale):
    for at, style in enumerate(STYLES):
        names = people(locale, style)
        written = everything_written(HEADERS[(at + LOCALES.index(locale)) % len(HEADERS)], names)
        assert [name for name in names if f'"{name}"' in written] == [], style


@pytest.mark.parametrize(
    ("header", "ordinary", "planted"),
    [
        ("Q7", [], COINED),
        ("Q7", [], [f"Team {name}" for name in COINED]),
        ("Q7", [], [f"{at}. Ilsa {name}" for at, name in enumerate(COINED, 1)]),
        ("Q7", [], [f"z{name.lower()}{at}" for at, name in enumerate(COINED)]),
        ("Q7", [], [f"{at}. {name}" for at, name in enumerate(COINED, 1)]),
        ("Q7", [], ["Baker", "Brown", "Cook", "Hunter"]),
        ("Q7", [], ["Mark Brown", "Bill Wood", "Rose Hill"]),
        ("Q7", [], ["Lê Văn Hùng", "Đỗ Thị Lan", "Cao Minh Tâm"]),
        ("Q7", [], ["Dũng", "Tuấn", "Hùng"]),
        ("Q7", ["Thợ hàn", "Thợ điện"], ["Nguyễn Văn Dũng"]),
        ("Q7", [], ["王建设", "高中华"]),
        ("Location", [], [f"{a} {b}" for a, b in zip(COINED, COINED[::-1], strict=True)]),
        ("Area", [], ["MORALES", "VARGAS", "CASTILLO"]),
        ("Company rep", [], COINED),
        ("Q7", [], ["Z.Q.", "I.V.", "O.N.W."]),
        ("Q7", [], ["ZQD", "IVK", "ONW"]),
        ("Equipment", ["Dumper", "Roller"], ["Bill's van"]),
        ("Q7", [], ["さとうさん", "ナカムラ", "すずきさん"]),
        ("Empreiteira", ["Construtora Sol Ltda", "Gesso Norte"], ["Valdinei Vastrik ME"]),
        ("Contractor", ["Apex Ltd", "Metro Steel"], ["Peter Vastrik Plastering"]),
        ("Q7", [], ["老王", "小李", "张师傅"]),
        ("Q7", [], ["石塚", "宮脇", "小野寺", "梅沢"]),
        ("Q7", [], ["グエン・ヴァン", "スミス", "リベラ"]),
        ("Q7", [], [f"198.51.100.{n}(某省)" for n in range(4)]),
        ("Q7", [], [f"2001:db8::{n}a" for n in range(4)]),
        ("Inspector", [], ["ZQ", "IV", "ONW"]),
        ("Inspector", [], ["u1041", "u2207", "u3950"]),
        ("Q7", ["Manager", "Union", "Nobody"], ["Vastrik"]),
        ("Who would you tell?", ["Manager", "Union", "Nobody"], ["Baker"]),
        ("Q7", ["安全员", "项目经理", "工会"], ["刘志远"]),
        ("Trade", ["Roofer", "Welder", "Mason"], ["Ilsa Vastrik"]),
        ("Subcontractor", ["Apex Roofing Ltd", "Northern Steel"], ["Peter Quorndale"]),
        ("Subcontractor", ["Apex Roofing Ltd", "Northern Steel"], ["P. Quorndale"]),
        ("Subcontractor", ["Apex Roofing Ltd", "Northern Steel"], ["Murphy"]),
        ("Company", ["Apex Roofing Ltd", "Northern Steel"], ["Baker"]),
        ("Supplier", ["Apex Roofing Ltd", "Northern Steel"], ["O'BRIEN"]),
        ("Empresa", ["Andamios del Sur SL", "Grúas Norte"], ["José Obunwe"]),
        ("Who was there?", ["Manager", "Union;Manager"], ["Vastrik;Union", "Vastrik;Manager"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_column_with_any_name_is_private_as_a_whole(header, ordinary, planted):
    written = everything_written(header, ordinary + planted)
    assert [one for one in ordinary + planted if f'"{one}"' in written] == []
    assert not any(name in written for name in COINED)


@pytest.mark.parametrize(
    ("header", "answers"),
    [
        ("Q3", ["Scaffolder", "Banksman", "Steel Fixer", "Mason", "Carpenter"]),
        ("Q3", ["Head", "Back", "Hand", "Eye"]),
        ("Q3", ["Caída de altura", "Golpe", "Atrapamiento"]),
        ("Q3", ["Maurer", "Zimmerer", "Gerüstbauer"]),
        ("Q3", ["сварщик", "каменщик", "плотник"]),
        ("Q3", ["高处坠落", "物体打击", "触电", "坍塌"]),
        ("Q3", ["木工", "钢筋工", "电工", "架子工"]),
        ("Q3", ["추락", "끼임", "부딪힘"]),
        ("Q3", ["墜落・転落", "はさまれ・巻き込まれ", "転倒"]),
        ("Q3", ["Thợ hàn", "Thợ điện", "Thợ xây"]),
        ("Q3", ["roof", "yard", "trench", "trenhc"]),
        (
            "DEGREE_INJURY",
            ["NO DYS AWY FRM WRK,NO RSTR ACT", "DYS AWY FRM WRK & RESTRCTD ACT", "FATALITY"],
        ),
        ("Site", ["Leeds", "York", "Preston", "Dock Lane"]),
        ("Severity", ["Near miss", "FAC", "MTC", "RWC", "LTI"]),
        ("Empresa", ["Vastrik S.A.", "Obunwe S.L.", "Quorndale"]),
        ("Obra", ["Torre Central", "Colegio Santa Rosa", "Puente Norte"]),
        ("Q3", ["S01", "S02", "B-17"]),
        ("Oficio", ["Encofrador", "Ferrallista", "Gruista"]),
        ("Subcontractor", ["Vastrik", "Quorndale", "Murphy Scaffolding"]),
        ("Town", ["Quorndale", "Victoria", "Vastrik"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_trades_causes_firms_and_places_read_as_words(header, answers):
    column = drafted(pd.DataFrame({header: picks(answers)})).codebook.columns[header]
    assert set(column.levels) == set(answers)


def doubtful_file(answers=COINED):
    return pd.DataFrame({"Q7": picks(answers), "q": picks([1, 2, 3], seed=1)})


@settings(max_examples=10)
@given(st.permutations(range(120)))
def test_numbered_labels_follow_the_answers_and_not_the_rows_order(order):
    frame = doubtful_file()
    book = drafted(frame.iloc[order]).codebook
    values, bad = as_prediction_reads(frame.assign(Q7=frame["Q7"].str.upper()), book)
    by_frequency = frame["Q7"].value_counts().index
    assert not bad
    assert values["Q7"].tolist() == by_frequency.get_indexer(frame["Q7"]).tolist()


def test_a_new_name_counts_as_other():
    book = drafted(doubtful_file()).codebook
    values, _ = as_prediction_reads(doubtful_file(["Yendrip"]), book)
    assert (values["Q7"] == book.variables["Q7"].other).all()


def test_deleting_one_line_shows_the_answers():
    frame = doubtful_file()
    draft = drafted(frame)
    assert draft.reasons["Q7"].code == "could_be_names"
    kept, shown = (
        run_gate([read_sheet(frame)], parse_codebook(text)).for_analysis()
        for text in (draft.text, draft.text.replace("\nprivate = true", ""))
    )
    assert kept.codebook.columns["Q7"] == draft.codebook.columns["Q7"]
    assert set(shown.codebook.columns["Q7"].levels) == set(COINED)


def test_a_private_multi_select_keeps_a_flag_for_each_option():
    answers = ["Vastrik", "Obunwe", "Vastrik;Obunwe", "Obunwe;Tadmorek", "Tadmorek;Vastrik"]
    frame = doubtful_file(answers)
    values, _ = as_prediction_reads(frame, drafted(frame).codebook)
    flags = values.filter(like="Q7 [No.")
    assert np.array_equal(flags.sum(axis=1), frame["Q7"].str.count(";") + 1)


def test_a_tick_box_for_a_person_leaves_no_header():
    frame = pd.DataFrame({"Who? [Ilsa Vastrik]": picks(["Ilsa Vastrik", ""]), "q": picks([1, 2])})
    draft = drafted(frame)
    assert "Vastrik" not in draft.text + str(draft.notes)


def crews(seed):
    names = np.repeat(sorted(people("en_GB", "full", 12)), 10)
    return pd.DataFrame({"Crew": names, "trust": picks([1, 2, 3, 4, 5], len(names), seed=seed)})


def labels_of(frame):
    dataset = run_gate([read_sheet(frame)]).for_analysis()
    return dataset.pseudonyms(list(dataset.design.groups.categories)), dataset.report.group_key


def test_hidden_groups_labels_follow_from_the_rows_and_not_from_the_names():
    labels, key = labels_of(crews(0))
    assert len(set(labels)) == 12
    assert labels != sorted(labels)
    assert labels_of(crews(0).sample(frac=1, random_state=0))[0] == labels
    assert all(one != other for one, other in zip(labels_of(crews(1))[0], labels, strict=True))
    assert key.set_index("Label")["source row"][labels].tolist() == list(range(2, 122, 10))
