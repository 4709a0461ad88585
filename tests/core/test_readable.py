from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import CODEBOOK_TEXT, stored_model, with_weak_label
from toeboard_core.codebook import parse_codebook
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.readable import percent, readable_table

ROWS = pd.DataFrame({"trust": [2, 4, 9], "trade": "mason", "hours": 50}, index=[2, 3, 4])


def table(model, rows=ROWS):
    predictor = Predictor(model)
    return readable_table(predictor, predictor.predict(rows), "site-survey/1")


def with_codebook(old, new):
    return replace(stored_model(), codebook=parse_codebook(CODEBOOK_TEXT.replace(old, new)))


def test_it_gives_rounded_chances_against_the_usual_and_numbers_with_their_scale():
    worded = '[columns.strain]\nwording = "How tired?"\nrange = [1, 5]'
    found = table(with_codebook("[columns.strain]", worded))
    assert found.iloc[:, :6].to_numpy().tolist() == [
        [2, "57%", "higher", "4.0", "3.2", "4.8"],
        [3, "11%", "lower", "4.0", "3.2", "4.8"],
        [4, "", "", "", "", ""],
    ]
    assert found.columns[2].endswith("compared with the usual 45%")
    assert found.columns[3] == "SIMULATED. How tired? \N{EN DASH} estimate on a scale of 1 to 5"
    assert found["Problem"].str.contains("trust").tolist() == [False, False, True]


@pytest.mark.parametrize("rows", [ROWS, ROWS.iloc[2:]], ids=["some scored", "none scored"])
def test_a_weak_target_is_marked_in_its_headings_and_on_every_row(rows):
    model = stored_model()
    cards = model.manifest.targets
    cards["hurt"] = cards["hurt"].model_copy(update={"beats_baseline": False})
    found = table(model, rows)
    assert ["DO NOT ACT" in heading for heading in found.columns[1:4]] == [True, True, False]
    assert found["Model"].str.contains('baseline on "hurt". Do not act').all()


@given(st.floats(0, 1))
def test_a_chance_is_a_number_to_a_spreadsheet_and_never_a_certainty(share):
    written = float(percent(share).removesuffix("%"))
    assert 0 < written < 100
    assert written == pytest.approx(100 * share, abs=0.500001)


def test_a_thin_row_is_counted_in_questions_not_in_features():
    model = with_codebook('type = "nominal"', 'type = "multi"')
    features = tuple(variable.name for variable in model.codebook.features)
    encoding = model.manifest.encoding.model_copy(update={"features": features})
    manifest = model.manifest.model_copy(update={"encoding": encoding})
    predictor = Predictor(replace(model, manifest=manifest))
    parsed = predictor.parser.parse_rows([{"trust": None, "trade": ["mason"], "hours": None}])
    nothing = np.full_like(parsed.values, np.nan)
    assert len(features) == 5
    assert "1 of 3 answers" in predictor.cautions(nothing, parsed.texts, parsed.answers)[0]


@pytest.mark.parametrize("beats_guessing", [True, False])
def test_a_label_no_better_than_guessing_says_so_on_every_row(beats_guessing):
    model = stored_model() if beats_guessing else with_weak_label(stored_model())
    about = table(model)["Model"]
    assert about.str.contains("never to hire, discipline").all()
    assert (about.str.contains("do not rely.*right 82%.*gets 80%") != beats_guessing).all()
