import pytest
from hypothesis import given
from hypothesis import strategies as st

from toeboard_core.codebook import Codebook, Column, load_codebook, parse_codebook
from toeboard_core.codebook.headers import match_headers
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.errors import CodebookError

ITEM = 'type = "ordinal"\nlevels = [1, 2, 3]\n'
TWO_ITEMS = f'name = "s"\n[columns.a]\n{ITEM}[columns.b]\n{ITEM}'


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("levels = [1, 2]", "columns.q.type: is missing"),
        ('type = "likert"', "columns.q.type: must be 'binary'"),
        ('type = "ordinal"\nlevls = [1]', r'columns.q.levls: .*did you mean "levels"'),
        ('type = "ordinal"', "columns.q.levels: is missing"),
        ('type = "ordinal"\nlevels = "1-5"', "columns.q.levels: must be a list"),
        ('type = "ordinal"\nlevels = [[1], 2]', "columns.q.levels: an answer must be"),
        ('type = "binary"\nlevels = [1, 2, 3]', "columns.q.levels: .*exactly two"),
        ('type = "nominal"\nlevels = ["Yes", " yes"]', "columns.q.levels: .*already means"),
        ('type = "binary"\nlevels = [1, 2]\npositive = 3', "columns.q.positive"),
        (ITEM + 'labels = ["a"]', "columns.q.labels: there are 1 for 3"),
        (ITEM + 'labels = ["0", "1", "2"]', "columns.q.labels: .*already means"),
        (ITEM + "missing = [3]", "columns.q.missing: .*already means"),
        (ITEM + 'aliases = {4 = ["four"]}', "columns.q.aliases"),
        (ITEM + "cut = 1", "columns.q.cut"),
        (ITEM + "range = [1, 3]", "columns.q.range"),
        (ITEM + "open = true", "columns.q.open"),
        (ITEM + "blank = 0", "columns.q.blank"),
        ('type = "numeric"\nrange = [5, 1]', "columns.q.range"),
        ('type = "numeric"\ncut = "high"', "columns.q.cut"),
        ("type = ordinal", "not valid TOML.*line 3.*type = ordinal"),
    ],
)
def test_a_mistake_in_a_column_names_its_key(keys, message):
    with pytest.raises(CodebookError, match=message):
        parse_codebook(f'name = "s"\n[columns.q]\n{keys}\n')


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('[scales.s]\nitems = ["a", "z"]', 'scales.s.items: "z" is not a column'),
        ('[scales.s]\nitems = ["a", "a"]', "scales.s.items: .*twice"),
        ("[scales.s]\nitems = []", "scales.s.items: must not be empty"),
        ('[scales.s]\nitems = ["a"]\nreverse = ["b"]', "scales.s.reverse"),
        ('[scales.a]\nitems = ["a", "b"]', "scales.a: a column has the same name"),
        (
            '[columns.n]\ntype = "numeric"\n[scales.s]\nitems = ["n"]\nreverse = ["n"]',
            "needs a range",
        ),
        ('[columns.x]\nrole = "id"\n[columns."y z"]\nrole = "id"', 'columns."y z".role'),
    ],
)
def test_a_mistake_between_entries_names_its_key(more, message):
    with pytest.raises(CodebookError, match=message):
        parse_codebook(TWO_ITEMS + more)


@pytest.mark.parametrize("name", ["", "a/b", "a@b", "..", "c:d"])
def test_the_name_must_suit_a_model(name):
    with pytest.raises(CodebookError, match="name: use"):
        parse_codebook(TWO_ITEMS.replace('"s"', f'"{name}"'))


def test_a_newer_format_is_refused_before_its_unknown_keys():
    with pytest.raises(CodebookError, match="Upgrade toeboard"):
        parse_codebook("format = 2\nnovelty = 1\n" + TWO_ITEMS)


def test_a_file_from_notepad_loads_and_a_missing_one_is_named(tmp_path):
    path = tmp_path / "c.toml"
    with pytest.raises(CodebookError, match=r"c\.toml"):
        load_codebook(path)
    path.write_text(TWO_ITEMS.replace("ordinal", "Ordinal"), encoding="utf-8-sig", newline="\r\n")
    assert load_codebook(path) == parse_codebook(TWO_ITEMS)


def test_whatever_shares_answers_with_a_target_is_no_feature():
    scales = '[scales.t]\nrole = "target"\nitems = ["a"]\n[scales.both]\nitems = ["a", "b"]'
    assert [one.name for one in parse_codebook(TWO_ITEMS + scales).features] == ["b"]
    item_as_target = TWO_ITEMS + 'role = "target"\n[scales.both]\nitems = ["a", "b"]'
    assert [one.name for one in parse_codebook(item_as_target).features] == ["a"]


def test_a_copy_derives_its_own_variables():
    book = parse_codebook(TWO_ITEMS)
    assert list(book.variables) == ["a", "b"]
    assert list(book.model_copy(update={"columns": {"a": book.columns["a"]}}).variables) == ["a"]


def test_headers_match_by_name_then_alias_then_wording():
    book = parse_codebook(TWO_ITEMS + 'headers = ["Q2"]\n[columns.c]\nwording = "Hurt?"\n' + ITEM)
    assert match_headers([" hurt? ", "q2", "A"], book) == {"a": "A", "b": "q2", "c": " hurt? "}


answers = st.one_of(st.integers(-99, 99), st.text(min_size=1, max_size=8)).filter(
    lambda answer: answer_key(answer) != ""
)


@given(st.text(max_size=12), st.lists(answers, min_size=1, max_size=6, unique_by=answer_key))
def test_any_codebook_survives_its_own_toml(header, levels):
    book = Codebook(name="s", columns={header: Column(type="nominal", levels=levels)})
    assert parse_codebook(book.to_toml()) == book


def test_a_repeated_header_matches_however_pandas_or_our_reader_numbered_it():
    def book(*names):
        return Codebook(name="x", columns={name: {"type": "numeric"} for name in names})

    assert match_headers(["Safe?", "Safe?.1"], book("Safe?", "Safe? (2)"))["Safe? (2)"] == "Safe?.1"
    assert match_headers(["Safe?", "Safe? (2)"], book("Safe?", "Safe?.1"))["Safe?.1"] == "Safe? (2)"
    assert match_headers(["Q3.1"], book("Q3 (2)")) == {}
