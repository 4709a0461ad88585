"""What a person meets at a Python prompt."""

from html import unescape

import numpy as np
import pytest

import toeboard
from benchmarks.accuracy.messy import noise
from tests.validation.builders import likert_codebook
from tests.validation.test_dependence import HURT


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path))
    return noise(np.random.default_rng(0), 120).rename(columns={"q1": '"><script>x</script>'})


def test_the_package_lists_its_names_and_version():
    assert {"train", "Codebook", "__version__"} <= set(dir(toeboard))
    assert all(getattr(toeboard, name) for name in dir(toeboard))


def test_x_and_y_are_sent_to_the_estimators(frame):
    y = frame.pop("hurt")
    for given in [(frame, y), (frame.to_numpy(), y.to_numpy()), (frame.to_numpy().tolist(),)]:
        with pytest.raises(toeboard.ToeboardError, match="ToeboardClassifier"):
            toeboard.train(*given)


@pytest.mark.parametrize(
    "mistake", [{"seed": None}, {"trials": 2.5}, {"target": 49}, {"max_bad_share": 10}]
)
def test_a_mistaken_option_gets_our_error(frame, mistake):
    with pytest.raises(toeboard.ToeboardError, match=r"whole|no column|0 to 1"):
        toeboard.train(frame, **{"target": "hurt"} | mistake)


def test_a_training_prints_briefly_and_gives_its_page_and_tables(frame):
    trained = toeboard.train(frame, target="hurt", trials=2, families="linear")
    card = trained.targets["hurt"]
    assert f"hurt: AUC {card.estimate:.2f}" in repr(trained)
    assert len(repr(trained)) < 600
    assert trained.scores.loc["hurt", "low"] == card.low
    assert trained.report.read_text(encoding="utf-8") in unescape(trained._repr_html_())
    assert "<script>" not in unescape(trained._repr_html_())
    assert len(trained.tables) == len(trained.document.tables) > 3
    assert '"hurt"' in repr(toeboard.load(f"{trained.model}/1"))


def test_a_simulated_result_says_so_wherever_it_shows(frame):
    rules = toeboard.rules()
    assert "SIMULATED" in repr(rules)
    assert {each for table in rules.tables.values() for each in table["Data"]} == {"simulated"}


def test_a_validation_lists_its_problems(frame):
    frame.loc[3, "q0"] = 77
    checked = toeboard.validate(frame, likert_codebook(1, HURT))
    assert checked.problems["column"].tolist() == ["q0"]
    assert "119 accepted" in repr(checked)
