"""A trained model with every kind of question and target, through each way of asking it."""

import numpy as np
import pandas as pd
import pytest
from jsonschema import validate
from playwright.sync_api import expect

from tests.serving.hosting import hosting
from toeboard_core.codebook import parse_codebook
from toeboard_core.inference.predictor import Predictor
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_validation.loading import load

CODEBOOK = parse_codebook("""
name = "every-kind"

[columns]
ppe = { type = "multi", levels = ["helmet", "gloves, cut-proof", "harness"] }
trade = { role = "background", type = "nominal", open = true }
crew = { type = "nominal", levels = [1, 2, 3, 4, 5, 6, 7, 8] }
wt = { role = "weight" }
age = { role = "background", type = "numeric", range = [16, 80], cut = 40 }
c1 = { type = "ordinal", levels = [1, 2, 3], labels = ["Never", "Sometimes", "Always"] }
c2 = { type = "ordinal", levels = [0.5, 1.0, 1.5] }
harm = {role="target", type="ordinal", levels=[0.0, 1.0, 2.0], labels=["none", "minor", "major"]}

[scales.care]
items = ["c1", "c2"]
""")
ROW = {"ppe": ["gloves, cut-proof", "harness"], "trade": "diver", "crew": 8, "age": 55}
ROW |= {"c1": "Always", "c2": 1.0}


@pytest.fixture(scope="module")
def model():
    rng, rows = np.random.default_rng(0), 300
    frame = pd.DataFrame(
        {
            "ppe": rng.choice(["helmet", "helmet; harness", "gloves, cut-proof"], rows),
            "trade": rng.choice(["mason", "roofer"], rows),
            "crew": rng.integers(1, 9, rows),
            "age": rng.integers(18, 65, rows),
            "wt": np.linspace(1, 3, rows),
            "c1": rng.integers(1, 4, rows),
            "c2": rng.choice([0.5, 1, 1.5], rows),
        }
    )
    frame["harm"] = (frame["c1"] - 1 + rng.normal(0, 0.9, rows)).round().clip(0, 2)
    return fit_model(load(frame, CODEBOOK).for_training(), Options(trials=1)).model


@pytest.fixture(scope="module")
def host(tmp_path_factory, model):
    with hosting(tmp_path_factory.mktemp("every-kind"), model) as started:
        yield started


@pytest.fixture(scope="module")
def expected(model):
    return Predictor(model).predict(pd.DataFrame([ROW])).iloc[0].to_dict()


def test_json_and_a_file_agree_with_a_frame(client, expected):
    validate(ROW, client.get("/models/every-kind/schema").json())
    reply = client.post("/predict", json={"rows": [ROW], "explain": True}).json()
    assert reply["predictions"][0] | {"problem": ""} == pytest.approx(expected)
    strongest = reply["explanations"][0]["harm"][0]
    assert (strongest["column"] in ("c1", "care"), strongest["effect"] > 0) == (True, True)
    text = pd.DataFrame([ROW | {"ppe": "gloves, cut-proof, harness"}]).to_csv(index=False)
    uploaded = client.post("/models/every-kind/predict-file", content=text).json()
    assert uploaded["predictions"] == [pytest.approx(expected)]


def test_the_page_agrees_with_a_frame(page, host, expected):
    page.goto(host.url)
    for label in (*ROW["ppe"], "Always", "1.0"):
        page.get_by_label(label, exact=True).check()
    page.get_by_label("trade").fill("diver")
    page.get_by_label("crew").select_option("8")
    page.get_by_label("age").fill("55")
    page.keyboard.press("Enter")
    expect(page.locator(".headline")).to_have_text(f"{expected['harm:2.0']:.0%} chance of “major”")
    shown = page.locator("meter").evaluate_all("meters => meters.map(meter => meter.value)")
    assert shown == pytest.approx([expected[f"harm:{level}"] for level in (0.0, 1.0, 2.0)])
