"""Batch prediction for linear classifiers and for sums of decision trees."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mlesim.arrays import Bools, Floats
from mlesim.simulation._jit import classify_rows

_BLOCK_ROWS = 2048


class Hyperplane(NamedTuple):
    """Predicts class 1 where ``weights @ x + intercept > 0``."""

    weights: Floats
    intercept: float


def predict_hyperplanes(models: Sequence[Hyperplane], features: Floats) -> Bools:
    weights = np.array([model.weights for model in models], dtype=np.float32)
    thresholds = np.array([[-model.intercept] for model in models], dtype=np.float32)
    classes = np.empty((len(models), len(features)), dtype=bool)
    for start in range(0, len(features), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        np.greater(weights @ features[rows].T, thresholds, out=classes[:, rows])
    return classes


class Split(NamedTuple):
    """Rows with ``x[feature] < threshold`` go left. A branch is another split, or a leaf's value."""

    feature: int
    threshold: float
    left: Split | float
    right: Split | float


@dataclass
class TreeSum:
    """Predicts class 1 where the sum of its trees' leaf values exceeds 0.

    A tree is stored as its leftmost leaf's value, added to ``constant``, plus one step for each split that
    applies to the rows that go right there. A tree that is a single leaf then takes no prediction time.
    """

    constant: float = 0.0
    # In preorder: feature, depth, and whether the split is a left (0) or right (1) child.
    layout: list[tuple[int, int, int]] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    steps: list[float] = field(default_factory=list)

    def add_tree(self, tree: Split | float) -> None:
        self.constant += self._flatten_node(tree, depth=0, side=0)

    def _flatten_node(self, node: Split | float, depth: int, side: int) -> float:
        if not isinstance(node, Split):
            return node
        index = len(self.steps)
        self.layout.append((node.feature, depth, side))
        self.thresholds.append(node.threshold)
        self.steps.append(0.0)
        leftmost = self._flatten_node(node.left, depth + 1, 0)
        self.steps[index] = self._flatten_node(node.right, depth + 1, 1) - leftmost
        return leftmost


def predict_trees(models: Sequence[TreeSum], features: Floats) -> Bools:
    return classify_rows(
        np.ascontiguousarray(features.T, dtype=np.float32),
        np.array([model.constant for model in models], dtype=np.float32),
        np.cumsum([0, *(len(model.steps) for model in models)]),
        np.array([entry for model in models for entry in model.layout], dtype=np.int64).reshape(-1, 3),
        np.array([value for model in models for value in model.thresholds], dtype=np.float32),
        np.array([value for model in models for value in model.steps], dtype=np.float32),
    )
