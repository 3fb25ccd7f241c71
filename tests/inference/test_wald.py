import numpy as np
from scipy import stats

from mlesim.inference import wald
from mlesim.inference.counts import JointCounts
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.marginals import Wald
from mlesim.inference.method import Method


def test_standard_errors_from_counts_match_covariance_matrix(rng):
    counts, hypothesis = (
        JointCounts.from_correct(rng.random((50, 4)) < 0.8),
        Hypothesis.from_comparator([0, 1, 2], 3, 0),
    )
    marginals = Wald.from_difference(*counts.count_wins_and_losses(hypothesis), 50)
    np.testing.assert_allclose(
        marginals.standard_error**2, counts.estimate_covariance(hypothesis, Method.WALD).diagonal()
    )


def test_dependence_is_0_for_independent_and_1_for_identical_models():
    values = np.array([stats.norm.ppf(0.975 ** (1 / 4)), stats.norm.ppf(0.975), 1.96])
    np.testing.assert_allclose(wald.compute_dependence(values, [4, 4, 1]), [0, 1, np.nan], atol=1e-9)
