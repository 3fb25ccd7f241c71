"""Bounds and p-values for one model that keep their level on small test sets.

Each takes the critical value c of the simultaneous test, and works at the local level 1 − Φ(c).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, ndtr, ndtri

from mlesim.arrays import Bools, Floats

_BISECTIONS = 55
_CONTINUITY_CORRECTION, _DISCORDANCE_CORRECTION = 0.3, 0.5
_MIN_VARIANCE = 1e-30


def compute_clopper_pearson_bound(n_correct: ArrayLike, n: ArrayLike, critical_value: ArrayLike) -> Floats:
    k = np.asarray(n_correct)
    return np.where(k > 0, betaincinv(np.maximum(k, 1), n - k + 1, ndtr(np.negative(critical_value))), 0.0)


def compute_binomial_statistic(n_correct: ArrayLike, n: ArrayLike, benchmark: ArrayLike) -> Floats:
    """Φ⁻¹(1 − p), for the exact p-value of the null θ ≤ benchmark."""
    return -ndtri(_compute_binomial_tail(n_correct, n, benchmark))


def _compute_binomial_tail(count: ArrayLike, n: ArrayLike, probability: ArrayLike) -> Floats:
    """P(X ≥ count), for a ``count`` of at most ``n``."""
    k = np.asarray(count)
    return np.where(k > 0, betainc(np.maximum(k, 1), n - k + 1, probability), 1.0)


def compute_tango_statistic(wins: ArrayLike, losses: ArrayLike, n: ArrayLike, difference: ArrayLike) -> Floats:
    """Tango's (1998) score statistic for θ − θ_comparator ≤ difference, corrected for continuity and skewness.

    ``wins`` counts the rows on which only the model is correct, ``losses`` those on which only the comparator is.
    The uncorrected statistic is right-skewed, and exceeds its level, where wins are rare and losses rarer.
    """
    b, c, n, d = (np.asarray(values, float) for values in (wins, losses, n, difference))
    # The restricted maximum likelihood estimate of P(loss) is the larger root of 2n q² + linear q + constant.
    linear, constant = (2 * n - b + c) * d - b - c, -c * d * (1 - d)
    discordance = d + (np.sqrt(np.maximum(linear**2 - 8 * n * constant, 0)) - linear) / (2 * n)
    variance = np.maximum(discordance - d**2, _MIN_VARIANCE)
    # The step of wins − losses grows from 1 to 2 as all rows become discordant.
    correction = _CONTINUITY_CORRECTION + _DISCORDANCE_CORRECTION * discordance
    score = (b - c - n * d - correction) / np.sqrt(n * variance)
    skewness = np.maximum(d - 3 * d * discordance + 2 * d**3, 0) / np.sqrt(n * variance**3)
    # Invert the Cornish–Fisher expansion score = z + skewness (z² − 1) / 6; for z < 1 it would raise the statistic.
    shifted = np.maximum(score, 1) + skewness / 6
    return np.minimum(score, 2 * shifted / (1 + np.sqrt(1 + 2 * skewness * shifted / 3)))


def compute_mid_p_statistic(wins: Floats, losses: Floats) -> Floats:
    """Φ⁻¹(1 − p), for the one-sided mid-p value of McNemar's test that wins and losses are equally likely."""
    at_least, more = (_compute_binomial_tail(count, wins + losses, 0.5) for count in (wins, wins + 1))
    return -ndtri((at_least + np.where(losses > 0, more, 0)) / 2)


def compute_tango_bound(wins: ArrayLike, losses: ArrayLike, n: int, critical_value: ArrayLike) -> Floats:
    def is_rejected(null: Floats) -> Bools:
        return np.greater(compute_tango_statistic(wins, losses, n, null), critical_value)

    return bisect_values(is_rejected, np.full(np.shape(wins), -1.0), np.full(np.shape(wins), 1.0))


def bisect_values(predicate: Callable[[Floats], Bools], low: Floats, high: Floats, steps: int = _BISECTIONS) -> Floats:
    """The largest values from ``low`` to ``high`` for which ``predicate``, which is true up to a point, is true."""
    for _ in range(steps):
        middle = (low + high) / 2
        is_true = predicate(middle)
        low, high = np.where(is_true, middle, low), np.where(is_true, high, middle)
    return low
