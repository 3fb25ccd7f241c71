"""The validated table that every reader returns."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np
import pandas as pd

from mlesim.arrays import Bools, Ints


class TableKind(Enum):
    """How labels and predictions are parsed."""

    CLASSES = auto()
    SCORES = auto()  # The labels are classes, and the predictions are numbers.
    NUMBERS = auto()


@dataclass(frozen=True)
class PredictionTable:
    """Results of several models on the same rows.

    Attributes:
        model_names: The name of each column of ``predictions``, in sorted order.
        predictions: Numbers, or indices into ``class_names`` (negative for a missing answer or one that is no class).
            For classes without labels, 1 is right.
        labels: Numbers, or indices into ``class_names``; None if the input had no labels.
        class_names: The classes, in sorted order.
        missing_counts: For each model, the number of rows without an answer that count as wrong.
        groups: Each row's group, numbered from 0 without gaps; None if the rows are independent.
    """

    model_names: list[Hashable]
    predictions: np.ndarray
    labels: np.ndarray | None
    class_names: list[str]
    missing_counts: Ints
    groups: Ints | None = None

    @property
    def correct(self) -> Bools:
        """Whether each model (column) predicts each row's class."""
        return self.predictions == (1 if self.labels is None else self.labels[:, None])

    def sort_rows(self) -> Self:
        """The rows in an order that depends only on their content, so that sums have the same rounding errors."""
        frame = pd.DataFrame(self.predictions, copy=False).assign(label=self.labels, group=self.groups)
        order = np.argsort(pd.util.hash_pandas_object(frame, index=False).to_numpy())
        labels, groups = (None if each is None else each[order] for each in (self.labels, self.groups))
        return replace(self, predictions=self.predictions.T.take(order, axis=1).T, labels=labels, groups=groups)

    def compute_checksum(self) -> str:
        """SHA-256 of the names, the predictions, the labels and the groups, in the order of the rows."""
        digest = hashlib.sha256(repr((list(map(str, self.model_names)), self.class_names)).encode())
        for values in (*self.predictions.T, self.labels, self.groups):
            digest.update(b"" if values is None else np.ascontiguousarray(values).data)
        return digest.hexdigest()

    def select_models(self, model_names: Sequence[Hashable]) -> Self:
        if list(model_names) == self.model_names:
            return self
        column_by_name = {name: column for column, name in enumerate(self.model_names)}
        columns = [column_by_name[name] for name in model_names]
        return replace(
            self,
            model_names=list(model_names),
            predictions=self.predictions[:, columns],
            missing_counts=self.missing_counts[columns],
        )
