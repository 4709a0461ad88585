import pytest

from tests.registry.conftest import empty_database, store  # noqa: F401  (fixtures)
from tests.serving.hosting import hosting


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Shared by a module's tests, which must leave its listing alone."""
    with hosting(tmp_path_factory.mktemp("host")) as started:
        yield started


@pytest.fixture
def client(host):
    return host.client


@pytest.fixture(autouse=True)
def no_inherited_token(monkeypatch):
    monkeypatch.delenv("TOEBOARD_TOKEN", raising=False)
