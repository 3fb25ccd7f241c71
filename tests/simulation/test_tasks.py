import numpy as np
import pytest

import mlesim


@pytest.mark.parametrize(
    ("task", "prevalence", "optimum"),
    [(0, 0.5, 0.883), (1, 0.5, 0.860), (2, 0.305, 0.950), (3, 0.149, 0.965), (4, 0.306, 0.950), (5, 0.145, 0.963)],
)
def test_tasks_match_specification(task, prevalence, optimum, rng):
    _, risk = mlesim.TASKS[task].draw(400_000, "I", rng)
    assert risk.mean() == pytest.approx(prevalence, abs=0.0025)
    assert np.maximum(risk, 1 - risk).mean() == pytest.approx(optimum, abs=0.001)


def test_each_active_feature_has_one_redundant_feature(rng):
    features, _ = mlesim.TASKS[4].draw(100_000, "R", rng)
    upper_triangle = np.diag(np.where(np.arange(41) < 9, 0.5, 0), 9)
    np.testing.assert_allclose(np.cov(features.T), np.eye(50) + upper_triangle + upper_triangle.T, atol=0.02)


@pytest.mark.parametrize("risk", [lambda x: x[:, 0], lambda x: 0.5, lambda x: np.full(len(x), np.nan)])
def test_invalid_risk_is_rejected(risk, rng):
    with pytest.raises(mlesim.InputError, match="risk of task 'invalid' must return one number from 0 to 1"):
        mlesim.Task("invalid", risk).draw(20, "I", rng)
