"""What results report beside the test: counts of the table, a constant baseline, and the limit of the sample."""

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlesim.api.inputs import Inputs
from mlesim.inference.estimates import MetricEstimate
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.maxt import SimultaneousTest
from mlesim.io.classes import parse_text
from mlesim.io.limits import MAX_ROWS
from mlesim.io.table import PredictionTable
from mlesim.metrics.catalogue import Input
from mlesim.metrics.names import MetricName


class SampleSummary(NamedTuple):
    """Facts of the rows behind a result.

    Attributes:
        row_count: The number of rows.
        group_count: The number of groups; None without groups.
        majority_class: For accuracy: the most frequent class, and the accuracy of always predicting it.
        has_numeric_classes: Whether three or more classes are all numbers, as ratings are.
        missing: The number of rows without an answer, for each model that has any.
        checksum: SHA-256 of the parsed table.
    """

    row_count: int
    group_count: int | None
    majority_class: tuple[str, float] | None
    has_numeric_classes: bool
    missing: dict[Hashable, int]
    checksum: str

    def to_dict(self) -> dict[str, object]:
        return {"missing": {str(name): count for name, count in self.missing.items()}, "groups": self.group_count}


class Shortage(NamedTuple):
    """The sample has ``available`` of ``unit``; a perfect model would need ``required``, or None if no size will do."""

    unit: str
    available: int
    required: int | None


def summarise_sample(inputs: Inputs) -> SampleSummary:
    table, majority_class = inputs.table, None
    if table.labels is not None and inputs.scorer.name == MetricName.ACCURACY:
        counts = np.bincount(table.labels)
        majority_class = table.class_names[counts.argmax()], float(counts.max() / counts.sum())
    is_numeric = len(table.class_names) > 2 and all(parse_text(name).is_number for name in table.class_names)
    return SampleSummary(
        len(table.predictions),
        None if table.groups is None else int(table.groups.max()) + 1,
        majority_class,
        inputs.scorer.metric.input == Input.CLASSES and is_numeric,
        {name: count for name, count in zip(table.model_names, table.missing_counts.tolist(), strict=True) if count},
        table.compute_checksum(),
    )


def count_correct_by_class(table: PredictionTable, column: int) -> pd.DataFrame | None:
    """One model's ``correct`` predictions and the row count ``n``, for each class that occurs."""
    if table.labels is None or table.predictions.dtype.kind == "f":
        return None
    class_count = len(table.class_names)
    counts = {
        "correct": np.bincount(table.labels[table.predictions[:, column] == table.labels], minlength=class_count),
        "n": np.bincount(table.labels, minlength=class_count),
    }
    return pd.DataFrame(counts, index=pd.Index(table.class_names, name="class"))[counts["n"] > 0]


def find_shortage(inputs: Inputs, test: SimultaneousTest) -> Shortage | None:
    """The largest shortage of any endpoint, if even a model that is right on every row would fail ``test``."""
    table, scorer, null = inputs.table, inputs.scorer, test.hypothesis.null
    if null is None or test.rejected.any() or not scorer.metric.is_bounded:
        return None
    names = [table.model_names[test.hypothesis.models[0]], *([] if inputs.comparator is None else [inputs.comparator])]
    hypothesis = Hypothesis(np.array([0]), np.array([1]) if len(names) > 1 else None, null, test.hypothesis.alpha)
    estimates, shortages = scorer.estimate_perfect_model(table.select_models(names)), []
    nulls = hypothesis.list_nulls(len(estimates))
    for endpoint, estimate, value in zip(scorer.metric.endpoints, estimates, nulls, strict=True):
        unit, count = endpoint.unit, estimate.moments.unit_count
        if table.groups is not None:
            unit, count = "groups", len(estimate.unit_values)
        required = _count_required_units(estimate, replace(hypothesis, null=value), test, count)
        if required > count:
            shortages.append(Shortage(unit, count, required if required < MAX_ROWS else None))
    return max(shortages, key=lambda each: (each.required or MAX_ROWS) / each.available, default=None)


def _count_required_units(estimate: MetricEstimate, hypothesis: Hypothesis, test: SimultaneousTest, count: int) -> int:
    """The smallest size from ``count`` up at which ``estimate``, which has ``count`` units, rejects ``hypothesis``."""
    values, [null] = hypothesis.contrast_values(estimate.unit_values.mean(axis=0)), hypothesis.list_nulls(1)

    def is_sufficient(size: int) -> bool:
        if size == count:
            marginals = estimate.moments.create_marginals(hypothesis, test.method)
        else:
            marginals = estimate.moments.project_marginals(hypothesis, test.method, values, size / count)
        return bool(marginals.compute_statistic(null).item() > test.critical_values.min())

    return count if is_sufficient(count) else bisect_left(range(MAX_ROWS), True, count + 1, key=is_sufficient)
