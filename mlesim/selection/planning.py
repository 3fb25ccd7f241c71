"""The power of the procedure by test size, simulated from validation results.

The final model passes if any shortlisted model does, so the power is the probability of any rejection. Simulated
test estimates are normal, with the correlations of the validation results.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from mlesim.arrays import Bools, Floats
from mlesim.inference import wald
from mlesim.inference.estimates import MetricEstimate, Moments, average_endpoints
from mlesim.inference.exact import bisect_values
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.max_normal import compute_matrix_root
from mlesim.inference.maxt import SimultaneousTest
from mlesim.inference.method import Method
from mlesim.selection.posterior import compute_error_quantiles, estimate_true_values
from mlesim.selection.procedure import apply_shortlist, create_test
from mlesim.selection.rules import Rule

_TRIAL_COUNT = 4000
_BISECTIONS, _MAX_STANDARD_ERRORS = 26, 1000
# An exact test's power is not monotonic in the size, so the next sizes must come within a tolerance of the target.
_NEXT_SIZE_COUNT, _POWER_TOLERANCE = 3, 0.02
MAX_SIZE = 10**7
# Two significant digits, and half steps where those are more than 3% apart.
_MANTISSAS = [*range(100, 300, 5), *range(300, 1000, 10)]
_SIZES = sorted({MAX_SIZE, *(mantissa * 10**exponent // 10 for exponent in range(6) for mantissa in _MANTISSAS)})
_CURVE_SIZES = [*(digit * 10**exponent for exponent in range(1, 5) for digit in (1, 2, 5)), 10**5, 10**6, MAX_SIZE]


def plan_test_size(
    rule: Rule, estimates: Sequence[MetricEstimate], hypothesis: Hypothesis, method: Method, target_power: float
) -> tuple[int | None, pd.DataFrame]:
    """The smallest sufficient number of test units (None if there is none), and the power curve."""
    estimate_power = cache(_PowerSimulation(rule, estimates, hypothesis, method, target_power).estimate_power)

    def is_sufficient(size: int) -> bool:
        next_sizes = _SIZES[_SIZES.index(size) + 1 :][:_NEXT_SIZE_COUNT]
        minimum = target_power - _POWER_TOLERANCE
        return estimate_power(size)[1] >= target_power and all(estimate_power(n)[1] >= minimum for n in next_sizes)

    n_test = None
    if sufficient := next(filter(is_sufficient, _CURVE_SIZES), None):
        insufficient = _CURVE_SIZES[max(_CURVE_SIZES.index(sufficient) - 1, 0)]
        bounds = _SIZES.index(insufficient), _SIZES.index(sufficient)
        start = bisect_left(_SIZES, target_power, *bounds, key=lambda size: estimate_power(size)[1])
        n_test = next(filter(is_sufficient, _SIZES[start:]))
    return n_test, tabulate_power(n_test, estimate_power)


def tabulate_power(n_test: int | None, estimate_power: Callable[[int], tuple[int, float, float]]) -> pd.DataFrame:
    """``estimate_power`` returns the number of models, the power and its Monte Carlo error."""
    sizes = (
        _CURVE_SIZES if n_test is None else sorted({n_test, *(size for size in _CURVE_SIZES if size <= 20 * n_test)})
    )
    return pd.DataFrame(map(estimate_power, sizes), pd.Index(sizes, name="n_test"), ["n_selected", "power", "se"])


class _PowerSimulation:
    def __init__(
        self, rule: Rule, estimates: Sequence[MetricEstimate], hypothesis: Hypothesis, method: Method, target: float
    ) -> None:
        self.rule, self.estimates, self.hypothesis, self.method = rule, estimates, hypothesis, method
        self.validation = average_endpoints(estimates)[:, hypothesis.models]
        shortlist, rng = rule.select_shortlist(self.validation, MAX_SIZE), np.random.default_rng(0)
        # The probability that the claim is true.
        self.max_power = 1.0
        # For each endpoint: its null value, and true values and sampling errors by model (rows) and trial (columns).
        self.trials: list[tuple[float, Floats, Floats]] = []
        for estimate, null in zip(estimates, hypothesis.list_nulls(len(estimates)), strict=True):
            expected, deviation = estimate_true_values(estimate, self.validation, hypothesis)
            effect = float(expected[shortlist].max() - null) / deviation
            errors = deviation * compute_error_quantiles(effect, ndtri(target), _TRIAL_COUNT)
            # Endpoints err independently.
            truth = np.add.outer(expected, rng.permutation(errors) if self.trials else errors, dtype=np.float32)
            truth = truth.clip(*estimate.moments.get_limits(hypothesis))
            covariance = estimate.moments.estimate_covariance(hypothesis, method)
            root = compute_matrix_root(wald.convert_to_correlation(covariance))
            normals = root @ rng.standard_normal((root.shape[1], _TRIAL_COUNT // 2), dtype=np.float32)
            # Adjacent trials have nearly the same true values, and opposite noise.
            noise = np.dstack([normals, -normals]).reshape(truth.shape)
            self.trials.append((null, truth, noise * np.sqrt(estimate.moments.project_variance(hypothesis, truth))))
            self.max_power *= float(ndtr(effect))

    def estimate_power(self, n_test: int) -> tuple[int, float, float]:
        """The shortlist's size, the power and its Monte Carlo error."""
        validation, contrasts = apply_shortlist(self.rule, self.validation, self.hypothesis, n_test)
        test = create_test(self.rule, validation, contrasts, self.estimates, self.method, low_precision=True)
        indices, ratio = np.searchsorted(self.hypothesis.models, contrasts.models), n_test / len(validation)
        rejected = np.ones((len(indices), _TRIAL_COUNT), dtype=bool)
        for moments, (null, truth, noise) in zip(test.endpoints, self.trials, strict=True):
            thresholds = _find_critical_estimates(test, moments, null, ratio)
            rejected &= truth[indices] + noise[indices] / ratio**0.5 > thresholds[:, None]
        power = min(float(rejected.any(axis=0).mean()), self.max_power)
        return len(indices), power, (power * (1 - power) / _TRIAL_COUNT) ** 0.5


def _find_critical_estimates(test: SimultaneousTest, moments: Moments, null: float, ratio: float) -> Floats:
    """The estimates above which a sample ``ratio`` times as large rejects; infinite where none does."""
    hypothesis, method = test.hypothesis, test.method

    def is_retained(estimates: Floats) -> Bools:
        marginals = moments.project_marginals(hypothesis, method, estimates, ratio)
        return marginals.compute_statistic(null) <= test.critical_values

    high = np.full(len(hypothesis.models), float(moments.get_limits(hypothesis)[1]))
    if np.isinf(high).any():
        high = abs(null) + _MAX_STANDARD_ERRORS * np.sqrt(
            moments.estimate_covariance(hypothesis, method).diagonal() / ratio
        )
    return np.where(is_retained(high), np.inf, bisect_values(is_retained, np.full_like(high, null), high, _BISECTIONS))
