import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.registry.conftest import empty_database, store  # noqa: F401  (fixtures)
from tests.samples import stored_model
from tests.serving.hosting import hosting
from tests.serving.processes import bentoml_serving


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Shared by a module's tests, which must leave its listing alone."""
    with hosting(tmp_path_factory.mktemp("host")) as started:
        yield started


@pytest.fixture
def client(host):
    return host.client


@pytest.fixture(scope="session")
def serve_bento(tmp_path_factory):
    """Runs `bentoml serve` on a Bento of the sample model, with the given flags and variables."""
    folder = tmp_path_factory.mktemp("bento")
    stored_model().save(folder / "model")
    home = {"BENTOML_HOME": str(folder / "bentoml")}
    script = """
from pathlib import Path
from toeboard_serving.bento import ListedModel, build_bento
build_bento([ListedModel("site-survey", 1, Path("model"))])
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=os.environ | home, check=True)
    return lambda *flags, **env: bentoml_serving("toeboard:latest", *flags, env=home | env)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def page(browser):
    """On a phone. A script error, or a request to another host, fails the test."""
    opened, errors, requests = browser.new_page(viewport={"width": 360, "height": 740}), [], []
    opened.on("pageerror", lambda error: errors.append(error))
    opened.on("request", lambda request: requests.append(request.url))
    yield opened
    opened.close()
    assert not errors
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in requests)


@pytest.fixture(autouse=True)
def no_inherited_token(monkeypatch):
    monkeypatch.delenv("TOEBOARD_TOKEN", raising=False)
