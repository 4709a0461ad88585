import subprocess
import sys

import pytest

from tests.samples import CODEBOOK, survey
from toeboard.workflows import intake
from toeboard.workflows.deferred_run import deferred_run
from toeboard.workflows.models import open_store
from toeboard_core.errors import ModelError

LOADED = """
import sys
import toeboard.startup, toeboard_training.workers
print(*sorted({"pandas", "scipy"} & sys.modules.keys()), end=";")
import toeboard.workflows.training, toeboard.workflows.incidents
print(*sorted({"great_expectations", "matplotlib", "mlflow"} & sys.modules.keys()))
"""


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("TOEBOARD_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return intake.gate(survey(60), CODEBOOK).for_analysis()


def test_workers_and_their_first_fits_wait_for_no_library_that_they_do_not_need():
    loaded = subprocess.run([sys.executable, "-c", LOADED], capture_output=True, text=True)
    assert loaded.stdout.strip() == ";", loaded.stderr


def test_a_run_opens_once_before_progress_is_told_and_ends_as_its_block_does(dataset):
    def fail(stage, share):
        raise ZeroDivisionError

    def work():
        with deferred_run("job", {}, dataset, ()) as deferred:
            assert not open_store().database.exists()
            deferred.opening(lambda stage, share: None)("first", 0.1)
            deferred.opening(fail)("second", 0.2)

    with pytest.raises(ZeroDivisionError):
        work()
    with open_store().client() as client:
        runs = client.search_runs([client.get_experiment_by_name(CODEBOOK.name).experiment_id])
    assert [run.info.status for run in runs] == ["FAILED"]


def test_a_teams_store_is_tried_before_any_work(dataset, tmp_path, monkeypatch):
    (damaged := tmp_path / "team.db").write_text("not a database" * 100)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{damaged.as_posix()}")
    with pytest.raises(ModelError), deferred_run("job", {}, dataset, ()):
        pytest.fail("the work began")
