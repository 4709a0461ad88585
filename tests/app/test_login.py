"""A team on an MLflow server that has MLflow's own login."""

import sys
from functools import partial

import pytest

from tests.registry.builders import enter, wide_survey
from tests.registry.commands import kill_9, needs_fork, toeboard, training
from tests.serving.processes import client_for, free_port, running
from toeboard_registry import locks
from toeboard_registry.store import Store

pytestmark = needs_fork

PASSWORD = "only for this test"
SETTINGS = """[mlflow]
default_permission = READ
database_uri = sqlite:///users.db
admin_username = admin
auth_cache_ttl_seconds = 600
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It took over a home's database. Ann and Bob may edit the model there, and Cat may read it."""
    folder, port = tmp_path_factory.mktemp("server"), free_port()
    home = Store(folder / "home")
    for _ in range(2):
        enter(home, wide_survey(60))
    command = [sys.executable, "-m", "mlflow", "server", "--app-name", "basic-auth"]
    command += ["--port", port, "--workers", 1, "--backend-store-uri", home.uri]
    command += ["--allowed-hosts", f"127.0.0.1:{port}"]
    (folder / "login.ini").write_text(SETTINGS, encoding="utf-8")
    env = {
        "MLFLOW_AUTH_CONFIG_PATH": str(folder / "login.ini"),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_FLASK_SERVER_SECRET_KEY": PASSWORD,
        "MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD,
    }
    url = f"http://127.0.0.1:{port}"
    with running(*command, ready="Uvicorn running", env=env, cwd=folder):
        with client_for(url, auth=("admin", PASSWORD)) as admin:
            for name in ("ann", "bob", "cat"):
                user = {"username": name, "password": PASSWORD}
                admin.post("/api/2.0/mlflow/users/create", json=user).raise_for_status()
            grant = {"resource_type": "registered_model", "resource_id": "site-survey"}
            for name in ("ann", "bob"):
                edit = grant | {"username": name, "permission": "EDIT"}
                admin.post("/api/3.0/mlflow/users/permissions/grant", json=edit).raise_for_status()
        yield url, home


@pytest.fixture
def member(server, tmp_path):
    def command(name, password=PASSWORD, url=server[0]):
        env = {"MLFLOW_TRACKING_USERNAME": name, "MLFLOW_TRACKING_PASSWORD": password}
        return partial(toeboard, tmp_path / name, env=env | {"MLFLOW_TRACKING_URI": url})

    return command


def shorten_the_lease():
    locks._LEASE_SECONDS = 0.1


def test_the_lock_of_a_colleague_who_crashed_expires_and_ones_own_is_free_at_once(member, server):
    promote = ("models", "promote", "site-survey/2", "--json")
    crash = {"fault": kill_9, "at": "mlflow:MlflowClient.set_registered_model_alias"}
    assert [member("ann")(*promote, **crash).status for _ in range(2)] == [-9, -9]
    soon = {"fault": shorten_the_lease, "at": "toeboard.workflows.models.promote"}
    assert member("bob")(*promote, **soon).json["version"] == 2
    with server[1].client() as client:
        (model,) = client.search_registered_models()
    assert (model.aliases, [key for key in model.tags if "lock" in key]) == ({"champion": 2}, [])
    assert member("ann")("models", "rollback", "--json").json["version"] == 1


def test_each_refusal_names_its_cause_and_remedy(member, server):
    by_another_name = server[0].replace("127.0.0.1", "localhost")
    refusals = {
        "MLFLOW_TRACKING_PASSWORD": member("ann", "mistyped")("models", "list"),
        "EDIT": member("cat")("models", "promote", "site-survey/2"),
        "--allowed-hosts": member("ann", url=by_another_name)("models", "list"),
    }
    for remedy, refused in refusals.items():
        assert (refused.status, remedy in refused.stderr) == (1, True), refused.stderr
        assert "MLFLOW_TRACKING_URI" not in refused.stderr


def test_a_training_through_the_server_writes_nothing_to_the_old_home(member, server, tmp_path):
    before = sorted(server[1].artifacts.rglob("*"))
    assert member("bob")(*training(tmp_path, 100, seed=1)).json["version"] == 3
    assert sorted(server[1].artifacts.rglob("*")) == before
    assert member("cat")("models", "show", "site-survey/3", "--json").json["problem"] is None
