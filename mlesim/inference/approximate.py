"""Small-sample bounds for any mean of independent units. Each allows for one more unit than was observed.

On correct-or-wrong rows, `BoundedMean` equals Clopper–Pearson and `BoundedDifference` equals Tango. The chapter
"Does the guarantee hold?" states them, with their measured error rates.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mlesim.arrays import Floats
from mlesim.inference import exact
from mlesim.inference.estimates import Link
from mlesim.inference.marginals import ClopperPearson, Marginals

# How many entirely lost units set the size of a step, for null values from 0 up and below 0.
_PSEUDO_UNITS, _NEGATIVE_NULL_PSEUDO_UNITS = 0.2, 2.0
_TAIL_FACTOR, _DEFICIT_FACTOR = 2.0, 2.25
_MAX_SQUARED_VARIATION, _SMALL_SAMPLE_VARIATION = 2.25, 16.0
_TINY = 1e-150
# A difference on [−1, 1] is then found to within 2e-12.
_BISECTIONS = 40


@dataclass(frozen=True)
class BoundedMean:
    """A mean on [0, 1]: a beta distribution matched to the Bayesian bootstrap with one more unit at the worst value.

    Attributes:
        variance: The sum of the squared influence values.
        leverage: The weight of the additional unit; 1 / n for n equal units.
    """

    estimate: Floats
    variance: Floats
    leverage: Floats

    def _match_binomial(self) -> ClopperPearson:
        h = self.leverage
        mean = np.clip(self.estimate / (1 + h), 0, 1)
        variance = (self.variance + (1 + h) * (h * mean) ** 2) / ((1 + h) * (1 + 2 * h))
        # No set of units on [0, 1] carries less information than a single one.
        total = np.maximum(mean * (1 - mean) / np.maximum(variance, 1e-300) - 1, 1 + 1e-9)
        return ClopperPearson(mean * total, total - 1)

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        return self._match_binomial().compute_lower_bound(critical_value)

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return 1 - replace(self, estimate=1 - self.estimate).compute_lower_bound(critical_value)

    def compute_statistic(self, null: ArrayLike) -> Floats:
        return self._match_binomial().compute_statistic(null)


@dataclass(frozen=True)
class BoundedDifference:
    """A difference of means on [0, 1]: Tango's test, with wins and losses of the size that the units show.

    Attributes:
        absolute_sum: The sum of the units' absolute contributions to ``estimate``.
        square_sum: The sum of their squares.
        leverage: The contribution of a unit that is lost entirely.
    """

    estimate: Floats
    absolute_sum: Floats
    square_sum: Floats
    leverage: Floats

    def _compute_tango_statistic(self, null: ArrayLike, pseudo_units: Floats | float) -> Floats:
        n = (self.absolute_sum + pseudo_units * self.leverage) / (self.square_sum + pseudo_units * self.leverage**2)
        discordance = np.clip(self.absolute_sum, abs(self.estimate), 1)
        wins, losses = n * (discordance + self.estimate) / 2, n * (discordance - self.estimate) / 2
        return exact.compute_tango_statistic(wins, losses, n, null)

    def compute_statistic(self, null: ArrayLike) -> Floats:
        # A negative null value may come from entire units that are lost too rarely to be observed.
        is_negative = np.less(null, 0)
        pseudo_units = np.where(is_negative, _NEGATIVE_NULL_PSEUDO_UNITS, _PSEUDO_UNITS)
        statistic = self._compute_tango_statistic(null, pseudo_units)
        return np.where(is_negative, np.maximum(self._superiority_statistic, statistic), statistic)

    @cached_property
    def _superiority_statistic(self) -> Floats:
        return self._compute_tango_statistic(0, _PSEUDO_UNITS)

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        ones = np.ones_like(self.estimate)
        c = np.asarray(critical_value)
        return exact.bisect_values(lambda null: self.compute_statistic(null) > c, -ones, ones, _BISECTIONS)

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return 0 - replace(self, estimate=-self.estimate).compute_lower_bound(critical_value)


def _compute_tail_weight(squared_variation: Floats, leverage: Floats) -> Floats:
    """The units' coefficient of variation: capped, and raised where too few units could show a heavy tail."""
    return np.sqrt(np.clip(squared_variation, 0, _MAX_SQUARED_VARIATION) + _SMALL_SAMPLE_VARIATION * leverage)


@dataclass(frozen=True)
class NegatedLoss:
    """Minus the mean of a loss without an upper limit: log-normal bounds, with the variance of one more large unit.

    Attributes:
        largest: The contribution of a unit with the largest observed loss.
        unobserved: The contribution of a unit with a loss that is known to be possible.
    """

    estimate: Floats
    variance: Floats
    leverage: Floats
    largest: Floats
    unobserved: Floats

    @property
    def _mean(self) -> Floats:
        return np.maximum(self.unobserved - self.estimate, _TINY)

    @property
    def _log_deviation(self) -> Floats:
        relative_variance = self.variance / self._mean**2
        weight = _compute_tail_weight(relative_variance / self.leverage, self.leverage)
        increment = np.maximum(_TAIL_FACTOR * weight * self.largest, self.unobserved) / self._mean
        return np.sqrt(np.log1p(relative_variance + increment**2) + _TINY)

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        return -self._mean * np.exp(np.multiply(critical_value, self._log_deviation))

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return self.estimate / np.exp(np.multiply(critical_value, self._log_deviation))

    def compute_statistic(self, null: ArrayLike) -> Floats:
        return np.log(np.maximum(np.negative(null), _TINY) / self._mean) / self._log_deviation


@dataclass(frozen=True)
class LossDifference:
    """A difference of losses without an upper limit: normal bounds, with one more unit like the most extreme."""

    estimate: Floats
    variance: Floats
    leverage: Floats
    largest: Floats
    absolute_sum: Floats

    @property
    def _total_variance(self) -> Floats:
        """The factor allows for the error of the variance itself, as Student's t does."""
        return (1 + 2 * self.leverage) * (self.variance + self.largest**2) + _TINY

    @property
    def _deficit_slope(self) -> Floats:
        """The growth of the variance with a deficit that only large, unobserved losses could explain."""
        variation = (self.variance / self.leverage + self.estimate**2) / np.maximum(self.absolute_sum**2, _TINY) - 1
        return _DEFICIT_FACTOR * _compute_tail_weight(variation, self.leverage) * self.largest

    def compute_statistic(self, null: ArrayLike) -> Floats:
        centre, variance = self.estimate - self.largest / 2, self._total_variance
        explained = np.maximum(null, -self.absolute_sum / 2)
        beyond = np.subtract(centre, null) / np.sqrt(variance + self._deficit_slope * np.subtract(explained, null))
        return np.maximum((centre - explained) / np.sqrt(variance), beyond)

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        c = np.asarray(critical_value)
        width = self.largest + self.absolute_sum + abs(self.estimate) + c * np.sqrt(self._total_variance)
        low = self.estimate - 2 * (width + c**2 * self._deficit_slope)
        return exact.bisect_values(lambda null: self.compute_statistic(null) > c, low, self.estimate)

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return 0 - replace(self, estimate=-self.estimate).compute_lower_bound(critical_value)


@dataclass(frozen=True)
class Linked:
    """``base`` on the scale that ``link`` maps it to."""

    base: Marginals
    link: Link

    @property
    def estimate(self) -> Floats:
        return self.link.forward(self.base.estimate)

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        return self.link.forward(self.base.compute_lower_bound(critical_value))

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return self.link.forward(self.base.compute_upper_bound(critical_value))

    def compute_statistic(self, null: ArrayLike) -> Floats:
        return self.base.compute_statistic(self.link.inverse(np.asarray(null, dtype=float)))
