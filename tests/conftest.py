import os
from pathlib import Path

import pytest
from hypothesis import settings

import toeboard_core  # noqa: F401  (turns telemetry off before any test imports a library)

# Test files already run side by side. Tests of the worker processes raise this again.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not ours to ship."""
    folder = os.environ.get("TOEBOARD_REAL_DATA")
    if not folder:
        pytest.skip("set TOEBOARD_REAL_DATA to the folder of public data sets")
    return Path(folder).resolve()
