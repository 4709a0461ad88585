import pytest

from tests.analysis.logs import planted_log
from toeboard_analysis.logs.rules import baskets, report
from toeboard_analysis.logs.rules.analysis import analyse
from toeboard_analysis.logs.rules.baskets import read_baskets
from toeboard_analysis.logs.rules.mining import Thresholds
from toeboard_analysis.page import render
from toeboard_core.errors import DataError


def test_baskets_forgive_spelling_repeats_and_blank_lines(tmp_path):
    text = "Gloves; boots\r\n\r\ngloves ;GLOVES;\r\ngloves\r\n"
    (tmp_path / "kit.csv").write_bytes(text.encode("utf-16"))
    cases = read_baskets(tmp_path / "kit.csv")
    assert {item.level: list(rows) for item, rows in cases.ticks} == {
        "gloves": [0, 1, 2],
        "boots": [0],
    }


@pytest.mark.parametrize("place", [lambda n: 0, lambda n: n % 3])
def test_baskets_keep_names_contact_details_and_prose_off_the_page(tmp_path, place):
    workers = ["Zbigniew Okonjo", "Thandiwe Bergkamp", "Oisin Tuilagi"]
    prose = "he said that he would never wear one of those again"
    kit = [["hat", "vest", "kim@example.com"], ["boots", "gloves", prose], ["mask", "ear plugs"]]
    lines = [list(kit[n % 3]) for n in range(90)]
    for n, line in enumerate(lines):
        line.insert(place(n // 3), workers[n % 3])
    (tmp_path / "kit.csv").write_text("\n".join(map(",".join, lines)), encoding="utf-8")
    analysis = analyse(read_baskets(tmp_path / "kit.csv"), Thresholds())
    page = render(report.build(analysis, ()))
    assert "gloves" in page
    assert not [word for word in ("Okonjo", "Bergkamp", "Tuilagi", "kim@", "wear") if word in page]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("log.csv", planted_log(50).to_csv(index=False).encode(), "looks like a header"),
        ("kit.txt", b"1 4 9\n2 4\n", "no line with two items"),
        ("kit.txt", b"", "no line with two items"),
        ("note.txt", b"Today, the lad went up the ladder with no one at its foot", "sentences"),
        ("kit.json", b'[["hat", "vest"]]', "save kit.json as CSV"),
        ("kit.csv", bytes(range(256)), "not look like text"),
        ("kit.csv", b'hat,"vest\nboots,hat\n', "basket 1: an item runs over several lines"),
        ("kit.csv", b"hat,vest\n" * 200, "more than 300 entries"),
    ],
    ids=range(8),
)
def test_what_is_not_baskets_is_refused(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(baskets, "MOST_ENTRIES", 300)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_baskets(tmp_path / name)


def test_baskets_take_an_encoding_and_say_which_was_detected(tmp_path):
    path = tmp_path / "a.basket"
    path.write_bytes(("каска,перчатки\nкаска,очки\n" * 9).encode("cp1251"))
    assert "read as cp1251" in read_baskets(path).notes[0]
    assert not read_baskets(path, "cp1251").notes
    with pytest.raises(DataError, match='not in the encoding "utf-8"'):
        read_baskets(path, "utf-8")
