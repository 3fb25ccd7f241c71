"""Classification trees with a loss matrix: grown by scikit-learn, pruned as rpart prunes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from mlesim.arrays import Bools, Floats
from mlesim.simulation.learners.family import Configuration, Family
from mlesim.simulation.learners.prediction import Split, TreeSum, predict_trees

GROWTH_LIMITS = {"min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30}
# Risks are sums of weights: a smaller reduction is a rounding error.
_RISK_TOLERANCE = 1e-9


def sample_configuration(rng: np.random.Generator, prevalence: float) -> Configuration:
    return {
        "complexity": 10 ** rng.uniform(-8, -1),
        "false_positive_cost": 2 ** rng.uniform(-1 / prevalence, 1 / (1 - prevalence)),
    }


def grow_tree(columns: Floats, labels: Bools, configuration: Configuration, seed: int) -> DecisionTreeClassifier:
    weights = np.where(labels, 1.0, configuration["false_positive_cost"])
    classifier = DecisionTreeClassifier(**GROWTH_LIMITS, random_state=seed)
    return classifier.fit(columns, labels, sample_weight=weights, check_input=False)


def prune_tree(tree: Any, complexity: float) -> Split | float:
    """The smallest subtree that minimises weighted misclassification + complexity × root's risk × splits."""
    positive_fraction = tree.value[:, 0, 1]
    risks = (tree.weighted_n_node_samples * np.minimum(positive_fraction, 1 - positive_fraction)).tolist()
    split_penalty = complexity * risks[0]
    left_children, right_children = tree.children_left.tolist(), tree.children_right.tolist()
    features = tree.feature.tolist()
    # scikit-learn sends x <= t left, in double precision; a Split sends x < t left, in single.
    nearest = tree.threshold.astype(np.float32)
    thresholds = np.where(nearest > tree.threshold, nearest, np.nextafter(nearest, np.inf)).tolist()

    def prune_node(node: int) -> tuple[Split | float, float]:
        if left_children[node] >= 0:
            (left, left_cost), (right, right_cost) = prune_node(left_children[node]), prune_node(right_children[node])
            cost = left_cost + right_cost + split_penalty
            if cost < risks[node] - _RISK_TOLERANCE:
                return Split(features[node], thresholds[node], left, right), cost
        return (1.0 if positive_fraction[node] > 0.5 else -1.0), risks[node]

    return prune_node(0)[0]


def fit_models(
    features: Floats, labels: Bools, configurations: Sequence[Configuration], seeds: Sequence[int]
) -> list[TreeSum]:
    columns = np.asfortranarray(features, dtype=np.float32)
    models = [TreeSum() for _ in configurations]
    for model, configuration, seed in zip(models, configurations, seeds, strict=True):
        tree = grow_tree(columns, labels, configuration, seed).tree_
        model.add_tree(prune_tree(tree, configuration["complexity"]))
    return models


CART = Family("CART", sample_configuration, fit_models, predict_trees)
