import asyncio
import json
import math

import bentoml
import httpx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from tests.samples import stored_model, survey
from tests.serving.hosting import ROW, edited_model, hosting
from toeboard_core.inference.predictor import Predictor


def predict(client, *rows, **options):
    return client.post("/predict", json={"rows": rows, **options})


def test_a_reply_holds_the_models_numbers_version_and_verdicts(client):
    reply = predict(client, ROW, model="site-survey").json()
    risk = 1 / (1 + math.exp(1.2 - 1.5))
    expected = {"hurt": "yes", "hurt:no": 1 - risk, "hurt:yes": risk}
    expected |= {"strain": 4.0, "strain:low": 3.2, "strain:high": 4.8}
    assert reply["predictions"] == [pytest.approx(expected, abs=1e-6)]
    assert (reply["model"], reply["version"], reply["simulated"]) == ("site-survey", 1, True)
    assert reply["targets"]["hurt"]["beats_baseline"] is True


def test_many_rows_come_back_in_order_and_as_from_a_frame(client):
    frame = survey(1234)
    served = pd.DataFrame(predict(client, *frame.to_dict("records")).json()["predictions"])
    local = Predictor(stored_model()).predict(frame).drop(columns="problem")
    pd.testing.assert_frame_equal(served, local, check_dtype=False, atol=1e-6)


def test_codes_and_wordings_are_one_answer_and_null_is_a_missing_one(client):
    rows = [ROW | {"trust": answer} for answer in (2, 2.0, "2", " DISAGREE", None)]
    *same, missing = predict(client, *rows).json()["predictions"]
    assert same == [same[0]] * 4
    assert missing["hurt:yes"] == pytest.approx(1 / (1 + math.exp(1.2 * 1.5 - 1.5)))


def test_no_rows_give_no_predictions(client):
    assert predict(client).json()["predictions"] == []


@pytest.mark.parametrize("answer", [9, 2.5, True, "perhaps", [2], {"a": 1}, [[2]]], ids=str)
@pytest.mark.parametrize("before", [0, 250])
def test_a_bad_answer_is_refused_by_row_and_column(client, answer, before):
    response = predict(client, *[ROW] * before, ROW | {"trust": answer}, ROW)
    assert response.status_code == 422
    assert response.json()["error"].startswith(f'Row {before + 1} (rows[{before}]). Column "trust"')
    (problem,) = response.json()["problems"]
    assert (problem["row"], problem["index"], problem["column"]) == (before + 1, before, "trust")


def test_a_misspelt_column_is_not_taken_for_a_missing_answer(client):
    response = predict(client, {"trsut": 2, "trade": "mason", "hours": 40})
    assert (response.status_code, response.json()["problems"][0]["column"]) == (422, "trust")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"\xff\xfe", 400),
        (b'{"rows": [{"hours": NaN}]}', 400),
        (b"[]", 422),
        (b'{"rows": {}}', 422),
        (b'{"rows": [1]}', 422),
        (b'{"rows": [], "modle": "a"}', 422),
        (b'{"rows": [], "model": []}', 422),
        (b'{"rows": [], "explain": "no"}', 422),
        (b'{"rows": [], "model": "other"}', 404),
    ],
)
def test_a_malformed_body_gets_a_message(client, body, status):
    response = client.post("/predict", content=body)
    assert response.status_code == status
    assert response.json()["error"].endswith(".")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


@given(column=st.sampled_from([*ROW, "other"]), answer=JSON)
def test_any_answer_gives_probabilities_or_a_refusal(host, column, answer):
    body = json.dumps({"rows": [ROW | {column: answer}], "explain": True})
    response = host.client.post("/predict", content=body)
    assert response.status_code in (200, 400, 422)
    if response.is_success:
        (prediction,) = response.json()["predictions"]
        assert prediction["hurt:no"] + prediction["hurt:yes"] == pytest.approx(1)


def test_explanations_come_only_on_request(client):
    assert "explanations" not in predict(client, ROW).json()
    first, second = predict(client, ROW, ROW | {"hours": 30}, explain=True).json()["explanations"]
    assert [(i["column"], i["answer"]) for i in first["hurt"]] == [("trust", "Disagree")]
    assert second["strain"][0]["effect"] == pytest.approx(-1.2, abs=1e-5)


def test_plain_curl_works_though_it_calls_json_a_form(client):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    response = client.post("/predict", content=json.dumps({"rows": [ROW]}), headers=headers)
    assert response.json() == predict(client, ROW).json()


def test_bentomls_own_client_works(host):
    with bentoml.SyncHTTPClient(host.url) as remote:
        assert remote.predict(rows=[ROW]) == predict(host.client, ROW).json()
        assert remote.predict(rows=[ROW], model="site-survey", explain=True)["explanations"]
        with pytest.raises(bentoml.exceptions.BentoMLException, match="trust"):
            remote.predict(rows=[ROW | {"trust": 9}])


def test_the_bentoml_method_gives_what_the_route_does(host):
    reply = asyncio.run(host.service().predict([ROW], explain=True))
    assert reply.model_dump() == predict(host.client, ROW, explain=True).json()


def test_a_small_request_overtakes_a_large_one(host):
    finished = []

    async def post(client, rows):
        await client.post("/predict", json={"rows": [ROW] * rows})
        finished.append(rows)

    async def both():
        transport = httpx.ASGITransport(host.app)
        async with httpx.AsyncClient(transport=transport, base_url=host.url) as client:
            await asyncio.gather(post(client, 1000), post(client, 1))

    asyncio.run(both())
    assert finished == [1, 1000]


def test_with_several_models_the_request_must_name_one(tmp_path):
    other = edited_model(("site-survey", "night shift"), beats_baseline=False)
    with hosting(tmp_path, stored_model(), other) as host:
        assert "site-survey, night shift" in predict(host.client, ROW).json()["error"]
        reply = predict(host.client, ROW, model="night shift").json()
        assert reply["targets"]["hurt"]["beats_baseline"] is False
        limits = host.client.get("/models/night shift").json()["limits"]
        assert sum("Do not act" in limit for limit in limits) == 2


def test_the_card_and_schema_come_from_the_codebook(client):
    assert [model["model"] for model in client.get("/models").json()["models"]] == ["site-survey"]
    card = client.get("/models/site-survey").json()
    assert [question["column"] for question in card["questions"]] == list(ROW)
    assert "simulated" in card["limits"][0]
    schema = client.get("/models/site-survey/schema").json()
    assert schema["properties"]["trade"]["enum"] == ["mason", "roofer", "welder", None]


def test_metrics_count_rows_and_never_take_a_label_from_the_caller(client):
    def samples():
        families = text_string_to_metric_families(client.get("/metrics").text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    predict(client, ROW)
    before = samples()["toeboard_rows_total", "site-survey"]
    predict(client, ROW, ROW, ROW)
    client.get("/typed-by-a-caller")
    client.get("/models/typed-by-a-caller")
    assert samples()["toeboard_rows_total", "site-survey"] == before + 3
    assert samples()["toeboard_model_version", "site-survey"] == 1
    assert "typed-by-a-caller" not in client.get("/metrics").text


def test_only_a_row_with_too_few_answers_has_a_problem(client):
    full, empty = predict(client, ROW, dict.fromkeys(ROW)).json()["predictions"]
    assert "problem" not in full
    assert "0 of 3 answers" in empty["problem"]
