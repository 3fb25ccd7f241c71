"""The published maxT inference: shrunk estimates with a normal approximation."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from mlesim.arrays import Bools, Floats
from mlesim.inference.hypothesis import DEFAULT_ALPHA

# Single precision counts exactly up to 2**24, so the Gram matrix does not depend on the order of rows.
_BLOCK_VALUES = 2**22


def estimate_accuracy(n_correct: ArrayLike, n: ArrayLike) -> Floats:
    return np.add(n_correct, 1.0) / np.add(n, 2.0)


def compute_standard_error(estimate: Floats, n: ArrayLike) -> Floats:
    """The root of the diagonal of `estimate_covariance`."""
    return np.sqrt(estimate * (1 - estimate) / np.add(n, 3.0))


def compute_lower_bound(n_correct: ArrayLike, n: ArrayLike, critical_value: ArrayLike) -> Floats:
    estimate = estimate_accuracy(n_correct, n)
    return estimate - np.multiply(critical_value, compute_standard_error(estimate, n))


def is_close_to_best(n_correct: ArrayLike, n: int, n_errors: float = 1) -> Bools:
    """Which models lie within ``n_errors`` standard errors of the best. The published rule divides by n + 2."""
    accuracy = estimate_accuracy(n_correct, n)
    best = accuracy.max()
    return accuracy >= best - n_errors * np.sqrt(best * (1 - best) / (n + 2))


def count_jointly_correct(correct: Bools) -> Floats:
    """CᵀC: the number of rows on which both models of a pair are correct."""
    counts = np.zeros((correct.shape[1],) * 2)
    step = _BLOCK_VALUES // correct.shape[1]
    for start in range(0, len(correct), step):
        block = correct[start : start + step].astype(np.float32)
        counts += block.T @ block
    return counts


def estimate_covariance(counts: Floats, n: int) -> Floats:
    """Σ = (A − θ̂ θ̂ᵀ) / (n + 3), where A = (CᵀC + ½ 11ᵀ + ½ I) / (n + 2) and θ̂ = diag A."""
    moments = (counts + 0.5 + 0.5 * np.eye(len(counts))) / (n + 2)
    return (moments - np.outer(moments.diagonal(), moments.diagonal())) / (n + 3)


def convert_to_correlation(covariances: Floats) -> Floats:
    errors = np.sqrt(covariances.diagonal())
    return covariances / np.outer(errors, errors)


def estimate_correlation(correct: Bools) -> Floats:
    return convert_to_correlation(estimate_covariance(count_jointly_correct(correct), len(correct)))


def compute_bonferroni_value(n_models: ArrayLike, alpha: float = DEFAULT_ALPHA) -> Floats:
    return -ndtri(np.divide(alpha, n_models))


def compute_dependence(critical_value: Floats, n_models: ArrayLike) -> Floats:
    """1 at the critical value of a single model, 0 at that of independent models; NaN if ``n_models`` is 1."""
    sizes = np.where(np.greater(n_models, 1), n_models, np.nan)
    single, independent = ndtri(1 - DEFAULT_ALPHA), ndtri((1 - DEFAULT_ALPHA) ** (1 / sizes))
    return 1 - (critical_value - single) / (independent - single)
