"""From the arguments that `shortlist`, `plan` and `evaluate` share to a table and its estimates."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from mlesim.checks import validate_choice
from mlesim.errors import InputError
from mlesim.inference.estimates import MetricEstimate
from mlesim.io.loading import load_table
from mlesim.io.scoring import MissingPolicy
from mlesim.io.table import PredictionTable, TableKind
from mlesim.io.validity import reject_reversed_scores
from mlesim.metrics.estimation import Scorer
from mlesim.metrics.names import MetricName
from mlesim.selection.names import RuleName
from mlesim.selection.rules import Rule, resolve_rule


class Inputs(NamedTuple):
    """``comparator`` is spelt as in ``table``."""

    table: PredictionTable
    comparator: Hashable | None
    scorer: Scorer
    estimates: list[MetricEstimate]
    rule: Rule
    missing: MissingPolicy


def load_inputs(
    labels: Any,
    predictions: Any,
    scorer: Scorer,
    rule: Rule | RuleName | str,
    *,
    missing: str,
    sort_rows: bool = False,
    **options: Any,
) -> Inputs:
    """``options`` are keywords of `load_table`. ``sort_rows`` makes every digit independent of the rows' order."""
    rule, policy = resolve_rule(rule), validate_choice("missing", missing, MissingPolicy)
    if policy == MissingPolicy.WRONG and scorer.kind != TableKind.CLASSES and scorer.name != MetricName.SCORE:
        raise InputError(f"missing='wrong' has no meaning for metric={str(scorer.name)!r}; fill in the missing values.")
    scorer.validate_labels(labels is not None)
    table, comparator = load_table(labels, predictions, kind=scorer.kind, missing=policy, **options)
    scorer = scorer.resolve_positive_class(table)
    estimates = scorer.estimate(table.sort_rows() if sort_rows and not scorer.is_counted(table) else table)
    if scorer.kind == TableKind.SCORES and comparator is not None and options.get("classes") is None:
        scores = table.select_models([comparator]).predictions[:, 0]
        reject_reversed_scores(comparator, scorer.find_positives(table), scores, scorer.positive_class)
    rule = resolve_rule(rule, is_plain_accuracy=scorer.is_plain_accuracy(estimates))
    return Inputs(table, comparator, scorer, estimates, rule, policy)
