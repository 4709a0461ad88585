"""Homes that cannot be written to, and names that are too long for a file."""

import ctypes
import os
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

import toeboard as api
from tests.registry.builders import enter
from tests.registry.commands import needs_fork, toeboard, training
from tests.samples import CODEBOOK, survey
from toeboard_registry.store import Store

pytestmark = needs_fork


def obey_permissions():
    """Root overrides them, unless it gives up its capabilities, which takes no privilege."""
    if os.geteuid() == 0:
        header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, nothing) == 0


@pytest.fixture(scope="module")
def read_only(tmp_path_factory):
    """A copy, so its stored paths are stale, as in a home that is mounted somewhere else."""
    if os.geteuid() == 0 and sys.platform != "linux":
        pytest.skip("root can write anywhere")
    folder = tmp_path_factory.mktemp("homes")
    for _ in range(2):
        enter(Store(folder / "first"), survey(100), codebook=CODEBOOK)
    home = shutil.copytree(folder / "first", folder / "copy")
    for path in (home, *home.rglob("*")):
        path.chmod(0o555)
    yield home
    for path in (home, *home.rglob("*")):
        path.chmod(0o755)


as_a_user = partial(toeboard, fault=obey_permissions, at="click:Group.main")


@pytest.mark.parametrize(
    "command",
    [
        "train missing.csv --target hurt --json",
        "validate missing.csv",
        "report missing.csv",
        "compare missing.csv missing.csv",
        "study behaviours missing.csv",
        "rules missing.csv",
        "incidents missing.csv",
        "models promote site-survey/2",
        "models rollback",
        "ui --port 0",
    ],
)
def test_a_command_that_writes_says_so_before_it_reads_anything(read_only, command):
    refused = as_a_user(read_only, *command.split())
    assert refused.status == 1
    assert refused.stderr.startswith(f"Error: {read_only} cannot be written to")
    assert "TOEBOARD_HOME" in refused.stderr
    assert ('"error"' in refused.stdout) == ("--json" in command)


@pytest.mark.parametrize("is_team", [False, True], ids=["embedded", "team"])
def test_commands_that_only_read_work(read_only, tmp_path, is_team):
    env = {"MLFLOW_TRACKING_URI": Store(read_only.with_name("first")).uri} if is_team else {}
    run = partial(as_a_user, read_only, env=env)
    survey(5).to_csv(tmp_path / "rows.csv", index=False)
    predicted = run("predict", tmp_path / "rows.csv", "-o", tmp_path / "out.csv", "--json")
    assert predicted.json["rows"]["scored"] == 5
    assert len(run("models", "list", "--json").json["versions"]) == 2
    assert run("models", "show", "--json").json["problem"] is None


def test_package_names_the_folder_that_it_builds_in(read_only):
    refused = as_a_user(read_only, "package", env={"BENTOML_HOME": str(read_only / "bentos")})
    assert (refused.status, "set BENTOML_HOME" in refused.stderr) == (1, True)


def test_python_callers_hear_of_the_part_of_a_home_that_is_in_the_way(tmp_path, monkeypatch):
    (tmp_path / "reports").touch()
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path))
    with pytest.raises(api.ToeboardError, match=r"reports cannot be written to.*TOEBOARD_HOME"):
        api.train()


def test_the_longest_name_trains_reports_and_packages(tmp_path):
    name, train = "安全" * 50, training(tmp_path, 100, seed=1)
    run = partial(toeboard, tmp_path / "home", env={"BENTOML_HOME": str(tmp_path / "bentoml")})
    assert Path(run(*train, "--name", name).json["report"]).parent.name.endswith("安全-1")
    assert Path(run("report", train[1], "--model", name, "--json").json["report"]).is_file()
    assert run("package", "--json").json["models"] == [f"{name}/1"]
