import shutil

import pytest

from toeboard_registry.store import Store


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Creating one takes seconds; copying it takes none."""
    store = Store(tmp_path_factory.mktemp("empty"))
    with store.client():
        return store.database


@pytest.fixture
def store(tmp_path, empty_database, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    shutil.copy(empty_database, home)
    monkeypatch.setenv("TOEBOARD_HOME", str(home))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return Store(home)
