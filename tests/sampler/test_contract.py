"""Optuna's own suites, which every sampler must pass."""

import pytest
from optuna.testing import pytest_samplers as suites

from toeboard_training.sampler import SlimeMouldSampler


class TestContract(
    suites.BasicSamplerTestCase,
    suites.RelativeSamplerTestCase,
    suites.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture(params=["screened", "published"])
    def sampler(self, request):
        # Two agents, so that the suites' short studies get past the random start.
        return lambda: SlimeMouldSampler(seed=0, variant=request.param, population=2)
