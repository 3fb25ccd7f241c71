import numpy as np
import pytest
from scipy import optimize, stats

import mlesim
from mlesim.inference.exact import compute_tango_bound, compute_tango_statistic
from mlesim.inference.marginals import Tango


@pytest.mark.parametrize("n_correct", [0, 1, 37, 40])
def test_one_model_matches_exact_binomial_test(n_correct):
    row = mlesim.evaluate(None, np.arange(40) < n_correct, benchmark=0.8).table.iloc[0]
    interval = stats.binomtest(n_correct, 40).proportion_ci(0.95)
    assert (row["lower"], row["upper"]) == pytest.approx(tuple(interval), abs=1e-9)
    assert row["p_value"] == pytest.approx(stats.binomtest(n_correct, 40, 0.8, "greater").pvalue)
    assert row["estimate"] == n_correct / 40


@pytest.mark.parametrize(("wins", "losses", "null"), [(9, 3, -0.05), (0, 4, -0.1), (5, 0, 0.02), (0, 0, -0.05)])
def test_tango_statistic_matches_numerical_likelihood_and_moments(wins, losses, null):
    def get_probabilities(loss_rate):
        return [loss_rate + null, loss_rate, 1 - 2 * loss_rate - null]

    def compute_deviance(loss_rate):
        return -stats.multinomial.logpmf([wins, losses, 60 - wins - losses], 60, get_probabilities(loss_rate))

    bounds = (max(0, -null) + 1e-12, (1 - null) / 2 - 1e-9)
    loss_rate = optimize.minimize_scalar(compute_deviance, bounds=bounds, options={"xatol": 1e-10}).x
    variance, skewness = stats.rv_discrete(values=([1, -1, 0], get_probabilities(loss_rate))).stats(moments="vs")
    score = (wins - losses - 60 * null - 0.3 - 0.5 * (2 * loss_rate + null)) / np.sqrt(60 * variance)
    expected = optimize.brentq(lambda z: z + max(skewness, 0) / 60**0.5 * max(z**2 - 1, 0) / 6 - score, 0, 10)
    assert compute_tango_statistic(wins, losses, 60, null) == pytest.approx(expected, abs=1e-4)
    assert compute_tango_bound(wins, losses, 60, expected) == pytest.approx(null, abs=1e-5)


@pytest.mark.parametrize("alpha", [0.005, 0.025, 0.05])
@pytest.mark.parametrize("n", [25, 200])
def test_comparator_bounds_miss_at_most_1_2_alpha_by_enumeration(n, alpha):
    wins, losses = np.nonzero(np.add.outer(np.arange(n + 1), np.arange(n + 1)) <= n)
    marginals, critical_value = Tango(wins, losses, n), stats.norm.isf(alpha)
    lower, upper = marginals.compute_lower_bound(critical_value), marginals.compute_upper_bound(critical_value)
    outcomes, rates = np.column_stack([wins, losses, n - wins - losses]), []
    for win, loss in [
        (0.025, 0.005),
        (0.005, 0.025),
        (0.06, 0.006),
        (0.02, 0),
        (0.1, 0.1),
        (0.5, 0.5),
        (0.0625, 0.9375),
    ]:
        probabilities = stats.multinomial.pmf(outcomes, n, [win, loss, 1 - win - loss])
        rates += [probabilities[lower > win - loss].sum(), probabilities[upper < win - loss].sum()]
    assert 0.4 * alpha < max(rates) <= 1.2 * alpha


@pytest.mark.parametrize("n", [1, 7, 40])
def test_tango_statistic_crosses_each_positive_critical_value_once(n):
    wins, losses = np.nonzero(np.add.outer(np.arange(n + 1), np.arange(n + 1)) <= n)
    statistics = compute_tango_statistic(wins, losses, n, np.linspace(-0.999, 0.999, 801)[:, None])
    assert (np.diff(np.maximum(statistics, 0), axis=0) <= 1e-9).all()
