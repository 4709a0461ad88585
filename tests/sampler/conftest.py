import warnings

import pytest


@pytest.fixture(autouse=True)
def _numerical_warnings_fail():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield
