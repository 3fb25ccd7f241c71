import numpy as np
import pytest
from scipy import stats

from mlesim.inference.approximate import BoundedDifference, BoundedMean
from mlesim.inference.marginals import create_marginals
from mlesim.inference.method import Method


@pytest.mark.parametrize("n", [5, 40, 1000])
def test_bounded_mean_equals_clopper_pearson_on_binary_rows(n):
    counts = np.array([1, n // 2, n - 1, n])
    marginals = BoundedMean(counts / n, counts * (n - counts) / n**3, np.full(4, 1 / n))
    np.testing.assert_allclose(
        marginals.compute_lower_bound(2), stats.beta.ppf(stats.norm.sf(2), counts, n - counts + 1)
    )


def test_bounded_difference_equals_tango_on_binary_rows():
    wins, losses, n = np.array([0.0, 9, 30]), np.array([0.0, 2, 45]), 100
    marginals = BoundedDifference((wins - losses) / n, (wins + losses) / n, (wins + losses) / n**2, np.full(3, 1 / n))
    expected = create_marginals(Method.EXACT, wins, losses, n).compute_lower_bound(2)
    np.testing.assert_allclose(marginals.compute_lower_bound(2), expected, atol=1e-6)
