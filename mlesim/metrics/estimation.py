"""Apply a metric to a `PredictionTable`, and reject input that does not fit it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mlesim.arrays import Bools
from mlesim.checks import validate_choice
from mlesim.errors import InputError
from mlesim.inference.counts import JointCounts
from mlesim.inference.estimates import MetricEstimate
from mlesim.io.classes import parse_values
from mlesim.io.columns import MISSING
from mlesim.io.names import format_values
from mlesim.io.table import PredictionTable, TableKind
from mlesim.metrics.aggregation import estimate_endpoint
from mlesim.metrics.catalogue import METRICS, Input, Metric
from mlesim.metrics.names import MetricName

# Pairs of class names, positive first, that leave no doubt.
_CONVENTIONS = [("1", "0"), ("1", "-1"), ("yes", "no"), ("y", "n"), ("positive", "negative"), ("pos", "neg")]
_MAX_MAGNITUDE = 1e30
# The range of the predictions, and a metric that takes other values.
_RANGES = {
    Input.PROBABILITIES: (0, 1, "For scores on any scale, pass metric='roc_auc'"),
    Input.CREDITS: (0, 1, "Divide scores by their maximum, or for losses pass metric='loss'"),
    Input.LOSSES: (0, _MAX_MAGNITUDE, "For errors with a sign, pass the labels and metric='mae'"),
    Input.NUMBERS: (-_MAX_MAGNITUDE, _MAX_MAGNITUDE, "Rescale the values"),
}


@dataclass(frozen=True)
class Scorer:
    """A metric with its positive class."""

    name: MetricName
    positive_class: object = None

    @classmethod
    def from_arguments(cls, metric: object, positive_class: object) -> Self:
        scorer = cls(validate_choice("metric", metric, MetricName), positive_class)
        if positive_class is not None and not scorer.has_positive_class:
            raise InputError(f"positive_class= has no meaning for metric={str(scorer.name)!r}; omit it.")
        return scorer

    @property
    def metric(self) -> Metric:
        return METRICS[self.name]

    @property
    def sign(self) -> int:
        """The factor that makes larger values better."""
        return -1 if self.metric.is_loss else 1

    @property
    def kind(self) -> TableKind:
        return self.metric.input.kind

    @property
    def has_positive_class(self) -> bool:
        return self.metric.input in (Input.BINARY_CLASSES, Input.SCORES, Input.PROBABILITIES)

    def to_dict(self) -> dict[str, object]:
        return {"metric": str(self.name), "positive_class": self.positive_class}

    def validate_labels(self, has_labels: bool) -> None:
        """Called before the table is read, whose errors would hide this cause."""
        needs_none = self.metric.input in (Input.CREDITS, Input.LOSSES)
        if has_labels and needs_none:
            raise InputError(
                f"metric={str(self.name)!r} takes each row's result and no labels. Pass label=None, or to compare "
                "predictions with labels, pass metric='accuracy' or metric='mae'."
            )
        if not (has_labels or needs_none or self.name == MetricName.ACCURACY):
            raise InputError(
                f"metric={str(self.name)!r} requires labels. For results of each row, pass metric='accuracy' (right or "
                "wrong), metric='score' (0 to 1) or metric='loss' (0 and up)."
            )

    def resolve_positive_class(self, table: PredictionTable) -> Self:
        """This scorer, with its positive class as ``table`` spells it."""
        if not self.has_positive_class:
            return self
        names, keys = table.class_names, [name.casefold() for name in table.class_names]
        if self.positive_class is None:
            positives = [pair[0] for pair in _CONVENTIONS if set(keys) <= set(pair)]
            if not positives:
                alternative = " For all classes, pass metric='balanced_accuracy'; for numbers, metric='mae'." * (
                    len(names) > 2
                )
                raise InputError(
                    f"metric={str(self.name)!r} requires positive_class=, one of {format_values(names)}. "
                    f"Every other class counts as negative.{alternative}"
                )
            return replace(
                self, positive_class=names[keys.index(positives[0])] if positives[0] in keys else positives[0]
            )
        [spelling] = (value.spelling for value in parse_values([self.positive_class]))
        matches = [name for name in names if name == spelling] or [
            n for n in names if n.casefold() == spelling.casefold()
        ]
        if len(matches) != 1:
            raise InputError(
                f"positive_class={self.positive_class!r} is not one of the classes {format_values(names)}."
            )
        return replace(self, positive_class=matches[0])

    def is_counted(self, table: PredictionTable) -> bool:
        """Whether the estimates are exact counts of rows, and so do not depend on their order."""
        return self.name == MetricName.ACCURACY and table.groups is None

    def is_plain_accuracy(self, estimates: list[MetricEstimate]) -> bool:
        """Whether these are accuracies on independent correct-or-wrong units."""
        return self.name == MetricName.ACCURACY and estimates[0].unit_values.dtype == bool

    def estimate(self, table: PredictionTable) -> list[MetricEstimate]:
        """One estimate for each endpoint. The positive class must be resolved."""
        if self.is_counted(table):
            correct = table.correct
            return [MetricEstimate(correct, JointCounts.from_correct(correct))]
        labels, predictions = self._prepare_arrays(table)
        self._validate_range(table)
        return [estimate_endpoint(endpoint, labels, predictions, table.groups) for endpoint in self.metric.endpoints]

    def estimate_perfect_model(self, table: PredictionTable) -> list[MetricEstimate]:
        """The estimates of ``table`` with its first model replaced by one that is always right."""
        predictions = table.predictions.copy()
        predictions[:, 0] = 1 if table.labels is None else table.labels
        if self.metric.input in (Input.SCORES, Input.PROBABILITIES):
            predictions[:, 0] = self.find_positives(table)
        return self.estimate(replace(table, predictions=predictions))

    def find_positives(self, table: PredictionTable) -> Bools:
        return np.asarray(table.labels == self._find_positive_code(table))

    def _find_positive_code(self, table: PredictionTable) -> int:
        """A code that no row has if the class does not occur."""
        return [*table.class_names, self.positive_class].index(self.positive_class)

    def _prepare_arrays(self, table: PredictionTable) -> tuple[Any, Any]:
        if table.labels is None and self.name == MetricName.ACCURACY:
            return np.ones(len(table.predictions), dtype=int), table.predictions
        if not self.has_positive_class:
            return table.labels, table.predictions
        is_positive = self.find_positives(table)
        for endpoint in self.metric.endpoints:
            for class_name in endpoint.required_classes:
                if not np.any(is_positive == (class_name == "positive")):
                    raise InputError(
                        f"The labels have no {class_name} row (the positive class is {self.positive_class!r}), so the "
                        f"{endpoint.name} is undefined. For the proportion of correct rows, pass metric='accuracy'."
                    )
        if self.metric.input != Input.BINARY_CLASSES:
            return is_positive, table.predictions
        # A missing answer is wrong, whatever the label.
        return is_positive, np.where(
            table.predictions == MISSING, ~is_positive[:, None], table.predictions == self._find_positive_code(table)
        )

    def _validate_range(self, table: PredictionTable) -> None:
        if self.metric.input not in _RANGES:
            return
        low, high, remedy = _RANGES[self.metric.input]
        columns = list(zip(table.model_names, table.predictions.T, strict=True))
        for name, values in columns + ([("label", table.labels)] if self.metric.input == Input.NUMBERS else []):
            if values.min() < low or values.max() > high:
                raise InputError(
                    f"Column {name!r} ranges from {values.min():g} to {values.max():g}, and metric={str(self.name)!r} "
                    f"takes values from {low:g} to {high:g}. {remedy}."
                )
