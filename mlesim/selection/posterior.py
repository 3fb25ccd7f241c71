"""Plausible true values of the candidates, given validation results that were used to select them.

Two selection effects make validation results optimistic. The best of many candidates is partly lucky, and a plan
names a test size only if the results as a whole look good enough. Both are corrected here.
"""

from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr, ndtri

from mlesim.arrays import Floats, Results
from mlesim.inference.estimates import MetricEstimate
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.method import Method
from mlesim.selection.rules import rank_by_accuracy

_FOLD_COUNT, _MAX_REPEAT_COUNT, _RESAMPLED_VALUES = 5, 200, 20_000_000
# In standard errors of the best candidate. Refitting on all learning rows and picking on the test set add accuracy and
# variance. These three constants were calibrated on instances of another seed than the stored ones.
_SHIFT, _SCALE = 0.42, 1.3
# The smallest true effect that a plan assumes, in scaled standard errors. No size has power against an effect of 0.
_MIN_EFFECT = 0.33


def estimate_true_values(estimate: MetricEstimate, criterion: Results, hypothesis: Hypothesis) -> tuple[Floats, float]:
    """The expected value of each contrast, and the standard deviation of the error that they share.

    ``criterion`` holds the unit values by which the contrasts' models are ranked.
    """
    values, moments = estimate
    ranking = rank_by_accuracy(criterion)
    standard_error = moments.estimate_covariance(hypothesis.select_contrasts(ranking[:1]), Method.EXACT).item() ** 0.5
    expected = np.empty(len(ranking))
    expected[ranking] = _estimate_values_by_rank(values[:, hypothesis.models], criterion) + _SHIFT * standard_error
    expected = np.minimum(expected, moments.get_limits(replace(hypothesis, baselines=None))[1] - standard_error / 2)
    if hypothesis.baselines is not None:
        expected -= values[:, hypothesis.baselines].mean(axis=0)
    return expected, _SCALE * standard_error


def compute_error_quantiles(effect: float, threshold: float, count: int) -> Floats:
    """``count`` evenly spaced quantiles of the true effect minus the observed ``effect``, in standard deviations.

    Above ``threshold`` they come from the confidence distribution of a normal mean whose observation is truncated
    there, so that they are calibrated among the plans that name a size.
    """
    levels = (np.arange(count) + 0.5) / count
    if effect <= threshold:
        return ndtri(levels)
    means = np.linspace(max(_MIN_EFFECT, effect - 6), max(effect, 0) + 6, 1000)
    return np.interp(levels, np.exp(log_ndtr(means - effect) - log_ndtr(means - threshold)), means) - effect


def _estimate_values_by_rank(values: Results, criterion: Results) -> Floats:
    """The held-out mean of ``values`` at each rank of ``criterion``, by repeated cross-validation of the ranking."""
    rng = np.random.default_rng(0)
    # Units are sorted by a random projection, so that the result does not depend on their order.
    stacked = np.array([values, criterion], dtype=np.float32)
    units = stacked[:, np.argsort(np.einsum("kij,kj->i", stacked, rng.random((2, values.shape[1]), dtype=np.float32)))]
    repeat_count = int(np.clip(_RESAMPLED_VALUES // (len(values) * max(values.shape[1], 20)), 2, _MAX_REPEAT_COUNT))
    folds = rng.permuted(np.tile(np.arange(len(values)) % _FOLD_COUNT, (repeat_count, 1)), axis=1)
    held_out, held_out_criterion = np.vstack([folds == fold for fold in range(_FOLD_COUNT)], dtype=np.float32) @ units
    rankings = np.argsort(held_out_criterion - units[1].sum(axis=0), axis=1, kind="stable")
    return np.take_along_axis(held_out, rankings, axis=1).sum(axis=0, dtype=float) / (repeat_count * len(values))
