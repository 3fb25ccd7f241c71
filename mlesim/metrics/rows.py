"""Each metric as values of single rows. A function takes the labels as one column, and a block of models."""

from typing import NamedTuple

import numpy as np

from mlesim.arrays import Bools, Floats, Ints, Results

_EPSILON = np.finfo(float).eps


class RowValues(NamedTuple):
    """The metric's mean is the average, over the strata, of the mean of ``values`` in the included rows.

    Attributes:
        values: Larger is better: from 0 to 1, or a negated loss.
        included: The rows that count, in one column for all models unless ``is_model_specific``.
        strata: Each row's stratum, such as its class; None for a single one.
        is_paired: Whether the mean is one of pairs of rows, so that every stratum has its full influence.
        typical_loss: A loss that a row can plainly have, even if none has it.
    """

    values: Results
    included: Bools | None = None
    is_model_specific: bool = False
    strata: Ints | None = None
    is_paired: bool = False
    typical_loss: Floats | float = 0.0


def score_accuracy(labels: Ints, predictions: Ints) -> RowValues:
    return RowValues(predictions == labels)


def score_balanced_accuracy(labels: Ints, predictions: Ints) -> RowValues:
    return RowValues(predictions == labels, strata=labels[:, 0])


def score_sensitivity(labels: Bools, predictions: Bools) -> RowValues:
    return RowValues(predictions, included=labels)


def score_specificity(labels: Bools, predictions: Bools) -> RowValues:
    return RowValues(~predictions, included=~labels)


def score_precision(labels: Bools, predictions: Bools) -> RowValues:
    return RowValues(labels & predictions, included=predictions, is_model_specific=True)


def score_jaccard(labels: Bools, predictions: Bools) -> RowValues:
    """J = TP / (TP + FP + FN), of which F1 is 2 J / (1 + J)."""
    return RowValues(labels & predictions, included=labels | predictions, is_model_specific=True)


def score_placements(labels: Bools, predictions: Floats) -> RowValues:
    """DeLong's placement values: the proportion of the other class with which a row is ordered correctly."""
    placements, is_positive = np.empty(predictions.shape, order="F"), labels[:, 0]
    for scores, column in zip(predictions.T, placements.T, strict=True):
        order = scores.argsort()
        sorted_scores, sorted_labels = scores.take(order), is_positive.take(order)
        is_boundary = np.r_[True, sorted_scores[1:] != sorted_scores[:-1], True]
        negatives, positives = (_compute_fraction_below(each, is_boundary) for each in (~sorted_labels, sorted_labels))
        column[order] = np.where(sorted_labels, negatives, 1 - positives)
    return RowValues(placements, strata=is_positive.astype(np.int8), is_paired=True)


def _compute_fraction_below(is_member: Bools, is_boundary: Bools) -> Floats:
    """For each sorted row, the proportion of the members below it. A tie, up to the next boundary, counts as a half."""
    counts, has_ties = np.cumulative_sum(is_member, dtype=np.int32, include_initial=True), not is_boundary.all()
    counts = counts[is_boundary] if has_ties else counts
    fractions = (counts[:-1] + counts[1:]) / (2 * counts[-1])
    return fractions.repeat(np.diff(np.flatnonzero(is_boundary))) if has_ties else fractions


def score_brier(labels: Bools, predictions: Floats) -> RowValues:
    return RowValues(1 - (predictions - labels) ** 2)


def score_log_loss(labels: Bools, predictions: Floats) -> RowValues:
    likelihood = np.where(labels, predictions, 1 - predictions).clip(_EPSILON, 1 - _EPSILON)
    # A confident model's errors are rare and large. Their size is known from its probabilities.
    error_loss = -np.log(np.minimum(likelihood, 1 - likelihood))
    return RowValues(np.log(likelihood), typical_loss=error_loss.mean(axis=0))


def score_absolute_error(labels: Floats, predictions: Floats) -> RowValues:
    return RowValues(-abs(predictions - labels))


def score_squared_error(labels: Floats, predictions: Floats) -> RowValues:
    return RowValues(-((predictions - labels) ** 2))


def score_credit(labels: None, predictions: Floats) -> RowValues:
    return RowValues(predictions)


def score_loss(labels: None, predictions: Floats) -> RowValues:
    return RowValues(-predictions)
