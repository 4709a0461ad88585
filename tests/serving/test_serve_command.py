import signal
import socket
import subprocess
import sys

import pytest

from tests.registry.builders import enter, wide_survey
from tests.serving.processes import TOEBOARD, client_for, running, wait_until
from toeboard_registry import champion, versions


def refusal(*options):
    done = subprocess.run(
        [*TOEBOARD, "serve", *options], capture_output=True, encoding="utf-8", timeout=90
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def test_it_follows_promotions_and_rollbacks_however_they_are_made(store):
    enter(store, wide_survey())
    assert not enter(store, wide_survey(seed=1), strength=0).champion
    body = {"rows": wide_survey(1).to_dict("records")}
    with running(*TOEBOARD, "serve", "--port", 0) as server, client_for(server.url) as client:

        def version():
            return client.post("/predict", json=body).json()["version"]

        assert version() == 1
        champion.promote(store, "site-survey/2")
        wait_until(lambda: version() == 2)
        champion.rollback(store, "site-survey")
        wait_until(lambda: version() == 1)
        with store.client() as mlflow:
            mlflow.set_registered_model_alias("site-survey", "champion", "2")
        wait_until(lambda: version() == 2)
        assert len(server.log.splitlines()) == 5


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_it_listens_on_loopback_alone_and_leaves_nothing_behind(store, tmp_path, ending):
    enter(store, wide_survey())
    (scratch := tmp_path / "scratch").mkdir()
    with running(*TOEBOARD, "serve", "--port", 0, env={"TMPDIR": str(scratch)}) as server:
        with client_for(server.url) as client:
            assert client.get("/readyz").is_success
        assert {c.laddr.ip for c in server.process.net_connections()} == {"127.0.0.1"}
        assert not server.process.children()
        server.process.send_signal(ending)
        assert server.process.wait(30) == 0
        assert "Traceback" not in server.log
    assert not list(scratch.glob("toeboard*"))


def test_each_reason_not_to_start_is_named(store):
    assert "no champion" in refusal("--port", "0")
    enter(store, wide_survey())
    assert "Set TOEBOARD_TOKEN" in refusal("--host", "0.0.0.0", "--port", "0")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("--port", str(taken.getsockname()[1]))
    (versions.resolve(store, None).folder / "graph.onnx").unlink()
    assert "damaged" in refusal("--port", "0")
