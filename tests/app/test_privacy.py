"""A full run opens no connection beyond loopback, and keeps no respondent's name."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.samples import survey
from tests.serving.processes import TOEBOARD, client_for, running

NAME = "Plantedname"
FOREMEN = ("Ilsa", "Kwame", "Tadhg", "Bartek", "Oisin", "Zed")
STRACE = shutil.which("strace")

# Loaded by every Python process of the run. It stops a connection as well as noting it.
WATCHER = """
import json, os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host is not None:
        with open(os.environ["HOSTS_SEEN"], "a", encoding="utf-8") as file:
            print(json.dumps(str(host)), file=file)
        if host not in ("localhost", "127.0.0.1", "::1"):
            raise OSError("only loopback is allowed in this test")

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def full_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "watcher").mkdir()
    (folder / "watcher" / "sitecustomize.py").write_text(WATCHER, encoding="utf-8")
    people = range(150)
    frame = survey(150).assign(
        Name=[f"{NAME} {number}" for number in people],
        Crew=[f"{FOREMEN[number % 6]} {NAME}" for number in people],
        Email=[f"{NAME}{number}@example.org" for number in people],
        Comments=[
            f"On day {number} I saw {NAME} leave the ladder untied again" for number in people
        ],
    )
    frame.to_csv(folder / "survey.csv", index=False)
    frame.assign(**survey(150, seed=1)).to_csv(folder / "later.csv", index=False)
    # MLflow holds its telemetry back by itself under CI or pytest, which would prove nothing.
    inherited = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith(("CI", "PYTEST", "MLFLOW", "BENTOML", "ORT_", "GX_", "LOKY"))
    }
    env = inherited | {
        "PYTHONPATH": str(folder / "watcher"),
        "HOSTS_SEEN": str(folder / "hosts"),
        "TOEBOARD_HOME": str(folder / "kept" / "home"),
        "BENTOML_HOME": str(folder / "kept" / "bentoml"),
    }
    # Python's hook is blind to native code, such as ONNX Runtime's.
    calls = "-e trace=connect,bind,sendto,sendmsg,sendmmsg -e signal=none -s 0"
    tracing = [STRACE, *f"-D -f --seccomp-bpf -qq {calls} -A -o".split(), folder / "calls"]
    toeboard = [*tracing, *TOEBOARD] if STRACE else TOEBOARD
    logs = []
    for arguments in (
        "train survey.csv --target hurt --trials 3",
        "predict survey.csv --model survey -o out.csv",
        "rules survey.csv",
        "incidents survey.csv --target hurt --classes-only --max-classes 2",
        "compare survey.csv later.csv --target hurt --model survey/1",
        "study personality survey.csv --target hurt --folds 2",
        "package",
    ):
        command = [*toeboard, *arguments.split()]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        logs += [done.stdout, done.stderr]
    with pytest.MonkeyPatch.context() as patch:
        for key in set(os.environ) - set(inherited):
            patch.delenv(key)
        with running(*toeboard, "serve", "--port", 0, env=env) as server:
            with client_for(server.url) as client:
                row = {"trust": 2, "trade": NAME, "hours": 40, "strain": 3}
                assert client.post("/predict", json={"rows": [row]}).status_code == 422
                file = (folder / "survey.csv").read_bytes()
                assert client.post("/models/survey/predict-file", content=file).is_success
            logs.append(server.log)
        with running(*toeboard, "ui", "--port", 0, env=env) as ui, client_for(ui.url) as client:
            assert client.get("/").status_code == 200
    return folder, "".join(logs)


def test_only_loopback_is_ever_named(full_run):
    lines = (full_run[0] / "hosts").read_text(encoding="utf-8").splitlines()
    hosts = set(map(json.loads, lines))
    assert "127.0.0.1" in hosts
    assert hosts <= {"localhost", "127.0.0.1", "::1"}


@pytest.mark.skipif(not STRACE, reason="strace is not on PATH")
def test_native_code_keeps_to_loopback_too(full_run):
    calls = (full_run[0] / "calls").read_text(encoding="utf-8")
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1"}


def test_a_planted_name_reaches_no_stored_file_or_log(full_run):
    folder, logs = full_run
    files = [path for path in (folder / "kept").rglob("*") if path.is_file()]
    assert {"mlflow.db", "graph.onnx", "report.html"} <= {path.name for path in files}
    assert [path for path in files if NAME.lower().encode() in path.read_bytes().lower()] == []
    assert NAME.lower() not in logs.lower()
