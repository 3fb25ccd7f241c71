"""The power of the default test for assumed proportions, before any data exist.

All models have the expected performance. With a probability equal to their correlation, a row has one outcome for all
of them, and otherwise independent ones. Given the shared rows, each model's count is binomial, so only those rows and
the number of positives are simulated. One model on a known number of rows needs no simulation.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc, ndtr
lazy from scipy.stats import binom

from mlesim.inference.max_normal import critical_value
from mlesim.selection.planning import MAX_SIZE, tabulate_power

_TRIAL_COUNT, _MIN_RUN, _MAX_RUN, _SIMULATED_RESOLUTION = 10_000, 20, 200, 400


class Assumptions(NamedTuple):
    """Each tuple has one entry for each endpoint; ``fractions`` holds the proportion of the rows that it uses."""

    expected: tuple[float, ...]
    benchmarks: tuple[float, ...]
    fractions: tuple[float, ...]
    n_models: int
    correlation: float


def find_sample_size(assumptions: Assumptions, alpha: float, target: float) -> tuple[int | None, pd.DataFrame]:
    """The smallest size from which the power stays at ``target`` or above (None if there is none), and the curve."""
    is_simulated = assumptions.n_models > 1 or assumptions.fractions != (1,)
    estimate_power = cache(_create_power_function(assumptions, alpha, _TRIAL_COUNT if is_simulated else 1))
    n_test = None
    if estimate_power(MAX_SIZE)[0] >= target:
        n_test = size = bisect_left(range(MAX_SIZE), target, 1, key=lambda n: estimate_power(n)[0])
        # The power drops each time that the critical count rises, so a run of sizes must all reach the target.
        step = max(1, n_test // _SIMULATED_RESOLUTION * is_simulated)
        period = 1 / min(min(each, 1 - each) for each in assumptions.benchmarks)
        run = np.clip(ceil(2 * period / step), _MIN_RUN, _MAX_RUN) if is_simulated else ceil(10 * period) + _MAX_RUN
        while (size := size + step) <= min(n_test + run * step, MAX_SIZE):
            n_test = n_test if estimate_power(size)[0] >= target else size + step
    return n_test, tabulate_power(n_test, lambda size: (assumptions.n_models, *estimate_power(size)))


def _create_power_function(
    assumptions: Assumptions, alpha: float, trial_count: int
) -> Callable[[int], tuple[float, float]]:
    expected, benchmarks, fractions, model_count, correlation = assumptions
    # The cautious case for two endpoints: half of the models enter the test with each.
    endpoints = np.arange(model_count) % len(expected)
    matrix = np.maximum(correlation * np.equal.outer(endpoints, endpoints), np.eye(model_count))
    local_alpha = ndtr(-critical_value(matrix, 1 - alpha))

    def estimate_power(n_test: int) -> tuple[float, float]:
        """The power and its Monte Carlo error."""
        rng, passes = np.random.default_rng(0), np.ones(trial_count)
        first_counts = rng.binomial(n_test, fractions[0], trial_count)
        for accuracy, benchmark, counts in zip(
            expected, benchmarks, (first_counts, n_test - first_counts), strict=False
        ):
            sizes, inverse = np.unique(counts, return_inverse=True)
            largest_retained = binom.isf(local_alpha, sizes, benchmark).astype(int)[inverse]
            shared = rng.binomial(counts, correlation * (model_count > 1))
            remaining = largest_retained - rng.binomial(shared, accuracy)
            passes *= bdtrc(remaining.clip(-1, counts - shared), counts - shared, accuracy)
        powers = 1 - (1 - passes) ** model_count
        return float(powers.mean()), float(powers.std() / trial_count**0.5)

    return estimate_power
