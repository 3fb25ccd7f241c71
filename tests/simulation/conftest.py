import shutil

import pytest

import mlesim
from mlesim.simulation.generator import InstanceGenerator


@pytest.fixture
def directory(small_results, tmp_path):
    """A writable copy of `small_results`."""
    return shutil.copytree(small_results, tmp_path / "results")


@pytest.fixture(scope="session")
def simulate_small(small_design):
    defaults = {"design": small_design, "workers": 1, "progress": False}
    return lambda n_instances, out, **options: mlesim.simulate(n_instances, out, **defaults | options)


@pytest.fixture
def fitted_stages(monkeypatch):
    """The (instance index, stage) pairs that are fitted in this process during the test."""
    stages, fit_candidates = set(), InstanceGenerator.fit_candidates

    def record_fit(generator, family, stage, *sample):
        stages.add((generator.index, stage.split()[0]))
        return fit_candidates(generator, family, stage, *sample)

    monkeypatch.setattr(InstanceGenerator, "fit_candidates", record_fit)
    return stages
