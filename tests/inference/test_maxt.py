from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mlesim
from mlesim.inference.counts import JointCounts
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.maxt import SimultaneousTest

REFERENCE = Path(__file__).parent.parent / "reference"
EXPECTED = pd.read_csv(REFERENCE / "expected.csv").groupby(["table", "null"])


@pytest.mark.parametrize("case", list(EXPECTED.groups))
def test_wald_matches_sepm_r_package(case):
    expected, options = EXPECTED.get_group(case).set_index("model"), dict(pair.split("=") for pair in case[1].split())
    options = {name: value if name == "comparator" else float(value) for name, value in options.items()}
    result = mlesim.evaluate("label", REFERENCE / f"{case[0]}.csv", method="wald", **options)
    table = result.table.loc[expected.index]
    standard_error = (table["estimate"] - table["lower"]) / result.critical_value
    statistic = (table["estimate"] - result.question.null) / standard_error
    assert result.critical_value == pytest.approx(expected["critical_value"].iloc[0], abs=0.005)
    np.testing.assert_allclose(table["estimate"], expected["estimate"], atol=1e-6)
    np.testing.assert_allclose(statistic, expected["statistic"], atol=1e-5, rtol=1e-5)
    np.testing.assert_allclose(table["p_value"], expected["p_value"], atol=0.002)
    np.testing.assert_allclose(table[["corrected", "lower"]], expected[["corrected", "lower"]], atol=3e-4)


def create_weighted_test(correct, method, weights=(20, 4, 1)):
    hypothesis = Hypothesis.from_benchmark([0, 1, 2], 0.5)
    return SimultaneousTest([JointCounts.from_correct(correct)], hypothesis, mlesim.Method(method), np.array(weights))


def test_weighted_critical_values_spend_alpha_in_proportion_to_weights(rng):
    test = create_weighted_test(rng.random((200_000, 3)) < 0.5, "exact")
    local_levels = stats.norm.sf(test.critical_values)
    assert 1 - np.prod(1 - local_levels) == pytest.approx(0.025, abs=2e-4)
    np.testing.assert_allclose(local_levels / local_levels.sum(), [0.8, 0.16, 0.04], atol=0.003)


def test_weighted_critical_values_match_scipy_for_correlated_models(rng):
    correct = rng.random((50_000, 3)) < rng.beta(0.4, 0.1, (50_000, 1))
    test, normal = create_weighted_test(correct, "exact"), stats.multivariate_normal(cov=np.corrcoef(correct.T), seed=0)
    assert normal.cdf(test.critical_values) == pytest.approx(0.975, abs=3e-4)
    assert normal.cdf(test.median_critical_values) == pytest.approx(0.5, abs=2e-3)


@pytest.mark.parametrize("method", ["wald", "bonferroni"])
def test_only_exact_uses_weights(method, rng):
    correct = rng.random((100, 3)) < 0.8
    weighted, unweighted = (create_weighted_test(correct, method, weights) for weights in ([20, 4, 1], [1, 1, 1]))
    np.testing.assert_array_equal(weighted.critical_values, unweighted.critical_values)


def test_contrast_covariance_matches_numpy_for_any_comparator_column(rng):
    correct = rng.random((20_000, 4)) < rng.beta(2, 1, (20_000, 1))
    covariance = JointCounts.from_correct(correct).estimate_covariance(
        Hypothesis.from_comparator([0, 2, 3], 1, 0), mlesim.Method.WALD
    )
    differences = correct[:, [0, 2, 3]].astype(int) - correct[:, [1]]
    np.testing.assert_allclose(covariance, np.cov(differences.T) / 20_000, rtol=1e-3)
