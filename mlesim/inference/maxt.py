"""The simultaneous test of several contrasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from mlesim.arrays import Bools, Floats
from mlesim.inference import wald
from mlesim.inference.estimates import Moments
from mlesim.inference.hypothesis import DEFAULT_ALPHA, Hypothesis
from mlesim.inference.marginals import Marginals
from mlesim.inference.max_normal import MaxNormal
from mlesim.inference.method import Method

# Contrasts share the comparator's errors, and small samples overestimate their correlation.
_CONTRAST_SHRINKAGE = 0.8


class Reference(Protocol):
    """The null distribution of the largest statistic."""

    def compute_tail(self, statistic: ArrayLike) -> Floats: ...

    def compute_quantile(self, level: float) -> float: ...


class Bonferroni(NamedTuple):
    n_models: int

    def compute_tail(self, statistic: ArrayLike) -> Floats:
        return np.minimum(self.n_models * ndtr(np.negative(statistic)), 1)

    def compute_quantile(self, level: float) -> float:
        return float(wald.compute_bonferroni_value(self.n_models, 1 - level))


@dataclass(frozen=True)
class SimultaneousTest:
    """Bounds, p-values and decisions that hold for all contrasts at once. Each is computed on first use.

    With several endpoints, a contrast's statistic is its smallest, and it enters the correlation matrix with that
    endpoint (Westphal, Zapf & Brannath, 2022).

    Attributes:
        endpoints: The test set's moments for each endpoint.
        hypothesis: The contrasts, their null values and α.
        method: The kind of bound and of reference distribution.
        weights: Each contrast's relative part of α, independent of the test set. Only ``exact`` uses them.
        low_precision: Allow an error of about 0.01 in critical values, for simulations that need thousands.
    """

    endpoints: Sequence[Moments]
    hypothesis: Hypothesis
    method: Method
    weights: Floats | None = None
    low_precision: bool = False

    @cached_property
    def marginals(self) -> list[Marginals]:
        return [moments.create_marginals(self.hypothesis, self.method) for moments in self.endpoints]

    @cached_property
    def scales(self) -> Floats:
        """Each contrast's critical value as a multiple of the smallest; the ratios are weighted Bonferroni's."""
        if self.weights is None or self.method != Method.EXACT:
            return np.ones(len(self.hypothesis.models))
        # The ratios are taken at a fixed level, so that p-values do not depend on α.
        values = -ndtri(DEFAULT_ALPHA * self.weights / self.weights.sum())
        return values / values.min()

    @cached_property
    def endpoint_statistics(self) -> Floats:
        """One row for each endpoint; NaN without a null value."""
        if self.hypothesis.null is None:
            return np.full((len(self.endpoints), len(self.hypothesis.models)), np.nan)
        nulls = self.hypothesis.list_nulls(len(self.endpoints))
        return np.array([each.compute_statistic(null) for each, null in zip(self.marginals, nulls, strict=True)])

    @cached_property
    def reference(self) -> Reference:
        """The distribution of max(Z / scales)."""
        contrast_count, endpoint_count = len(self.hypothesis.models), len(self.endpoints)
        if self.hypothesis.null is None and endpoint_count > 1:
            # Without null values no endpoint is the weakest, so the bounds must hold for all of them.
            return Bonferroni(contrast_count * endpoint_count)
        if self.method == Method.BONFERRONI or contrast_count == 1:
            return _UNIVARIATE if contrast_count == 1 else Bonferroni(contrast_count)
        weakest, correlation = self.endpoint_statistics.argmin(axis=0), np.zeros((contrast_count, contrast_count))
        for index, moments in enumerate(self.endpoints):
            block = wald.convert_to_correlation(moments.estimate_covariance(self.hypothesis, self.method))
            correlation += block * np.outer(weakest == index, weakest == index)
        if self.hypothesis.baselines is not None and self.method != Method.WALD:
            correlation *= _CONTRAST_SHRINKAGE
            np.fill_diagonal(correlation, 1)
        covariance = correlation / np.outer(self.scales, self.scales)
        if self.low_precision:
            return MaxNormal.from_nested(covariance, [contrast_count])[0]
        return MaxNormal.from_correlation(covariance)

    @cached_property
    def critical_values(self) -> Floats:
        return self.scales * self.reference.compute_quantile(1 - self.hypothesis.alpha)

    @cached_property
    def median_critical_values(self) -> Floats:
        return self.scales * self.reference.compute_quantile(0.5)

    @property
    def rejected(self) -> Bools:
        return self.endpoint_statistics.min(axis=0) > self.critical_values

    @property
    def p_values(self) -> Floats:
        return self.reference.compute_tail(self.endpoint_statistics.min(axis=0) / self.scales)


_UNIVARIATE = MaxNormal.from_correlation(np.ones((1, 1)))
