"""Bootstrap samples, and the four bootstrap estimates of prediction error (Efron & Tibshirani, 1997)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import BaseCrossValidator, cross_validate
from sklearn.utils import check_random_state, column_or_1d, get_tags, indexable

from mlesim.arrays import Ints
from mlesim.checks import validate_integer
from mlesim.errors import InputError, OneClassError
from mlesim.resampling.losses import BoundLoss, Loss, RowLoss, bind_loss

# The probability that a row is absent from a bootstrap sample, about 1/e.
_HELD_OUT = 0.368
_MAX_DISTINCT_OUTCOMES = 1000


class Bootstrap(BaseCrossValidator):
    """Train on n rows drawn with replacement, and test on the rows left out. Works as ``cv=``.

    Args:
        n_splits: The number of samples. One that leaves no row out is drawn again.
        random_state: As in scikit-learn; an integer gives the same splits on every call.
    """

    def __init__(self, n_splits: int = 200, *, random_state: Any = None) -> None:
        self.n_splits = validate_integer("n_splits", n_splits)
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        if groups is not None:
            raise InputError("groups must be None; Bootstrap resamples individual rows.")
        X, _ = indexable(X, y)
        n_rows = validate_integer("The row count of X", X.shape[0] if hasattr(X, "shape") else len(X), 2)
        rng, split_count = check_random_state(self.random_state), 0
        while split_count < self.n_splits:
            drawn = rng.randint(n_rows, size=n_rows)
            held_out = np.flatnonzero(np.bincount(drawn, minlength=n_rows) == 0)
            if len(held_out):
                split_count += 1
                yield drawn, held_out

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


@dataclass(frozen=True)
class BootstrapErrors:
    """Estimates of the mean loss on new rows.

    Attributes:
        training: The full model's loss on its training rows.
        naive: The bootstrap models' loss on all rows, including their training rows.
        leave_one_out: Each row's loss under the models that were fitted without it.
        no_information: The full model's loss if outcomes were independent of the features.
    """

    training: float
    naive: float
    leave_one_out: float
    no_information: float

    @property
    def point632(self) -> float:
        """The .632 estimate."""
        return _HELD_OUT * self.training + (1 - _HELD_OUT) * self.leave_one_out

    @property
    def relative_overfitting(self) -> float:
        """From 0 (none) to 1 (no better than chance on new rows)."""
        return self._error_gap / (self.no_information - self.training) if self._error_gap > 0 else 0.0

    @property
    def point632_plus(self) -> float:
        """The .632+ estimate, which moves toward ``leave_one_out`` as overfitting grows."""
        rate = self.relative_overfitting
        return self.point632 + self._error_gap * _HELD_OUT * (1 - _HELD_OUT) * rate / (1 - _HELD_OUT * rate)

    @property
    def _error_gap(self) -> float:
        return min(self.leave_one_out, self.no_information) - self.training


def bootstrap_errors(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    loss: Loss | str | RowLoss | None = None,
    n_splits: int = 200,
    random_state: Any = None,
) -> BootstrapErrors:
    """Estimate an estimator's error four ways from one set of bootstrap fits.

    For a classifier, a sample that lacks a class gets one random row of it. The exception is a class with a single
    row, which must be held out to be scored; a sample that is left with one class predicts that class.

    Args:
        estimator: Any scikit-learn classifier, regressor or pipeline; it is cloned.
        X: The features.
        y: The outcome, one value per row.
        loss: A `Loss`, or ``loss(y_true, y_pred)`` giving one value per row. By default 0–1 loss for a
            classifier and squared error otherwise.
        n_splits: The number of bootstrap samples.
        random_state: Seeds the samples, as in scikit-learn.
    """
    X, y = indexable(X, column_or_1d(y))
    if get_tags(estimator).input_tags.pairwise:
        raise InputError("estimator takes a precomputed kernel or distance matrix; X must hold features.")
    class_rows = [np.flatnonzero(y == label) for label in np.unique(y)] if is_classifier(estimator) else []
    if len(class_rows) == 1:
        raise OneClassError(f"y has 1 class, {y[0]}; a classifier requires at least 2.")
    loss = loss or (Loss.ZERO_ONE if class_rows else Loss.SQUARED)
    full_model_loss = bind_loss(clone(estimator).fit(X, y), X, loss)

    rng = check_random_state(random_state)
    naive, held_out_sum, held_out_count = 0.0, np.zeros(len(y)), np.zeros(len(y))
    for drawn, _ in Bootstrap(n_splits, random_state=rng).split(X):
        added = [rng.choice(rows) for rows in class_rows if len(rows) > 1 and not np.isin(rows, drawn).any()]
        train = np.append(drawn, np.array(added, dtype=int))
        is_one_class = bool(class_rows) and (y[train] == y[train[0]]).all()
        losses = bind_loss(_fit_rows(DummyClassifier() if is_one_class else estimator, X, y, train), X, loss)(y)
        is_held_out = np.bincount(train, minlength=len(y)) == 0
        naive += float(losses.mean()) / n_splits
        held_out_sum[is_held_out] += losses[is_held_out]
        held_out_count += is_held_out
    was_held_out = held_out_count > 0
    return BootstrapErrors(
        training=float(full_model_loss(y).mean()),
        naive=naive,
        leave_one_out=float(np.mean(held_out_sum[was_held_out] / held_out_count[was_held_out])),
        no_information=_compute_no_information_error(full_model_loss, y),
    )


def _fit_rows(estimator: Any, X: Any, y: np.ndarray, rows: Ints) -> Any:
    """Fit a clone to ``rows``. cross_validate indexes every kind of ``X`` that scikit-learn accepts."""
    options = {"cv": [(rows, rows[:1])], "scoring": lambda *_: 0, "error_score": "raise"}
    return cross_validate(estimator, X, y, return_estimator=True, **options)["estimator"][0]


def _compute_no_information_error(compute_losses: BoundLoss, y: np.ndarray) -> float:
    """Average the loss over all pairs of an outcome and a prediction, with quantiles for many distinct outcomes."""
    outcomes, counts = np.unique(y, return_counts=True)
    if len(outcomes) > _MAX_DISTINCT_OUTCOMES:
        bins = np.array_split(np.sort(y), _MAX_DISTINCT_OUTCOMES)
        outcomes, counts = np.array([part[len(part) // 2] for part in bins]), np.array([len(part) for part in bins])
    return float(np.average([compute_losses(np.full_like(y, outcome)).mean() for outcome in outcomes], weights=counts))
