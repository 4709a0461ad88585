"""Other machines' addresses appear only in calls made inside this process; nothing is sent."""

import asyncio
import json
import logging

import bentoml
import httpx
import pytest

from tests.serving.hosting import ROW, TOKEN, hosting
from tests.serving.processes import begin_request
from toeboard_core.errors import ToeboardError
from toeboard_core.inference.predictor import Predictor
from toeboard_serving import limits
from toeboard_serving.guard import check_token

BODY = {"rows": [ROW]}
PRIVATE_PATHS = ["/models", "/models/site-survey", "/metrics", "/openapi.json", "/schema.json"]
ELSEWHERE = "192.0.2.7"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("locked"), token=TOKEN) as host:
        yield host


def status_in_process(host, server, client, headers=()):
    sent = []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": "/models"}
    scope |= {"server": (server, 3000), "client": (client, 50000)}
    asyncio.run(host.app(scope | {"headers": [(b"host", b"localhost"), *headers]}, None, send))
    return sent[0]["status"]


@pytest.mark.parametrize(
    ("server", "caller", "status"),
    [
        ("127.0.0.1", "127.0.0.1", 200),
        ("::1", "::1", 200),
        ("::ffff:127.0.0.1", "::ffff:127.0.0.1", 200),
        (ELSEWHERE, ELSEWHERE, 403),
        (ELSEWHERE, "127.0.0.1", 403),
        ("127.0.0.1", ELSEWHERE, 403),
    ],
)
def test_without_a_token_only_loopback_connections_are_answered(host, server, caller, status):
    assert status_in_process(host, server, caller) == status


def test_with_the_token_other_machines_are_answered(locked):
    bearer = [(b"authorization", f"Bearer {TOKEN}".encode())]
    assert status_in_process(locked, ELSEWHERE, ELSEWHERE, bearer) == 200
    assert status_in_process(locked, ELSEWHERE, ELSEWHERE) == 401


@pytest.mark.parametrize(
    "offered", [b"", b"Bearer", b"Bearer wrong", b"Bearer \xe9", f"Basic {TOKEN}", TOKEN]
)
def test_a_token_is_needed_on_loopback_too_once_set(locked, offered):
    headers = {"authorization": offered}
    response = locked.client.post("/predict", json=BODY, headers=headers)
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    assert {locked.client.get(p, headers=headers).status_code for p in PRIVATE_PATHS} == {401}


def test_health_and_the_empty_page_need_no_token(locked):
    assert locked.client.get("/readyz").status_code == 200
    page = locked.client.get("/")
    assert page.status_code == 200
    assert "site-survey" not in page.text


def test_bentomls_client_sends_the_token(locked):
    with bentoml.SyncHTTPClient(locked.url, token=TOKEN) as remote:
        assert remote.predict(**BODY)["version"] == 1


def test_a_guessable_token_is_refused():
    with pytest.raises(ToeboardError, match="at least 16"):
        check_token("secret")


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"host": "rebound.example", "sec-fetch-site": "same-origin"},
        {"host": "localhost.rebound.example"},
        {"host": "127.0.0.1.rebound.example:3000"},
    ],
    ids=str,
)
def test_a_page_from_another_origin_can_neither_read_nor_post(client, headers):
    responses = [client.get(path, headers=headers) for path in PRIVATE_PATHS]
    responses += [
        client.request(m, "/predict", json=BODY, headers=headers) for m in ("POST", "OPTIONS")
    ]
    assert {response.status_code for response in responses} == {403}
    assert not any("access-control-allow-origin" in response.headers for response in responses)


@pytest.mark.parametrize("name", ["localhost:3000", "LOCALHOST", "127.0.0.1:3000", "[::1]:3000"])
def test_our_own_page_can_post(client, name):
    headers = {"host": name, "origin": f"http://{name}"}
    assert client.post("/predict", json=BODY, headers=headers).status_code == 200


def test_a_link_to_the_page_works_but_a_frame_around_it_does_not(client):
    page = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_a_body_announced_as_too_large_is_refused_before_it_is_sent(host):
    with begin_request(host.port, limits.MAX_BODY_BYTES + 1) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(client):
    chunks = (b" " * 2**20 for _ in range(limits.MAX_BODY_BYTES // 2**20 + 1))
    assert client.post("/predict", content=chunks).status_code == 413


def test_a_body_that_never_ends_is_given_up_on(host, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    with begin_request(host.port, 100, b"{") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_large_requests_past_the_memory_limit_are_put_off_and_small_ones_are_not(host, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD_BYTES", 500_000)
    statuses = []

    async def post(client, rows):
        statuses.append((await client.post("/predict", json={"rows": [ROW] * rows})).status_code)

    async def slow_body(client):
        yield b" " * 490_000
        await post(client, 2000)
        await post(client, 1)
        yield json.dumps(BODY).encode()

    async def overlap():
        transport = httpx.ASGITransport(host.app)
        async with httpx.AsyncClient(transport=transport, base_url=host.url) as client:
            statuses.append((await client.post("/predict", content=slow_body(client))).status_code)
            await post(client, 2000)

    asyncio.run(overlap())
    assert statuses == [429, 200, 200, 200]


@pytest.mark.parametrize(
    ("most", "explain"), [(limits.MAX_ROWS, False), (limits.MAX_EXPLAINED_ROWS, True)]
)
def test_the_limit_on_rows_is_exact(client, most, explain):
    for rows, status in [(most, 200), (most + 1, 413)]:
        body = {"rows": [ROW] * rows, "explain": explain}
        assert client.post("/predict", json=body).status_code == status


@pytest.mark.parametrize(("depth", "status"), [(2, 422), (1000, 422), (10**5, 400), (10**6, 413)])
def test_deep_nesting_is_refused(client, depth, status):
    body = json.dumps({"rows": [ROW | {"trust": "?"}]}).replace('"?"', "[" * depth + "]" * depth)
    assert client.post("/predict", content=body).status_code == status


def test_no_answer_reaches_the_log_even_when_the_service_fails(client, caplog, monkeypatch):
    private = "Rosa Quill"

    def fail(*_):
        raise ValueError(private)

    caplog.set_level(logging.DEBUG)
    assert client.post("/predict", json={"rows": [ROW | {"trade": private}]}).status_code == 422
    assert client.post("/predict", content=private).status_code == 400
    monkeypatch.setattr(Predictor, "predict_values", fail)
    response = client.post("/predict", json=BODY)
    assert response.status_code == 500
    assert "ValueError while answering /predict" in caplog.text
    assert private not in caplog.text + response.text


@pytest.mark.parametrize(
    ("path", "status", "allow"),
    [("/nothing", 404, None), ("/models/", 404, None), ("/predict", 405, "POST")],
)
def test_a_wrong_path_or_method_gets_an_error_of_the_usual_shape(client, path, status, allow):
    response = client.get(path)
    assert (response.status_code, response.headers.get("allow")) == (status, allow)
    assert response.json().keys() == {"error", "problems"}


def test_no_reply_may_be_cached_or_sniffed(client):
    responses = [client.get(path) for path in (*PRIVATE_PATHS, "/", "/nothing", "/predict")]
    responses += [client.post("/predict", json=body) for body in (BODY, {})]
    responses += [client.get("/models", headers={"origin": "null"})]
    for response in responses:
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["x-content-type-options"] == "nosniff"
        assert response.headers["cross-origin-resource-policy"] == "same-origin"
