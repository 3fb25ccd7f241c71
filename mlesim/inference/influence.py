"""The moments of any metric that is a smooth function of means over independent units."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
lazy from scipy.spatial.distance import cdist

from mlesim.arrays import Floats, Ints
from mlesim.inference.approximate import BoundedDifference, BoundedMean, Linked, LossDifference, NegatedLoss
from mlesim.inference.estimates import Link
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.marginals import Marginals, Wald
from mlesim.inference.method import Method

_BLOCK_VALUES = 2**21
# The largest of n losses is assumed to grow as n to this power, when a larger sample is planned.
_TAIL_GROWTH = 0.25
# In three samples of four, the maximum of n values is below their quantile 1 − _MAXIMUM_TAIL / n.
_MAXIMUM_TAIL, _SAMPLED_MODEL_COUNT = 0.3, 4


@dataclass(frozen=True)
class InfluenceMoments:
    """Estimates and influence values. Arrays have one entry or column for each model.

    Attributes:
        estimates: On the reported scale.
        unit_values: As in `MetricEstimate`. They determine the influence values.
        unit_weights: Each unit's part of an estimate; they sum to 1.
        unit_counts: The number of units in the smallest stratum.
        leverage: The weight of the unit of a typical row, in the stratum where that is largest.
        largest_loss: ``leverage`` times the largest mean loss of a unit; None if the means lie on [0, 1].
        unobserved_loss: ``leverage`` times a loss that is known to be possible.
        tail_factor: Multiplies ``largest_loss`` in the bounds of a single mean, for a kind of loss with heavy tails.
        link: Maps the means to ``estimates``. ``leverage`` and the losses are on the scale of the means.
    """

    estimates: Floats
    unit_values: Floats
    unit_weights: Floats
    unit_counts: Floats
    leverage: Floats
    largest_loss: Floats | None
    unobserved_loss: Floats
    tail_factor: float
    link: Link

    @property
    def unit_count(self) -> int:
        return int(self.unit_counts[0])

    @cached_property
    def _covariance(self) -> Floats:
        blocks = (self._compute_influence(units) for units in self._list_blocks())
        return reduce(np.add, (influence @ influence.T for influence in blocks))

    def _list_blocks(self) -> list[slice]:
        step = max(1, _BLOCK_VALUES // len(self.estimates))
        return [slice(start, start + step) for start in range(0, len(self.unit_values), step)]

    def _compute_influence(self, units: slice, models: slice = slice(None)) -> Floats:
        """One row for each model, scaled so that the sum of squares over all units is the estimate's variance."""
        return (self.unit_values[units, models].T - self.estimates[models, None]) / len(self.unit_values)

    @cached_property
    def _slopes(self) -> Floats:
        return self.link.derivative(self.link.inverse(self.estimates))

    def estimate_covariance(self, hypothesis: Hypothesis, method: Method) -> Floats:
        # The additional unit is independent between models, so models that agree by chance are not merged.
        increments = self._slopes * (self.leverage if self.largest_loss is None else self.largest_loss)
        ridge = (1e-9 if method == Method.WALD else 0.5) * increments**2 + 1e-200
        return hypothesis.contrast_covariance(self._covariance + np.diag(ridge))

    def create_marginals(self, hypothesis: Hypothesis, method: Method) -> Marginals:
        return self.project_marginals(hypothesis, method, hypothesis.contrast_values(self.estimates), 1)

    def project_marginals(self, hypothesis: Hypothesis, method: Method, estimates: Floats, ratio: float) -> Marginals:
        if hypothesis.baselines is not None:
            return self._project_differences(hypothesis, method, estimates, ratio)
        models, means = hypothesis.models, self.link.inverse(estimates)
        variance = self._covariance.diagonal()[models] / ratio
        if method == Method.WALD:
            return Wald(estimates, np.sqrt(variance))
        leverage, variance = self.leverage[models] / ratio, variance / self._slopes[models] ** 2
        # Remove the factor G / (G − 1) of equal units, and restore what the estimate absorbs of large ones.
        fraction = 1 - 1 / np.maximum(self.unit_counts[models] * ratio, 2)
        variance = variance * fraction * np.maximum(fraction / np.maximum(1 - leverage, 0.1), 1)
        if self.largest_loss is None:
            variance = np.maximum(variance + self._compute_variance_change(models, means[:, None])[:, 0] / ratio, 0)
            return Linked(BoundedMean(means, variance, leverage), self.link)
        largest = self.tail_factor * self.largest_loss[models] * self._project_maximum(hypothesis, ratio) / ratio
        return Linked(NegatedLoss(means, variance, leverage, largest, self.unobserved_loss[models] / ratio), self.link)

    def _project_differences(
        self, hypothesis: Hypothesis, method: Method, estimates: Floats, ratio: float
    ) -> Marginals:
        variance, absolute_sum, square_sum, largest = self._summarise_differences(hypothesis, method)
        if method == Method.WALD:
            return Wald(estimates, np.sqrt(variance / ratio))
        columns = np.array([hypothesis.models, hypothesis.baselines])
        if self.largest_loss is not None:
            largest = np.maximum(
                largest * self._project_maximum(hypothesis, ratio) / ratio,
                self.unobserved_loss[columns].max(axis=0) / ratio,
            )
            return LossDifference(
                estimates, variance / ratio, self.leverage[hypothesis.models] / ratio, largest, absolute_sum
            )
        leverage = np.minimum((self._slopes * self.leverage)[columns].max(axis=0) / ratio, 1)
        return BoundedDifference(estimates, absolute_sum, square_sum / ratio, leverage)

    def _summarise_differences(self, hypothesis: Hypothesis, method: Method) -> Floats:
        """Each contrast's variance, sums of absolute and squared contributions, and largest weighted deviation."""
        key = (hypothesis.models.tobytes(), np.asarray(hypothesis.baselines).tobytes(), method)
        if key not in self._difference_cache:
            self._difference_cache[key] = self._measure_distances(hypothesis, method)
        return self._difference_cache[key]

    def _measure_distances(self, hypothesis: Hypothesis, method: Method) -> Floats:
        """Every summary is a distance between two columns, which `cdist` computes quickly even for all pairs."""
        # A root's tangent at an outlier's loss is too flat. Its secant is the harmonic mean of the two slopes.
        is_secant = method != Method.WALD and self.largest_loss is not None
        slopes = (self._slopes if is_secant else np.ones_like(self.estimates))[:, None]
        means = (self.link.inverse(self.estimates) if is_secant else self.estimates)[:, None]
        fractions = 1 - 1 / np.maximum(self.unit_counts[:, None], 2)
        baselines, inverse = np.unique(np.asarray(hypothesis.baselines), return_inverse=True)

        def measure(values: Floats, distance: str) -> Floats:
            return cdist(values[baselines], values, distance)[inverse, hypothesis.models]

        sums, largest = np.zeros((3, len(inverse))), np.zeros(len(inverse))
        for units in self._list_blocks():
            influence, weights = self._compute_influence(units) / slopes, self.unit_weights[units]
            parts = influence * fractions**0.5 + means * weights
            sums += measure(influence, "sqeuclidean"), measure(parts, "cityblock"), measure(parts, "sqeuclidean")
            if is_secant:
                largest = np.maximum(largest, measure(influence / np.maximum(weights, 1e-300), "chebyshev"))
        secants = 2 / (1 / slopes[hypothesis.models, 0] + 1 / slopes[hypothesis.baselines, 0])
        return np.vstack(
            [sums * secants ** np.array([[2], [1], [2]]), largest * secants * self.leverage[hypothesis.models]]
        )

    def _project_maximum(self, hypothesis: Hypothesis, ratio: float) -> float:
        """The factor by which the largest unit changes in a sample ``ratio`` times as large."""
        if ratio >= 1:
            return ratio**_TAIL_GROWTH
        magnitudes = self._sorted_magnitudes[int(hypothesis.baselines is not None)]
        return float(np.interp(_MAXIMUM_TAIL * (1 / ratio - 1), np.arange(len(magnitudes)), magnitudes))

    @cached_property
    def _sorted_magnitudes(self) -> Floats:
        """The units' losses, and their differences between models: descending, and relative to the largest."""
        columns = slice(_SAMPLED_MODEL_COUNT)
        scales = np.outer(self._slopes[columns], np.maximum(self.unit_weights, 1e-300))
        deviations = self._compute_influence(slice(None), columns) / scales
        losses = deviations + self.link.inverse(self.estimates[columns, None])
        descending = 1e-300 - np.sort(-abs(np.array([losses, deviations - np.roll(deviations, 1, axis=0)])))
        return (descending / descending[..., :1]).mean(axis=1)

    @cached_property
    def _difference_cache(self) -> dict[tuple[bytes, bytes, Method], Floats]:
        return {}

    def _compute_variance_change(self, models: Ints, means: Floats) -> Floats:
        """From the observed means to ``means``, if the variance on [0, 1] stays in proportion to p (1 − p)."""
        observed, leverage = self.link.inverse(self.estimates[models]), self.leverage[models]
        variance, spread = self._covariance.diagonal()[models] / self._slopes[models] ** 2, observed * (1 - observed)
        return ((variance + leverage**2) / (spread + leverage))[:, None] * (means * (1 - means) - spread[:, None])

    def project_variance(self, hypothesis: Hypothesis, truth: Floats) -> Floats:
        variance, models = hypothesis.contrast_covariance(self._covariance).diagonal()[:, None], hypothesis.models
        if hypothesis.baselines is None and self.largest_loss is None:
            variance = variance + self._slopes[models, None] ** 2 * self._compute_variance_change(
                models, self.link.inverse(truth)
            )
        return np.broadcast_to(np.maximum(variance, 0), truth.shape)

    def get_limits(self, hypothesis: Hypothesis) -> tuple[float, float]:
        low, high = self.link.forward(np.array([0.0, 1.0] if self.largest_loss is None else [-np.inf, 0.0]))
        return (low, high) if hypothesis.baselines is None else (low - high, high - low)
