import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.samples import stored_model
from tests.serving.hosting import ROW, hosting
from tests.serving.processes import client_for, wait_until
from toeboard_serving import champions
from toeboard_serving.listing import read_listing


@pytest.fixture
def host(tmp_path):
    with hosting(tmp_path) as started:
        yield started


def served_version(host):
    return host.client.post("/predict", json={"rows": [ROW]}).json()["version"]


def test_switching_drops_no_request_and_mixes_no_versions(host):
    (first,), second = read_listing(host.listing), host.save(stored_model(strength=0), 2)
    seen, done = [], threading.Event()

    def keep_asking():
        with client_for(host.url) as client:
            while not done.wait(0.005):
                reply = client.post("/predict", json={"rows": [ROW] * 300}).json()
                seen.append(
                    (reply["version"], *{round(p["hurt:yes"], 2) for p in reply["predictions"]})
                )

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for listed in (second, first, second):
                host.switch_to(listed)
                wait_until(lambda listed=listed: seen and seen[-1][0] == listed.version)
        finally:
            done.set()
    assert [asker.exception() for asker in askers] == [None] * 3
    assert set(seen) == {(1, 0.57), (2, 0.5)}


@pytest.mark.parametrize("file", ["graph.onnx", "manifest.json", "codebook.toml"])
def test_a_damaged_version_is_refused_and_the_one_before_keeps_serving(host, caplog, file):
    damaged = host.save(stored_model(), 2)
    (damaged.folder / file).write_bytes((damaged.folder / file).read_bytes()[:-9])
    host.switch_to(damaged)
    assert served_version(host) == 1
    assert host.client.get("/models").json()["refused"] == [{"model": "site-survey", "version": 2}]
    assert caplog.text.count("Refused site-survey version 2") == 1


def test_a_version_that_does_not_run_is_refused_until_it_is_restored(host, monkeypatch):
    monkeypatch.setattr(champions, "_RETRY_SECONDS", 0)
    broken = host.save(replace(stored_model(), graph=b"not a graph"), 2)
    host.switch_to(broken)
    assert served_version(host) == 1
    stored_model().save(broken.folder)
    wait_until(lambda: served_version(host) == 2)


def test_an_unreadable_listing_changes_nothing(host, caplog):
    host.listing.write_text("[{", encoding="utf-8")
    wait_until(lambda: "Cannot read" in caplog.text)
    assert served_version(host) == 1
    host.switch_to(host.save(stored_model(), 2))
    assert served_version(host) == 2


def test_with_no_champion_left_the_service_is_alive_but_not_ready(host):
    host.switch_to()
    assert host.client.post("/predict", json={"rows": [ROW]}).status_code == 503
    assert [host.client.get(path).status_code for path in ("/livez", "/readyz")] == [200, 503]
