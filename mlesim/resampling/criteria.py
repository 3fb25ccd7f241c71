"""Estimates of error from one fit (Hastie, Tibshirani & Friedman, chapter 7). Lower is better; all take arrays."""

import numpy as np
from numpy.typing import ArrayLike

from mlesim.arrays import Floats


def gaussian_log_likelihood(training_error: ArrayLike, n_samples: int) -> Floats:
    """The maximised log-likelihood of a least-squares fit with this mean squared error."""
    return -n_samples / 2 * (np.log(np.multiply(2 * np.pi, training_error)) + 1)


def aic(log_likelihood: ArrayLike, n_parameters: ArrayLike) -> Floats:
    """Akaike's criterion, −2 log L + 2d."""
    return 2.0 * np.subtract(n_parameters, log_likelihood)


def bic(log_likelihood: ArrayLike, n_parameters: ArrayLike, n_samples: int) -> Floats:
    """Schwarz's criterion, −2 log L + d log n. Half of it is the description length in nats."""
    return np.multiply(n_parameters, np.log(n_samples)) - np.multiply(2.0, log_likelihood)


def cp(training_error: ArrayLike, n_parameters: ArrayLike, n_samples: int, noise_variance: float) -> Floats:
    """Mallows's Cp on the scale of squared error, err + 2dσ²/n."""
    return np.add(training_error, np.multiply(n_parameters, 2 * noise_variance / n_samples))


def gcv(training_error: ArrayLike, n_parameters: ArrayLike, n_samples: int) -> Floats:
    """Generalised cross-validation, err / (1 − d/n)², where d is the trace of the smoother matrix."""
    return _inflate_error(training_error, np.maximum(1 - np.divide(n_parameters, n_samples), 0) ** 2)


def leave_one_out_error(residuals: ArrayLike, leverages: ArrayLike) -> float:
    """The exact leave-one-out squared error of a linear smoother, from the diagonal of its matrix."""
    return float(_inflate_error(np.square(residuals), np.subtract(1.0, leverages) ** 2).mean())


def vc_bound(training_error: ArrayLike, vc_dimension: ArrayLike, n_samples: int) -> Floats:
    """The practical VC bound on squared error, err / (1 − √(ρ − ρ log ρ + log n / 2n))₊ with ρ = h/n."""
    ratio = np.minimum(np.divide(vc_dimension, n_samples), 1)
    penalty = ratio - ratio * np.log(ratio) + np.log(n_samples) / (2 * n_samples)
    return _inflate_error(training_error, 1 - np.sqrt(penalty))


def _inflate_error(error: ArrayLike, divisor: Floats) -> Floats:
    """Return error / divisor, or infinity where divisor <= 0 (no residual degrees of freedom)."""
    return np.where(divisor > 0, np.divide(error, np.where(divisor > 0, divisor, 1)), np.inf)
