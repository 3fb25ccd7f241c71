"""Per-row losses; scikit-learn's metrics return only their mean."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

import numpy as np

from mlesim.arrays import Floats
from mlesim.checks import validate_choice
from mlesim.errors import InputError

type RowLoss = Callable[[Any, Any], Any]
type BoundLoss = Callable[[np.ndarray], Floats]


class Loss(StrEnum):
    """The built-in losses: ``"squared"``, ``"absolute"``, ``"zero_one"`` and ``"log"``."""

    SQUARED = "squared"
    ABSOLUTE = "absolute"
    ZERO_ONE = "zero_one"
    LOG = "log"


_PREDICTION_LOSSES: dict[Loss, RowLoss] = {
    Loss.SQUARED: lambda y_true, y_pred: np.subtract(y_true, y_pred, dtype=float) ** 2,
    Loss.ABSOLUTE: lambda y_true, y_pred: np.abs(np.subtract(y_true, y_pred, dtype=float)),
    Loss.ZERO_ONE: np.not_equal,
}


def bind_loss(model: Any, X: Any, loss: Loss | str | RowLoss) -> BoundLoss:
    """Predict on ``X`` once, and return a function from ``y_true`` to the loss of each row."""
    loss = loss if callable(loss) else validate_choice("loss", loss, Loss)
    if loss == Loss.LOG:
        # Clip at machine epsilon, as sklearn.metrics.log_loss does; this includes classes absent from the fit.
        probabilities, epsilon = model.predict_proba(X), np.finfo(float).eps
        return lambda y_true: -np.log((probabilities * (y_true[:, None] == model.classes_)).sum(axis=1).clip(epsilon))
    y_pred, row_loss = np.ravel(model.predict(X)), loss if callable(loss) else _PREDICTION_LOSSES[loss]

    def compute_losses(y_true: np.ndarray) -> Floats:
        losses = np.asarray(row_loss(y_true, y_pred), dtype=float)
        if losses.shape != y_true.shape:
            raise InputError(f"loss must return one value for each row, shape {y_true.shape}; got {losses.shape}.")
        return losses

    return compute_losses
