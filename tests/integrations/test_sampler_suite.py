"""Optuna's own suite. Its one other class is for samplers that refuse several objectives."""

import pytest
from optuna.testing import pytest_samplers as suite

import tunecourt


class TestSampler(suite.BasicSamplerTestCase, suite.RelativeSamplerTestCase, suite.MultiObjectiveSamplerTestCase):
    @pytest.fixture
    def sampler(self):
        return lambda: tunecourt.Sampler(seed=0)
