"""Step one: select the candidates to test."""

from collections.abc import Hashable, Iterable
from typing import Any

from mlesim.api.inputs import load_inputs
from mlesim.checks import validate_integer
from mlesim.inference.estimates import average_endpoints
from mlesim.io.limits import MAX_ROWS
from mlesim.metrics.estimation import Scorer
from mlesim.metrics.names import MetricName
from mlesim.selection.names import RECOMMENDED_RULE, RuleName
from mlesim.selection.rules import Rule


def shortlist(
    labels: Any,
    predictions: Any,
    *,
    n_test: int,
    metric: MetricName | str = MetricName.ACCURACY,
    groups: Any = None,
    positive_class: Any = None,
    rule: Rule | RuleName | str = RECOMMENDED_RULE,
    comparator: Hashable | None = None,
    classes: Iterable[Any] | None = None,
    models: Iterable[Hashable] | None = None,
    ignore: Iterable[Hashable] | None = None,
    missing: str = "error",
) -> list[Hashable]:
    """The names of the candidates to take to the test set, in the order of the rule's ranking.

    Args:
        labels: The validation rows' labels.
        predictions: Every candidate's validation or out-of-fold predictions, one column each.
        n_test: The number of test rows, or with ``groups`` of groups. A larger test set can tell more models apart.
        rule: A built-in rule's name, or your own `Rule`.
        comparator: A column that is no candidate.
        metric: As in `evaluate`, like the other options.
    """
    n_test, scorer = validate_integer("n_test", n_test, 1, MAX_ROWS), Scorer.from_arguments(metric, positive_class)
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
    columns = [column for column, name in enumerate(inputs.table.model_names) if name != inputs.comparator]
    indices = inputs.rule.select_shortlist(average_endpoints(inputs.estimates)[:, columns], n_test)
    return [inputs.table.model_names[columns[index]] for index in indices]
