"""Find the number of test rows before any data exist."""

import numpy as np

from mlesim.api.options import ClaimOptions, validate_threshold
from mlesim.api.results import Plan
from mlesim.checks import MAX_MODELS, validate_integer, validate_proportion
from mlesim.errors import InputError
from mlesim.inference.method import Method
from mlesim.metrics.estimation import Scorer
from mlesim.metrics.names import MetricName
from mlesim.selection.sample_size import Assumptions, find_sample_size


def compute_sample_size(
    expected: float | tuple[float, float],
    *,
    benchmark: float | tuple[float, float],
    n_models: int = 1,
    correlation: float = 0.5,
    power: float = 0.8,
    alpha: float = 0.025,
    metric: MetricName | str | None = None,
    prevalence: float | None = None,
) -> Plan:
    """Find the number of independent test rows from which `evaluate` has the target power, from assumptions alone.

    Args:
        expected: The true performance of every model; a pair for sensitivity and specificity.
        benchmark: The value to beat, or a pair.
        n_models: The number of models that will be tested together.
        correlation: The correlation between two models' right-or-wrong results, from 0 to below 1.
        power: The target probability that the final model is shown to beat the benchmark.
        alpha: The one-sided type 1 error rate.
        metric: ``accuracy``, ``sensitivity``, ``specificity`` or ``sensitivity_specificity``; by default the first, or
            for a pair the last.
        prevalence: The proportion of positive rows, for every metric but accuracy.
    """
    default = MetricName.SENSITIVITY_SPECIFICITY if isinstance(expected, tuple | list) else MetricName.ACCURACY
    scorer = Scorer.from_arguments(metric or default, None)
    if benchmark is None:
        raise InputError("benchmark is required; got None.")
    options = ClaimOptions.from_arguments(benchmark, None, 0, alpha, Method.EXACT, scorer)
    assumptions = Assumptions(
        tuple(np.atleast_1d(validate_threshold("expected", expected, scorer)).tolist()),
        tuple(options.list_nulls()),
        _list_fractions(scorer.name, prevalence),
        validate_integer("n_models", n_models, 1, MAX_MODELS),
        validate_proportion("correlation", correlation, include_minimum=True),
    )
    if np.less_equal(assumptions.expected, assumptions.benchmarks).any():
        raise InputError(f"expected must exceed the benchmark, or the claim is false; got {expected} and {benchmark}.")
    power = validate_proportion("power", power)
    n_test, curve = find_sample_size(assumptions, options.alpha, power)
    return Plan(n_test, power, curve, options, None, None, assumptions)


def _list_fractions(metric: MetricName, prevalence: float | None) -> tuple[float, ...]:
    if metric == MetricName.ACCURACY:
        if prevalence is not None:
            raise InputError("prevalence has no effect on accuracy. Omit it, or pass metric='sensitivity'.")
        return (1,)
    if metric not in (MetricName.SENSITIVITY, MetricName.SPECIFICITY, MetricName.SENSITIVITY_SPECIFICITY):
        raise InputError(
            f"metric={str(metric)!r} has no variance that follows from its value. Plan from validation data."
        )
    if prevalence is None:
        raise InputError(f"prevalence is required for metric={str(metric)!r}.")
    positives = validate_proportion("prevalence", prevalence)
    fractions = {MetricName.SENSITIVITY: (positives,), MetricName.SPECIFICITY: (1 - positives,)}
    return fractions.get(metric, (positives, 1 - positives))
