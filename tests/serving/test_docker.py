"""No engine is needed: the files are linted and resolved, and their commands run natively."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest
from alembic import command as alembic
from mlflow.store.db import utils as schema

from tests.samples import CODEBOOK_TEXT, survey
from tests.serving.hosting import ROW, TOKEN
from tests.serving.processes import client_for, free_port, running, wait_until
from toeboard_registry.mlflow_internals import schema_revisions

DOCKER = Path(__file__).parents[2] / "docker"
# Debian keeps PostgreSQL's server programs off the PATH.
POSTGRES = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
PATH = os.pathsep.join(map(str, [Path(sys.executable).parent, os.environ["PATH"], *POSTGRES]))
SECRETS = {"POSTGRES_PASSWORD": "awkward:p@ss/word", "TOEBOARD_TOKEN": TOKEN}


def program(name):
    return shutil.which(name, path=PATH) or pytest.skip(f"{name} is not on PATH")


def compose_config(**variables):
    command = [program("docker-compose"), "--env-file", os.devnull, "-f", DOCKER / "compose.yaml"]
    inherited = {name: value for name, value in os.environ.items() if name not in SECRETS}
    return subprocess.run(
        [*command, "config", "--format", "json"],
        env=inherited | variables,
        capture_output=True,
        encoding="utf-8",
    )


def services(**variables):
    done = compose_config(**SECRETS, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_the_dockerfile_passes_hadolint():
    done = subprocess.run([program("hadolint"), DOCKER / "Dockerfile"], capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("secret", SECRETS)
def test_there_is_no_default_secret(secret):
    done = compose_config(**{name: value for name, value in SECRETS.items() if name != secret})
    assert done.returncode != 0
    assert secret in done.stderr


def test_servers_have_health_checks_and_volumes_and_publish_on_loopback_only():
    found = services()
    assert found.keys() == {"postgres", "mlflow", "train", "service"}
    assert all(service["volumes"] for service in found.values())
    assert {name for name, service in found.items() if "healthcheck" not in service} == {"train"}
    ports = [port for service in found.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 2


def start_postgres(stack, service, port):
    """As the image does it. PostgreSQL refuses to run as root."""
    initdb, postgres, settings = program("initdb"), program("postgres"), service["environment"]
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (folder / "password").write_text(settings["POSTGRES_PASSWORD"], encoding="utf-8")
    options = {"cwd": folder}
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        shutil.chown(folder, "nobody")
        options["user"] = "nobody"
    login = ["-U", settings["POSTGRES_USER"], "--pwfile", "password", "-A", "scram-sha-256"]
    subprocess.run([initdb, "--no-sync", *login, "data"], check=True, **options)
    create = f"CREATE DATABASE {settings['POSTGRES_DB']}".encode()
    subprocess.run([postgres, "--single", "-D", "data", "postgres"], input=create, **options)
    command = (postgres, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
    stack.enter_context(running(*command, ready="ready to accept connections", **options))


def test_the_stacks_commands_train_and_serve_when_run_natively(tmp_path):
    found = services(TRAIN_ARGUMENTS="survey.csv --codebook survey.toml --trials 2")
    survey(300).to_csv(tmp_path / "survey.csv", index=False)
    (tmp_path / "survey.toml").write_text(CODEBOOK_TEXT, encoding="utf-8")
    ports = {port: str(free_port()) for port in ("5432", "5000", "3000")}

    def native(text):
        """Containers' addresses become loopback ones, and /state a temporary folder."""
        text = re.sub(r"0\.0\.0\.0|(mlflow|postgres)(?=:\d)", "127.0.0.1", text)
        text = re.sub(r"\b(5432|5000|3000)\b", lambda port: ports[port[0]], text)
        return text.replace("/state", tmp_path.as_posix())

    def launch(name):
        first, *arguments = map(native, found[name]["command"])
        environment = {key: native(value) for key, value in found[name]["environment"].items()}
        own = {"TOEBOARD_HOME": str(tmp_path / name), "PATH": PATH}
        return [program(first), *arguments], os.environ | environment | own

    def start(name, ready):
        command, environment = launch(name)
        return stack.enter_context(running(*command, ready=ready, env=environment, cwd=tmp_path))

    def is_healthy(name):
        _, first, *arguments = map(native, found[name]["healthcheck"]["test"])
        return subprocess.run([program(first), *arguments], capture_output=True).returncode == 0

    with ExitStack() as stack:
        start_postgres(stack, found["postgres"], ports["5432"])
        assert is_healthy("postgres")
        first_server = start("mlflow", "Uvicorn running").process
        wait_until(lambda: is_healthy("mlflow"))
        command, environment = launch("train")
        subprocess.run(command, env=environment, cwd=tmp_path, check=True, timeout=300)

        # As if an image with an older MLflow had done that training.
        first_server.terminate()
        wait_until(lambda: not is_healthy("mlflow"))
        password = quote(SECRETS["POSTGRES_PASSWORD"], safe="")
        url = f"postgresql+psycopg2://mlflow:{password}@127.0.0.1:{ports['5432']}/mlflow"
        alembic.downgrade(schema._get_alembic_config(url), schema_revisions()[1])
        start("mlflow", "Uvicorn running")
        wait_until(lambda: is_healthy("mlflow"))
        assert not is_healthy("service")
        with client_for(start("service", r"http://127\.0\.0\.1:\d+").url) as client:
            assert is_healthy("service")
            assert client.post("/predict", json={"rows": [ROW]}).status_code == 401
            client.headers["authorization"] = f"Bearer {TOKEN}"
            reply = client.post("/predict", json={"rows": [ROW]}).json()
    assert reply["predictions"][0]["strain"] == pytest.approx(4, abs=0.5)
    assert not list(tmp_path.rglob("mlflow.db"))
