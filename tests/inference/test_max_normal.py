import numpy as np
import pytest
from scipy import optimize
from scipy.stats import norm, qmc

import mlesim
from benchmarks.critical_values import build_one_factor_correlation, compute_one_factor_quantile
from mlesim.inference import sobol
from mlesim.inference.max_normal import MaxNormal

LEVELS = pytest.mark.parametrize("level", [0.5, 0.975])


@LEVELS
@pytest.mark.parametrize("size", [1, 2, 5, 20, 50])
def test_independent_models(size, level):
    assert mlesim.critical_value(np.eye(size), level) == pytest.approx(norm.ppf(level ** (1 / size)), abs=0.003)


@LEVELS
@pytest.mark.parametrize("size", [2, 30, 200])
def test_identical_models_need_no_correction(size, level):
    assert mlesim.critical_value(np.ones((size, size)), level) == pytest.approx(norm.ppf(level), abs=1e-6)


@LEVELS
@pytest.mark.parametrize("size", [3, 20, 50])
@pytest.mark.parametrize("correlation", [0.2, 0.5, 0.9])
def test_equicorrelated_models(size, correlation, level):
    loadings = np.full(size, correlation**0.5)
    actual = mlesim.critical_value(build_one_factor_correlation(loadings), level)
    assert actual == pytest.approx(compute_one_factor_quantile(loadings, level), abs=0.004)


def test_singular_matrices():
    assert mlesim.critical_value([[1, -1], [-1, 1]], 0.95) == pytest.approx(norm.ppf(0.975), abs=1e-6)
    copies = np.kron(np.eye(3), np.ones((4, 4)))
    assert mlesim.critical_value(copies, 0.975) == pytest.approx(norm.ppf(0.975 ** (1 / 3)), abs=0.002)


def test_1000_models(rng):
    loadings = rng.uniform(0.3, 0.9, 1000)
    actual = mlesim.critical_value(build_one_factor_correlation(loadings), 0.975)
    assert actual == pytest.approx(compute_one_factor_quantile(loadings, 0.975), abs=0.015)


@pytest.mark.parametrize("level", [0.01, 0.3, 0.9999])
def test_other_levels(level):
    assert mlesim.critical_value(np.eye(10), level) == pytest.approx(norm.ppf(level**0.1), abs=0.02)


def test_nested_shortlists_match_closed_form(rng):
    loadings, sizes = rng.uniform(0.3, 0.9, 100), [1, 2, 10, 100]
    actual = [
        each.compute_quantile(0.975) for each in MaxNormal.from_nested(build_one_factor_correlation(loadings), sizes)
    ]
    assert actual == pytest.approx([compute_one_factor_quantile(loadings[:size], 0.975) for size in sizes], abs=0.03)


@pytest.mark.parametrize(
    ("matrix", "level", "message"),
    [
        (np.eye(2), 97.5, "level"),
        (np.ones((2, 3)), 0.5, "square"),
        (2 * np.eye(2), 0.5, "diagonal"),
        ([[1, np.nan], [np.nan, 1]], 0.5, "finite"),
        ([[1, 2], [2, 1]], 0.5, "eigenvalue"),
        (np.eye(1001), 0.5, "limit"),
    ],
)
def test_invalid_input_raises(matrix, level, message):
    with pytest.raises(ValueError, match=message):
        mlesim.critical_value(matrix, level)


@pytest.mark.parametrize("n_dimensions", sobol.DIMENSION_COUNTS)
def test_sobol_points_equal_scipys(n_dimensions):
    n_points = 2**17 if n_dimensions == 16 else 2**10
    expected = norm.ppf(qmc.Sobol(n_dimensions, rng=0).random(n_points) + 2.0**-31).astype(np.float32)
    np.testing.assert_array_equal(sobol.generate_normals(n_dimensions, n_points).T, expected)


@pytest.mark.parametrize("level", [1e-9, 0.01, 0.5, 0.975, 1 - 1e-12])
@pytest.mark.parametrize(("n_models", "correlation"), [(2, -1), (2, 1), (3, -0.5), (20, 0), (20, 0.999), (200, 0.5)])
def test_quantile_equals_brents_root_of_the_tail(n_models, correlation, level):
    distribution = MaxNormal.from_nested(correlation + (1 - correlation) * np.eye(n_models), [n_models])[0]
    expected = optimize.brentq(lambda c: distribution.compute_tail(c) - (1 - level), -9, 9, xtol=1e-13)
    assert distribution.compute_quantile(level) == pytest.approx(expected, abs=1e-10 if level > 1e-6 else 1e-5)
