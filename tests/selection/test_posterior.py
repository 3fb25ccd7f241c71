import numpy as np
import pytest
from scipy import stats

from mlesim.selection.posterior import compute_error_quantiles


@pytest.mark.parametrize("true_effect", [0.7, 1.5, 4])
def test_quantiles_are_calibrated_given_selection(true_effect):
    observed = stats.truncnorm(0.84 - true_effect, np.inf, true_effect).ppf((np.arange(200) + 0.5) / 200)
    lower_bounds = np.array([effect + compute_error_quantiles(effect, 0.84, 1000)[200] for effect in observed])
    assert np.mean(lower_bounds <= true_effect) == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("effect", [-3, 0.5, 50])
def test_quantiles_are_normal_without_selection(effect):
    expected = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    np.testing.assert_allclose(compute_error_quantiles(effect, 0.84, 100), expected, atol=1e-3)
