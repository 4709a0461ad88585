import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import toeboard
from tests.registry.builders import enter, wide_survey
from tests.serving.processes import TOEBOARD, bentoml_serving, client_for
from toeboard.workflows.models import load
from toeboard.workflows.serving import package
from toeboard_registry import versions

SECRET = "kept-out-of-the-bento"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=400, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def built(store, tmp_path, monkeypatch):
    enter(store, wide_survey())
    for file in ("survey.csv", ".env", versions.resolve(store, None).folder / "stray.csv"):
        (tmp_path / file).write_text(SECRET, encoding="utf-8")
    monkeypatch.setenv("BENTOML_HOME", str(tmp_path / "bentoml"))
    command = [*TOEBOARD, "package", "--json", "-o", "out/service.bento"]
    return json.loads(run(*command, cwd=tmp_path, env=os.environ | {"TOEBOARD_TOKEN": SECRET}))


def test_it_holds_core_serving_and_the_models_and_nothing_of_the_users(built, tmp_path):
    folder = Path(built["path"])
    assert {path.name for path in (folder / "src").iterdir()} == {
        "bentofile.yaml",
        "champions.json",
        "model-1",
        "toeboard_core",
        "toeboard_serving",
    }
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert SECRET.encode() not in content
    assert str(tmp_path).encode() not in content


def test_it_serves_on_loopback_from_an_environment_made_of_its_own_requirements(
    built, tmp_path, monkeypatch
):
    environment, uv = tmp_path / "environment", (sys.executable, "-m", "uv")
    requirements = Path(built["path"], "env", "python", "requirements.txt")
    run(*uv, "venv", "--python", sys.executable, environment)
    run(*uv, "pip", "install", "--python", environment, "-r", requirements)
    installed = json.loads(run(*uv, "pip", "list", "--python", environment, "--format", "json"))
    absent = {"toeboard", "mlflow", "great-expectations", "scikit-learn", "catboost"}
    assert not absent & {library["name"] for library in installed}

    monkeypatch.setenv("BENTOML_HOME", str(tmp_path / "another-machine"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    bentoml = environment / ("Scripts" if os.name == "nt" else "bin") / "bentoml"
    run(bentoml, "import", tmp_path / "out" / "service.bento")
    frame = wide_survey(5)
    with (
        bentoml_serving(built["tag"], program=[bentoml], cwd=tmp_path) as server,
        client_for(server.url) as client,
    ):
        expected = pytest.approx(load().predict(frame)["hurt:yes"].tolist())
        for response in (
            client.post("/predict", json={"rows": frame.to_dict("records"), "explain": True}),
            client.post("/models/site-survey/predict-file", content=frame.to_csv(index=False)),
        ):
            assert [row["hurt:yes"] for row in response.json()["predictions"]] == expected
        assert all(
            client.get(path).is_success for path in ("/", "/page.js", "/theme.css", "/openapi.json")
        )
        assert 'toeboard_rows_total{model="site-survey"} 10.0' in client.get("/metrics").text
        assert client.get("/models", headers={"host": "rebound.example"}).status_code == 403
        assert {c.laddr.ip for c in server.process.net_connections()} == {"127.0.0.1"}


def test_loading_the_bento_turns_off_telemetry_that_bentoml_had_already_found_on():
    script = """
from bentoml._internal.utils.analytics.usage_stats import do_not_track
before = do_not_track()
import toeboard_serving.packaged
print(before, do_not_track())
"""
    environment = os.environ | {"BENTOML_DO_NOT_TRACK": "False"}
    assert run(sys.executable, "-c", script, env=environment).split() == ["False", "True"]


def test_a_damaged_model_is_not_packaged(store):
    enter(store, wide_survey())
    (versions.resolve(store, None).folder / "graph.onnx").write_bytes(b"")
    with pytest.raises(toeboard.ToeboardError, match="damaged"):
        package()
