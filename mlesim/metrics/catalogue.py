"""The built-in metrics."""

from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from mlesim.inference.estimates import Link
from mlesim.io.table import TableKind
from mlesim.metrics import rows
from mlesim.metrics.aggregation import Endpoint
from mlesim.metrics.names import MetricName


class Input(Enum):
    """What a metric takes as predictions."""

    CLASSES = auto()
    BINARY_CLASSES = auto()
    SCORES = auto()
    PROBABILITIES = auto()
    NUMBERS = auto()
    CREDITS = auto()
    LOSSES = auto()

    @property
    def kind(self) -> TableKind:
        if self in (Input.CLASSES, Input.BINARY_CLASSES):
            return TableKind.CLASSES
        return TableKind.SCORES if self in (Input.SCORES, Input.PROBABILITIES) else TableKind.NUMBERS


class Metric(NamedTuple):
    input: Input
    endpoints: tuple[Endpoint, ...]
    is_loss: bool = False

    @property
    def is_bounded(self) -> bool:
        return self.endpoints[0].is_bounded


# Squares have heavier tails than absolute errors, and a user's losses may be squares.
_LIGHT_TAIL, _HEAVY_TAIL = 1.0, 1.4
_F1 = Link(lambda j: 2 * j / (1 + j), lambda f: f / (2 - f), lambda j: 2 / (1 + j) ** 2)
_MINUS_ONE = Link(lambda mean: mean - 1, lambda value: value + 1, np.ones_like)
_ROOT = Link(lambda mean: -np.sqrt(-mean), lambda value: value * abs(value), lambda mean: 0.5 / np.sqrt(1e-200 - mean))
_create_positive_endpoint = partial(Endpoint, unit="positives", required_classes=("positive",))
_SENSITIVITY = _create_positive_endpoint("sensitivity", rows.score_sensitivity)
_SPECIFICITY = Endpoint("specificity", rows.score_specificity, unit="negatives", required_classes=("negative",))
_MINORITY = "rows of the smallest class"
_AUC = Endpoint("AUC", rows.score_placements, unit=_MINORITY, required_classes=("positive", "negative"))

METRICS = {
    MetricName.ACCURACY: Metric(Input.CLASSES, (Endpoint("accuracy", rows.score_accuracy),)),
    MetricName.BALANCED_ACCURACY: Metric(
        Input.CLASSES, (Endpoint("balanced accuracy", rows.score_balanced_accuracy, unit=_MINORITY),)
    ),
    MetricName.SENSITIVITY: Metric(Input.BINARY_CLASSES, (_SENSITIVITY,)),
    MetricName.SPECIFICITY: Metric(Input.BINARY_CLASSES, (_SPECIFICITY,)),
    MetricName.SENSITIVITY_SPECIFICITY: Metric(Input.BINARY_CLASSES, (_SENSITIVITY, _SPECIFICITY)),
    MetricName.PRECISION: Metric(Input.BINARY_CLASSES, (_create_positive_endpoint("precision", rows.score_precision),)),
    MetricName.F1: Metric(Input.BINARY_CLASSES, (_create_positive_endpoint("F1 score", rows.score_jaccard, link=_F1),)),
    MetricName.ROC_AUC: Metric(Input.SCORES, (_AUC,)),
    MetricName.BRIER: Metric(Input.PROBABILITIES, (Endpoint("Brier score", rows.score_brier, link=_MINUS_ONE),), True),
    MetricName.LOG_LOSS: Metric(Input.PROBABILITIES, (Endpoint("log loss", rows.score_log_loss, _LIGHT_TAIL),), True),
    MetricName.MAE: Metric(
        Input.NUMBERS, (Endpoint("mean absolute error", rows.score_absolute_error, _LIGHT_TAIL),), True
    ),
    MetricName.MSE: Metric(
        Input.NUMBERS, (Endpoint("mean squared error", rows.score_squared_error, _HEAVY_TAIL),), True
    ),
    MetricName.RMSE: Metric(Input.NUMBERS, (Endpoint("RMSE", rows.score_squared_error, _HEAVY_TAIL, _ROOT),), True),
    MetricName.SCORE: Metric(Input.CREDITS, (Endpoint("mean score", rows.score_credit),)),
    MetricName.LOSS: Metric(Input.LOSSES, (Endpoint("mean loss", rows.score_loss, _HEAVY_TAIL),), True),
}
