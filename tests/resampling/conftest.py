import pytest


@pytest.fixture
def regression_data(rng):
    X = rng.standard_normal((40, 3))
    return X, X @ [1, 0.5, 0] + rng.standard_normal(40)
