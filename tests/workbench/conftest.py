import pytest

from tests.serving.conftest import browser, page  # noqa: F401  (fixtures)
from tests.workbench.hosting import Workbench


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """Its home has a space and a quote in it, which every command must survive."""
    workbench = Workbench(tmp_path_factory.mktemp("workbench") / "Site's home")
    workbench.start()
    yield workbench
    workbench.stop()
