import tomllib
from collections import Counter
from importlib.resources import files

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.validation.builders import drafted, drafted_column, picks
from toeboard_core import languages
from toeboard_core.languages import phrases, words
from toeboard_validation.drafting.ordering import in_order
from toeboard_validation.loading import load

LANGUAGES = languages.languages()
# Needed only where Faker lists too few names.
OPTIONAL = {"site_names", "given_names", "legal_forms", "surnames", "surname_characters"}


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_list_has_only_known_keys_and_orders_its_own_scales(code):
    language, english = LANGUAGES[code], LANGUAGES["en"]
    for section in ("answers", "dates", "grading", "bands", "headers", "logs"):
        assert language[section].keys() <= english[section].keys()
    for name in ("agreement", "frequency", "satisfaction", "quality", "level"):
        steps = [step.split("|")[0].strip() for step in language["scales"][name]]
        assert in_order(steps[::-1]) == steps
    for scale in language["scales"].values():
        said = [phrase for step in scale for phrase in set(phrases(step))]
        assert len(said) == len(set(said))


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_list_has_every_english_key_and_grade(code):
    language, english = LANGUAGES[code], LANGUAGES["en"]
    assert language.keys() == english.keys()
    for section in english.keys() - {"locales"}:
        assert not english[section].keys() - language[section].keys() - OPTIONAL, section
    assert len(language["logs"]["grades"]) == len(english["logs"]["grades"])


def test_no_status_is_both_open_and_finished():
    finished = words("headers.closed") | words("logs.finished")
    assert not {one for one in finished if languages.mentions(one, "logs.open")}


def test_no_word_has_two_grades():
    steps = zip(*languages.entries("logs.grades"), strict=True)
    said = Counter(phrase for step in steps for phrase in set(phrases("|".join(step))))
    assert not {phrase for phrase, count in said.items() if count > 1}


def test_no_word_is_yes_in_one_language_and_no_in_another():
    assert not words("answers.yes") & (words("answers.no") | words("answers.no_opinion"))


@pytest.mark.parametrize(
    "levels",
    [
        ["Nunca", "Casi nunca", "A veces", "Casi siempre", "Siempre"],
        ["从不", "很少", "有时", "经常", "总是"],
        ["非常不滿意", "不滿意", "普通", "滿意", "非常滿意"],
        ["Trifft gar nicht zu", "Trifft eher nicht zu", "Trifft eher zu", "Trifft voll zu"],
        ["Pas du tout d'accord", "Plutôt pas d'accord", "Plutôt d'accord", "Tout à fait d'accord"],
        ["Kesinlikle katılmıyorum", "Katılmıyorum", "Kararsızım", "KATILIYORUM"],
        ["Никогда", "Редко", "Иногда", "Часто", "Всегда"],
        ["لا أوافق بشدة", "لا أوافق", "محايد", "أوافق", "أوافق بشدة"],
        ["Rất không đồng ý", "Không đồng ý", "Đồng ý", "Rất đồng ý"],
        ["Nada preocupado", "Poco preocupado", "Bastante preocupado", "Muy preocupado"],
        ["A. 不同意", "B. 一般", "C. 同意"],
        ["不同意 (Disagree)", "一般 (Neutral)", "同意 (Agree)"],
        ["1 - ไม่เคย", "2 - บางครั้ง", "3 - เสมอ"],
        ["1 - Always", "2 - Sometimes", "3 - Never"],
        ["Menos de 6 meses", "De 1 a 2 años", "Más de 10 años"],
        ["25岁以下", "26-35岁", "36岁以上"],
        ["不到一年", "一至三年", "三至五年", "五年以上"],
        ["poniżej roku", "1-5 lat", "powyżej 10 lat"],
        ["① 매우 만족", "② 만족", "③ 불만족"],
        ["Rare", "Unlikely", "Possible", "Likely", "Almost certain"],
        ["I", "II", "III", "IV", "V"],
        ["Level 1", "Level 2", "Level 3"],
        ["一级", "二级", "三级"],
    ],
    ids=lambda levels: levels[0],
)
def test_scales_in_many_languages_are_put_in_order(levels):
    column = drafted_column(picks(levels))
    assert (column.type, list(column.levels)) == ("ordinal", levels)


@pytest.mark.parametrize(
    ("no", "yes"),
    [
        ("Nein", "Ja"), ("Non", "Oui"), ("Tidak", "Ya"), ("没有", "有"), ("아니오", "예"),
        ("いいえ", "はい"), ("Nie", "Tak"), ("Hayır", "Evet"), ("Нет", "Да"), ("لا", "نعم"),
        ("Không", "Có"), ("未受伤", "受伤"), ("No lesionado", "Lesionado"),
    ],
)  # fmt: skip
def test_the_positive_class_is_the_yes(no, yes):
    draft = drafted(pd.DataFrame({"t": picks([no, yes])}), "t")
    assert (draft.codebook.columns["t"].levels, draft.reasons["t"].sure) == ((no, yes), True)


def test_a_target_whose_yes_is_unknown_is_a_doubt():
    assert not drafted(pd.DataFrame({"t": picks(["Kyllä", "Ei"])}), "t").reasons["t"].sure


def test_dont_know_is_missing_in_any_language():
    column = drafted_column(picks(["Nunca", "A veces", "Siempre", "No sabe / No contesta"]))
    assert (column.type, column.missing) == ("ordinal", ("No sabe / No contesta",))


def test_a_scale_that_cannot_be_ordered_is_said_to_be_so():
    answers = ["Täysin eri mieltä", "Eri mieltä", "Samaa mieltä", "Täysin samaa mieltä"]
    draft = drafted(pd.DataFrame({"a": picks(answers), "b": picks(answers, seed=1)}))
    assert set(draft.codebook.columns["a"].levels) == set(answers)
    assert {one.reason.code for one in draft.guesses} == {"unordered_scale"}


@pytest.mark.parametrize(
    "headers",
    [
        ("Nombre de la obra", "Fecha del accidente", "Edad", "Días perdidos", "Apellido"),
        ("您所在的工地", "事故日期", "您的年龄", "损失工作日", "姓名"),
        ("Baustelle", "Unfalldatum", "Alter", "Ausfalltage", "Nachname"),
        ("현장명", "재해일자", "연령", "근로손실일수", "성명"),
    ],
    ids=lambda headers: headers[0],
)
def test_headers_give_roles_in_any_language(headers):
    columns = [
        picks(["S1", "S2", "S3", "S4", "S5", "S6"]),
        pd.date_range("2023-01-01", periods=120, freq="4D").astype(str),
        picks(range(19, 60), seed=1),
        picks(range(40), seed=2),
        picks(["Aa", "Bb", "Cc"], seed=3),
    ]
    frame = pd.DataFrame(dict(zip(headers, columns, strict=True)), index=range(120))
    book = load(frame.assign(t=picks([0, 1], seed=4)), targets=["t"]).for_training().codebook
    roles = [book.columns[header].role for header in headers]
    assert roles == ["group", "time", "background", "consequence", "ignore"]


def test_sections_that_are_parsed_apart_make_up_the_whole_file():
    for code, language in LANGUAGES.items():
        assert language == tomllib.loads((files(languages) / f"{code}.toml").read_text("utf-8"))


@given(st.lists(st.sampled_from(["site", "job", "jobs", "site2", "x", "7", "#"]), max_size=5))
def test_ascii_text_is_searched_as_any_other(words):
    find, text = languages.pattern("headers.site", "headers.trade"), " ".join(words)
    assert find.sub("-", text) + " ø" == find.sub("-", f"{text} ø")
