"""Rank many models on one test set."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from mlesim.api.inputs import load_inputs
from mlesim.api.options import validate_alpha
from mlesim.api.results import Ranking
from mlesim.api.summaries import summarise_sample
from mlesim.errors import InputError
from mlesim.inference.ranks import PairwiseTest
from mlesim.metrics.estimation import Scorer
from mlesim.metrics.names import MetricName
from mlesim.selection.rules import DEFAULT, sum_results


def rank_models(
    labels: Any,
    predictions: Any,
    *,
    alpha: float = 0.05,
    metric: MetricName | str = MetricName.ACCURACY,
    groups: Any = None,
    positive_class: Any = None,
    classes: Iterable[Any] | None = None,
    models: Iterable[Hashable] | None = None,
    ignore: Iterable[Hashable] | None = None,
    missing: str = "error",
) -> Ranking:
    """Rank the models with simultaneous intervals, and find those that may be the best.

    Args:
        labels: The test rows' labels.
        predictions: Every model's test predictions, one column each.
        alpha: The probability that any rank or difference lies outside its interval; separately, the probability that
            a best model is not in the best set.
        metric: As in `evaluate`, like the other options. It must be one number, so not ``sensitivity_specificity``.
    """
    scorer, alpha = Scorer.from_arguments(metric, positive_class), validate_alpha(alpha)
    if len(scorer.metric.endpoints) > 1:
        raise InputError(f"metric={str(scorer.name)!r} has two numbers. To rank, pass metric='balanced_accuracy'.")
    options = {"groups": groups, "classes": classes, "models": models, "ignore": ignore}
    inputs = load_inputs(labels, predictions, scorer, DEFAULT, missing=missing, sort_rows=True, **options)
    names, [estimate] = inputs.table.model_names, inputs.estimates
    if len(names) < 2:
        raise InputError(f"predictions has only the model {names[0]!r}; a ranking requires at least 2.")
    totals = sum_results(estimate.unit_values)
    test = PairwiseTest(estimate, np.argsort(-totals, kind="stable"), alpha)
    rank_lower, rank_upper = test.compute_rank_bounds()
    columns = {
        "estimate": scorer.sign * estimate.unit_values.mean(axis=0) + 0.0,
        "rank": 1 + np.count_nonzero(totals > totals[:, None], axis=1),
        "rank_lower": rank_lower,
        "rank_upper": rank_upper,
    }
    index = pd.Index(names, name="model", tupleize_cols=False)[test.order]
    table = pd.DataFrame({name: column[test.order] for name, column in columns.items()}, index)
    best_set = [names[column] for column in test.find_best_set()]
    return Ranking(table, best_set, alpha, inputs.scorer, summarise_sample(inputs), test)
