"""Both critical values, against root-finding on scipy's normal integral at the same error."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri
from scipy.stats import multivariate_normal

from benchmarks.timing import SEED, Figure
from mlesim.arrays import Floats
from mlesim.inference.max_normal import MaxNormal

LEVELS, ALLOWED_ERROR = (0.975, 0.5), 0.002


def build_one_factor_correlation(loadings: Floats) -> Floats:
    return np.outer(loadings, loadings) + np.diag(1 - loadings**2)


def compute_one_factor_quantile(loadings: Floats, level: float) -> float:
    """Given the factor the models are independent, which leaves one integral."""
    factor, weights = np.polynomial.hermite_e.hermegauss(200)
    means, deviations = np.outer(loadings, factor), np.sqrt(1 - loadings**2)[:, None]
    return brentq(lambda c: np.average(ndtr((c - means) / deviations).prod(axis=0), weights=weights) - level, -6, 8)


def solve_with_mlesim(correlation: Floats) -> list[float]:
    return list(map(MaxNormal.from_correlation(correlation).compute_quantile, LEVELS))


def solve_with_scipy(tolerance: float, correlation: Floats) -> list[float]:
    size = len(correlation)

    def compute_residual(c: float, level: float) -> float:
        return multivariate_normal.cdf(np.full(size, c), cov=correlation, abseps=tolerance, rng=SEED) - level

    return [
        brentq(compute_residual, ndtri(level), -ndtri((1 - level) / size) + 0.1, (level,), xtol=1e-3)
        for level in LEVELS
    ]


def measure_solver(solve: Callable[[Floats], list[float]], cases: Floats) -> tuple[float, float]:
    """Seconds for each matrix, and the root mean square error of the less accurate quantile."""
    start = time.perf_counter()
    actual = np.array([solve(build_one_factor_correlation(loadings)) for loadings in cases])
    elapsed = time.perf_counter() - start
    expected = [[compute_one_factor_quantile(loadings, level) for level in LEVELS] for loadings in cases]
    return elapsed / len(cases), np.sqrt(np.mean((actual - expected) ** 2, axis=0)).max()


def measure() -> Iterator[Figure]:
    rng = np.random.default_rng(SEED)
    for size in (5, 10, 20, 50):
        cases = rng.uniform(0.4, 0.9, (4, size))
        # Warm up: the Sobol directions are computed once in a process.
        measure_solver(solve_with_mlesim, cases[:1])
        seconds, error = measure_solver(solve_with_mlesim, cases)
        for tolerance in (1e-1, 1e-2, 1e-3, 3e-4, 1e-4):
            scipy_seconds, scipy_error = measure_solver(partial(solve_with_scipy, tolerance), cases)
            if scipy_error <= ALLOWED_ERROR:
                break
        yield Figure(
            f"Critical values of {size} models, against scipy",
            scipy_seconds / seconds,
            "×",
            "100" if size >= 20 else "",
        )
        yield Figure(f"Error of critical values of {size} models", 1000 * error, "thousandths", "under 2")
