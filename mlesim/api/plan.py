"""Step two: find the number of test rows."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from mlesim.api.inputs import load_inputs
from mlesim.api.options import ClaimOptions
from mlesim.api.results import Plan
from mlesim.api.summaries import summarise_sample
from mlesim.checks import validate_proportion
from mlesim.errors import InputError
from mlesim.inference.method import Method
from mlesim.metrics.estimation import Scorer
from mlesim.metrics.names import MetricName
from mlesim.selection.names import RECOMMENDED_RULE, RuleName
from mlesim.selection.planning import plan_test_size
from mlesim.selection.rules import Rule

_MIN_VALIDATION_UNITS = 10


def plan(
    labels: Any,
    predictions: Any,
    *,
    power: float = 0.8,
    metric: MetricName | str = MetricName.ACCURACY,
    groups: Any = None,
    positive_class: Any = None,
    benchmark: float | tuple[float, float] | None = None,
    comparator: Hashable | None = None,
    margin: float | tuple[float, float] = 0.0,
    alpha: float = 0.025,
    method: Method | str = Method.EXACT,
    rule: Rule | RuleName | str = RECOMMENDED_RULE,
    classes: Iterable[Any] | None = None,
    models: Iterable[Hashable] | None = None,
    ignore: Iterable[Hashable] | None = None,
    missing: str = "error",
) -> Plan:
    """Find the number of test rows, or of test groups, that gives a target power, from validation results.

    Args:
        labels: The validation rows' labels, as in `evaluate`.
        predictions: The validation or out-of-fold predictions of **all** candidates, not only the shortlist:
            the plan needs them to correct the selection bias of the best.
        power: The target probability that `evaluate`, given these validation results, shows the claim.
        benchmark: As in `evaluate`, like the other options. A benchmark or a comparator is required.
    """
    scorer, power = Scorer.from_arguments(metric, positive_class), validate_proportion("power", power)
    options = ClaimOptions.from_arguments(benchmark, comparator, margin, alpha, method, scorer)
    if options.null is None:
        raise InputError("benchmark or comparator is required; both are None.")
    inputs = load_inputs(
        labels,
        predictions,
        scorer,
        rule,
        comparator=comparator,
        groups=groups,
        classes=classes,
        models=models,
        ignore=ignore,
        missing=missing,
    )
    sample, options = summarise_sample(inputs), replace(options, comparator=inputs.comparator, scorer=inputs.scorer)
    if (count := sample.group_count or sample.row_count) < _MIN_VALIDATION_UNITS:
        unit = "groups" if sample.group_count else "rows"
        raise InputError(f"predictions has {count} {unit}; plan requires at least {_MIN_VALIDATION_UNITS}.")
    hypothesis = options.create_hypothesis(inputs.table.model_names)
    n_test, curve = plan_test_size(inputs.rule, inputs.estimates, hypothesis, options.method, power)
    return Plan(n_test, power, curve, options, inputs.rule.name, sample)
