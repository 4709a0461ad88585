import pytest
from hypothesis import given
from hypothesis import strategies as st

from toeboard.workbench.codebook_file import Revision, rewritten
from toeboard.workbench.drafts import merged
from toeboard.workbench.edits import Answers, Change, edited
from toeboard.workbench.uploads import safe_name
from toeboard_core.codebook import Scale, parse_codebook
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.errors import CodebookError

TEXT = """# Ours, by hand.
name = "site"

[columns.trust]  # Reworded in spring.
type = "ordinal"
levels = [1, 2, 3]
labels = ["Low", "Middle", "High"]
aliases = { "3" = ["Top"] }

[columns.rushed]
type = "ordinal"
levels = [1, 2, 3]

[columns."hurt?"]
type = "binary"
levels = ["no", "yes"]

[columns.site]
role = "group"

[columns.notes]
role = "ignore"

[scales.climate]
items = ["trust", "rushed"]
reverse = ["rushed"]
"""
BOOK = parse_codebook(TEXT)
CELLS = Answers(
    labels={"b": "b", "10": "10", "9": "9"},
    is_complete=True,
    is_numeric=False,
    is_private=False,
    is_prose=False,
)
ANSWERS = dict.fromkeys([*BOOK.columns, "new"], CELLS)


def after(name, book=BOOK, answers=ANSWERS, **change):
    return edited(book, [Change(columns=[name], **change)], [], answers)


changes = st.builds(
    Change,
    columns=st.lists(st.sampled_from(list(ANSWERS)), min_size=1, max_size=2, unique=True),
    keys=st.fixed_dictionaries(
        {},
        optional={
            "role": st.sampled_from(["feature", "target", "group", "ignore"]),
            "type": st.sampled_from(["binary", "ordinal", "nominal", "numeric", "multi", "text"]),
            "wording": st.text(max_size=8),
        },
    ),
    answer=st.sampled_from([None, None, 1, "High", "yes", 'a "b"\\', -99]),
    means=st.sampled_from(["level", "missing", "alias"]),
    level=st.sampled_from([2, "no"]),
    reverse=st.booleans(),
)


@given(st.lists(changes, max_size=6))
def test_any_change_is_refused_or_is_what_the_file_then_says(steps):
    revision = Revision("", TEXT, BOOK)
    for step in steps:
        try:
            book = edited(revision.codebook, [step], [], ANSWERS)
        except CodebookError:
            continue
        revision = Revision("", rewritten(revision, book), book)
        assert parse_codebook(revision.text) == book
        assert "# Ours, by hand." in revision.text
        assert "# Reworded in spring." in revision.text


def test_labels_follow_their_levels_and_a_binary_keeps_its_positive():
    trust = after("trust", order=[3, 1, 2]).columns["trust"]
    assert (trust.levels, trust.labels) == ((3, 1, 2), ("High", "Low", "Middle"))
    assert after("hurt?", reverse=True).columns["hurt?"].positive == "yes"


def test_a_level_takes_its_other_spellings_to_its_new_meaning():
    joined = AnswerParser(after("trust", answer=3, means="alias", level=2).columns["trust"])
    assert [joined.parse(answer) for answer in (3, "Top", "High")] == [1, 1, 1]
    assert after("trust", answer=3, means="missing").columns["trust"].missing == (3, "High", "Top")


def test_a_column_brought_back_gets_levels_unless_it_may_name_people():
    assert after("notes", keys={"role": "feature"}).columns["notes"].levels == (9, 10, "b")
    private = {"notes": CELLS.model_copy(update={"is_private": True})}
    notes = after("notes", answers=private, keys={"role": "feature"}).columns["notes"]
    assert (notes.private, notes.levels) == (True, ())


def test_a_single_role_moves_and_a_scale_loses_what_cannot_be_scored():
    moved = after("notes", keys={"role": "group"})
    assert (moved.column_with_role("group"), moved.columns["site"].role) == ("notes", "ignore")
    assert not after("rushed", keys={"type": "nominal"}).scales
    with pytest.raises(CodebookError, match="has 3 answers"):
        after("trust", keys={"type": "binary"})


def test_a_new_draft_changes_only_what_the_user_left_alone():
    mine = after("trust", after("hurt?", keys={"role": "target"}), keys={"wording": "Mine"})
    mine = edited(mine, [Change(columns=["rushed"], keys={"role": "background"})], [], ANSWERS)
    mine = edited(mine, [], [("climate", None), ("own", Scale(items=("rushed",)))], ANSWERS)
    drafted = BOOK.with_columns({name: {"role": "consequence"} for name in ("trust", "rushed")})
    result = merged(BOOK, mine, drafted)
    roles = [result.columns[name].role for name in ("trust", "rushed", "hurt?")]
    assert roles == ["consequence", "background", "target"]
    assert (result.columns["trust"].wording, list(result.scales)) == ("Mine", ["own"])


@given(st.text())
def test_a_files_name_is_never_a_path(name):
    safe = safe_name(name)
    assert safe.strip(".")
    assert not {*safe} & {*"/\\\0:"}
    assert len(safe.encode()) < 255
