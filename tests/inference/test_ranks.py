import numpy as np
import pytest
from scipy import stats

import mlesim
from mlesim.inference.exact import compute_mid_p_statistic


@pytest.mark.parametrize("model_count", [2, 3, 12])
def test_critical_value_of_independent_models_is_the_studentized_range(model_count, rng):
    ranking = mlesim.rank_models(None, rng.random((40_000, model_count)) < 0.5)
    expected = stats.studentized_range.ppf(0.95, model_count, np.inf) / 2**0.5
    assert ranking.test.critical_value == pytest.approx(expected, abs=0.015)


def test_critical_value_of_clustered_models_matches_naive_simulation(rng):
    scores = rng.random((3000, 2))[:, [0, 0, 0, 1, 1]] * 0.9 + rng.random((3000, 5)) * [0.01, 0.02, 0.1, 0.1, 0.05]
    first, second = np.triu_indices(5, 1)
    draws = rng.multivariate_normal(np.zeros(5), np.cov(scores.T), 200_000)
    differences = draws[:, first] - draws[:, second]
    expected = np.quantile(abs(differences / differences.std(axis=0)).max(axis=1), 0.95)
    assert mlesim.rank_models(None, scores, metric="loss").test.critical_value == pytest.approx(expected, abs=0.03)


def test_mid_p_statistic_matches_binomial_probabilities():
    wins, losses = np.array([0.0, 5, 0, 30]), np.array([0.0, 0, 4, 18])
    expected = stats.binom.sf(wins, wins + losses, 0.5) + stats.binom.pmf(wins, wins + losses, 0.5) / 2
    np.testing.assert_allclose(stats.norm.sf(compute_mid_p_statistic(wins, losses)), expected)


@pytest.mark.parametrize("row_count", [100, 1000])
@pytest.mark.parametrize(("wins", "losses"), [(3, 0), (8, 0), (12, 6), (20, 6), (30, 20), (40, 20)])
def test_best_set_of_two_models_is_mcnemars_mid_p_test(wins, losses, row_count):
    rows = np.arange(row_count)
    ranking = mlesim.rank_models(None, {"a": rows >= losses, "b": rows < row_count - wins})
    mid_p = 2 * stats.binom.sf(wins, wins + losses, 0.5) + stats.binom.pmf(wins, wins + losses, 0.5)
    assert ranking.best_set == (["a"] if mid_p < 0.05 else ["a", "b"])
