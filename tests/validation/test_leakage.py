import numpy as np
import pandas as pd
import pytest

from tests.validation.builders import likert
from toeboard_core.codebook import Codebook, Column
from toeboard_validation.leakage import find_leaks
from toeboard_validation.loading import load

ROWS = 300
RNG = np.random.default_rng(0)
SCORE, NOISE, CHANCE = RNG.normal(size=ROWS), RNG.normal(size=ROWS), RNG.random(ROWS)
HURT = (SCORE > 0.5) * 1.0
GRADE = np.digitize(SCORE, [-1, 0, 1]) * 1.0


def found(target, **features):
    """Each argument is a type and its values."""
    columns = {}
    for name, (kind, values) in {"y": target, **features}.items():
        levels = () if kind == "numeric" else range(max(int(np.nanmax(values)) + 1, 2))
        role = "target" if name == "y" else "feature"
        columns[name] = Column(role=role, type=kind, levels=tuple(levels))
    frame = pd.DataFrame({n: v for n, (_, v) in {"y": target, **features}.items()}, dtype=float)
    return [one.feature.name for one in find_leaks(frame, Codebook(name="s", columns=columns))]


LEAKS = {
    "its code": (("binary", HURT), ("binary", 1 - HURT)),
    "with a few slips": (("binary", HURT), ("binary", np.where(CHANCE < 0.01, 1 - HURT, HURT))),
    "days lost": (("binary", HURT), ("numeric", HURT * (1 + CHANCE * 30))),
    "the number behind it": (("binary", HURT), ("numeric", SCORE)),
    "asked only if hurt": (("binary", HURT), ("nominal", np.where(HURT, CHANCE // 0.25, np.nan))),
    "a partial copy": (("binary", HURT), ("binary", np.where(CHANCE < 0.5, HURT, np.nan))),
    "its top box": (("ordinal", GRADE), ("binary", GRADE == 3)),
    "its bands": (("numeric", SCORE), ("ordinal", GRADE)),
    "other units": (("numeric", SCORE), ("numeric", np.exp(SCORE).round(2))),
    "a record number": (
        ("binary", HURT),
        ("numeric", 220_000_000 + (SCORE + 2 * NOISE).argsort().argsort() * 9),
    ),
}
HONEST = {
    "right nine times in ten": (
        ("binary", HURT),
        ("binary", np.where(CHANCE < 0.1, 1 - HURT, HURT)),
    ),
    "AUC 0.98": (("binary", HURT), ("numeric", SCORE + 0.3 * NOISE)),
    "r 0.98": (("numeric", SCORE), ("numeric", SCORE + 0.2 * NOISE)),
    "a level each": (("binary", HURT), ("nominal", np.arange(ROWS))),
    "a level for two": (("binary", HURT), ("nominal", np.arange(ROWS) // 2)),
    "an idle record number": (("binary", HURT), ("numeric", np.arange(ROWS))),
    "one rare coincidence": (("binary", np.arange(ROWS) == 0), ("binary", np.arange(ROWS) == 0)),
}


@pytest.mark.parametrize("case", LEAKS)
def test_a_leak_is_found(case):
    target, feature = LEAKS[case]
    assert found(target, x=feature, other=("numeric", NOISE)) == ["x"]


@pytest.mark.parametrize("case", HONEST)
def test_an_honest_predictor_is_not(case):
    target, feature = HONEST[case]
    assert found(target, x=feature) == []


def test_the_items_of_an_undeclared_mean_are_found():
    items = likert(ROWS) - 1
    mean = ((items["q0"] + items["q1"] + 4 - items["q2"]) / 3).round(2)
    features = {name: ("ordinal", column) for name, column in items.items()}
    assert found(("numeric", mean), **features) == ["q0", "q1", "q2"]
    assert found(("numeric", mean + 0.3 * NOISE), **features) == []


@pytest.mark.parametrize("rows", [12, 20, 40])
def test_small_noisy_files_raise_no_alarm(rows):
    rng = np.random.default_rng(rows)
    for _ in range(10):
        features = {f"b{n}": ("binary", rng.integers(2, size=rows)) for n in range(20)}
        features |= {f"c{n}": ("nominal", rng.integers(rows // 2, size=rows)) for n in range(20)}
        features |= {f"n{n}": ("numeric", rng.random(rows)) for n in range(20)}
        assert found(("binary", np.arange(rows) % 4 == 0), **features) == []
        assert found(("numeric", rng.random(rows)), **features) == []


def consequences(frame, target="hurt"):
    columns = load(frame, targets=[target]).for_training().codebook.columns
    return [name for name, column in columns.items() if column.role == "consequence"]


SURVEY = likert(ROWS).assign(hurt=np.where(HURT, "yes", "no"))
ASKED = (HURT == 1) & (CHANCE < 0.6)
PARTS = RNG.choice(["back", "eye", "hand"], ROWS)


@pytest.mark.parametrize(
    "answers",
    [
        np.where(ASKED, PARTS, ""),
        np.where(ASKED, PARTS, "no aplica"),
        np.where(ASKED, RNG.integers(12, 90, ROWS), 0),
        np.where(ASKED, "yes", "no"),
        np.where(ASKED, "", PARTS),
        np.where((HURT == 1) ^ (CHANCE < 0.1), PARTS, ""),
    ],
    ids=["blank", "does not apply", "nought", "no", "skipped by the injured", "with mistakes"],
)
def test_a_follow_up_is_a_consequence_under_any_header(answers):
    assert consequences(SURVEY.assign(q9=answers)) == ["q9"]


def test_blanks_that_tell_the_outcome_only_together_are_found():
    items = likert(ROWS, 10, seed=1).add_prefix("later ")
    skipped = RNG.random(items.shape) < np.where(HURT, 0.35, 0.04)[:, None]
    assert consequences(SURVEY.join(items.mask(skipped))) == list(items)


def test_a_necessary_cause_and_ordinary_blanks_are_not_consequences():
    at_height = np.where((HURT == 1) | (CHANCE < 0.4), "yes", "no")
    gappy = SURVEY["q0"].mask(np.where(HURT, 0.3, 0.2) > CHANCE)
    assert consequences(SURVEY.assign(height=at_height, q0=gappy)) == []


def test_headers_show_consequences_that_the_answers_do_not():
    counts = RNG.integers(0, 40, ROWS)
    later = ["DAYS_LOST", "Days away from work", "Claim cost", "Injuries"]
    earlier = ["Days away from home", "Project cost", "Previous injuries", "Days of training"]
    frame = SURVEY.assign(**{name: RNG.permutation(counts) for name in later + earlier})
    assert consequences(frame) == later
    assert consequences(frame.rename(columns={"hurt": "wears PPE"}), "wears PPE") == later[:-1]


def test_filing_as_an_accident_or_a_near_miss_comes_after_the_injury():
    is_slip = RNG.random(ROWS) < 0.2
    filed = np.where((SURVEY["hurt"] == SURVEY["hurt"].max()) ^ is_slip, "Accident", "Near miss")
    assert consequences(SURVEY.assign(Record=filed)) == ["Record"]
